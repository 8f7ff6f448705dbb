"""A list's dates, where only some of its pages show whether the day or the month comes first."""

from datetime import UTC, datetime

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.digest.stories import stories_of_last_day
from tests.crawling import route, stored

FIELDS = 'items = "p"\nfields = { title = "a", url = "a@href", published = "i" }'
NOW = datetime(2025, 12, 4, tzinfo=UTC)


def page(*days):
    return "".join(f'<p><a href="/t/{day}">Thread {day}</a><i>{day}-2025 06:13 PM</i></p>' for day in days)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
async def test_a_guessed_date_is_corrected_and_the_order_is_remembered(crawler, site):
    crawler.ahead = NOW - utc_now()
    pages = {"1": page("03-12"), "2": page("25-11")}
    site["/"] = lambda hit: pages.get(hit.query["p"], "")

    async def days(name, count):
        await crawler('timezone = "UTC"\n' + route(site.url("/?p={page}"), f"pages = {count}", "request", FIELDS), name)
        return [f"{item.published:%d %b}" for item in stored() if item.source == name]

    assert await days("paged", 2) == ["03 Dec", "25 Nov"]
    assert "Thread 03-12" in [story.title for story in stories_of_last_day(utc_now() + crawler.ahead)]
    assert await days("later", 1) == ["12 Mar"]
    pages["1"] = page("03-12", "25-11")
    assert await days("later", 1) == ["03 Dec", "25 Nov"]
    pages["1"] = page("02-12", "03-12")
    assert await days("later", 1) == ["03 Dec", "25 Nov", "02 Dec"]
