"""Sends one request without the browser, which cannot use a second proxy for a host or a `Host` header of ours."""

import asyncio
import time

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from browser_crawler.network.gateway import Gateway
from browser_crawler.network.http1 import FRAMING_HEADERS
from browser_crawler.network.proxy import Proxy
from browser_crawler.render.egress import MAX_RESPONSE_BYTES, Egress, endpoint_of
from browser_crawler.render.exchange import Exchange, Hook, Response
from browser_crawler.render.load_failures import CLOSED, OTHER, TLS, LoadFailure, from_gateway

# aiohttp writes these to suit what it sends and can decode.
_SET_BY_CLIENT = FRAMING_HEADERS | {"accept-encoding"}
_HEADER_BYTES = 256 * 1024


async def send(exchange: Exchange, egress: Egress, on_headers: Hook, verify_tls: bool) -> None:
    """Sends the request, and stores in `exchange` either a failure or the response with its body."""
    proxy = egress.proxy_for(exchange)

    def upstream(host: str, port: int, plain: bool) -> Proxy | None:
        egress.check(host, port)
        return proxy

    # With a password a gateway is an HTTP proxy, the only kind that aiohttp can use.
    gateway = Gateway(egress.gateway.rule, upstream, password=True, ask_os=False)
    await gateway.start()
    try:
        async with asyncio.timeout(exchange.timeout or None):
            await _transfer(exchange, gateway, on_headers, verify_tls)
    except TimeoutError:
        exchange.time_out()
    except (aiohttp.ClientError, ValueError) as error:
        target = endpoint_of(exchange.url)
        known = target and gateway.failure(*target, 0)
        exchange.abort(from_gateway(known, exchange.url) if known else _failure(error, exchange.url))
    finally:
        exchange.ended = time.time()
        await gateway.close()


async def _transfer(exchange: Exchange, gateway: Gateway, on_headers: Hook, verify_tls: bool) -> None:
    gateway_proxy = gateway.playwright_proxy
    async with (
        aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.DummyCookieJar(), max_field_size=_HEADER_BYTES
        ) as client,
        client.request(
            exchange.method,
            URL(exchange.url, encoded=True),
            headers=[(name, value) for name, value in exchange.headers.items() if name.lower() not in _SET_BY_CLIENT],
            data=exchange.body,
            skip_auto_headers=["Content-Type"],
            allow_redirects=False,
            proxy=URL(gateway_proxy["server"])
            .with_user(gateway_proxy["username"])
            .with_password(gateway_proxy["password"]),
            ssl=verify_tls,
        ) as reply,
    ):
        headers = CIMultiDict(
            (name.decode("latin-1"), value.decode(errors="replace")) for name, value in reply.raw_headers
        )
        response = exchange.response = Response(reply.status, reply.reason or "", headers)
        await on_headers(exchange)
        body = bytearray()
        while not exchange.failure and (chunk := await reply.content.readany()):
            body += chunk
            if len(body) > MAX_RESPONSE_BYTES:
                text = f"the response is larger than the limit of {MAX_RESPONSE_BYTES:,} bytes"
                exchange.abort(LoadFailure("Network", OTHER, text, exchange.url))
        response.body, response.size = bytes(body), len(body)


def _failure(error: Exception, url: str) -> LoadFailure:
    """Describes a client error without its own text, which can quote the gateway's password."""
    if isinstance(error, aiohttp.ClientSSLError):
        return LoadFailure("Network", TLS, "TLS handshake failed", url)
    if isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError):
        return LoadFailure("Network", CLOSED, "Connection closed", url)
    return LoadFailure("Network", OTHER, f"The address or the reply is not valid ({type(error).__name__})", url)
