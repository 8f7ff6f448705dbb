"""Finds where an HTTP/1.1 message ends. Bodies pass byte for byte; malformed framing raises ValueError."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from browser_crawler.network.connection import Connection
from browser_crawler.network.proxy import Proxy

Sink = Callable[[bytes], Awaitable[None]]

# These say where a body ends, so whoever sends the body must write them anew.
FRAMING_HEADERS = frozenset({"content-length", "transfer-encoding"})
# These no longer hold for a body that is handed on decoded and whole.
ENCODING_HEADERS = FRAMING_HEADERS | {"content-encoding"}

_LINE_END = re.compile(rb"\n")
_HEAD_END = re.compile(rb"\n\r?\n")


@dataclass(frozen=True)
class Head:
    """A request's or a reply's first line and headers. Latin-1 keeps every byte as it came."""

    first: str
    lines: tuple[str, ...]

    @classmethod
    async def read(cls, connection: Connection) -> "Head":
        first, *lines = re.split(r"\r?\n", (await connection.read_through(_HEAD_END)).decode("latin-1").strip("\r\n"))
        return cls(first, tuple(lines))

    def __bytes__(self) -> bytes:
        return "\r\n".join((self.first, *self.lines, "", "")).encode("latin-1")

    def values(self, name: str) -> list[str]:
        """Returns the comma-separated members of every header called `name`, which is given in lower case."""
        named = (line.partition(":")[2] for line in self.lines if line.lower().startswith(f"{name}:"))
        return [member.strip() for value in named for member in value.split(",")]

    @property
    def status(self) -> int:
        if not (found := re.match(r"HTTP/1\.\d +(\d{3})\b", self.first)):
            raise ValueError("not an HTTP reply")
        return int(found[1])

    @property
    def chunked(self) -> bool:
        return [coding.lower() for coding in self.values("transfer-encoding")[-1:]] == ["chunked"]

    @property
    def length(self) -> int | None:
        stated = set(self.values("content-length"))
        if len(stated) > 1 or not all(number.isdecimal() for number in stated):
            raise ValueError("not a length")
        return int(stated.pop()) if stated else None

    @property
    def framed(self) -> bool:
        """Whether the headers say where the body ends."""
        return self.chunked or self.length is not None

    @property
    def last(self) -> bool:
        """Whether the connection ends after this message."""
        wishes = {wish.lower() for wish in self.values("connection") + self.values("proxy-connection")}
        return "close" in wishes or ("HTTP/1.0" in self.first.split(" ") and "keep-alive" not in wishes)


def login_lines(proxy: Proxy | None) -> tuple[str, ...]:
    return (f"Proxy-Authorization: Basic {proxy.basic_token}",) if proxy and proxy.has_login else ()


async def copy_body(head: Head, source: Connection, send: Sink) -> None:
    """Pass on the body that `head` announces, if it announces one."""
    if not head.chunked:
        await _copy(source, send, head.length or 0)
        return
    while True:
        line = await source.read_through(_LINE_END)
        if not (size := re.match(rb"[0-9A-Fa-f]{1,15}\b", line)):
            raise ValueError("not the size of a chunk")
        await send(line)
        if not int(size[0], 16):
            break
        await _copy(source, send, int(size[0], 16))
        await send(await source.read_through(_LINE_END))
    while line.strip():  # Trailers, up to an empty line.
        line = await source.read_through(_LINE_END)
        await send(line)


async def copy_to_end(source: Connection, send: Sink) -> None:
    try:
        while True:
            await send(await source.read_some())
    except EOFError:
        if source.broken:
            raise


async def _copy(source: Connection, send: Sink, size: int) -> None:
    while size:
        data = await source.read_some(size)
        size -= len(data)
        await send(data)
