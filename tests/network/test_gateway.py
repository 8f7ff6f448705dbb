"""The gateway, byte by byte. Every server is on loopback, and names are resolved by the test."""

import asyncio
import os
import random
import subprocess
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

import pytest

from browser_crawler.network.gateway import REMEMBERED_FAILURES, DialFailure, DialFault
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.peers import can_tell_users
from browser_crawler.network.proxy import Proxy
from tests.proxies import Ask, HttpProxy, SocksProxy, closed_port

GET = b"GET / HTTP/1.1\r\nHost: site.test\r\nConnection: close\r\n\r\n"
TLS = b"\x16\x03\x01"
LOGIN = ("me", "p@ss:w/rd")
each_kind = pytest.mark.parametrize("kind", [HttpProxy, SocksProxy])


def port_of(gateway):
    return int(gateway.playwright_proxy["server"].rpartition(":")[2])


@asynccontextmanager
async def connection(gateway):
    reader, writer = await asyncio.open_connection("127.0.0.1", port_of(gateway))
    try:
        yield reader, writer
    finally:
        writer.close()


@asynccontextmanager
async def tunnel(gateway, host, port):
    async with connection(gateway) as (reader, writer):
        writer.write(b"\x05\x01\x00\x05\x01\x00\x03" + bytes([len(host)]) + host.encode() + port.to_bytes(2))
        await reader.readexactly(12)
        yield reader, writer


async def fetch(gateway, host, port, request=GET):
    """All that comes back, or None if the gateway cuts the connection."""
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        async with tunnel(gateway, host, port) as (reader, writer):
            writer.write(request)
            return await reader.read()
    return None


async def fault(gateway, host, port, request=GET):
    assert await fetch(gateway, host, port, request) is None
    failure = gateway.failure(host, port, 0)
    assert LOGIN[1] not in failure.message
    return failure.kind


