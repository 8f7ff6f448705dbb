import csv
import json

from bench import jobs_chaos
from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.jobs.report import write_page
from browser_crawler.sources.document import parse_html
from browser_crawler.store.job_search import JobQuery, find_jobs
from tests.command import bc, json_lines
from tests.crawling import write_source
from tests.jobs.board import configure, job
from tests.website import Answer


def test_the_demo_crawls_its_sample_board_in_tabs(workspace):
    done = bc(workspace, "demo", "--jobs", "--json")
    [result] = json_lines(done)
    assert (done.returncode, result["outcome"], result["found"], result["new"]) == (0, "ok", 60, 58)
    hint = f'--home "{workspace.home / "demo"}" jobs list'
    assert hint in done.stderr and hint in bc(workspace, "jobs", "list").stderr
    listed = bc(Workspace(workspace.home / "demo"), "jobs", "list", "-c", "上海", "--min-salary", "20k", "--json")
    assert {city for each in json_lines(listed) for city in each["cities"]} == {"上海"}
    assert "jobs and companies are samples" in (workspace.home / "demo/data/jobs.html").read_text("utf-8")


def test_jobs_are_listed_exported_and_shown_as_text(workspace, database, board):
    titles = ["=1+1", "<script>alert(1)</script>", "C++开发"]
    pay = ["10-20k", "20-40k", "300元/天"]
    board.stock(workspace, [job(n, title=titles[n], salary=pay[n], city="上海" if n else "北京") for n in range(3)])

    assert [
        each["id"]
        for each in json_lines(bc(workspace, "jobs", "list", "-c", "上海市", "--min-salary", "20k", "--json"))
    ] == ["1"]
    assert [each["id"] for each in find_jobs(JobQuery(keywords=["c++", "%"], company="company"))] == ["2"]
    assert bc(workspace, "jobs", "export", "-o", workspace.home / "jobs.csv").returncode == 0
    text = (workspace.home / "jobs.csv").read_text("utf-8")
    assert text[0] == "\ufeff"
    assert [row["title"] for row in csv.DictReader(text[1:].splitlines())] == ["C++开发", titles[1], "'=1+1"]

    page = parse_html(write_page(workspace, utc_now()).read_text("utf-8"))
    assert [link.text for link in page.select(".job a")] == titles[::-1]
    rows = [row.text.split() for row in page.select(".pay tr:has(td)")]
    assert rows == [["上海", "2", "18.3k"], ["北京", "1", "15k"], ["python", "3", "15k"]]


def test_a_bad_since_is_refused_before_anything_is_fetched(workspace, database, board):
    board.stock(workspace, [])
    done = bc(workspace, "jobs", "crawl", "--since", "3 days")
    assert done.returncode == 2 and "2024-07-03 19:31" in done.stderr and not board.site.hits


def test_nothing_is_lost_to_kills_two_processes_and_a_failing_back_end(tmp_path):
    counts = jobs_chaos.run(tmp_path, count=25, seed=3, fail=0.15, most_kills=2)
    assert not any(counts["faults"].values()), json.dumps(counts)
    assert counts["kills"] and counts["back-end faults"] and (counts["job delivered"], counts["job refused"]) == (24, 1)


def test_both_crawl_commands_end_alike(tmp_path, board, make_site):
    mock = make_site()
    mock["/company"], mock["/job"], mock["/comExist"], mock["/jobExist"] = {"code": 200}, {"code": 400}, "0", "0"
    board.per_page = 9
    board.show([1, 1, job(2, title=None), job(3, title=None)])
    endings = []
    for command in (["crawl"], ["jobs", "crawl"]):
        workspace = Workspace(tmp_path / command[0])
        workspace.home.mkdir()
        write_source(configure(workspace, mock.origin), board.source(), "board")
        done = bc(workspace, *command, "board", "--json")
        [status] = json_lines(bc(workspace, "status", "board", "--json"))
        endings.append((done.returncode, json_lines(done), done.stderr.splitlines()[-1], status["warning"]))

    assert endings[0] == endings[1]
    code, [result], complaint, warning = endings[0]
    assert code == 1 and "refused with code 400" in complaint and "refused with code 400" in warning
    assert result["message"].startswith("python: 2 left out with no title; 1 left out as repeated;")

    board.site["/job/1"] = Answer("", 503)
    swept = bc(workspace, "jobs", "sweep", "board")
    assert swept.returncode == 1 and "HTTP 503" in swept.stderr
