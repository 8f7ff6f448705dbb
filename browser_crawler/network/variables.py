"""Reads the HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY variables as curl does."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network

from browser_crawler.errors import UsageError
from browser_crawler.network.guard import known_addresses, normal_host
from browser_crawler.network.proxy import Proxy


@dataclass(frozen=True)
class _NoProxyEntry:
    """One entry of NO_PROXY: a network, or a domain with all that is under it."""

    place: str | IPv4Network | IPv6Network
    port: int | None

    def covers(self, host: str, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if isinstance(self.place, str):
            return self.place == "*" or f".{host}".endswith(f".{self.place}")
        return any(address in self.place for address in known_addresses(host))


class ProxyVariables:
    """Picks each connection's proxy by the variables. It serves as an Upstream."""

    def __init__(self, env: Mapping[str, str]) -> None:
        # The lower-case spelling comes last, and so wins.
        values = {
            name.upper(): env[name] for name in sorted(env) if name.upper().endswith("_PROXY") and env[name].strip()
        }
        self._secure, self._plain = _proxy(values, "HTTPS_PROXY"), _proxy(values, "HTTP_PROXY")
        self._exceptions = _exceptions(values.get("NO_PROXY", ""))
        self.proxies = tuple(dict.fromkeys(filter(None, (self._secure, self._plain))))

    @property
    def exempts_all(self) -> bool:
        return _NoProxyEntry("*", None) in self._exceptions

    def exempts(self, host: str, port: int) -> bool:
        return any(exception.covers(host, port) for exception in self._exceptions)

    def __call__(self, host: str, port: int, plain: bool) -> Proxy | None:
        if self.exempts(host, port):
            return None
        return self._plain if plain else self._secure


def _proxy(values: Mapping[str, str], own: str) -> Proxy | None:
    name = own if own in values else "ALL_PROXY"
    try:
        return Proxy.parse(values[name]) if name in values else None
    except ValueError as error:
        raise UsageError(f"The variable {name}: {error}. Correct it or unset it.") from None


def _exceptions(text: str) -> list[_NoProxyEntry]:
    found = []
    for entry in re.findall(r"[^\s,;]+", text):
        with_port = re.fullmatch(r"(\[.*\]|[^:]*):(\d{1,5})", entry)
        place, port = (with_port[1], int(with_port[2])) if with_port else (entry, None)
        # Other programs share this variable. An entry in their dialect, such as <local>, exempts nothing.
        with suppress(ValueError):
            found.append(_NoProxyEntry(_place(place), port))
    return found


def _place(text: str) -> str | IPv4Network | IPv6Network:
    try:
        return ip_network(text.strip("[]"), strict=False)
    except ValueError:
        return text if text == "*" else normal_host(text.lstrip("*."))
