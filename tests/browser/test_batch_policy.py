import os
import sys

import psutil
import pytest

from tests.crawling import listing, route


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the policy")
async def test_a_headless_browser_runs_as_batch_work_and_our_own_process_does_not(crawler, site):
    site["/"] = listing()
    before, policy = set(psutil.Process().children(recursive=True)), os.sched_getscheduler(0)
    assert (await crawler(route(site.url()))).outcome == "ok"
    started = set(psutil.Process().children(recursive=True)) - before
    assert {os.sched_getscheduler(process.pid) for process in started} == {os.SCHED_BATCH}
    assert os.sched_getscheduler(0) == policy
