import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.store.database import open_database

pytest.importorskip("procrastinate")


@pytest.fixture
def queue(postgres, workspace):
    from browser_crawler.scheduler.queue.schema import prepare_queue

    open_database(Workspace(workspace.home))
    prepare_queue()
