"""Checking a workspace and its machine, without contacting any site. Whatever is wrong comes with its fix."""

import asyncio
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from peewee import DatabaseError
from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.chromium import Chromium, Launch, LaunchFailed, has_display
from browser_crawler.browser.find import find_chromium
from browser_crawler.browser.fonts import draws_chinese
from browser_crawler.browser.logins import load_login
from browser_crawler.config.settings import BrowserSettings
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, explain_expected
from browser_crawler.files import MEGABYTE
from browser_crawler.network.profiles import load_profile, profile_names
from browser_crawler.pipeline.classify import load_classifier
from browser_crawler.setup.listing import list_sources
from browser_crawler.signals import run_until_stopped
from browser_crawler.sources.catalog import load_source
from browser_crawler.sources.requests import secrets_given
from browser_crawler.store.database import check_database, close_database, db, on_postgres, open_database
from browser_crawler.store.items import count_items

_PAGE_SECONDS = 60
_LEAST_FREE = 50 * MEGABYTE
_OTHER_BROWSER = "Install it again, or name another as `browser.path` in bc.toml."


class CheckStatus(StrEnum):
    OK = "ok"
    NOTE = "note"  # Crawling works, but something else doesn't.
    FAIL = "fail"


@dataclass(frozen=True)
class Finding:
    check: str
    status: CheckStatus
    message: str


def run_checks(workspace: Workspace) -> Iterator[Finding]:
    """Check the workspace and the machine, and yield each finding as it is made."""
    yield _check("workspace", partial(_folder, workspace))
    yield _check("disk", partial(_disk, workspace))
    basics = [_check("settings", partial(_settings, workspace)), _check(".env", partial(_secrets, workspace))]
    yield from basics
    if all(finding.status is CheckStatus.OK for finding in basics):
        yield from _sources(workspace)
        yield from _profiles(workspace)
        yield _check("database", partial(_database, workspace))
    else:
        yield Finding(
            "sources", CheckStatus.NOTE, "not checked, nor are profiles and the database: fix the above first"
        )
    yield _check("rules", partial(_rules, workspace))
    yield from _private_files(workspace)
    yield from _browser(workspace.settings.browser if basics[0].status is CheckStatus.OK else BrowserSettings())
    if has_display():
        yield Finding("display", CheckStatus.OK, "there is one, for --headed and `bc login`")
    else:
        fix = "use a desktop or `ssh -X`"
        yield Finding("display", CheckStatus.NOTE, f"none. Crawling needs none; for --headed and `bc login`, {fix}")


def _check(name: str, check: Callable[[], str]) -> Finding:
    """Run one check and turn its error into a finding. Our errors already name the next step."""
    try:
        return Finding(name, CheckStatus.OK, check())
    except CrawlerError as error:
        return Finding(name, CheckStatus.FAIL, str(error))
    except OSError as error:
        return Finding(name, CheckStatus.FAIL, explain_expected(error) or str(error))


def _folder(workspace: Workspace) -> str:
    for folder in (workspace.home, workspace.data):
        nearest = _nearest(folder)
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise CrawlerError(f"{nearest} is not a folder that you can write to. Change that, or use --home.")
    return str(workspace.home)


def _nearest(folder: Path) -> Path:
    return next(each for each in (folder, *folder.parents) if each.exists())


def _disk(workspace: Workspace) -> str:
    data = _nearest(workspace.data)
    for folder in (data, Path(tempfile.gettempdir())):  # The browser keeps its profile in the second.
        if (free := shutil.disk_usage(folder).free) < _LEAST_FREE:
            raise CrawlerError(f"the disk of {folder} is full: {free // MEGABYTE} MB are left. Free some space.")
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:  # A quota shows only in writing.
            file.write(bytes(4096))
    return f"{shutil.disk_usage(data).free // MEGABYTE:,} MB free"


def _settings(workspace: Workspace) -> str:
    settings = workspace.settings
    origin = "bc.toml" if workspace.settings_file.exists() else "the defaults (`bc init` writes a bc.toml)"
    return f"{origin}; language {settings.reading_language}, time zone {settings.zone}"


def _secrets(workspace: Workspace) -> str:
    _ = workspace.env
    return "readable" if (workspace.home / ".env").exists() else "none, and none is needed"


