"""Secrets reach nothing that is stored or published, and harmless values stay."""

import json
import stat
from pathlib import Path
from urllib.parse import quote

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.site import write_site
from browser_crawler.model.items import Item
from browser_crawler.news.importing import import_file
from browser_crawler.pipeline.links import canonical
from browser_crawler.privacy import open_privately
from browser_crawler.store.database import close_database
from browser_crawler.store.items import save_items
from browser_crawler.store.job_models import StoredJob
from tests.command import bc
from tests.crawling import route, stored, write_source
from tests.crawling.club import TOKEN, give_login
from tests.notify.services import Feishu, configure
from tests.website import Answer, redirect

KEY, WRITTEN, TURNED = "Zq+8/xKw3Lm9==", "written-77-token", "turned-cookie-0002"
FIELDS = 'items = "p"\nfields = { title = "a", url = "a@href", summary = "i" }'


def row(link, title="Story", summary=""):
    return f'<p><a href="{link}">{title}</a><i>{summary}</i></p>'


def leaks(folder):
    parts = (b"xKw3Lm9", WRITTEN.encode(), TOKEN.encode(), TURNED.encode())
    files = (file for file in folder.rglob("*") if file.is_file())
    return [(file.name, part) for file in files for part in parts if part in file.read_bytes()]


async def test_no_secret_is_stored_or_published(crawler, workspace, site):
    (workspace.home / ".env").write_text(f"UNNAMED_KEY={KEY}\nLOGIN=alice\nHOST=127.0.0.1:{site.port}\n")
    give_login(workspace, name="news")
    rows = [
        row(f"/a?id=1&s={TOKEN}", summary=f"Use {KEY} or {quote(quote(KEY, safe=''))}"),
        row(f"/b;jsessionid={TURNED}"),
        row("#c"),
        row("/malice-in-npm", "By alice"),
    ]
    site["/"] = Answer("".join(rows), headers={"Set-Cookie": f"next={TURNED}; HttpOnly", "ETag": '"1"'})
    source = route(f"http://${{HOST}}/?user=${{LOGIN}}&token={WRITTEN}", via="request", fields=FIELDS)
    assert (await crawler(source)).new == 4
    assert [item.url.removeprefix(site.origin) for item in stored()] == [
        *("/a?id=1", "/b", "/?user=alice#c", "/malice-in-npm")
    ]
    assert (stored()[0].summary, stored()[3].title) == ("Use *** or ***", "By alice")
    write_site(workspace, utc_now())
    assert leaks(workspace.data) == []


async def test_a_detail_page_is_still_asked_for_with_its_token(crawler, site):
    site["/"] = row(f"/a?token={WRITTEN}")
    site["/a"] = lambda hit: "<b>Whole</b>" if WRITTEN in str(hit.query) else Answer("", 403)
    detail = 'detail = { via = "request", fields = { summary = "b" } }'
    await crawler(route(site.url(f"/?token={WRITTEN}"), detail, "request", FIELDS))
    assert [(item.url, item.summary) for item in stored()] == [(site.url("/a"), "Whole")]


async def test_a_key_that_a_login_redirect_encodes_again_is_hidden(crawler, workspace, site):
    (workspace.home / ".env").write_text(f"MINE={KEY}")
    site["/"] = redirect("/login?next=" + quote("/?key=" + quote(KEY, safe=""), safe=""))
    site["/login"] = '<input type="password">'
    result = await crawler(route(site.url("/?key=${MINE}"), via="request"))
    assert result.outcome == "login" and "***" in (Path(result.evidence) / "report.json").read_text()
    assert leaks(workspace.data) == []


async def test_items_stored_with_a_secret_or_with_stars_are_mended_and_not_new(crawler, workspace, site):
    (workspace.home / ".env").write_text(f"KEY={KEY}\nLOGIN=alice")
    give_login(workspace, name="news")
    source = route(site.url(f"/?u=${{LOGIN}}&key=${{KEY}}&token={WRITTEN}"), via="request", fields=FIELDS)
    write_source(workspace, source)
    links = [f"/a?s={TOKEN}", f"/?u=***&key=***&token={WRITTEN}#b", "/m***-in-npm", f"/gone?token={WRITTEN}", "/gone"]
    old = [Item("news", canonical(url), "Story", url, category="general") for url in map(site.url, links)]
    save_items([(item._replace(summary=f"Use {KEY}"), 1) for item in old], utc_now())
    write_site(workspace, utc_now())
    stories = [item.story for item in stored()]

    open_privately(Workspace(workspace.home))
    assert leaks(workspace.site) == [] and WRITTEN not in str(stored()) and KEY not in str(stored())
    assert leaks(workspace.data) == []  # Nor in the database's free pages or its log.
    site["/"] = row(f"/a?s={TOKEN}") + row("#b") + row("/malice-in-npm")
    assert (await crawler(source)).new == 0
    assert [item.url for item in stored()] == [
        *map(site.url, ["/a", "/?u=alice#b", "/malice-in-npm", "/gone", "/gone"])
    ]
    assert [item.story for item in stored()] == stories


