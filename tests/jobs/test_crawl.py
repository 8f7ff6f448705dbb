import json
from datetime import timedelta
from pathlib import Path

from browser_crawler.config.jobs import SweepSettings
from browser_crawler.jobs.answers import Condition
from browser_crawler.jobs.searches import routes_for
from browser_crawler.jobs.sweep import sweep_board
from browser_crawler.sources.catalog import load_source
from browser_crawler.store.items import all_items
from browser_crawler.store.job_models import Company
from tests.crawling import write_source
from tests.jobs.board import configure, disagreements, job, job_page, states, stored_jobs, tree
from tests.website import Answer


async def test_a_board_works_alone_and_fetches_a_page_once_in_its_window(crawler, workspace, board):
    configure(workspace, jobs='keywords = ["python", "go"]\ncities = ["北京", "上海"]\nwindow = "3d"')
    board.show(range(1, 5))
    first = await crawler(board.source(""), "board")

    assert (first.outcome, first.found, first.new, first.message) == ("ok", 4, 4, "12 done today")
    asked = {(hit.query["q"], hit.query["city"]) for hit in board.site.hits_on("/search")}
    assert asked == {(word, city) for word in ("python", "go") for city in ("北京", "上海")}
    one = stored_jobs()["1"]
    assert (one["description"], one["salary_max"], one["keywords"]) == ("About job 1", 30000, ["python", "go"])
    assert set(states().values()) == {"pending"} and not disagreements(workspace)
    assert "Engineer 4" in (workspace.data / "jobs.html").read_text("utf-8") and not list(all_items())

    crawler.ahead = timedelta(days=2)
    assert (await crawler(board.source(""), "board")).message == "16 done lately"
    crawler.ahead = timedelta(days=4)
    assert (await crawler(board.source(""), "board")).new == 0
    assert board.fetched() == ["1", "2", "3", "4"] * 2


async def test_what_is_known_blacklisted_or_old_costs_no_page(crawler, workspace, board, backend):
    configure(workspace, backend.url, jobs='blacklist = ["ＢＡＤ (x)", "*外包*"]\nsince = "2024-07-03"')
    backend.records.blacklist.add("Banned")
    backend.records.companies["theirs"] = {"name": "Known"}
    backend.records.jobs["theirs"] = {"company": "Known", "title": "Engineer 4", "city": "北京"}
    companies = ["Bad（X）", "甲外包公司", "Banned", "Known", "Known", "Bad (x) Labs"]
    old = job(7, published="2024-07-02 23:59")
    board.show([*(job(n, company=name) for n, name in enumerate(companies, 1)), old, job(8, company=None)])
    board.site["/job/8"] = job_page(job(8)) + "<b class=company>Banned</b>"

    for _ in range(2):
        result = await crawler(board.source(), "board")

    assert result.message == "4 blacklisted, 2 done today, 1 known to the back end, 1 too old"
    assert board.fetched() == ["5", "6", "8"] and stored_jobs().keys() == {"5", "6"}
    assert [company["name"] for company in backend.records.companies.values()] == ["Known", "Bad (x) Labs"]
    assert states() == {"5": "delivered", "6": "delivered"}


async def test_a_check_that_fails_means_unknown(crawler, workspace, board, make_site):
    backend = make_site()
    backend["/comExist"], backend["/jobExist"] = Answer("-1", 500), {"code": 501, "data": 1}
    backend["/company"] = backend["/job"] = {"code": 200}
    configure(workspace, backend.origin)
    board.show([1, 2])
    result = await crawler(board.source(), "board")
    assert "4 checks unanswered" in result.warning
    assert list(states().values()) == list(states("com").values()) == ["delivered"] * 2