@asynccontextmanager
async def serving(handle):
    async def serve(reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await handle(reader, writer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


def resolving_to(*addresses):
    async def resolve(host):
        resolve.calls += 1
        return [ip_address(address) for address in addresses]

    resolve.calls = 0
    return resolve


async def test_a_name_is_resolved_once_and_each_of_its_addresses_is_tried(make_gateway, site):
    site["/"] = "hello"
    gateway = await make_gateway(resolve=resolving_to("::1", "127.0.0.1"))
    assert await fault(gateway, "site.test", site.port) is DialFault.FORBIDDEN
    assert (site.hits, gateway.reached) == ([], False)
    gateway.rule = AddressRule(frozenset({("site.test", site.port)}))
    assert (await fetch(gateway, "site.test", site.port)).endswith(b"hello")
    assert (gateway.resolve.calls, gateway.reached) == (2, True)


async def test_a_sites_faults_are_told_apart(make_gateway, site):
    closed = closed_port()
    gateway = await make_gateway(closed, site, resolve=resolving_to())
    assert await fault(gateway, "localhost", closed) is DialFault.REFUSED
    assert await fault(gateway, "unknown.test", 80) is DialFault.DNS
    gateway.dial_seconds = 0
    assert await fault(gateway, "127.0.0.1", site.port) is DialFault.TIMEOUT


async def test_only_recent_failures_are_given_and_kept(make_gateway):
    gateway, failure = await make_gateway(), DialFailure(DialFault.DNS, "")
    for port in range(REMEMBERED_FAILURES + 1):
        gateway.record("a.test", port, failure)
    assert [gateway.failure("a.test", port, 0) for port in (0, 1)] == [None, failure]
    assert gateway.failure("a.test", 1, float("inf")) is None


@each_kind
async def test_a_proxy_gets_names_unresolved_but_no_private_address(kind, make_gateway, site):
    site["/"] = "hello"
    with kind({"site.test": ("127.0.0.1", site.port)}, LOGIN) as mock:
        gateway = await make_gateway(proxy=mock.proxy)
        assert (await fetch(gateway, "site.test", 8443)).endswith(b"hello")
        for host in ("127.0.0.1", "localhost", "a.localhost"):
            assert await fault(gateway, host, site.port) is DialFault.FORBIDDEN
        assert await fetch(gateway, "site.test\r\nX: y", 80, TLS) is None
    assert mock.asked == [
        Ask("GET", "site.test", 8443, "/") if kind is HttpProxy else Ask("CONNECT", "site.test", 8443)
    ]


@each_kind
@pytest.mark.parametrize("sent", [GET, TLS], ids=["plain", "tls"])
async def test_a_proxys_own_faults_are_blamed_on_it_and_nothing_goes_direct(kind, sent, make_gateway, site):
    other = SocksProxy if kind is HttpProxy else HttpProxy
    with kind(login=LOGIN) as mock, other() as mistaken:
        for proxy, expected in (
            (Proxy(kind.scheme, "127.0.0.1", closed_port(), *LOGIN), DialFault.PROXY_DOWN),
            (Proxy(kind.scheme, "127.0.0.1", mistaken.port, *LOGIN), DialFault.PROXY_DOWN),
            (Proxy(kind.scheme, "127.0.0.1", mock.port, "you", LOGIN[1]), DialFault.PROXY_AUTH),
            (Proxy(kind.scheme, "127.0.0.1", mock.port), DialFault.PROXY_AUTH),
        ):
            gateway = await make_gateway(site, proxy=proxy, dial_seconds=0.1 if proxy.port == mistaken.port else 8)
            assert await fault(gateway, "127.0.0.1", site.port, sent) is expected
            assert not gateway.reached
    assert site.hits == []


@each_kind
async def test_a_site_that_a_proxy_cannot_reach_is_not_its_fault(kind, make_gateway):
    with kind() as mock:
        assert await fault(await make_gateway(proxy=mock.proxy), "gone.test", 443, TLS) is DialFault.SITE_VIA_PROXY


async def test_a_site_that_hangs_up_is_not_the_proxys_fault(make_gateway):
    async with serving(lambda reader, writer: reader.readuntil(b"\r\n\r\n")) as port:
        with HttpProxy() as mock:
            assert (
                await fault(await make_gateway(port, proxy=mock.proxy), "127.0.0.1", port) is DialFault.SITE_VIA_PROXY
            )


async def test_a_mute_proxy_is_found_out_while_a_plain_request_waits(make_gateway):
    with HttpProxy() as mock:
        mock.mute = True
        gateway = await make_gateway(proxy=mock.proxy, dial_seconds=0.1)
        async with tunnel(gateway, "site.test", 80) as (_, writer):
            writer.write(GET)
            while not (failure := gateway.failure("site.test", 80, 0)):
                await asyncio.sleep(0.02)
    assert failure.kind is DialFault.PROXY_DOWN


def message(chance, first, last_chunk=b"0\r\n\r\n"):
    parts = [chance.randbytes(chance.choice([1, 17, 70_000])) for _ in range(chance.randrange(4))]
    if chance.random() < 0.5:
        return first + b"content-LENGTH: %d\r\n\r\n" % sum(map(len, parts)) + b"".join(parts)
    chunks = b"".join(b"%X;x=y\r\n%b\r\n" % (len(part), part) for part in parts)
    return first + b"Transfer-Encoding: Chunked\r\n\r\n" + chunks + last_chunk


async def dribble(chance, writer, data):
    cuts = sorted(chance.randrange(min(len(data), 120)) for _ in range(4))
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        writer.write(data[start:end])
        await asyncio.sleep(0)


async def test_any_run_of_messages_crosses_one_connection_to_an_http_proxy_unchanged(make_gateway):
    chance, exchanges, received = random.Random(3), [], []
    for _ in range(30):
        reply = message(chance, b"HTTP/1.1 200 OK\r\nX: \xe4\xb8\xad\r\n", b"0\r\nTrailer: 1\r\n\r\n")
        exchanges += [
            (message(chance, b"POST /a?b HTTP/1.1\r\n"), b"HTTP/1.1 103 Early Hints\r\n\r\n" + reply),
            (b"HEAD / HTTP/1.1\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"),
            (b"GET / HTTP/1.1\r\n\r\n", b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"),
        ]
    exchanges.append((b"GET / HTTP/1.1\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\nup to the end"))
    absolute = [request.replace(b" /", b" http://site.test/", 1) for request, _ in exchanges]

    async def proxy(reader, writer):
        for request, (_, reply) in zip(absolute, exchanges, strict=True):
            received.append(await reader.readexactly(len(request)))
            await dribble(chance, writer, reply)

    async with serving(proxy) as port:
        gateway = await make_gateway(proxy=Proxy("http", "127.0.0.1", port))
        async with tunnel(gateway, "site.test", 80) as (reader, writer):
            for request, reply in exchanges:
                await dribble(chance, writer, request)
                assert await reader.readexactly(len(reply)) == reply
            assert await reader.read() == b""
    assert received == absolute


@pytest.mark.parametrize("kind", [None, HttpProxy])
async def test_a_large_reply_arrives_whole_or_is_cut_off_at_the_limit(kind, make_gateway):
    body = random.Random(1).randbytes(8_000_000)

    async def unframed(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n" + body)

    async with serving(unframed) as port:
        with HttpProxy() as mock:
            gateway = await make_gateway(port, proxy=kind and mock.proxy, max_bytes=9_000_000)
            assert (await fetch(gateway, "127.0.0.1", port)).endswith(b"\r\n\r\n" + body)
            gateway.max_bytes = 1_000_000
            assert await fault(gateway, "127.0.0.1", port) is DialFault.TOO_LARGE


async def test_the_limit_is_for_each_reply_on_a_connection(make_gateway):
    async def answer(reader, writer):
        while await reader.readuntil(b"\r\n\r\n"):
            writer.write(bytes(600))

    async with serving(answer) as port:
        gateway = await make_gateway(port, max_bytes=1000)
        async with tunnel(gateway, "127.0.0.1", port) as (reader, writer):
            for _ in range(5):
                writer.write(GET.replace(b"Connection: close", b"User-Agent: " + b"x" * 100))
                assert await reader.readexactly(600) == bytes(600)


def test_look_ups_that_never_end_hold_up_neither_others_nor_the_exit():
    program = """
import asyncio, socket, threading
from browser_crawler.network.dial import system_resolver
socket.getaddrinfo = lambda host, *_, **__: [(("127.0.0.1", 0),)] if host == "good.test" else threading.Event().wait()
async def main():
    stuck = [asyncio.create_task(system_resolver("silent.test")) for _ in range(40)]
    await asyncio.sleep(0)
    print(*await system_resolver("good.test"))
asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60).strip() == "127.0.0.1"


async def test_closing_ends_both_sides_of_an_open_connection(make_gateway):
    ended = asyncio.Event()

    async def wait_for_the_end(reader, writer):
        writer.write(b"!")
        try:
            await reader.read()
        finally:
            ended.set()

    async with serving(wait_for_the_end) as port:
        gateway = await make_gateway(port)
        async with tunnel(gateway, "127.0.0.1", port) as (reader, _):
            await reader.readexactly(1)
            await gateway.close()
            with pytest.raises(ConnectionError):
                await reader.read()
            await ended.wait()


async def test_where_the_os_cannot_tell_users_apart_a_password_is_demanded(make_gateway, site):
    gateway = await make_gateway(site, password=True, ask_os=False)
    async with connection(gateway) as (reader, writer):
        for login in ("", "Proxy-Authorization: Basic Z2F0ZXdheTo=\r\n"):
            for line in (f"GET {site.url()}", f"CONNECT 127.0.0.1:{site.port}"):
                writer.write(f"{line} HTTP/1.1\r\n{login}\r\n".encode())
                assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 407")
    assert not gateway.reached


GREET_AS = """
import os, socket, sys
os.setuid(int(sys.argv[2]))
with socket.socket() as client:
    try:
        client.connect(("127.0.0.1", int(sys.argv[1])))
        client.sendall(bytes([5, 1, 0]))
        print(client.recv(2).hex())
    except ConnectionError:
        pass
"""


@pytest.mark.skipif(not can_tell_users() or os.geteuid() != 0, reason="only root on Linux can act as another user")
@pytest.mark.parametrize(("user", "answer"), [(0, b"0500"), (65534, b"")])
async def test_another_user_of_the_machine_is_turned_away(user, answer, make_gateway):
    arguments = map(str, (port_of(await make_gateway()), user))
    client = await asyncio.create_subprocess_exec(sys.executable, "-c", GREET_AS, *arguments, stdout=PIPE)
    assert ((await client.communicate())[0].strip(), client.returncode) == (answer, 0)
