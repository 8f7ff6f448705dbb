"""examples/scrapy_middleware.py, under the newest Scrapy."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.proxies import HttpProxy
from tests.render.server import LOOPBACK, RenderServer
from tests.website import Answer, redirect

NEWEST = Path(sys.prefix) / "newest-scrapy"


@pytest.mark.skipif(not NEWEST.is_dir(), reason="needs the newest Scrapy, which `install.sh test` installs")
def test_a_spider_gets_rendered_pages(workspace, site):
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site["/moved"], site["/proxied"] = redirect("/drawn"), "<p>proxied"
    site["/drawn"] = "<body><script>setTimeout(() => document.body.innerHTML = '<' + 'p>标题', 50)</script>"
    site["/form"] = lambda hit: f"<p>{hit.method} {hit.body.decode()}"
    site["/missing"] = Answer("<p>gone", 404)
    site["/flaky"] = lambda hit: Answer("<p>back", 200 if len(site.hits_on("/flaky")) > 1 else 500)
    with RenderServer(workspace, LOOPBACK, "--auth=me:secret") as server, HttpProxy(login=("me", "p@ss")) as proxy:
        addresses = server.origin, f"http://localhost:{site.port}", f"http://me:p%40ss@127.0.0.1:{proxy.port}"
        done = subprocess.run(
            [sys.executable, "-m", "tests.render.newest_spider", *addresses],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONPATH": str(NEWEST)},
            capture_output=True,
            text=True,
            timeout=200,
        )
    seen = dict(map(json.loads, done.stdout.splitlines()))
    assert seen.pop("version", []) >= [2, 19], done.stderr
    assert seen == {
        "/moved": [200, "/drawn", "标题", True],
        "/drawn?plain": [200, "/drawn?plain", None, False],
        "/form": [200, "/form", "POST q=中", False],
        "/missing": [404, "/missing", "gone", False],
        "/flaky": [200, "/flaky", "back", False],
        "/proxied": [200, "/proxied", "proxied", False],
        "/form?wrong": [400, "/form?wrong", "BadOption", False],
        "/form?page": [200, "/form?page", "GET ", False],
        "/form?text": [200, "/form?text", "text", False],
    }, done.stderr
    assert "/form?wrong was not rendered" in done.stderr
    assert "Deprecat" not in done.stderr
    assert proxy.asked
    assert not site.hits_on("/private")
    sent = site.hits_on("/moved")[0].headers
    assert (sent["User-Agent"], sent["Cookie"]) == ("shop-spider", "user=me")
    assert not any("authorization" in name.lower() for hit in site.hits for name in hit.headers)
