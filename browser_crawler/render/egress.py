"""Controls a tab's outgoing connections: its gateway, and which proxy each request takes."""

import time
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace

from browser_crawler.files import MEGABYTE
from browser_crawler.network.dial import forbidden, system_resolver
from browser_crawler.network.faults import DialError, DialFault
from browser_crawler.network.gateway import Gateway
from browser_crawler.network.guard import AddressRule, endpoint, known_addresses, normal_host
from browser_crawler.network.profiles import DIRECT
from browser_crawler.network.proxy import Proxy
from browser_crawler.render.exchange import Exchange
from browser_crawler.render.load_failures import LoadFailure, from_browser, from_gateway

Endpoint = tuple[str, int]

MAX_RESPONSE_BYTES = 128 * MEGABYTE
# The Fetch standard's bad ports. Chromium is told to allow them, so that a caller can name one; a page still can't.
BAD_PORTS = frozenset({
    1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104, 109, 110,
    111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515, 526, 530, 531, 532,
    540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061,
    6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
})  # fmt: skip


class Egress:
    def __init__(self, rule: AddressRule, password: bool) -> None:
        self.gateway = Gateway(rule, self._upstream, password=password, max_bytes=MAX_RESPONSE_BYTES)
        self.profile = DIRECT
        self.domains: tuple[str, ...] = ()
        self.closed: Set[Endpoint] = frozenset()
        self._named: set[Endpoint] = set()
        # The gateway sees no URLs and the browser reuses connections, so each host keeps the way of its first request.
        self._proxies: dict[Endpoint, Proxy | None] = {}
        self._since = time.monotonic()

    def begin(self, url: str) -> None:
        """Notes that the caller asks for this address. Earlier failures no longer explain anything."""
        self._since = time.monotonic()
        if target := endpoint_of(url):
            self._named.add(target)

    def in_domains(self, host: str) -> bool:
        return not self.domains or any(f".{host}".endswith(f".{domain}") for domain in self.domains)

    def proxy_for(self, exchange: Exchange) -> Proxy | None:
        target = endpoint_of(exchange.url)
        if exchange.proxy or not (target and self.profile.uses_proxy(exchange.url)):
            return exchange.proxy
        return self.profile.upstream(*target, exchange.url.startswith("http:"))

    def browser_can_send(self, exchange: Exchange) -> bool:
        target, proxy = endpoint_of(exchange.url), self.proxy_for(exchange)
        return target is None or self._proxies.setdefault(target, proxy) == proxy

    def check(self, host: str, port: int) -> None:
        """Raises DialError if the page may not connect there. It also stops what no hook sees, such as a WebSocket."""
        if not self.in_domains(host):
            raise DialError(DialFault.NO_ROUTE, f"{host} is not in allowed_domains")
        if port in BAD_PORTS and (host, port) not in self._named:
            raise DialError(DialFault.NO_ROUTE, f"a page may not use port {port}")

    def explain(self, url: str, browser_says: str) -> LoadFailure:
        """Returns why a request failed. The browser only learns that the gateway hung up; the gateway knows why."""
        target, reported = endpoint_of(url), from_browser(browser_says, url)
        known = target and "ERR_ABORTED" not in browser_says and self.gateway.failure(*target, self._since)
        return from_gateway(known, url) if known else reported

    def _upstream(self, host: str, port: int, plain: bool) -> Proxy | None:
        self.check(host, port)
        if (host, port) in self.closed:
            raise DialError(DialFault.TIMEOUT, "resource_timeout has passed")
        return self._proxies.setdefault((host, port), self.profile.upstream(host, port, plain))


def endpoint_of(url: str) -> Endpoint | None:
    with suppress(ValueError):
        return endpoint(url)
    return None


async def checked_proxy(proxy: Proxy, rule: AddressRule) -> Proxy:
    """Pins a caller's proxy to an address that the rule allows, so that DNS can't change it. Raises DialError."""
    try:
        host = normal_host(proxy.host)
        addresses = known_addresses(host) or await system_resolver(host)
    except (OSError, ValueError):
        raise DialError(DialFault.DNS, f"the name of the proxy {proxy} could not be resolved") from None
    allowed = [address for address in addresses if rule.allows(host, proxy.port, address)]
    if not allowed:
        raise forbidden(host, proxy.port)
    return replace(proxy, host=str(min(allowed, key=lambda address: address.version)))
