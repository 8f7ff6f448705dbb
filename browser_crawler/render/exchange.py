"""Holds one request and its response, for hooks to change and HAR to show. A redirect starts a new exchange."""

import re
import time
from base64 import b64decode
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from multidict import CIMultiDict

from browser_crawler.network.proxy import Proxy
from browser_crawler.render.load_failures import CANCELLED, LOCKED, LoadFailure

Headers = CIMultiDict[str]

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass
class Response:
    status: int
    reason: str
    headers: Headers
    arrived: float = field(default_factory=time.time)
    size: int = 0
    body: bytes | None = None

    @property
    def is_redirect(self) -> bool:
        return self.status in (301, 302, 303, 307, 308) and "location" in self.headers


@dataclass(eq=False)
class Exchange:
    url: str
    method: str = "GET"
    headers: Headers = field(default_factory=CIMultiDict)
    body: bytes | None = None
    kind: str = "Other"  # A DevTools resource type.
    main: bool = False  # It loads the top frame.
    own_headers: bool = False  # The caller gave headers for this very request.
    started: float = field(default_factory=time.time)
    # Besides the first four fields, a request hook may set these.
    timeout: float = 0
    proxy: Proxy | None = None
    keep_body: bool = False
    stand_in: Response | None = None  # The answer, without asking the network.

    response: Response | None = None
    failure: LoadFailure | None = None
    ended: float | None = None
    cached: bool = False

    @classmethod
    def from_devtools(cls, request: Mapping[str, Any], kind: str, main: bool) -> "Exchange":
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        return cls(address_of(request), request["method"], split_headers(request["headers"]), body or None, kind, main)

    @property
    def listed(self) -> bool:
        """Returns whether the exchange belongs in HAR."""
        inline = not self.main and self.url.startswith(("data:", "blob:"))
        icon = self.kind == "Other" and "/favicon." in self.url  # The full browser's own wish, not the page's.
        return not (self.cached or self.stand_in or inline or icon or self.failure is LOCKED)

    def abort(self, failure: LoadFailure) -> None:
        """Fails the request. The first cause is kept, because the browser only learns that we stopped it."""
        self.failure = self.failure or failure

    def time_out(self) -> None:
        self.abort(LoadFailure("Network", CANCELLED, f"Operation canceled after {self.timeout:g} s", self.url))


def empty_image() -> Response:
    """Returns an image of no size. A failed one would take up room, and set off the page's error handlers."""
    headers = CIMultiDict({"Content-Type": "image/svg+xml", "Access-Control-Allow-Origin": "*"})
    return Response(200, "OK", headers, body=b'<svg xmlns="http://www.w3.org/2000/svg" width="0" height="0"/>')


Hook = Callable[[Exchange], Awaitable[None]]


def address_of(located: Mapping[str, Any]) -> str:
    """Returns the whole URL of a request or a frame. DevTools gives the fragment separately."""
    return str(located["url"] + located.get("urlFragment", ""))


def split_headers(headers: Mapping[str, str]) -> Headers:
    """Separates repeated headers, which DevTools joins with line breaks."""
    return CIMultiDict((name, line) for name, value in headers.items() for line in value.split("\n"))


def header_list(headers: Headers) -> list[dict[str, str]]:
    return [{"name": str(name), "value": value} for name, value in headers.items()]


def scheme_of(url: str) -> str:
    """Returns the URL's scheme in lower case, or empty text if it has none."""
    return found[1].lower() if (found := re.match(r"([A-Za-z][A-Za-z0-9+.-]*):", url)) else ""
