"""Rotates a channel through a proxy pool: gets a proxy, uses it, reports it, and gets another."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from browser_crawler.clock import Clock, format_duration
from browser_crawler.i18n import Phrase
from browser_crawler.network.profiles import Profile
from browser_crawler.network.proxy import NoProxy, Proxy
from browser_crawler.network.proxy_store import ProxyCooldown, ProxyStore, Reason
from browser_crawler.network.suppliers import ListSupplier, open_supplier

__all__ = ["Lease", "NoProxy", "ProxyPool"]

# In place of a proxy's key: the cooldown of a logged-in channel itself, whichever proxy it holds.
_WHOLE_CHANNEL = ""


@dataclass(frozen=True)
class Lease:
    """One attempt's use of a proxy. Report before leaving `use`, or a proxy on its last page is reported as spent."""

    proxy: Proxy
    banned: Callable[[], Awaitable[None]] = field(repr=False)
    dead: Callable[[], Awaitable[None]] = field(repr=False)


class ProxyPool:
    """Leases proxies to one channel.

    Leases that are open together are on the same proxy. Other processes share its quota through the store.
    """

    def __init__(self, profile: Profile, channel: str, store: ProxyStore, clock: Clock) -> None:
        self._supplier = open_supplier(profile, channel, store, clock)
        self._pool_key, self._store, self._clock = self._supplier.pool_key, store, clock
        self._secrets = dict.fromkeys(profile.secrets)
        self._turn, self._halting = asyncio.Lock(), asyncio.Lock()
        self._key, self._spent = "", False
        self._open = 0
        self._idle = asyncio.Event()

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(self._secrets)

    @asynccontextmanager
    async def use(self, keep: bool) -> AsyncIterator[Lease]:
        """Lease the channel's proxy for one attempt at one page. Never nest this: a rotation would wait for ever.

        `keep` is for a logged-in channel, whose account is at risk if it hops between addresses.
        """
        async with self._turn:
            proxy = await self._count_a_page(keep)
            key = self._key
            self._open += 1
            self._idle.clear()
        self._secrets |= dict.fromkeys(proxy.secrets)
        try:
            yield Lease(proxy, partial(self._banned, key, keep), partial(self._dead, key, keep))
            # The next page may be a day away, and the service wants its proxy back.
            if self._spent and self._open == 1:
                await self._retire(key, Reason.SPENT)
        finally:
            self._open -= 1
            if not self._open:
                self._idle.set()

    async def _count_a_page(self, keep: bool) -> Proxy:
        while True:
            if keep and (halt := await self._halt()):
                raise NoProxy(
                    Phrase(
                        "network.login_proxy_banned",
                        source=self._pool_key.channel,
                        wait=format_duration(halt.until - self._clock()),
                    )
                )
            assignment = await self._store.held(self._pool_key)
            if (
                assignment
                and (not self._open or assignment.key == self._key)
                and (proxy := self._supplier.proxy(assignment.key))
            ):
                quota = None if keep else self._supplier.quota(assignment)
                if used := await self._store.spend(self._pool_key, assignment.key, quota):
                    self._key, self._spent = assignment.key, used == quota
                    return proxy
            if self._open:
                await self._idle.wait()
            elif assignment:
                await self._retire(assignment.key, Reason.SPENT)
            else:
                await self._take_another()

    async def _take_another(self) -> None:
        assignment = await self._supplier.get()
        if not await self._store.take(self._pool_key, assignment):
            # Another process was quicker. Ours goes back unused, unless it is the very one they got.
            theirs = await self._store.held(self._pool_key)
            if not theirs or theirs.key != assignment.key:
                await self._supplier.report(assignment.key, Reason.SPENT, 0)

    async def _banned(self, key: str, keep: bool) -> None:
        if not keep:
            await self._retire(key, Reason.BANNED)
            return
        async with self._halting:  # Pages in flight meet the ban together, and the service should hear of it once.
            known = await self._halt()
            halt = ProxyCooldown(Reason.BANNED, self._clock() + self._supplier.spec.ban_rest)
            await self._store.start_cooldown(self._pool_key, _WHOLE_CHANNEL, halt)
        if not known and (assignment := await self._store.held(self._pool_key)):
            await self._supplier.report(key, Reason.BANNED, assignment.used)

    async def _dead(self, key: str, keep: bool) -> None:
        # A listed proxy comes back, and is worth a logged-in channel's wait. One that a service lent is gone for good.
        if not (keep and isinstance(self._supplier, ListSupplier)):
            await self._retire(key, Reason.DEAD)

    async def _halt(self) -> ProxyCooldown | None:
        cooldown = (await self._store.cooldowns(self._pool_key)).get(_WHOLE_CHANNEL)
        return cooldown if cooldown and cooldown.until > self._clock() else None

    async def _retire(self, key: str, reason: Reason) -> None:
        # The cooldown comes first, so that no other process can pick the proxy up again in between.
        if cooldown := self._supplier.cooldown_for(reason):
            await self._store.start_cooldown(self._pool_key, key, cooldown)
        pages = await self._store.release(self._pool_key, key)
        if pages is not None:
            await self._supplier.report(key, reason, pages)
