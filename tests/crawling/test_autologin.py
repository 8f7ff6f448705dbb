"""Logins by the steps under [login], and the rules that protect the account."""

import asyncio
import secrets
import subprocess
import threading
import zipfile
from urllib.parse import parse_qsl

import pyotp
import pytest

import browser_crawler
from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.autologin.account import Account, parse_totp, unused_code
from browser_crawler.notify.alerts import alert_changes
from tests.command import bc, bc_command
from tests.crawling import listing, route, write_source
from tests.crawling.club import FORM, give_login, sid
from tests.website import Answer, redirect

PASSWORD, SEED = "c0rrect h&rse", "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
STEPS = '{ fill = "[name=user]", value = "${CLUB_USER}" }, { fill = "[name=word]", value = "${CLUB_WORD}" }'


class Club:
    """A site with a login form, whose sessions can be ended."""

    def __init__(self, site, workspace):
        self.site, self.workspace, self.sessions = site, workspace, set()
        site["/signin"] = lambda hit: self.submit(hit) if hit.method == "POST" else FORM
        site["/list"] = self.members(lambda hit: listing([hit.query.get("p", 1)]))
        self.set_password(PASSWORD)

    @property
    def posts(self):
        return sum(hit.method == "POST" for hit in self.site.hits)

    def set_password(self, word):
        (self.workspace.home / ".env").write_text(f'CLUB_USER=alice\nCLUB_WORD="{word}"\nCLUB_TOTP={SEED}\n')

    def members(self, page):
        return lambda hit: f'<b class="avatar">Me</b>{page(hit)}' if sid(hit) in self.sessions else redirect("/signin")

    def submit(self, hit):
        sent = dict(parse_qsl(hit.body.decode()))
        if sent["word"] != PASSWORD:
            return Answer(f"{sent['word']} is wrong. {FORM}")
        self.sessions.add(session := secrets.token_hex(12))
        return Answer("", 303, {"Location": "/list", "Set-Cookie": f"sid={session}; HttpOnly"})

    def source(self, top="", more="", path="/list", check=".avatar", last='{ press = "Enter" }'):
        login = f'[login]\nurl = "{self.site.url("/signin")}"\nsteps = [{STEPS}, {last}]\n'
        login += f'check = "{check}"\n' if check else ""
        return f"{top}\n{login}{route(self.site.url(path), more, 'request')}"


@pytest.fixture
def club(site, workspace):
    return Club(site, workspace)


def assert_nowhere(workspace, *words):
    for file in workspace.home.rglob("*"):
        if file.is_file() and file.name != ".env":
            parts = [file.read_bytes()]
            if file.suffix == ".zip":
                with zipfile.ZipFile(file) as archive:
                    parts = [archive.read(name) for name in archive.namelist()]
            assert not any(word.encode() in part for word in words for part in parts), file


async def test_one_login_serves_until_it_is_lost_even_with_pages_in_flight(club, crawler, workspace):
    text = club.source("concurrency = 4", "pages = 12", "/list?p={page}")
    first, second = await crawler(text), await crawler(text)
    assert (first.outcome, first.found, second.found, club.posts) == ("ok", 12, 12, 1)

    listed, ended = club.site.pages["/list"], []

    def expiring(hit):
        if hit.query.get("p") == "5" and not ended:
            ended.append(club.sessions.clear())
        return listed(hit)

    club.site["/list"] = expiring
    result = await crawler(text)
    assert (result.outcome, result.found, result.message, club.posts) == ("ok", 12, "", 2)
    assert not workspace.failures.exists()

    # A page that is closed to members too is no reason to log in.
    club.site["/list"] = lambda hit: Answer("Gold members only", 401) if hit.query.get("p") == "9" else listed(hit)
    assert ((await crawler(text)).outcome, club.posts) == ("login", 2)


async def test_a_redirect_to_the_named_form_is_a_lost_login_whatever_it_looks_like(club, crawler):
    long_page = f"<p>{'Welcome back. ' * 100}{FORM}"
    club.site["/door"] = lambda hit: club.submit(hit) if hit.method == "POST" else long_page
    club.site["/list"] = lambda hit: listing([1], "<input>") if sid(hit) in club.sessions else redirect("/door?to=1")
    steps = 'steps = [{ fill = "input", value = "news" }, { press = "Enter" }]'
    text = club.source(more=steps, check=None).replace("/signin", "/door").replace('"request"', '"page"')
    give_login(crawler.workspace, name="news")
    assert ((await crawler(text)).outcome, club.posts) == ("ok", 1)  # The route's steps have sent no form there.


