"""Connects through an upstream proxy, and tells its faults from those of the site behind it.

The handshakes are our own because a pool's health depends on the step at which one failed.
"""

import asyncio
from dataclasses import dataclass

from browser_crawler.i18n import Phrase
from browser_crawler.network import socks
from browser_crawler.network.connection import Connection
from browser_crawler.network.dial import Resolver, dial
from browser_crawler.network.faults import DialError, DialFault
from browser_crawler.network.guard import authority
from browser_crawler.network.http1 import Head, login_lines
from browser_crawler.network.proxy import Proxy

UNANSWERED = (TimeoutError, EOFError, ValueError)

_SOCKS_REFUSALS = {
    2: Phrase("network.socks_rules"),
    7: Phrase("network.socks_connect"),
    8: Phrase("network.socks_address"),
}
_SOCKS_FAILURES = {
    3: Phrase("network.network_unreachable"),
    4: Phrase("network.host_unreachable"),
    5: Phrase("network.connection_refused"),
    6: Phrase("network.timed_out"),
}


@dataclass(frozen=True)
class ProxyClient:
    """Talks to one proxy. Each method raises DialError, and each step may take `seconds`."""

    proxy: Proxy
    resolve: Resolver
    seconds: float

    async def connect(self) -> Connection:
        try:
            return await dial(self.proxy.host, self.proxy.port, None, self.resolve, self.seconds)
        except DialError as error:
            if self.proxy.is_system:
                message = Phrase("network.system_down", cause=error.failure.message)
                raise DialError(DialFault.PROXY_DOWN, message, message) from None
            message = Phrase("network.proxy_down", proxy=str(self.proxy), cause=error.failure.message)
            raise DialError(DialFault.PROXY_DOWN, message, error.failure.message) from None

    async def tunnel(self, host: str, port: int) -> Connection:
        connection = await self.connect()
        try:
            await (self._socks_tunnel if self.proxy.scheme == "socks5" else self._http_tunnel)(connection, host, port)
        except BaseException:
            connection.drop()
            raise
        return connection

    async def socks_login(self, connection: Connection) -> bool:
        """Logs in to a SOCKS5 proxy, and returns whether it wanted the password."""
        try:
            async with asyncio.timeout(self.seconds):
                admitted, asked = await socks.log_in(connection, self.proxy)
        except UNANSWERED:
            raise self._silent() from None
        if not admitted:
            raise self.refused_login()
        return asked

    async def ask(self, request: Head) -> int:
        """Sends one request to an HTTP proxy, and returns the status of its answer."""
        connection = await self.connect()
        try:
            return await self._status(connection, request)
        except UNANSWERED:
            raise self._silent() from None
        finally:
            connection.drop()

    async def confirm_alive(self) -> None:
        """Checks that the proxy answers at all. `OPTIONS *` is about the proxy itself, and involves no site."""
        await self.ask(Head("OPTIONS * HTTP/1.1", (f"Host: {authority(self.proxy.host, self.proxy.port)}",)))

    async def unanswered(self, host: str, port: int) -> DialError:
        """Returns the error for an HTTP proxy that gave no answer. It may be dead, or the site may be to blame."""
        try:
            await self.confirm_alive()
        except DialError as error:
            return error
        return self._site_failed(host, port, Phrase("network.no_answer"))

    def refused_login(self) -> DialError:
        problem = Phrase("network.login_refused") if self.proxy.has_login else Phrase("network.login_wanted")
        return self._error(DialFault.PROXY_AUTH, problem)

    async def _socks_tunnel(self, connection: Connection, host: str, port: int) -> None:
        await self.socks_login(connection)
        try:
            async with asyncio.timeout(self.seconds):
                code = await socks.connect(connection, host, port)
        except UNANSWERED:
            raise self._site_failed(host, port, Phrase("network.no_answer")) from None
        if code in _SOCKS_REFUSALS:
            raise self._unwilling(host, port, _SOCKS_REFUSALS[code])
        if code:
            raise self._site_failed(host, port, _SOCKS_FAILURES.get(code, Phrase("network.no_reason")))

    async def _http_tunnel(self, connection: Connection, host: str, port: int) -> None:
        place = authority(host, port)
        request = Head(f"CONNECT {place} HTTP/1.1", (f"Host: {place}", *login_lines(self.proxy)))
        try:
            status = await self._status(connection, request)
        except UNANSWERED:
            connection.drop()
            raise await self.unanswered(host, port) from None
        if status in (401, 407):
            raise self.refused_login()
        if status in (404, 408) or (status >= 500 and status != 501):
            raise self._site_failed(host, port, f"HTTP {status}")
        if not 200 <= status < 300:
            raise self._unwilling(host, port, f"HTTP {status}")

    async def _status(self, connection: Connection, request: Head) -> int:
        connection.write(bytes(request))
        async with asyncio.timeout(self.seconds):
            return (await Head.read(connection)).status

    def _silent(self) -> DialError:
        problem = Phrase("network.not_socks" if self.proxy.scheme == "socks5" else "network.not_http")
        return self._error(DialFault.PROXY_DOWN, problem)

    def _unwilling(self, host: str, port: int, why: str) -> DialError:
        return self._error(DialFault.PROXY_DOWN, Phrase("network.unwilling", place=authority(host, port), why=why))

    def _site_failed(self, host: str, port: int, why: str) -> DialError:
        problem = Phrase("network.site_failed", place=authority(host, port), why=why)
        return self._error(DialFault.SITE_VIA_PROXY, problem)

    def _error(self, kind: DialFault, problem: str) -> DialError:
        return DialError(kind, Phrase("network.proxy", proxy=str(self.proxy), problem=problem), problem)
