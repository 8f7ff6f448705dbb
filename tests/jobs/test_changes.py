"""Jobs that change after they were stored and sent."""

import json
from datetime import timedelta

from browser_crawler.clock import utc_now
from browser_crawler.jobs import tasks as chore
from browser_crawler.jobs.sync import deliver_and_export
from browser_crawler.model.job import job_of
from browser_crawler.model.salary import MinSalary
from browser_crawler.pipeline.links import canonical
from browser_crawler.sources.catalog import load_source
from browser_crawler.store.job_models import JobRecord, StoredJob
from browser_crawler.store.job_search import JobQuery, find_jobs
from browser_crawler.store.jobs import save_job
from tests.crawling import write_source
from tests.jobs.board import configure, disagreements, job, job_page, states, stored_jobs
from tests.jobs.test_boards import posting
from tests.website import Answer


def sent(backend):
    return [json.loads(form["content"]) for call, form in backend.calls if call == "job"]


def as_released(**fields):
    """Makes the stored jobs what 0.1.0 would have left. None takes a field out."""
    for table, column in ((StoredJob, "fields"), (JobRecord, "content")):
        for row in table.select().where(table.file_name.contains("_job_")):
            changed = {name: value for name, value in (getattr(row, column) | fields).items() if value is not None}
            table.update({column: changed}).where(table.file_name == row.file_name).execute()
    StoredJob.update(listed=None).execute()


async def test_what_the_list_shows_now_is_sent_now_and_once(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    source = board.source().replace('description = ".text"', 'description = ".text", salary = ".pay"')
    board.show([1, 2, 3, 4, 5])
    await crawler(source, "board")
    backend.calls.clear(), board.site.hits.clear()

    raised = [job(n, salary="20-40k") for n in (1, 2, 3)]
    board.show([*raised, job(4, title="Lead"), job(5, published="1 day ago")])
    board.site["/job/2"] = job_page(job(2)) + "<p class=pay>15-30k"  # It lags behind the list.
    board.site["/job/3"] = Answer("", 500)
    results = [await crawler(source, "board") for _ in range(2)]

    news = sorted((each["id"], each["title"][:4], each["salary_max"]) for each in sent(backend))
    assert news == [("1", "Engi", 40000), ("2", "Engi", 40000), ("3", "Engi", 40000), ("4", "Lead", 30000)]
    assert [each.new for each in results] == [0, 0] and "4 changed" in results[0].message
    assert [number for number in board.fetched() if number != "3"] == ["1", "2", "4"]
    assert len(list(find_jobs(JobQuery(min_salary=MinSalary(35000))))) == 3 and not disagreements(workspace)

    board.site["/job/3"], crawler.ahead = job_page(job(3)) + "<p class=pay>15-30k", timedelta(days=8)
    await crawler(source, "board")
    assert len(list(find_jobs(JobQuery(min_salary=MinSalary(35000))))) == 3


async def test_our_own_delivery_does_not_hide_a_changed_page(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    board.show([1, 2])
    await crawler(board.source(), "board")
    board.show([job(1, text="Rewritten"), 2])
    crawler.ahead = timedelta(days=8)
    await crawler(board.source(), "board")
    assert [each["description"] for each in sent(backend)[2:]] == ["Rewritten"]


async def test_a_job_that_two_searches_show_differently_is_sent_once(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    board.show([job(1, city="北京")], "a")
    board.show([job(1, city="上海")], "b")
    for _ in range(2):
        await crawler(board.source('keywords = ["a", "b"]'), "board")
    assert len(sent(backend)) == 1 and board.fetched() == ["1"]


async def test_a_job_reopens_at_once_but_not_while_only_the_list_lags(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    for name, text in {"paged": board.source(), "bare": board.source().partition("[detail]")[0]}.items():
        backend.records.jobs.clear()
        board.show([1, 2])
        await crawler(text, name)
        board.site["/job/1"] = Answer("", 404)
        await chore.sweep(crawler.engine, write_source(workspace, text, name))
        await crawler(text, name)
        assert backend.records.jobs[f"{name}_job_1"]["status"] == stored_jobs()["1"]["status"] == "closed"

        board.site["/job/1"] = job_page(job(1)) if name == "paged" else "<div id=app></div>"
        assert "1 reopened" in (await crawler(text, name)).message
        assert backend.records.jobs[f"{name}_job_1"]["status"] == stored_jobs()["1"]["status"] == "open"
        StoredJob.delete().execute()


async def test_a_refused_company_is_offered_again_with_a_new_job(crawler, workspace, board, make_site):
    mock = make_site()
    mock["/company"], mock["/job"], mock["/comExist"], mock["/jobExist"] = {"code": 400}, {"code": 200}, "0", "0"
    configure(workspace, mock.origin)
    board.show([1, 2])
    await crawler(board.source(), "board")
    crawler.ahead = timedelta(days=8)
    await crawler(board.source(), "board")
    assert len(mock.hits_on("/company")) == 2 and set(states().values()) == {"refused"}

    mock["/company"] = {"code": 200}
    board.show([1, 2, 4])  # 1 and 4 are of one company.
    await crawler(board.source(), "board")
    assert states() == {"1": "delivered", "2": "refused", "4": "delivered"}

    mock["/company"], mock["/comExist"] = {"code": 409}, "1"  # Somebody has entered the other by hand.
    board.show([1, 2, 4, 5])
    await crawler(board.source(), "board")
    assert set(states().values()) == {"delivered"} and len(mock.hits_on("/company")) == 3
    assert not disagreements(workspace)


async def test_pay_that_an_earlier_release_misread_is_mended_and_not_sent_again(crawler, workspace, board, backend):
    board.stock(workspace, [job(1, salary="25-40万·14薪")])
    await deliver_and_export(configure(workspace, backend.url), utc_now)
    as_released(salary_period="month", description="About job 1")
    for days in (0, 8, 16):
        crawler.ahead = timedelta(days=days)
        await crawler(board.source(), "board")
        assert stored_jobs()["1"]["salary_period"] == "year" and len(sent(backend)) == 1


async def test_postings_that_an_earlier_release_stored_are_not_sent_again(crawler, workspace, site, backend):
    configure(workspace, backend.url, jobs=f'[source.jobposting]\ndelay = 0\naddresses = "{site.url("/cook")}"')
    source = load_source(crawler.engine.workspace, "jobposting")
    home = "https://acme.example/"
    places = [{"address": {"addressLocality": city}} for city in ("Leeds", "York")]
    site["/cook"] = posting("Cook", url=home, jobLocation=places, experienceRequirements={"monthsOfExperience": 6})
    old = {"id": canonical(home), "url": home, "title": "Cook", "company": "Acme", "city": "Leeds", "description": "Hi"}
    save_job(job_of(source, old), source.channel_number, "", utc_now(), whole=True, company_known=False)
    await deliver_and_export(crawler.engine.workspace, utc_now)

    for days in (0, 8, 16):
        crawler.ahead = timedelta(days=days)
        assert (await crawler.engine.crawl(source)).new == 0
    assert len(sent(backend)) == 1
    assert [each["url"] for each in find_jobs(JobQuery(cities=["york"]))] == [site.url("/cook")]
