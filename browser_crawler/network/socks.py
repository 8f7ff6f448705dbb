"""Speaks SOCKS5 (RFC 1928 and 1929), as a server to the browser and as a client of a proxy.

Anything that is not SOCKS5 raises ValueError.
"""

from ipaddress import ip_address

from browser_crawler.network.connection import Connection
from browser_crawler.network.guard import normal_host
from browser_crawler.network.proxy import Proxy

GRANTED = b"\x05\x00\x00\x01" + bytes(6)

_VERSION, _CONNECT = 5, 1
_OPEN, _PASSWORD = 0, 2
_IPV4, _NAME, _IPV6 = 1, 3, 4


async def accept(client: Connection) -> tuple[str, int]:
    """Reads the host and port that a client asks for. The client then waits for GRANTED."""
    version, count = await client.read(2)
    if version != _VERSION or _OPEN not in await client.read(count):
        raise ValueError("not a SOCKS5 greeting")
    client.write(bytes([_VERSION, _OPEN]))
    _, command, _ = await client.read(3)
    host, port = await _read_address(client)
    if command != _CONNECT:
        raise ValueError("only CONNECT is supported")
    return normal_host(host), port


async def log_in(connection: Connection, proxy: Proxy) -> tuple[bool, bool]:
    """Logs in to a proxy. Returns whether it let us in, and whether it took a password to decide."""
    methods = [_OPEN, _PASSWORD] if proxy.has_login else [_OPEN]
    connection.write(bytes([_VERSION, len(methods), *methods]))
    version, method = await connection.read(2)
    if version != _VERSION:
        raise ValueError("not a SOCKS5 answer")
    if method != _PASSWORD or not proxy.has_login:
        return method == _OPEN, False
    connection.write(b"\x01" + b"".join(bytes([len(part)]) + part for part in proxy.credentials))
    try:
        return (await connection.read(2))[1] == 0, True
    except EOFError:  # Some proxies refuse a password by hanging up.
        return False, True


async def connect(connection: Connection, host: str, port: int) -> int:
    """Ask for a tunnel, leaving a name for the proxy to resolve. Gives the reply code, which is 0 for success."""
    try:
        address = ip_address(host)
        place = bytes([_IPV4 if address.version == 4 else _IPV6]) + address.packed
    except ValueError:
        place = bytes([_NAME, len(host)]) + host.encode()
    connection.write(bytes([_VERSION, _CONNECT, 0]) + place + port.to_bytes(2))
    _, code, _ = await connection.read(3)
    if code == 0:
        await _read_address(connection)
    return code


async def _read_address(connection: Connection) -> tuple[str, int]:
    (kind,) = await connection.read(1)
    if kind == _NAME:
        host = (await connection.read((await connection.read(1))[0])).decode()
    elif kind in (_IPV4, _IPV6):
        host = str(ip_address(await connection.read(4 if kind == _IPV4 else 16)))
    else:
        raise ValueError("unknown kind of address")
    return host, int.from_bytes(await connection.read(2))
