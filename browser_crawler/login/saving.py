"""Saves a source's login from a window or a file, and removes it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser import error_texts
from browser_crawler.browser.chromium import BrowserLost, has_display
from browser_crawler.browser.cookie_files import is_of_sites, of_sites, read_login_file
from browser_crawler.browser.logins import State, put_cookies, save_login
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.autologin.renewal import AutoLogin
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.login_gate import LoginFailure
from browser_crawler.crawling.login_proof import (
    EMPTY_STATE,
    LoginCheck,
    Proof,
    open_trial,
    origins_of,
    prove,
    start_request,
)
from browser_crawler.crawling.routes import route_cooldowns
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.files import write_atomic
from browser_crawler.login.window import LoginWindow
from browser_crawler.model.replies import Reply
from browser_crawler.network.guard import endpoint
from browser_crawler.sources.diagnosis import shows
from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Sign, Source
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.throttle import end_cooldowns

Say = Callable[[str], None]


async def log_in(
    headed: Engine, engine: Engine, source: Source, url: str | None, confirmed: asyncio.Event, say: Say
) -> Path:
    """Let the user log in through `headed`, prove the login in `engine`, which is as a crawl's, and save it.

    `confirmed` is set when the user says that they have logged in.
    """
    workspace = engine.workspace
    if url:
        source = _starting_at(source, url)
    if not has_display():
        raise UsageError(
            "There is no display to show a window on. Log in with your usual browser, export its cookies, "
            f"and run `bc login {source.name} --import FILE`."
        )
    state, moved_on = await _in_window(headed, source, confirmed, say)
    if state == EMPTY_STATE:
        raise CrawlerError(f"The site set no cookie and stored nothing, so nobody logged in. {_unchanged(source)}")
    say("Trying the login in a fresh browser.")
    proof = await prove(engine, source, state)
    # Somebody who gave up on the login page has cookies too. On any other page, a login may be made in place.
    if not moved_on and source.login.url and proof.verdict in (LoginCheck.NO_ANSWER, LoginCheck.NO_DIFFERENCE):
        _spare_saved(workspace, source, "The window never left the login page")
    return await _keep(engine, source, proof, say)


async def import_login(engine: Engine, source: Source, file: Path, say: Say) -> Path:
    workspace = engine.workspace
    state = await _usable_part(engine, source, file, say)
    say("Trying the login.")
    proof = await prove(engine, source, state)
    if proof.verdict is LoginCheck.NO_ANSWER:  # The file can be imported later, so waiting loses nothing.
        _spare_saved(workspace, source, f"The new login can't be tried: {proof.reason}")
    return await _keep(engine, source, proof, say)


async def log_in_by_steps(engine: Engine, source: Source, say: Say) -> Path:
    """Log in once by the source's steps, even if automatic logins have been stopped."""
    logins = AutoLogin(engine, source)
    say(f"Logging in to {source.title} by the steps in its file.")
    try:
        account = await logins.account()
        async with account.turn():
            await logins.log_in(account, on_request=True)
    except LoginFailure as failure:
        evidence = f" See {failure.evidence}" if failure.evidence else ""
        raise CrawlerError(f"{failure.outcome}: {failure.message}.{evidence}") from None
    await run_in_db_thread(end_cooldowns, route_cooldowns(source.name))
    unproven = "The login is saved, but unproven. A `check` under [login] in the source's file can tell."
    say(f"Logged in to {source.title}." if logins.is_proven else unproven)
    return logins.path


def remove_login(workspace: Workspace, name: str) -> bool:
    """Remove a login and its older copies, and tell whether there was one."""
    path = workspace.login_file(name)
    files = [file for file in (path, *path.parent.glob(f"{path.name}.[0-9]*")) if file.exists()]
    for file in files:
        file.unlink()
    return bool(files)


def _starting_at(source: Source, url: str) -> Source:
    """Set the login address as if it were written in the source's file, so that a private address may be reached."""
    try:
        endpoint(url)
    except ValueError as error:
        raise UsageError(f"--url: {error}.") from None
    return source.model_copy(update={"login": source.login.model_copy(update={"url": url})})


def _hosts(engine: Engine, source: Source) -> set[str]:
    return {endpoint(origin)[0] for origin in origins_of(engine, source)}


