"""A browser crawler to run for yourself. `crawl("hackernews")` crawls one source; `Crawler` is for async programs."""

from importlib import import_module

__version__ = "0.1.0"

# Each is imported at its first use, so that `bc --help` stays quick. __init__.pyi lists them for type checkers.
_EXPORTS = {
    "crawl": "api.blocking",
    "extract": "api.blocking",
    "items": "api.blocking",
    "shot": "api.blocking",
    "Crawler": "api.crawler",
    "CrawlResult": "api.results",
    "CrawlerError": "errors",
    "UsageError": "errors",
    "Outcome": "errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> object:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})
