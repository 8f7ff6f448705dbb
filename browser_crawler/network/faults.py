"""Describes why the gateway could not make a connection. A browser only ever learns that it failed."""

from dataclasses import dataclass
from enum import Enum, auto


class DialFault(Enum):
    FORBIDDEN = auto()  # By the address rule.
    DNS = auto()
    REFUSED = auto()
    NO_ROUTE = auto()
    TIMEOUT = auto()
    TOO_LARGE = auto()
    PROXY_DOWN = auto()  # Unreachable, silent, not a proxy, or unwilling to carry the connection.
    PROXY_AUTH = auto()
    SITE_VIA_PROXY = auto()  # The proxy works, but could not reach the site.

    @property
    def blames_proxy(self) -> bool:
        return self in (DialFault.PROXY_DOWN, DialFault.PROXY_AUTH)


@dataclass(frozen=True)
class DialFailure:
    kind: DialFault
    message: str
    detail: str | None = None  # A proxy's fault without the proxy's name, for a table that shows it already.


class DialError(Exception):
    def __init__(self, kind: DialFault, message: str, detail: str | None = None) -> None:
        super().__init__(message)
        self.failure = DialFailure(kind, message, detail)
