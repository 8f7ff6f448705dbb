"""Gets proxies for each kind of pool, and reports those that a channel is done with."""

import json
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from browser_crawler.backoff import retry
from browser_crawler.clock import Clock, format_duration
from browser_crawler.i18n import Phrase, joined
from browser_crawler.network.guard import authority, endpoint
from browser_crawler.network.pool_spec import ListSpec, ProxyPoolSpec, ServiceSpec
from browser_crawler.network.profiles import Profile
from browser_crawler.network.proxy import NoProxy, Proxy
from browser_crawler.network.proxy_store import PoolKey, ProxyAssignment, ProxyCooldown, ProxyStore, Reason

TRIES = 3
CALL_SECONDS = 5
# proxy_pool hands out proxies at random, and can't be told which ones a site has banned.
DRAWS = 20

log = logging.getLogger(__name__)
Spec = TypeVar("Spec", ListSpec, ServiceSpec, ProxyPoolSpec)
T = TypeVar("T")


class _BadAnswer(Exception):
    """Raised for an unusable reply. Its text never quotes the URL or the reply, since either may hold a token."""


class _Supplier(Generic[Spec]):
    def __init__(self, spec: Spec, name: str, pool_key: PoolKey, store: ProxyStore, clock: Clock) -> None:
        self.spec: Spec = spec
        self.name, self.pool_key, self._store, self._clock = name, pool_key, store, clock

    def proxy(self, key: str) -> Proxy | None:
        """Returns the proxy with this key, or None if the pool no longer has it."""
        with suppress(ValueError):
            return self.spec.proxy_at(key)
        return None

    async def _three_tries(self, url: str, ask: Callable[[], Awaitable[T]]) -> T:
        try:
            return await retry(ask, _BadAnswer, tries=TRIES, first=0.2)
        except _BadAnswer as error:
            raise NoProxy(
                Phrase(
                    "network.pool_failed", pool=self.name, n=TRIES, place=authority(*endpoint(url)), problem=str(error)
                )
            ) from None

    async def _tell(self, method: str, url: str, query: dict[str, str]) -> None:
        """Sends a report once only, since a repeat could be counted twice. A lost report does not stop a crawl."""
        try:
            await _call(method, url, params=query)
        except _BadAnswer as error:
            log.warning("A report to the pool %s was lost: %s %s.", self.name, authority(*endpoint(url)), error)

    def _key_in(self, answer: Any) -> str:
        key = answer.get("proxy") if isinstance(answer, dict) else None
        if not (isinstance(key, str) and key.isprintable() and self.proxy(key)):
            raise _BadAnswer(Phrase("network.no_address"))
        return key


class ListSupplier(_Supplier[ListSpec]):
    def __init__(self, spec: ListSpec, name: str, pool_key: PoolKey, store: ProxyStore, clock: Clock) -> None:
        super().__init__(spec, name, pool_key, store, clock)
        # Sellers often give one address, with the session in the user name or in the password. A key must tell these
        # apart without holding the password, or even its hash.
        self._listed: dict[str, Proxy] = {}
        seen: Counter[str] = Counter()
        for proxy in spec.proxies:
            stem = f"{proxy}#{sha256(proxy.credentials[0]).hexdigest()[:12]}"
            seen[stem] += 1
            self._listed[f"{stem}-{seen[stem]}"] = proxy

    def proxy(self, key: str) -> Proxy | None:
        return self._listed.get(key)

    def quota(self, assignment: ProxyAssignment) -> int | None:
        return self.spec.pages

    async def get(self) -> ProxyAssignment:
        """Picks the proxy that was unused for longest. Those that other channels found dead come last."""
        now, cooldowns = self._clock(), await self._store.cooldowns(self.pool_key)
        cooling = {
            key for key, cooldown in cooldowns.items() if cooldown.until > now and cooldown.reason is not Reason.SPENT
        }
        ready = [key for key in self._listed if key not in cooling]
        if not ready:
            raise NoProxy(self._all_cooling([cooldowns[key] for key in self._listed], now))
        dead = await self._store.dead_in(self.pool_key.pool, now)
        return ProxyAssignment(
            min(ready, key=lambda key: (key in dead, cooldowns[key].until.timestamp() if key in cooldowns else 0))
        )

    def cooldown_for(self, reason: Reason) -> ProxyCooldown | None:
        lengths = {Reason.BANNED: self.spec.ban_rest, Reason.DEAD: self.spec.dead_rest}
        # A spent proxy's cooldown is over at once. It only sends the proxy to the back of the queue.
        return ProxyCooldown(reason, self._clock() + lengths[reason] if reason in lengths else self._clock())

    async def report(self, key: str, reason: Reason, pages: int) -> None:
        """Does nothing, since a list has no service to report to."""

    def _all_cooling(self, cooldowns: list[ProxyCooldown], now: datetime) -> str:
        reasons = Counter(cooldown.reason for cooldown in cooldowns)
        counts = joined((Phrase(f"network.proxies_{reason}", n=n) for reason, n in reasons.items()), by="common.comma")
        wait = format_duration(min(cooldown.until for cooldown in cooldowns) - now)
        return Phrase("network.pool_cooldown", pool=self.name, source=self.pool_key.channel, counts=counts, wait=wait)


