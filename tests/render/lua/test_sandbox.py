"""What a script can reach and use up, and the flags that change it."""

import json
from pathlib import Path

import psutil
import pytest

from browser_crawler.render.lua.reference import updated
from tests.render.lua.conftest import Lua
from tests.render.server import RenderServer, until

_MODULES = {
    "tools.lua": """\ufeff-- 工具
        local Splash = require("splash")
        function Splash:shout(text) self:wait(0) return (text:gsub("a", "é")) .. os.date("!%Y", 0) end
        return {fail = function() error("broken") end}""",
    "private.lua": "return {}",
}
_HOG = "local s = 'a' for _ = 1, 12 do s = s .. s end s:find('.-.-.-.-.-b')"


def script_processes(server):
    return [child for child in psutil.Process(server.process.pid).children() if "lua" in child.cmdline()[-1]]


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def package_path(workspace):
    for name, text in _MODULES.items():
        (workspace.home / name).write_bytes(text.encode())
    return f"--lua-package-path=nowhere/?.lua;{workspace.home / '?.lua'}"


def test_the_globals(lua):
    names = lua("""
        local function keys(t) local all = {} for key in pairs(t) do all[#all + 1] = key end return table.concat(all,
          ' ') end
        return keys(_ENV), keys(string), keys(table), keys(os), math.pow(2, 3), ('x').rep, string.gsub,
          ('x'):upper()""")
    assert [" ".join(sorted(text.split())) for text in names[:4]] == [
        "assert error ipairs main math next os pairs pcall print require select string "
        "table tonumber tostring type xpcall",
        "byte char find format len lower reverse sub upper",
        "concat insert pack remove unpack",
        "clock difftime time",
    ]
    assert names[4:] == [8, None, None, "X"]
    lua.complaints({f"require('{name}')": "not found" for name in ("os", "python", "splash", "_G")})


def test_nothing_is_left_for_the_next_script(lua):
    first = lua("left = 1 string.upper, require('json').encode = nil math.randomseed(1) return math.random()")
    lua("math.randomseed(1)")
    after = lua("return left, ('a'):upper(), require('json').encode(1), math.random()")
    assert after[:3] == [None, "A", "1"]
    assert after[3] != float(first)


@pytest.mark.parametrize(
    ("source", "kind", "fragment"),
    [
        (
            "function main()\nwhile true do pcall(function() while true do end end) end end",
            "LUA_ERROR",
            ":2: script uses too much CPU",
        ),
        ("while true do end", "LUA_INIT_ERROR", "script uses too much CPU"),
        ("function main(s) s:call_later(function() repeat until nil end) s:wait(9) end", "LUA_ERROR", "too much CPU"),
        ("function main() s = 'a' while true do s = s .. s end end", "LUA_ERROR", "script uses too much memory"),
        (
            "function main() t = 'a' for _ = 1, 20 do t = t .. t end for _ = 1, 50 do t = {t, t} end return t end",
            "LUA_CONVERT_ERROR",
            "too much memory",
        ),
    ],
)
def test_limits(server, source, kind, fragment):
    info = server.post("execute", lua_source=source).error(400, "ScriptError")
    assert (info["type"], fragment in info["message"]) == (kind, True), info


def test_a_slow_pattern_is_stopped_while_others_carry_on(server, lua):
    slow = server.begin(
        "POST", "/run", json.dumps({"lua_source": _HOG, "timeout": 90}), {"Content-Type": "application/json"}
    )
    assert (
        lua("local n = 0 local function f(x) return x + 1 end for _ = 1, 1e6 do n = f(n) end return 'served'")
        == "served"
    )
    assert "script uses too much CPU" in server.finish(slow).error(400, "ScriptError")["message"]


def test_the_timeout_ends_a_script(lua):
    assert lua.run("splash:wait(60)", timeout=0.5).error(504, "GlobalTimeoutError")["timeout"] == 0.5


def test_modules_and_the_address_guard_and_a_killed_server(workspace, site):
    flags = package_path(workspace), "--lua-sandbox-allowed-modules=tools;absent"
    with RenderServer(workspace, *flags) as server:
        lua = Lua(server, site)
        assert lua("require('tools') return splash:shout('banana')") == "bénéné1970"
        assert lua.error("require('tools').fail()")["message"] == "Lua error: tools:4: broken"
        for name in ("private", "absent"):
            info = lua.error(f"\nrequire('{name}')")
            assert ("not found" in info["message"], ".lua" in info["message"], info["line_number"]) == (True, False, 2)
        assert lua(
            """
            local results = {select(2, splash:go(args.url)), splash:http_get(args.url).status,
              (splash:autoload(args.url))}
            splash:on_request(function(request) request:set_url(args.url) end)
            results.moved = select(2, splash:go(args.url .. 'other'))
            splash:on_request(function(request) request:set_proxy('127.0.0.1', args.port) end)
            results.proxied = select(2, splash:go(args.url))
            return results""",
            port=site.port,
        ) == {"1": "network99", "2": 0, "moved": "network99", "proxied": "network99"}
        assert "--allow-network" in lua.error("assert(splash:go(args.url))")["hint"]
        assert site.hits == []

        stuck = server.begin(
            "POST", "/run", json.dumps({"lua_source": f"print('begun') {_HOG}"}), {"Content-Type": "application/json"}
        )
        until(lambda: "print: 'begun'" in server.log)
        children = script_processes(server)
        server.process.kill()
        until(lambda: not any(map(alive, children)))
        stuck.close()
        assert children


def test_without_the_sandbox(workspace, site, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "secret")
    with RenderServer(workspace, package_path(workspace), "--disable-lua-sandbox", "--disable-private-mode") as server:
        lua = Lua(server, site)
        assert lua("""
            for _ = 1, 2e7 do end
            io.stdout:write('noise') io.stdout:flush() getmetatable('').__add = print
            return ('a'):rep(2), _VERSION, os.getenv('SOME_TOKEN'), python, require('private'),
              splash.private_mode_enabled
        """) == ["aa", "Lua 5.2", None, None, {}, False]
        assert lua("return getmetatable('').__add") == "None"
        assert "thread objects are not allowed" in lua.error("return coroutine.create(print)")["message"]
        assert "has ended" in lua.error("os.exit()")["message"]


def test_the_manual_lists_every_member():
    manual = (Path(__file__).parents[3] / "docs" / "lua.md").read_text(encoding="utf-8")
    assert updated(manual) == manual, "run: python -m browser_crawler.render.lua.reference docs/lua.md"
    assert "`:wait(time, cancel_on_redirect=false, cancel_on_error=true)` †" in manual
