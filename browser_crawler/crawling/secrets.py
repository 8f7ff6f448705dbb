"""Collects the secrets of one crawl, and takes them out of its records before anything stores them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from browser_crawler.browser.logins import State, login_values
from browser_crawler.crawling.policy import StoragePolicy
from browser_crawler.redaction import Redactor, secrets_of
from browser_crawler.sources.format import Source
from browser_crawler.sources.records import LINKS, Record
from browser_crawler.sources.requests import secrets_given
from browser_crawler.sources.secrets import secrets_of_source


class CrawlSecrets:
    """Knows a source's keys, tokens and cookies, also those that it is given during the crawl."""

    def __init__(self, source: Source, env: Mapping[str, str], policy: StoragePolicy) -> None:
        self._source, self._policy = source, policy
        self.env = env
        self.certain = Redactor(secrets_of_source(source, env))  # For what is stored.
        self.redact = Redactor(secrets_of_source(source, env, doubtful=True))  # For messages and evidence.
        # Version 0.1.0 starred every variable out of the links that it stored, harmless or not.
        self._starred = Redactor(secrets_given(source, env))
        self._as_found: dict[str, str] = {}

    def add(self, secret: str) -> None:
        self.certain.add(secret)
        self.redact.add(secret)

    def add_login(self, state: State) -> None:
        values = login_values(state)
        self.certain.add(*secrets_of(values))
        self.redact.add(*secrets_of(values, doubtful=True))

    async def scrub(self, records: Sequence[Record]) -> None:
        """Remove secrets from records. Sites repeat keys, and a link such as `#top` inherits its page's token."""
        moved: dict[str, str] = {}
        for record in records:
            found = dict(record)
            if self.certain:
                record.update(self.certain.data(found))
            if self._source.has_free_fields:  # Its fields' names mean nothing.
                self._scrub_data_links(record, found)
                continue
            for name in LINKS & found.keys():
                record[name] = self.certain.link(found[name])
                if record[name] != found[name]:
                    self._as_found[record[name]] = found[name]
            if url := found.get("url"):
                starred = self._starred(url)
                if (url, starred) != (record["url"], record["url"]):
                    moved |= dict.fromkeys((url, starred, self.certain.link(starred), record["url"]), record["url"])
        if moved:
            await self._policy.relink(self._source.name, records, moved, self.certain)

    def _scrub_data_links(self, record: Record, found: Record) -> None:
        for name, value in found.items():
            if isinstance(value, str) and re.fullmatch(r"https?://\S+", value):
                record[name] = self.certain.link(value)
                if record[name] != value:
                    self._as_found[record[name]] = value

    def as_found(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return values with their links as the site gave them, since an item's own page may need its token."""
        return {name: self._as_found.get(v, v) if isinstance(v, str) else v for name, v in values.items()}
