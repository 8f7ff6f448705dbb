"""The boards of companies' career systems."""

import json
from datetime import UTC

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.errors import UsageError
from browser_crawler.model.job import job_of
from browser_crawler.sources.catalog import BUILTIN, enabled_names, load_source
from browser_crawler.sources.companies import company_of
from browser_crawler.sources.saved import read_saved
from browser_crawler.store.job_search import JobQuery, find_jobs
from tests.crawling import write_source
from tests.jobs.careers import (
    BOARDS,
    WORKDAY,
    Systems,
    ashby_job,
    greenhouse_job,
    lever_job,
    workable_job,
    workday_job,
)
from tests.website import Answer


def jobs_in(workspace, name, file, url=None):
    source = load_source(workspace, name)
    return [job_of(source, record).fields for record in read_saved(source, file, url, utc_now(), UTC)]


async def test_every_system_gives_the_same_jobs(crawler, workspace, site):
    built_in = [load_source(workspace, file.stem) for file in BUILTIN.glob("*.toml")]
    assert {source.name for source in built_in if source.company_names} == set(BOARDS)
    systems = Systems(site, workspace)
    companies = {name: ["acme"] for name in BOARDS} | {"workday": [f"{WORKDAY}/en-US/Careers"]}
    systems.settings('[jobs]\nkeywords = ["for other boards"]', **companies)
    assert set(BOARDS) < set(enabled_names(crawler.engine.workspace))
    for name in BOARDS:
        systems.show(name, [1, 2])
        result = await crawler.engine.crawl(systems.board(name))
        assert (result.outcome, result.found, result.new, result.message) == ("ok", 2, 2, ""), result
        job = list(find_jobs(JobQuery([name])))[-1]
        assert (job["title"], job["company"].lower(), job["remote"]) == ("Engineer 1", "acme", True)
        assert [place[:6] for place in job["places"]] == ["Leeds", "Remote"]
        assert (job["published"][:10], job["description"]) == ("2024-03-04", "Write List<T> & more. Tea")
        assert job.get("department") == (None if name == "workday" else "Tools")
        assert job.get("salary") == (None if name in ("workday", "workable") else "GBP 50,000-60,000 per year")

        systems.show(name, [])
        result = await crawler.engine.crawl(systems.board(name))
        assert (result.outcome, result.found, result.message) == ("ok", 0, "2 closed"), result
        systems.show(name, [2])
        assert (await crawler.engine.crawl(systems.board(name))).message == "1 reopened"
        assert [job["title"] for job in find_jobs(JobQuery([name], status="open"))] == ["Engineer 2"]


async def test_a_failing_company_is_named_and_stops_no_other(crawler, workspace, site):
    systems = Systems(site, workspace)
    site["/own"] = '<script src="https://boards.greenhouse.io/embed/job_board/js?for=other"></script>'
    site["/v1/boards/walled/jobs"], site["/v1/boards/down/jobs"] = Answer("", 403), Answer("", 500)
    systems.show("greenhouse", [1])
    systems.show("greenhouse", [2], "other")
    bad = ["acem", "walled", "down", "one, two", "gone"]
    systems.settings(greenhouse=[*bad, " acme ", "https://boards.greenhouse.io/Acme", site.url("/own")])
    for _ in range(2):
        result = await crawler.engine.crawl(systems.board("greenhouse"))
        assert (result.outcome, result.found) == ("broken", 2)
        assert all(f"{name}: " in result.message for name in bad) and "Check its spelling" in result.message
    assert len(site.hits_on("/v1/boards/acme/jobs")) == 2


async def test_workday_tenants_may_share_a_number(crawler, workspace, site):
    systems = Systems(site, workspace)
    systems.settings(workday=["acme", f"{WORKDAY}/Careers", "https://wd3.myworkdaysite.com/recruiting/other/Careers"])
    systems.show_workday([1]), systems.show_workday([1], "other")
    result = await crawler.engine.crawl(systems.board("workday"))
    assert (result.outcome, result.new) == ("broken", 2) and "acme: this does not name one company" in result.message
    assert {job["url"] for job in find_jobs(JobQuery()) if "description" in job} == {
        f"{WORKDAY}/Careers/job/Leeds/Engineer-1_R_1",
        "https://wd3.myworkdaysite.com/recruiting/other/Careers/job/Leeds/Engineer-1_R_1",
    }


