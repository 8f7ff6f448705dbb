"""Which rows are the same item, which items are one story, and which stories are news."""

import json
import random
from datetime import timedelta

import pytest

from browser_crawler.digest.stories import stories_between, stories_of_editions, stories_of_last_day
from browser_crawler.model.identity import Identifier
from browser_crawler.news.importing import import_file
from browser_crawler.news.pipeline import ItemPipeline
from browser_crawler.notify import tasks as chore
from browser_crawler.pipeline.links import story_id
from browser_crawler.sources.records import item_of
from browser_crawler.store.item_lookup import items_like
from browser_crawler.store.items import save_items
from browser_crawler.store.models import SourceState, StoredItem, Story
from browser_crawler.store.stories import claim_edition, record_written
from tests.crawling import stored
from tests.digest.stock import DAY, HOUR, NOW, source_state
from tests.notify.services import Feishu, configure

pytestmark = pytest.mark.usefixtures("database")
TITLES = ["Tide tables", "Ferry delayed", "Slipway closed", "New lighthouse", "Harbour dues", "Storm warning"]


def row(title, path, key=None, days=None, **more):
    known = {"id": key and str(key), "published": days is not None and (NOW - days * DAY).isoformat()}
    return {"title": title, "url": f"https://example.com{path}", **more} | {k: v for k, v in known.items() if v}


@pytest.fixture
def crawl(workspace):
    """Takes in one crawl's pages, a minute after the last, and returns how many items were new."""
    pipeline, minutes = ItemPipeline(workspace), iter(range(1000))

    def take(*pages, source="news", at=NOW, ranked=None):
        identifier, now, new = Identifier(), at + timedelta(minutes=next(minutes)), 0
        for page in pages:
            items = [item_of(source, record) for record in page]
            items = identifier.identify(items, items_like([items])[0])
            new += pipeline.process([[(item, 1) for item in items]], now, ranked=ranked)[0].new
        return new

    return take


def news():
    """The titles that the index, the feeds and the next edition agree on."""
    claim_edition(NOW.date(), NOW + DAY / 2, [])
    views = stories_of_last_day(NOW + DAY / 2), stories_between(NOW - DAY, NOW + DAY), stories_of_editions([NOW.date()])
    index, feed, edition = (sorted(story.title for story in view) for view in views)
    assert index == feed == edition
    return index


def test_rows_that_link_to_parts_of_one_page_are_separate_stories(crawl):
    rows = [row(title, f"/weekly/12#{title.replace(' ', '-')}") for title in TITLES]
    assert [crawl(rows[:3], rows[3:5]), crawl(rows[4::-1]), crawl(rows[5:])] == [5, 0, 1]
    assert crawl([rows[2] | {"title": "As another site has it"}], source="other") == 1
    assert stored()[-1].story == stored()[2].story
    assert len(news()) == 6


def test_a_new_reply_or_an_edit_is_no_new_item(crawl):
    versions = [("Ferry", "/t/5#reply3", 2), ("Ferry", "/t/5#reply9", 1), ("[Solved] Ferry", "/t/5#reply12", 0)]
    assert [crawl([row(title, path, days=days)] * 2) for title, path, days in versions] == [1, 0, 0]
    assert crawl([row("Wholly reworded", "/t/5?utm_source=x")]) == 0
    assert news() == ["Wholly reworded"]


@pytest.mark.parametrize("key", [lambda n: f"guid-{n}", lambda n: None, lambda n: "one-guid"])
@pytest.mark.parametrize("title", ["Episode {}", "Daily briefing"])
def test_each_entry_of_a_feed_with_one_link_is_a_story(crawl, key, title):
    episodes = [row(title.format(n), "/podcast", key(n), days=5 - n) for n in range(5)]
    assert [crawl(episodes[start : start + 3][::-1]) for start in (0, 0, 1, 2, 2)] == [3, 0, 1, 1, 0]
    assert news() == [title.format(n) for n in range(5)]


