"""Relays all of a context's traffic on loopback, applies the address rule, and picks the proxy."""

import asyncio
import secrets
import time
from typing import Any

from browser_crawler.network.connection import Connection
from browser_crawler.network.dial import DIAL_SECONDS, Resolver, system_resolver
from browser_crawler.network.faults import DialFailure, DialFault
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.peers import can_tell_users, is_own_user
from browser_crawler.network.proxy import Proxy, Upstream
from browser_crawler.network.relay import Relay

__all__ = ["DialFailure", "DialFault", "Gateway", "Upstream"]

REMEMBERED_FAILURES = 1024


class Gateway:
    """Accepts a browser's connections as a local proxy, and relays each one.

    `rule` and `upstream` may be replaced at any time; connections already open stay until `drop_connections`.

    Other users of the machine must not borrow the upstream. Where the OS says who connected, they are turned away.
    Elsewhere, `password=True` makes the gateway demand a password of its own, as an HTTP proxy, since Chromium has no
    SOCKS5 passwords. That costs the browser its cache, so it is only for upstreams worth protecting.
    `ask_os=False` behaves as on such a system.
    """

    def __init__(
        self,
        rule: AddressRule,
        upstream: Upstream,
        *,
        password: bool = False,
        max_bytes: int | None = None,
        ask_os: bool = True,
        resolve: Resolver = system_resolver,
        dial_seconds: float = DIAL_SECONDS,
    ) -> None:
        self.rule, self.upstream, self.max_bytes = rule, upstream, max_bytes
        self.resolve, self.dial_seconds = resolve, dial_seconds
        self.reached = False
        self.passes_407 = False  # Whether a proxy's refusal of a plain HTTP request is a reply, and not a failure.
        self._checks_user = ask_os and can_tell_users()
        self._password = secrets.token_urlsafe(24) if password and not self._checks_user else None
        self._server: asyncio.Server | None = None
        self._port = 0
        self._relays: dict[Connection, asyncio.Task[None]] = {}
        self._failures: dict[tuple[str, int], tuple[float, DialFailure]] = {}

    async def start(self) -> None:
        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(lambda: Connection(self._accept), "127.0.0.1", 0, backlog=1024)
        self._port = self._server.sockets[0].getsockname()[1]

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        self.drop_connections()
        if self._relays:
            await asyncio.wait(self._relays.values())

    @property
    def playwright_proxy(self) -> Any:
        """Returns Playwright's `proxy` option. `<-loopback>` undoes Chromium's exception for local addresses."""
        login = self._login()
        if login:
            return {
                "server": str(login),
                "bypass": "<-loopback>",
                "username": login.username,
                "password": login.password,
            }
        return {"server": f"socks5://127.0.0.1:{self._port}", "bypass": "<-loopback>"}

    def drop_connections(self) -> None:
        for client in list(self._relays):
            client.cut()

    def failure(self, host: str, port: int, since: float) -> DialFailure | None:
        """Returns a target's latest failure since a `time.monotonic()` value. Spell the target as `endpoint` does."""
        when, failure = self._failures.get((host, port), (since, None))
        return failure if when >= since else None

    def record(self, host: str, port: int, failure: DialFailure) -> None:
        self._failures.pop((host, port), None)
        self._failures[host, port] = time.monotonic(), failure
        if len(self._failures) > REMEMBERED_FAILURES:
            del self._failures[next(iter(self._failures))]

    def _login(self) -> Proxy | None:
        return Proxy("http", "127.0.0.1", self._port, "gateway", self._password) if self._password else None

    def _accept(self, client: Connection) -> None:
        peer = client.transport.get_extra_info("peername")
        if not (self._server and peer) or (self._checks_user and not is_own_user(peer, ("127.0.0.1", self._port))):
            client.cut()
            return
        relay = self._relays[client] = asyncio.create_task(Relay(self, client).run(self._login()))
        relay.add_done_callback(lambda _: self._relays.pop(client))
        client.closed.add_done_callback(lambda _: relay.cancel())
