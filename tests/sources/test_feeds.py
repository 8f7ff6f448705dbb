"""Feeds as sites really write them."""

import json
import random
from xml.sax.saxutils import escape

import pytest

from browser_crawler.model.replies import PageFailure
from browser_crawler.sources.records import identity
from browser_crawler.text import looks_garbled
from tests.sources.test_extract import read

LINK = "<link>https://example.com/1</link>"
TITLE = "<title>Tides</title>"
SPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:media="http://search.yahoo.com/mrss/" '
    'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" xmlns:atom="http://www.w3.org/2005/Atom" '
    'xmlns:content="http://purl.org/rss/1.0/modules/content/"'
)


def rss(*items, head="<link>https://example.com/home</link>"):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<?xml version="1.0"?><rss version="2.0" {SPACES}><channel><title>H</title>{head}{body}</channel></rss>'


def atom(*entries, more=""):
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {SPACES} {more}><title>H</title>{body}</feed>'


def json_feed(*items, **more):
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items, **more})


def feed(body, top="", **reply):
    return read(body, 'format = "feed"', top, **reply)


def ids(body):
    return [identity(record) for record in feed(body)]


RSS_TITLES = {
    "<title>An empty &lt;div&gt;&lt;/div&gt; here</title>": "An empty <div></div> here",
    "<title><![CDATA[Why <script>x</script> & <br> stay]]></title>": "Why <script>x</script> & <br> stay",
    "<title><![CDATA[<b>New</b> in Vec<T>]]></title>": "New in Vec<T>",
    "<title>Vec<T> in a <div></title><description><div>x</div></description>": "Vec<T> in a <div>",
    "<title>One&lt;br/&gt;two</title>": "One two",
    "<title>A <em>real</em> tag</title>": "A real tag",
    "<title>It&amp;#8217;s R&amp;amp;D &amp;copy=1</title>": "It\u2019s R&D &copy=1",
    "<title>AT&T & co&nbsp;&check; &nope; 1 < 2</title>": "AT&T & co ✓ &nope; 1 < 2",
    "<title>Wave &#55356;&#57098;&#8;\x0b &#146;</title>": "Wave 🌊 \u2019",
    TITLE + "<card><image>a.png</image></card><author><name>Desk</name><title>Editor</title></author>": "Tides",
    "<image><title>Cover</title><link>https://example.com/cover</link></image>" + TITLE: "Tides",
    "<media:title>Photo</media:title><dc:title>Other</dc:title>" + TITLE: "Tides",
    TITLE + "<related><item><title>Older</title><link>/older</link></item></related>": "Tides",
    TITLE + "<description>Unclosed<br><p>tags</description>": "Tides",
    "<title/><itunes:title>Episode</itunes:title>": "Episode",
    "<dc:title>Paper</dc:title>": "Paper",
    "<media:group><media:title>Film</media:title></media:group>": "Film",
    "<description>&lt;p&gt;The ferry ran late.&lt;/p&gt;</description>": "The ferry ran late.",
    f"<description>{'seventeen ' * 30}</description>": ("seventeen " * 10).strip() + "…",
    "": "https://example.com/1",
}
ATOM_TITLES = {
    "<title>&lt;b&gt;x&lt;/b&gt; &amp;amp;</title>": "<b>x</b> &amp;",
    '<title type="html">&lt;code&gt;&amp;lt;div&amp;gt;&lt;/code&gt; &amp;amp; co</title>': "<div> & co",
    '<title type="html"><![CDATA[Vec<T> and <div></div><img src="a">]]></title>': "Vec<T> and <div></div>",
    '<title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">A <b>&lt;p&gt;</b></div></title>': "A <p>",
    '<title type="text/html" mode="escaped">&lt;i&gt;Old&lt;/i&gt; Atom</title>': "Old Atom",
    "<source><title>Planet</title><id>urn:planet</id></source>" + TITLE: "Tides",
}