@pytest.mark.parametrize(
    ("board", "entry", "plainest"),
    [
        ("greenhouse", "https://job-boards.eu.greenhouse.io/acme/jobs/12?gh_src=a", "acme"),
        ("greenhouse", "boards.greenhouse.io/embed/job_board?b=x&amp;for=acme", "acme"),
        ("greenhouse", "https://boards.greenhouse.io/embed/job_app?token=1&for=acme", "acme"),
        ("greenhouse", "https://boards.greenhouse.io/embed/job_board", None),
        ("greenhouse", "https://not-boards.greenhouse.io/acme", None),
        ("lever", "HTTPS://JOBS.LEVER.CO/acme/?team=Tools", "acme"),
        ("lever", "https://jobs.eu.lever.co/acme/id-1/apply", "https://jobs.eu.lever.co/acme"),
        ("ashby", "acme.io", "acme.io"),
        ("ashby", "https://jobs.ashbyhq.com/acme.io/embed?version=2", "acme.io"),
        ("ashby", "https://jobs.ashbyhq.com/Acme%20Labs", "Acme Labs"),
        ("workable", "https://apply.workable.com/j-acme/j/AB1/", "j-acme"),
        ("workable", "https://acme.workable.com/jobs/1", "acme"),
        ("workable", "https://apply.workable.com/j/AB1", None),
        ("workday", f"{WORKDAY}/en-US/Careers/job/Leeds/A_1?q=b", f"{WORKDAY}/en-US/Careers"),
        ("workday", f"{WORKDAY}/es/Careers/", f"{WORKDAY}/es/Careers"),
        ("workday", f"{WORKDAY}/hr/job/Leeds/A_1", f"{WORKDAY}/hr"),
        ("workday", f"{WORKDAY}/wday/cxs/ac_me/Careers/jobs", f"{WORKDAY}/wday/cxs/ac_me/Careers"),
        ("workday", f"{WORKDAY}/en-US", None),
        ("workday", f"{WORKDAY}/robots.txt", None),
    ],
)
def test_entries(workspace, board, entry, plainest):
    source = load_source(workspace, board)
    company = company_of(source, entry)
    assert (company and company.entry) == plainest
    assert company is None or company_of(source, plainest) == company


def zone(low, high, currency="USD", title="Zone"):
    return {"min_cents": low, "max_cents": high, "currency_type": currency, "title": title}


HIDDEN = [{"city": "Leeds", "hidden": True}, {"city": "", "country": "Wales", "hidden": False}]
ZONES = [zone(9000000, 9500000), zone(8000000, 9000000), zone(100, 200, "EUR")]
FORTNIGHT = {"min": 900, "max": None, "currency": "SEK", "interval": "bi-week-salary"}


