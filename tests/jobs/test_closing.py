"""A complete list closes the jobs that have left it."""

from datetime import timedelta

from browser_crawler.clock import utc_now
from browser_crawler.config.jobs import SweepSettings
from browser_crawler.jobs.kind import JobsKind
from browser_crawler.jobs.searches import SearchOptions
from browser_crawler.jobs.sweep import sweep_board
from browser_crawler.store.job_search import JobQuery, find_jobs
from tests.jobs.board import configure, disagreements
from tests.jobs.careers import WORKDAY, Systems, lever_job
from tests.website import Answer


def closed():
    return sorted(int(job["title"].split()[1]) for job in find_jobs(JobQuery(status="closed")))


async def crawl_with(crawler, source, **options):
    kinds = {"jobs": JobsKind(crawler.engine.workspace, SearchOptions(**options))}
    return (await crawler.engine.crawl_batch([source], kinds=kinds)).results[0]


def own_board(site, keys="complete = true", query=""):
    fields = '{ id = "id", title = "title", url = "url", company = "firm", status = "state" }'
    route = f'url = "{site.url("/list")}{query}"\nformat = "json"\nitems = "jobs"\nfields = {fields}'
    return f'kind = "jobs"\n[[routes]]\n{route}\n{keys}'


def rows(numbers, **more):
    return [{"id": n, "title": f"Cook {n}", "url": f"/job/{n}", "firm": "Acme", **more} for n in numbers]


async def test_closing_and_reopening_reach_the_back_end_and_the_archive(crawler, workspace, site, backend):
    configure(workspace, backend.url)
    site["/list"] = {"jobs": rows([1, 2, 3, 4])}
    await crawler(own_board(site), "board")
    site["/list"] = {"jobs": [*rows([1]), *rows([3], state="filled"), *rows([4], title=None)]}
    assert "2 closed" in (await crawler(own_board(site), "board")).message
    assert closed() == [2, 3] and not disagreements(workspace)
    assert {job["id"] for job in backend.records.jobs.values() if job["status"] == "closed"} == {"2", "3"}

    site["/list"] = {"jobs": rows([1, 2, 3, 4])}
    assert "2 reopened" in (await crawler(own_board(site), "board")).message
    assert closed() == [] and {job["status"] for job in backend.records.jobs.values()} == {"open"}

    site["/list"] = {"jobs": rows([3], state="closed")}
    await crawler(own_board(site, ""), "board")  # A list that is not complete closes only what it marks.
    assert closed() == [3] and not disagreements(workspace) and {hit.path for hit in site.hits} == {"/list"}


async def test_pages_without_a_total_must_run_out(crawler, site):
    pages = {"1": {"jobs": rows([1, 2])}, "2": {"jobs": rows([3, 4])}, "3": {"jobs": rows([5])}}
    site["/list"] = lambda hit: pages.get(hit.query["page"], {"jobs": []})
    board = own_board(site, "complete = true\npages = 9", "?page={page}")
    await crawler(board, "board")
    await crawler(board.replace("pages = 9", "pages = 2"), "board")
    await crawler(f"limit = 3\n{board}", "board")
    for instead in (pages["1"], {"jobs": [*rows([6]), {"title": "Unknown"}]}, "<h1>Back soon</h1>"):
        pages["3"] = instead
        result = await crawler(board, "board")
    assert result.outcome == "broken"
    del pages["3"]
    assert "resumed" in (await crawler(board, "board")).message and closed() == []
    await crawler(board, "board")
    assert closed() == [5, 6]


async def test_a_partial_filtered_or_failed_list_closes_nothing(crawler, workspace, site):
    systems = Systems(site, workspace)
    systems.settings(greenhouse=["acme", "other"])
    systems.show("greenhouse", [1, 2, 3]), systems.show("greenhouse", [4, 5], "other")
    board = systems.board("greenhouse")
    await crawler.engine.crawl(board)

    systems.show("greenhouse", [1, 2])
    await crawl_with(crawler, board, since=utc_now() - timedelta(days=1))
    assert "cannot search" in (await crawl_with(crawler, board, keywords=["Cook"])).message
    await crawler.engine.crawl(systems.board("greenhouse", limit=1))
    await crawler.engine.crawl(systems.board("greenhouse", companies=("other",)))
    site.pages["/v1/boards/acme/jobs"]["meta"]["total"] = 3
    assert "acme: the site gave 2 of its 3 jobs" in (await crawler.engine.crawl(board)).warning
    assert closed() == []

    systems.show("greenhouse", [4], "other")
    for fault in (Answer("", 404), "<h1>Back soon</h1>", {"jobs": [], "meta": {"total": 3}}, {}):
        site["/v1/boards/acme/jobs"] = fault
        assert (await crawler.engine.crawl(board)).outcome == "broken"
    assert closed() == [5]