@pytest.mark.parametrize(
    ("body", "title"),
    [(rss(LINK + item), title) for item, title in RSS_TITLES.items()]
    + [(atom('<link href="/1"/>' + entry), title) for entry, title in ATOM_TITLES.items()],
    ids=[*RSS_TITLES.values(), *ATOM_TITLES.values()],
)
def test_titles(body, title):
    assert [(record["title"], record["url"]) for record in feed(body)] == [(title, "https://example.com/1")]


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (rss(TITLE + "<guid>https://example.com/g</guid>"), "g"),
        (rss(TITLE + '<link/><guid isPermaLink="false">https://example.com/g</guid>'), "g"),
        (rss(TITLE + "<guid>1234</guid>"), "home"),
        (rss(TITLE + "<guid>posts/1</guid>"), "list/posts/1"),
        ('<entry xmlns="http://www.w3.org/2005/Atom">' + TITLE + '<link href="/a"/></entry>', "a"),
        (rss(TITLE + '<guid>1234</guid><enclosure url="/1.mp3"/>'), "1.mp3"),
        (rss(TITLE + '<media:content url="/1.mp4"/>'), "1.mp4"),
        (rss(TITLE + "<link>javascript:void(0)</link>"), "home"),
        (rss(TITLE, head=""), ""),
        (rss(TITLE + "<link>\n https://example.com/?a=1&b=2&copy=3 </link>"), "?a=1&b=2&copy=3"),
        (rss(TITLE + LINK + '<atom:link href="/amp"/>'), "1"),
        (rss(TITLE + '<atom:link href="/a"/>'), "a"),
        (atom(TITLE + '<link rel="replies" href="/r"/><link href="/a"/><link hreflang="fr" href="/fr"/>'), "a"),
        (atom(TITLE + '<link type="application/pdf" href="/p"/><link type="text/html" href="/a"/>'), "a"),
        (atom(TITLE + '<id>urn:1</id><link type="application/pdf" href="/p"/>'), "p"),
        (atom(TITLE + '<id>urn:1</id><link rel="edit" href="/e"/><link rel="related" href="/r"/>'), "r"),
        (atom(TITLE + '<id>urn:1</id><content type="text/html" src="/c"/>'), "c"),
        (atom(TITLE + '<link href="a"/>', more='xml:base="https://example.com/blog/"'), "blog/a"),
        (atom(TITLE + '<link xml:base="2026/" href="a"/>', more='xml:base="https://example.com/blog/"'), "blog/2026/a"),
        (json_feed({"id": 1, "title": "T", "external_url": "/x"}), "x"),
        (json_feed({"id": 1, "title": "T", "attachments": [{"url": "/1.mp3"}]}), "1.mp3"),
        (json_feed({"id": 1, "title": "T"}, home_page_url="https://example.com/home"), "home"),
    ],
    ids=lambda value: value[-70:],
)
def test_links(body, path):
    assert [record["url"] for record in feed(body)] == [f"https://example.com/{path}"]


def test_times():
    times = [
        *(f"Wed, 18 Feb 2026 {time}" for time in (
            "09:30:00 CET", "10:30:00 CEST", "19:30:00 AEDT", "17:30 JST", "16:30:00 HKT", "21:30:00 NZDT",
            "09:30:00 BST", "11:30:00 MSK", "14:00:00 IST", "02:30:00 CST", "03:30:00 EST", "16:30:00 GMT+8",
            "16:30:00 +08:00", "08:30:00", "08:30:00 XYZ", "16:30:00 +0800 (CST)", "09:30:00 Europe/Paris",
        )),
        "mer, 18 févr. 2026 09:30:00 +0100", "Mi, 18 Feb 2026 09:30:00 MEZ", "mar, 18 de febrero de 2026 08:30 GMT",
        "周三, 18 2月 2026 16:30:00 +0800", "星期三, 18 二月 2026 16:30:00 +0800", "18 февраля 2026 11:30:00 +0300",
        "Wed Feb 18 08:30:00 2026", "Wed Feb 18 09:30:00 CET 2026", "2026-02-18 09:30:00 CET", "1771403400",
        "수, 18 2월 2026 17:30:00 +0900", "mer, 2026-02-18 08:30",
        "Wed, 18 Feb 2026 03:30:00 ET",
        "2026-02-18T08:30:00.5Z", "Wednesday, February 18, 2026 - 08:30", "Wed, 02/18/2026 - 08:30",
    ]  # fmt: skip
    records = feed(rss(*(f"<title>{n}</title><pubDate>{time}</pubDate>" for n, time in enumerate(times))))
    read_as = {time: record.get("published") for time, record in zip(times, records, strict=True)}
    assert read_as == dict.fromkeys(times, "2026-02-18T08:30:00Z")


