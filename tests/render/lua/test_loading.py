"""Loading, waiting, timers, pictures and switches."""

import io
from base64 import b64decode

from PIL import Image

from tests.proxies import closed_port
from tests.website import Answer, redirect

_LEAVES = "<p>first<script>location = '/next'</script>"


def picture(text):
    return Image.open(io.BytesIO(b64decode(text))).convert("RGB")


def test_go_gives_a_reason(lua, site):
    site["/moved"], site["/empty"] = redirect("/"), Answer("", 500)
    assert lua(
        """local seen = {splash:url(), splash:status_code() or 'none'}
        for _, url in ipairs(args.urls) do
          local ok, reason = splash:go(url)
          seen[#seen + 1] = reason or splash:url()
          if reason == 'http404' then seen[#seen + 1] = splash:evaljs('document.body.innerText') end
        end
        return require('treat').as_array(seen), splash:status_code(), #splash:history()""",
        urls=[
            site.url("/x"),
            f"http://127.0.0.1:{closed_port()}/",
            "file:///x",
            site.url("/empty"),
            site.url("/moved"),
            site.url("/#a"),
        ],
    ) == [
        ["", "none", "http404", "Not found", "network1", "network301", "http500", site.url(), site.url("/#a")],
        200,
        3,
    ]


def test_go_posts_and_sends_headers(lua, site):
    site["/"] = "<img src=/i>"
    lua("""
        splash:set_user_agent('agent') splash:set_custom_headers{A = 'old'} splash:set_custom_headers{B = 2}
        assert(splash:go{args.url, http_method='post', formdata={q = '中 a'}})
        assert(splash:go{args.url, http_method='POST', body='\\255', headers={C = 'c'}})""")
    form, raw = site.hits_on("/")
    assert (form.body, form.headers["Content-Type"], raw.body) == (
        b"q=%E4%B8%AD+a",
        "application/x-www-form-urlencoded",
        b"\xff",
    )
    sent = [[hit.headers[name] for name in ("User-Agent", "A", "B", "C")] for hit in (form, raw, site.hits_on("/i")[0])]
    assert sent == [["agent", None, "2", None], ["agent", None, None, "c"], ["agent", None, "2", None]]


def test_a_page_moves_on_only_while_the_script_waits(lua, site):
    site["/next"] = "<p>second"
    body = "local first = splash:html() return first, select(2, splash:wait{30, cancel_on_redirect=true}), splash:url()"
    first, reason, url = lua.on(_LEAVES, body)
    assert ("first" in first, reason, url) == (True, "redirect", site.url("/next"))
    dead = f"<script>location = 'http://127.0.0.1:{closed_port()}/'</script>"
    assert lua.on(dead, "return splash:wait(30)") == [None, "error"]
    assert lua.on(_LEAVES, "splash:stop() splash:wait(0.1) return splash:url()") == site.url()


def test_locked_navigation(lua, site):
    site["/next"] = "second"
    assert lua.on(
        _LEAVES,
        """
        splash:lock_navigation()
        splash:on_navigation_locked(function(request) wanted = request.url end)
        repeat assert(splash:wait(0.02)) until wanted
        local url, reason = splash:url(), select(2, splash:go(wanted))
        splash:unlock_navigation()
        return wanted, url, reason, splash:go(wanted)""",
    ) == [site.url("/next"), site.url(), "navigation_locked", True]
    assert len(site.hits_on("/next")) == 1


def test_set_content(lua, site):
    assert lua("""
        assert(splash:set_content('<p>中文</p>'))
        local html, url = splash:html(), splash:url()
        assert(splash:set_content{'<p>\\214\\208<img src=i>', 'text/html; charset=gbk', baseurl=args.url .. 'a/'})
        return html, url, splash:select('p'):text()""") == [
        "<html><head></head><body><p>中文</p></body></html>",
        "",
        "中",
    ]
    assert lua.paths == ["/a/i"]


def test_a_script_sees_what_the_endpoints_see(lua, server, site):
    site["/"] = (
        "<title>Tall</title><body style='margin:0;height:2000px;background:linear-gradient(red,blue)'><img src=/i>"
    )
    flags = dict.fromkeys(("html", "png", "jpeg", "har", "history", "render_all"), 1)
    theirs = server.result(site.url(), wait=0.01, width=100, **flags)
    ours = lua("""assert(splash:go(args.url)) local options = {width=100, render_all=true}
        return {html=splash:html(), png=splash:png(options), jpeg=splash:jpeg(options), har=splash:har(),
          history=splash:history()}""")
    assert [ours[part] == theirs[part] for part in ("html", "png", "jpeg")] == [True] * 3

    def outline(result):
        log = result["har"]["log"]
        entries = [
            (entry["request"]["url"], entry["response"]["status"]) for entry in log["entries"] + result["history"]
        ]
        return entries, [page["title"] for page in log["pages"]]

    assert outline(ours) == outline(theirs)


def test_har_reset(lua):
    body = """local before = #splash:har{reset=true}.log.entries local after = #splash:har().log.entries
        splash:go(args.url .. 'b') local log = splash:har().log splash:har_reset()
        return before, after, #log.entries, #log.pages, #splash:har().log.entries, #splash:history()"""
    assert lua.on("a", body) == [1, 0, 1, 1, 0, 2]


