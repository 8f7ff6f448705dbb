"""Taking secrets out of the records that a crawl reads, before anything stores them."""

from collections.abc import Mapping, Sequence
from typing import Any

from browser_crawler.redaction import Redactor
from browser_crawler.sources.format import Source
from browser_crawler.sources.records import LINKS, Record
from browser_crawler.sources.requests import secrets_given
from browser_crawler.sources.secrets import secrets_of_source
from browser_crawler.store.database import run_in_db_thread


class RecordScrubber:
    """Sites repeat keys and cookies, and a link such as `#top` inherits the token in its page's address."""

    def __init__(self, source: Source, env: Mapping[str, str]) -> None:
        self._source = source
        self.secrets = Redactor(secrets_of_source(source, env))
        # Version 0.1.0 starred every variable out of the links that it stored, harmless or not.
        self._starred = Redactor(secrets_given(source, env))
        self._as_found: dict[str, str] = {}

    async def scrub(self, records: Sequence[Record]) -> None:
        moved: dict[str, str] = {}
        for record in records:
            found = dict(record)
            if self.secrets:
                record.update(self.secrets.data(found))
            for name in LINKS & found.keys():
                record[name] = self.secrets.link(found[name])
                if record[name] != found[name]:
                    self._as_found[record[name]] = found[name]
            if url := found.get("url"):
                starred = self._starred(url)
                if (url, starred) != (record["url"], record["url"]):
                    moved |= dict.fromkeys((url, starred, self.secrets.link(starred), record["url"]), record["url"])
        if moved:
            await self._recognise(records, moved)

    def as_found(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """With the links as the site gave them, since an item's own page may need its token."""
        return {name: self._as_found.get(value, value) if name in LINKS else value for name, value in values.items()}

    async def _recognise(self, records: Sequence[Record], moved: dict[str, str]) -> None:
        """What was stored under another spelling of its link must not become new."""
        from browser_crawler.store.scrubbing import relink_items, relink_jobs

        if self._source.kind == "jobs":
            ids = await run_in_db_thread(relink_jobs, self._source.name, moved)
            for record in records:
                if (known := ids.get(record.get("url", ""))) and "://" in record.get("id", "://"):
                    record["id"] = known
        else:
            changed = {old: new for old, new in moved.items() if old != new}
            await run_in_db_thread(relink_items, self._source.name, changed, self.secrets)