@pytest.mark.parametrize("keys", [("a", "b"), (None, None)])
def test_an_entry_that_replaces_another_at_its_link_is_pushed(crawl, workspace, site, keys):
    chat = Feishu(site)
    home = configure(workspace, chat.table('watch = "advisory"'))
    for title, key, days in zip(
        ["Advisory: overflow in the parser", "Advisory: leaked keys"], keys, (3, 0), strict=True
    ):
        assert crawl([row(title, "/advisories", key, days)]) == 1
        assert chore.run(home, NOW + HOUR / 2) == [] and title in chat.texts[-1]
    assert len(news()) == 2


def test_a_page_that_two_users_submit_is_one_story(crawl):
    assert crawl([row(TITLES[n], "/a", f"t3_{n}", score=n) for n in range(2)]) == 2
    assert len(news()) == 1


def test_row_numbers_never_overwrite_an_item(crawl):
    def numbered(*numbers):
        return [row(TITLES[n], f"/p/{n}", place) for place, n in enumerate(numbers, 1)]

    assert crawl(numbered(1, 0)) == 2
    claim_edition((NOW - DAY).date(), NOW, [])
    record_written((NOW - DAY).date(), 2, None)
    assert [crawl(numbered(*numbers)) for numbers in [(2, 1, 0), (3, 2, 1), (3, 2, 1), (4,), (0, 4)]] == [1, 1, 0, 1, 0]
    assert crawl([row("Reworded", "/p/4", 1), row(TITLES[3], "/p/3-corrected", 2)]) == 0
    assert sorted(story.title for story in stories_of_editions([(NOW - DAY).date()])) == sorted(TITLES[:2])
    assert len({item.story for item in stored()}) == len(stored()) == 5


@pytest.mark.parametrize("key", [1, "guid"])
def test_a_title_or_a_link_may_change_alone(crawl, key):
    assert [crawl([row(*version, key)]) for version in [("A", "/a"), ("B", "/a"), ("B", "/b")]] == [1, 0, 0]


def test_an_id_that_is_no_row_number_survives_a_new_title_and_link(crawl):
    assert [crawl([row(*version, 48845049)]) for version in [("A", "/a"), ("B", "/b")]] == [1, 0]


def test_one_guid_for_several_links_keeps_them_all(crawl):
    rows = [row(title, f"/p/{n}", 48845049) for n, title in enumerate(TITLES)]
    assert [crawl(rows[:3]), crawl(rows[3:0:-1]), crawl(rows[4:])] == [3, 1, 2]
    assert news() == sorted(TITLES)


@pytest.mark.parametrize("guid", [False, True])
@pytest.mark.parametrize(
    "link",
    [
        "/viewtopic.php?t={n}&sid={session}",
        "/t/{n}?s={crawl}",
        "/note/{n}?anything={random}&ts={crawl}{n}",
        "/{session}/story/{n}",
    ],
)
def test_a_token_is_recognised_by_its_changing(crawl, link, guid):
    chance = random.Random(1)

    def page(number, shown, titles=TITLES):
        session = f"{random.Random(number).getrandbits(128):x}"
        paths = {
            n: link.format(n=n, crawl=number, session=session, random=f"{chance.getrandbits(64):x}") for n in shown
        }
        return [row(titles[n], path, guid and f"https://example.com{path}") for n, path in paths.items()]

    assert [crawl(page(1, range(4))), crawl(page(2, range(5))), crawl(page(2, range(5)))] == [4, 1, 0]
    last = page(3, range(6), ["Reworded", *TITLES[1:]])
    assert crawl(last[:4], last[4:5], last[5:]) == 1
    assert [item.url for item in stored()] == [each["url"] for each in last]
    assert len(news()) == 6


@pytest.mark.parametrize("link", ["/read?s={}", "/read?s=8f14e45fceea167a{}", "/jobs/{}", "/#/job/{}"])
@pytest.mark.parametrize("titles", [["Daily thread"], TITLES[:3], ["Engineer"] * 3])
def test_a_parameter_that_names_the_page_is_no_token(crawl, link, titles):
    for start in (10, 20, 30):
        assert crawl([row(title, link.format(start + n)) for n, title in enumerate(titles)]) == len(titles)