@pytest.mark.parametrize(
    ("board", "row", "expected"),
    [
        ("greenhouse", greenhouse_job(1, location={"name": "Hybrid"}), {"city": "York", "remote": False}),
        ("greenhouse", greenhouse_job(1, location=None, offices=[], departments=None), {"city": None}),
        ("greenhouse", greenhouse_job(1, location={"name": "Salem, OR or Bath"}), {"places": ["Salem, OR", "Bath"]}),
        ("greenhouse", greenhouse_job(1, internal_job_id=None), {"extra": {"prospect": True}}),
        ("greenhouse", greenhouse_job(1, pay_input_ranges=ZONES), {"salary_min": 80000, "salary_max": 95000}),
        (
            "greenhouse",
            greenhouse_job(1, pay_input_ranges=[zone(2250, 3000, title="Hourly rate")]),
            {"salary_min": 22.5, "salary_period": "hour"},
        ),
        ("greenhouse", greenhouse_job(1, pay_input_ranges=[zone(4500, 5500)]), {"salary_period": "hour"}),
        ("greenhouse", greenhouse_job(1, pay_input_ranges=[zone(8 * 10**6, None, "JPY")]), {"salary_min": 8 * 10**6}),
        ("greenhouse", greenhouse_job(1, pay_input_ranges=[zone(8 * 10**8, None, "JPY")]), {"salary_min": 8 * 10**6}),
        ("lever", lever_job(1, workplaceType="on-site", lists=None, additional=None), {"remote": False}),
        ("lever", lever_job(1, workplaceType="unspecified", categories={}), {"remote": False, "city": None}),
        ("lever", lever_job(1, salaryRange={"min": 0, "max": 0, "currency": "USD"}), {"salary": None}),
        ("lever", lever_job(1, salaryRange=FORTNIGHT), {"salary_currency": "SEK", "salary_period": None}),
        ("ashby", ashby_job(1, workplaceType="Hybrid", compensation=None), {"remote": False, "salary": None}),
        ("ashby", ashby_job(1, isRemote=None, secondaryLocations=None), {"remote": False, "places": None}),
        ("workable", workable_job(1, locations=HIDDEN), {"city": "Wales", "places": None}),
        ("workable", workable_job(1, locations=None, telecommuting=False), {"city": "Leeds", "remote": False}),
        ("workable", workable_job(1, "Bath", locations=HIDDEN), {"places": ["Bath", "Wales"]}),
        ("workday", workday_job(1, postedOn="Posted 30+ Days Ago"), {"published": None, "city": None}),
        ("workday", workday_job(1, remoteType="Hybrid Remote"), {"remote": False, "id": "acme/Careers/R_1"}),
    ],
)
def test_untidy_rows(workspace, tmp_path, board, row, expected):
    file = tmp_path / "reply.json"
    file.write_text(json.dumps([row] if board == "lever" else {"jobs": [row], "jobPostings": [row]}))
    [job] = jobs_in(workspace, board, file, f"{WORKDAY}/wday/cxs/acme/Careers/jobs" if board == "workday" else None)
    assert {name: job.get(name) for name in expected} == expected


def test_recordings(workspace, shared):
    folder, call = shared / "captures" / "careers", "https://nvidia.wd5.myworkdayjobs.com/wday/cxs/nvidia/Site/jobs"
    found = {
        name: jobs_in(workspace, name, folder / f"{name}-list.json", call if name == "workday" else None)
        for name in BOARDS
    }
    assert [(len(jobs), jobs[0]["company"]) for jobs in found.values()] == [
        *((2, "Duolingo"), (6, "palantir"), (2, "wealthsimple"), (10, "nvidia"), (4, "CrewAI"))
    ]
    assert found["ashby"][0]["salary"] == "CAD 152,000-190,000 per year"
    assert not any("<p" in job.get("description", "") for jobs in found.values() for job in jobs)
    [job] = jobs_in(workspace, "workday", folder / "workday-detail.json", call)
    assert (len(job["places"]), job["remote"], job["published"][:10]) == (6, True, "2026-08-18")
    with pytest.raises(UsageError, match="--url"):
        jobs_in(workspace, "workday", folder / "workday-list.json")


@pytest.mark.parametrize(
    ("top", "keys", "said"),
    [
        ('kind = "jobs"\ncompanies = ["acme"]', "", "no route of this source has {account}"),
        ('kind = "jobs"\ncompany_patterns = ["a/(.+)"]', "", "needs the group"),
        ('kind = "jobs"', 'merge = "places"', "needs the field id"),
        ("", "complete = true", "only a job board"),
    ],
)
def test_faulty_keys(workspace, top, keys, said):
    route = 'url = "https://a.example/"\nitems = "li"\nfields = { title = "a", url = "a@href" }'
    with pytest.raises(UsageError, match=said):
        write_source(workspace, f"{top}\n[[routes]]\n{route}\n{keys}")
