"""The demo's own workspace: `demo/` in the user's, with the built-in sources pointed at the sample sites."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from browser_crawler.clock import utc_now
from browser_crawler.config.settings import Settings
from browser_crawler.config.workspace import Workspace
from browser_crawler.demo.jobs import BOARD_FILE, job_pages
from browser_crawler.demo.news import SAMPLE_SECRETS, news_pages
from browser_crawler.demo.server import serving
from browser_crawler.demo.shop import SHOP_FILES, shop_pages
from browser_crawler.errors import UsageError, suggest
from browser_crawler.files import read_text, write_atomic
from browser_crawler.sources.catalog import BUILTIN, ON_BY_DEFAULT, load_source
from browser_crawler.sources.format import Source
from browser_crawler.store.database import close_database, open_database

# Marks the folder as the demo's, and by its date tells when the store was last emptied.
_MARK = ".samples"
_DAYS = "shop-days"
# A second run shows that nothing is new. A later one starts afresh, since the digest leaves out old stories.
_KEPT_SECONDS = 3600
# With the title in bc.toml, it labels whatever any later command writes from this workspace.
_SAMPLE_FRAME = '{% extends "builtin/base.html" %}\n{% set sample = true %}\n'


class _DemoWorkspace(Workspace):
    @cached_property
    def env(self) -> Mapping[str, str]:
        """Return sample values, and none of the user's tokens, proxies or database."""
        return SAMPLE_SECRETS


@contextmanager
def demo_workspace(own: Workspace, *, jobs: bool = False, shop: bool = False) -> Iterator[Workspace]:
    """Yield the demo's workspace, with its database open and its sample sites running."""
    settings, demo, now = own.settings, _DemoWorkspace(own.home / "demo"), utc_now()
    _reserve_folder(demo.home)
    chinese = settings.reading_language == "zh"
    more = shop_pages(chinese, lambda: shop_day(demo)) if shop else job_pages(chinese) if jobs else {}
    pages = {**news_pages(now), **more}  # With no mirror, a later crawl here would add real stories to the samples.
    with FileLock(demo.home / ".lock"), serving(pages) as mirrors:
        if abs(now.timestamp() - (demo.home / _MARK).stat().st_mtime) > _KEPT_SECONDS:
            shutil.rmtree(demo.data, ignore_errors=True)
            (demo.home / _MARK).touch()
        write_atomic(demo.settings_file, _settings_text(settings, mirrors))
        write_atomic(demo.templates / "base.html", _SAMPLE_FRAME)
        open_database(demo)
        try:
            yield demo
        finally:
            close_database()


def demo_sources(demo: Workspace, names: Sequence[str] = ()) -> list[Source]:
    """Load the sources named, or else all that have a sample site. Any other would be sent to the real site."""
    files = {name: BUILTIN / f"{name}.toml" for name in ON_BY_DEFAULT}
    for name in names:
        if name.lower() not in files:
            raise UsageError(f"The demo has no sample site for {name!r}. {suggest(name, files)}")
    return [load_source(demo, name, files) for name in dict.fromkeys(map(str.lower, names)) or files]


def demo_board(demo: Workspace) -> Source:
    board = load_source(demo, BOARD_FILE.stem, {BOARD_FILE.stem: BOARD_FILE})
    return board.model_copy(update={"title": _title(demo, board.name)})


def demo_shop(demo: Workspace) -> list[Source]:
    """Put the sources of the sample shop and its guide into the workspace, where the user can read them."""
    for name, file in SHOP_FILES.items():
        text = re.sub("(?m)^title = .*", f'title = "{_title(demo, name)}"', read_text(file), count=1)
        write_atomic(demo.sources / file.name, text)
    return [load_source(demo, name) for name in SHOP_FILES]


def shop_day(demo: Workspace) -> int:
    """Return how often the shop's prices have changed. The count is emptied with the store."""
    return len(read_text(demo.data / _DAYS)) if (demo.data / _DAYS).exists() else 0


def change_prices(demo: Workspace) -> None:
    write_atomic(demo.data / _DAYS, "." * (shop_day(demo) + 1))


def _title(demo: Workspace, name: str) -> str:
    return demo.translator()(f"sample_{name}")


def _reserve_folder(folder: Path) -> None:
    in_use = folder.is_file() or (folder.is_dir() and any(folder.iterdir()))
    if in_use and not (folder / _MARK).exists():
        raise UsageError(f"{folder} was not made by the demo, which would write over it. Move it, or use --home.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).open("a").close()


def _settings_text(own: Settings, mirrors: Mapping[str, str]) -> str:
    words = Settings(language=own.language).translator()
    tables: dict[str, Mapping[str, object]] = {
        "": {"language": own.reading_language, "timezone": own.timezone},
        "[digest]": {"title": words("sample_title", title=words.title)},
        "[browser]": own.browser.model_dump(),
        "[mirrors]": {f'"{site}"': mirror for site, mirror in mirrors.items()},
        **{f"[source.{name}]": {"delay": 0, "proxy": "none"} for name in ON_BY_DEFAULT},
    }
    lines = ["# `bc demo` writes this file anew on every run."]
    for heading, table in tables.items():
        values = (f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in table.items() if v is not None)
        lines += [heading, *values, ""]
    return "\n".join(lines)
