"""Reading a list with lxml alone gives what Beautiful Soup gives."""

import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

from browser_crawler.model.replies import Reply
from browser_crawler.sources import extract, quick_html
from browser_crawler.sources.catalog import parse_source
from browser_crawler.sources.document import Document

NOW, URL = datetime(2026, 3, 5, 12, tzinfo=UTC), "https://example.com/list/"
FIELDS = """next = ["a.more", ".b > a"]
[routes.fields]
title = ["h2 a", "span > a", "."]
url = ["a@href", "a", { template = "/{title}" }]
discussion = "."
classes = "@class"
flag = { select = "input@hidden", all = true }
links = { select = "a@href", all = true }
texts = { select = "span", all = true }
own = ".a"
below = { select = ".b", next_row = true }
after = { next_row = true }
heading = { select = "#top", whole_page = true }
number = { select = "div.a p", regex = '\\d+' }
code = ["noscript", "script"]
"""
TAGS = "div div p span span a a h2 li ul table tr td b br input script style noscript svg title textarea html body head"
ATTRIBUTES = (
    "",
    "class=a",
    'class=" b\ta "',
    "class='a\xa0b'",
    "CLASS=A",
    "id=top",
    "href=/x?a&amp;b",
    "href",
    "hidden",
)
TEXTS = (
    "one",
    " ",
    "\n",
    "12 points",
    "新闻",
    "&amp;&nbsp;&#1;",
    "<!-- c -->",
    "<?pi?>",
    "\0",
    "https://a.example/",
    "<",
)


@pytest.fixture
def both_ways(monkeypatch):
    """Reads a page both ways, compares the results, and returns how many rows lxml has read."""

    def read(text, source):
        document, route = Document(Reply.of_text(URL, text, 200, {})), source.routes[0]
        quick = extract.extract(document, route, source, UTC)
        is_quick = "soup" not in vars(document)
        with monkeypatch.context() as patch:
            patch.setattr(quick_html, "can_read", lambda rules: False)
            plain = extract.extract(document, route, source, UTC)
        for name in ("records", "unusable", "rows", "matched", "next"):
            assert getattr(quick, name) == getattr(plain, name), text[:2000]
        return quick.rows * is_quick

    return read


def source_of(items):
    return parse_source(f'[[routes]]\nurl = "{URL}"\nitems = "{items}"\n{FIELDS}', Path("mine.toml"))


def test_an_attribute_with_no_value():
    source = parse_source(f'[[routes]]\nurl = "{URL}"\nitems = "p"\n{FIELDS}on = "input@checked"', Path("mine.toml"))
    document = Document(Reply.of_text(URL, "<p>One<input checked>", 200, {}))
    assert [record.get("on") for record in extract.extract(document, source.routes[0], source, UTC).records] == [None]


def test_recorded_pages(shared, both_ways):
    lists = {"hackernews": "tr.athing", "v2ex": "#Main div.cell", "github": "article.Box-row", "liepin": "body > div"}
    pages = [(path, items) for site, items in lists.items() for path in (shared / "captures" / site).glob("*.html")]
    assert sum(both_ways(path.read_text("utf-8"), source_of(items)) for path, items in pages) > 100


def test_generated_pages(both_ways):
    rng, sources = random.Random(1), [source_of(items) for items in (".a", "div", "div > .b", "body span", "html")]

    def part():
        tag = rng.choice(TAGS.split()) if rng.random() < 0.99 else rng.choice(["template", "rt", "o:p", "iframe"])
        return rng.choice([f"<{tag} {' '.join(rng.sample(ATTRIBUTES, 2))}>", f"</{tag}>", rng.choice(TEXTS)])

    assert sum(both_ways("".join(part() for _ in range(60)), rng.choice(sources)) for _ in range(500)) > 300


@pytest.mark.parametrize(
    "page",
    [
        "",
        "<p class=a>1</p></body></html><p class=a>2</p>",
        "<meta charset=gbk><p class=a>新闻",
        "<?xml version='1.0' encoding='latin-1'?><p class=a>é",
        "<i>" * 3000 + "<p class=a>deep",
        f"<img src='{'x' * 11_000_000}'><p class=a>after a long value",
        f"<p>{'x' * 11_000_000}<p class=a>after a long text",
    ],
    ids=lambda page: page[-20:],
)
def test_unusual_pages(both_ways, page):
    both_ways(page, source_of(".a"))
