"""Requests beside the page, callbacks and cookies."""

from base64 import b64encode

from tests.proxies import HttpProxy, SocksProxy, closed_port
from tests.website import Answer, redirect


def test_http_get_and_post(lua, site):
    site["/data"] = Answer(b"\xff\x00", headers={"Content-Type": "a/b", "Set-Cookie": "k=v"})
    site["/hop"] = redirect("/data")
    assert lua.on(
        "page",
        """
        local got = splash:http_post{args.url .. 'hop', body='a=1', headers={X = 'y'}}
        local hop, dead = splash:http_get{args.url .. 'hop', follow_redirects=false}, splash:http_get(args.dead)
        return got.url, got.status, got.ok, got.headers['CONTENT-type'], got.body, got.info.content.text,
          got.request.method,
          hop.status, dead.status, dead.ok, splash:url(), splash:evaljs('document.cookie'), #splash:har().log.entries
    """,
        dead=f"http://127.0.0.1:{closed_port()}/",
    ) == [site.url("/data"), 200, True, "a/b", "/wA=", "/wA=", "GET", 302, 0, False, site.url(), "k=v", 5]
    post, get = site.hits_on("/hop")
    assert (post.body, post.headers["X"], get.headers["Cookie"]) == (b"a=1", "y", "k=v")


def test_on_request_sees_and_changes_every_hop(lua, site):
    site["/hop"], site["/new.js"] = redirect("/"), "document.title = 'replaced'"
    site["/"] = "<script src=/old.js></script><script src=/ad.js></script>"
    seen, title, late, refusal = lua("""
        local seen = {}
        splash:on_request(function(request) _, refusal = pcall(splash.wait, splash, 0) error('ignored') end)
        splash:on_request(function(request)
          kept, seen[request.url:sub(#args.url)] = request,
            request.method .. ' ' .. #request.headers['user-AGENT']:sub(1, 1)
          request:set_header('X-Url', request.info.url)
          request:set_http2_enabled(false)
          if request.url:find('old') then request:set_url(args.url .. 'new.js') end
          if request.url:find('ad.js') then request.abort(request) end
        end)
        assert(splash:go(args.url .. 'hop'))
        local title = splash:evaljs('document.title')
        splash:on_request_reset() splash:http_get(args.url .. 'unseen')
        return seen, title, select(2, pcall(kept.abort, kept)), refusal""")
    assert (seen, title) == (dict.fromkeys(("/hop", "/", "/old.js", "/ad.js"), "GET 1"), "replaced")
    assert ("request is used outside a callback" in late, "can't be used in an on_request" in refusal) == (True, True)
    assert lua.paths == ["/hop", "/", "/new.js", "/unseen"]
    assert site.hits[1].headers["X-Url"] == site.url()


def test_callbacks_run_inside_a_call_that_waits_for_them(lua, site):
    site["/real"], site["/next"] = "answer", "<p>next"
    assert lua.on(
        "page",
        """
        splash:on_request(function(request)
          if request.url:find('asked') then request:set_url(args.url .. 'real') end
          if request.url:find('next') then _, refusal = pcall(splash.html, splash) end
        end)
        local text = splash:evaljs('x = new XMLHttpRequest(); x.open("GET", "/asked", false); x.send(); x.responseText')
        splash:wait(0) splash:runjs('location = "/next"')
        repeat until splash:html():find('next')
        return text, refusal ~= nil""",
    ) == ["answer", True]


def test_many_requests_at_once(lua):
    page = "".join(f"<img src=/{number}>" for number in range(60))
    lua.site["/"] = page
    assert (
        lua("""local asked, done = 0, 0
        splash:on_request(function() splash:get_cookies() asked = asked + 1 end)
        splash:on_response(function() done = done + 1 end)
        assert(splash:go(args.url)) repeat splash:wait(0.01) until done == 61 return asked""")
        == "61"
    )


