"""Pages that arrive together are stored together, and give what they would one at a time."""

import asyncio
import random
import threading
import time
from datetime import timedelta

import pytest

from browser_crawler.crawling.page_loads import PageLoads
from browser_crawler.model.identity import Identifier
from browser_crawler.news import sink
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.sources.records import item_of
from browser_crawler.store import item_lookup, throttle
from browser_crawler.store.database import db
from browser_crawler.store.item_lookup import items_like
from browser_crawler.store.models import Score, StoredItem, Story
from tests.crawling import api, entries, route, stored
from tests.digest.stock import NOW
from tests.website import Answer

RECORDED = {
    "html": (
        'items = "tr.athing, #Main div.cell, article.Box-row"\n'
        'fields = { id = "@id", title = ".titleline a, .topic-link, h1 a, h2 a", '
        'url = ".titleline a, .topic-link, h1 a, h2 a" }',
        ("hackernews/front*.html", "v2ex/*.html", "github/*.html"),
    ),
    "feed": ('format = "feed"', ("producthunt/*.atom", "reddit/*.atom")),
    "json": (
        'format = "json"\nitems = "hits || items || data[*].target || @"\n'
        'fields = { id = "objectID || id", title = "title || full_name || title_area.text", '
        'url = "html_url || url || link.url", '
        'score = "points || stargazers_count || replies", published = "created_at || created" }',
        ("hackernews/algolia*.json", "github/*.json", "zhihu/hot_lists*.json", "v2ex/*.json"),
    ),
}


def take_tables():
    """Empties the tables of items, and returns what they held apart from the times of the crawls."""
    names = "source, native_id, story, link, title, url, summary, score, published, extra, category, position, old"
    items = db.execute_sql(f"SELECT {names} FROM item ORDER BY id").fetchall()
    scores = db.execute_sql(
        "SELECT native_id, s.score FROM score s JOIN item ON item = id ORDER BY id, seen"
    ).fetchall()
    stories = sorted(story.id for story in Story.select())
    for table in (Score, StoredItem, Story):
        table.delete().execute()
    return list(items), list(scores), stories


@pytest.fixture
def together(monkeypatch):
    """Makes the pages that are loading arrive at one moment. Returns how many pages each transaction has stored."""
    take, process, sizes = PageLoads.take, ItemPipeline.process, []

    async def take_all(loads, *, in_order):
        loads._start(loads._at_once)
        while loading := [task for task in loads._tasks.values() if not task.done()]:
            await asyncio.wait(loading)
        return await take(loads, in_order=in_order)

    monkeypatch.setattr(PageLoads, "take", take_all)
    monkeypatch.setattr(ItemPipeline, "process", lambda *given: sizes.append(len(given[1])) or process(*given))
    return sizes


@pytest.mark.parametrize("kind", RECORDED)
async def test_recorded_pages(crawler, site, shared, together, kind):
    fields, patterns = RECORDED[kind]
    pages = [path.read_bytes() for pattern in patterns for path in sorted((shared / "captures").glob(pattern))]
    pages += pages[:1]
    site["/"] = lambda hit: Answer(pages[int(hit.query["p"]) - 1], headers={"Content-Type": "text/html; charset=utf-8"})
    source = route(site.url("/?p={page}"), f"pages = {len(pages)}", "request", fields)

    async def crawl_twice(concurrency):
        results = [await crawler(f"concurrency = {concurrency}\n{source}") for _ in range(2)]
        return [(each.outcome, each.found, each.new, each.left_out) for each in results], take_tables()

    one_by_one = await crawl_twice(1)
    assert max(together) == 1
    assert await crawl_twice(8) == one_by_one
    assert max(together) > 1 and one_by_one[0][0][0] == "ok" and len(one_by_one[1][0]) > 50


@pytest.mark.parametrize(("database", "seeds"), [("sqlite", 150), ("postgresql", 15)], indirect=["database"])
def test_generated_lists(database, workspace, seeds, monkeypatch):
    monkeypatch.setattr(item_lookup, "_MOST_ALIKE", 25)
    pipeline, sizes = ItemPipeline(workspace), []

    def record(rng, spread):
        number = rng.randrange(spread)
        key, title, path = (number if rng.random() < 0.93 else rng.randrange(spread) for _ in range(3))
        token = f"?sid=a{rng.getrandbits(60)}" if rng.random() < 0.03 else ""
        found = {"title": f"Report {title}", "url": f"https://example.com/{path}{token}", "score": rng.randrange(3)}
        return found | ({"id": str(key)} if rng.random() < 0.8 else {})

    def replay(crawls, most):
        new = []
        for number, (source, records) in enumerate(crawls):
            identifier, pages = Identifier(), [[item_of(source, each) for each in page] for page in records]
            while pages:
                alike = items_like(pages[:most])
                named = [[(item, 1) for item in identifier.identify(pages.pop(0), items)] for items in alike]
                new += pipeline.process(named, NOW + timedelta(minutes=number))
                sizes.append(len(named))
        return new, take_tables()

    for seed in range(seeds):
        rng = random.Random(seed)
        spread = rng.choice([8, 30, 90])
        crawls = [(rng.choice("aab"), [[record(rng, spread) for _ in range(3)] for _ in range(5)]) for _ in range(4)]
        assert replay(crawls, 5) == replay(crawls, 1), seed
    assert {1, 2, 3, 4} <= set(sizes)