def test_an_entry_that_recurs_under_its_own_number_is_new(crawl):
    def forecasts(day):
        return [row(title, f"/{title}?day={day}", days=5 - day) for title in ("Weather", "Traffic")]

    assert [crawl(forecasts(1)), crawl(forecasts(2))] == [2, 2]


@pytest.mark.parametrize("key", [7, None])
@pytest.mark.parametrize("mistaken_first", [True, False])
def test_a_link_corrected_to_a_stored_one_leaves_one_story(crawl, workspace, site, mistaken_first, key):
    chat = Feishu(site)
    home = configure(workspace, chat.table('watch = "mistaken"'))
    steps = [([row("Mistaken", "/typo", key, days=0.123)], "news"), ([row("Right", "/right")], "other")]
    for rows, source in steps if mistaken_first else steps[::-1]:
        crawl(rows, source=source)
    chore.run(home, NOW + HOUR / 4)
    assert crawl([row("Mistaken", "/right", key, days=0.123)]) == 0
    assert len({item.story for item in stored()}) == Story.select().count() == len(news()) == 1
    crawl([row("Unrelated", "/else")])
    assert chore.run(home, NOW + HOUR / 2) == [] and len(chat.texts) == 1


def test_entries_that_all_move_to_one_link_stay_apart(crawl):
    crawl([row(title, f"/{n}", f"guid-{n}") for n, title in enumerate(TITLES)])
    assert crawl([row(title, "/0", f"guid-{n}") for n, title in enumerate(TITLES)]) == 0
    assert news() == sorted(TITLES)


def test_old_entries_are_stored_but_are_not_news_even_when_republished(crawl, workspace, site):
    chat = Feishu(site)
    home = configure(workspace, chat.table('watch = "post"'))

    def archive(prefix, folder="p", age=400):
        return [row(f"Post {n}", f"/{folder}/{n}", f"{prefix}{n}", days=age and age + n) for n in range(500)]

    assert crawl([row("Post of today", "/today", days=0), row("Undated post", "/undated"), *archive("a")]) == 502
    assert [crawl(archive("b")), crawl(archive("c", age=0)), crawl(archive("d", "moved"))] == [0, 0, 500]
    assert chore.run(home, NOW + HOUR / 2) == [] and chat.text.count("• ") == 2
    assert news() == ["Post of today", "Undated post"]


def test_an_old_page_is_news_once_a_ranked_list_has_it(crawl):
    crawl([row(title, f"/{n}", days=900) for n, title in enumerate(TITLES)], at=NOW - 30 * DAY)
    crawl([row("Trending", "/0", days=900, score=50)], source="stars")
    crawl([row("Launched", "/1", days=900)], source="launches", ranked=True)
    crawl([row("Liked", "/2", days=900, score=3)], source="blog", ranked=False)
    crawl([row(f"Archived {n}", f"/a/{n}", days=900 + n, score=n % 7) for n in range(30)], source="archive")
    assert news() == ["Launched", "Trending"]


def test_what_was_published_while_the_machine_was_off_is_news(crawl):
    source_state("news", "News", "ok")
    SourceState.update(last_success=NOW - 40 * DAY).execute()
    crawl([row("Missed", "/a", days=35), row("Old", "/b", days=300)])
    assert news() == ["Missed"]


def test_an_import_follows_the_same_rules(workspace, tmp_path):
    files = [
        [row(title, f"/weekly/12#topic-{title[:3]}") for title in TITLES[:2]] + [row("Old", "/old", days=400)],
        [row(TITLES[2], "/a", 1)],
        [row(TITLES[3], "/b", 1)],
    ]
    for rows in files * 2:
        (tmp_path / "items").write_text("\n".join(json.dumps(each | {"source": "news"}) for each in rows))
        import_file(workspace, tmp_path / "items", NOW)
    assert (len(stored()), news()) == (5, sorted(TITLES[:4]))


