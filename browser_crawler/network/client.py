"""Sends every HTTP request that does not go through the browser: to chat services, back ends and proxy suppliers.

Each request has a time limit and a size limit. No error quotes an address or a reply, since either may hold a token.
"""

import asyncio
import json
import os
import ssl
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cache
from typing import Any

import aiohttp
import certifi
import truststore
from w3lib.encoding import html_to_unicode
from yarl import URL

from browser_crawler import __version__, eventloop
from browser_crawler.backoff import retry_time
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase
from browser_crawler.network.gateway import Gateway
from browser_crawler.network.guard import AddressRule, endpoint
from browser_crawler.network.proxy import Proxy, Upstream

USER_AGENT = f"browser-crawler/{__version__}"
_HEADER_BYTES = 256 * 1024


class HttpFault(Enum):
    TIMEOUT = auto()
    TLS = auto()
    CONNECTION = auto()
    TOO_LARGE = auto()
    INVALID = auto()  # The address, or the reply.


class HttpError(Exception):
    """Raised when a request gets no whole reply. Its text follows the name of the server in a sentence."""

    def __init__(self, fault: HttpFault, text: str, error_name: str = "") -> None:
        super().__init__(text)
        self.fault, self.error_name = fault, error_name


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]  # Found by their names in lower case.
    body: bytes

    @property
    def ok(self) -> bool:
        return self.status < 400

    @property
    def text(self) -> str:
        return html_to_unicode(self.headers.get("content-type"), self.body)[1]

    def json_object(self) -> dict[str, Any] | None:
        """Returns the body as a JSON object, or None if it is anything else."""
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(self.text), dict):
                return found
        return None

    def retry_time(self, now: datetime) -> datetime | None:
        """Returns when the server may be asked again, if its headers say so."""
        return retry_time(self.headers, now)


class HttpClient:
    """Sends requests over shared connections, directly or through a gateway. Use it with `async with`.

    `timeout` is the seconds that one whole request may take. The proxy variables of the environment are not read.
    """

    def __init__(
        self,
        *,
        timeout: float | None,
        max_bytes: int = MEGABYTE,
        headers: Mapping[str, str] | None = None,
        gateway: Gateway | None = None,
        verify_tls: bool = True,
    ) -> None:
        self._timeout, self._max_bytes, self._gateway, self._verify_tls = timeout, max_bytes, gateway, verify_tls
        self._headers = {"User-Agent": USER_AGENT, **(headers or {})}

    async def __aenter__(self) -> "HttpClient":
        timeout = aiohttp.ClientTimeout(self._timeout, ceil_threshold=float("inf"))
        self._session = aiohttp.ClientSession(headers=self._headers, timeout=timeout, max_field_size=_HEADER_BYTES)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def request(self, method: str, url: str, **options: Any) -> HttpResponse:
        """Sends a request and reads the whole reply, whatever its status. `options` are as for `stream`."""
        async with self.stream(method, url, **options) as reply:
            return HttpResponse(reply.status, reply.headers, await self.read(reply))

    @asynccontextmanager
    async def stream(self, method: str, url: str | URL, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        """Sends a request and yields the reply once its headers have arrived.

        `options` are aiohttp's, such as `params`, `data` and `headers`. Redirects are followed only with
        `allow_redirects`: one often leads to a login page, and would turn a POST into a GET.
        """
        options = {"allow_redirects": False, "ssl": self._verify_tls and tls_context(), **options}
        if self._gateway:
            proxy = self._gateway.playwright_proxy
            options["proxy"] = URL(proxy["server"]).with_user(proxy["username"]).with_password(proxy["password"])
        with self._safe_errors():
            async with self._session.request(method, url, **options) as reply:
                yield reply

    async def read(self, reply: aiohttp.ClientResponse) -> bytes:
        """Reads the body of a reply from `stream`, and stops as soon as it passes the size limit."""
        body = bytearray()
        async for part in reply.content.iter_any():
            body += part
            if len(body) > self._max_bytes:
                raise HttpError(
                    HttpFault.TOO_LARGE, Phrase("network.answer_too_large", megabytes=self._max_bytes / MEGABYTE)
                )
        return bytes(body)

    @contextmanager
    def _safe_errors(self) -> Iterator[None]:
        """Replaces aiohttp's errors, whose text can quote the address or the gateway's password."""
        try:
            yield
        except TimeoutError:
            late = (
                Phrase("network.answer_timeout", seconds=self._timeout)
                if self._timeout
                else Phrase("network.answer_late")
            )
            raise HttpError(HttpFault.TIMEOUT, late, "TimeoutError") from None
        except (aiohttp.ClientError, ValueError) as error:
            fault, name = HttpFault.INVALID, type(error).__name__
            if isinstance(error, aiohttp.ClientSSLError):
                fault = HttpFault.TLS
            elif isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError):
                fault = HttpFault.CONNECTION
            raise HttpError(fault, Phrase("network.not_reached", error=name), name) from None


@asynccontextmanager
async def open_gateway(rule: AddressRule, upstream: Upstream) -> AsyncIterator[Gateway]:
    """Starts a gateway for an HttpClient. With a password it is an HTTP proxy, the only kind that aiohttp can use."""
    gateway = Gateway(rule, upstream, password=True, ask_os=False)
    await gateway.start()
    try:
        yield gateway
    finally:
        await gateway.close()


async def request(method: str, url: str, *, timeout: float, proxy: Proxy | None = None, **options: Any) -> HttpResponse:
    """Sends one request on a connection of its own, through an HTTP or SOCKS5 proxy if one is given."""
    async with AsyncExitStack() as stack:
        gateway = None
        if proxy:
            rule = AddressRule(frozenset([endpoint(url)]))
            gateway = await stack.enter_async_context(open_gateway(rule, lambda *_: proxy))
        client = await stack.enter_async_context(HttpClient(timeout=timeout, gateway=gateway))
        return await client.request(method, url, **options)


def request_blocking(method: str, url: str, **options: Any) -> HttpResponse:
    """Does `request` for synchronous code, and leaves the calling thread's event loop as it is."""

    def run() -> HttpResponse:
        return eventloop.run(request(method, url, **options))

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:  # One thread cannot run two loops.
            return thread.submit(run).result()
    return run()


def tls_context(platform: str = sys.platform) -> ssl.SSLContext:
    """Returns the TLS settings of every request. They trust the system's certificates and certifi's.

    As in other Python programs, REQUESTS_CA_BUNDLE or CURL_CA_BUNDLE takes the place of certifi's.
    """
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or certifi.where()
    return _context_trusting(bundle, platform)


@cache
def _context_trusting(bundle: str, platform: str) -> ssl.SSLContext:
    # Elsewhere OpenSSL finds the system's certificates itself, and truststore would read them for each connection.
    asks_system = platform in ("win32", "darwin")
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if asks_system else ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    with suppress(OSError):  # A bundle that cannot be read adds no trust, and must not stop plain HTTP.
        context.load_verify_locations(**{"capath" if os.path.isdir(bundle) else "cafile": bundle})  # noqa: PTH112
    return context
