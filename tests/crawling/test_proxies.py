"""Whole crawls through profiles and pools. The gateway's own cases are in tests/network."""

import asyncio
import json
import ssl
from datetime import timedelta

import psutil
import pytest
import trustme

from tests.crawling import api, entries, listing, route, rows, stored
from tests.proxies import HttpProxy, SocksProxy, closed_port
from tests.website import Answer, redirect

BAN = Answer("Go away", 403)


def write_pool(workspace, text):
    workspace.profiles.mkdir(exist_ok=True)
    (workspace.profiles / "default.ini").write_text(f"[pool]\n{text}")


@pytest.fixture
def two_proxies(make_site, workspace):
    """A pool whose proxies lead to different servers, so that each can be told apart and answered differently."""
    sites = make_site(), make_site()
    first, second = (HttpProxy({"news.test": ("127.0.0.1", site.port)}) for site in sites)
    write_pool(workspace, f"proxies =\n  {first.url}\n  {second.url}")
    for site in sites:
        site["/"] = entries()
    with first, second:
        yield sites, (first, second)


@pytest.mark.parametrize("kind", [HttpProxy, SocksProxy])
async def test_each_channel_keeps_to_its_own_proxy_and_cookies(crawler, site, workspace, kind):
    site["/start"] = lambda hit: Answer(status=302, headers={"Location": "/", "Set-Cookie": f"who={hit.query['who']}"})
    site["/"] = listing()
    site["/bad"] = Answer("nothing", 404)
    hosts = {"news.test": ("127.0.0.1", site.port)}
    with kind(hosts, login=("me", "p@ss:w/rd")) as one, kind(hosts) as two:
        for name, proxy, via in (("one", one, "page"), ("two", two, "request")):
            proxy.write_profile(workspace, name)
            routes = route("http://news.test/bad", via=via) + route(f"http://news.test/start?who={name}", via=via)
            assert (await crawler(f'proxy = "{name}"\n{routes}', name)).found == 3
            assert {ask.host for ask in proxy.asked} == {"news.test"}
    assert [hit.headers["Cookie"] for hit in site.hits_on("/start")] == [None, None]
    assert [hit.headers["Cookie"] for hit in site.hits_on("/")] == ["who=one", "who=two"]
    assert not any(b"p@ss" in path.read_bytes() for path in workspace.data.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "profile", ["[proxy]\nhost = 127.0.0.1\nport = {0}", "[pool]\nproxies = 127.0.0.1:{0}"], ids=["proxy", "pool"]
)
async def test_nothing_goes_direct_when_the_proxy_is_down(crawler, site, workspace, profile):
    site["/"] = listing()
    workspace.profiles.mkdir()
    (workspace.profiles / "default.ini").write_text(profile.format(closed_port()))
    result = await crawler(route(site.url()) + route(site.url(), via="request"))
    assert (result.outcome, site.hits) == ("unreachable", [])
    assert "prox" in result.message


async def test_the_usual_variables_are_honoured(crawler, site, monkeypatch):
    site["/"] = entries()
    with HttpProxy({"news.test": ("127.0.0.1", site.port)}) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert (await crawler(api("http://news.test/"))).found == (await crawler(api(site.url()))).found == 3
    assert [ask.host for ask in proxy.asked] == ["news.test"]


@pytest.mark.parametrize("via", ["page", "request"])
async def test_rules_on_paths_hold_for_each_hop_with_the_same_cookies(crawler, site, workspace, via):
    site["/direct/a"] = Answer(status=302, headers={"Location": "/proxied", "Set-Cookie": "a=1; Path=/"})
    site["/proxied"] = Answer(status=302, headers={"Location": "/direct/b", "Set-Cookie": "b=2; Path=/"})
    site["/direct/b"] = listing()
    with HttpProxy() as proxy:
        proxy.write_profile(workspace, "default", "[rules]\nblacklist = .*/direct/")
        assert (await crawler(route(site.url("/direct/a"), via=via))).found == 3
    assert [ask.path for ask in proxy.asked if "favicon" not in ask.path] == ["/proxied"]
    assert [site.hits_on(path)[0].headers["Cookie"] for path in ("/proxied", "/direct/b")] == ["a=1", "a=1; b=2"]


