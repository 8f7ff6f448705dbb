"""Stores the state of proxy pools. Each change is one statement, so machines can share it without locks."""

from datetime import datetime
from typing import Any

from peewee import BigIntegerField, CompositeKey, TextField

from browser_crawler.network.proxy_store import PoolKey, ProxyAssignment, ProxyCooldown, Reason
from browser_crawler.store.columns import MomentField
from browser_crawler.store.database import StoreModel, run_in_db_thread


class StoredAssignment(StoreModel):
    """The proxy that a source has now, and how many pages it has carried."""

    pool = TextField()
    channel = TextField()
    proxy = TextField()
    quota = BigIntegerField(null=True)
    used = BigIntegerField()

    class Meta:
        table_name = "proxy_hold"
        primary_key = CompositeKey("pool", "channel")


class StoredProxyCooldown(StoreModel):
    """Why a source last gave up a proxy, and when it may have it again."""

    pool = TextField()
    channel = TextField()
    proxy = TextField()
    reason = TextField()
    until = MomentField()

    class Meta:
        table_name = "proxy_rest"
        primary_key = CompositeKey("pool", "channel", "proxy")


class DatabaseProxyStore:
    async def held(self, pool_key: PoolKey) -> ProxyAssignment | None:
        rows = await _rows(StoredAssignment.select().where(_at(StoredAssignment, pool_key)))
        return ProxyAssignment(rows[0].proxy, rows[0].quota, rows[0].used) if rows else None

    async def held_in(self, pool: str) -> list[str]:
        return sorted(
            {row.proxy for row in await _rows(StoredAssignment.select().where(StoredAssignment.pool == pool))}
        )

    async def take(self, pool_key: PoolKey, assignment: ProxyAssignment) -> bool:
        row = {
            "pool": pool_key.pool,
            "channel": pool_key.channel,
            "proxy": assignment.key,
            "quota": assignment.quota,
            "used": assignment.used,
        }
        return bool(await _rows(StoredAssignment.insert(row).on_conflict_ignore().returning(StoredAssignment.used)))

    async def spend(self, pool_key: PoolKey, key: str, quota: int | None) -> int | None:
        query = StoredAssignment.update(used=StoredAssignment.used + 1).where(
            _at(StoredAssignment, pool_key), StoredAssignment.proxy == key
        )
        return await _used(query if quota is None else query.where(StoredAssignment.used < quota))

    async def release(self, pool_key: PoolKey, key: str) -> int | None:
        return await _used(
            StoredAssignment.delete().where(_at(StoredAssignment, pool_key), StoredAssignment.proxy == key)
        )

    async def start_cooldown(self, pool_key: PoolKey, key: str, cooldown: ProxyCooldown) -> None:
        state = {StoredProxyCooldown.reason: cooldown.reason.value, StoredProxyCooldown.until: cooldown.until}
        upsert = StoredProxyCooldown.insert(
            {"pool": pool_key.pool, "channel": pool_key.channel, "proxy": key, **state}
        ).on_conflict(
            conflict_target=[StoredProxyCooldown.pool, StoredProxyCooldown.channel, StoredProxyCooldown.proxy],
            update=state,
            where=StoredProxyCooldown.until < cooldown.until,
        )
        await run_in_db_thread(upsert.execute)

    async def cooldowns(self, pool_key: PoolKey) -> dict[str, ProxyCooldown]:
        rows = await _rows(StoredProxyCooldown.select().where(_at(StoredProxyCooldown, pool_key)))
        return {row.proxy: ProxyCooldown(Reason(row.reason), row.until) for row in rows}

    async def forget(self, pool_key: PoolKey, before: datetime) -> None:
        await run_in_db_thread(
            StoredProxyCooldown.delete()
            .where(_at(StoredProxyCooldown, pool_key), StoredProxyCooldown.until < before)
            .execute
        )

    async def dead_in(self, pool: str, now: datetime) -> set[str]:
        cooling = (
            StoredProxyCooldown.pool == pool,
            StoredProxyCooldown.reason == Reason.DEAD.value,
            StoredProxyCooldown.until > now,
        )
        return {row.proxy for row in await _rows(StoredProxyCooldown.select(StoredProxyCooldown.proxy).where(*cooling))}


def _at(table: type[StoredAssignment] | type[StoredProxyCooldown], pool_key: PoolKey) -> Any:
    return (table.pool == pool_key.pool) & (table.channel == pool_key.channel)


async def _rows(query: Any) -> list[Any]:
    return await run_in_db_thread(lambda: list(query.execute()))


async def _used(change: Any) -> int | None:
    rows = await _rows(change.returning(StoredAssignment.used))
    return rows[0].used if rows else None