def test_response_callbacks(lua, site):
    site["/"], site["/a.js"], site["/big"] = "<script src=/a.js></script>", "//a", Answer("x", headers={"X-Big": "1"})
    bodies, reason, late = lua("""
        local bodies = {}
        splash:on_request(function(request) if request.url:find('a.js') then request:enable_response_body() end end)
        splash:on_response_headers(function(response) kept = response if response.headers['x-big']
          then response:abort() end end)
        splash:on_response(function(response) bodies[response.request.url:sub(#args.url)] = response.body or
          response.status end)
        assert(splash:go(args.url))
        splash:on_response_reset()
        return bodies, select(2, splash:go(args.url .. 'big')), select(2, pcall(kept.abort, kept))""")
    assert (bodies, reason) == ({"/": 200, "/a.js": b64encode(b"//a").decode()}, "render_error")
    assert "response is used outside a callback" in late


def test_bodies_in_har(lua):
    entry = lua("""splash.request_body_enabled, splash.response_body_enabled = true, true
        splash:go{args.url, http_method='POST', body='a=1'} return splash:har().log.entries[1]""")
    assert (entry["request"]["postData"]["text"], entry["response"]["content"]["encoding"]) == ("a=1", "base64")


def test_timeouts_of_requests(lua, site):
    site["/slow"] = site.hang
    assert lua("""
        splash.resource_timeout = 0.1
        local _, first = splash:go(args.url .. 'slow')
        splash.resource_timeout = nil
        splash:on_request(function(request) request:set_timeout(0.1) end)
        return first, select(2, splash:go(args.url .. 'slow')), splash.resource_timeout""") == [
        "render_error",
        "render_error",
        0,
    ]


def test_a_proxy_for_each_request(lua, site):
    site["/"], site["/a.js"] = "<script src=/a.js></script><img src=/direct>", ""
    with HttpProxy(login=("u", "p")) as http, SocksProxy() as socks:
        lua(
            """splash:on_request(function(request)
              if request.url == args.url then request:set_proxy{'127.0.0.1', args.http, username='u', password='p'} end
              if request.url:find('a.js') then request:set_proxy{host='localhost', port=args.socks, type='socks5'} end
            end)
            assert(splash:go(args.url))""",
            http=http.proxy.port,
            socks=socks.proxy.port,
        )
        assert (len(http.asked), len(socks.asked), len(lua.paths)) == (1, 1, 3)


def test_cookies_come_back_as_given(lua, site):
    plain = {"path": "/", "domain": "127.0.0.1", "httpOnly": False, "secure": False}
    given = [
        {**plain, "name": "sent", "value": "1", "expires": "2999-01-01T00:00:00Z"},
        {**plain, "name": "expired", "value": "1", "expires": "2001-01-01T00:00:00Z"},
        {**plain, "name": "huge", "value": "x" * 64000},
        {**plain, "name": "homeless", "value": "a;b", "domain": "", "path": ""},
        {**plain, "name": "other", "value": "1", "domain": ".other.test", "secure": True},
        {**plain, "name": "changed", "value": "old"},
        {**plain, "name": "removed", "value": "1"},
    ]
    site["/"] = Answer("page", headers={"Set-Cookie": ["changed=new", "removed=; Max-Age=0", "fresh=1; HttpOnly"]})
    before, after, *counts = lua(
        """
        splash:add_cookie('replaced', '1', '/', '127.0.0.1') splash:init_cookies(args.cookies)
        local before = splash:get_cookies()
        assert(splash:go(args.url))
        local after = splash:get_cookies()
        splash:add_cookie{'sent', '2', domain='other.test'}
        return before, after, splash:delete_cookies{url='https://a.other.test/'}, splash:delete_cookies('sent'),
          splash:delete_cookies('fresh', args.url), splash:clear_cookies(), splash:get_cookies()""",
        cookies=given,
    )
    assert before == given
    assert after == [
        *given[:5],
        given[5] | {"value": "new"},
        {**plain, "name": "fresh", "value": "1", "httpOnly": True},
    ]
    assert (counts, site.hits[0].headers["Cookie"]) == ([1, 2, 1, 4, []], "sent=1; changed=old; removed=1")
