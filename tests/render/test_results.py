"""render.json and render.har."""

import gzip
import re
from base64 import b64decode

from multidict import CIMultiDict

from browser_crawler.render.cookies import received_cookies
from tests.proxies import closed_port
from tests.website import Answer, redirect

MOMENT = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z"


def named(pairs):
    return {pair["name"]: pair["value"] for pair in pairs}


def test_frames_of_any_origin(server, site, make_site):
    other = make_site()
    foreign = f"http://localhost:{other.port}"
    site["/"] = f"<body style=margin:0><iframe name=one src={foreign}/ width=200 height=100 style=border:0></iframe>"
    other["/"], other["/in"] = "<title>One</title><iframe name=two sandbox src=/hop></iframe>", "<img src=/x>deep"
    other["/hop"] = redirect("/in")
    reach = "try { frames[0].document.title } catch (error) { error.name }"
    result = server.result(site.url(), iframes=True, html=1, har=1, script=1, js_source=reach)
    (child,) = result["childFrames"]
    (grandchild,) = child.pop("childFrames")
    assert (result["frameName"], result["script"], "<title>One" in child.pop("html")) == ("", "SecurityError", True)
    place = {"url": f"{foreign}/", "requestedUrl": f"{foreign}/"}
    assert child == {**place, "title": "One", "geometry": [0, 0, 200, 100], "frameName": "one"}
    assert (grandchild["url"], grandchild["requestedUrl"]) == (f"{foreign}/in", f"{foreign}/hop")
    assert ("deep" in grandchild["html"], grandchild["childFrames"]) == (True, [])
    assert result["har"]["log"]["entries"][-1]["request"]["url"] == f"{foreign}/x"


def test_profile_then_script_then_capture(server, site):
    site["/"] = Answer("<title>old</title>", headers={"Content-Security-Policy": "script-src 'none'"})
    source = "console.log(1, 2); document.title = greeting; ({a: [1.5, null], at: new Date(0), f() {}, n: document})"
    query = f"/render.json?url={site.url()}&js=tools&script=1&console=1"
    result = server.send("POST", query, source.encode(), {"Content-Type": "application/javascript"}).json
    assert (result["title"], result["console"]) == ("héllo!", ["from the profile", "1"])
    assert result["script"] == {"a": [1.5, None], "at": "1970-01-01T00:00:00.000Z"}


def test_empty_results_are_left_out(server, site):
    site["/"] = "<script>console.log('the page')</script>"
    for source in ("0", "throw new Error('x')", "location = '/away'; ''", "var a = {}; a.a = a"):
        result = server.result(site.url(), js_source=source, script=1, console=1)
        assert (set(result), result["url"]) == ({"url", "requestedUrl", "title", "geometry"}, site.url())


