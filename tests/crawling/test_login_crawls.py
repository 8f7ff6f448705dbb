"""What a crawl does with a saved login."""

from pathlib import Path

import pytest

from browser_crawler.browser.logins import save_login
from browser_crawler.crawling.engine import Engine
from browser_crawler.errors import Outcome
from browser_crawler.kinds import KINDS
from tests.crawling.club import FORM, LIST, TOKEN, cookie, give_login, members_only, sid, write_source
from tests.website import Answer, redirect


@pytest.fixture
async def engine(workspace, database):
    async with Engine(workspace, KINDS, backoff=0) as engine:
        yield engine


async def test_each_channel_keeps_its_own_changing_cookie(engine, workspace, site):
    site["/"] = lambda hit: Answer(LIST, headers={"Set-Cookie": f"sid={sid(hit)}x; HttpOnly"})
    tab = write_source(workspace, site.url(), name="tab", via="page")
    call = write_source(workspace, site.url(), name="call")
    stranger = write_source(workspace, site.url(), name="stranger")
    give_login(workspace, "a", "tab")
    give_login(workspace, "b", "call")
    for source in (tab, call, stranger) * 2:
        assert (await engine.crawl(source)).outcome is Outcome.OK
    assert [sid(hit) for hit in site.hits_on("/")] == ["a", "b", None, "ax", "bx", None]
    assert not workspace.login_file("stranger").exists()


async def test_a_logged_out_run_never_overwrites_the_login(engine, workspace, site):
    anonymous = {"Set-Cookie": "sid=anonymous-visitor"}
    site["/cleared"] = Answer(LIST, headers={"Set-Cookie": "sid=; Max-Age=0"})
    site["/form"] = site["/signin"] = Answer(FORM, headers=anonymous)
    site["/redirect"] = redirect("/signin")
    site["/replaced"] = Answer(LIST, headers=anonymous)
    good = give_login(workspace)
    for path, more in [("/cleared", ""), ("/form", ""), ("/redirect", ""), ("/replaced", 'login.check = ".avatar"')]:
        result = await engine.crawl(write_source(workspace, site.url(path), more))
        assert workspace.login_file("club").read_bytes() == good, path
        if path != "/cleared":
            assert result.outcome is Outcome.LOGIN
            assert "`bc login club`" in result.message


@pytest.mark.parametrize("via", ["request", "page"])
async def test_a_guests_cookie_does_not_replace_the_login(engine, workspace, site, via):
    site["/"] = Answer(LIST, headers={"Set-Cookie": "sid=anonymous-visitor"})
    good = give_login(workspace)
    result = await engine.crawl(write_source(workspace, site.url(), via=via))
    assert workspace.login_file("club").read_bytes() == good
    assert result.outcome is Outcome.OK and "may be a guest's" in result.message


async def test_a_cookie_that_works_once_is_followed_and_the_old_login_is_kept(engine, workspace, site):
    valid = [TOKEN]

    def page(hit):
        if sid(hit) != valid[-1]:
            return Answer(FORM, 401, {"Set-Cookie": "sid=anonymous-visitor"})
        valid.append(f"{TOKEN}-{len(valid)}")
        return Answer(LIST, headers={"Set-Cookie": f"sid={valid[-1]}"})

    site["/"] = page
    source, path = write_source(workspace, site.url()), workspace.login_file("club")
    give_login(workspace)
    for _ in range(2):
        before = path.read_bytes()
        assert (await engine.crawl(source)).outcome is Outcome.OK
        assert valid[-1] in path.read_text() and path.with_name("club.json.0").read_bytes() == before
    assert not list(workspace.failures.glob("*"))


async def test_no_cookie_is_in_the_evidence(engine, workspace, site):
    script = "<script>document.write(document.cookie); console.error(document.cookie)</script>"
    site["/"] = lambda hit: Answer(f"Who is {sid(hit)}? {script}", 401, {"Set-Cookie": "next=another-secret"})
    give_login(workspace)
    result = await engine.crawl(write_source(workspace, site.url(), via="page"))
    evidence = b"".join(file.read_bytes() for file in Path(result.evidence).iterdir()) + result.message.encode()
    assert b"Who is ***?" in evidence
    assert TOKEN.encode() not in evidence
    assert b"another-secret" not in evidence


async def test_a_cookie_that_chromium_refuses_does_not_stop_the_crawl(engine, workspace, site):
    site["/"] = members_only
    save_login(workspace.login_file("club"), {"cookies": [cookie("a;\n", name="bad"), cookie()], "origins": []})
    assert (await engine.crawl(write_source(workspace, site.url()))).outcome is Outcome.OK
