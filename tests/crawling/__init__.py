"""Crawling a loopback site in this process, with a real browser."""

import json
from datetime import timedelta
from pathlib import Path

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.kinds import KINDS
from browser_crawler.sources.catalog import load_source
from browser_crawler.store.items import all_items

HTML_FIELDS = 'items = ".item"\nfields = { id = "@data-id", title = "a.title", url = "a.title@href", score = ".score" }'
JSON_FIELDS = 'format = "json"\nitems = "items"\nfields = { id = "id", title = "title", url = "url" }'


def rows(numbers):
    return "".join(
        f'<li class="item" data-id="{n}"><a class="title" href="/story/{n}">Story {n}</a> <b class="score">{n}</b></li>'
        for n in numbers
    )


def listing(numbers=range(1, 4), extra=""):
    return f"<!doctype html><title>List</title><ul>{rows(numbers)}</ul>{extra}"


def entries(numbers=range(1, 4), **more):
    return {"items": [{"id": n, "title": f"Story {n}", "url": f"/story/{n}"} for n in numbers], **more}


def route(url, more="", via="page", fields=HTML_FIELDS):
    return f'[[routes]]\nurl = "{url}"\nvia = "{via}"\n{fields}\n{more}\n'


def api(url, more=""):
    return route(url, more, "request", JSON_FIELDS)


def write_source(workspace, text, name="news"):
    workspace.sources.mkdir(exist_ok=True)
    (workspace.sources / f"{name}.toml").write_text(text if "delay =" in text else f"delay = 0\n{text}", "utf-8")
    return load_source(Workspace(workspace.home), name)


def stored():
    return list(all_items())


def report_of(result):
    return json.loads((Path(result.evidence) / "report.json").read_text("utf-8"))


class Crawler:
    """`await crawler(toml)` writes the source and crawls it. Set `ahead` to move its clock on."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.ahead = timedelta()
        self._engine = None

    @property
    def engine(self):
        """Made at first use, so that a test can write bc.toml or .env before."""
        if self._engine is None:
            self._engine = Engine(
                Workspace(self.workspace.home), KINDS, clock=lambda: utc_now() + self.ahead, backoff=0.02
            )
        return self._engine

    async def __call__(self, text, name="news", only_route=None):
        return await self.engine.crawl(write_source(self.workspace, text, name), only_route)

    async def close(self):
        if self._engine:
            await self._engine.close()
            self._engine = None
