"""Boards that give no ids, and whose links carry a token or a real id in the same kind of parameter."""

from datetime import timedelta

from browser_crawler.store.job_models import StoredJob
from tests.jobs.board import configure, job, job_page, stored_jobs
from tests.jobs.test_changes import sent


async def test_a_changing_token_makes_no_job_new_and_sends_none_again(crawler, workspace, board, backend):
    configure(workspace, backend.url)
    source = board.source().replace('id = "id"\n', "")

    async def crawl(numbers, token):
        board.lists[None] = [job(n, url=f"/job/{n}?x={token}{n}") for n in numbers]
        for n in numbers:
            board.site[f"/job/{n}"] = job_page(job(n, title=f"Engineer {n} at our firm"))
        result = await crawler(source, "board")
        return result.found, result.new

    assert await crawl([1, 2, 3, 4], "0cc175b9c0f1") == (4, 4)
    StoredJob.update(listed=None).execute()  # As 0.1.0 stored them.
    assert await crawl([5, 1, 2, 3, 4], "92eb5ffee6ae") == (5, 1)
    crawler.ahead = timedelta(days=8)
    assert await crawl([5, 1, 2, 3, 4], "4a8a08f09d37") == (5, 0)
    assert len(sent(backend)) == 5
    assert all("4a8a08f09d37" in each["url"] for each in stored_jobs().values())


async def test_one_title_under_two_ids_in_the_link_is_two_jobs(crawler, board):
    source = board.source().replace('id = "id"\n', "")
    board.site["/job"] = job_page(job(1))
    for numbers in ([1], [2, 3], [4, 5]):
        board.lists[None] = [job(n % 2, url=f"/job?s={n}") for n in numbers]
        assert (await crawler(source, "board")).new == len(numbers)
