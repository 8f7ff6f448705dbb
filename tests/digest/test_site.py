import json
from datetime import time

import feedparser
import pytest
from lxml import etree

from browser_crawler.digest import feeds, site
from browser_crawler.digest.site import write_site
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.i18n import Translator
from browser_crawler.model.items import clean_text
from browser_crawler.pipeline.classify import CATEGORIES
from browser_crawler.store.models import StoredItem
from tests.digest.stock import DAY, HOUR, NOW, configured, item, page, source_state, store, titles


def both_feeds(home):
    """Each as {id: title}, after a strict parse."""
    atom = etree.fromstring((home.site / "feed.xml").read_bytes())
    entries = {entry.findtext("{*}id"): entry.findtext("{*}title") for entry in atom.iterfind("{*}entry")}
    return entries, {each["id"]: each["title"] for each in json.loads((home.site / "feed.json").read_bytes())["items"]}


def test_top_stories_then_a_few_of_each_category_and_the_rest_folded(home):
    store(*(item(f"{kind} {n}", score=n, category=kind) for kind in ("general", "tools", "ai") for n in range(10)))
    store(item("stale"), at=NOW - 25 * HOUR)
    assert write_site(home, NOW) == home.site / "index.html"
    soup = page(home)
    assert [heading.text for heading in soup.select("section h2")] == ["Top stories", "AI", "Tools", "General"]
    assert len(titles(soup, "#top .story")) == 7
    assert titles(soup, "#in-general > ol .story") == ["general 9", "general 8", "general 7"]
    assert soup.select_one("#in-general details:not([open]) summary").text == "7 more"
    assert len(titles(soup)) == len(set(titles(soup))) == 30


def test_only_the_names_and_outcomes_of_enabled_failed_sources_are_published(home):
    source_state("forum", "Forum", "login", "token hunter2 refused", "/home/me/failures/1")
    source_state("gone", "Gone", "broken")
    source_state("optional", "Optional", "skipped")
    store(item("private", url="https://me:hunter2@example.com/post", extra={"key": "hunter2"}))
    write_site(home, NOW, sources=["forum", "optional"])
    assert page(home).select_one(".failures").text == "Could not be read: Forum (login needed)."
    assert sorted(path.name for path in home.site.iterdir()) == ["archive.html", "feed.json", "feed.xml", "index.html"]
    for path in home.site.iterdir():
        assert not any(secret in path.read_text(encoding="utf-8") for secret in ("hunter2", "/home/me", str(home.home)))
    write_site(home, NOW)
    assert "Gone (broken)" in page(home).text


def test_an_empty_page_says_what_to_do(home):
    write_site(home, NOW)
    assert " crawl" in page(home).select_one(".empty").text
    assert "sample" not in page(home).body.text
    assert both_feeds(home) == ({}, {})


def test_chinese_with_the_local_date(home):
    home = configured(home, language="zh", zone="Asia/Shanghai")
    store(item("热榜", score=5_860_000, comments=12))
    write_site(home, NOW + 8 * HOUR)
    soup = page(home)
    assert (soup.html["lang"], soup.h1.text, soup.h2.text) == ("zh-CN", "2026年3月6日 星期五", "头条")
    assert soup.select_one("[data-source]").text == "news 586万 12 评论"


def test_a_capped_index_says_so_and_keeps_its_top_stories(home, monkeypatch):
    monkeypatch.setattr(site, "INDEX_STORIES", 20)
    store(*(item(f"big {n}", score=n) for n in range(100)), item("small", "other", category="mobile"))
    write_site(home, NOW)
    soup = page(home)
    assert len(titles(soup)) == 20
    assert {"big 99", "small"} <= set(titles(soup, "#top .story"))
    assert "best 20 of 101" in soup.select_one(".notice").text


def test_feed_ids_outlast_edits_and_other_sites(home):
    store(item("Frist", id="1", url="https://example.com/a?utm_source=x"), at=NOW - 2 * DAY)
    write_site(home, NOW)
    (permanent,) = both_feeds(home)[0]
    store(item("First", id="1", url="https://example.com/a"), item("First", "other", url="https://example.com/a"))
    write_site(home, NOW)
    assert both_feeds(home) == ({permanent: "First"},) * 2