@pytest.mark.parametrize(
    ("title", "head", "top"),
    [("潮汐表", "", ""), ("Tides", "<language>zh-CN</language>", ""), ("Tides", "", 'timezone = "Asia/Shanghai"')],
)
def test_cst_is_chinas_time_in_a_chinese_feed(title, head, top):
    [record] = feed(rss(f"<title>{title}</title><pubDate>Wed, 18 Feb 2026 16:30:00 CST</pubDate>", head=head), top)
    assert record["published"] == "2026-02-18T08:30:00Z"


@pytest.mark.parametrize(
    "dates",
    [
        "<updated>2026-03-01T00:00:00Z</updated><published>2026-02-18T00:00:00Z</published>",
        "<published>0001-01-01T00:00:00Z</published><updated>2026-02-18T00:00:00Z</updated>",
        "<published>2099-01-01T00:00:00Z</published><updated>2026-02-18T00:00:00Z</updated>",
        "<dc:date>2026-02-18</dc:date>",
        "<created>2026-02-18T00:00:00Z</created>",
    ],
)
def test_the_first_real_date_is_taken(dates):
    assert feed(atom(TITLE + dates))[0]["published"] == "2026-02-18T00:00:00Z"


@pytest.mark.parametrize(
    ("title", "encoding", "declared", "header", "lead"),
    [
        ("潮汐", "utf-8", "UTF-8", "text/xml", "\ufeff\n  "),
        ("潮汐", "utf-8", "UTF-8", "text/html", "<b>Warning</b>: headers sent<br>\n"),
        ("潮汐", "utf-16", "UTF-16", "application/xml", ""),
        ("潮汐", "gbk", "gb2312", "text/xml", "\n"),
        ("潮汐", "gbk", "GBK", "text/xml; charset=utf-8", ""),
        ("Прилив", "cp1251", "windows-1251", "application/rss+xml", ""),
        ("Marée d'été", "latin-1", "UTF-8", "text/xml", ""),
        ("Marée", "utf-8", "ISO-8859-1", "text/xml; charset=utf-8", ""),
        ("朱镕基", "gbk", "gb2312", "text/xml", ""),
    ],
)
def test_encodings(title, encoding, declared, header, lead):
    body = lead + rss(f"<title>{title}</title>").replace("?>", f' encoding="{declared}"?>')
    assert feed(body.encode(encoding), headers={"content-type": header})[0]["title"] == title


def test_a_link_may_lack_its_scheme():
    assert feed(rss(TITLE + "<link>www.example.org/a</link>"))[0]["url"] == "https://www.example.org/a"


def test_an_atom_feeds_author_is_that_of_its_entries():
    assert feed(atom(TITLE).replace("<entry>", "<author><name>Ann</name></author><entry>"))[0]["author"] == "Ann"


def test_the_entry_in_which_a_feed_breaks_off_is_not_stored():
    assert len(feed(rss(TITLE + LINK, "<title>Half</title><link>https://example.com/a-long-link</link>")[:-40])) == 1


