"""Variables that have several values."""

from pathlib import Path

import pytest

from browser_crawler.errors import Outcome, UsageError
from browser_crawler.sources.catalog import BUILTIN, parse_source
from browser_crawler.sources.requests import first_address, written_endpoints
from browser_crawler.sources.secrets import secrets_of_source
from browser_crawler.store.records import all_changes
from tests.crawling import api, entries, stored
from tests.website import Answer

FEED = '[[routes]]\nurl = "http://{host}/feed?token={key}"\nformat = "feed"\n'


async def test_each_value_is_a_list_with_its_own_failure_limit_and_baseline(crawler, site):
    site["/big"], site["/small"] = entries(range(100, 140)), entries(range(2))
    site["/private"], site["/hot"] = Answer("No", status=403), entries(range(900, 903))
    text = 'limit = 20\ncategory = "Tools"\n[vars]\ntab = ["private", "big", "small", "big"]\n'
    text += api(site.url("/{tab}")) + api(site.url("/hot"))
    result = await crawler(text)
    assert (result.outcome, result.found, result.new, result.warning) == (Outcome.BLOCKED, 22, 22, None)
    assert result.message.startswith("private: route 1: ")
    assert {(item.extra["listed_in"], item.category) for item in stored()} == {("big", "tools"), ("small", "tools")}

    site["/big"] = entries(range(100, 102))
    result = await crawler(text)
    assert "big: " in result.warning and "small" not in result.warning

    # The route without the variable is the last resort, and does not make the missing lists `ok`.
    site["/big"] = site["/small"] = Answer("Gone", status=404)
    result = await crawler(text)
    assert (result.outcome.failed, result.found) == (True, 3)
    assert "small" in result.message


def test_github_takes_languages():
    def addresses(**laid_over):
        path = BUILTIN / "github.toml"
        variants = parse_source(path.read_text("utf-8"), path, laid_over).variants()
        return [first_address(each, each.routes[1], {}) for each in variants]

    assert addresses() == ["https://github.com/trending?since=daily"]
    assert addresses(language=["rust", "c#"]) == [
        f"https://github.com/trending/{language}?since=daily" for language in ("rust", "c%23")
    ]


def test_every_value_counts_as_a_secret_and_as_a_written_host():
    text = f'[vars]\nhost = ["10.0.0.1", "10.0.0.2"]\nkey = ["first-key-1", "second-key-2"]\n{FEED}'
    source = parse_source(text, Path("mine.toml"), {"limit": 5})
    assert len(source.variants()) == 4
    assert {"first-key-1", "second-key-2"} <= set(secrets_of_source(source, {}))
    assert written_endpoints(source, {}) == {("10.0.0.1", 80), ("10.0.0.2", 80)}


@pytest.mark.parametrize(
    ("kind", "values", "fault"),
    [
        ("news", "[]", "vars.key: a list needs"),
        ("news", '[["a"]]', "vars.key: a list needs"),
        ("news", list(range(1001)), "the limit is 1000"),
        ("jobs", '["a", "b"]', "`keywords`"),
    ],
)
def test_a_list_that_cannot_be_used_is_refused(kind, values, fault):
    with pytest.raises(UsageError, match=fault):
        parse_source(f'kind = "{kind}"\n[vars]\nhost = "a"\nkey = {values}\n{FEED}', Path("mine.toml"))


async def test_a_failed_value_of_a_data_source_removes_no_record(crawler, site):
    site["/a"], site["/b"] = entries(range(3)), entries(range(3, 6))
    text = 'kind = "data"\nkey = "id"\n[vars]\nshelf = ["a", "b"]\n' + api(site.url("/{shelf}"))
    assert (await crawler(text)).new == 6
    site["/a"], site["/b"] = Answer("Gone", status=404), entries(range(3, 5))
    result = await crawler(text)
    assert result.outcome.failed and result.message.startswith("a: ")
    assert [(change.key, change.change) for change in all_changes("news")] == [("5", "removed")]
