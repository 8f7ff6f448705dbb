"""Putting stories in the store, and reading them back from pages."""

from datetime import UTC, datetime, timedelta

from bs4 import BeautifulSoup

from browser_crawler.config.workspace import Workspace
from browser_crawler.model.items import Item
from browser_crawler.store.items import save_items
from browser_crawler.store.models import SourceState

NOW = datetime(2026, 3, 5, 9, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def configured(workspace, digest="", *, language="en", zone="UTC"):
    text = f'language = "{language}"\ntimezone = "{zone}"\n[digest]\n{digest}\n'
    workspace.settings_file.write_text(text, encoding="utf-8")
    return Workspace(workspace.home)


def item(title, source="news", **fields):
    """Items of one title are one page, unless `url` says otherwise."""
    key = title.encode(errors="replace").hex()
    return Item(
        source=source, title=title, **{"id": key, "url": f"https://example.com/{key}", "category": "ai", **fields}
    )


def store(*items, at=NOW - HOUR):
    save_items([(each, place) for place, each in enumerate(items, 1)], at)


def source_state(name, title, outcome, message="", evidence=None):
    fields = {"title": title, "outcome": outcome, "message": message, "evidence": evidence, "last_attempt": NOW}
    SourceState.delete_by_id(name)
    SourceState.create(name=name, **fields)


def page(workspace, name="index.html"):
    return BeautifulSoup((workspace.site / name).read_text(encoding="utf-8"), "lxml")


def titles(soup, selector=".story"):
    return [story.h3.text for story in soup.select(selector)]
