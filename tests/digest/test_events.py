import json
from itertools import combinations

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.digest import feeds
from browser_crawler.digest.contents import edition_digest, latest_digest
from browser_crawler.digest.editions import make_due_edition
from browser_crawler.digest.formats import as_json, as_markdown
from browser_crawler.digest.site import write_site
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.store.deliveries import claim_keys, story_key
from browser_crawler.store.events import events_of, group_new_stories
from browser_crawler.store.items import all_items
from browser_crawler.store.models import Story
from browser_crawler.store.stories import find_edition
from tests.command import bc
from tests.digest.stock import DAY, HOUR, NOW, configured, item, page, store, titles

HEADLINES = {
    "alpha": "Acme recalls Widgetron batteries after fires",
    "beta": "Widgetron batteries recalled by Acme <b>",
    "gamma": "What we know about the fires behind Acme's big Widgetron battery recall",
}


def report(source, site=None, **fields):
    return item(HEADLINES[source], source, url=f"https://{site or source}.example/{source}", **fields)


def top(home):
    return [story.title for story in latest_digest(home, NOW).top]


def feed(home):
    return json.loads((home.site / "feed.json").read_text("utf-8"))["items"]


def test_every_format_has_the_event_once_with_all_its_reports(home):
    store(*map(report, HEADLINES))
    write_site(home, NOW)
    digest, links = latest_digest(home, NOW), {f"https://{name}.example/{name}" for name in HEADLINES}
    (story,), (entry,) = as_json(digest, home.translator())["stories"], feed(home)
    assert (story["title"], story["outlets"]) == (HEADLINES["alpha"], 3)
    assert {at["source"]: at["title"] for at in story["listings"]} == HEADLINES
    assert {at["url"] for at in story["listings"]} == links == {a["href"] for a in page(home).select(".story a")}
    assert "3 outlets" in page(home).select_one(".story").text and HEADLINES["beta"] in page(home).text
    assert all(link in json.dumps(entry) and link in as_markdown(digest, home.translator()) for link in links)
    assert len({each.story for each in all_items()}) == 3


def test_a_real_day_crawled_source_by_source_is_grouped_as_if_at_once(home, shared):
    rows = [json.loads(line) for line in (shared / "labels/events.jsonl").read_text("utf-8").splitlines()]
    sources, events = sorted({row["source"] for row in rows}), {}
    for number, source in enumerate(sources):
        own = [row for row in rows if row["source"] == source]
        items = [item(row["title"], source, url=row["url"], summary=row.get("summary")) for row in own]
        store(*items, at=NOW - HOUR + number * HOUR / 60)
        group_new_stories()
        former, events = events, events_of(each.story for each in all_items())
        # An id goes only when its event joins one that readers have also seen.
        assert {events[event] for event in former.values()} <= set(former.values())
    stories = {each.url: each.story for each in all_items()}
    pairs = [(a, b) for a, b in combinations(rows, 2) if events[stories[a["url"]]] == events[stories[b["url"]]]]
    others = [(a, b) for a, b in pairs if not a["event"] or a["event"] != b["event"]]
    assert len(pairs) - len(others) >= 62
    assert sum(not set(a["related"]) & set(b["related"]) for a, b in others) <= 4


@pytest.mark.parametrize("is_pushed", [False, True])
def test_new_stories_correct_only_an_event_that_was_not_pushed(home, is_pushed):
    store(report("alpha"), item("Something else"))
    first, second = (each.story for each in all_items())
    Story.update(event=first).execute()
    claim_keys("me", [story_key(first)] if is_pushed else [])
    store(item("Later news"))
    group_new_stories()
    assert events_of([first, second]) == {first: first, second: first if is_pushed else second}


def test_a_users_own_story_template_needs_only_its_list(home):
    home.templates.mkdir()
    (home.templates / "story.html").write_text("{% macro story_list(stories, labelled=false) %}{% endmacro %}")
    for day, source in enumerate(("gamma", "alpha")):
        store(report(source), at=NOW + DAY * day - HOUR)
        make_due_edition(home, NOW + DAY * day)
    assert page(home, "2026-03-06.html").select_one("#follow-ups a").text == HEADLINES["alpha"]


def test_a_later_report_changes_neither_the_id_nor_a_past_edition(home):
    def edition(at):
        return as_json(edition_digest(home, find_edition(at.date())), home.translator())

    store(report("gamma"))
    make_due_edition(home, NOW)
    first, (entry,) = edition(NOW), feed(home)
    store(report("alpha", published=NOW - DAY), item("Something else"), at=NOW + DAY - HOUR)
    make_due_edition(home, NOW + DAY)
    assert edition(NOW) == first
    assert [each["id"] for each in feed(home)][1:] == [entry["id"]] and "alpha.example" in json.dumps(feed(home)[1])
    assert titles(page(home, "2026-03-06.html")) == ["Something else"]
    assert page(home, "2026-03-06.html").select_one("#follow-ups a").text == HEADLINES["alpha"]
    assert [story["id"] for story in edition(NOW + DAY)["follow_ups"]] == [first["stories"][0]["id"]]


