"""Applies the `mirrors` setting: one site is fetched from another address, and read as if it came from its own."""

from collections.abc import Mapping

from browser_crawler.model.replies import origin_of
from browser_crawler.network.guard import endpoint


class Mirrors:
    def __init__(self, mirrors: Mapping[str, str]) -> None:
        self._out = {origin_of(site): origin_of(mirror) for site, mirror in mirrors.items()}
        self._back = {mirror: site for site, mirror in self._out.items()}
        self.endpoints = frozenset(map(endpoint, self._back))

    def outward(self, url: str) -> str:
        return _moved(url, self._out)

    def inward(self, url: str, asked: str) -> str:
        """Give a mirror's address back to the site that was asked for, since one mirror may stand in for several."""
        site = origin_of(asked)
        return _moved(url, self._back | {self._out[site]: site}) if site in self._out else url


def _moved(url: str, origins: Mapping[str, str]) -> str:
    if not origins or (other := origins.get(origin_of(url))) is None:
        return url
    rest = url.split("://", 1)[1]
    return other + rest[next((at for at, letter in enumerate(rest) if letter in "/?#"), len(rest)) :]
