"""Stores the state of proxy pools. Each change is one statement, so machines can share it without locks."""

from datetime import datetime
from typing import Any

from peewee import BigIntegerField, CompositeKey, TextField

from browser_crawler.network.proxy_store import PoolKey, ProxyAssignment, ProxyCooldown, Reason
from browser_crawler.store.columns import MomentField
from browser_crawler.store.database import Row, run_in_db_thread


class ProxyHold(Row):
    """The proxy that a source has now, and how many pages it has carried."""

    pool = TextField()
    channel = TextField()
    proxy = TextField()
    quota = BigIntegerField(null=True)
    used = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("pool", "channel")


class ProxyRest(Row):
    """Why a source last gave up a proxy, and when it may have it again."""

    pool = TextField()
    channel = TextField()
    proxy = TextField()
    reason = TextField()
    until = MomentField()

    class Meta:
        primary_key = CompositeKey("pool", "channel", "proxy")


class DatabaseProxyStore:
    async def held(self, pool_key: PoolKey) -> ProxyAssignment | None:
        rows = await _rows(ProxyHold.select().where(_at(ProxyHold, pool_key)))
        return ProxyAssignment(rows[0].proxy, rows[0].quota, rows[0].used) if rows else None

    async def held_in(self, pool: str) -> list[str]:
        return sorted({row.proxy for row in await _rows(ProxyHold.select().where(ProxyHold.pool == pool))})

    async def take(self, pool_key: PoolKey, assignment: ProxyAssignment) -> bool:
        row = {
            "pool": pool_key.pool,
            "channel": pool_key.channel,
            "proxy": assignment.key,
            "quota": assignment.quota,
            "used": assignment.used,
        }
        return bool(await _rows(ProxyHold.insert(row).on_conflict_ignore().returning(ProxyHold.used)))

    async def spend(self, pool_key: PoolKey, key: str, quota: int | None) -> int | None:
        query = ProxyHold.update(used=ProxyHold.used + 1).where(_at(ProxyHold, pool_key), ProxyHold.proxy == key)
        return await _used(query if quota is None else query.where(ProxyHold.used < quota))

    async def release(self, pool_key: PoolKey, key: str) -> int | None:
        return await _used(ProxyHold.delete().where(_at(ProxyHold, pool_key), ProxyHold.proxy == key))

    async def rest(self, pool_key: PoolKey, key: str, rest: ProxyCooldown) -> None:
        state = {ProxyRest.reason: rest.reason.value, ProxyRest.until: rest.until}
        upsert = ProxyRest.insert(
            {"pool": pool_key.pool, "channel": pool_key.channel, "proxy": key, **state}
        ).on_conflict(
            conflict_target=[ProxyRest.pool, ProxyRest.channel, ProxyRest.proxy],
            update=state,
            where=ProxyRest.until < rest.until,
        )
        await run_in_db_thread(upsert.execute)

    async def rests(self, pool_key: PoolKey) -> dict[str, ProxyCooldown]:
        rows = await _rows(ProxyRest.select().where(_at(ProxyRest, pool_key)))
        return {row.proxy: ProxyCooldown(Reason(row.reason), row.until) for row in rows}

    async def forget(self, pool_key: PoolKey, before: datetime) -> None:
        await run_in_db_thread(ProxyRest.delete().where(_at(ProxyRest, pool_key), ProxyRest.until < before).execute)

    async def dead_in(self, pool: str, now: datetime) -> set[str]:
        resting = ProxyRest.pool == pool, ProxyRest.reason == Reason.DEAD.value, ProxyRest.until > now
        return {row.proxy for row in await _rows(ProxyRest.select(ProxyRest.proxy).where(*resting))}


def _at(table: type[ProxyHold] | type[ProxyRest], pool_key: PoolKey) -> Any:
    return (table.pool == pool_key.pool) & (table.channel == pool_key.channel)


async def _rows(query: Any) -> list[Any]:
    return await run_in_db_thread(lambda: list(query.execute()))


async def _used(change: Any) -> int | None:
    rows = await _rows(change.returning(ProxyHold.used))
    return rows[0].used if rows else None
