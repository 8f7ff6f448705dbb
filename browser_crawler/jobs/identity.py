"""Giving the rows of a board's list their ids. A job with no id is known by its link, less any token that changes."""

from collections.abc import Collection, Sequence

from browser_crawler.crawling.sink import Row
from browser_crawler.model.identity import has_own_id
from browser_crawler.model.link_tokens import LinkTokens
from browser_crawler.sources.records import Record, item_of
from browser_crawler.store import jobs
from browser_crawler.store.database import run_in_db_thread


class JobIdentifier:
    """For one crawl of one board."""

    def __init__(self, source: str) -> None:
        self._source, self._tokens = source, LinkTokens()

    async def identify(self, rows: Sequence[Row], listed: Collection[str]) -> list[Row]:
        """Return one row for each id. `listed` are the ids that this crawl has met already."""
        by_id = await self._by_id([row.record for row in rows], listed)
        return [
            Row(record | {"id": each}, row.position) for (each, record), row in zip(by_id.items(), rows, strict=False)
        ]

    async def _by_id(self, records: Sequence[Record], listed: Collection[str]) -> dict[str, Record]:
        rows = [item_of(self._source, record) for record in records]
        ids = [row.id for row in rows]
        if linked := [row for row in rows if not has_own_id(row)]:
            stored = await run_in_db_thread(jobs.links_like, self._source, {row.title for row in linked})
            self._tokens.learn(linked, stored, listed)
            known, key = {each.id for each in stored}, self._tokens.key
            at_link = {key(each.url): each.id for each in reversed(stored)}
            ids = [
                at_link.get(key(row.url), row.id)
                if self._tokens.are_in(row.url) and not has_own_id(row) and row.id not in known
                else row.id
                for row in rows
            ]
        return dict(zip(ids, records, strict=True))