async def test_too_many_closures_wait_for_a_forced_sweep(crawler, workspace, site):
    systems = Systems(site, workspace)
    accounts = {"acme": range(10), "b": range(10, 15), "c": range(15, 20)}
    systems.settings(ashby=list(accounts))
    board = systems.board("ashby")
    for account, numbers in accounts.items():
        systems.show("ashby", numbers, account)
    await crawler.engine.crawl(board)

    systems.show("ashby", [0]), systems.show("ashby", [], "b"), systems.show("ashby", [], "c")
    warning = (await crawler.engine.crawl(board)).warning
    assert "acme: 9 of 10 jobs" in warning and "10 of 10 jobs" in warning and closed() == []

    systems.show("ashby", range(10, 15), "b"), systems.show("ashby", range(15, 19), "c")
    assert "9 of 10" in (await sweep_board(crawler.engine, board, SweepSettings())).stopped
    assert closed() == [19]
    swept = await sweep_board(crawler.engine, board, SweepSettings(), force=True)
    assert not swept.stopped and closed() == [*range(1, 10), 19]


async def test_a_sweep_closes_the_jobs_of_companies_that_are_no_longer_followed(crawler, workspace, site):
    systems, accounts = Systems(site, workspace), {"acme": [1], "dropped": [2, 3], "left": [4], "failing": [5]}
    systems.settings(lever=list(accounts))
    for account, numbers in accounts.items():
        systems.show("lever", numbers, account)
    await crawler.engine.crawl(systems.board("lever"))
    systems.settings(lever=["acme", "failing"])
    systems.show("lever", [3, 6], "dropped")
    site["/v0/postings/left"] = site["/v0/postings/failing"] = Answer({"ok": False}, 404)
    await sweep_board(crawler.engine, systems.board("lever"), SweepSettings())
    assert closed() == [2, 4] and len(list(find_jobs(JobQuery()))) == 5


async def test_a_company_on_the_systems_other_host_is_no_failure(crawler, workspace, site):
    systems, answers = Systems(site, workspace), [[lever_job(1)], Answer({"ok": False}, 404)]
    systems.settings(lever=["acme"])
    site["/v0/postings/acme"] = lambda hit: answers.pop()
    result = await crawler.engine.crawl(systems.board("lever"))
    assert (result.outcome, result.route, result.found, result.message, result.evidence) == ("ok", 2, 1, "", None)


async def test_workday_closes_only_after_its_first_total(crawler, workspace, site):
    systems, numbers = Systems(site, workspace), range(25)
    systems.settings(workday=[f"{WORKDAY}/Careers"])
    board = systems.board("workday")
    route = board.routes[0].model_copy(update={"cap": 20})
    systems.show_workday(numbers, cap=20)
    result = await crawler.engine.crawl(board.model_copy(update={"routes": (route,)}))
    assert (result.outcome, result.new, result.warning) == ("ok", 25, None)  # The parts gave the rest.

    systems.show_workday(numbers[1:], cap=20)
    assert "20 of its 24" in (await crawler.engine.crawl(board)).warning
    await crawler.engine.crawl(board.model_copy(update={"routes": (route,)}))
    systems.show_workday(numbers[1:], faults={20: {"total": 0, "jobPostings": []}})
    await crawler.engine.crawl(board)
    systems.show_workday(numbers[1:])
    assert (await crawl_with(crawler, board, keywords=["Engineer 2"])).found == 6
    assert closed() == []

    site.hits.clear()
    await crawler.engine.crawl(board)
    assert closed() == [0] and len(site.hits) == 2

    site["/wday/cxs/acme/Careers/job/Leeds/Engineer-1_R_1"] = Answer({"errorCode": "S22"}, 403)
    await sweep_board(crawler.engine, board, SweepSettings(limit=3))
    assert closed() == [0, 1]
