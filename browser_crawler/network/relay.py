"""Relays one connection from the browser to a site or a proxy."""

import asyncio
import re
from hmac import compare_digest
from typing import Protocol

from browser_crawler.i18n import Phrase
from browser_crawler.network import socks
from browser_crawler.network.connection import Connection
from browser_crawler.network.dial import Resolver, dial, forbidden
from browser_crawler.network.faults import DialError, DialFailure, DialFault
from browser_crawler.network.guard import AddressRule, authority, endpoint
from browser_crawler.network.http1 import Head, copy_body, copy_to_end, login_lines
from browser_crawler.network.proxy import NoProxy, Proxy, Upstream
from browser_crawler.network.tunnel import ProxyClient

_TLS_HANDSHAKE = 0x16
_FOR_THE_GATEWAY = ("proxy-authorization:", "proxy-connection:")
_CONNECTED = b"HTTP/1.1 200 Connected\r\n\r\n"
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="browser-crawler"\r\nContent-Length: 0\r\n\r\n'
)


class RelayOwner(Protocol):
    """The settings that a relay reads from its gateway, which may change meanwhile, and where it reports."""

    rule: AddressRule
    upstream: Upstream
    resolve: Resolver
    dial_seconds: float
    max_bytes: int | None
    reached: bool
    passes_407: bool

    def record(self, host: str, port: int, failure: DialFailure) -> None: ...


