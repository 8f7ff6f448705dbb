import os
from pathlib import Path

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.store.database import close_database, open_database
from tests.postgres import Cluster, programs
from tests.skips import SHARED_IS_ABSENT
from tests.website import Website

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Between them these run every query of the store, so they run on both databases.
ON_BOTH = (
    "tests/store/",
    "tests/digest/test_ranking.py",
    "tests/jobs/test_delivery.py",
    "tests/network/test_pools.py",
    "tests/notify/test_alerts.py",
    "tests/records/test_changes.py",
    "tests/status/test_page.py",
    "tests/scheduler/test_housekeeping.py",
)
# It reads SQLite's file.
ON_SQLITE_ALONE = ("test_sessions_at_one_address_are_told_apart_and_no_password_is_stored",)


def pytest_addoption(parser):
    parser.addoption("--both-databases", action="store_true", help="Run every test with a database on PostgreSQL too.")


def pytest_generate_tests(metafunc):
    wanted = metafunc.config.getoption("--both-databases") or metafunc.definition.nodeid.startswith(ON_BOTH)
    if wanted and "database" in metafunc.fixturenames and metafunc.function.__name__ not in ON_SQLITE_ALONE:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """The developer's own workspace, proxies and tokens must not reach a test."""
    for name in os.environ:
        if name != "BC_CHROMIUM" and (
            name.upper().endswith(("_PROXY", "_TOKEN")) or name.startswith(("BC_", "REDDIT_", "LC_"))
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("BC_STARTED_AS", "bc")  # Messages then spell the command as the manual does.


@pytest.fixture
def shared():
    """Real recordings and labels. They are other people's data, so they live outside the project."""
    if not (SHARED / "captures").is_dir():
        pytest.skip(SHARED_IS_ABSENT)
    return SHARED


@pytest.fixture
def workspace(tmp_path):
    """An empty workspace. It reads bc.toml once, so use `Workspace(workspace.home)` after writing one."""
    home = tmp_path / "home"
    home.mkdir()
    return Workspace(home)


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    made = Cluster()
    yield made
    made.close()


@pytest.fixture
def postgres(cluster, clean_environment, monkeypatch):
    """The URL of a new database, which every workspace and command of the test then uses."""
    url = cluster.create()
    monkeypatch.setenv("BC_DATABASE", url)
    yield url
    close_database()
    cluster.drop(url)


@pytest.fixture
def database(workspace, request):
    if getattr(request, "param", None) == "postgresql":
        request.getfixturevalue("postgres")
    open_database(Workspace(workspace.home))
    yield
    close_database()


@pytest.fixture
def make_site():
    sites = []

    def make(**options):
        sites.append(Website(**options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
async def crawler(workspace, database):
    from tests.crawling import Crawler

    made = Crawler(workspace)
    yield made
    await made.close()
