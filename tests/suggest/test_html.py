# ruff: noqa: E501
import random
import re
from dataclasses import replace
from datetime import UTC
from functools import cache
from pathlib import Path

import pytest

from browser_crawler.model.replies import Reply
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import extract
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.records import identity
from browser_crawler.suggest.inference.html_table import html_table
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.names import class_step
from browser_crawler.suggest.inference.paging import html_paging
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.routes import table_keys
from tests.suggest import pages
from tests.suggest.pages import LAYOUTS, stories

SITE = "https://gazette.example"


def document(html):
    return Document(Reply(f"{SITE}/", html if isinstance(html, bytes) else html.encode()))


@cache
def route_for(html, like=""):
    table = html_table(ParsedPage(document(html)), KnownItems(phrase=like))
    return table and Route.model_validate({"url": SITE, **table_keys(table)})


def source_of(route):
    return Source(name="gazette", path=Path("gazette.toml"), title="Gazette", routes=[route])


def read(route, html):
    return extract(document(html), route, source_of(route), UTC)


def assert_reads(records, items, fields):
    assert [(record["title"], record["url"]) for record in records] == [(s.title, SITE + s.path) for s in items]
    for name in fields:
        found = [record.get(name) for record in records]
        if name == "published":
            assert [str(moment)[:10] for moment in found] == [s.day for s in items]
        else:
            assert found == [getattr(s, name) for s in items], name


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_selectors_read_the_list_today_and_tomorrow(name):
    build, fields, chinese = LAYOUTS[name]
    today, tomorrow = stories(12, chinese=chinese), stories(15, 3, chinese=chinese)
    route = route_for(build(today))
    for items in (today, tomorrow):
        assert_reads(read(route, build(items)).records, items, fields)
    invented = route.fields.keys() - {"title", "url", "discussion", "author", "_year", "_day", *fields}
    assert invented <= ({"score"} if "comments" in fields else set())


@pytest.mark.parametrize("build", [pages.css_modules, pages.styled_components])
def test_selectors_outlast_a_new_build(build):
    route = route_for(build(stories()))
    assert_reads(read(route, build(stories(), "9zQ7x")).records, stories(), ["summary", "score", "published"])


@pytest.mark.parametrize("name", ["css-1x2y3z", "sc-bdVaJa", "kXyZab", "x1n2onr6", "_3xK9a", "jsx-2817", "md:flex"])
def test_generated_classes_are_never_used(name):
    assert class_step(name) is None


@pytest.mark.parametrize("name", ["postTitle", "Box-row", "topic_info", "athing", "HotItem-title", "card__title"])
def test_classes_that_people_wrote_are_preferred(name):
    assert class_step(name)[1] < 2


@pytest.mark.parametrize("html", [pages.ARTICLE, pages.WALL, pages.LOGIN, pages.page(""), "", "<a href=/x>Alone</a>"])
def test_a_page_with_no_list(html):
    assert route_for(html) is None


def test_a_few_words_of_a_title_choose_another_list():
    html, side = pages.popular_side_bar(stories()), stories(25, 40)
    assert_reads(read(route_for(html, like=side[3].title[4:].upper()), html).records, side, ["published"])
    assert route_for(html, like="not on the page") is None


def test_tag_soup_gives_valid_selectors_or_none():
    dice = random.Random(4)
    for build, _, _ in dice.sample(list(LAYOUTS.values()), 12):
        parts = re.split(r"(?=<)", build(stories(5)))
        for _ in range(25):
            junk = dice.choice(
                ["", "</div>", "<o:p>", '<b class="a:b 9 @x" id="1 2" a@b="c">', "<tbody>", "<a href='{x}'>"]
            )
            parts[dice.randrange(len(parts))] = junk
        if route := route_for(html := "".join(parts)):
            assert read(route, html).records


@pytest.mark.parametrize(
    "pager",
    [
        '<a rel="next" href="/?page={next}">On</a>',
        '<div class="pg"><a href="/?page={back}">上一页</a><a href="/?page={next}">下一页</a><a href="/?page=9">末页</a></div>',
        '<ul><li class="previous"><a href="/?page={back}">←</a></li><li class="next"><a href="/?page={next}">→</a></li></ul>',
        '<div><a class="btn" href="/?page={back}">Newer posts</a> <a class="btn" href="/?page={next}">Older posts</a></div>',
        '<div><a href="/?page={back}">‹</a><a href="/?page={next}" aria-label="Next page"><svg></svg></a></div>',
        '<div><a href="/?page={back}">{back}</a><span class="current">{here}</span><a href="/?page={next}">{next}</a></div>',
        '<p><a href="/?page={next}">More</a></p>',
    ],
)
def test_the_next_link_is_found_on_every_page(pager):
    def numbered(here):
        items = [*stories(5), replace(stories(1, 7)[0], title="Next steps: More, Older posts and 下一页")]
        return pages.read_more(items).replace(
            "<footer>", pager.format(back=here - 1, here=here, next=here + 1) + "<footer>"
        )

    route = route_for(numbered(1))
    guess = next(html_paging(ParsedPage(document(numbered(1))), route.items, f"{SITE}/?page=1"))
    paged = Route.model_validate(route.model_dump(exclude_defaults=True) | guess)
    assert [read(paged, numbered(n)).next for n in (1, 2)] == [f"{SITE}/?page=2", f"{SITE}/?page=3"]


@pytest.mark.parametrize(
    ("capture", "count", "filled", "first"),
    [
        ("hackernews/front_2026-04-26.html", 30, {"score": 29, "published": 30}, {"score": 284, "comments": 145}),
        ("v2ex/home_2026-05-01.html", 40, {"score": 33, "published": 40}, {"score": 18, "author": "383394544"}),
        ("v2ex/node_programmer_2026-01-25.html", 20, {"score": 18, "published": 20}, {"score": 2}),
        ("github/trending_2026-05-07.html", 16, {"score": 16, "summary": 16}, {"score": 55730}),
        ("github/trending_2021-04_old_layout.html", 4, {"score": 4, "summary": 4}, {"score": 23305}),
        ("reddit/shreddit_cards_2026-05-29.excerpt.html", 3, {"score": 3, "published": 3}, {"score": 52692}),
    ],
)
def test_real_pages(shared, capture, count, filled, first):
    html = (shared / "captures" / capture).read_bytes()
    reading = read(route_for(html), html)
    assert len(reading.records) == reading.rows == count
    assert {name: reading.filled[name] for name in ("score", "published", "summary") if reading.filled[name]} == filled
    assert first.items() <= reading.records[0].items()


@pytest.mark.parametrize("build", [pages.no_classes, pages.bare_links, pages.grid_rows, pages.lobsters, pages.two_rows])
def test_short_titles(build):
    items = [replace(story, title=f"Post {n}") for n, story in enumerate(stories(8), 1)]
    html = re.sub(r'href="/x/[\d-]+"', lambda found: f'href="/{"x" * (found.start() % 40)}"', build(items))
    assert_reads(read(route_for(html), html).records, items, [])


def test_entries_that_share_a_page_are_different_items():
    html = pages.flat_headings(stories()).replace("/posts/", "/changes#v")
    assert len({identity(record) for record in read(route_for(html), html).records}) == 12


@pytest.mark.parametrize("build", [pages.no_classes, pages.mega_menu])
def test_a_short_list_beside_a_long_unmarked_menu(build):
    html = build(stories(4))
    assert_reads(read(route_for(html), html).records, stories(4), [])
