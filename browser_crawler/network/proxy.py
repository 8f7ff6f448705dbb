"""Parses and holds the address of an upstream proxy."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from browser_crawler.errors import CrawlerError
from browser_crawler.network.guard import authority, normal_host

DEFAULT_PORT = 1080
# Names always go to a SOCKS proxy unresolved, so socks5h is the same thing. GNOME writes socks://.
_SCHEMES = {"http": "http", "socks5": "socks5", "socks5h": "socks5", "socks": "socks5"}


class NoProxy(CrawlerError):
    """Raised when the channel must use a proxy, and its pool has none to give."""


@dataclass(frozen=True)
class Proxy:
    scheme: str
    host: str
    port: int
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    is_system: bool = field(default=False, repr=False)  # It comes from the system's settings.

    def __post_init__(self) -> None:
        if self.scheme not in ("http", "socks5"):
            raise ValueError("a proxy's address must start with http:// or socks5://")
        if not 0 < self.port < 65536:
            raise ValueError("the port must be a number from 1 to 65535")
        if self.scheme == "socks5" and any(len(part) > 255 for part in self.credentials):
            raise ValueError("a SOCKS5 user name or password can be at most 255 bytes long")

    @classmethod
    def parse(cls, text: str, scheme: str = "http") -> "Proxy":
        """Read `[scheme://][user:password@]host[:port]`, or `host:port:user:password` as sellers list them.

        The ValueError never quotes the text, which may hold a password.
        """
        rest = text.strip()
        if named := re.match(r"([A-Za-z][A-Za-z0-9+.-]*)://", rest):
            scheme, rest = _SCHEMES.get(named[1].lower(), ""), rest[named.end() :]
        # Split by hand: people paste passwords with a bare @, / or #, where a URL parser would cut them.
        login, _, place = rest.rpartition("@")
        username, password = (unquote(part) for part in login.partition(":")[::2])
        listed = re.fullmatch(r"([^:@\[]+:\d+):([^:]+):(.+)", rest)
        if listed and not (login and re.search(r":\d+/?$", place)):
            place, username, password = listed.groups()
        found = re.fullmatch(r"(\[[^\]]*\]|[^:/]*)(?::(\d{1,5}))?/?", place)
        if not found:
            raise ValueError("write a proxy as http://host:port or socks5://user:password@host:port")
        address = scheme, normal_host(found[1]), int(found[2] or DEFAULT_PORT)
        return cls(*address, username, password) if username or password else cls(*address)

    def __str__(self) -> str:
        return f"{self.scheme}://{authority(self.host, self.port)}"

    @property
    def has_login(self) -> bool:
        return bool(self.username or self.password)

    @property
    def credentials(self) -> tuple[bytes, bytes]:
        return (self.username or "").encode(), (self.password or "").encode()

    @property
    def basic_token(self) -> str:
        return b64encode(b":".join(self.credentials)).decode()

    @property
    def secrets(self) -> tuple[str, ...]:
        """Returns each form in which the password could appear in text. A user name on its own is an API key."""
        secret = self.password or self.username
        return tuple(dict.fromkeys((secret, quote(secret, safe=""), self.basic_token))) if secret else ()


# From a host, a port and whether the request is plain HTTP, to its proxy; None is direct.
Upstream = Callable[[str, int, bool], Proxy | None]