class Relay:
    """Serves one client of the gateway.

    A failure is recorded with the gateway and the client is cut off: an HTTP error would pass for the site's.
    """

    def __init__(self, gateway: RelayOwner, client: Connection) -> None:
        self._gateway, self._client = gateway, client
        self._target = ("", 0)
        self._site: Connection | None = None
        # Where `_site` leads while it carries plain HTTP, so that the next request knows if it may use it too.
        self._route: tuple[tuple[str, int], Proxy | None] | None = None

    async def run(self, login: Proxy | None) -> None:
        """Serve the client as an HTTP proxy that demands `login`, or without one as a SOCKS5 proxy."""
        try:
            await (self._serve_http(login) if login else self._serve_socks())
            await self._client.finish()
        except DialError as error:
            self._record(error.failure)
        except (EOFError, ValueError):
            pass  # One side hung up, or broke the protocol.
        finally:
            self._client.cut()
            if self._site:
                self._site.drop()

    async def _serve_socks(self) -> None:
        self._target = await socks.accept(self._client)
        await self._tunnel(socks.GRANTED)

    async def _serve_http(self, login: Proxy) -> None:
        expected = f"Basic {login.basic_token}".encode()
        while True:
            request = await Head.read(self._client)
            method, address, version = request.first.split(" ")
            if not compare_digest("".join(request.values("proxy-authorization")).encode(), expected):
                await copy_body(request, self._client, _discard)
                await self._client.send(_CHALLENGE)
            elif method == "CONNECT":
                self._target = endpoint(f"https://{address}")
                await self._tunnel(_CONNECTED)
                return
            elif url := re.fullmatch(r"(http://[^/?]+)/?(.*)", address):
                self._target = endpoint(url[1])
                if not await self._forward(Head(f"{method} /{url[2]} {version}", request.lines)):
                    return
            else:
                raise ValueError("not a request for a proxy")

    async def _tunnel(self, granted: bytes) -> None:
        proxy = self._proxy(plain=False)
        if proxy == self._proxy(plain=True) and not _is_http(proxy):
            site = await self._open(proxy)
            self._client.write(granted)
        else:
            # The way depends on what the client speaks, and it says nothing until it believes it is connected.
            self._client.write(granted)
            plain = await self._client.peek() != _TLS_HANDSHAKE
            proxy = self._proxy(plain)
            if plain and _is_http(proxy):
                while await self._forward(await Head.read(self._client)):
                    pass
                return
            site = await self._open(proxy)
        await self._client.splice(site)

    async def _forward(self, request: Head) -> bool:
        """Forwards one plain HTTP request and its reply. Returns whether another may follow."""
        proxy = self._proxy(plain=True)
        reader = self._client_of(proxy) if proxy and _is_http(proxy) else None
        site, fresh = self._site, False
        if not (site and site.idle and self._route == (self._target, proxy)):
            site, fresh = self._adopt(await reader.connect()) if reader else await self._open(proxy), True
            self._route = self._target, proxy
        site.write(bytes(self._rewrite(request, proxy if reader else None)))
        # The body goes on its own: a site may answer before it has read it all.
        upload = asyncio.create_task(self._upload(request, site)) if request.framed else None
        try:
            reply = await (self._first_reply(site, reader) if reader and fresh else Head.read(site))
            while 100 <= reply.status < 200 and reply.status != 101:
                self._client.write(bytes(reply))
                reply = await Head.read(site)
            if reader and reply.status == 407 and not self._gateway.passes_407:
                raise reader.refused_login()
            self._gateway.reached = True
            return await self._pass_on(request, reply, site) and (upload is None or upload.done())
        finally:
            if upload:
                upload.cancel()

    def _rewrite(self, request: Head, reader: Proxy | None) -> Head:
        """Prepares a request for the next hop.

        For a proxy that reads the request, the URL names the host that was checked, whatever `Host` says.
        """
        method, path, version = request.first.split(" ")
        if not path.startswith("/"):
            raise ValueError("not a path")
        origin = f"http://{authority(*self._target).removesuffix(':80')}" if reader else ""
        kept = (line for line in request.lines if not line.lower().startswith(_FOR_THE_GATEWAY))
        return Head(f"{method} {origin}{path} {version}", (*kept, *login_lines(reader)))

    async def _upload(self, request: Head, site: Connection) -> None:
        try:
            await copy_body(request, self._client, site.send)
        except (EOFError, ValueError):
            self._client.cut()

    async def _first_reply(self, site: Connection, reader: ProxyClient) -> Head:
        watch = asyncio.create_task(self._watch(reader))
        try:
            reply = await Head.read(site)
            _ = reply.status
        except (EOFError, ValueError):
            watch.cancel()
            raise await reader.unanswered(*self._target) from None
        finally:
            watch.cancel()
        return reply

    async def _watch(self, reader: ProxyClient) -> None:
        """Checks that the proxy is alive while a site is slow, so that a time-out can be blamed on the right one."""
        await asyncio.sleep(reader.seconds / 2)
        try:
            await reader.confirm_alive()
        except DialError as error:
            self._record(error.failure)

    async def _pass_on(self, request: Head, reply: Head, site: Connection) -> bool:
        self._client.write(bytes(reply))
        if reply.status == 101:
            await self._client.splice(site)
            return False
        if not request.first.startswith("HEAD ") and reply.status not in (204, 304):
            if not reply.framed:
                await copy_to_end(site, self._client.send)
                return False
            await copy_body(reply, site, self._client.send)
        return not (request.last or reply.last)

    def _proxy(self, plain: bool) -> Proxy | None:
        """Returns the proxy for the target, or None to go direct. Raises DialError if the rule forbids the target."""
        if not self._gateway.rule.allows_host(*self._target):
            raise forbidden(*self._target)
        try:
            return self._gateway.upstream(*self._target, plain)
        except NoProxy as error:
            raise DialError(DialFault.PROXY_DOWN, str(error)) from None

    def _client_of(self, proxy: Proxy) -> ProxyClient:
        return ProxyClient(proxy, self._gateway.resolve, self._gateway.dial_seconds)

    async def _open(self, proxy: Proxy | None) -> Connection:
        gateway = self._gateway
        if proxy:
            site = await self._client_of(proxy).tunnel(*self._target)
        else:
            site = await dial(*self._target, gateway.rule, gateway.resolve, gateway.dial_seconds)
        gateway.reached = True
        return self._adopt(site)

    def _adopt(self, site: Connection) -> Connection:
        if self._site:
            self._site.drop()
        self._site = site
        if self._gateway.max_bytes is not None:
            site.limit(self._gateway.max_bytes, self._too_large)
        return site

    def _too_large(self) -> None:
        message = Phrase("network.too_large", place=authority(*self._target), n=self._gateway.max_bytes)
        self._record(DialFailure(DialFault.TOO_LARGE, message))
        self._client.cut()

    def _record(self, failure: DialFailure) -> None:
        self._gateway.record(*self._target, failure)


def _is_http(proxy: Proxy | None) -> bool:
    return proxy is not None and proxy.scheme == "http"


async def _discard(data: bytes) -> None:
    pass
