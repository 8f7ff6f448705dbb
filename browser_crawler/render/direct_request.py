"""Sends one request without the browser, which cannot use a second proxy for a host or a `Host` header of ours."""

import asyncio
import time

from multidict import CIMultiDict
from yarl import URL

from browser_crawler.network.client import HttpClient, HttpError, HttpFault, open_gateway
from browser_crawler.network.http1 import FRAMING_HEADERS
from browser_crawler.network.proxy import Proxy
from browser_crawler.render.egress import MAX_RESPONSE_BYTES, Egress, endpoint_of
from browser_crawler.render.exchange import Exchange, Hook, Response
from browser_crawler.render.load_failures import CLOSED, OTHER, TLS, LoadFailure, from_gateway

# aiohttp writes these to suit what it sends and can decode.
_SET_BY_CLIENT = FRAMING_HEADERS | {"accept-encoding"}
_AS_BROWSERS_WRITE = {"user-agent": "User-Agent"}


async def send(exchange: Exchange, egress: Egress, on_headers: Hook, verify_tls: bool) -> None:
    """Sends the request, and stores in `exchange` either a failure or the response with its body."""
    proxy = egress.proxy_for(exchange)

    def upstream(host: str, port: int, plain: bool) -> Proxy | None:
        egress.check(host, port)
        return proxy

    async with (
        open_gateway(egress.gateway.rule, upstream) as gateway,
        HttpClient(timeout=None, max_bytes=MAX_RESPONSE_BYTES, gateway=gateway, verify_tls=verify_tls) as client,
    ):
        gateway.passes_407 = True
        try:
            async with asyncio.timeout(exchange.timeout or None):
                await _transfer(exchange, client, on_headers)
        except TimeoutError:
            exchange.time_out()
        except HttpError as error:
            target = endpoint_of(exchange.url)
            known = target and gateway.failure(*target, 0)
            exchange.abort(from_gateway(known, exchange.url) if known else _failure(error, exchange.url))
        except ValueError:
            exchange.abort(LoadFailure("Network", OTHER, "The address is not valid", exchange.url))
        finally:
            exchange.ended = time.time()


async def _transfer(exchange: Exchange, client: HttpClient, on_headers: Hook) -> None:
    async with client.stream(
        exchange.method,
        URL(exchange.url, encoded=True),
        headers=[
            (_AS_BROWSERS_WRITE.get(name, name), value)
            for name, value in exchange.headers.items()
            if name.lower() not in _SET_BY_CLIENT
        ],
        data=exchange.body,
        skip_auto_headers=["Content-Type"],
    ) as reply:
        headers = CIMultiDict(
            (name.decode("latin-1"), value.decode(errors="replace")) for name, value in reply.raw_headers
        )
        response = exchange.response = Response(reply.status, reply.reason or "", headers)
        await on_headers(exchange)
        body = b"" if exchange.failure else await client.read(reply)
        response.body, response.size = body, len(body)


def _failure(error: HttpError, url: str) -> LoadFailure:
    match error.fault:
        case HttpFault.TLS:
            return LoadFailure("Network", TLS, "TLS handshake failed", url)
        case HttpFault.CONNECTION | HttpFault.TIMEOUT:
            return LoadFailure("Network", CLOSED, "Connection closed", url)
        case HttpFault.TOO_LARGE:
            text = f"the response is larger than the limit of {MAX_RESPONSE_BYTES:,} bytes"
        case HttpFault.INVALID:
            text = f"The address or the reply is not valid ({error.error_name})"
    return LoadFailure("Network", OTHER, text, url)