def test_har_fields(server, site):
    cookies = ["a=1; Path=/; HttpOnly", "b=2; Expires=Wed, 21 Oct 2093 07:28:00 GMT"]
    site["/"] = Answer(status=302, headers={"Location": "page?q=%E4%B8%AD&e=", "Set-Cookie": cookies, "x-oDD": "1"})
    dead = f"http://127.0.0.1:{closed_port()}/"
    site["/page"] = f"<title>T</title><script src=/no></script><script src={dead}></script><img src='data:,'>"
    log = server.result(site.url(), har=1, png=1, jpeg=1, html=1, iframes=1, js_source="1")["har"]["log"]
    assert (log["version"], log["creator"]) == ("1.2", {"name": "Splash", "version": "3.5"})
    assert set(log["browser"]) == {"name", "version", "comment"}
    (page,) = log["pages"]
    assert (page["id"], page["title"], bool(re.fullmatch(MOMENT, page["startedDateTime"]))) == ("1", "T", True)
    steps = (
        "Started PrepareStart CustomJsExecuted HtmlRendered ScreenshotPrepared PngRendered JpegRendered IframesRendered"
    )
    assert set(page["pageTimings"]) == {"onContentLoad", "onLoad", *(f"_on{step}" for step in steps.split())}
    assert all(type(value) is int and value >= 0 for value in page["pageTimings"].values())
    for entry in log["entries"]:
        assert (entry["pageref"], entry["cache"], entry["_splash_processing_state"]) == ("1", {}, "finished")
        assert re.fullmatch(MOMENT, entry["startedDateTime"])
        assert [entry["timings"].pop(step) for step in ("blocked", "dns", "connect", "ssl")] == [-1] * 4
        assert entry["time"] == sum(entry["timings"][step] for step in ("send", "wait", "receive"))
        both = {"url", "httpVersion", "cookies", "headers", "headersSize", "bodySize"}
        assert set(entry["request"]) == both | {"method", "queryString"}
        assert set(entry["response"]) == both | {"status", "statusText", "ok", "redirectURL", "content"}
    assert ["refused" in entry.get("comment", "") for entry in log["entries"]] == [False, False, False, True]
    hop, main, missing, refused = (entry["response"] for entry in log["entries"])
    assert [(r["status"], r["statusText"], r["ok"]) for r in (hop, main, missing, refused)] == [
        (302, "Found", True),
        (200, "OK", True),
        (404, "Not Found", False),
        (0, "connection_refused", False),
    ]
    assert (hop["redirectURL"], named(hop["headers"])["x-oDD"]) == ("page?q=%E4%B8%AD&e=", "1")
    plain = {"domain": "", "secure": False}
    assert hop["cookies"] == [
        {"name": "a", "value": "1", "path": "/", "httpOnly": True, **plain},
        {"name": "b", "value": "2", "path": "", "httpOnly": False, "expires": "2093-10-21T07:28:00Z", **plain},
    ]
    assert main["content"] == {"size": len(site.pages["/page"]), "mimeType": "text/html; charset=utf-8"}
    request = log["entries"][1]["request"]
    assert (named(request["cookies"]), named(request["queryString"])) == ({"a": "1", "b": "2"}, {"q": "中", "e": ""})
    assert (request["bodySize"], named(request["headers"])["Host"]) == (-1, f"127.0.0.1:{site.port}")


def test_bodies_are_the_bytes_that_were_sent(server, site):
    post = "x = new XMLHttpRequest(); x.open('POST', '/data', false); x.send(new Uint8Array([0, 255]))"
    page = f"你好<script>{post}</script>".encode("gbk")
    site["/"] = Answer(
        gzip.compress(page), headers={"Content-Type": "text/html; charset=gbk", "Content-Encoding": "gzip"}
    )
    site["/data"] = b"\xff\x00"
    form, upload = server.entries(site.url(), http_method="POST", body="a=1", request_body=1, response_body=1)
    assert form["request"]["postData"] == {"mimeType": "application/x-www-form-urlencoded", "text": "a=1"}
    assert (form["request"]["method"], form["request"]["bodySize"]) == ("POST", 3)
    assert upload["request"]["postData"].items() >= {"text": "AP8=", "encoding": "base64"}.items()
    contents = [entry["response"]["content"] for entry in (form, upload)]
    assert [(b64decode(content["text"]), content["encoding"], content["size"]) for content in contents] == [
        (page, "base64", len(page)),
        (b"\xff\x00", "base64", 2),
    ]
    form, upload = server.entries(site.url(), http_method="POST", body="a=1")
    assert "postData" not in form["request"] | upload["request"]
    assert "text" not in form["response"]["content"]


def test_history_and_pages(server, site):
    site["/"], site["/one"] = redirect("/one"), "<script>location = '/two'</script>"
    site["/two"] = Answer("<title>Two</title><iframe src=/in></iframe><body onload=\"location.hash = 'x'\">", 404)
    result = server.result(site.url(), history=1, har=1, wait=0.1)
    steps = [(entry["request"]["url"], entry["response"]["status"]) for entry in result["history"]]
    assert steps == [(site.url("/one"), 200), (site.url("/two"), 404)]
    log = result["har"]["log"]
    assert ([page["id"] for page in log["pages"]], log["pages"][-1]["title"]) == (["1", "2", "3"], "Two")
    assert [entry["pageref"] for entry in log["entries"]] == ["1", "1", "2", "2"]


def test_odd_cookies_do_not_spoil_the_rest():
    lines = ["", "=", "a", "a=b=c; Expires=never; Max-Age=x", "a=1; Max-Age=" + "9" * 30, "a=1;;expires=1 Jan 99999"]
    cookies = received_cookies(CIMultiDict(("Set-Cookie", line) for line in lines))
    assert [cookie["value"] for cookie in cookies] == ["", "", "", "b=c", "1", "1"]
    assert not any("expires" in cookie for cookie in cookies)
