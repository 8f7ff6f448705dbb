"""Takes over the browser's DevTools pipe from Playwright's driver. `driver.js` is the other half.

Playwright passes on only the sessions that it opened itself, and a debugging port would be open to every user of the
machine. So the driver connects to us, once, and proves with a secret that it is the driver. Nothing listens afterwards.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from hmac import compare_digest

from browser_crawler.files import MEGABYTE

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

MAX_MESSAGE_BYTES = 256 * MEGABYTE


@dataclass(frozen=True)
class PipeRequest:
    environment: dict[str, str]  # Added to the browser's, it makes the driver connect. The browser never sees it.
    streams: asyncio.Future[Streams]


@asynccontextmanager
async def pipe_request() -> AsyncIterator[PipeRequest]:
    """Listens for the driver while the block launches the browser. The pipe is ours from the first byte we send."""
    secret, streams = secrets.token_hex(32), asyncio.Future[Streams]()
    unproven: set[asyncio.StreamWriter] = set()

    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        unproven.add(writer)
        with suppress(EOFError, OSError):
            if compare_digest(await reader.readexactly(len(secret)), secret.encode()) and not streams.done():
                unproven.remove(writer)
                streams.set_result((reader, writer))
                return
        writer.close()

    server = await asyncio.start_server(accept, "127.0.0.1", 0, limit=MAX_MESSAGE_BYTES)
    try:
        yield PipeRequest({"BC_DEVTOOLS_PIPE": f"{server.sockets[0].getsockname()[1]} {secret}"}, streams)
    finally:
        server.close()
        for writer in unproven:
            writer.close()
