"""A small reply that unpacks to a huge one fails alone."""

import asyncio
import gzip
import ssl
import subprocess
import zlib
from functools import cache
from pathlib import Path

import playwright
import pytest
import trustme

from tests.crawling import api, entries, listing, route, stored
from tests.website import Answer, redirect

CODINGS = {"gzip": "gzipSync", "deflate": "deflateSync", "br": "brotliCompressSync", "zstd": "zstdCompressSync"}
REFUSAL = "the reply is larger than the limit of 32 MB"


@cache
def packed(coding, text="<p>", repeats=100_000_000):
    """Packed by Playwright's Node, since Python has neither Brotli nor Zstandard."""
    node = next(Path(playwright.__file__).with_name("driver").glob("node*"))
    script = f"""const zlib = require("zlib"), text = process.argv[1];
      const options = {{params: {"{[zlib.constants.BROTLI_PARAM_QUALITY]: 2}" if coding == "br" else "{}"}}};
      process.stdout.write(zlib.{CODINGS[coding]}(Buffer.alloc(text.length * {repeats}, text), options))"""
    body = subprocess.run([node, "-e", script, text], capture_output=True, check=True).stdout
    return Answer(body, headers={"Content-Encoding": coding})


@pytest.fixture
def secure_site(make_site, tmp_path, monkeypatch):
    """Makes an HTTPS site at an address, with a trusted certificate for the given name."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "ca.pem"))

    def make(host, certified):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(certified).configure_cert(tls)
        return make_site(tls=tls, host=host)

    return make


def peak_megabytes(crawler):
    status = Path(f"/proc/{crawler.engine.pool.chromium._current._driver.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


async def test_by_request_it_is_refused_while_another_source_goes_on(crawler, site, secure_site):
    secure = secure_site("127.0.0.2", "127.0.0.2")
    site["/good"] = lambda hit: entries([hit.query["p"]])
    other = asyncio.create_task(crawler(api(site.url("/good?p={page}"), "pages = 30"), "other"))
    for server, coding in zip((site, secure, site, secure), CODINGS, strict=True):
        server["/"] = await asyncio.to_thread(packed, coding)
        result = await crawler(route(server.url(), via="request"))
        assert (result.outcome, REFUSAL in result.message) == ("broken", True), result
    assert ((await other).found, crawler.engine.pool.chromium.launches) == (30, 1)
    assert peak_megabytes(crawler) < 450  # Unpacked and joined, one reply takes 600.


async def test_every_packing_of_an_ordinary_reply_is_read(crawler, site):
    page = listing().encode()
    answers = [packed(coding, listing(), 1) for coding in CODINGS] + [
        Answer(zlib.compress(page, wbits=-15), headers={"Content-Encoding": "deflate"}),
        Answer(gzip.compress(zlib.compress(page)), headers={"Content-Encoding": "deflate, GZIP"}),
        Answer(page, headers={"Content-Encoding": "UTF-8"}),
    ]
    for site["/"] in answers:
        assert (await crawler(route(site.url(), via="request"))).found == 3
    site["/"] = Answer(page, headers={"Content-Encoding": "gzip"})
    assert "gzip reply cannot be unpacked" in (await crawler(route(site.url(), via="request"))).message


async def test_in_a_tab_it_is_refused_as_the_page_or_as_its_call(crawler, site):
    site["/"] = site["/api"] = packed("gzip")
    site["/app"], site["/good"] = "<script>fetch('/api').then((reply) => reply.text())</script>", listing()
    from_call = api(site.url("/app"), 'xhr = "/api"').replace('"request"', '"page"')
    for source in (route(site.url()), from_call):
        result = await crawler(source)
        assert (result.outcome, REFUSAL in result.message) == ("broken", True)
    assert ((await crawler(route(site.url("/good")))).found, crawler.engine.pool.chromium.launches) == (3, 1)


async def test_the_certificate_of_an_ip_address_must_name_that_address(crawler, secure_site):
    right, wrong = secure_site("127.0.0.2", "127.0.0.2"), secure_site("127.0.0.3", "127.0.0.1")
    right["/"] = wrong["/"] = entries()
    refused = await crawler(api(wrong.url()))
    assert (refused.outcome, wrong.hits) == ("unreachable", [])
    assert "127.0.0.3 is not in the cert" in refused.message
    assert (await crawler(api(right.url()))).found == 3


async def test_a_packed_page_reaches_a_tab_as_it_was_sent_or_not_at_all(crawler, site):
    page = gzip.compress(("<meta charset=gbk>" + listing(range(300), "</html>").replace("Story", "新闻")).encode("gbk"))
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/html", "Set-Cookie": "seen=1"}
    site["/"] = Answer(page, headers=headers)
    site["/old"] = Answer(page, 302, {**headers, "Location": "/"})
    assert (await crawler(route(site.url("/old"), 'headers = { x-key = "1" }'))).found == 300
    assert len(site.hits_on("/")) == 1
    assert {item.title[:2] for item in stored()} == {"新闻"}
    site["/"] = Answer(page[: len(page) // 2], headers={**headers, "Content-Length": len(page), "Connection": "close"})
    assert (await crawler(route(site.url()))).outcome == "unreachable"
    site["/"] = Answer(gzip.compress(listing().encode()), headers=headers)  # It has no end tag.
    assert (await crawler(route(site.url()))).found == 3


async def test_a_robots_txt_or_a_redirects_target_is_refused_too(crawler, site):
    site["/robots.txt"] = site["/huge"] = packed("gzip")
    site["/"], site["/old"] = listing(extra='<a class="next" href="/two">more</a>'), redirect("/huge")
    result = await crawler(route(site.url(), 'next = "a.next@href"', "request"))
    assert (result.outcome, result.found, REFUSAL in result.message) == ("broken", 3, True)
    assert REFUSAL in (await crawler(api(site.url("/old")))).message


async def test_a_page_that_is_recoded_is_refused_with_the_limit_too(crawler, site):
    for site["/"] in (packed("gzip"), "<p>" * 12_000_000):
        result = await crawler('encoding = "gbk"\n' + route(site.url()))
        assert (result.outcome, REFUSAL in result.message) == ("broken", True), result