@pytest.mark.parametrize(("site", "outlets"), [("beta", 2), ("blog.alpha", 1)])
def test_only_independent_outlets_lift_a_story(home, site, outlets):
    store(*(item(f"popular {n}", "forum", score=n) for n in range(9)))
    store(report("alpha", category="general"), report("beta", site, category="general"))
    digest = latest_digest(home, NOW)
    assert [story.outlets for story in digest.stories if len(story.listings) == 2] == [outlets]
    assert (digest.top[0].title == "popular 8") == (outlets == 1)


def test_offers_are_kept_but_never_on_top(home):
    offers = item("Keyboards are 40% off", score=9), item("新品上线", score=8, extra={"node": "推广"})
    store(*offers, item("Plain news", score=1))
    store(item("Keyboards are 40% off", "other", score=5))
    assert top(home) == ["Plain news"] and len(latest_digest(home, NOW).stories) == 3


def test_stars_gained_count_before_all_stars(home):
    gains = {"a/old": (90_000, "85 stars today"), "b/new": (2_000, "1,204 stars today")}
    store(*(item(name, score=stars, extra={"gain": gain}) for name, (stars, gain) in gains.items()))
    assert top(home) == ["b/new", "a/old"]


def test_weights_and_favoured_words(home):
    for source in ("hackernews", "v2ex"):
        store(item(f"{source} best", source, score=9), item(f"{source} 用Zig写", source, score=1))
    assert top(configured(home, "top = 2\n[source.hackernews]\nweight = 3")) == [
        "hackernews best",
        "hackernews 用Zig写",
    ]
    assert top(configured(home, "top = 1\n[source.hackernews]\nweight = 0.5")) == ["v2ex best"]
    assert "Zig" in top(configured(home, 'top = 1\nfavour = "zig"'))[0]


def test_the_order_of_a_feed_or_of_dates_is_no_ranking(home, site):
    entries = "".join(f"<item><title>Launch {n}</title><link>https://a.example/{n}</link></item>" for n in range(3))
    site["/feed"] = f"<rss><channel>{entries}</channel></rss>"
    home.sources.mkdir(exist_ok=True)
    route = f'url = "{site.url("/feed")}"\nvia = "request"\nformat = "feed"'
    (home.sources / "launches.toml").write_text(f"ranked = true\ndelay = 0\n[[routes]]\n{route}")
    assert bc(home, "crawl", "launches").returncode == 0
    posts = [(item(f"Post {n}", published=NOW - n * HOUR), n) for n in (1, 2, 3)]
    ItemPipeline(home).process([posts], NOW)
    assert [story.rank for story in latest_digest(Workspace(home.home), NOW).stories] == [0.5] * 3
    assert [story["rank"] for story in json.loads(bc(home, "digest", "--format", "json").stdout)["stories"]] == [
        0.5
    ] * 3


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_a_crowded_day_gives_the_feed_the_same_stories_from_its_leading_ones(home, database, monkeypatch):
    monkeypatch.setattr(feeds, "FEED_STORIES", 20)
    for n in range(60):
        store(item(f"Entry {n}", "ab"[n % 2], score=n * 37 % 61), at=NOW - 3 * DAY - n * HOUR / 10)
    store(*(item("Shared", source, url="https://example.com/s", score=0) for source in "ab"), at=NOW - 3.9 * DAY)
    store(item("Today"))
    write_site(home, NOW)
    of_all = [entry["title"] for entry in feed(home)]
    monkeypatch.setattr(feeds, "_MOST_RANKED", 10)
    write_site(home, NOW)
    assert [entry["title"] for entry in feed(home)] == of_all and len(of_all) == 20 and "Shared" in of_all


def test_a_full_feed_keeps_each_days_best(home, monkeypatch):
    monkeypatch.setattr(feeds, "FEED_STORIES", 20)
    store(
        item("Monday's best", score=900),
        item("Monday's worst", score=0),
        item("Monday's other", score=5),
        at=NOW - 3 * DAY,
    )
    store(item("Today's best", score=900), at=NOW - 5 * HOUR)
    store(*(item(f"Filler {n}", score=n) for n in range(40)))
    write_site(home, NOW)
    found = {entry["title"] for entry in feed(home)}
    assert len(found) == 20 and {"Monday's best", "Today's best"} <= found and "Monday's worst" not in found