def test_viewport_scrolling_and_regions(lua):
    page = "<body style='margin:0;width:2000px;height:3000px'><div style='margin-top:500px;height:50px;background:red'>"
    *facts, region, large = lua.on(
        page,
        """
        splash:set_viewport_size(400, 300)
        local width = splash:evaljs('innerWidth')
        splash.scroll_position = {10, 20} splash.scroll_position = {y=30} splash:scroll_to{y=490}
        local position, region = splash.scroll_position, splash:png{region={0, 10, 40, 30}, width=20}
        return width, position, splash:png{region={5, 5, 5, 9}}, {splash:set_viewport_full()}, region,
          splash:jpeg{height=1200}""",
    )
    assert facts == [400, {"x": 10, "y": 490}, None, {"1": 2000, "2": 3500}]
    assert (picture(region).getcolors(), picture(large).size) == ([(200, (255, 0, 0))], (2000, 1200))


def test_switches(lua, site):
    on = "js images webgl media_source private_mode"
    off = "plugins indexeddb html5_media http2 request_body response_body"
    read = ", ".join(f"splash.{name}_enabled" for name in f"{on} {off}".split())
    assert lua(f"return {read}, splash.resource_timeout") == [True] * 5 + [False] * 6 + [0]
    site["/"] = "<title>off</title><script>document.title = 'on'</script><img src=/i>"
    assert lua("""
        local function look()
          assert(splash:go(args.url))
          return splash:evaljs('[document.title, String(localStorage), typeof indexedDB, typeof MediaSource].join()')
        end
        local usual = look()
        splash.js_enabled, splash.images_enabled, splash.private_mode_enabled = false, false, false
        splash.indexeddb_enabled, splash.media_source_enabled = true, false
        return usual, look()""") == ["on,null,undefined,function", "off,[object Storage],object,undefined"]
    assert len(site.hits_on("/i")) == 1


def test_timers_run_only_while_the_script_is_suspended(lua):
    log, *rest, error = lua("""
        local log = ''
        local timer = splash:call_later(function() log = log .. 'a' splash:wait(0) log = log .. 'c' error('late') end)
        local cancelled = splash:call_later(function() log = log .. 'x' end)
        splash:call_later(function() log = log .. 'b' end)
        splash:call_later(function() log = log .. 'never' end, 60)
        splash:evaljs('1') cancelled:cancel()
        local pending = timer:is_pending()
        log = log .. '0'
        repeat pcall(splash.wait, splash, 0.01) until #log == 4
        return log, pending, timer:is_pending(), cancelled:is_pending(), select(2, pcall(timer.reraise, timer))""")
    assert (log, rest, error.endswith('"]:3: late')) == ("0abc", [True, False, False], True)


def test_with_timeout(lua, site):
    site["/slow"] = site.hang
    *results, error = lua.on(
        "<p>here",
        """
        local ok, f, nothing, two = splash:with_timeout(function() splash:wait(0) return print, nil, 2 end, 30)
        local _, late = splash:with_timeout(function()
          splash:with_timeout(function() splash:wait(0.1) resumed = true end, 30)
        end, 0)
        splash:wait(0.15)
        local _, slow = splash:with_timeout(function() splash:go(args.url .. 'slow') end, 0.2)
        return ok, f == print, nothing, two, late, resumed, slow, splash:select('p'):text(),
          select(2, splash:with_timeout(function() error('inside') end, 30))""",
    )
    assert results == [True, True, None, 2, "timeout_over", None, "timeout_over", "here"]
    assert error.endswith(":9: inside")


def test_go_replaces_a_load_that_hangs(lua, site):
    site["/slow"] = site.hang
    assert lua("""
        splash:on_request(function() asked = true end)
        splash:call_later(function() splash:go(args.url .. 'slow') end)
        repeat splash:wait(0.01) until asked
        return splash:go(args.url), splash:evaljs('document.title')""") == [True, "Home"]


def test_a_sites_own_407_is_a_page(lua, site, server):
    site["/"] = Answer("<p>who?", 407)
    assert "<p>who?</p>" in server.post("render.html", url=site.url()).text
    assert lua("local _, reason = splash:go(args.url) return reason, splash:url()") == ["http407", site.url()]


def test_a_rewritten_load_fails_for_its_new_address(lua):
    script = "splash:on_request(function(request) request:set_url(args.dead) end) return splash:go(args.url)"
    assert lua(script, dead=f"http://127.0.0.1:{closed_port()}/") == [None, "network1"]


def test_plain_content_stays_text(lua):
    script = "splash:set_content('<b>x</b>', 'text/plain') return splash:select('body'):text()"
    assert lua(script) == "<b>x</b>"


def test_padding_beyond_the_pages_corner_keeps_the_element_in_the_middle(lua):
    page = "<body style='margin: 0'><div style='width: 20px; height: 20px; background: red'></div>"
    shots = lua.on(page, "local e = splash:select('div') return e:png{pad=5}, e:png{pad=5, width=60}")
    plain, doubled = map(picture, shots)
    assert [plain.getpixel((at, at)) == (255, 0, 0) for at in (4, 5, 24, 25)] == [False, True, True, False]
    assert [doubled.getpixel((at, at)) == (255, 0, 0) for at in (8, 12, 47, 52)] == [False, True, True, False]


def test_root_node(lua):
    assert lua.on("<p>", "return splash:select('p').rootNode.nodeName") == "#document"
