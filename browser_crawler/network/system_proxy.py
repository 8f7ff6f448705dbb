"""Reads the proxy in the settings of Windows or macOS, which programs such as Clash and v2rayN set."""

import re
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from importlib import import_module
from ipaddress import ip_network

from browser_crawler.errors import UsageError
from browser_crawler.i18n import Phrase
from browser_crawler.network.guard import authority, known_addresses
from browser_crawler.network.proxy import Proxy

_REGISTRY_KEY = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings"
_SIMPLE_NAMES = "<local>"  # In a bypass list: every name without a dot.
_FRESH_SECONDS = 5  # A long run must notice that the proxy was turned on or off.


@dataclass(frozen=True)
class SystemProxy:
    """Picks each connection's proxy by the system's settings. It serves as an Upstream."""

    secure: Proxy | None = None
    plain: Proxy | None = None
    bypass: tuple[str, ...] = ()
    has_script: bool = False  # A PAC script, which we don't run.

    @property
    def proxies(self) -> tuple[Proxy, ...]:
        return tuple(dict.fromkeys(filter(None, (self.secure, self.plain))))

    def __call__(self, host: str, port: int, plain: bool) -> Proxy | None:
        # Browsers never send this machine's own addresses to the system's proxy.
        is_own = any(address.is_loopback for address in known_addresses(host))
        if is_own or any(_covers(entry, host, port, plain) for entry in self.bypass):
            return None
        return self.plain if plain else self.secure


def system_proxy() -> SystemProxy:
    """Returns this system's setting. Raises UsageError if it names a proxy that can't be used."""
    return _recent(sys.platform, time.monotonic() // _FRESH_SECONDS)


@lru_cache(maxsize=1)
def _recent(platform: str, period: float) -> SystemProxy:
    return read_system_proxy(platform)


def read_system_proxy(platform: str) -> SystemProxy:
    """Reads a platform's setting. Other systems pass theirs to programs in the proxy variables."""
    try:
        if platform == "win32":
            return _of_windows(_registry_values())
        return _of_macos(_scutil_output()) if platform == "darwin" else SystemProxy()
    except ValueError as error:
        raise UsageError(Phrase("network.system_invalid", error=str(error))) from None


def _registry_values() -> dict[str, object]:
    winreg, values = import_module("winreg"), {}
    with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _REGISTRY_KEY) as key:
        for name in ("ProxyEnable", "ProxyServer", "ProxyOverride", "AutoConfigURL"):
            with suppress(OSError):
                values[name] = winreg.QueryValueEx(key, name)[0]
    return values


def _of_windows(values: Mapping[str, object]) -> SystemProxy:
    """Reads Internet Settings. `ProxyServer` is one address, or a list such as `http=HOST:PORT;https=HOST:PORT`."""
    servers = {}
    if values.get("ProxyEnable") not in (None, 0, "0"):
        for entry in re.findall(r"[^\s;]+", str(values.get("ProxyServer") or "")):
            named = re.fullmatch(r"(\w+)=(.*)", entry)
            servers[named[1].lower() if named else "all"] = named[2] if named else entry
    bypass = re.findall(r"[^\s,;]+", str(values.get("ProxyOverride") or ""))
    return _setting(servers, bypass, has_script=bool(values.get("AutoConfigURL")))


def _scutil_output() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["/usr/sbin/scutil", "--proxy"]
        return subprocess.run(command, capture_output=True, timeout=10, check=True).stdout.decode(errors="replace")
    return ""


def _of_macos(output: str) -> SystemProxy:
    """Reads the output of `scutil --proxy`. Lines that are indented further are about single interfaces."""
    values = dict(re.findall(r"^  (\w+) : (.*?)\s*$", output, re.MULTILINE))
    servers = {
        kind.lower(): authority(values[f"{kind}Proxy"], int(values.get(f"{kind}Port", 80)))
        for kind in ("HTTP", "HTTPS", "SOCKS")
        if values.get(f"{kind}Enable") == "1" and values.get(f"{kind}Proxy")
    }
    listed = re.search(r"^  ExceptionsList : <array> \{$(.*?)^  \}", output, re.MULTILINE | re.DOTALL)
    bypass = re.findall(r"[^\s,;]+", re.sub(r"(?m)^ *\d+ :", "", listed[1])) if listed else []
    bypass += [_SIMPLE_NAMES] * (values.get("ExcludeSimpleHostnames") == "1")
    return _setting(servers, bypass, has_script=values.get("ProxyAutoConfigEnable") == "1")


def _setting(servers: Mapping[str, str], bypass: list[str], *, has_script: bool) -> SystemProxy:
    def proxy(own: str) -> Proxy | None:
        kind = next((kind for kind in (own, "all", "socks") if servers.get(kind)), None)
        if kind is None:
            return None
        # Some programs write https:// for the proxy of HTTPS sites, though it is reached without TLS.
        address = servers[kind].removeprefix("https://").rstrip("/")
        found = Proxy.parse(address, "socks5" if kind == "socks" else "http")
        has_port = found.scheme == "socks5" or re.search(r":\d+$", address)
        return replace(found, port=found.port if has_port else 80, is_system=True)

    return SystemProxy(proxy("https"), proxy("http"), tuple(entry.lower() for entry in bypass), has_script)


def _covers(entry: str, host: str, port: int, plain: bool) -> bool:
    """Tells whether an entry of a bypass list, such as `*.corp`, `192.168.*` or `169.254/16`, covers a host."""
    if entry == _SIMPLE_NAMES:
        return not re.search("[.:]", host)
    scheme, _, entry = entry.rpartition("://")
    if scheme not in ("", "http" if plain else "https"):
        return False
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d{1,5})/?", entry):
        if int(with_port[2]) != port:
            return False
        entry = with_port[1]
    entry = re.sub(r"[\[\]]|/$", "", entry)
    if short := re.fullmatch(r"(\d+(?:\.\d+){0,2})(/\d+)", entry):
        entry = short[1] + ".0" * (3 - short[1].count(".")) + short[2]
    try:
        network = ip_network(entry, strict=False)
    except ValueError:
        if re.fullmatch(r"[\d.]+\*", entry) and not known_addresses(host):
            return False  # 10.* means addresses, and not the site 10.example.com.
        return fnmatchcase(host, f"*{entry}" if entry.startswith(".") else entry)
    return any(address in network for address in known_addresses(host))
