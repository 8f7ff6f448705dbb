"""Notices that this machine seems to be offline, in which case retries only keep the user waiting."""

from browser_crawler.crawling.throttle import host_key
from browser_crawler.network.gateway import DialFault

_NO_ANSWER = (DialFault.DNS, DialFault.NO_ROUTE, DialFault.TIMEOUT, DialFault.SITE_VIA_PROXY, DialFault.PROXY_DOWN)


class Connectivity:
    """Collects what all the crawls of one engine learn about the network."""

    def __init__(self) -> None:
        self.reached = False  # Whether any connection has been made.
        self._silent_hosts: set[str] = set()

    def note_reached(self) -> None:
        self.reached = True

    def note(self, url: str, fault: DialFault) -> None:
        if fault in _NO_ANSWER:
            self._silent_hosts.add(host_key(url))

    @property
    def is_down(self) -> bool:
        return not self.reached and len(self._silent_hosts) > 2
