"""Holds the server's flags, which are checked once at the start."""

import re
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path

from browser_crawler.errors import UsageError
from browser_crawler.network.guard import known_addresses, normal_host

ENGINES = ("webkit", "chromium")


@dataclass(frozen=True)
class Options:
    ip: str
    port: int
    auth: str | None = field(repr=False)
    slots: int
    max_queue: int
    max_timeout: float
    maxrss: float
    argument_cache_entries: int
    verbosity: int
    logfile: Path | None
    unlogged: tuple[str, ...]
    proxy_profiles: Path
    js_profiles: Path
    filters: Path
    schemes: tuple[str, ...]
    engines: tuple[str, ...]
    networks: tuple[IPv4Network | IPv6Network, ...]
    screen: tuple[int, int]
    ignore_tls_errors: bool
    cross_domain_access: bool
    ui: bool
    lua: bool
    lua_sandbox: bool
    private_mode: bool
    lua_package_path: tuple[str, ...]
    lua_allowed_modules: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.auth is not None and not re.fullmatch(r"[^:]*:.+|[^:]+:", self.auth):
            raise UsageError("Write --auth, or BC_AUTH, as USER:PASSWORD.")
        if self.auth is None and not is_loopback(self.ip):
            raise UsageError(
                f"--ip {self.ip} would let other machines use this browser. Add --auth USER:PASSWORD, or set BC_AUTH."
            )
        if not self.engines or set(self.engines) - set(ENGINES):
            raise UsageError(f"--browser-engines takes {' or '.join(ENGINES)}, or both with a comma between.")


def is_loopback(host: str) -> bool:
    try:
        addresses = known_addresses(normal_host(host))
    except ValueError:
        return False
    return bool(addresses) and all(address.is_loopback for address in addresses)


def listed(text: str, separator: str = ",") -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(separator))))


def networks(texts: list[str]) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(part, strict=False) for text in texts for part in listed(text))
    except ValueError as error:
        raise UsageError(f"--allow-network: {error}. Write one such as 127.0.0.0/8 or 192.168.1.0/24.") from None


def screen_size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})(x\d+)?", text)):
        raise UsageError("Write --xvfb-screen-size as WIDTHxHEIGHT, such as 1024x768.")
    return int(size[1]), int(size[2])


def folder(given: Path | None, default: Path) -> Path:
    """Returns the folder that a flag names, or the workspace's own, which may be absent.

    A named folder must exist, or a typing mistake would send requests without their proxy.
    """
    if given and not given.is_dir():
        raise UsageError(f"{given} is not a folder. Create it, or correct the flag that names it.")
    return given.resolve() if given else default