async def test_like_jobs_and_masked_companies_are_never_merged(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    same = {"title": "C++开发", "company": "Acme"}
    masked = [job(n, title="Java", company="某知名公司") for n in (3, 4)]
    board.show([job(1, **same), masked[0]])
    await crawler(board.source(), "board")
    board.show([job(2, **same), masked[1], job(5, title="C#开发", company="ACME")])
    await crawler(board.source(), "board")

    assert len(stored_jobs()) == len(backend.records.jobs) == 5
    assert Company.select().count() == len(backend.records.companies) == 3


async def test_a_wall_stops_the_board_and_the_next_crawl_resumes(crawler, workspace, board):
    configure(workspace, jobs='keywords = ["a", "b", "c"]')
    for keyword, numbers in {"a": [1], "b": range(2, 8), "c": [8]}.items():
        board.show(numbers, keyword)
    board.site["/job/6"] = "<h1>Slide to go on</h1><div id=slider></div>"
    source = board.source("").replace(
        "[detail]", f'[[routes]]\nurl = "{board.site.url("/other")}"\nformat = "feed"\n[detail]'
    )

    walled = await crawler(source, "board")
    hits = len(board.site.hits)
    resting = await crawler(source, "board")

    assert walled.outcome == resting.outcome == "blocked" and walled.evidence
    assert "challenge" in walled.message and "2 of 3 searches left" in walled.message
    assert "is in cooldown until" in resting.message and len(board.site.hits) == hits
    assert board.site.hits[-1].path == "/job/6" and stored_jobs().keys() == set("12345")
    assert sum(b'"running"' in data for path, data in tree(workspace).items() if "/progress/" in path) == 1

    board.site.hits.clear()
    board.site["/job/6"], crawler.ahead = job_page(job(6)), timedelta(minutes=31)
    assert (await crawler(source, "board")).outcome == "ok"
    assert board.searched() == [("b", 2), ("b", 3), ("c", 1), ("c", 2)] and board.fetched() == ["6", "7", "8"]
    board.site.hits.clear()
    await crawler(source, "board")
    assert board.searched()[0] == ("a", 1)


async def test_a_job_whose_page_fails_is_kept_and_made_whole_later(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    board.show([1, 2, 3])
    board.site["/job/1"], board.site["/job/3"] = Answer("", 503), Answer("", 410)
    first = await crawler(board.source(), "board")
    assert first.outcome == "ok" and "1 jobs' pages failed" in first.warning
    assert "description" not in backend.records.jobs["board_job_1"]
    assert stored_jobs()["3"]["status"] == "closed" and "board_job_3" not in backend.records.jobs

    board.site["/job/1"] = job_page(job(1))
    await crawler(board.source(), "board")
    assert backend.records.jobs["board_job_1"]["description"] == "About job 1" and not disagreements(workspace)


async def test_only_its_own_page_reopens_a_closed_job(crawler, workspace, board):
    board.show([1, 2])
    board.site["/job/1"] = Answer("", 410)
    await crawler(board.source(), "board")

    board.site["/job/1"], crawler.ahead = Answer("", 503), timedelta(days=8)
    await crawler(board.source(), "board")
    assert stored_jobs()["1"]["status"] == "closed" and "1" not in states()

    board.site["/job/1"] = job_page(job(1))
    await crawler(board.source(), "board")
    assert stored_jobs()["1"]["status"] == "open"


async def test_no_recruiter_is_kept_anywhere(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    board.show([job(1, recruiter="雷小王", text="找雷小王，13812345678 或 lei@example.com")])
    board.site["/search"] = lambda hit: Answer(board.search(hit), headers={"ETag": '"1"'})
    assert (await crawler(board.source(), "board")).new == 1

    files = [file for file in workspace.home.rglob("*") if file.is_file()]
    assert any(file.parent.name == "raw" for file in files)
    kept = b"".join(file.read_bytes() for file in files) + repr(backend.calls).encode()
    assert not [secret for secret in ("雷小王", "13812345678", "lei@example.com") if secret.encode() in kept]


async def test_evidence_names_no_recruiter(crawler, workspace, board):
    listed = [
        job(1, title=None, recruiter="雷小王", text="找雷小王", owner={"hr": {"name": "Pat", "mobile": 87654321}})
    ]
    board.site["/search"] = {"jobs": listed}
    body = (Path((await crawler(board.source(), "board")).evidence) / "body.txt").read_text("utf-8")
    assert json.loads(body)["jobs"][0]["url"] == "/job/1"

    board.site["/search"] = board.search
    board.show([1])
    board.site["/job/1"] = '<p class=new>陈女士 13812345678<script>job = {"bossName": "雷小王", "id": "7"}</script>'
    page = (Path((await crawler(board.source(), "board")).evidence) / "page.html").read_text("utf-8")
    assert "<p class=new>" in page and '"id": "7"' in page
    assert not [each for each in ("雷小王", "Pat", "87654321", "陈女士", "13812345678") if each in body + page]


async def test_a_page_that_a_later_reader_fits_leaves_no_evidence(crawler, workspace, board):
    board.show([1])
    page_specs = '[[detail]]\nvia = "request"\nfields = { description = ".other-layout" }\n[[detail]]'
    await crawler(board.source().replace("[detail]", page_specs), "board")
    assert stored_jobs()["1"]["description"] == "About job 1" and not any(workspace.failures.glob("*"))


async def test_the_back_end_may_name_the_searches(crawler, workspace, board, backend):
    configure(workspace, backend.url, jobs='conditions = "daily"\nindexes = [0, 1]')
    backend.records.conditions = [{"keyword": "go", "city": "上海"}]
    backend.records.addresses = [board.site.url("/search?q=rust&level=3")]
    board.show([1], "go")
    board.show(range(2, 6), "rust")
    assert (await crawler(board.source(""), "board")).new == 5
    assert board.searched() == [("go", 1), ("go", 2), ("rust", 1), ("rust", 2), ("rust", 3)]
    assert ("getConditions", {"type": "daily", "comFrom": "7"}) in backend.calls


def test_an_address_from_outside_gets_no_secret(workspace, board):
    text = board.source().replace("pages = 500", 'pages = 5\nheaders = { token = "${BOARD_TOKEN}" }')
    source = write_source(workspace, text, "board")
    [(_, route)] = routes_for(source, Condition(address="http://example.com/?key=${BOARD_TOKEN}&page=2"))
    assert (route.url, route.first_page) == ("http://example.com/?key=$%7BBOARD_TOKEN%7D&page={page}", 2)
    assert route.headers == {}


async def test_a_board_with_nothing_to_search_for_says_so(crawler, board):
    result = await crawler(board.source(""), "board")
    assert result.outcome == "skipped" and "keywords" in result.message and not board.site.hits


async def test_the_home_page_is_not_taken_for_a_jobs_own(crawler, workspace, board):
    board.show([1, 2])
    board.site["/job/1"], board.site["/"] = Answer("", 302, headers={"Location": "/"}), "<h1>Welcome</h1>"
    result = await crawler(board.source(), "board")
    assert "home page" in result.warning and stored_jobs()["1"]["title"] == "Engineer 1"

    swept = await sweep_board(crawler.engine, load_source(crawler.engine.workspace, "board"), SweepSettings())
    assert swept.verdicts == {"live": 1, "unknown": 1}
