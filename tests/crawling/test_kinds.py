"""A new kind needs only a Kind and a Sink to get routes, paging, the limit and the snapshot."""

import json
from contextlib import closing
from types import SimpleNamespace

from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.kind import Kind
from browser_crawler.crawling.lists import ListCrawler
from browser_crawler.crawling.paging import PagePosition
from browser_crawler.crawling.routes import chosen_routes
from browser_crawler.crawling.sink import Sink
from tests.crawling import api, entries, stored, write_source


class Notebook(Kind, Sink):
    """Keeps rows in memory, identified by their titles."""

    def __init__(self, workspace):
        super().__init__(workspace)
        self.titles = []

    async def crawl(self, context, only_route):
        with closing(ListCrawler(context)) as lists:
            routes = chosen_routes(context.source, only_route, tabs_first=False)
            return await lists.crawl(routes, self, heed_cooldowns=True)

    def stored_rows(self, source, seen_since):
        return ({"title": title} for title in self.titles)

    async def follow_up(self, results, started, clock, *, scheduled):
        return list(self.titles)

    def start_list(self, number, route):
        return PagePosition()

    async def identify(self, rows):
        return [row._replace(record={"id": row.record["title"]}) for row in rows]

    def for_snapshot(self, rows):
        return [SimpleNamespace(to_json=row.record.copy) for row in rows]

    async def store(self, page, rows, result):
        self.titles += [row.record["id"] for row in rows]

    async def end_list(self, result, *, is_complete):
        return []


async def test_another_kind_plugs_into_the_list_crawler(site, workspace, database):
    site["/1"], site["/2"] = entries([1, 2]), entries([2, 3, 4])
    source = write_source(workspace, "limit = 3\n" + api(site.url("/gone")) + api(site.url("/{page}"), "pages = 2"))
    async with Engine(workspace, {source.kind: Notebook}) as engine:
        batch = await engine.crawl_batch([source])

    [result], titles = batch.results, ["Story 1", "Story 2", "Story 3"]
    assert (result.outcome, result.route, result.failed_route, result.found) == ("ok", 2, 1, 3)
    assert batch.follow_ups == {source.kind: titles}
    assert [row["id"] for row in json.loads(next(workspace.raw.iterdir()).read_text())["items"]] == titles
    assert stored() == []
