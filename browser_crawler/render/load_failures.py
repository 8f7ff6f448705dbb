"""Describes why a request or a load failed, with the codes and words of Qt, which Splash's clients know."""

from dataclasses import asdict, dataclass

from browser_crawler.network.faults import DialFailure, DialFault
from browser_crawler.render.errors import RenderError

REFUSED, CLOSED, UNKNOWN_HOST, TIMED_OUT, CANCELLED, TLS, OTHER = 1, 2, 3, 4, 5, 6, 99
PROXY_REFUSED, PROXY_NOT_FOUND, PROXY_AUTH, UNKNOWN_SCHEME = 101, 103, 105, 301

_WORDS = {
    REFUSED: "connection_refused",
    CLOSED: "connection_closed",
    UNKNOWN_HOST: "invalid_hostname",
    TIMED_OUT: "timed_out",
    CANCELLED: "cancelled",
    TLS: "ssl_error",
    PROXY_REFUSED: "proxy_connection_refused",
    PROXY_NOT_FOUND: "proxy_not_found",
    PROXY_AUTH: "proxy_auth_required",
    UNKNOWN_SCHEME: "unknown_protocol",
}
_FAULTS = {
    DialFault.DNS: UNKNOWN_HOST,
    DialFault.REFUSED: REFUSED,
    DialFault.TIMEOUT: TIMED_OUT,
    DialFault.PROXY_DOWN: REFUSED,
    DialFault.PROXY_AUTH: PROXY_AUTH,
}
# By a part of the name of Chromium's error.
_NET_ERRORS = {
    "ERR_CERT": TLS,
    "_SSL_": TLS,
    "ERR_ABORTED": CANCELLED,
    "ERR_EMPTY_RESPONSE": CLOSED,
    "ERR_CONNECTION_CLOSED": CLOSED,
    "ERR_CONNECTION_RESET": CLOSED,
    "ERR_CONTENT_LENGTH_MISMATCH": CLOSED,
    "ERR_INCOMPLETE_CHUNKED": CLOSED,
    "TIMED_OUT": TIMED_OUT,
    "ERR_NAME_NOT_RESOLVED": UNKNOWN_HOST,
    "ERR_SOCKS_CONNECTION_HOST_UNREACHABLE": UNKNOWN_HOST,
    "ERR_UNEXPECTED_PROXY_AUTH": PROXY_AUTH,
    "_URL_SCHEME": UNKNOWN_SCHEME,
}
ALLOW_HINT = "To reach it, start the server with --allow-network and a range that covers it."


@dataclass(frozen=True)
class LoadFailure:
    type: str  # Network, HTTP, WebKit or Unknown.
    code: int
    text: str
    url: str

    @property
    def word(self) -> str:
        """Returns what HAR shows in place of a reason phrase."""
        return _WORDS.get(self.code if self.type == "Network" else CANCELLED, "unknown_network_error")

    def error(self) -> RenderError:
        return RenderError(asdict(self))


# The page stays where it is, and has not failed.
LOCKED = LoadFailure("WebKit", 102, "Navigation is locked", "")


def dropped(why: str) -> LoadFailure:
    """Returns the failure of a dropped request. Splash empties its URL, so it fails as an unknown scheme."""
    return LoadFailure("Network", UNKNOWN_SCHEME, f'Protocol "" is unknown: {why}', "")


def from_gateway(failure: DialFailure, url: str) -> LoadFailure:
    text = f"{failure.message}. {ALLOW_HINT}" if failure.kind is DialFault.FORBIDDEN else failure.message
    return LoadFailure("Network", _FAULTS.get(failure.kind, OTHER), text, url)


def from_browser(text: str, url: str) -> LoadFailure:
    return LoadFailure("Network", next((code for part, code in _NET_ERRORS.items() if part in text), OTHER), text, url)
