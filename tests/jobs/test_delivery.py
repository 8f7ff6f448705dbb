import json
import shutil
from datetime import timedelta
from urllib.parse import parse_qsl

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.jobs import tasks as chore
from browser_crawler.jobs.archive import sync_archive
from browser_crawler.jobs.sync import deliver_and_export
from browser_crawler.store import outbox
from tests.jobs.board import configure, disagreements, job, states, tree
from tests.website import Answer, redirect

pytestmark = pytest.mark.usefixtures("database")
TAKEN = {"code": 200}


def push(workspace, days=0):
    now = utc_now() + timedelta(days=days)
    return deliver_and_export(workspace, lambda: now, tried_before=now)


@pytest.fixture
def mock(make_site):
    site = make_site()
    site["/company"] = site["/job"] = TAKEN
    return site


async def test_records_wait_without_a_back_end_and_all_go_when_one_comes(workspace, board, mock):
    board.stock(workspace, [job(1, company="甲 & 乙")], utc_now() - timedelta(days=100))
    assert (await push(configure(workspace))).sent is None
    assert "board/job/board_job_1.json" in tree(workspace)

    (workspace.home / ".env").write_text("JOBS_BACKEND_TOKEN=a-secret")
    assert not (await push(configure(workspace, mock.origin))).failures
    company, sent = (dict(parse_qsl(hit.body.decode())) for hit in mock.hits)
    assert [(hit.method, hit.path) for hit in mock.hits] == [("POST", "/company"), ("POST", "/job")]
    assert (sent.keys(), sent["comFrom"], sent["fileName"]) == ({"comFrom", "fileName", "content"}, "7", "board_job_1")
    assert json.loads(sent["content"])["company_file_name"] == company["fileName"]
    assert json.loads(company["content"])["name"] == "甲 & 乙"
    assert mock.hits[0].headers["Authorization"] == "Bearer a-secret" and not disagreements(workspace)


@pytest.mark.parametrize(
    "reply",
    [{"code": 501}, Answer(TAKEN, 500), Answer(TAKEN, 201), "<h1>ok</h1>", {}, [200], redirect("/company"), "hang"],
    ids=str,
)
async def test_a_passing_failure_is_tried_again_then_waits_then_is_given_up(workspace, board, mock, reply):
    board.stock(workspace, [1])
    mock["/job"] = mock.hang if reply == "hang" else reply
    workspace = configure(workspace, mock.origin, f"maxTryTime = 2\ntimeout = {0.5 if reply == 'hang' else 5}")

    assert (await push(workspace)).failures and len(mock.hits_on("/job")) == 2
    assert states() == {"1": "pending"}
    await push(workspace, days=8)
    assert states() == {"1": "given_up"} and not disagreements(workspace)
    assert any(b"not delivered within 7d" in data for path, data in tree(workspace).items() if "joberror" in path)

    mock["/job"] = TAKEN
    assert outbox.revive() == 1
    await push(workspace, days=9)
    assert states() == {"1": "delivered"} and not disagreements(workspace)
    assert not (workspace.data / "jobs/board/failed").exists()


async def test_a_refusal_is_final_and_its_reply_is_kept_without_secrets(workspace, board, mock):
    board.stock(workspace, [1])
    mock["/job"] = {"code": 400, "msg": "薪资有误\nfor a-secret"}
    workspace = configure(workspace, f"{mock.origin}?key=a-secret")
    await push(workspace)
    assert outbox.revive() == 0
    await push(workspace, days=1)

    assert [hit.query for hit in mock.hits_on("/job")] == [{"key": "a-secret"}] and states() == {"1": "refused"}
    [log] = [data.decode() for path, data in tree(workspace).items() if path.endswith("joberror.txt")]
    assert "薪资有误" in log and "a-secret" not in log and log.count("\n") == 1
    assert outbox.revive(refused=True) == 1


async def test_a_job_never_goes_before_its_company(workspace, board, mock):
    board.stock(workspace, [1, 2, 3])
    codes = {"Company+0": 200, "Company+1": 501, "Company+2": 403}
    mock["/company"] = lambda hit: {"code": next(code for name, code in codes.items() if name in hit.body.decode())}
    await push(configure(workspace, mock.origin))
    assert states() == {"1": "pending", "2": "refused", "3": "delivered"} and len(mock.hits_on("/job")) == 1
    assert outbox.find("board_job_2").reason == "its company failed: refused with code 403"


async def test_a_dead_back_end_is_not_tried_for_every_record(workspace, board, mock):
    board.stock(workspace, [job(n, company=None) for n in range(40)])
    mock["/job"] = mock.hang
    await push(configure(workspace, mock.origin, "timeout = 0.1\nmaxTryTime = 1"))
    assert len(mock.hits) < 20 and list(states().values()) == ["pending"] * 40


async def test_the_archive_heals_and_spares_what_it_does_not_know(workspace, board, mock):
    board.stock(workspace, [1, 2, job(3, company="../..", id="../CON")])
    workspace = configure(workspace, mock.origin)
    await push(workspace)
    whole, root = tree(workspace), workspace.data / "jobs/board"
    first, second, third = sorted(root.glob("success/*/job/*.json"))
    first.rename(root / "job" / first.name)
    second.write_text("{")
    shutil.copy(third, root / "job")
    shutil.rmtree(root / "company")
    next(root.glob("success/*/jobsuccess.txt")).write_text("half a li")
    (root / "com/.0123456789abcdef.tmp").write_text("{")
    (root / "job/from_another_database.json").write_text("{}")

    assert sync_archive(workspace) == ["board/job/from_another_database.json"]
    assert tree(workspace) == whole | {"board/job/from_another_database.json": b"{}"}
    sync_archive(workspace, rebuild=True)
    assert tree(workspace) == whole and (workspace.data / "jobs-strays/board/job/from_another_database.json").exists()
    shutil.rmtree(root.parent)
    sync_archive(workspace)
    assert tree(workspace) == whole


def test_the_chore_sends_what_is_due_and_pushes_each_match_once(workspace, board, mock):
    assert not chore.due(workspace, utc_now())
    titles = {1: "Go 工程师", 2: "Google Ads", 3: "Go intern"}
    source = board.stock(workspace, [job(n, title=titles[n], salary="3k" if n == 3 else "30k") for n in titles])
    mock["/job"], mock["/hook"] = {"code": 501}, {}
    more = f'[jobs.push]\nto = "me"\nwords = "go"\nmin_salary = 20000\n[push.me]\nurl = "json://127.0.0.1:{mock.port}/hook"'
    workspace, now = configure(workspace, mock.origin, more), utc_now()

    assert chore.due(workspace, now) and "code 501" in chore.run(workspace, now)[0]
    assert not chore.due(workspace, now + timedelta(seconds=30))
    mock["/job"], later = TAKEN, now + timedelta(minutes=2)
    assert chore.due(workspace, later) and chore.run(workspace, later) == []
    assert set(states().values()) == {"delivered"}
    [message] = [json.dumps(json.loads(hit.body), ensure_ascii=False) for hit in mock.hits_on("/hook")]
    assert [title in message for title in titles.values()] == [True, False, False]
    assert [chore.sweep_due(workspace, source.name, now + timedelta(days=days)) for days in (0, 2)] == [False, True]
