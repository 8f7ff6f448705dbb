"""Starting Playwright's driver with `driver.js`, which limits and checks the requests that are made without a tab."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.async_api import Playwright, async_playwright

from browser_crawler.model.replies import MAX_BODY

TOO_LARGE = "ERR_BUFFER_TOO_LARGE"  # In the error of a request or a tab whose reply passed MAX_BODY.
STALE = "ERR_STALE_CONNECTION"  # In the error of a request that met a kept connection which had been closed.

_PRELOAD = f"--require {json.dumps(str(Path(__file__).with_name('driver.js')), ensure_ascii=False)}"
# Node would let the space for new objects grow by 50 MB during a long crawl, and be no faster for it.
_SMALL_HEAP = "--max-semi-space-size=8"
_starting = 0
_replaced: dict[str, str | None] = {}


async def start_driver() -> Playwright:
    with _driver_environment():
        return await async_playwright().start()


@contextmanager
def _driver_environment() -> Iterator[None]:
    """Sets the environment while a driver starts.

    Playwright gives its driver this process's environment, and takes no other. Several may be starting at once.
    """
    global _starting
    if not _starting:
        options = f"{_SMALL_HEAP} {os.getenv('NODE_OPTIONS', '')} {_PRELOAD}"
        ours = {"NODE_OPTIONS": options, "BC_DRIVER_MAX_BODY": str(MAX_BODY)}
        # An office proxy or an antivirus program signs sites with a certificate that only the system knows.
        ours["NODE_USE_SYSTEM_CA"] = os.getenv("NODE_USE_SYSTEM_CA") or "1"
        _replaced.update({name: os.getenv(name) for name in ours})
        os.environ.update(ours)
    _starting += 1
    try:
        yield
    finally:
        _starting -= 1
        while _replaced and not _starting:
            name, value = _replaced.popitem()
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
