"""Sitemaps are read as sites really serve them."""

import gzip

import pytest

from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.sources.sitemaps import LARGEST, read_sitemap

PAGES = ["https://a.example/p?x=1&copy=2", "https://a.example/中文"]
XML = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" '
    'xmlns:image="urn:image"><url><loc>https://a.example/p?x=1&amp;copy=2</loc><image:image><image:loc>'
    "https://a.example/i.png</image:loc></image:image></url><url><loc>\n https://a.example/中文 </loc></url></urlset>"
)


def read(body, path="sitemap.xml.gz"):
    return read_sitemap(Reply(f"https://a.example/{path}", body if isinstance(body, bytes) else body.encode()))


@pytest.mark.parametrize(
    "body",
    [
        XML,
        gzip.compress(XML.encode()),
        gzip.compress(gzip.compress(XML.encode())),
        "\ufeff\r\n  " + XML,
        XML.replace("UTF-8", "UTF-16").encode("utf-16"),
        XML.replace("UTF-8", "GBK").encode("gbk"),
        XML.replace("www.sitemaps.org/schemas/sitemap/0.9", "www.google.com/schemas/sitemap/0.84"),
        XML.replace("&amp;", "&"),
        XML.replace("https://a.example/p?x=1&amp;copy=2", f"<![CDATA[{PAGES[0]}]]>"),
        XML.replace("https://a.example/中文", "/中文"),
        "\ufeff" + "\r\n\r\n".join([*PAGES, PAGES[0]]),
    ],
    ids=range(11),
)
def test_every_form_gives_the_same_pages(body):
    sitemap = read(body)
    assert (sitemap.addresses, sitemap.is_index, sitemap.is_cut_short) == (PAGES, False, False)


def test_an_index_and_robots_txt_lead_to_more_sitemaps():
    index = read("<sitemapindex><sitemap><loc>https://a.example/1.xml</loc></sitemap></sitemapindex>")
    assert index == read("User-agent: *\nSitemap: /1.xml", "robots.txt")
    assert (index.addresses, index.is_index) == (["https://a.example/1.xml"], True)


def test_a_sitemap_that_breaks_off_gives_only_whole_addresses():
    for end in range(XML.index("<url>"), XML.index("</urlset")):
        sitemap = read(XML[:end])
        assert sitemap.is_cut_short and set(sitemap.addresses) <= set(PAGES)


@pytest.mark.parametrize(
    "body", ["", "<html>\nhttps://a.example/\n</html>", gzip.compress(XML.encode())[:60]], ids=range(3)
)
def test_anything_else_is_a_failure(body):
    with pytest.raises(PageFailure):
        read(body)


def test_unpacking_stops_at_the_limit():
    with pytest.raises(PageFailure, match="50"):
        read(gzip.compress(b" " * (LARGEST + 1), 1))
