import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.kinds import KINDS
from browser_crawler.sources.catalog import load_source


@pytest.fixture
def home(workspace, database):
    """A workspace whose source `gazette` is asked without pauses."""
    workspace.settings_file.write_text('timezone = "UTC"\n[source.gazette]\ndelay = 0\n')
    return Workspace(workspace.home)


async def crawls(workspace, *routes):
    """One crawl of `gazette` by each route, as (found, new)."""
    async with Engine(workspace, KINDS) as engine:
        results = [await engine.crawl(load_source(workspace, "gazette"), route) for route in routes or [None]]
    return [(result.found, result.new) for result in results]