class ServiceSupplier(_Supplier[ServiceSpec]):
    def quota(self, assignment: ProxyAssignment) -> int | None:
        return assignment.quota

    async def get(self) -> ProxyAssignment:
        return await self._three_tries(self.spec.get_url, self._ask)

    def cooldown_for(self, reason: Reason) -> ProxyCooldown | None:
        """Sets no cooldown: the service tracks its proxies' health, and one address may stand for many exits."""
        return None

    async def report(self, key: str, reason: Reason, pages: int) -> None:
        kind = getattr(self.spec, f"limited_type_{reason}")
        query = {"channel": self.pool_key.channel, "proxy": key, "limitedType": kind, "spiderCount": str(pages)}
        await self._tell("POST", self.spec.report_url, query)

    async def _ask(self) -> ProxyAssignment:
        form = {"channel": self.pool_key.channel, "env": self.spec.env}
        given: Any = _json_object(await _call("POST", self.spec.get_url, data=form)).get("data")
        key = self._key_in(given)
        try:
            quota = int(given.get("limitCount") or 0)
        except (ValueError, TypeError, OverflowError):
            raise _BadAnswer(Phrase("network.bad_limit")) from None
        return ProxyAssignment(key, quota if 0 < quota < 2**63 else None)


class ProxyPoolSupplier(_Supplier[ProxyPoolSpec]):
    def quota(self, assignment: ProxyAssignment) -> int | None:
        return self.spec.pages

    async def get(self) -> ProxyAssignment:
        await self._store.forget(self.pool_key, self._clock())  # These proxies come and go, and would pile up.
        cooling = await self._store.cooldowns(self.pool_key)
        for _ in range(DRAWS):
            key = await self._three_tries(self.spec.url, self._ask)
            if key not in cooling:
                return ProxyAssignment(key)
        raise NoProxy(Phrase("network.pool_unusable", pool=self.name, source=self.pool_key.channel))

    def cooldown_for(self, reason: Reason) -> ProxyCooldown | None:
        length = self.spec.ban_rest if reason is Reason.BANNED else self.spec.dead_rest
        return None if reason is Reason.SPENT else ProxyCooldown(reason, self._clock() + length)

    async def report(self, key: str, reason: Reason, pages: int) -> None:
        # Deleting takes a proxy from everybody, so one site's ban is no ground for it.
        if reason is Reason.DEAD:
            await self._tell("GET", self._url("delete"), {"proxy": key})

    async def _ask(self) -> str:
        query = {"type": "https"} if self.spec.https else {}
        answer = _json_object(await _call("GET", self._url("get"), params=query))
        if answer.get("src") == "no proxy":
            hint = Phrase("network.pool_https") if self.spec.https else None
            raise NoProxy(joined([Phrase("network.pool_empty", pool=self.name), hint], by="common.full_stop"))
        return self._key_in(answer)

    def _url(self, action: str) -> str:
        # People often copy the address of /get/ from the project's README.
        url = urlsplit(self.spec.url)
        return url._replace(path=f"{url.path.rstrip('/').removesuffix('/get')}/{action}/").geturl()


Supplier = ListSupplier | ServiceSupplier | ProxyPoolSupplier


def open_supplier(profile: Profile, channel: str, store: ProxyStore, clock: Clock) -> Supplier:
    # The kind is part of the pool's name in the store, since one kind's keys mean nothing to another.
    match spec := profile.pool:
        case ListSpec():
            return ListSupplier(spec, profile.name, PoolKey(f"list:{profile.name}", channel), store, clock)
        case ServiceSpec():
            return ServiceSupplier(spec, profile.name, PoolKey(f"service:{profile.name}", channel), store, clock)
        case ProxyPoolSpec():
            return ProxyPoolSupplier(spec, profile.name, PoolKey(f"proxy_pool:{profile.name}", channel), store, clock)
    raise ValueError(f"The profile {profile.name} has no pool.")


async def _call(method: str, url: str, **content: Any) -> bytes:
    from browser_crawler.network.client import HttpError, request  # Slow to import, and most crawls have no pool.

    try:
        reply = await request(method, url, timeout=CALL_SECONDS, allow_redirects=True, **content)
    except HttpError as error:
        raise _BadAnswer(str(error)) from None
    if not reply.ok:
        raise _BadAnswer(Phrase("network.answered_status", status=reply.status))
    return reply.body


def _json_object(body: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(answer := json.loads(body), dict):
            return answer
    raise _BadAnswer(Phrase("network.not_json"))
