from collections import Counter

import pytest

from browser_crawler.digest.ranking import live_link, top_stories
from browser_crawler.digest.stories import stories_between, stories_of_last_day
from tests.digest.stock import DAY, HOUR, NOW, item, source_state, store

pytestmark = pytest.mark.usefixtures("database")


def ranked(now=NOW):
    return {story.title: story for story in stories_of_last_day(now)}


def test_stars_replies_and_bare_positions_compare():
    store(*(item(f"repo {n}", "stars", score=90_000 - n) for n in (3, 1, 2)))
    store(*(item(f"topic {n}", "replies", comments=5 - n) for n in (2, 3, 1)))
    store(*(item(f"launch {n}", "feed") for n in (1, 2, 3)))
    assert [title[-1] for title in ranked()] == list("111222333")


def test_an_item_without_a_count_is_last_among_those_with_one():
    store(item("unanswered"), item("quiet", comments=1), item("busy", comments=40))
    assert list(ranked()) == ["busy", "quiet", "unanswered"]


def test_a_story_on_two_sites_rises_and_keeps_each_discussion():
    source_state("a", "Site A", "ok")
    for source in "ab":
        both = item("both", source, score=80, comments=4, discussion=f"https://{source}.example/t")
        store(*(item(f"{source} {n}", source, score=n * 10) for n in (1, 2, 3, 4, 5, 9)), both)
    first = next(iter(ranked().values()))
    assert first.title == "both"
    assert [(at.source_title, at.score, at.comments, at.discussion) for at in first.listings] == [
        ("Site A", 80, 4, "https://a.example/t"),
        ("b", 80, 4, "https://b.example/t"),
    ]


def test_a_repost_on_one_site_earns_no_bonus():
    store(item("best", score=9), item("twice", score=8), item("twice", id="again", score=7))
    assert list(ranked()) == ["best", "twice"]


def test_a_story_takes_the_summary_and_category_that_any_site_gave():
    store(item("page", "a", category="general", score=5), item("other", "a", score=1))
    store(item("page", "b", category="tools", summary="What it is"))
    assert (ranked()["page"].category, ranked()["page"].summary) == ("tools", "What it is")


def test_top_stories_are_not_all_from_a_large_source_or_chatter():
    store(*(item(f"big {n}", "big", score=n) for n in range(200)))
    store(*(item(f"chat {n}", "chat", score=10**6 + n, category="general") for n in range(200)))
    for source in ("small", "tiny"):
        store(*(item(f"{source} {n}", source, score=n, category="tools") for n in range(8)))
    top = Counter(story.listings[0].source for story in top_stories(stories_of_last_day(NOW), 7))
    assert top == {"big": 3, "small": 2, "tiny": 2}


def test_only_recent_fast_growth_is_rising():
    def crawl(at, **scores):
        store(*(item(title, score=score) for title, score in scores.items()), at=at)

    crawl(NOW - 10 * HOUR, surging=20, peaked=20, huge=5000, tiny=1)
    crawl(NOW - 5 * HOUR, surging=25, peaked=900, huge=5000, tiny=1)
    crawl(NOW - HOUR, surging=200, peaked=910, huge=5400, tiny=4, new=700)
    store(item("talk", "forum", comments=2), at=NOW - 2 * HOUR)
    store(item("talk", "forum", comments=40), at=NOW)
    assert {title for title, story in ranked().items() if story.rising} == {"surging", "talk"}
    assert not any(story.rising for story in ranked(NOW + 4 * HOUR).values())


def test_when_everything_grows_only_the_fastest_are_marked():
    store(*(item(str(n), score=1) for n in range(30)), at=NOW - 2 * HOUR)
    store(*(item(str(n), score=50 + n) for n in range(30)))
    assert {title for title, story in ranked().items() if story.rising} == {"27", "28", "29"}


def test_the_last_day_has_new_stories_and_old_ones_that_reached_a_new_site():
    store(item("still listed"), item("spread"), at=NOW - 2 * DAY)
    store(item("still listed"), item("spread", "elsewhere"), item("new"))
    assert set(ranked()) == {"spread", "new"}
    assert [story.title for story in stories_between(NOW - DAY, NOW)] == ["new"]


def test_adjoining_windows_share_no_story():
    store(item("on the edge"), at=NOW)
    assert (len(stories_between(NOW - HOUR, NOW)), len(stories_between(NOW, NOW + HOUR))) == (1, 0)


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("HTTPS://example.com/a b?c=@d", "HTTPS://example.com/a%20b?c=@d"),
        ("https://me:p@ss@example.com/@user", "https://example.com/@user"),
        ("javascript:alert(1)//https://example.com", None),
        ("data:text/html,x", None),
        ("//example.com", None),
        ("https://", None),
    ],
)
def test_only_web_links_are_live(url, link):
    assert live_link(url) == link


def test_each_list_of_a_source_is_ranked_by_itself():
    for name, votes in (("large", 1000), ("small", 10)):
        store(*(item(f"{name}{n}", score=votes - n, extra={"listed_in": name}) for n in (1, 2, 3)))
    assert [title[-1] for title in ranked()] == list("112233")
