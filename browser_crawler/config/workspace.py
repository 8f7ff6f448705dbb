"""The folder that holds a user's settings, sources, logins and data."""

import io
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dotenv import dotenv_values

from browser_crawler.config.settings import Settings
from browser_crawler.errors import UsageError
from browser_crawler.files import read_text
from browser_crawler.i18n import Translator
from browser_crawler.pipeline.categories import CATEGORIES
from browser_crawler.tomlfile import load_toml


@dataclass(frozen=True)
class Workspace:
    home: Path

    @classmethod
    def find(cls, home: Path | None = None) -> "Workspace":
        """Finds the workspace: `--home`, else $BC_HOME, else the current folder if it has the user's own bc.toml, else
        their data folder.
        """
        named = home or os.environ.get("BC_HOME")
        folder = Path(named).expanduser() if named else Path.cwd() if _owned(Path("bc.toml")) else _data_folder()
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"The workspace {folder} is a file. Name a folder.")
        return cls(folder.resolve())

    @cached_property
    def settings(self) -> Settings:
        settings = load_toml(Settings, self.settings_file) if self.settings_file.exists() else Settings()
        for name, destination in settings.push.items():
            for category in set(destination.categories) - set(CATEGORIES):
                from browser_crawler.pipeline.classify import check_category  # Slow to import, and seldom needed.

                check_category(category, self.rules_file, f"{self.settings_file}: push.{name}.categories")
        return settings

    def translator(self) -> Translator:
        """Makes the digest's translator, which also knows the titles of the user's categories."""
        from browser_crawler.pipeline.classify import load_rules

        try:
            titles = load_rules(self.rules_file).titles()
        except UsageError:  # Every crawl reports it. It must not also stop an edition or an alert.
            titles = {}
        return replace(self.settings.translator(), category_titles=titles)

    @cached_property
    def env(self) -> Mapping[str, str]:
        """The process's environment over the workspace's `.env`. An empty value counts as not set."""
        path = self.home / ".env"
        # No interpolation: a `$` in a password is part of the password.
        saved = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False) if path.is_file() else {}
        return {name: value for layer in (saved, os.environ) for name, value in layer.items() if value}

    @property
    def settings_file(self) -> Path:
        return self.home / "bc.toml"

    @property
    def rules_file(self) -> Path:
        return self.home / "rules.toml"

    @property
    def sources(self) -> Path:
        return self.home / "sources"

    @property
    def profiles(self) -> Path:
        return self.home / "profiles"

    @property
    def templates(self) -> Path:
        return self.home / "templates"

    @property
    def data(self) -> Path:
        return self.home / "data"

    @property
    def raw(self) -> Path:
        return self.data / "raw"

    @property
    def failures(self) -> Path:
        return self.data / "failures"

    @property
    def pictures(self) -> Path:
        return self.data / "pictures"

    @property
    def site(self) -> Path:
        return self.data / "site"

    def login_file(self, source: str) -> Path:
        return self.home / "storage_state" / f"{source}.json"

    def last_good_screenshot(self, source: str) -> Path:
        return self.data / "good" / f"{source}.png"

    def last_good_report(self, source: str, route: int) -> Path:
        return self.data / "good" / f"{source}.{route}.json"


def _owned(path: Path) -> bool:
    """Tells whether the user owns the file. A workspace can run Python, so somebody else's bc.toml must not be used."""
    return path.is_file() and (sys.platform == "win32" or path.stat().st_uid == os.geteuid())


def _data_folder() -> Path:
    if sys.platform == "win32":
        base = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    elif sys.platform == "darwin":
        base = Path.home() / "Library" / "Application Support"
    else:
        base = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return base / "browser-crawler"
