import json
import sys
from datetime import timedelta

import pytest

from browser_crawler.browser.logins import load_login
from browser_crawler.clock import utc_now
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.routes import route_cooldowns
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.kinds import KINDS
from browser_crawler.login.saving import import_login, remove_login
from browser_crawler.store.throttle import active_cooldown, start_cooldown
from tests.command import bc
from tests.crawling.club import LIST, TOKEN, cookie, give_login, members_only, sid, write_source
from tests.proxies import HttpProxy, closed_port
from tests.website import Answer


@pytest.fixture
async def run(workspace, database, tmp_path):
    """Imports a file's content, and returns what was said."""
    async with Engine(workspace, KINDS, backoff=0) as engine:

        async def run(source, content):
            said = []
            (tmp_path / "export.json").write_text(json.dumps(content))
            await import_login(engine, source, tmp_path / "export.json", said.append)
            return "\n".join(said)

        yield run


def saved_values(workspace):
    return [cookie["value"] for cookie in load_login(workspace.login_file("club"))["cookies"]]


def test_a_whole_browsers_export_leaves_only_this_sites_good_cookies(workspace, database, site, tmp_path):
    site["/"] = members_only
    write_source(workspace, site.url())
    start_cooldown(route_cooldowns("club") + "1", utc_now() + timedelta(hours=1), "a challenge")
    lines = [
        f"#HttpOnly_127.0.0.1 FALSE / FALSE 0 sid {TOKEN}",
        ".bank.test TRUE / TRUE 0 sid bank-secret",
        "127.0.0.1 FALSE / FALSE 5 old stale-secret",
        f"127.0.0.1 FALSE / FALSE 0 huge {'x' * 5000}",
    ]
    (tmp_path / "cookies.txt").write_text("\n".join(lines))
    done = bc(workspace, "login", "club", "--import", tmp_path / "cookies.txt")
    path = workspace.login_file("club")
    assert (done.returncode, done.stdout.strip()) == (0, str(path))
    assert "1 of other sites, 1 expired, 1 repeated or refused" in done.stderr
    assert "Logged in" in done.stderr
    assert TOKEN not in done.stderr
    assert saved_values(workspace) == [TOKEN]
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600
    assert not active_cooldown(route_cooldowns("club") + "1", utc_now())
    assert not list(workspace.failures.glob("*"))
    assert bc(workspace, "login", "club", "--remove").returncode == 0
    assert not path.exists()


async def test_a_useless_file_leaves_the_good_login(run, workspace, site):
    site["/"] = members_only
    source, good = write_source(workspace, site.url()), give_login(workspace)
    for content, error, told in [
        ([cookie(domain="other.test")], UsageError, "nothing for 127.0.0.1"),
        ([cookie(expires=5)], UsageError, "has expired"),
        ([cookie("a;\n")], UsageError, "refuses every cookie"),
        ({"origins": [{"origin": site.origin, "indexedDB": [1]}]}, UsageError, "can't load"),
        ([cookie("logged-out")], CrawlerError, "did not work: the site asks for a login"),
    ]:
        with pytest.raises(error, match=told):
            await run(source, content)
        assert workspace.login_file("club").read_bytes() == good


async def test_an_unproven_login_loses_nothing(run, workspace, site):
    source = write_source(workspace, f"http://127.0.0.1:{closed_port()}/")
    assert "unproven" in await run(source, [cookie()])
    with pytest.raises(CrawlerError, match="stays as it is"):
        await run(source, [cookie("another")])
    assert saved_values(workspace) == [TOKEN]

    site["/"] = LIST
    assert "kept as club.json.1" in await run(write_source(workspace, site.url()), [cookie("another")])
    assert saved_values(workspace) == ["another"]
    folder = workspace.login_file("club").parent
    assert TOKEN in (folder / "club.json.1").read_text()
    assert remove_login(workspace, "club")
    assert not list(folder.iterdir())


async def test_the_proof_keeps_a_changed_cookie_and_its_proxy_of_the_pool(run, workspace, site):
    site["/"] = lambda hit: Answer(LIST, headers={"Set-Cookie": "sid=turned"}) if sid(hit) else Answer("", 403)
    hosts = {"club.test": ("127.0.0.1", site.port)}
    with HttpProxy(hosts) as first, HttpProxy(hosts) as second:
        workspace.profiles.mkdir()
        (workspace.profiles / "default.ini").write_text(
            f"[pool]\ntype = list\npages = 1\nproxies =\n  {first.url}\n  {second.url}\n"
        )
        source = write_source(workspace, f"http://club.test:{site.port}/")
        assert "Logged in" in await run(source, [cookie(domain="club.test")])
        async with Engine(workspace, KINDS) as engine:
            assert (await engine.crawl(source)).found == 1
    assert [sid(hit) for hit in site.hits] == [TOKEN, None, "turned"]
    assert sorted([len(first.asked), len(second.asked)]) == [0, 3]