@pytest.mark.parametrize("seed", range(8))
def test_a_moving_list_gives_each_entry_once_whatever_its_ids_and_links(crawl, seed):
    chance = random.Random(seed)
    key = [lambda n, place: None, lambda n, place: place, lambda n, place: f"id{n}", lambda n, place: "x"][seed % 4]
    links = [chance.choice(["/shared", f"/p/{n}", f"/issue#about-{'abcdefghijkl'[n]}"]) for n in range(12)]
    titles = [f"Entry {n}" for n in range(12)]
    for start in range(5):
        shown = chance.sample(range(start, start + 8), 8)
        crawl([row(titles[n], links[n], key(n, place), days=12 - n) for place, n in enumerate(shown, 1)])
    assert news() == sorted(titles) == sorted(item.title for item in stored())


def test_a_date_that_is_read_late_still_shows_an_entry_to_be_old(crawl):
    assert [crawl([row("Old", "/a", days=days), row("New", "/b")]) for days in (None, 400)] == [2, 0]
    assert news() == ["New"]


def store_as_released(*crawls):
    """Store rows as 0.1.0 did: the first row with an id overwrites that id, and a link is a story."""
    for rows in crawls:
        for item in {each.id: each for each in (item_of("news", each) for each in rows[::-1])}.values():
            link = story_id(item.url)
            found = StoredItem.update(title=item.title, url=item.url, link=link).where(StoredItem.native_id == item.id)
            if not found.execute():
                save_items([(item._replace(category="ai"), 1)], NOW - 2 * DAY)
                StoredItem.update(story=link).where(StoredItem.native_id == item.id).execute()
    claim_edition((NOW - DAY).date(), NOW - DAY, [])


@pytest.mark.parametrize(
    ("key", "link", "never_announced"),
    [
        ("{place}", "/p/{n}", []),
        ("guid-{n}", "/podcast", []),
        ("", "/t/{n}?sid=0cc175b9c0f{crawl}", []),
        ("", "/t/{n}#reply{crawl}", []),
        ("", "/podcast", TITLES[1:3]),
        ("", "/weekly/12#on-{word}", TITLES[1:3]),
        ("one-guid", "/p/{n}", TITLES[1:3]),
    ],
)
def test_an_upgrade_announces_nothing_twice(crawl, key, link, never_announced):
    def rows(number, shown):
        values = [{"n": n, "place": place, "crawl": number, "word": "abc"[n]} for place, n in enumerate(shown, 1)]
        return [row(TITLES[v["n"]], link.format(**v), key.format(**v), days=5 - v["n"]) for v in values]

    store_as_released(rows(1, [0]), rows(2, [2, 1, 0]))
    assert [crawl(rows(number, [2, 1, 0])) for number in (3, 4)] == [len(never_announced), 0]
    assert news() == never_announced


def test_the_next_of_a_series_is_new_among_other_entries_too(crawl):
    others = [row(title, f"/{n}", f"guid-{n}", days=4) for n, title in enumerate(TITLES[:2])]
    assert [crawl([row("Security update", "/security", key, days), *others]) for key, days in [("a", 3), ("b", 0)]] == [
        3,
        1,
    ]
    assert len(news()) == 4


def test_a_short_token_is_recognised_in_a_list_of_one_row(crawl):
    assert [crawl([row("Tides", f"/read?id=5&s={token}")]) for token in ("a1f9", "77cd", "e0b2")] == [1, 0, 0]
    assert [crawl([row("Ferry", f"/read?id=6&v={n}", days=1)], source="dated") for n in (1, 2)] == [1, 0]
    assert [crawl([row("Weekly", f"/read?forum=3&t={n}")], source="series") for n in (1001, 1002)] == [1, 1]


def test_rows_whose_links_are_only_a_token_are_known_by_their_titles(crawl):
    chance = random.Random(1)
    pages = [[row(title, f"/go?to={chance.getrandbits(96):x}") for title in TITLES[:n]] for n in (4, 5, 5)]
    assert [crawl(page) for page in pages] == [4, 1, 0]
    assert news() == sorted(TITLES[:5])
