import asyncio
import json
import subprocess
import sys
import time

import pytest

from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.observer import Observer
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.kinds import KINDS
from browser_crawler.login.saving import log_in
from tests.command import bc, bc_command
from tests.crawling.club import (
    FORM,
    IN_DATABASE,
    LIST,
    MEMBERS_LIST,
    TOKEN,
    give_login,
    members_only,
    sid,
    write_source,
)
from tests.display import display  # noqa: F401
from tests.proxies import SocksProxy
from tests.website import Answer

pytestmark = pytest.mark.usefixtures("display", "database")

STORE = f"""<script type="module">{IN_DATABASE}
  await new Promise((done) => {{ onmessage = done; open("http://id.test:" + location.port + "/third-party") }});
  await fetch("/session", {{method: "POST"}});
  localStorage.token = sessionStorage.token = "{TOKEN}";
  await inDatabase((keys) => keys.put("{TOKEN}", "token"));
  location = "/";
</script>"""
# The list shows only if the login is in all four places.
DEMAND = f"""<body><script type="module">{IN_DATABASE}
  const tokens = [localStorage.token, sessionStorage.token, await inDatabase((keys) => keys.get("token"))];
  document.body.innerHTML = tokens.every((token) => token === "{TOKEN}") ? `{MEMBERS_LIST}` : `{FORM}`;
</script>"""


class User(Observer):
    """Does something with the window once the site has been asked for /ready."""

    def __init__(self, site, act):
        self._site, self._act, self._task = site, act, None

    async def context_opened(self, source_name, context):
        async def act():
            while not self._site.hits_on("/ready"):
                await asyncio.sleep(0.02)
            await self._act(context)

        self._task = self._task or asyncio.create_task(act())


async def log_in_as(user, workspace, source, told=None):
    said = []
    async with Engine(workspace, KINDS, headed=True, observer=user) as screen, Engine(workspace, KINDS) as engine:
        await log_in(screen, engine, source, None, told or asyncio.Event(), said.append)
    return "\n".join(said)


async def test_a_login_by_pop_up_through_the_proxy_survives_in_every_store(workspace, site):
    site["/enter"] = STORE
    site["/third-party"] = '<img src="/code.png" onerror="opener.postMessage(1, `*`); window.close()">'
    site["/session"] = Answer(headers={"Set-Cookie": f"sid={TOKEN}; HttpOnly"})
    site["/"] = lambda hit: DEMAND if sid(hit) == TOKEN else Answer(FORM, 401)
    with SocksProxy(dict.fromkeys(["club.test", "id.test"], ("127.0.0.1", site.port)), ("me", "p@ss")) as proxy:
        proxy.write_profile(workspace, "default")
        club = f"http://club.test:{site.port}"
        source = write_source(workspace, club, 'login.check = ".avatar"', via="page")
        done = bc(workspace, "login", "club", "--url", f"{club}/enter")
        assert (done.returncode, "Logged in" in done.stderr) == (0, True), done.stderr
        assert workspace.login_file("club").stat().st_mode & 0o777 == 0o600
        async with Engine(workspace, KINDS) as engine:
            assert [(await engine.crawl(source)).found for _ in range(2)] == [1, 1]
    assert len({(hit.headers["User-Agent"], hit.headers["Accept-Language"]) for hit in site.hits}) == 1


async def test_quitting_the_browser_keeps_the_login(workspace, site):
    script = f"<script>sessionStorage.token = '{TOKEN}'; setTimeout(() => fetch('/ready'), 1000)</script>"
    site["/enter"], site["/"] = Answer(script, headers={"Set-Cookie": f"sid={TOKEN}"}), members_only
    source = write_source(workspace, site.url(), f'login.url = "{site.url("/enter")}"')
    assert "Logged in" in await log_in_as(User(site, lambda context: context.browser.close()), workspace, source)
    [origin] = json.loads(workspace.login_file("club").read_text())["origins"]
    assert origin["sessionStorage"] == [{"name": "token", "value": TOKEN}]


async def test_giving_up_leaves_the_good_login_even_where_the_list_is_open_to_all(workspace, site):
    site["/enter"] = Answer('Log in <img src="/ready">', headers={"Set-Cookie": "sid=anonymous"})
    site["/"] = LIST
    source, good = write_source(workspace, site.url(), f'login.url = "{site.url("/enter")}"'), give_login(workspace)
    with pytest.raises(CrawlerError, match="never left the login page"):
        await log_in_as(User(site, lambda context: context.pages[0].close()), workspace, source)
    assert workspace.login_file("club").read_bytes() == good


def test_enter_ends_the_wait(workspace, site):
    site["/"] = "Log in"
    write_source(workspace, site.url())
    done = bc(workspace, "login", "club", stdin="\n")
    assert (done.returncode, "nobody logged in" in done.stderr) == (1, True), done.stderr
    assert not workspace.login_file("club").exists()


def test_a_site_can_be_logged_in_to_before_it_is_a_source(workspace, site):
    welcome = Answer(f"{FORM}<script>fetch('/ready')</script>", 401, {"Set-Cookie": f"sid={TOKEN}"})
    site["/"] = lambda hit: MEMBERS_LIST if sid(hit) == TOKEN else welcome
    command = bc_command(workspace, "login", "new", "--url", site.url())
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as login:
        while not site.hits_on("/ready") and login.poll() is None:
            time.sleep(0.02)
        said = login.communicate("\n")[1]
    assert TOKEN in workspace.login_file("new").read_text(), said


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
async def test_with_no_display_the_message_names_import(workspace, site, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(UsageError, match="bc login club --import FILE"):
        await log_in_as(Observer(), workspace, write_source(workspace, site.url()))