async def test_a_private_address_that_the_source_does_not_name_gets_no_hit(crawler, make_site):
    site, inner = make_site(), make_site()
    site["/away"] = redirect(inner.url())
    site["/"] = f"""<ul></ul><iframe src="{inner.url()}"></iframe><script>
        const socket = new WebSocket("ws://127.0.0.1:{inner.port}/");
        Promise.allSettled([fetch("{inner.url()}"), new Promise(done => socket.onerror = done)])
          .then(() => document.querySelector("ul").innerHTML = `{rows([1])}`)</script>"""
    for via in ("page", "request"):
        refused = await crawler(route(site.url("/away"), via=via))
        assert refused.outcome == "unreachable"
        assert "`hosts`" in refused.message
    assert (await crawler(route(site.url()))).found == 1
    assert (len(site.hits_on("/away")), inner.hits) == (2, [])


@pytest.mark.parametrize("via", ["page", "request"])
async def test_a_certificate_that_nobody_vouches_for_is_refused(crawler, make_site, via):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    site = make_site(tls=tls)
    site["/"] = listing()
    result = await crawler(route(site.url(), via=via))
    assert (result.outcome, site.hits) == ("unreachable", [])
    assert "cert" in result.message.lower()


async def test_a_ban_moves_only_that_channel_to_another_proxy(crawler, two_proxies):
    (first, second), _ = two_proxies
    first["/"], first["/other"] = BAN, entries()
    assert [(await crawler(api("http://news.test/"))).outcome for _ in range(3)] == ["blocked", "ok", "ok"]
    assert (await crawler(api("http://news.test/other"), "other")).outcome == "ok"
    assert (len(first.hits), len(second.hits)) == (2, 2)


async def test_a_dead_proxy_is_replaced_within_the_crawl(crawler, two_proxies):
    (_, second), (first_proxy, _) = two_proxies
    first_proxy.close()
    assert (await crawler(api("http://news.test/"))).found == 3
    assert len(second.hits) == 1


async def test_the_sites_own_faults_and_limits_are_not_blamed_on_the_proxy(crawler, two_proxies):
    (first, second), _ = two_proxies
    for answer, outcome in [(Answer("", 500), "unreachable"), ({}, "broken"), (Answer("", 429), "limited")]:
        first["/"] = answer
        assert (await crawler(api("http://news.test/"))).outcome == outcome
    first["/"] = entries()
    assert (await crawler(api("http://news.test/"))).outcome == "limited"
    crawler.ahead = timedelta(minutes=2)
    assert (await crawler(api("http://news.test/"))).outcome == "ok"
    assert second.hits == []


async def test_a_crash_is_not_blamed_on_the_proxy(crawler, two_proxies):
    (first, second), _ = two_proxies
    first["/"] = lambda hit: first.hang(hit) if len(first.hits) == 1 else listing()
    before = set(psutil.Process().children(recursive=True))
    crawl = asyncio.create_task(crawler(route("http://news.test/")))
    while not first.hits:
        await asyncio.sleep(0.02)
    for process in set(psutil.Process().children()) - before:
        process.kill()
    assert ((await crawl).found, second.hits) == (3, [])


async def test_a_logged_in_channel_stops_at_a_ban(crawler, two_proxies, workspace):
    (first, second), _ = two_proxies
    workspace.login_file("news").parent.mkdir()
    workspace.login_file("news").write_text(json.dumps({"cookies": [], "origins": []}))
    first["/"], first["/fallback"] = BAN, entries()
    source = api("http://news.test/") + api("http://news.test/fallback")
    assert [(await crawler(source)).outcome for _ in range(2)] == ["blocked", "blocked"]
    assert (len(first.hits), second.hits, stored()) == (1, [], [])


async def test_a_services_quota_is_counted_in_pages_across_runs(crawler, make_site, workspace):
    site, service = make_site(), make_site()
    site["/"] = lambda hit: entries([hit.query["p"]])
    with HttpProxy() as proxy:
        service["/getProxy"] = {"data": {"proxy": proxy.address, "limitCount": 3}}
        service["/setProxyRecord"] = {}
        write_pool(workspace, f"get_url = {service.url('/getProxy')}\nreport_url = {service.url('/setProxyRecord')}")
        for _ in range(2):
            assert (await crawler(api(site.url("/?p={page}"), "pages = 2"))).found == 2
            await crawler.close()
    assert [hit.path for hit in service.hits] == ["/getProxy", "/setProxyRecord", "/getProxy"]
    assert service.hits[1].query["spiderCount"] == "3"
    assert len(proxy.asked) == 4
