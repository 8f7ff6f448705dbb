"""The frontier of a whole site's crawl: each page that it knows, and how far the crawl has come with it."""

import json
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from enum import StrEnum
from typing import Any, NamedTuple

from peewee import BigIntegerField, BlobField, BooleanField, CompositeKey, IntegerField, TextField

from browser_crawler.store.columns import JsonField
from browser_crawler.store.database import StoreModel, db, execute_many, writing

_FORGOTTEN_AFTER = 10  # Crawls that did not come to a page, if none of them was complete.
_OWN = "source = ? AND route = ?"


class PageState(StrEnum):
    """Where a page stands in the present crawl. A link that is skipped has its reason as its state instead."""

    UNSEEN = "unseen"  # Only an earlier crawl came to it.
    QUEUED = "queued"  # Also while it is being read, so that a crawl that is killed loses none.
    RETRY = "retry"  # It failed before the crawl was resumed, and comes last.
    READ = "read"
    UNCHANGED = "unchanged"
    EMPTY = "empty"
    MOVED = "moved"
    LEFT_SCOPE = "left_scope"
    DEAD = "dead"
    DOWNLOAD = "download"
    REFUSED = "refused"
    FORBIDDEN = "forbidden"  # By robots.txt.
    FAILED = "failed"


class SiteCrawl(StoreModel):
    """The latest crawl of one route."""

    source = TextField()
    route = IntegerField()
    number = IntegerField(default=0)
    read = IntegerField(default=0)  # The number that its records carry.
    fingerprint = TextField(default="")  # Of all that decides what a page gives.
    folders = JsonField(default=list)  # Start addresses that turned out to be folders.
    is_finished = BooleanField(default=True)
    found = IntegerField(default=0)

    class Meta:
        primary_key = CompositeKey("source", "route")


class SitePage(StoreModel):
    source = TextField()
    route = IntegerField()
    key = TextField()
    state = TextField()
    crawl = IntegerField()
    position = BigIntegerField()
    url = TextField()
    depth = IntegerField()
    is_sitemap = BooleanField()
    is_baseline = BooleanField()
    address = TextField(null=True)
    etag = TextField(null=True)
    modified = TextField(null=True)
    records = IntegerField(null=True)
    links = BlobField(null=True)

    class Meta:
        primary_key = CompositeKey("source", "route", "key")
        indexes = ((("source", "route", "state", "is_sitemap", "depth", "position"), False),)


class Link(NamedTuple):
    key: str
    url: str  # As it was written. Empty if it holds a secret.
    state: str = PageState.QUEUED
    is_sitemap: bool = False


@dataclass
class FrontierPage:
    key: str
    url: str
    depth: int
    is_sitemap: bool
    is_baseline: bool  # It was there at the first crawl and has not been read since, so its records are not news.
    address: str | None  # Under which its records are stored. None if it gave none when it was last read.
    etag: str | None
    modified: str | None
    records: int | None  # How many it gave. None if it must be read again even though it is unchanged.
    links: bytes | None

    def known_links(self) -> list[Link]:
        return [Link(*link) for link in json.loads(zlib.decompress(self.links))] if self.links else []

    def keep_links(self, links: Sequence[Link]) -> None:
        self.links = zlib.compress(json.dumps(links).encode(), 1) if links else None


_COLUMNS = [each.name for each in fields(FrontierPage)]


