"""Logins and steps against a real application: Django's admin, with its CSRF form."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from browser_crawler import Crawler
from tests.crawling import django_admin, write_source

SOURCE = """kind = "data"
key = "name"

[login]
url = "ORIGIN/admin/login/?next=/admin/"
check = "#user-tools"
steps = [
  { fill = "#id_username", value = "${ADMIN_USER}" },
  { fill = "#id_password", value = "${ADMIN_PASSWORD}" },
  { click = "input[type=submit]" },
]

[[routes]]
url = "ORIGIN/admin/auth/user/"
steps = [
  { click = "details[data-filter-title=active] >> text=Yes" },
  { fill = "#searchbar", value = "pilot" },
  { press = "Enter" },
]
items = "#result_list tbody tr"
next = ".paginator li:has([aria-current]) + li a, .this-page + a:not(.showall)@href"
fields = { name = ".field-username" }
"""


@pytest.fixture
def admin(tmp_path):
    command = [sys.executable, "-P", django_admin.__file__, tmp_path / "django.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            origin = f"http://127.0.0.1:{int(server.stdout.readline())}"
            with closing(sqlite3.connect(tmp_path / "django.db", isolation_level=None)) as database:
                yield origin, database
        finally:
            server.kill()


async def test_log_in_filter_search_page_expire_and_crawl_again(admin, workspace):
    origin, database = admin
    (workspace.home / ".env").write_text(f"ADMIN_USER={django_admin.USER}\nADMIN_PASSWORD={django_admin.PASSWORD}\n")
    write_source(workspace, SOURCE.replace("ORIGIN", origin), "staff")
    active_pilots = [f"pilot{n:03}" for n in range(1, 300, 2) if n % 10 != 1]  # 120, at 100 to a page.

    async with Crawler(workspace.home) as crawler:

        async def crawl():
            result = await crawler.crawl("staff")
            assert (result.outcome, result.message) == ("ok", "")
            assert sorted(item["name"] for item in result.items) == active_pilots
            return result.new, database.execute("SELECT count(*) FROM django_session").fetchone()[0]

        assert await crawl() == (120, 1)
        assert await crawl() == (0, 1)
        database.execute("UPDATE django_session SET expire_date = '2000-01-01 00:00:00'")
        assert await crawl() == (0, 2)
    assert not workspace.failures.exists()
