"""The built-in boards, against recordings and against loopback sites that answer as theirs are reported to."""

import json
from datetime import UTC

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.config.jobs import SweepSettings
from browser_crawler.jobs.sweep import sweep_board
from browser_crawler.model.job import job_of
from browser_crawler.sources.catalog import enabled_names, load_source
from browser_crawler.sources.diagnosis import Unreadable
from browser_crawler.sources.saved import read_saved
from tests.jobs.board import stored_jobs
from tests.website import Answer

RECORDINGS = {
    "liepin/search_job_2026-09-17.excerpt.json": (5, "Java工程师", "库卡机器人", "佛山", "open", 30000),
    "liepin/job_open_2026-05-29.html": (1, "应用开发工程师（Agent方向）", "云从科技", "上海", "open", 30000),
    "liepin/job_open_2026-06-02.html": (1, "研发工程师(Java)", "公安部第三研究所", "上海", "open", 20000),
    "liepin/job_closed_banner_2026-06-05.html": (1, None, None, None, "closed", None),
    "liepin/job_closed_with_description_2026-06-01.html": (1, "测试工程师", None, "广州", "closed", 7000),
    "boss/search_joblist_2024-08-19.json": (30, "新媒体运营", "华康科养", "深圳", "open", 11000),
    "boss/job_card_2024-08-20.json": (1, "高薪软件工程师+五险一金+双休", "众盈", "深圳", "open", 40000),
}


def read(workspace, name, path, url=None):
    source = load_source(workspace, name)
    return [job_of(source, record).fields for record in read_saved(source, path, url, utc_now(), UTC)]


def read_text(workspace, name, body, url=None):
    (workspace.home / "saved").write_text(body if isinstance(body, str) else json.dumps(body), "utf-8")
    return read(workspace, name, workspace.home / "saved", url)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_is_read(workspace, shared, name):
    found = read(workspace, name.split("/")[0], shared / "captures" / name)
    assert (len(found), *map(found[0].get, ("title", "company", "city", "status", "salary_max"))) == RECORDINGS[name]
    assert "某先生" not in str(found) and "某女士" not in str(found) and not any("extra" in job for job in found)


@pytest.mark.parametrize(("name", "outcome"), [("login_2026-06-01", "login"), ("sms_check_2026-06-02", "blocked")])
def test_a_recorded_wall_is_named(workspace, shared, name, outcome):
    with pytest.raises(Unreadable) as caught:
        read(workspace, "liepin", shared / f"captures/liepin/wall_{name}.html")
    assert caught.value.outcome == outcome


def test_recorded_cards_and_invalid_json_ld_are_read(workspace, shared):
    path = shared / "captures/liepin/job_open_2026-05-29.html"
    [posting] = read(workspace, "jobposting", path)
    assert (posting["company"], posting["city"], posting["title"][:4]) == ("云从科技", "上海", "应用开发")
    as_list = path.read_text("utf-8").replace("love-job-container", "list").replace("job-apply-container", "gone")
    cards = read_text(workspace, "liepin", as_list)
    assert len(cards) >= 20 and all({"id", "title", "company", "city"} <= card.keys() for card in cards)


@pytest.mark.parametrize(
    ("name", "body", "outcome"),
    [
        *[("boss", {"code": code}, outcome) for code, outcome in {37: "blocked", 7: "login", 9: "limited"}.items()],
        ("boss", "<div id=main></div>", "broken"),
        ("liepin", {"code": 429001}, "limited"),
        ("liepin", {"flag": 0, "code": "-1400"}, "blocked"),
    ],
)
def test_a_reported_refusal_is_named(workspace, name, body, outcome):
    with pytest.raises(Unreadable) as caught:
        read_text(workspace, name, body)
    assert caught.value.outcome == outcome


def test_boss_cards_and_closed_pages(workspace):
    card = """<li class=job-card-box><a class=job-name href=/job_detail/a~B.html>Go</a><b class=job-salary>\ue032K</b>
        <b class=boss-name>甲公司</b><b class=company-location>深圳·南山区·科技园</b>"""
    [job] = read_text(workspace, "boss", card)
    assert (job["id"], job["company"], job["city"], "salary" in job) == ("a~B", "甲公司", "深圳", False)
    for page in ("<div class=job-banner><p class=job-status>职位已关闭", "<p>您访问的页面不存在"):
        assert read_text(workspace, "boss", page) == [{"status": "closed"}]


def card(number):
    job = {"jobId": str(number), "title": f"Job {number}", "link": f"https://www.liepin.com/job/19{number}.shtml"}
    return {"job": job | {"dq": "北京-海淀区"}, "comp": {"compId": 5, "compName": "甲公司"}}


