import asyncio
from datetime import UTC, datetime, timedelta
from itertools import count, cycle
from urllib.parse import parse_qsl

import pytest

from browser_crawler.network.pools import NoProxy, ProxyPool
from browser_crawler.network.profiles import load_profile
from browser_crawler.store.proxies import DatabaseProxyStore
from tests.proxies import closed_port
from tests.website import Answer

LIST = "proxies =\n a.test:1\n b.test:2\n c.test:3\n"


class Pools:
    """Each call opens the pool afresh, as a new run would."""

    def __init__(self, folder):
        self.folder, self.now = folder, datetime(2026, 1, 1, tzinfo=UTC)

    def write(self, settings):
        (self.folder / "pool.ini").write_text(f"[pool]\n{settings}")

    def __call__(self, channel="news"):
        return ProxyPool(load_profile(self.folder, "pool", {}), channel, DatabaseProxyStore(), lambda: self.now)


@pytest.fixture
def pools(database, tmp_path):
    return Pools(tmp_path)


@pytest.fixture
def service(site, pools):
    """Hands out p.test:1, p.test:2 and so on, each for three pages."""
    ports = count(1)
    site["/getProxy"] = lambda hit: {"data": {"proxy": f"p.test:{next(ports)}", "limitCount": 3, "realProxy": "x"}}
    site["/setProxyRecord"] = {}
    urls = f"get_url = {site.url('/getProxy?key=secret-token')}\nreport_url = {site.url('/setProxyRecord')}\n"
    pools.write(f"{urls}env = test\nlimited_type_spent = 7\nlimited_type_banned = 8\nlimited_type_dead = 9")
    return site


def reports(service):
    hits = service.hits_on("/setProxyRecord")
    assert all(hit.method == "POST" and hit.query["channel"] == "news" for hit in hits)
    return [(hit.query["proxy"], hit.query["limitedType"], int(hit.query["spiderCount"])) for hit in hits]


async def page(pool, report=None, keep=False):
    """The port of the proxy that carried it."""
    async with pool.use(keep) as lease:
        if report:
            await getattr(lease, report)()
        return lease.proxy.port


async def test_a_list_goes_round_by_its_quota_across_runs(pools):
    pools.write(LIST + "pages = 2")
    seen = []
    for _ in range(10):
        seen.append(await page(pools()))
        pools.now += timedelta(seconds=1)
    assert seen == [1, 1, 2, 2, 3, 3, 1, 1, 2, 2]


async def test_a_ban_rests_a_proxy_for_that_channel_only(pools):
    pools.write(LIST)
    assert [await page(pools(), "banned") for _ in range(3)] == [1, 2, 3]
    assert await page(pools("jobs")) == 1
    with pytest.raises(NoProxy, match=r"in cooldown for news \(3 banned\).*in 1h"):
        await page(pools())
    pools.now += timedelta(hours=1)
    assert await page(pools()) == 1


async def test_a_dead_proxy_is_avoided_by_all_and_tried_again_later(pools):
    pools.write(LIST)
    assert await page(pools(), "dead") == 1
    assert await page(pools("jobs")) == 2
    assert [await page(pools(), "banned") for _ in range(2)] == [2, 3]
    with pytest.raises(NoProxy, match=r"1 dead, 2 banned.*in 5m"):
        await page(pools())
    pools.now += timedelta(minutes=5)
    assert await page(pools()) == 1


async def test_a_logged_in_channel_keeps_its_listed_proxy_and_stops_when_banned(pools):
    pools.write(LIST + "pages = 1\nban_rest = 2h")
    assert [await page(pools(), report, keep=True) for report in (None, None, "dead", "banned")] == [1, 1, 1, 1]
    with pytest.raises(NoProxy, match=r"protect your account.*in 2h"):
        await page(pools(), keep=True)
    pools.now += timedelta(hours=2)
    assert await page(pools(), keep=True) == 1


async def test_a_proxy_taken_off_the_list_is_given_up(pools):
    pools.write(LIST)
    assert await page(pools(), keep=True) == 1
    pools.write("proxies = b.test:2")
    assert await page(pools(), keep=True) == 2


async def test_sessions_at_one_address_are_told_apart_and_no_password_is_stored(pools, workspace):
    pools.write("proxies =\n someone:hunter2-a@a.test:1\n someone:hunter2-b@a.test:1")
    pool = pools()
    for password in ("hunter2-a", "hunter2-b"):
        async with pool.use(False) as lease:
            assert lease.proxy.password == password
            assert password in pool.secrets
            await lease.banned()
    stored = b"".join(file.read_bytes() for file in workspace.data.iterdir())
    assert b"a.test:1" in stored
    assert b"hunter2" not in stored
    assert b"someone" not in stored


