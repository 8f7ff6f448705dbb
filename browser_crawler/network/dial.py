"""Opens a TCP connection to a host, using only addresses that have been checked."""

import asyncio
import errno
import socket
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from ipaddress import ip_address
from itertools import zip_longest

from browser_crawler.i18n import Phrase
from browser_crawler.network.connection import Connection
from browser_crawler.network.faults import DialError, DialFault
from browser_crawler.network.guard import Address, AddressRule, authority, known_addresses

Resolver = Callable[[str], Awaitable[Sequence[Address]]]

DIAL_SECONDS = 8.0
_HEAD_START_SECONDS = 0.25


async def system_resolver(host: str) -> Sequence[Address]:
    """Resolves a host name in a thread that nobody waits for.

    A look-up can't be cancelled, and a silent DNS server keeps it for long.

    In the loop's few threads, such look-ups would hold up those of other sites, and then the end of the program.
    """
    answer: Future[Sequence[Address]] = Future()

    def look_up() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
                answer.set_result([ip_address(place[0]) for *_, place in found])
            except Exception as error:
                answer.set_exception(error)

    threading.Thread(target=look_up, daemon=True).start()
    return await asyncio.wrap_future(answer)


def forbidden(host: str, port: int) -> DialError:
    return DialError(DialFault.FORBIDDEN, Phrase("network.private", place=authority(host, port)))


async def dial(host: str, port: int, rule: AddressRule | None, resolve: Resolver, seconds: float) -> Connection:
    """Connects to a host.

    The name is resolved once and only addresses that pass `rule` are tried, so DNS can't change its answer.
    """
    deadline = asyncio.get_running_loop().time() + seconds
    try:
        async with asyncio.timeout_at(deadline):
            addresses = known_addresses(host) or await resolve(host)
    except OSError:
        addresses = ()
    if not addresses:
        raise DialError(DialFault.DNS, Phrase("network.dns", host=host))
    allowed = [address for address in dict.fromkeys(addresses) if rule is None or rule.allows(host, port, address)]
    if not allowed:
        raise forbidden(host, port)
    try:
        async with asyncio.timeout_at(deadline):
            return await (_connect(allowed[0], port) if len(allowed) == 1 else _race(allowed, port))
    except TimeoutError:
        raise DialError(
            DialFault.TIMEOUT, Phrase("network.timeout", place=authority(host, port), seconds=seconds)
        ) from None
    except ConnectionError:
        raise DialError(DialFault.REFUSED, Phrase("network.refused", place=authority(host, port))) from None
    except OSError as error:
        code = errno.errorcode.get(error.errno or 0, "unknown error")
        raise DialError(
            DialFault.NO_ROUTE, Phrase("network.no_route", place=authority(host, port), code=code)
        ) from None


async def _connect(address: Address, port: int) -> Connection:
    return (await asyncio.get_running_loop().create_connection(Connection, str(address), port))[1]


async def _race(addresses: list[Address], port: int) -> Connection:
    """Connects to whichever address answers first (happy eyeballs, RFC 8305).

    asyncio's own version can't be given addresses, and merges their errors into one text.
    """
    preferred = [address for address in addresses if address.version == addresses[0].version]
    others = [address for address in addresses if address not in preferred]
    waiting = [address for pair in zip_longest(preferred, others) for address in pair if address]
    running: set[asyncio.Task[Connection]] = set()
    errors: list[OSError] = []
    try:
        while waiting or running:
            if waiting:
                running.add(asyncio.create_task(_connect(waiting.pop(0), port)))
            patience = _HEAD_START_SECONDS if waiting else None
            for attempt in (await asyncio.wait(running, timeout=patience, return_when=asyncio.FIRST_COMPLETED))[0]:
                running.remove(attempt)
                try:
                    return attempt.result()
                except OSError as error:
                    errors.append(error)
    finally:
        for attempt in running:
            if not attempt.cancel() and not attempt.exception():
                attempt.result().drop()
    # A refusal says more than "no route", which is all that an IPv6 address gives on a network without IPv6.
    raise max(errors, key=lambda error: isinstance(error, ConnectionError))
