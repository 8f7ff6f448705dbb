"""What scripts written for Splash rely on, although its manual hardly says so."""

import io
from base64 import b64decode

import pytest
from PIL import Image

from tests.proxies import HttpProxy
from tests.website import Answer, redirect

FORM = """<form><input name=a value=1><input name=a value=2><input type=checkbox name=off value=x>
<input type=checkbox name=on value=yes checked><input type=radio name=none><p id=p>text</form>"""


def test_elements_and_forms(lua):
    assert lua.on(
        FORM,
        """local form, p = splash:select('form'), splash:select('p')
        local before = {form.form_values(), form.form_values{values='list'}, form:form_values('first')}
        assert(form.fill{a='both'})
        assert(p.mouse_click())
        return before[1], before[2], before[3], form:form_values().a, p.text(), p.node.getAttribute('id'),
          form.contains(p), p.contains(form), p.isSameNode(p), p:isSameNode(p),
          select(2, splash:select('input').field_value())""",
    ) == [
        {"a": ["1", "2"], "on": True},
        {"a": ["1", "2"], "on": ["yes"]},
        {"a": "1", "on": True},
        ["both", "both"],
        *["text", "p", True, False, True, True, "both"],
    ]


def test_switches_are_methods_too(lua):
    names = "js images private_mode webgl media_source indexeddb request_body response_body plugins html5_media http2"
    steps = "".join(
        f"""splash:set_{name}_enabled(true) see(splash.{name}_enabled)
        splash:set_{name}_enabled{{enabled=false}} see(not splash.{name}_enabled) """
        for name in names.split()
    )
    assert (
        lua(f"""local seen = require('treat').as_array{{}}
        local function see(value) seen[#seen + 1] = value end {steps}
        for _, on in ipairs{{1, '1'}} do for _, off in ipairs{{0, '0'}} do
          splash.images_enabled = on splash.images_enabled = nil see(splash.images_enabled)
          splash:set_images_enabled(off) splash:set_images_enabled(nil) see(not splash.images_enabled)
        end end
        splash:set_resource_timeout(3) see(splash.resource_timeout == 3)
        return seen""")
        == [True] * 31
    )


@pytest.mark.parametrize(
    ("how", "statuses"),
    [
        ("splash:set_images_enabled(false)", []),
        ("splash:on_request(function(r) if r.url:find('png') then r:abort() end end)", [0, 0]),
        ("splash:on_response_headers(function(r) if r.url:find('png') then r:abort() end end)", [404, 404]),
    ],
)
def test_an_image_that_is_off_or_aborted_leaves_white(lua, site, how, statuses):
    site["/"] = "<img src=a.png><img src=b.png width=50 height=50>"
    height, png, har = lua(f"""{how} assert(splash:go(args.url))
        return splash:evaljs('document.images[0].clientHeight'), splash:png(), splash:har()""")
    assert len(Image.open(io.BytesIO(b64decode(png))).getcolors()) == 1
    assert statuses or height == 0
    assert [entry["response"]["status"] for entry in har["log"]["entries"][1:]] == statuses


def test_a_binary_value_keeps_its_type(lua):
    got = lua.run("local treat = require('treat') return treat.as_binary(treat.as_binary('a', 'text/x-a'))")
    assert (got.body, got.headers["Content-Type"]) == (b"a", "text/x-a")


def test_headers_of_http_get_follow_redirects_but_logins_stay_at_their_origin(lua, site, make_site):
    other = make_site()
    site["/near"], site["/far"], other["/back"] = redirect("/"), redirect(other.url("/back")), redirect(site.url())
    near, far = lua("""local headers = {['x-MY'] = 'a', Authorization = 'b'}
        local function sent(path) return splash:http_get(args.url .. path, headers).request.headers end
        return sent('near'), sent('far')""")
    assert "Chrome" in near.pop("user-agent")
    assert (near, set(far)) == ({"x-MY": "a", "Authorization": "b"}, {"x-MY", "user-agent"})
    assert (other.hits[0].headers["Authorization"], "User-Agent" in other.hits[0].headers.keys()) == (None, True)  # noqa: SIM118


def test_content_without_a_base_has_no_address(lua, site):
    assert lua("""splash:go(args.url) splash:set_content('<p>a') local none = splash:url()
        splash:set_content{'<p>b', baseurl=args.url} return none, splash:url()""") == ["", site.url()]