class Frontier:
    """Reads and writes one route's pages, in plain SQL for speed. Its methods are store functions."""

    def __init__(self, source: str, route: int) -> None:
        self._own = (source, route)
        self.crawl: SiteCrawl = SiteCrawl.get_or_none(source=source, route=route) or SiteCrawl.create(
            source=source, route=route
        )
        self._position = self._run(f"SELECT max(position) FROM site_page WHERE {_OWN}").fetchone()[0] or 0

    def can_resume(self, fingerprint: str, known_keys: Collection[str]) -> bool:
        """Tell whether a crawl was cut off, and can go on. An address with a secret is not stored, and may be lost."""
        if self.crawl.is_finished or self.crawl.fingerprint != fingerprint:
            return False
        lost = f"SELECT key FROM site_page WHERE {_OWN} AND url = '' AND state IN ('queued', 'retry', 'failed')"
        return all(key in known_keys for (key,) in self._run(lost).fetchall())

    def resume(self) -> None:
        self._run(f"UPDATE site_page SET state = 'retry' WHERE {_OWN} AND state IN ('failed', 'refused')")

    def start(self, fingerprint: str, read: int) -> None:
        crawl = self.crawl
        forgotten = "" if crawl.fingerprint == fingerprint else ", records = NULL, links = NULL"
        self._run(f"UPDATE site_page SET state = 'unseen'{forgotten} WHERE {_OWN}")
        crawl.number, crawl.read, crawl.fingerprint = crawl.number + 1, read, fingerprint
        crawl.folders, crawl.is_finished, crawl.found = [], False, 0
        crawl.save()

    def add(self, links: Iterable[tuple[Link, int, bool]], *, is_first_crawl: bool) -> None:
        """Queue links, each with its depth and `is_baseline`. One that this crawl has met stays as it is."""
        rows = []
        for link, depth, is_baseline in links:
            self._position += 1
            rows.append((*self._own, *link, depth, is_baseline or is_first_crawl, self.crawl.number, self._position))
        names = ["url", "state", "is_sitemap", "depth", "is_baseline", "crawl", "position"]
        updated = ", ".join(f"{name} = excluded.{name}" for name in names if is_first_crawl or name != "is_baseline")
        if rows:
            execute_many(
                f"INSERT INTO site_page (source, route, key, {', '.join(names)}) VALUES ({', '.join('?' * 10)}) "
                f"ON CONFLICT (source, route, key) DO UPDATE SET {updated} WHERE site_page.state = 'unseen' "
                "OR (site_page.state = 'queued' AND site_page.depth > excluded.depth)",
                rows,
            )

    def mark(self, pages: Iterable[tuple[FrontierPage, PageState]]) -> None:
        assigned = ", ".join(f"{name} = ?" for name in _COLUMNS[4:])
        if rows := [(str(state), *astuple(page)[4:], *self._own, page.key) for page, state in pages]:
            execute_many(f"UPDATE site_page SET state = ?, {assigned} WHERE {_OWN} AND key = ?", rows)

    def waiting(self, count: int, deepest: int, taken: Collection[str]) -> list[FrontierPage]:
        """Return the next pages, nearest first. A further sitemap is read only when no page is left."""
        query = (
            f"SELECT {', '.join(_COLUMNS)} FROM site_page WHERE {_OWN} AND state = ? AND is_sitemap = ? AND depth <= ? "
            "ORDER BY depth, position LIMIT ?"
        )
        for state in ("queued", "retry"):
            for is_sitemap, most in ((False, count), (True, 1)):
                rows = self._run(query, state, is_sitemap, deepest, most + len(taken)).fetchall()
                if pages := [FrontierPage(*row) for row in rows if row[0] not in taken][:most]:
                    for page in pages:
                        page.is_sitemap, page.is_baseline = is_sitemap, bool(page.is_baseline)
                    return pages
        return []

    def counts(self, *, sitemaps: bool = False, deeper_than: int = -1) -> Counter[str]:
        """Count the pages, or else the sitemaps, in each state."""
        query = f"SELECT state, count(*) FROM site_page WHERE {_OWN} AND is_sitemap = ? AND depth > ? GROUP BY state"
        return Counter(dict(self._run(query, sitemaps, deeper_than).fetchall()))

    def queued(self) -> int:
        query = f"SELECT count(*) FROM site_page WHERE {_OWN} AND state IN ('queued', 'retry') AND is_sitemap = ?"
        return int(self._run(query, False).fetchone()[0])

    def note_found(self, found: int) -> None:
        self.crawl.found = found
        execute_many(
            f"UPDATE site_crawl SET found = ?, folders = ? WHERE {_OWN}",
            [(found, json.dumps(self.crawl.folders), *self._own)],
        )

    def example(self, state: str) -> str:
        query = f"SELECT url FROM site_page WHERE {_OWN} AND state = ? ORDER BY depth, position LIMIT 1"
        return str((self._run(query, str(state)).fetchone() or [""])[0])

    def finish(self, *, is_complete: bool) -> None:
        """End the crawl, so that the next one starts afresh, and forget the pages that the site no longer has."""
        with writing():
            before = self.crawl.number - (0 if is_complete else _FORGOTTEN_AFTER)
            self._run(f"DELETE FROM site_page WHERE {_OWN} AND crawl < ?", before)
            self.crawl.is_finished = True
            self.crawl.save()

    def _run(self, statement: str, *values: Any) -> Any:
        return db.execute_sql(statement.replace("?", db.param), (*self._own, *values))
