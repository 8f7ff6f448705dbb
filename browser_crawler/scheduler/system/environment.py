"""The environment of a scheduled run, which lacks the shell's. Secrets belong in .env, and the rest in its entry."""

import io
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from dotenv import dotenv_values

from browser_crawler.browser.find import find_chromium
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import read_text
from browser_crawler.scheduler.schedule import Schedule
from browser_crawler.sources.placeholders import secrets_in

# Without the locale and the zone, a scheduled digest would change its language and its hour.
_CARRIED = ("LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "TZ", "PLAYWRIGHT_BROWSERS_PATH")
_STANDARD_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_ALWAYS_READ = re.compile(r"(?i:(https?|all|no)_proxy)|BC_DATABASE")


def carried_variables(workspace: Workspace) -> dict[str, str]:
    """Return the variables for an entry. Its PATH finds the same browser and programs as this shell does."""
    browser = find_chromium(workspace.settings.browser.path, headed=False)
    programs = filter(None, [browser, *map(shutil.which, ("git", "rsync", "ssh"))])
    folders = [str(Path(program).absolute().parent) for program in programs]
    path = dict.fromkeys([*(folder for folder in folders if folder not in _STANDARD_PATH), *_STANDARD_PATH])
    variables = {"PATH": ":".join(path), **{name: os.environ[name] for name in _CARRIED if os.environ.get(name)}}
    if browser and os.environ.get("BC_CHROMIUM"):
        variables["BC_CHROMIUM"] = str(Path(browser).absolute())
    return variables


def only_in_shell(schedule: Schedule) -> list[str]:
    """List the variables that runs here use, and that .env lacks or gives another value."""
    workspace = schedule.workspace
    used: set[str] = set()
    sources = (source.path for source in schedule.sources.values() if source.path)
    for path in (workspace.settings_file, *sources, *workspace.profiles.glob("*.ini")):
        with suppress(UsageError):
            used |= secrets_in(read_text(path)).keys()
    saved = _saved(workspace)
    wanted = (name for name in os.environ if name in used or _ALWAYS_READ.fullmatch(name))
    # Proxy variables are read in either case.
    return sorted(name for name in wanted if os.environ[name] not in ("", saved.get(name), saved.get(name.swapcase())))


def _saved(workspace: Workspace) -> dict[str, str | None]:
    path = workspace.home / ".env"
    return dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False) if path.is_file() else {}