def test_a_proxy_that_refuses_its_password_gives_the_page(lua, server, site):
    with HttpProxy(login=("me", "right")) as proxy:
        wrong = f"http://me:wrong@{proxy.address}"
        assert server.html(site.url(), proxy=wrong, http_method="POST", body="a=1").status == 200
        assert lua("return select(2, splash:go(args.url))", proxy=wrong) == "http407"
        by_script = f"r:set_proxy('127.0.0.1', {proxy.address.rpartition(':')[2]}, 'me', 'wrong')"
        assert lua(f"splash:on_request(function(r) {by_script} end) return select(2, splash:go(args.url))") == "http407"
    assert site.hits == []


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ("require('base64').encode(1)", "LUA_ERROR"),
        ("require('base64').decode('a')", "LUA_ERROR"),
        ("require('treat').as_binary({})", "LUA_ERROR"),
        ("require('treat').as_array(1)", "LUA_ERROR"),
        ("splash:on_response(1)", "LUA_ERROR"),
        ("splash:on_response_headers()", "LUA_ERROR"),
        ("splash:http_get(args.url).url = 'a'", "LUA_ERROR"),
        ("splash:select('body').on = function() end", "SPLASH_LUA_ERROR"),
        ("splash:wait_for('[')", "SPLASH_LUA_ERROR"),
    ],
)
def test_error_types(lua, call, kind):
    info = lua.error(f"\n{call}")
    assert (info["type"], info["line_number"]) == (kind, 2)


def test_an_error_that_is_raised_again_has_the_new_line_and_its_own_text(lua):
    info = lua.error(
        "local timer = splash:call_later(function() error('mine') end)\nsplash:wait(0.05)\ntimer:reraise()"
    )
    assert (info["type"], info["line_number"], info["error"]) == ("LUA_ERROR", 3, "mine")
    info = lua.error("""assert(splash:with_timeout(function()
        assert(splash:with_timeout(function() error('host:80: mine') end, 60)) end, 60))""")
    assert (info["line_number"], info["error"]) == (1, "host:80: mine")


def test_a_timer_that_runs_out_of_memory_fails_the_script(lua):
    info = lua.error("splash:call_later(function() local s = 'a' while true do s = s .. s end end) splash:wait(20)")
    assert (info["type"], "too much memory" in info["message"]) == ("LUA_ERROR", True)


def test_a_meta_refresh_waits_for_the_fraction_of_its_delay(lua, server, site):
    site["/next"] = "<p id=next>second"
    site["/"] = """<meta http-equiv=REFRESH content="0.99; URL='/next'"><p>first"""
    assert "first" in server.html(site.url(), wait=0.05).text
    assert lua("""splash:go(args.url) splash:wait(0.05) local first = splash:url()
        assert(splash:wait_for('#next')) return first, splash:url()""") == [site.url(), site.url("/next")]


@pytest.mark.parametrize(
    "page",
    [
        "<script>location = '/next'</script><p>first",
        "<body><p>first<script>location.replace('/next')</script>",
        "<body onload=\"location = '/next'\">first",
        pytest.param("<script>location = '/next'</script>" + "<p>first" * 3000, id="long"),
    ],
)
def test_with_no_wait_the_page_that_redirects_is_still_there(lua, site, page):
    site["/next"] = "second"
    assert lua.on(page, "return splash:url()") == site.url()


def test_frames_made_in_onload_are_loaded(server, site):
    site["/in"], site["/slow.js"] = "<script src=/slow.js></script>inner", lambda _: site.closing.wait(0.3) or ""
    site["/"] = (
        """<body onload="document.body.append(Object.assign(document.createElement('iframe'), {src: '/in'}))">"""
    )
    (frame,) = server.result(site.url(), iframes=1, html=1)["childFrames"]
    assert "inner" in frame["html"]


@pytest.mark.parametrize(("given", "sent"), [("a=1; huge={}; b=2", "a=1; b=2"), ("huge={}", None)])
def test_a_huge_cookie_is_not_sent(lua, site, given, sent):
    script = "assert(splash:go{args.url, headers=args.headers}) return #splash:history()"
    assert lua(script, headers={"Cookie": given.format("x" * 64000)}) == "1"
    assert site.hits[0].headers["Cookie"] == sent


def test_wait_for(lua, site):
    site["/gone"] = Answer("<script>setTimeout(() => location = 'http://127.0.0.1:25/', 100)</script>")
    assert lua.on(
        "<body><script>setTimeout(() => document.body.innerHTML = '<p id=late>', 200)</script>",
        """local found, never = splash:wait_for('#late'), {splash:wait_for{'#never', timeout=0.1}}
        splash.js_enabled = false
        local without_scripts = splash:wait_for('p')
        splash.js_enabled = true
        splash:go(args.url .. 'gone')
        return found, never[2], without_scripts, select(2, splash:wait_for('#never')):sub(1, 7)""",
    ) == [True, "timeout_over", True, "network"]
