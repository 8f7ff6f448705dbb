from browser_crawler.config.workspace import Workspace
from browser_crawler.records.page import page_path
from browser_crawler.store.workers import open_tasks
from tests.crawling import write_source
from tests.notify.services import Feishu
from tests.records.shop import changes, read, shelf, shop
from tests.scheduler.conftest import configure, until
from tests.scheduler.queue.test_queue import dispatch
from tests.scheduler.queue.test_worker import runs, working


async def test_a_worker_compares_records_and_pushes_the_change(workspace, site, make_site, queue):
    chat = Feishu(make_site())
    configure(workspace, "news", more=chat.table())
    read(write_source(workspace, shop(site.url("/"), more='[changes]\nto = "team"')), shelf({"A": 59.99}))
    site["/"] = shelf({"A": 9.99})
    dispatch(workspace)
    async with working(workspace):
        await until(lambda: not open_tasks())
    assert (runs(), changes()) == ([("news", "ok", 0)], [("A", "price", 59.99, 9.99)])
    assert chat.text.count("Disk A: 59.99 → 9.99") == 1
    assert "9.99" in page_path(Workspace(workspace.home), "news").read_text("utf-8")
