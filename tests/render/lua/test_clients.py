"""A real client: a Scrapy spider that sends Lua."""

import json
import subprocess
import sys
from pathlib import Path

from tests.render.server import LOOPBACK, RenderServer
from tests.website import Answer

_FEED = """<ul></ul><script>
  const more = async () => {
    const list = document.querySelector('ul');
    if (list.children.length === 12) return document.body.id = 'end';
    list.innerHTML += await (await fetch('/more')).text();
    addEventListener('scroll', more, {once: true});
  };
  more();
</script>"""
_SEARCH = """<div id=logo style='width:10px;height:5px;background:red'></div><link rel=stylesheet href=a.css>
  <a href=/a>One</a><form action=/found><input name=q><input type=checkbox name=exact><button>Go</button></form>"""


def test_a_scrapy_spider(workspace, site):
    site["/login"] = lambda hit: Answer("in", headers={"Set-Cookie": f"{hit.body.decode()}; HttpOnly; Max-Age=999"})
    site["/account"] = lambda hit: f"<p>{hit.headers['Cookie']}"
    site["/search"], site["/found"] = _SEARCH, lambda hit: f"<p id=found>{hit.query['q']} {hit.query['exact']}"
    site["/feed"], site["/more"] = _FEED, "<li style='height:400px'>item</li>" * 3
    with RenderServer(workspace, LOOPBACK) as first:
        command = [sys.executable, "-m", "tests.render.lua.spider", first.origin, site.origin]
        pipe = subprocess.PIPE
        spider = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=Path(__file__).parents[3])
        lines = [spider.stdout.readline() for _ in range(2)]
    with spider, RenderServer(workspace, LOOPBACK, "--port", first.port):
        spider.stdin.write("\n")
        spider.stdin.close()
        lines += spider.stdout.readlines()
    assert max(len(str(hit.headers)) for hit in site.hits) < 8000  # Real sites hang up on more.
    assert dict(map(json.loads, lines)) == {
        "account": {"text": "user=me", "jar": ["huge", "plain", "user"]},
        "cached": {"loaded": True},
        "restarted": {"text": "user=me", "expired": 1},
        "form": {"text": "中文 on"},
        "feed": {"items": 12},
        "missing": {"status": 404},
        "logo": {"colours": [[50, [255, 0, 0, 255]]]},
    }