async def test_jobs_stored_with_a_secret_or_with_stars_keep_their_file_names(crawler, workspace, site):
    (workspace.home / ".env").write_text("LOGIN=alice")
    source = 'kind = "jobs"\n' + route(site.url("/?u=${LOGIN}"), via="request", fields=FIELDS)
    site["/"] = row(f"/job/1?s={TOKEN}", "Cook") + row("/job/m***-2", "Baker")
    assert (await crawler(source)).new == 2
    names = [job.file_name for job in StoredJob.select().order_by(StoredJob.title)]

    give_login(workspace, name="news")
    open_privately(Workspace(workspace.home))
    site["/"] = row(f"/job/1?s={TOKEN}", "Cook") + row("/job/malice-2", "Baker")
    assert (await crawler(source)).new == 0
    jobs = list(StoredJob.select().order_by(StoredJob.title))
    assert [job.file_name for job in jobs] == names
    assert [job.fields["url"] for job in jobs] == [site.url("/job/malice-2"), site.url("/job/1")]
    assert TOKEN not in str([job.fields for job in jobs])
    assert leaks(workspace.raw) == leaks(workspace.data / "jobs") == []


def test_an_import_brings_no_secret_back(workspace, database, tmp_path):
    (workspace.home / ".env").write_text(f"KEY={KEY}")
    line = {"source": "old", "title": f"Use {KEY}", "url": f"https://a.test/p?k={quote(KEY)}"}
    (tmp_path / "old.jsonl").write_text(json.dumps(line))
    import_file(workspace, tmp_path / "old.jsonl", utc_now())
    assert [(item.id, item.title, item.url) for item in stored()] == [
        ("https://a.test/p", "Use ***", "https://a.test/p")
    ]


@pytest.mark.parametrize("existing", [False, True])
def test_only_the_site_is_open_to_other_users(workspace, existing):
    def is_open(name):
        return bool((workspace.data / name).stat().st_mode & stat.S_IRWXO)

    if existing:
        for name in ("raw/old.json", "jobs/board/a.json", "site/index.html", "bc.db"):
            (workspace.data / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace.data / name).touch(0o644)
    try:
        open_privately(workspace)
        write_site(workspace, utc_now())
        private = ["bc.db", "bc.db-wal", "bc.db-shm", "raw", *(["jobs", "raw/old.json"] if existing else [])]
        assert list(filter(is_open, private)) == []
        assert all(map(is_open, [".", "site", "site/index.html"]))
    finally:
        close_database()


def test_no_secret_is_pushed_or_shown_on_the_status_page(workspace, site, make_site):
    chat = Feishu(make_site())
    configure(workspace, 'sources = ["news", "wall"]\n' + chat.table('watch = ["Story"]'))
    (workspace.home / ".env").write_text(f"KEY={KEY}")
    give_login(workspace, name="news")
    site["/news"] = row(f"/a?s={TOKEN}", "Story one", KEY) + row("#b", "Story two")
    site["/wall"] = redirect(f"/login?next={quote(f'/wall?token={WRITTEN}&k={quote(KEY)}')}")
    site["/login"] = lambda hit: f"<input type=password> Sign in to see {hit.query['next']}"
    for name in ("news", "wall"):
        write_source(workspace, route(site.url(f"/{name}?token={WRITTEN}&k=${{KEY}}"), "", "request", FIELDS), name)
    bc(workspace, "run", "--once")
    bc(workspace, "status", "--open")
    assert sorted(chat.links) == [site.url("/a"), site.url("/news#b")] and "xKw3Lm9" not in chat.text
    assert "Sign in to see" in (workspace.data / "status" / "index.html").read_text("utf-8")
    assert leaks(workspace.data) == []
