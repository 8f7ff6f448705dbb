"""Matches requests against the Adblock Plus lists in filters/NAME.txt. Each list is read once and matched alone."""

from pathlib import Path
from typing import TYPE_CHECKING

from browser_crawler.errors import UsageError
from browser_crawler.files import read_text
from browser_crawler.render.errors import bad_argument
from browser_crawler.render.exchange import Exchange

if TYPE_CHECKING:
    from adblock import Engine

# From DevTools' resource types to those of rule options.
_KINDS = {
    "Document": "subdocument",
    "Stylesheet": "stylesheet",
    "Image": "image",
    "Media": "media",
    "Font": "font",
    "Script": "script",
    "XHR": "xmlhttprequest",
    "Fetch": "xmlhttprequest",
    "Ping": "ping",
}


class AdblockLists:
    def __init__(self, folder: Path) -> None:
        self._has_folder = folder.is_dir()
        self._engines = {path.stem: _engine(path) for path in folder.glob("*.txt") if path.is_file()}

    def choose(self, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names:
            return ("default",) if "default" in self._engines else ()
        if names == ("none",) and self._has_folder:
            return ()
        if unknown := [name for name in names if name not in self._engines]:
            raise bad_argument("filters", f"Invalid filter names: {unknown}")
        return names

    def blocker(self, names: tuple[str, ...], exchange: Exchange, page_url: str) -> str | None:
        """Returns the name of the first of these lists that blocks the request."""
        url, kind = exchange.url.partition("#")[0], _KINDS.get(exchange.kind, "other")
        return next(
            (name for name in names if self._engines[name].check_network_urls(url, page_url, kind).matched), None
        )


def _engine(path: Path) -> "Engine":
    try:
        from adblock import Engine, FilterSet
    except ImportError:
        raise UsageError(f"{path}: filters need the `adblock` package, which has no build for this system.") from None
    rules = FilterSet()
    rules.add_filter_list(read_text(path), rule_types="networkonly")
    return Engine(rules)