async def _in_window(engine: Engine, source: Source, confirmed: asyncio.Event, say: Say) -> tuple[State, bool]:
    hosts, check = _hosts(engine, source), source.login.check

    def is_logged_in(page: Reply) -> bool:
        # A third party's sign-in page may well have an `.avatar` of its own.
        return is_of_sites(page.url, hosts) and shows(Sign(css=check), Document(page))

    window = None
    async with open_trial(engine, source, EMPTY_STATE) as context:
        say(f"Proxy: {context.profile.label}")
        with suppress(BrowserLost):  # Quitting the browser is one way to close its window.
            async with context.session.lend_context() as pooled:
                window = LoginWindow(pooled)
                await _open(window, context, context.mirrors.outward(start_request(context).url))
                finish = "It closes when you are in; if not," if check else "Then"
                say(f"Log in to {source.title} in the window. {finish} press Enter here, or close the window.")
                await window.wait(is_logged_in if check else None, confirmed)
        if window is None:
            raise BrowserLost
        return await window.state(), window.moved_on


async def _open(window: LoginWindow, context: CrawlContext, url: str) -> None:
    started = time.monotonic()
    try:
        await window.open(url, context.source.timeout)
    except PlaywrightError as error:
        failure = context.session.dial_failure(url, started)
        cause = failure.message if failure else error_texts.summary(error)
        advice = "Check the address and the proxy (`bc proxy check`), and try again."
        raise CrawlerError(context.redact(f"{url} did not open: {cause}. {advice}")) from None


async def _usable_part(engine: Engine, source: Source, file: Path, say: Say) -> State:
    whole, hosts, now = read_login_file(file), _hosts(engine, source), engine.clock().timestamp()
    ours = of_sites(whole, hosts)
    if ours == EMPTY_STATE:
        sites = ", ".join(sorted(hosts))
        raise UsageError(f"{file} has nothing for {sites}. Open the site, log in, and export its cookies from there.")
    live = [cookie for cookie in ours["cookies"] if not 0 < cookie["expires"] <= now]
    if not live and not ours["origins"]:
        raise UsageError(f"{file}: every cookie of {source.title} has expired. Log in again and make a new export.")
    # Chromium is the judge of what it takes. Whatever it refused would be in the way of every crawl.
    async with engine.open(source, login={**ours, "cookies": []}) as context:
        try:
            async with context.session.lend_context() as pooled:
                await put_cookies(pooled.context, live)
                taken = await pooled.context.cookies()
        except PlaywrightError:
            raise UsageError(f"{file}: the browser can't load its `origins`. Save the state again.") from None
    if not taken and not ours["origins"]:
        raise UsageError(f"{file}: the browser refuses every cookie of {source.title}. Make a new export.")
    left_out = {
        "of other sites": len(whole["cookies"]) - len(ours["cookies"]),
        "expired": len(ours["cookies"]) - len(live),
        "repeated or refused by the browser": len(live) - len(taken),
        "other sites' storage": len(whole["origins"]) - len(ours["origins"]),
    }
    counts = ", ".join(f"{number} {why}" for why, number in left_out.items() if number)
    say(f"Cookies kept: {len(taken)}." + (f" Left out: {counts}." if counts else ""))
    return {**ours, "cookies": taken}


def _unchanged(source: Source) -> str:
    return f"Nothing was saved or replaced. Log in fully, and run `bc login {source.name}` again."


def _spare_saved(workspace: Workspace, source: Source, why: str) -> None:
    if workspace.login_file(source.name).exists():
        raise CrawlerError(
            f"{why}. The saved login stays as it is. Try again, or first run `bc login {source.name} --remove`."
        )


async def _keep(engine: Engine, source: Source, proof: Proof, say: Say) -> Path:
    path = engine.workspace.login_file(source.name)
    if proof.verdict in (LoginCheck.REFUSED, LoginCheck.UNREADABLE):
        raise CrawlerError(f"The login did not work: {proof.reason}. {_unchanged(source)}")
    if proof.verdict is LoginCheck.PROVEN:
        outcome = f"Logged in to {source.title}."
    else:
        open_to_all = "the site serves its list without one too. A `check` under [login] in the source's file can tell"
        outcome = f"The login is saved, but unproven: {proof.reason or open_to_all}."
    if path.exists():
        aside = next(name for n in count(1) if not (name := path.with_name(f"{path.name}.{n}")).exists())
        write_atomic(aside, path.read_bytes(), mode=0o600)
        outcome += f" The one before is kept as {aside.name}."
    save_login(path, proof.state)
    await run_in_db_thread(end_cooldowns, route_cooldowns(source.name))
    if source.login.steps:
        with suppress(LoginFailure):  # Without its secrets, the source makes no automatic login anyway.
            await (await AutoLogin(engine, source).account()).set_stop(None)
    say(outcome)
    return path
