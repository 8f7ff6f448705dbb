"""`bc crawl --headed` on a screen, and `--trace`."""

import json
import os
import stat
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import closing
from zipfile import ZipFile

import pytest

from browser_crawler.crawling.engine import Engine
from browser_crawler.debug.tracing import Tracer
from browser_crawler.kinds import KINDS
from tests import crawling
from tests.command import bc, bc_command
from tests.debug.pages import list_page, write_source
from tests.display import display  # noqa: F401
from tests.proxies import HttpProxy
from tests.website import Answer


@pytest.mark.usefixtures("display")
def test_a_selector_is_fixed_in_the_window(workspace, site):
    # The crawl waits for the list until the test lets the page add a useless row.
    remarked = threading.Event()
    late = "<script>fetch('/slow').then(() => document.body.innerHTML += '<p class=item><a>Advert</a>')</script>"
    site["/"], site["/slow"] = list_page(row="post") + late, lambda hit: remarked.wait(60)
    write_source(workspace, site.url())
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"\n")  # Too early to count.
    command = bc_command(workspace, "crawl", "news", "--headed")
    with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE, encoding="utf-8") as crawl:

        def hear(text):
            return next(line for line in crawl.stderr if text in line)

        try:
            hear("`.item` matches nothing so far")
            remarked.set()
            assert "by itself" not in hear("To go on")
            write_source(workspace, site.url(), ".post")
            hear("Fixed: 10 items")
            os.write(keyboard, b"\n")
            assert "run `bc crawl news`" in crawl.stderr.read().splitlines()[-1]
            assert crawl.wait() == 1
        finally:
            crawl.terminate()
            os.close(keyboard)
            os.close(terminal)
    assert len(site.hits_on("/")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a screen.")
def test_pause_needs_a_display(workspace, site):
    write_source(workspace, site.url())
    done = bc(workspace, "crawl", "news", "--pause", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert done.returncode == 2 and "xvfb-run" in done.stderr


def test_a_trace_is_private_and_has_no_secrets(workspace, site):
    secrets = {name: f"{name}-0f3a9c77e1" for name in ("env", "saved", "stored", "rotated", "fresh", "jwt", "header")}
    cookies = [f"sid={secrets['fresh']}; HttpOnly", "pin=zq9x7"]
    site["/token"] = Answer({"data": {"jwt": secrets["jwt"]}}, headers={"Set-Cookie": f"sid={secrets['rotated']}"})
    script = f"<script>fetch('/api', {{headers: {{'X-Csrf-Token': '{secrets['header']}'}}}})</script>"
    site["/"] = Answer(
        list_page() + f"<p>{secrets['saved']} {secrets['stored']}" + script, headers={"Set-Cookie": cookies}
    )
    route = f"""headers = {{ X-Client = "${{KEY}}" }}
        [routes.token]
        url = '{site.url("/token")}'
        select = "data.jwt"
        basic_auth = ["me", "${{KEY}}"]
        form = {{ k = "${{KEY}}" }}"""
    write_source(workspace, site.url("/?t={token}"), route=route)
    login = workspace.login_file("news")
    login.parent.mkdir()
    cookie = {"name": "sid", "value": secrets["saved"], "domain": "127.0.0.1", "path": "/"}
    store = {"origin": site.origin, "localStorage": [{"name": "me", "value": secrets["stored"]}]}
    login.write_text(json.dumps({"cookies": [cookie], "origins": [store]}))
    old = workspace.data / "traces" / "2001-01-01-000000-news.zip"
    old.parent.mkdir(parents=True)
    old.touch()

    secrets["proxy"] = "proxy-5be1d2"
    with closing(HttpProxy(login=("me", secrets["proxy"]))) as proxy:
        env = {"KEY": secrets["env"], "ALL_PROXY": proxy.url}
        done = bc(workspace, "crawl", "news", "--trace", env=env)

    [path] = old.parent.iterdir()
    assert done.returncode == 0 and path != old and "show-trace" in done.stderr and str(path) in done.stderr
    assert site.hits_on("/")[0].query["t"] == secrets["jwt"]
    assert sys.platform == "win32" or stat.S_IMODE(path.stat().st_mode) == 0o600
    with ZipFile(path) as trace:
        whole = b"".join(map(trace.read, trace.namelist()))
        events = [json.loads(line) for line in trace.read("trace.trace").splitlines()]
    encoded = [b64encode(f"{lead}{secrets['env']}".encode()).decode() for lead in ("me:", "k=")]
    assert [secret for secret in (*secrets.values(), *encoded, "zq9x7") if secret.encode() in whole] == []
    assert proxy.asked and b'"password"' not in whole and site.url("/token").encode() in whole
    assert any(event["type"] == "frame-snapshot" and "Story 9" in str(event) for event in events)


async def test_a_crawls_second_trace_lacks_the_token_that_its_first_fetched(database, workspace, site, monkeypatch):
    monkeypatch.setattr("browser_crawler.browser.session.LOADS_PER_CONTEXT", 3)
    monkeypatch.setattr("browser_crawler.browser.session._REQUESTS_PER_LOAD", 1)
    site["/token"] = {"v": "q8Zr4Lw0Xy77Pp"}
    site["/"] = lambda hit: crawling.entries([hit.query["p"]])
    more = f'pages = 3\ntoken = {{ url = "{site.url("/token")}", select = "v" }}'
    source = crawling.write_source(workspace, crawling.api(site.url("/?p={page}&t={token}"), more))
    tracer = Tracer(workspace, [source], print)
    engine = Engine(workspace, KINDS, observer=tracer)
    try:
        assert (await engine.crawl(source)).found == 3
    finally:
        await engine.close()
    assert len(tracer.saved) == 2
    for path in tracer.saved:
        with ZipFile(path) as trace:
            whole = b"".join(map(trace.read, trace.namelist()))
        assert b"t=***" in whole and b"q8Zr4Lw0Xy77Pp" not in whole