async def test_liepin_uses_its_api_first_and_its_pages_when_the_token_is_refused(crawler, workspace, site):
    hosts = ("https://www.liepin.com", "https://open-agent.liepin.com")
    mirrors = "\n".join(f'"{host}" = "{site.origin}"' for host in hosts)
    settings = f'[mirrors]\n{mirrors}\n[source.liepin]\ndelay = 0\n[jobs]\nkeywords = "Go"\ncities = "beijing"'
    workspace.settings_file.write_text(settings)
    (workspace.home / ".env").write_text("LIEPIN_TOKEN=a-sample-token")
    listed = {"jobId": 1, "jobName": "Job 1", "company": "甲公司", "jobDetailUrl": card(1)["job"]["link"]}
    first_page = {"code": 0, "data": {"list": [listed]}}
    site["/mcp/search-job"] = lambda hit: {"code": -1} if json.loads(hit.body)["page"] else first_page
    call = "/api/com.liepin.searchfront4c.pc-search-job"
    site["/zhaopin/"] = f"<script>fetch('{call}-cond-init'); fetch('{call}', {{method: 'POST'}})</script>"
    site[call] = {"flag": 1, "data": {"data": {"jobCardList": [card(1), card(2)]}}}
    for number in (1, 2):
        site[f"/job/19{number}.shtml"] = "<div class=job-apply-container></div><dd data-selector=job-intro-content>Text"
    liepin = load_source(crawler.engine.workspace, "liepin")
    assert not {"liepin", "boss", "jobposting"} & set(enabled_names(workspace))

    by_api = await crawler.engine.crawl(liepin)
    asked = site.hits_on("/mcp/search-job")[0]
    assert (by_api.outcome, by_api.route, by_api.new) == ("ok", 1, 1)
    assert json.loads(asked.body) == {"jobName": "Go", "address": "北京", "page": 0}
    assert [hit.path for hit in site.hits if hit.headers["x-user-token"]] == ["/mcp/search-job"] * 2

    site["/mcp/search-job"] = Answer({}, 401)
    by_page = await crawler.engine.crawl(liepin)
    assert (by_page.outcome, by_page.route, by_page.new) == ("ok", 2, 1) and "LIEPIN_TOKEN" in by_page.message
    assert site.hits_on("/zhaopin/")[0].query["dq"] == "010"
    assert [each["description"] for each in stored_jobs().values()] == ["Text", "Text"]


def posting(title, **more):
    data = {
        "@type": "JobPosting",
        "title": title,
        "hiringOrganization": {"name": "Acme"},
        "description": "<p>Hi",
        **more,
    }
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def test_job_postings_as_sites_write_them(workspace):
    graph = [
        {"@id": "#org", "@type": "Organization", "name": "A &amp; B", "email": "hr@example.com"},
        {
            "@type": ["JobPosting"],
            "title": "Cook",
            "hiringOrganization": {"@id": "#org"},
            "jobLocation": [{"address": {"addressLocality": "Saint-Denis"}}],
            "baseSalary": {"currency": "EUR", "value": {"minValue": 14.5, "maxValue": "18", "unitText": "HOUR"}},
            "description": "&lt;p&gt;One&lt;/p&gt;&lt;p&gt;two&lt;/p&gt;",
        },
    ]
    [job] = read_text(
        workspace, "jobposting", f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>'
    )
    wanted = ["A & B", "Saint-Denis", 14.5, 18, "hour", "EUR", "One two"]
    names = ("company", "city", "salary_min", "salary_max", "salary_period", "salary_currency", "description")
    assert list(map(job.get, names)) == wanted

    page = posting("A", jobLocationType="TELECOMMUTE") + posting("B", validThrough="2020-01-01")
    one, other = read_text(workspace, "jobposting", page, "https://example.com/jobs")
    assert one["id"] != other["id"] and (one["city"], one["status"], other["status"]) == ("Remote", "open", "closed")

    microdata = """<div itemscope itemtype="https://schema.org/JobPosting"><h1 itemprop=title>Vec&lt;T&gt;</h1>
        <p itemprop=hiringOrganization itemscope><b itemprop=name>Acme</b></p></div>"""
    [job] = read_text(workspace, "jobposting", microdata)
    assert (job["title"], job["company"]) == ("Vec<T>", "Acme")


@pytest.mark.parametrize(
    ("value", "ends"),
    [
        ({"minValue": 28.846, "maxValue": 33.65384}, [28.85, 33.65]),
        ({"minValue": "90000.0000", "maxValue": "120000.0000"}, [90000, 120000]),
        ({"minValue": "50.000", "maxValue": "60.000"}, [50000, 60000]),
        ({"minValue": 50000}, [50000, None]),
    ],
)
def test_a_postings_amounts_keep_their_size(workspace, value, ends):
    pay = {"currency": "USD", "value": value | {"unitText": "YEAR"}}
    [job] = read_text(workspace, "jobposting", posting("A", baseSalary=pay), "https://example.com/jobs")
    assert [job.get("salary_min"), job.get("salary_max")] == ends


