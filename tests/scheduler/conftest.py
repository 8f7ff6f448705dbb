import asyncio
from datetime import timedelta

import pytest

from browser_crawler.clock import utc_now


class Clock:
    """The real time, moved on by `ahead`."""

    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return utc_now() + self.ahead

    def set(self, moment):
        self.ahead = moment - utc_now()


@pytest.fixture
def clock():
    return Clock()


def configure(workspace, *sources, more=""):
    """Always names the sources: the built-in ones would be fetched from the internet."""
    workspace.settings_file.write_text(f"sources = {list(sources)}\n{more}", "utf-8")


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)
