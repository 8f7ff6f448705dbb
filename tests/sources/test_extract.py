import json
import random
from datetime import UTC, datetime
from html import escape
from pathlib import Path

import pytest
import soupsieve

from browser_crawler.model.items import clean_text
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.sources.catalog import parse_source
from browser_crawler.sources.diagnosis import read_replies
from browser_crawler.sources.document import parse_html
from browser_crawler.sources.selectors import PlainCss, compiled_css
from tests.crawling import listing, route

NOW = datetime(2026, 3, 5, 12, tzinfo=UTC)
URL = "https://example.com/list/"


def read(body, more, top="", path=Path("mine.toml"), **reply):
    source = parse_source(f'{top}\n[[routes]]\nurl = "{URL}"\n{more}', path)
    body = body if isinstance(body, bytes) else body.encode()
    return read_replies([Reply(URL, body, fetched=NOW, **reply)], source.routes[0], source, UTC, False).records


LIST = route(URL).split("\n", 2)[2]


def test_field_rules():
    html = """<base href="/in/"><table>
      <tr class=r data-slug="a b"><td><a href="x?utm_source=y">Py<b>thon</b><br>3<script>no()</script></a>
        <i>t1</i><i>t2</i>
      <tr><td class=meta>1.2k points, 昨天 08:30</table>"""
    [record] = read(html, r"""
        items = "tbody > tr.r"
        [routes.fields]
        title = ["h1", "a"]
        url = "a"
        _slug = "@data-slug"
        discussion = { template = "https://example.com/talk?s={_slug}" }
        score = { select = ".meta", next_row = true, regex = '(\S+) points' }
        published = { select = ".meta", next_row = true, regex = ', (.+)' }
        comments = "i"
        tags = { select = "i", all = true }
        author = { template = "by {comments}{missing}" }
        missing = ".none"
    """, top='timezone = "Asia/Shanghai"')  # fmt: skip
    assert record | {"comments": None} == {
        "title": "Python 3",
        "url": "https://example.com/in/x?utm_source=y",
        "discussion": "https://example.com/talk?s=a%20b",
        "score": 1200,
        "published": "2026-03-04T00:30:00Z",
        "comments": None,
        "tags": ["t1", "t2"],
    }


def test_a_row_without_a_web_link_is_left_out_and_text_is_never_taken_for_one():
    bad = '<li class=item><a class=title href="javascript:alert(1)">Bad</a><li class=item><a class=title>None</a>'
    assert len(read(listing(extra=bad), LIST)) == 3
    with pytest.raises(PageFailure, match="url selector `h2`"):
        read("<li><h2>Just words</h2>", 'items = "li"\nfields = { title = "h2", url = "h2" }')


def test_json_embedded_in_a_page():
    html = '<script id="data" type="application/json">{"posts": [{"n": "A <b>", "id": 0, "hot": 0}]}</script>'
    more = """format = "json"\nembedded = "#data"\nitems = "posts"
        fields = { id = "id", title = "n", score = "hot", url = { template = "/p/{id}" } }"""
    assert read(html, more) == [{"id": "0", "title": "A <b>", "score": 0, "url": "https://example.com/p/0"}]


def test_a_feed_needs_no_fields():
    rss = """<?xml version="1.0" encoding="gb2312"?><rss version="2.0"><channel><item><guid isPermaLink="false">7</guid>
      <title>Vec&lt;T&gt; 与爬虫</title><link>/a</link>
      <description>&lt;p&gt;One&lt;/p&gt;&lt;p&gt;Two&lt;/p&gt;</description>
      <pubDate>Thu, 05 Mar 2026 08:00:00 +0800</pubDate><comments>https://example.com/c</comments></item></channel></rss>"""
    assert read(rss.encode("gbk"), 'format = "feed"') == [
        {
            "id": "7",
            "title": "Vec<T> 与爬虫",
            "url": "https://example.com/a",
            "summary": "One Two",
            "published": "2026-03-05T00:00:00Z",
            "discussion": "https://example.com/c",
        }
    ]


def test_a_reply_that_names_a_file_is_not_opened(tmp_path):
    feed = tmp_path / "feed.xml"
    feed.write_text('<rss version="2.0"><channel><item><title>Mine</title><link>/a</link></item></channel></rss>')
    with pytest.raises(PageFailure, match="not a feed"):
        read(str(feed), 'format = "feed"')