async def test_one_refusal_stops_logins_until_the_password_changes(club, crawler, workspace):
    workspace.settings_file.write_text('[push.phone]\nurl = "https://push.example/hook"\n')
    club.set_password("wr0ng-h0rse")
    first, twin = await asyncio.gather(crawler(club.source()), crawler(club.source(), "twin"))
    again = await crawler(club.source())
    assert {first.outcome, twin.outcome, again.outcome} == {"login"} and club.posts == 1
    assert "the site showed the form again" in again.message and "bc login twin" in twin.message
    changes = alert_changes(Workspace(workspace.home), utc_now())
    assert {(change.source.name, change.turn) for change in changes} == {("news", "failing"), ("twin", "failing")}
    [evidence] = workspace.failures.iterdir()
    assert "*** is wrong" in (evidence / "page.html").read_text("utf-8")
    assert not (evidence / "screenshot.png").exists() and not workspace.login_file("news").exists()
    assert_nowhere(workspace, "wr0ng-h0rse")

    club.set_password(PASSWORD)
    await crawler.close()
    assert ((await crawler(club.source())).outcome, club.posts) == ("ok", 2)


async def test_a_failure_before_the_form_is_sent_is_no_refusal(club, crawler):
    signin = club.site.pages["/signin"]
    club.site["/signin"] = Answer("Back soon", 502)
    assert (await crawler(club.source())).outcome == "unreachable"
    club.site["/signin"] = f'{FORM}<div class="g-recaptcha"></div>'
    challenged = await crawler(club.source(), "challenged")
    assert challenged.outcome == "blocked" and "--window" in challenged.message
    club.site["/signin"] = signin
    broken = await crawler(club.source(last='{ click = "#gone", timeout = 0.1 }'))
    assert broken.outcome == "broken" and "step 3 (click `#gone`)" in broken.message and broken.evidence
    assert club.posts == 0
    assert ((await crawler(club.source())).outcome, club.posts) == ("ok", 1)


async def test_a_refusal_that_only_a_later_page_shows_stops_logins_too(club, crawler):
    thanks = Answer("Thank you", headers={"Set-Cookie": "sid=a-guest"})
    club.site["/signin"] = lambda hit: thanks if hit.method == "POST" else FORM
    club.site["/list"], club.site["/story/1"] = listing([1]), redirect("/signin")
    text = club.source(more='[routes.detail]\nvia = "request"\nfields = { summary = "p" }', check=None)
    results = [await crawler(text), await crawler(text)]
    assert [result.outcome for result in results] == ["login", "login"] and club.posts == 1
    async with browser_crawler.Crawler(crawler.workspace.home) as asked:
        await asked.login("news")
    assert club.posts == 2


async def test_a_form_that_gets_no_cookie_is_refused_although_the_list_is_public(club, crawler):
    club.site["/signin"], club.site["/list"] = lambda hit: "Wrong" if hit.method == "POST" else FORM, listing()
    result = await crawler(club.source(check=None))
    assert (result.outcome, "no cookie" in result.message, club.posts) == ("login", True, 1)


async def test_a_form_whose_connection_closes_is_not_sent_again(club, crawler):
    def hang_up(hit):
        if hit.method == "POST":
            raise ConnectionError
        return FORM

    club.site["/signin"] = hang_up
    assert ((await crawler(club.source())).outcome, club.posts) == ("login", 1)


def test_a_run_that_is_killed_after_submitting_is_not_repeated_until_bc_login(club, workspace):
    signin, sent = club.site.pages["/signin"], threading.Event()
    club.site["/signin"] = lambda hit: sent.set() or club.site.hang(hit) if hit.method == "POST" else FORM
    write_source(workspace, club.source())
    with subprocess.Popen(bc_command(workspace, "crawl", "news"), stderr=subprocess.DEVNULL) as run:
        was_sent = sent.wait(100)
        run.kill()
    club.site["/signin"] = signin
    result = browser_crawler.crawl("news", home=workspace.home)
    assert was_sent and (result.outcome, club.posts) == ("login", 1) and "cut off" in result.message

    assert bc(workspace, "login", "news", env={"DISPLAY": ""}).returncode == 0
    club.sessions.clear()
    assert (bc(workspace, "crawl", "news", "--trace").returncode, club.posts) == (0, 3)
    assert list(workspace.data.rglob("*.zip"))
    assert_nowhere(workspace, PASSWORD, "c0rrect")


