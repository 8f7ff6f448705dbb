"""Protects one account across runs and workers: one login at a time, none after a refusal, and no code used twice.

All of it is kept as cooldowns and locks in the database that they share.
"""

import asyncio
import hashlib
import json
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pyotp

from browser_crawler.clock import utc_now
from browser_crawler.store import throttle as store
from browser_crawler.store.database import run_in_db_thread, writing
from browser_crawler.store.locks import try_lock

_FOR_EVER = datetime(2999, 1, 1, tzinfo=UTC)
_POLL_SECONDS = 0.2
_TYPING_SECONDS = 2  # A code with less time left may have run out when it arrives.


class Account:
    """Stands for some credentials at one site. Sources that give the same ones there share it."""

    def __init__(self, site: str, key: str) -> None:
        self._site, self._key = site, key

    @classmethod
    async def of(cls, site: str, credentials: Iterable[str]) -> "Account":
        mark = await asyncio.to_thread(_mark, site, sorted(set(credentials)))
        return cls(site, f"login:{site}:{mark}")

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until nobody else is logging in to the site."""
        async with _lock(f"login:{self._site}"):
            yield

    async def why_stopped(self) -> str | None:
        stop = await run_in_db_thread(store.active_cooldown, self._key, utc_now())
        return stop.reason if stop else None

    async def set_stop(self, reason: str | None) -> None:
        """Stop automatic logins with these credentials, or with no reason, allow them again."""

        def write() -> None:
            with writing():
                store.end_cooldowns(self._key)
                if reason:
                    store.start_cooldown(self._key, _FOR_EVER, reason)

        await run_in_db_thread(write)


def parse_totp(secret: str) -> pyotp.TOTP:
    """Read a TOTP secret as sites show it, or the address in their QR code. Raises ValueError."""
    if secret.strip().lower().startswith("otpauth:"):
        totp = pyotp.parse_uri(secret.strip())
    else:
        totp = pyotp.TOTP(re.sub(r"[\s-]", "", secret))
    if not isinstance(totp, pyotp.TOTP) or totp.interval < 1 or not totp.byte_secret():
        raise ValueError
    return totp


async def unused_code(secret: str) -> str:
    """Return a one-time code that no run has used, waiting for the next period if need be."""
    totp = parse_totp(secret)
    key = f"code:{await asyncio.to_thread(_mark, 'totp', [totp.byte_secret().hex()])}"
    async with _lock(key):
        while True:
            now = utc_now()
            end = datetime.fromtimestamp((now.timestamp() // totp.interval + 1) * totp.interval, UTC)
            left = (end - now).total_seconds()
            is_used = await run_in_db_thread(store.active_cooldown, key, now)
            if not is_used and left >= min(_TYPING_SECONDS, totp.interval / 2):
                await run_in_db_thread(store.start_cooldown, key, end, "used")
                return totp.at(now)
            await asyncio.sleep(left + 0.05)


def _mark(salt: str, secrets: list[str]) -> str:
    """Return 16 bits of a slow hash. That is enough to notice a change, and too few to confirm a guessed password."""
    return hashlib.scrypt(json.dumps(secrets).encode(), salt=salt.encode(), n=2**14, r=8, p=5, dklen=2).hex()


@asynccontextmanager
async def _lock(name: str) -> AsyncIterator[None]:
    while True:
        with try_lock(name) as held:
            if held:
                yield
                return
        await asyncio.sleep(_POLL_SECONDS)
