import subprocess
import sys
from datetime import UTC, datetime, timedelta

from browser_crawler.network.proxy_store import PoolKey, ProxyAssignment, ProxyCooldown, Reason
from browser_crawler.store.proxies import DatabaseProxyStore

POOL_KEY = PoolKey("list:pool", "news")
NOW = datetime(2026, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)

SPEND_ALL = """
import asyncio, pathlib, sys
from browser_crawler.network.proxy_store import PoolKey
from browser_crawler.store.database import open_database
from browser_crawler.store.proxies import DatabaseProxyStore
from browser_crawler.config.workspace import Workspace

async def spend():
    while used := await DatabaseProxyStore().spend(PoolKey("list:pool", "news"), "a", 300):
        print(used)

open_database(Workspace(pathlib.Path(sys.argv[1])))
asyncio.run(spend())
"""


async def test_a_channel_holds_one_proxy_and_only_one_caller_releases_it(database):
    store = DatabaseProxyStore()
    assert await store.take(POOL_KEY, ProxyAssignment("a", 2))
    assert not await store.take(POOL_KEY, ProxyAssignment("b"))
    assert await store.spend(POOL_KEY, "b", None) is None
    assert [await store.spend(POOL_KEY, "a", 2) for _ in range(3)] == [1, 2, None]
    assert await store.held(POOL_KEY) == ProxyAssignment("a", 2, 2)
    assert await store.held(PoolKey("list:pool", "jobs")) is None
    assert await store.held_in("list:pool") == ["a"]
    assert [await store.release(POOL_KEY, key) for key in "baa"] == [None, 2, None]


async def test_a_rest_is_never_cut_short_and_is_forgotten_when_over(database):
    store = DatabaseProxyStore()
    await store.start_cooldown(POOL_KEY, "a", ProxyCooldown(Reason.DEAD, NOW))
    await store.start_cooldown(POOL_KEY, "a", ProxyCooldown(Reason.BANNED, NOW + 2 * HOUR))
    await store.start_cooldown(POOL_KEY, "a", ProxyCooldown(Reason.SPENT, NOW))
    await store.start_cooldown(POOL_KEY, "b", ProxyCooldown(Reason.DEAD, NOW + HOUR))
    assert await store.dead_in("list:pool", NOW) == {"b"}
    assert await store.dead_in("list:pool", NOW + HOUR) == set()
    await store.forget(POOL_KEY, NOW + 1.5 * HOUR)
    assert await store.cooldowns(POOL_KEY) == {"a": ProxyCooldown(Reason.BANNED, NOW + 2 * HOUR)}


async def test_two_processes_share_one_quota(database, workspace):
    await DatabaseProxyStore().take(POOL_KEY, ProxyAssignment("a"))
    runs = [subprocess.Popen([sys.executable, "-c", SPEND_ALL, workspace.home], stdout=subprocess.PIPE) for _ in "12"]
    assert sorted(int(used) for run in runs for used in run.communicate()[0].split()) == list(range(1, 301))