async def test_a_sweep_and_a_lent_page_log_in_with_a_one_time_code(club, workspace):
    signin, codes, totp = club.submit, [], pyotp.TOTP(SEED, interval=3)
    with (workspace.home / ".env").open("a") as env:
        env.write(f"CLUB_TOTP={totp.provisioning_uri('alice')}\n")

    def with_code(hit):
        if hit.method == "GET":
            return FORM.replace("<button", '<input name="code"><button')
        codes.append(dict(parse_qsl(hit.body.decode()))["code"])
        return signin(hit) if totp.verify(codes[-1], valid_window=5) and codes.count(codes[-1]) == 1 else FORM

    club.site["/signin"], club.site["/story/1"] = with_code, club.members(lambda hit: "<h1>Engineer</h1>")
    detail = '[routes.detail]\nvia = "request"\nfields = { title = "h1" }'
    last = '{ fill = "[name=code]", totp = "${CLUB_TOTP}" }, { press = "Enter" }'
    write_source(workspace, club.source('kind = "jobs"\nkeywords = "python"', detail, last=last))
    async with browser_crawler.Crawler(workspace.home) as crawler:
        assert (await crawler.crawl("news")).found == 1
        club.sessions.clear()
        board = write_source(workspace, (workspace.sources / "news.toml").read_text())
        [swept] = await crawler.sweep([board], crawler.workspace.settings.jobs.sweep)
        assert (swept.verdicts, swept.stopped) == ({"live": 1}, None)
        club.sessions.clear()
        for _ in range(2):
            async with crawler.page("news") as page:
                await page.goto(club.site.url("/list"))
                assert await page.inner_text(".avatar") == "Me"
    assert len(set(codes)) == len(codes) == 3
    assert_nowhere(workspace, SEED)


async def test_no_code_is_given_out_twice(database):
    address = pyotp.TOTP(SEED, interval=1).provisioning_uri("alice")
    assert len(set(await asyncio.gather(unused_code(address), unused_code(address)))) == 2


def test_a_totp_secret_is_read_as_sites_show_it():
    # The test vector of RFC 6238 for SHA-1, cut to six digits.
    for secret in ("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", "otpauth://totp/a?secret=" + "GEZDGNBVGY3TQOJQ" * 2):
        assert parse_totp(secret).at(1111111109) == "081804"
    for secret in ("123890", "密钥", " ", f"otpauth://hotp/a?secret={SEED}&counter=1"):
        with pytest.raises(ValueError):
            parse_totp(secret)


async def test_a_stop_holds_for_the_same_credentials_at_the_same_site_only(database):
    await (await Account.of("a.example", ["alice", "one"])).set_stop("refused")
    others = [("a.example", ["one", "alice"]), ("a.example", ["bob", "one"]), ("b.example", ["alice", "one"])]
    assert [await (await Account.of(*other)).why_stopped() for other in others] == ["refused", None, None]


async def test_a_whole_site_is_crawled_across_an_expiry(club, crawler):
    def page(hit):
        if hit.path == "/docs/3" and club.posts == 1:
            club.sessions.clear()
        return f"<h1>{hit.path}</h1>" + "".join(f'<a href="/docs/{n}">{n}</a>' for n in range(8))

    for path in ("", *range(8)):
        club.site[f"/docs/{path}"] = lambda hit: page(hit) if sid(hit) in club.sessions else redirect("/door")
    club.site["/door"] = club.site.pages["/signin"]
    top = (
        club.source('kind = "data"\nconcurrency = 2', check=None).replace("/signin", "/door").partition("[[routes]]")[0]
    )
    result = await crawler(top + route(club.site.url("/docs/"), "", "request", 'follow = "a"\nfields = { h = "h1" }'))
    assert (result.outcome, result.found, club.posts) == ("ok", 9, 2), result.message