def test_pages_that_are_stored_together_fit_into_one_transaction(database):
    def page(start, size):
        return [item_of("s", {"title": f"{n}", "url": f"https://example.com/{n}"}) for n in range(start, start + size)]

    assert len(items_like([page(n * 30, 30) for n in range(18)])) == item_lookup.BATCH // 30
    assert len(items_like([page(0, 600), page(600, 1)])) == 1


async def test_a_later_page_settles_the_dates_of_one_that_is_not_stored_yet(crawler, site, together):
    dates = {"1": "03/04/2020", "2": "25/04/2020", "3": "05/04/2020"}
    site["/"] = lambda hit: {"items": [entries([hit.query["p"]])["items"][0] | {"on": dates[hit.query["p"]]}]}
    source = api(site.url("/?p={page}"), "pages = 3").replace('url = "url"', 'url = "url", published = "on"')
    result = await crawler(f'concurrency = 3\ntimezone = "UTC"\n{source}')
    assert (result.outcome, result.new, max(together)) == ("ok", 3, 2)
    assert [f"{item.published:%m-%d}" for item in stored()] == ["04-03", "04-25", "04-05"]


async def test_an_interrupted_crawl_stores_the_pages_that_it_has_counted(crawler, site, together, monkeypatch):
    site["/"] = lambda hit: entries([hit.query["p"]])
    add_details, pages = sink.NewsSink.add_details, iter(range(1, 5))

    async def interrupt(*given):
        if next(pages) == 2:
            crawl.cancel()
            await asyncio.sleep(60)
        await add_details(*given)

    monkeypatch.setattr(sink.NewsSink, "add_details", interrupt)
    crawl = asyncio.create_task(crawler("concurrency = 4\n" + api(site.url("/?p={page}"), "pages = 4")))
    with pytest.raises(asyncio.CancelledError):
        await crawl
    assert [item.id for item in stored()] == ["1", "2"]


async def test_reading_ahead_keeps_to_the_concurrency_and_stops_at_the_end(crawler, site, monkeypatch):
    loading, at_once, process = set(), [], ItemPipeline.process

    def page(hit):
        number = int(hit.query["p"])
        loading.add(number)
        at_once.append(len(loading))
        time.sleep(0.01 if number <= 30 else 0)
        loading.remove(number)
        return entries([number] if number <= 30 else [])

    site["/"] = page
    monkeypatch.setattr(ItemPipeline, "process", lambda *given: time.sleep(0.1) or process(*given))
    result = await crawler("concurrency = 3\n" + api(site.url("/?p={page}"), "pages = 500"))
    assert (result.outcome, result.found, len(stored())) == ("ok", 30, 30)
    assert max(at_once) <= 3 and len(site.hits) <= 33


async def test_no_page_starts_while_a_cooldown_is_being_stored(crawler, site, monkeypatch):
    storing, start_cooldown = threading.Event(), throttle.start_cooldown

    def store_slowly(*given):
        storing.set()
        time.sleep(0.3)
        start_cooldown(*given)

    def page(hit):
        if hit.query["p"] == "2":
            return Answer("", 429, {"Retry-After": 600})
        storing.wait(30)
        return entries([hit.query["p"]])

    site["/"] = page
    monkeypatch.setattr(throttle, "start_cooldown", store_slowly)
    result = await crawler("concurrency = 2\n" + api(site.url("/?p={page}"), "pages = 50"))
    assert (result.outcome, result.found, len(site.hits)) == ("limited", 1, 2)


async def test_nor_does_a_page_of_another_source(crawler, site, monkeypatch):
    storing, start_cooldown = threading.Event(), throttle.start_cooldown
    monkeypatch.setattr(
        throttle, "start_cooldown", lambda *given: storing.set() or time.sleep(1) or start_cooldown(*given)
    )
    site["/a"] = lambda hit: other_began.wait(30) and Answer("", 429, {"Retry-After": 600})
    site["/b"] = lambda hit: other_began.set() or (storing.wait(30) and entries([hit.query["p"]]))
    other_began = threading.Event()
    other = crawler("concurrency = 2\n" + api(site.url("/b?p={page}"), "pages = 50"), "b")
    results = await asyncio.gather(crawler(api(site.url("/a")), "a"), other)
    assert [result.outcome for result in results] == ["limited", "limited"]
    assert len(site.hits_on("/b")) <= 2
