"""Tells which sources are independent of each other. Two feeds of one outlet are one, and so are two subreddits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from browser_crawler.pipeline.domains import site_of
from browser_crawler.pipeline.links import host_of
from browser_crawler.store.stories import StoryItem

_OWN_SHARE = 2 / 3
_SAMPLE = 200


class Outlets:
    def __init__(self, by_source: Mapping[str, Sequence[StoryItem]]) -> None:
        self._by_source = by_source
        self._own_sites: dict[str, str | None] = {}

    def name(self, entry: StoryItem) -> str:
        """Names the community or the publisher that chose an item."""
        if entry.discussion:
            return _site(entry.discussion) or entry.source
        if entry.score is not None:
            return entry.source
        return self._own_site(entry.source) or entry.source

    def count(self, entries: Sequence[StoryItem]) -> int:
        """Counts the outlets of an event. One community's links to two sites show that two reported it."""
        sites = {entry.story: _site(entry.url) for entry in entries}
        return max(1, len(set(map(self.name, entries))), len(set(sites.values())))

    def _own_site(self, source: str) -> str | None:
        """Returns the site that most of a source's links lead to, if there is one."""
        if source not in self._own_sites:
            peers = self._by_source[source][:_SAMPLE]
            site, links = Counter(_site(each.url) for each in peers).most_common(1)[0]
            self._own_sites[source] = site if links >= len(peers) * _OWN_SHARE else None
        return self._own_sites[source]


def _site(url: str) -> str | None:
    return _site_of_host(host_of(url))


@lru_cache(maxsize=4096)
def _site_of_host(host: str) -> str | None:
    # A machine's address says nothing of who writes: one feed proxy may serve many outlets.
    return site_of(f"https://{host}/") if "." in host and not host[-1].isdigit() else None
