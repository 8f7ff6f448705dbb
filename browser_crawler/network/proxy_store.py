"""Defines what a pool remembers between runs and shares with other processes. Proxies are known here by a key."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Protocol


class Reason(StrEnum):
    """Why a channel is done with a proxy."""

    SPENT = "spent"
    BANNED = "banned"
    DEAD = "dead"


@dataclass(frozen=True)
class PoolKey:
    """Identifies one channel's state in one pool."""

    pool: str
    channel: str


@dataclass(frozen=True, repr=False)  # The key of a service's proxy is its address, which may hold a password.
class ProxyAssignment:
    """The proxy that a channel has now."""

    key: str
    quota: int | None = None
    used: int = 0


@dataclass(frozen=True)
class ProxyCooldown:
    """Why a channel gave up a proxy, and when it may use it again."""

    reason: Reason
    until: datetime


class ProxyStore(Protocol):
    """Stores each channel's proxy and its cooldowns. Each method is one atomic step."""

    async def held(self, pool_key: PoolKey) -> ProxyAssignment | None: ...

    async def held_in(self, pool: str) -> list[str]:
        """Returns the keys of the proxies that any channel holds."""

    async def take(self, pool_key: PoolKey, assignment: ProxyAssignment) -> bool:
        """Assigns a proxy to the channel. Returns False if it already holds one."""

    async def spend(self, pool_key: PoolKey, key: str, quota: int | None) -> int | None:
        """Counts a page and returns the new count, or None if the quota is used up or the proxy is no longer held."""

    async def release(self, pool_key: PoolKey, key: str) -> int | None:
        """Ends the assignment. Returns the count of pages to the one caller that ended it, and None to any other."""

    async def start_cooldown(self, pool_key: PoolKey, key: str, cooldown: ProxyCooldown) -> None:
        """Starts a cooldown. One that ends later is never cut short."""

    async def cooldowns(self, pool_key: PoolKey) -> dict[str, ProxyCooldown]:
        """Returns the channel's latest cooldown for each key, including those that are over."""

    async def forget(self, pool_key: PoolKey, before: datetime) -> None:
        """Deletes the cooldowns that ended before then."""

    async def dead_in(self, pool: str, now: datetime) -> set[str]:
        """Returns the keys that any channel has found dead and whose cooldown has not ended."""
