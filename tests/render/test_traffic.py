"""What a page may load, by which way, and for how long."""

import pytest

from tests.proxies import HttpProxy, SocksProxy, closed_port
from tests.website import Answer, redirect


def scripts(*addresses):
    return "".join(f"<script src='{address}'></script>" for address in addresses)


def script(source):
    return Answer(source, headers={"Content-Type": "text/javascript"})


def paths(site):
    seen = {hit.path for hit in site.hits}
    site.hits.clear()
    return seen


@pytest.mark.parametrize(
    ("filters", "loaded"),
    [
        ("none", {"/ads/a.js", "/ads/fine.js", "/tracker.js"}),
        ("ads", {"/ads/fine.js", "/tracker.js"}),
        ("ads,windows,trackers", set()),
    ],
)
def test_filters(server, site, filters, loaded):
    site["/ads/page"], site["/hop"] = (
        "<p>text</p>" + scripts("/hop", "/ads/fine.js", "/tracker.js"),
        redirect("/ads/a.js"),
    )
    assert "<p>text</p>" in server.html(site.url("/ads/page"), filters=filters).text
    assert paths(site) == {"/ads/page", "/hop", *loaded}


def test_rule_options(server, site):
    site["/"] = scripts("/a.js", "/b.js", "/c.js", "/d.js")
    server.html(f"http://localhost:{site.port}/", filters="options")
    assert paths(site) == {"/", "/b.js", "/c.js"}


def test_allowed_domains(server, site, make_site):
    other = make_site()
    socket = f"<script>new WebSocket('ws://127.0.0.1:{other.port}/').onerror = () => document.body.id = 'no'</script>"
    site["/"] = f"<body>{socket}<iframe src={other.url()}></iframe>" + scripts(f"http://a.localhost:{site.port}/below")
    site["/away"] = redirect(other.url())
    here = f"http://localhost:{site.port}"
    assert server.html(here, allowed_domains="example.test,LOCALHOST", wait_for="#no").status == 200
    assert paths(site) == {"/", "/below"}
    for url, domains in [(f"{here}/away", "localhost"), (here, "host")]:
        assert server.html(url, allowed_domains=domains).failure.items() >= {"code": 301, "url": ""}.items()
    assert not other.hits


def test_content_types(server, site):
    site["/"], site["/a.js"] = scripts("/a.js", "/untyped"), script("document.title += 'a'")
    site["/untyped"] = Answer("document.title += 'b'", headers={"Content-Type": []})
    assert server.result(site.url(), allowed_content_types="text/h*,image/*")["title"] == "b"
    assert server.result(site.url(), allowed_content_types="text/*", forbidden_content_types="*/javas*")["title"] == "b"
    for more in ({}, {"baseurl": site.url()}):
        info = server.html(site.url(), forbidden_content_types="text/html", **more).failure
        assert info.items() >= {"type": "HTTP", "code": 200, "url": site.url()}.items()


def test_resource_timeout(server, site):
    site["/hang"], site["/after.js"] = site.hang, script("document.title = 'went on'")
    site["/"] = (
        "<img src=/hang?1>"
        + scripts("/hang?2")
        + "<script>document.write('<script src=/after.js><\\/script>')</script>"
    )
    result = server.result(site.url(), resource_timeout=1.5, har=1)
    outcomes = [
        (entry["response"]["status"], entry["response"]["statusText"]) for entry in result["har"]["log"]["entries"]
    ]
    assert (result["title"], outcomes) == ("went on", [(200, "OK"), (0, "cancelled"), (0, "cancelled"), (200, "OK")])
    assert len(site.hits_on("/hang")) == 2
    for more in ({}, {"baseurl": site.url()}):
        info = server.html(site.url("/hang"), resource_timeout=0.1, **more).failure
        assert info.items() >= {"type": "Network", "code": 5, "url": site.url("/hang")}.items()


def test_a_page_may_not_use_the_port_of_another_protocol(server):
    with HttpProxy() as proxy:
        server.html("data:text/html,<img src=http://mail.test:25/>", proxy=proxy.url)
        assert not proxy.asked
        server.html("http://mail.test:6000/", proxy=proxy.url)
        assert [ask.port for ask in proxy.asked] == [6000]


@pytest.mark.parametrize("kind", [HttpProxy, SocksProxy])
def test_a_proxy_given_as_a_url(server, site, kind):
    site["/"] = "through"
    with kind({"site.test": ("127.0.0.1", site.port)}, login=("me", "p@ss:w/rd")) as proxy:
        assert "through" in server.html("http://site.test/", proxy=proxy.url).text
        wrong = f"{proxy.scheme}://me:x@{proxy.address}"
        assert server.html("https://site.test/", proxy=wrong).failure["code"] == 105
        assert server.html("http://site.test/", proxy=wrong).status == (200 if kind is HttpProxy else 502)
    assert "w%2Frd" not in server.log


def test_a_dead_proxy_is_never_bypassed(server, site):
    assert server.html(site.url(), proxy=f"localhost:{closed_port()}").failure["code"] == 1
    assert not site.hits


@pytest.mark.parametrize("first", ["/via/", "/via/direct"])
def test_cookies_cross_between_the_two_ways_to_an_https_host(server, tls_site, first):
    tls_site[first] = Answer(scripts("/via/a.js", "/other.js"), headers={"Set-Cookie": "a=1; Path=/"})
    tls_site["/via/a.js"], tls_site["/other.js"] = script("document.title += 'a'"), script("document.title += 'b'")
    with HttpProxy() as proxy:
        proxy.write_profile(server.workspace, "ruled", "[rules]\nwhitelist = https://.*/via/\ndenylist = .*direct\n")
        assert server.result(tls_site.url(first), proxy="ruled")["title"] == "ab"
        assert {ask.method for ask in proxy.asked} == {"CONNECT"}
    assert [hit.headers["Cookie"] for hit in tls_site.hits] == [None, "a=1", "a=1"]


@pytest.mark.parametrize("secure", [False, True])
def test_each_request_takes_the_way_of_its_own_url(server, make_site, tls, secure):
    site, behind = (make_site(tls=tls if secure else None) for _ in range(2))
    behind["/via"], behind["/via/a.js"] = scripts("/via/a.js", "/via/direct.js", "/other.js"), script("")
    with SocksProxy({"127.0.0.1": ("127.0.0.1", behind.port)}) as proxy:
        proxy.write_profile(server.workspace, "split", "[rules]\nallowlist = .*/via\nblacklist = .*direct\n")
        assert len(server.entries(site.url("/via"), proxy="split")) == 4
    assert (paths(behind), paths(site)) == ({"/via", "/via/a.js"}, {"/via/direct.js", "/other.js"})


def test_the_default_profile(server, site):
    with HttpProxy() as proxy:
        proxy.write_profile(server.workspace, "default")
        try:
            server.html(site.url("/a"))
            server.html(site.url("/b"), proxy="none")
        finally:
            (server.workspace.profiles / "default.ini").unlink()
    assert ([ask.path for ask in proxy.asked], paths(site)) == (["/a"], {"/a", "/b"})


def test_profiles_that_cannot_be_used(server):
    (server.workspace.profiles / "portless.ini").write_text("[proxy]\nhost = 127.0.0.1\n")
    (server.workspace.profiles / "many.ini").write_text(f"[pool]\ntype = list\nproxies = 127.0.0.1:{closed_port()}\n")
    assert "port" in server.html("", proxy="portless").refused["description"]
    assert "only crawls can use" in server.html("", proxy="many").refused["description"]