async def test_a_service_is_told_of_each_spent_banned_and_dead_proxy(pools, service):
    assert [await page(pools()) for _ in range(3)] == [1, 1, 1]
    assert reports(service) == [("p.test:1", "7", 3)]
    assert [await page(pools(), report) for report in (None, "banned", "dead", None)] == [2, 2, 3, 4]
    assert reports(service)[1:] == [("p.test:2", "8", 2), ("p.test:3", "9", 1)]
    asked = service.hits_on("/getProxy")[0]
    assert (asked.method, dict(parse_qsl(asked.body.decode()))) == ("POST", {"channel": "news", "env": "test"})


async def test_pages_at_once_never_have_two_proxies_open_or_overrun_a_quota(pools, service):
    pool, open_now, carried = pools(), [], []

    async def slow_page(number):
        async with pool.use(False) as lease:
            open_now.append(lease.proxy.port)
            for _ in range(number % 3):
                await asyncio.sleep(0.005)
            carried.append((lease.proxy.port, set(open_now)))
            open_now.pop()

    await asyncio.gather(*map(slow_page, range(12)))
    assert carried == [(port, {port}) for port in (1, 2, 3, 4) for _ in range(3)]
    assert reports(service) == [(f"p.test:{port}", "7", 3) for port in (1, 2, 3, 4)]


@pytest.mark.parametrize("keep", [False, True])
async def test_a_ban_met_by_several_pages_is_reported_once(keep, pools, service):
    pool = pools()
    async with pool.use(keep) as first, pool.use(keep) as second:
        await asyncio.gather(first.banned(), second.banned())
    assert reports(service) == [("p.test:1", "8", 2)]


async def test_the_next_proxy_waits_for_open_leases_and_a_cancelled_wait_costs_nothing(pools, service):
    pool = pools()
    async with pool.use(False) as lease:
        await lease.banned()
        cancelled, waiting = asyncio.create_task(page(pool)), asyncio.create_task(page(pool))
        assert not (await asyncio.wait([cancelled, waiting], timeout=0.05))[0]
        cancelled.cancel()
    assert await waiting == 2


async def test_two_runs_that_start_together_settle_on_one_proxy(pools, service):
    first, second = await asyncio.gather(page(pools()), page(pools()))
    assert first == second
    assert reports(service) == [(f"p.test:{3 - first}", "7", 0)]


async def test_a_logged_in_channel_outstays_the_quota_and_replaces_only_a_dead_loan(pools, service):
    assert [await page(pools(), keep=True) for _ in range(4)] == [1, 1, 1, 1]
    await page(pools(), "dead", keep=True)
    assert await page(pools(), keep=True) == 2


async def test_a_service_gets_three_tries_and_its_token_stays_out_of_the_error(pools, service):
    answers = iter([Answer(status=503), {"data": None}, {"data": {"proxy": "me:lent@p.test:5", "limitCount": "1"}}])
    service["/getProxy"] = lambda hit: next(answers, "<html>")
    service["/setProxyRecord"] = Answer(status=500)
    pool = pools()
    assert await page(pool) == 5
    assert {"lent", "secret-token"} <= set(pool.secrets)
    with pytest.raises(NoProxy, match=r"3 tries.*JSON") as raised:
        await page(pool)
    assert len(service.hits_on("/getProxy")) == 6
    assert "secret-token" not in str(raised.value)


async def test_a_service_that_is_down_gives_no_proxy(pools):
    pools.write(f"url = http://127.0.0.1:{closed_port()}")
    with pytest.raises(NoProxy, match="could not be reached"):
        await page(pools())


async def test_proxy_pool_deletes_the_dead_and_skips_the_banned(pools, site):
    ports = cycle([1, 1, 2, 1, 2, 3])
    site["/get/"] = lambda hit: {"proxy": f"p.test:{next(ports)}", "https": True}
    site["/delete/"] = {"code": 0, "src": 1}
    pools.write(f"type = proxy_pool\nurl = {site.url('/get/')}")
    assert [await page(pools(), report) for report in ("banned", "dead", "banned")] == [1, 2, 3]
    assert [hit.query for hit in site.hits_on("/delete/")] == [{"proxy": "p.test:2"}]
    assert site.hits[0].query == {"type": "https"}
    with pytest.raises(NoProxy, match="only proxies that are banned or dead"):
        await page(pools())
    site["/get/"] = {"code": 0, "src": "no proxy"}
    with pytest.raises(NoProxy, match="is empty"):
        await page(pools())
