"""Warnings that last, for every kind of source, and the step that each failure offers."""

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.model.results import Shape
from browser_crawler.status.failures import recent_failures
from browser_crawler.status.health import health_of
from browser_crawler.store.baselines import accept
from browser_crawler.store.pruning import prune_runs
from tests.command import bc, json_lines
from tests.crawling import listing, route
from tests.jobs.board import Board, job
from tests.website import Answer

FULL = listing(range(20))


def health(workspace, name="news"):
    return health_of(workspace, [name], utc_now())[0]


@pytest.mark.parametrize("odd", [listing(range(2)), FULL.replace('"score"', '"votes"')], ids=["count", "field"])
async def test_a_warning_lasts_until_the_source_recovers_or_is_accepted(crawler, site, workspace, odd):
    async def after(page):
        site["/"] = page
        return await crawler(route(site.url(), via="request"))

    await after(FULL)
    for _ in range(11):
        assert "`bc accept news`" in (await after(odd)).warning
        prune_runs(utc_now())
    assert health(workspace).commands == ["bc repair news", "bc crawl news --headed", "bc accept news"]
    assert (await after(FULL)).warning is None
    assert (await after(odd)).warning
    assert accept("news") and not accept("news")
    assert (health(workspace).word, health(workspace).message, health(workspace).commands) == ("ok", "", [])
    assert (await after(odd)).warning is None


async def test_a_list_that_lost_its_later_pages_is_flagged_but_not_one_that_the_user_shortened(crawler, site):
    last = 6
    site["/"] = lambda hit: listing(range(n * 5, n * 5 + 5)) if (n := int(hit.query["p"])) <= last else Answer("", 404)
    source = route(site.url("/?p={page}"), "pages = 9", via="request")
    assert (await crawler(source)).found == 30
    last = 1
    assert "5 items where there are usually 30" in (await crawler(source)).warning
    last = 6
    assert (await crawler("limit = 3\n" + source)).warning is None


async def test_a_fallback_that_reads_the_same_page_is_compared_with_the_first_route(crawler, site, workspace):
    source = route(site.url(), via="request") * 2
    site["/"] = FULL
    await crawler(source)
    answers = iter(["<p>Loading", listing(range(2))])
    site["/"] = lambda hit: next(answers)
    result = await crawler(source)
    assert result.route == 2 and "2 items where there are usually 20" in result.warning
    [failure] = recent_failures(workspace, [health(workspace)], utc_now())
    assert [each.before.count for each in failure.evidence] == [20, 20]


async def test_a_board_is_compared_search_by_search_and_so_are_its_jobs_pages(crawler, site, workspace):
    board = Board(site, per_page=20)
    source = board.source('keywords = ["python", "cobol"]')
    board.show(range(12), "python")
    board.show([100], "cobol")
    assert [(await crawler(source, "board")).warning for _ in range(2)] == [None, None]
    board.show([job(n, salary=None) for n in range(12)], "python")
    assert "python: field salary went empty" in (await crawler(source, "board")).warning
    # A crawl that does not look at that search has seen no recovery.
    assert "field salary" in (await crawler(board.source('keywords = "cobol"'), "board")).warning
    board.show([], "python")
    assert "0 items where there are usually 12" in (await crawler(source, "board")).warning

    board.show(range(20, 32), "python")
    for number in range(20, 32):
        site[f"/job/{number}"] = "<h1>Engineer</h1><p class=renamed>About it</p>"
    for _ in range(2):
        assert (await crawler(source, "board")).warning.startswith("detail pages: field description went empty")
    done = bc(workspace, "accept", "Board")
    assert done.returncode == 0 and "description" in done.stdout
    assert json_lines(bc(workspace, "status", "board", "--json"))[0]["health"] == "ok"


def test_a_field_that_only_a_pinned_row_still_has_is_empty_too():
    usual = Shape(30, {"score": 30, "summary": 16})
    assert "score went empty in 29 of 30" in Shape(30, {"score": 1, "summary": 1}).falls_short_of(usual)
    assert Shape(30, {"score": 20, "summary": 1}).falls_short_of(usual) is None


async def test_a_source_that_has_worked_is_not_skipped_when_refused(crawler, site, workspace):
    source = 'setup = "Get a key"\n' + route(site.url(), via="request")
    site["/"] = FULL
    await crawler(source)
    site["/"] = Answer("", 403)
    for _ in range(2):  # The second time, the route rests.
        refused = await crawler(source)
        assert refused.outcome == "blocked" and "Get a key" in refused.message
    assert health(workspace).state.errors == 2


@pytest.mark.parametrize("answer", [Answer("Gone", 404), Answer(b"\0\1"), Answer("", 302, {"Location": "/"})])
async def test_repair_is_not_offered_where_selectors_cannot_help(crawler, site, workspace, answer):
    site["/"] = answer
    result = await crawler(route(site.url(), via="request"))
    assert result.outcome == "broken" and "repair" not in result.message + str(health(workspace).commands)
    assert "news.toml" in result.message


@pytest.mark.parametrize("what", ["count", "field"])
async def test_a_slow_decline_does_not_become_the_usual(crawler, site, what):
    for left in (20, *range(20, -1, -2)):
        page = listing(range(max(left, 3))) if what == "count" else FULL.replace('"score"', '"votes"', 20 - left)
        site["/"] = page
        result = await crawler(route(site.url(), via="request"))
    assert {"count": "usually 20", "field": "score"}[what] in result.warning
