import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from browser_crawler.api.jobs import deliver
from browser_crawler.clock import utc_now
from browser_crawler.jobs.pushes import push_new_jobs
from browser_crawler.model.job import Job, job_of
from browser_crawler.model.salary import MinSalary
from browser_crawler.store.deliveries import claim_keys
from browser_crawler.store.job_models import StoredJob
from browser_crawler.store.job_search import JobQuery, find_jobs, find_openings
from browser_crawler.store.jobs import close_job, may_be_ours, save_job
from tests.command import bc, json_lines
from tests.jobs.board import configure, states

pytestmark = pytest.mark.usefixtures("database")
NOW = utc_now()


def store(name, day=0, **fields):
    """Stores a job. `a1` is one of board `a`."""
    record = {"id": name, "url": f"https://jobs.example/{name}", "title": "Engineer", "company": "Acme", "city": "北京"}
    job = job_of(SimpleNamespace(name=name[0], currency=None), record | fields)
    save_job(job, 7, "", NOW + timedelta(days=day), whole=True, company_known=False)


def close(name, day):
    job = StoredJob.get(StoredJob.file_name == f"{name[0]}_job_{name}")
    close_job(name[0], 7, job, None, NOW + timedelta(days=day))


def shown(**filters):
    openings = find_openings(JobQuery(status="open", **filters))
    return sorted("+".join(sorted(job["id"] for job in opening.shown)) for opening in openings)


@pytest.fixture
def pushed(workspace, site):
    """Returns a function that pushes on a given day, and returns the ids in the links that were sent."""
    site["/hook"] = {}

    def push(day, rules=""):
        tables = f'[jobs.push]\nto = "ME"\n{rules}\n[push.me]\nurl = "json://127.0.0.1:{site.port}/hook"'
        before = len(site.hits)
        assert push_new_jobs(configure(workspace, jobs=tables), NOW + timedelta(days=day)) == []
        text = " ".join(json.loads(hit.body)["message"] for hit in site.hits[before:])
        return sorted(word.rpartition("/")[2] for word in text.split() if "jobs.example" in word)

    return push


SAME = [
    ({"company": "Acme, Inc.", "title": "Sr. Front-end Engineer (m/f/d)"}, {"title": "senior frontend engineer"}),
    ({"company": "北京星河科技有限公司", "city": "北京市朝阳区"}, {"company": "星河", "city": "Beijing, China"}),
    ({"title": "Ｃ++ 开发（后端）", "city": "广东-深圳"}, {"title": "c++开发(后端)", "city": "深圳"}),
    ({"places": ["Leeds", "London"], "city": None}, {"city": "London, UK"}),
    ({"city": "Remote (US)"}, {"city": "Remote - United States"}),
]
DIFFERENT = [
    ({"title": "Engineer I"}, {"title": "Engineer II"}),
    ({"title": "C++开发"}, {"title": "C#开发"}),
    ({"title": "C开发"}, {"title": "C#开发"}),
    ({"city": "上海"}, {}),
    ({"city": None}, {}),
    ({"city": "Portland, OR"}, {"city": "Portland, ME"}),
    ({"city": "Remote (US)"}, {"city": "Remote (Canada)"}),
    ({"company": "某知名公司"}, {"company": "某知名公司"}),
    ({"masked": 1}, {}),
    ({"company": None}, {"company": None}),
    ({"company": "北京银行股份有限公司"}, {"company": "上海银行股份有限公司"}),
    ({"company": "星河科技"}, {"company": "星河网络"}),
]


def test_only_the_same_opening_is_merged():
    for pair in SAME + DIFFERENT:
        StoredJob.delete().execute()
        store("a1", **pair[0])
        store("b1", **pair[1])
        assert shown() == (["a1+b1"] if pair in SAME else ["a1", "b1"]), pair


def test_two_ids_on_one_board_stay_two_jobs_and_every_record_is_kept(workspace, pushed):
    store("a1", salary="10k")
    store("a2", salary="30k")
    store("b1", salary="30k")
    assert shown() == ["a1", "a2+b1"] and pushed(0) == ["a1", "a2", "b1"] and len(states()) == 3
    listed = json_lines(bc(workspace, "jobs", "list", "--json"))
    assert [[other["id"] for other in job.get("also", [])] for job in listed] == [["b1"], []]
    assert "also on a: https://jobs.example/a2" in bc(workspace, "jobs", "list", "--source", "b").stdout
    assert len(json_lines(bc(workspace, "jobs", "export"))) == 3


def test_an_opening_is_pushed_once_whenever_its_boards_list_and_close_it(pushed):
    store("a1")
    assert pushed(0) == ["a1"]
    store("b1", day=5)
    assert (shown(), pushed(5)) == (["a1+b1"], [])
    close("a1", 6)
    assert (shown(), pushed(6)) == (["b1"], [])
    close("b1", 7)
    store("c1", day=9)
    assert (shown(), pushed(9)) == (["c1"], [])
    close("c1", 10)
    store("d1", day=90)
    assert pushed(90) == ["d1"]


def test_what_an_earlier_release_pushed_is_not_pushed_again(pushed):
    store("a1")
    store("b1", salary="30k")
    claim_keys("me", ["job:a_job_a1"])
    assert pushed(0) == []


def test_lists_exports_and_pushes_filter_alike(workspace, pushed):
    titles = ["Intern", "Summer Internship", "Go 实习生", "Internal Tools", "International Sales", "Cook", "Baker"]
    for number, title in enumerate(titles):
        store(f"a{number}", title=title, remote=title != "Baker", employment="INTERN" if title == "Cook" else None)
    for command in (["list", "--json"], ["export"]):
        found = json_lines(bc(workspace, "jobs", *command, "--remote", "--exclude", "intern", "-c", "Beijing"))
        assert [job["id"] for job in found] == ["a4", "a3"]
    assert pushed(0, 'remote = true\nexclude = "intern"\ncities = "beijing"') == ["a3", "a4"]
    assert shown(remote=False) == ["a6"]


def test_pay_is_never_compared_across_currencies(workspace, pushed, site):
    pays = ["30-40k", "15-18k", "$150,000 a year", "$100k-140k", "$300k", "€200k", "面议"]
    for number, pay in enumerate(pays):
        store(f"a{number}", salary=pay)
    expected = {"20k": "0", "150k/year": "24", "150k EUR/year": "5", "20万/年": "01", "£1/hour": ""}
    for text, numbers in expected.items():
        found = find_jobs(JobQuery(min_salary=MinSalary.parse(text)))
        assert "".join(sorted(job["id"][1] for job in found)) == numbers, text
    assert '"150,000 USD/year"' in bc(workspace, "jobs", "list", "--min-salary", "150k/year").stderr
    assert (pushed(0, "min_salary = 20000"), pushed(1, 'min_salary = "$150k/year"')) == (["a0"], ["a2", "a4"])
    assert ["only pay in CNY" in json.loads(hit.body)["title"] for hit in site.hits] == [True, False]


async def test_a_back_end_that_knows_the_first_boards_job_gets_the_seconds_too(workspace, backend):
    workspace = configure(workspace, f"http://127.0.0.1:{backend.server_port}")
    store("a1")
    await deliver(workspace, utc_now())
    second = job_of(SimpleNamespace(name="b", currency=None), next(find_jobs(JobQuery())) | {"id": "b1"})
    stranger = Job("b", second.fields | {"title": "Cook"})
    assert len(backend.records.jobs) == 1 and may_be_ours(second) and not may_be_ours(stranger)
    store("b1")
    await deliver(workspace, utc_now())
    assert len(backend.records.jobs) == 2