def test_feeds_carry_the_newest_and_their_public_address(home, monkeypatch):
    monkeypatch.setattr(feeds, "FEED_STORIES", 2)
    home = configured(home, 'url = "https://example.org/daily"')
    for hours in (3, 1, 2):
        store(item(f"{hours}h", summary="a < b", discussion="https://example.com/t?a&b"), at=NOW - hours * HOUR)
    write_site(home, NOW)
    parsed = feedparser.parse(str(home.site / "feed.xml"))
    assert (parsed.bozo, parsed.version, parsed.feed.link) == (False, "atom10", "https://example.org/daily/")
    assert [entry.title for entry in parsed.entries] == ["1h", "2h"]
    assert (
        parsed.entries[0].content[0].value == '<p>a &lt; b</p><p><a href="https://example.com/t?a&amp;b">news</a></p>'
    )
    assert json.loads((home.site / "feed.json").read_bytes())["feed_url"] == "https://example.org/daily/feed.json"


def test_control_characters_never_reach_a_feed(home):
    store(*(item(clean_text(title)) for title in ("back\x08space", "non\uffffchar", "half\ud83d", "a ]]> b & <c>")))
    source_state("news", "Ne\x08ws", "ok")
    StoredItem.update(summary="written \x0b by \x1b hand").execute()
    write_site(home, NOW)
    for feed in both_feeds(home):
        assert sorted(feed.values()) == ["a ]]> b & <c>", "backspace", "half", "nonchar"]


def test_a_template_of_the_users_replaces_or_extends_ours(home):
    home.templates.mkdir()
    own = '{% extends "builtin/base.html" %}\r\n{% block masthead %}我的 {{ "<b>" }}{% endblock %}'
    (home.templates / "base.html").write_bytes(own.encode("utf-8-sig"))
    (home.templates / "custom.css").write_text("@media screen{#top{ --accent: teal }}")
    store(item("still here"))
    write_site(home, NOW)
    soup = page(home)
    assert (soup.header.text.strip(), titles(soup)) == ("我的 <b>", ["still here"])
    assert "--accent: teal" in soup.style.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{% for %}", "Expected an expression"),
        ("{{ digest.titel }}", "titel"),
        ("{{ total | shout }}", "shout"),
        ("{{ words('nope') }}", "nope"),
        ("{{ 1 // total }}", "by zero"),
        ("{% include 'absent.html' %}", "absent.html"),
        ("{% extends 'digest.html' %}", "builtin/"),
    ],
)
def test_a_broken_template_is_named_with_its_line_and_the_old_page_stays(home, line, cause):
    before = write_site(home, NOW).read_bytes()
    home.templates.mkdir()
    (home.templates / "digest.html").write_text(f"<p>\n{line}\n")
    with pytest.raises(UsageError, match=rf"digest\.html, line 2: .*{cause}"):
        write_site(home, NOW)
    assert (home.site / "index.html").read_bytes() == before


@pytest.mark.parametrize("spelled", ['"18:30"', "18:30:00", '"6:30 pm"', '"18：30"'])
def test_the_time_is_read_as_people_write_it(workspace, spelled):
    assert configured(workspace, f"edition_at = {spelled}").settings.digest.edition_at == time(18, 30)


@pytest.mark.parametrize(
    "line", ["edition_at = 8", 'edition_at = "24:00"', 'url = "example.com"', 'url = "https://a:b@example.com"']
)
def test_a_bad_setting_is_named(workspace, line):
    with pytest.raises(UsageError, match=f"digest.{line.split()[0]}: "):
        _ = configured(workspace, line).settings


def test_every_category_and_outcome_has_its_words():
    words = Translator("zh")
    assert not any(name.isascii() for name in [*map(words.category, CATEGORIES), *map(words.outcome, Outcome)])


def test_counts_are_short(workspace):
    words = configured(workspace).settings.translator()
    counts = [words.count(n) for n in (999, 1000, 1249, 123_456, 999_999, 5_860_000)]
    assert counts == ["999", "1k", "1.2k", "123k", "1M", "5.9M"]
