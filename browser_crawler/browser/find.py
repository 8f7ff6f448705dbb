"""Finding a Chromium to drive."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from browser_crawler.errors import UsageError

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "microsoft-edge")


def find_chromium(setting: str | None, *, headed: bool) -> str | None:
    """Finds Chromium: the setting or $BC_CHROMIUM, else a browser on PATH or in the usual places.

    None means Playwright's own.
    """
    if named := setting or os.environ.get("BC_CHROMIUM"):
        if found := shutil.which(str(Path(named).expanduser())):  # Windows takes no Path before Python 3.12.
            return found
        raise UsageError(f"There is no browser at {named}. Correct `browser.path` in bc.toml, or BC_CHROMIUM.")
    # The headless shell loads pages about three times as fast as the full browser, but has no window.
    names = _BROWSERS if headed else _SHELLS + _BROWSERS
    found_paths = filter(None, map(shutil.which, [*names, *_usual_places()]))
    return next((path for path in found_paths if not _is_snap(Path(path))), None)


def _usual_places() -> Iterator[str]:
    yield "/opt/google/chrome/chrome"
    if sys.platform == "darwin":
        for folder in (Path("/Applications"), Path.home() / "Applications"):
            for name in ("Chromium", "Google Chrome", "Microsoft Edge"):
                yield str(folder / f"{name}.app" / "Contents" / "MacOS" / name)
    elif sys.platform == "win32":
        for program in (r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"):
            for root in filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"))):
                yield str(Path(root) / program)


def _is_snap(path: Path) -> bool:
    """Tells whether this is Ubuntu's snap, or a script that asks for it.

    A snap can't see the profile folder that we give it.
    """
    with path.open("rb") as file:
        start = file.read(4096)
    return path.is_relative_to("/snap") or (start.startswith(b"#!") and b"/snap/bin/" in start)