def test_rss_1():
    body = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
      <channel><items><rdf:Seq><rdf:li rdf:resource="/1"/></rdf:Seq></items></channel>
      <item rdf:about="https://example.com/1"><title>Tides</title></item></rdf:RDF>"""
    assert feed(body) == [{"id": "https://example.com/1", "title": "Tides", "url": "https://example.com/1"}]


def test_json_feed():
    first = {"id": 7, "url": "/7", "title": "<b> & co", "content_text": "a <b>", "authors": [{"name": "Ann"}]}
    second = {"id": "8", "url": "/8", "content_html": "<p>Late</p>", "date_modified": "2026-02-18T09:30:00+01:00"}
    assert feed("\ufeff" + json_feed(first, second, None, {"title": [], "tags": 3}, author={"name": "Desk"})) == [
        {"id": "7", "title": "<b> & co", "url": "https://example.com/7", "summary": "a <b>", "author": "Ann"},
        {"id": "8", "title": "Late", "url": "https://example.com/8", "summary": "Late", "author": "Desk"}
        | {"published": "2026-02-18T08:30:00Z"},
    ]


@pytest.mark.parametrize("body", [rss(), atom(), "<feed />", json_feed()], ids=["rss", "atom", "bare", "json"])
def test_an_empty_feed_is_no_failure(body):
    assert feed(body) == []


@pytest.mark.parametrize(
    "body", ["", "<html><p>Moved", "<html><script>'<rss></rss>'</script>", '{"items": []}', '{"error": 1}', rss()[:-16]]
)
def test_what_is_no_whole_feed_is_a_failure(body):
    with pytest.raises(PageFailure):
        feed(body)


@pytest.mark.parametrize(
    "item",
    [
        "<title>Same</title><guid>one</guid><link>/{n}</link>",
        "<title>Part {n}</title>" + LINK,
        "<title>Part {n}</title><guid>one</guid>" + LINK,
        "<title>Part {n}</title><link>/weekly#topic-{n}</link>",
        "<title>Notice {n}</title>",
        "<description>Note {n}</description>",
        "<title>Advisory</title><pubDate>2026-02-0{n}</pubDate>" + LINK,
    ],
)
def test_entries_keep_ids_of_their_own_as_the_feed_moves_on(item):
    before, after = (ids(rss(*(item.format(n=n) for n in numbers))) for numbers in ((3, 2, 1), (4, 3, 2)))
    assert len({*before, *after}) == 4
    assert after[1:] == before[:2]


def test_ordinary_entries_keep_the_ids_of_version_0_1():
    guid = TITLE + LINK + "<guid>https://example.com/?t=a&amp;p=1</guid>"
    assert ids(rss(guid, TITLE + "<link>/2?utm_source=rss</link>", TITLE + "<guid>3</guid>")) == [
        "https://example.com/?t=a&p=1", "https://example.com/2", "3",
    ]  # fmt: skip
    assert ids("\n" + rss(guid)) == ["https://example.com/?t=a&amp;p=1"]
    assert ids(rss(TITLE + LINK, TITLE + LINK)) == ["https://example.com/1"] * 2


def test_damage_gives_entries_or_a_failure_and_spares_the_entries_before_it():
    chance = random.Random(1)
    pieces = [
        "<",
        ">",
        "&",
        "&#x110000;",
        "&#0;",
        "<![CDATA[",
        "]]>",
        "<!--",
        "</item>",
        "<item>",
        "<title>",
        "\0",
        "<a ",
    ]
    for _ in range(150):
        noise = "".join(chance.choices([*pieces, "</link>", "<link>", "</author>", "<![x", "<?", "é"], k=5))
        body = rss(f"<title>x{escape(noise)}</title>{LINK}", f"{TITLE}{noise}<link>/2</link>")
        assert feed(body)[0]["url"] == "https://example.com/1", noise


@pytest.mark.parametrize("title", ["潮汐表更新了", "It’s here", "“Café” opens", "Прилив", "Tides 🌊", "Marée"])
@pytest.mark.parametrize("header", ["text/xml", "application/rss+xml; charset=iso-8859-1"])
@pytest.mark.parametrize("other", ["", "”"])
def test_a_misread_feed_is_noticed_and_the_encoding_key_mends_it(title, header, other):
    body = rss(f"<title>{title}</title>", f"<title>Cut BYTE{other}</title>").encode().replace(b"BYTE", b"\xe4 ")
    first = feed(body, headers={"content-type": header})[0]["title"]
    assert first == title or looks_garbled(first)
    assert feed(body, 'encoding = "utf-8"', headers={"content-type": header})[0]["title"] == title


def test_accents_and_quotation_marks_are_not_garbled():
    sound = [
        "„Spaß“",
        "«café…»",
        "„żółć”",
        "küçüğü",
        "«IRMÃ» em SÃO PAULO",
        "ROMÂNĂ",
        "他说……“好”——",
        "päättää",
        "¡¿Él?!",
    ]
    assert not any(map(looks_garbled, sound))
    assert looks_garbled("潮汐表更新了".encode("gbk").decode("cp1252"))


@pytest.mark.parametrize(
    ("head", "top", "clock"),
    [
        ("<language>en-IE</language>", "", "09:30"),
        ("<language>he</language>", "", "10:30"),
        ("", 'timezone = "Europe/Dublin"', "09:30"),
        ("<language>he</language>", 'timezone = "Asia/Kolkata"', "14:00"),
    ],
)
def test_ist_is_the_time_of_the_feeds_country(head, top, clock):
    body = rss(f"{TITLE}<pubDate>18 Jun 2025 {clock}:00 IST</pubDate>", head=head)
    assert feed(body, top)[0]["published"] == "2025-06-18T08:30:00Z"
