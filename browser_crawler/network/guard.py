"""Decides which addresses a page may reach. Nothing here touches the network."""

import re
import socket
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import unquote, urlsplit

Address = IPv4Address | IPv6Address

LOCALHOST = (IPv4Address("127.0.0.1"), IPv6Address("::1"))

_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
# A VPN in fake-IP mode, such as Clash, answers every name with an address in here and carries it to the real site.
_FAKE_IP = IPv4Network("198.18.0.0/15")
# Older Pythons call most of this range global, and a cloud keeps its metadata service in it.
_PROTOCOL_USE = IPv4Network("192.0.0.0/24")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


@dataclass(frozen=True)
class AddressRule:
    """Allows public addresses, and private ones that are in `endpoints` (by host and port) or in `networks`.

    Hosts are spelled as `endpoint` and `normal_host` give them.
    """

    endpoints: frozenset[tuple[str, int]] = frozenset()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    def allows_host(self, host: str, port: int) -> bool:
        """Judges a host without DNS: literal addresses and `localhost` are checked, and other names pass."""
        known = known_addresses(host)
        return not known or any(self.allows(host, port, address) for address in known)

    def allows(self, host: str, port: int, address: Address) -> bool:
        """Returns whether `address`, which `host` spells or resolved to, may be dialled."""
        if (host, port) in self.endpoints:
            return True
        # `localhost` and its address are one server. Any other name that points there could be a rebinding attack.
        spellings = ("localhost", str(address)) if address in LOCALHOST else ()
        if host in spellings and any((spelling, port) in self.endpoints for spelling in spellings):
            return True
        meant = _unwrap(address)
        if _is_public(meant) or any(address in network or meant in network for network in self.networks):
            return True
        return meant in _FAKE_IP and not known_addresses(host)


def endpoint(url: str) -> tuple[str, int]:
    """Returns the host and port that a browser would connect to for this URL."""
    # A browser ends the host at a backslash; urlsplit would read on, and find another host after an @.
    parts = urlsplit(url.strip().replace("\\", "/"))
    if parts.scheme not in _DEFAULT_PORTS:
        raise ValueError("the address must start with http:// or https://")
    try:
        port = parts.port
    except ValueError:
        port = 0
    if port == 0:
        raise ValueError("the port must be a number from 1 to 65535")
    return normal_host(unquote(parts.hostname or "")), port or _DEFAULT_PORTS[parts.scheme]


def normal_host(host: str) -> str:
    """Normalises a host: ASCII, lower case, no brackets or final dot, and addresses in their usual form."""
    try:
        if ":" in host and "%" not in host:
            return str(IPv6Address(host.removeprefix("[").removesuffix("]")))
        name = (host.lower() if host.isascii() else _punycode(host)).removesuffix(".")
        if len(name) <= 253 and re.fullmatch(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*", name):
            # As in a browser, a host that ends in a number is an address: 2130706433, 0x7f.1, 0177.0.0.1.
            numeric = re.fullmatch(r"\d+|0x[0-9a-f]*", name.rpartition(".")[2])
            return socket.inet_ntoa(socket.inet_aton(name)) if numeric else name
    except (ValueError, OSError):
        pass
    raise ValueError("the host is not a valid name or IP address")


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@lru_cache(maxsize=1024)
def known_addresses(host: str) -> tuple[Address, ...]:
    """Returns the addresses that a normalised host means without DNS. An ordinary name has none."""
    if host == "localhost" or host.endswith(".localhost"):
        return LOCALHOST
    try:
        return (ip_address(host),)
    except ValueError:
        return ()


def _punycode(host: str) -> str:
    """Encodes a name as browsers do, by UTS 46. Python's own codec is older, and turns faß.de into another site."""
    import idna

    labels = idna.uts46_remap(host, std3_rules=False).split(".")
    return ".".join(label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels)


def _unwrap(address: Address) -> Address:
    """Returns the IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_USE