@pytest.mark.parametrize(
    ("url", "is_its_own"),
    [
        *((url, False) for url in ("https://acme.example", "/?utm_source=x", "www.acme.example", "/careers/", "/en")),
        ("https://group.example/acme", False),
        *((url, True) for url in ("https://acme.example/?p=12", "https://ats.example/7", "https://acme.example/#/7")),
    ],
)
def test_a_link_to_the_employer_is_not_the_jobs_own(workspace, url, is_its_own):
    page = posting("Cook", url=url, hiringOrganization={"name": "Acme", "sameAs": ["https://group.example/acme/"]})
    [job] = read_text(workspace, "jobposting", page, "https://acme.example/careers/cook")
    assert job["url"] == (url if is_its_own else "https://acme.example/careers/cook")


def test_every_place_of_a_posting_is_kept(workspace):
    leeds, york = ({"address": {"addressLocality": city}} for city in ("Leeds", "York"))
    place = "<p itemprop=jobLocation itemscope><b itemprop=address itemscope><i itemprop=addressLocality>{}</i></b></p>"
    pages = {
        posting("A", jobLocation=[leeds, york, leeds]): ["Leeds", "York"],
        posting("A", jobLocation=leeds, jobLocationType=["Telecommute"]): ["Leeds", "Remote"],
        posting("A", jobLocation={"address": {"addressLocality": ["Leeds", "上海市"]}}): ["Leeds", "上海"],
        posting("A", jobLocation=["Leeds", "remote"], jobLocationType="TELECOMMUTE"): ["Leeds", "remote"],
        posting("A", jobLocation=leeds): None,
        "<div itemscope itemtype=JobPosting><h1 itemprop=title>A</h1>"
        + "".join(map(place.format, ["Leeds", "York"])): ["Leeds", "York"],
    }
    for page, places in pages.items():
        [job] = read_text(workspace, "jobposting", page, "https://example.com/jobs/1")
        assert (job["city"], job.get("places")) == ("Leeds", places)


def test_months_of_experience_are_read(workspace):
    [job] = read_text(workspace, "jobposting", posting("A", experienceRequirements={"monthsOfExperience": "60"}))
    assert job["experience"] == "60 months"


async def test_the_generic_board_follows_links_and_sweeps(crawler, workspace, site):
    workspace.settings_file.write_text(f'[source.jobposting]\ndelay = 0\naddresses = "{site.url("/careers")}"')
    site["/careers"] = (
        "<a href=/jobs/1>One</a> <a href=/jobs/faq>FAQ</a> <a href=/shop>Shop</a> <a rel=next href=/more>"
    )
    site["/more"], site["/jobs/faq"] = "<a href=/jobs/2>Two</a>", "<h1>FAQ</h1>"
    site["/jobs/1"], site["/jobs/2"] = posting("Cook"), posting("Baker")
    source = load_source(crawler.engine.workspace, "jobposting")

    results = [await crawler.engine.crawl(source) for _ in range(2)]
    assert [(each.outcome, each.found, each.new) for each in results] == [("ok", 2, 2), ("ok", 2, 0)]
    assert len(site.hits_on("/jobs/faq")) == 1 and not site.hits_on("/shop") and not any(workspace.failures.glob("*"))

    site["/jobs/2"] = posting("Baker", validThrough="2020-01-01T00:00:00Z")
    await sweep_board(crawler.engine, source, SweepSettings())
    assert {each["title"]: each["status"] for each in stored_jobs().values()} == {"Cook": "open", "Baker": "closed"}


async def test_boss_keeps_the_jobs_that_came_before_a_refusal_and_then_stops(crawler, workspace, site):
    mirror = f'[mirrors]\n"https://www.zhipin.com" = "{site.origin}"'
    workspace.settings_file.write_text(f'{mirror}\n[source.boss]\ndelay = 0\nkeywords = ["Go", "Rust"]')
    call = "/wapi/zpgeek/search/joblist.json"
    site["/web/geek/jobs"] = f"<script>fetch('{call}?page=1').then(() => fetch('{call}?page=2'))</script>"
    listed = {"code": 0, "zpData": {"jobList": [{"encryptJobId": "a~B", "jobName": "Go", "brandName": "甲公司"}]}}
    site[call] = lambda hit: listed if hit.query["page"] == "1" else {"code": 37}
    site["/job_detail/a~B.html"] = "<div class=info-primary></div><p class=job-sec-text>Text"
    boss = load_source(crawler.engine.workspace, "boss")
    boss = boss.model_copy(update={"routes": (boss.routes[0].model_copy(update={"scroll": 1}), boss.routes[1])})

    result = await crawler.engine.crawl(boss)

    assert result.outcome == "blocked" and len(site.hits_on("/web/geek/jobs")) == 1
    assert stored_jobs().keys() == {"a~B"} and not site.hits_on("/job_detail/a~B.html")
