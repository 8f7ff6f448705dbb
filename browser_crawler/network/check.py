"""Tests a profile's proxies: whether they are up, whether they take the password, and how fast they answer."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from browser_crawler.clock import utc_now
from browser_crawler.errors import UsageError
from browser_crawler.network.dial import DIAL_SECONDS, system_resolver
from browser_crawler.network.faults import DialError, DialFailure, DialFault
from browser_crawler.network.guard import AddressRule, authority, endpoint
from browser_crawler.network.http1 import Head, login_lines
from browser_crawler.network.profiles import DIRECT, Profile, load_profile, profile_names
from browser_crawler.network.proxy import NoProxy, Proxy
from browser_crawler.network.proxy_store import ProxyStore, Reason
from browser_crawler.network.suppliers import open_supplier
from browser_crawler.network.tunnel import ProxyClient

AT_ONCE = 32
FETCH_SECONDS = 30
# The name under which a service is asked for a proxy to test.
CHANNEL = "proxy-check"


@dataclass(frozen=True)
class Check:
    profile: str
    proxy: str | None = None
    # ok, down, refused (the password), failed (the URL or the pool's service), untested
    state: str = "ok"
    # accepted, refused, missing, not asked, unknown
    password: str | None = None
    milliseconds: int | None = None
    message: str = ""

    @property
    def failed(self) -> bool:
        return self.state not in ("ok", "untested")


async def check_profiles(
    folder: Path, names: list[str] | None, env: Mapping[str, str], url: str | None, store: ProxyStore
) -> tuple[list[Check], list[str]]:
    """Checks the named profiles, or else all of them and the proxy variables.

    Returns the checks, and what is wrong with the profiles that cannot be read.
    """
    try:
        if url is not None:
            endpoint(url)
    except ValueError as error:
        raise UsageError(f"--url: {error}.") from None
    wanted: list[str | None] = list(names or profile_names(folder))
    if not names and "default" not in wanted:
        wanted.append(None)
    profiles, errors = [], []
    for name in dict.fromkeys(wanted):
        try:
            if (profile := load_profile(folder, name, env)) is not DIRECT or name:
                profiles.append(profile)
        except UsageError as error:
            errors.append(str(error))
    found = await asyncio.gather(*(_check_profile(profile, url, store) for profile in profiles))
    return [check for checks in found for check in checks], errors


async def _check_profile(profile: Profile, url: str | None, store: ProxyStore) -> list[Check]:
    """Checks one profile. Without a URL only the proxies are contacted, so a service is not asked for one."""
    if profile.proxies:
        return await _check_all(profile, list(profile.proxies), url)
    if not profile.pool:
        return [Check(profile.name, state="untested", message="direct: there is no proxy to test")]
    supplier = open_supplier(profile, CHANNEL, store, utc_now)
    held = filter(None, map(supplier.proxy, await store.held_in(supplier.pool_key.pool)))
    checks = await _check_all(profile, list(held), url)
    if not url:
        hint = "no source holds a proxy from this pool; add --url URL to take one and test it"
        return checks or [Check(profile.name, state="untested", message=hint)]
    try:
        key = (await supplier.get()).key
    except NoProxy as error:
        return [*checks, Check(profile.name, state="failed", message=str(error))]
    checks += await _check_all(profile, [supplier.spec.proxy_at(key)], url)
    await supplier.report(key, Reason.SPENT, 1)
    return checks


async def _check_all(profile: Profile, proxies: list[Proxy], url: str | None) -> list[Check]:
    room = asyncio.Semaphore(AT_ONCE)

    async def one(proxy: Proxy) -> Check:
        async with room:
            check = await _greet(Check(profile.name, str(proxy)), proxy)
            return await _fetch(check, proxy, url) if url and not check.failed else check

    return await asyncio.gather(*map(one, proxies))


async def _greet(check: Check, proxy: Proxy) -> Check:
    client = ProxyClient(proxy, system_resolver, DIAL_SECONDS)
    started = time.monotonic()
    try:
        password = await (_greet_socks(client) if proxy.scheme == "socks5" else _greet_http(client))
    except DialError as error:
        return _failed(check, proxy, error.failure)
    return replace(check, password=password, milliseconds=_since(started))


async def _greet_socks(client: ProxyClient) -> str:
    connection = await client.connect()
    try:
        return "accepted" if await client.socks_login(connection) else "not asked"
    finally:
        connection.drop()


async def _greet_http(client: ProxyClient) -> str:
    """Tests an HTTP proxy's password by asking it for its own address, which involves nobody else.

    An HTTP proxy checks a password only when it is asked for a destination.
    """
    place = authority(client.proxy.host, client.proxy.port)
    request = Head(f"CONNECT {place} HTTP/1.1", (f"Host: {place}",))
    try:
        status = await client.ask(request)
    except DialError:
        await client.confirm_alive()  # Some hang up on a request that would loop.
        return "unknown"
    if status != 407:
        # Squid, for one, refuses the port before it looks at the password.
        return "not asked" if status == 200 else "unknown"
    login = login_lines(client.proxy)
    if not login or await client.ask(Head(request.first, request.lines + login)) in (401, 407):
        raise client.refused_login()
    return "accepted"


async def _fetch(check: Check, proxy: Proxy, url: str) -> Check:
    """Fetches the URL through a gateway, as a crawl would."""
    from browser_crawler.network.client import HttpClient, HttpError, open_gateway

    target = endpoint(url)
    async with (
        open_gateway(AddressRule(frozenset([target])), lambda *_: proxy) as gateway,
        HttpClient(timeout=FETCH_SECONDS, gateway=gateway) as client,
    ):
        started = time.monotonic()
        try:
            async with client.stream("GET", url) as reply:
                if check.password == "unknown":
                    check = replace(check, password="accepted" if proxy.has_login else "not asked")
                state = "ok" if reply.status < 500 else "failed"
                return replace(check, state=state, milliseconds=_since(started), message=f"HTTP {reply.status}")
        except HttpError as error:
            unexplained = DialFailure(
                DialFault.SITE_VIA_PROXY, f"{authority(*target)} gave no reply ({error.error_name})"
            )
            return _failed(check, proxy, gateway.failure(*target, started) or unexplained)


def _failed(check: Check, proxy: Proxy, failure: DialFailure) -> Check:
    check = replace(check, message=failure.detail or failure.message)
    if failure.kind is DialFault.PROXY_AUTH:
        return replace(check, state="refused", password="refused" if proxy.has_login else "missing")
    return replace(check, state="down" if failure.kind is DialFault.PROXY_DOWN else "failed")


def _since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