def _sources(workspace: Workspace) -> Iterator[Finding]:
    try:
        listed = list_sources(workspace)
    except (CrawlerError, OSError) as error:
        yield Finding("sources", CheckStatus.FAIL, str(error))
        return
    sound = [row.name for row in listed if row.enabled and not row.error]
    if sound:
        yield Finding("sources", CheckStatus.OK, ", ".join(sound))
    elif not any(row.enabled for row in listed):
        yield Finding("sources", CheckStatus.NOTE, "none is enabled. Name some under `sources` in bc.toml")
    for fault in dict.fromkeys(row.error for row in listed if row.error):
        yield Finding("sources", CheckStatus.FAIL, fault)
    for source in (load_source(workspace, name) for name in sound):
        if source.setup and not (secrets_given(source, workspace.env) or workspace.login_file(source.name).exists()):
            yield Finding("sources", CheckStatus.NOTE, f"{source.name} may be skipped: {source.setup}")


def _profiles(workspace: Workspace) -> Iterator[Finding]:
    def label(name: str | None) -> str:
        return ("" if name else "by default: ") + load_profile(workspace.profiles, name, workspace.env).label

    for name in (None, *(name for name in profile_names(workspace.profiles) if name != "default")):
        yield _check("profiles", partial(label, name))


def _database(workspace: Workspace) -> str:
    if not (workspace.data.exists() or workspace.env.get("BC_DATABASE") or workspace.settings.database):
        return "the first crawl will make it"
    try:
        open_database(workspace)
        check_database()
        where = f" in PostgreSQL at {db.database}" if on_postgres() else ""
        return f"{count_items():,} items{where}"
    except DatabaseError as error:
        raise CrawlerError(f"It cannot be read: {error}. Restore a backup, or move it away to start anew.") from None
    finally:
        close_database()


def _rules(workspace: Workspace) -> str:
    load_classifier(workspace.rules_file)
    return "built in, and rules.toml" if workspace.rules_file.exists() else "built in"


def _login(path: Path) -> str:
    load_login(path)
    return f"{path.stem} is saved"


def _private_files(workspace: Workspace) -> Iterator[Finding]:
    logins = sorted(workspace.login_file("any").parent.glob("*.json"))
    for login in logins:
        yield _check("logins", partial(_login, login))
    if sys.platform == "win32":  # Its files have access lists rather than modes.
        return
    exposed = [path for path in (workspace.home / ".env", *logins) if path.is_file() and path.stat().st_mode & 0o077]
    if exposed:
        fix = shlex.join(["chmod", "600", *map(str, exposed)])
        yield Finding("permissions", CheckStatus.FAIL, f"other users have access to your secrets. Run: {fix}")
    else:
        yield Finding("permissions", CheckStatus.OK, "no .env or login is open to other users")


def _browser(settings: BrowserSettings) -> Iterator[Finding]:
    try:
        path = find_chromium(settings.path, headed=False) or "Playwright's download"
        version, has_font = run_until_stopped(_try_browser(settings))
    except CrawlerError as error:
        message = f"{error.cause}. {_OTHER_BROWSER}" if isinstance(error, LaunchFailed) else str(error)
        yield Finding("chromium", CheckStatus.FAIL, message)
        return
    yield Finding("chromium", CheckStatus.OK, f"{version} starts: {path}")
    if has_font:
        yield Finding("fonts", CheckStatus.OK, "Chinese is drawn")
    else:
        fix = "Install Noto Sans CJK (Debian and Ubuntu: `sudo apt-get install fonts-noto-cjk`)"
        yield Finding("fonts", CheckStatus.NOTE, f"Chinese is drawn as boxes in screenshots and rendered pages. {fix}")


async def _try_browser(settings: BrowserSettings) -> tuple[str, bool]:
    async with Chromium(Launch(settings)) as chromium:
        browser = (await chromium.hold()).browser
        try:
            async with asyncio.timeout(_PAGE_SECONDS):
                page = await browser.new_page()
                return browser.version, await draws_chinese(page)
        except (PlaywrightError, TimeoutError):
            raise CrawlerError(f"It starts but cannot show a page. {_OTHER_BROWSER}") from None