@pytest.mark.parametrize(
    ("body", "more", "outcome"),
    [
        ("<p>Nothing today", "", "broken"),
        ("<p>Nothing today", 'signs.empty = { text = "nothing TODAY" }', None),
        ("<p>Nothing today", "allow_empty = true", None),
        ("<input type=password>", "allow_empty = true", "login"),
        ("<input type=password>" + "<p>words" * 500, "", "broken"),
        ("<title>Just a moment...</title>", "", "blocked"),
        ("<div class=g-recaptcha>", "", "blocked"),
        ("<input type=password><div class=g-recaptcha>", "", "login"),
        ("<p>Too fast", 'signs.limited = { text = "too fast" }', "limited"),
        (listing(extra="Too fast"), 'signs.limited = { text = "too fast" }', None),
        (listing(extra="<div id=wall>"), 'signs.blocked = "#wall"', "blocked"),
        ('{"code": 37}', 'signs.blocked = { json = "code == `37`" }', "blocked"),
        ('{"code": 0}', 'signs.blocked = { json = "code == `37`" }', "broken"),
    ],
)
def test_signs(body, more, outcome):
    try:
        read(body, LIST + more)
    except PageFailure as failure:
        assert failure.outcome == outcome
    else:
        assert outcome is None


@pytest.mark.parametrize(
    ("body", "outcome"),
    [("Go away", "blocked"), ("<input type=password>", "login"), ("<input type=password id=px-captcha>", "blocked")],
)
def test_a_403_with_a_login_form_is_no_ban(body, outcome):
    with pytest.raises(PageFailure) as caught:
        read(body, LIST, status=403)
    assert caught.value.outcome == outcome


def test_json_is_not_decoded_by_a_tag_that_it_quotes():
    body = '[{"t": "<meta charset=gbk> 中文", "u": "/1"}]'
    [record] = read(body, 'format = "json"\nitems = "@"\nfields = { title = "t", url = "u" }')
    assert record["title"] == "<meta charset=gbk> 中文"


def test_a_python_file_beside_the_source(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text("def read(reply, rows, route):\n    return [{'title': w, 'url': w} for w in reply.text.split()]")
    assert [record["url"] for record in read("a b", "", path=tmp_path / "mine.toml")] == [URL + "a", URL + "b"]
    (tmp_path / "bad.py").write_text("def read(reply, rows, route):\n    return rows[99]")
    with pytest.raises(PageFailure, match=r"bad\.py, line 2: IndexError"):
        read(listing(), LIST, path=tmp_path / "bad.toml")


def test_the_quick_way_with_plain_selectors_agrees_with_soupsieve():
    chance, matched = random.Random(5), 0
    names, classes = ["div", "a", "x-y", "svg"], ["a", "A", "a-b", "b_1"]
    for _ in range(100):
        tags = (f'<{chance.choice(names)} class="{" ".join(chance.sample(classes, 2))}">t<!--a-->' for _ in range(12))
        soup = parse_html("".join(tags) + "<div>bare")
        css = chance.choice(["", *names]) + "".join(f".{name}" for name in chance.sample(classes, chance.randrange(3)))
        if css:
            assert isinstance(compiled_css(css), PlainCss)
            found = compiled_css(css).select(soup.body)
            assert list(map(id, found)) == list(map(id, soupsieve.select(css, soup.body)))
            matched += len(found)
    assert matched > 100


def test_any_title_comes_out_as_it_went_in():
    chance = random.Random(4)
    pieces = ["<b>", "&amp;", "]]>", " ", "\u00a0", "中", "😀", "\x08", "\uffff", '"', "{id}", "=1+1", "\\"]
    for _ in range(200):
        title = "x" + "".join(chance.choices(pieces, k=8))
        as_json = json.dumps([{"title": title + "\ud800", "url": "/a"}])
        [record] = read(as_json, 'format = "json"\nitems = "@"\nfields = { title = "title", url = "url" }')
        [from_html] = read(f"<li class=item><a class=title href=/a>{escape(title)}</a>", LIST)
        assert record["title"] == from_html["title"] == clean_text(title)
