from datetime import timedelta

from browser_crawler.clock import utc_now
from browser_crawler.config.jobs import SweepSettings
from browser_crawler.jobs import tasks as chore
from browser_crawler.jobs.status import board_statuses, describe
from browser_crawler.jobs.sweep import sweep_board
from browser_crawler.jobs.sync import deliver_and_export
from browser_crawler.store import job_progress
from examples import jobs_backend
from tests.crawling import write_source
from tests.jobs.board import configure, job, job_page, stored_jobs, tree
from tests.website import Answer, redirect

GONE = Answer("", 404)


def closed():
    return {int(number) for number, each in stored_jobs().items() if each["status"] == "closed"}


async def test_only_404_410_and_the_closed_sign_expire_a_job(crawler, workspace, board, backend):
    board.stock(workspace, range(1, 15))
    source = write_source(workspace, board.source().replace("timeout = 3", "timeout = 1"), "board")
    workspace, site = configure(workspace, backend.url), board.site
    await deliver_and_export(workspace, utc_now)
    site["/login"] = "<h1>Welcome back</h1><p class=text>Please log in"
    pages = {
        1: GONE,
        2: Answer("", 410),
        3: job_page(job(3)) + "<p class=closed>",
        5: Answer("<p class=closed>", 403),
        6: Answer("", 429, {"Retry-After": "0"}),
        7: Answer("<p class=closed>", 503),
        8: site.hang,
        9: redirect("/login"),
        10: "<div id=app></div>",
        12: redirect("/signin"),  # Which is missing.
        13: "<h1>Members only</h1><input type=password>",
    }
    for number, page in pages.items():
        site[f"/job/{number}"] = page

    assert await chore.sweep(crawler.engine, source) == []

    assert closed() == {1, 2, 3} and board.fetched()[-1] == "14"
    expired = {name for name, each in backend.records.jobs.items() if each["status"] == "closed"}
    assert expired == {"board_job_1", "board_job_2", "board_job_3"}
    assert tree(workspace)["board/clean/clean_default.txt"].count(b"\n") == 3
    assert not chore.sweep_due(workspace, source.name, utc_now())

    site["/job/8"] = GONE
    again = await sweep_board(crawler.engine, source, SweepSettings())
    assert again.verdicts == {"live": 3, "closed": 1, "unknown": 7} and closed() == {1, 2, 3, 8}


async def test_each_suffix_has_its_cursor_and_a_challenge_stops_the_sweep(crawler, workspace, board):
    source = board.stock(workspace, range(1, 7))
    board.site["/job/5"] = Answer("<div id=slider>", 404)
    for suffix in ("beijing", "shanghai", "beijing"):
        await sweep_board(crawler.engine, source, SweepSettings(suffix=suffix, limit=2))
    walled, resting = [await sweep_board(crawler.engine, source, SweepSettings(suffix="beijing")) for _ in range(2)]
    await deliver_and_export(workspace, utc_now)

    assert board.fetched() == list("1212345") and not closed()
    assert "challenge" in walled.stopped and "is in cooldown until" in resting.stopped
    assert [tree(workspace)[f"board/clean/last_{name}.txt"] for name in ("beijing", "shanghai")] == [b"5\n", b"2\n"]


async def test_an_outage_that_looks_like_closures_marks_nothing(crawler, workspace, board):
    source = board.stock(workspace, range(1, 46))
    for number in (1, *range(12, 46)):
        board.site[f"/job/{number}"] = GONE
    doubted = await sweep_board(crawler.engine, source, SweepSettings())
    assert "implausible" in doubted.stopped and closed() == {1} and len(board.fetched()) < 45

    forced = await sweep_board(crawler.engine, source, SweepSettings(), force=True)
    assert forced.finished and len(closed()) == 35


async def test_the_back_ends_jobs_are_paged_and_a_failed_report_is_sent_later(
    crawler, workspace, board, backend, monkeypatch
):
    monkeypatch.setattr(jobs_backend, "PAGE_SIZE", 2)
    source = board.stock(workspace, [1])
    board.show(range(1, 6))
    for n in range(1, 6):
        backend.records.jobs[f"n{n}"] = {
            "jobid": n * 10,
            "comFrom": "7",
            "status": "open",
            "url": board.site.url(f"/job/{n}"),
        }
    board.site["/job/1"] = board.site["/job/4"] = GONE
    workspace = configure(workspace, backend.url)

    swept = await sweep_board(crawler.engine, source, SweepSettings(backend=True))
    assert swept.finished and swept.verdicts == {"live": 3, "closed": 2} and closed() == {1}
    assert [form["lastId"] for call, form in backend.calls if call == "jobLinks"] == ["0", "20", "40"]

    backend.fail, backend.late_seconds = 1, 0
    monkeypatch.setattr(jobs_backend, "FAULTS", jobs_backend.FAULTS[:2])
    assert (await deliver_and_export(workspace, utc_now)).failures
    backend.fail = 0
    await deliver_and_export(workspace, lambda: utc_now() + timedelta(minutes=2))
    assert [name for name, each in backend.records.jobs.items() if each["status"] == "closed"][:2] == ["n1", "n4"]


async def test_a_back_end_whose_pages_never_end_is_left(crawler, workspace, board, make_site):
    source, mock = board.stock(workspace, [1]), make_site()
    mock["/jobLinks"] = {"list": [{"id": 1, "url": board.site.url("/job/1")}], "hasNext": True}
    configure(workspace, mock.origin)
    assert "does not move on" in (await sweep_board(crawler.engine, source, SweepSettings(backend=True))).stopped


async def test_a_sweep_that_reaches_nothing_says_why_until_one_does(crawler, workspace, board):
    source = board.stock(workspace, [1, 2])
    board.site["/job/1"] = board.site["/job/2"] = Answer("", 503)
    swept = await sweep_board(crawler.engine, source, SweepSettings())
    assert "HTTP 503" in swept.stopped
    assert [cursor.stopped for cursor in job_progress.cursors_of("board")] == [swept.stopped]
    assert swept.stopped in describe(board_statuses()[0])

    board.show([2])
    swept = await sweep_board(crawler.engine, source, SweepSettings())
    assert not swept.stopped and "HTTP 503" in str(swept)
    assert [cursor.stopped for cursor in job_progress.cursors_of("board")] == [None]


async def test_a_redirect_to_a_list_is_no_live_job_but_one_to_its_new_address_is(crawler, workspace, board):
    lists = {
        "/acme/jobs/1": "/acme?error=true",
        "/company/42/job/2": "/company/42",
        "/job/3": "/companies/acme/jobs?from=/job/3",
        "/view?id=4": "/view/all",
        "/acme/engineer-five": "/acme/",
        "/job/6": "/jobs/page/66",
    }
    moved = {"/job/7": "/job/7-engineer", "/job/8": "/ats/f00d", "/job/9/apply": "/job/9/", "/old?id=10": "/new/10"}
    ways = lists | moved
    source = board.stock(workspace, [job(n, url=url) for n, url in enumerate(ways, 1)])
    for old, new in ways.items():
        board.site[old.partition("?")[0]] = redirect(new)
        board.site[new.partition("?")[0]] = "<h1>Jobs at Acme</h1>" if old in lists else "<h1>Engineer 8</h1>"
    swept = await sweep_board(crawler.engine, source, SweepSettings())
    assert swept.verdicts == {"unknown": len(lists), "live": len(moved)} and "redirects" in str(swept)
