import json
import os
import time
from contextlib import closing
from http.client import HTTPConnection
from sqlite3 import connect

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.demo.server import SampleResponse, serving
from browser_crawler.demo.setup import demo_sources, demo_workspace
from browser_crawler.errors import UsageError
from browser_crawler.sources.catalog import ON_BY_DEFAULT
from tests.command import bc, json_lines


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "demo" not in path.parts}


def test_the_demo_makes_a_labelled_digest_and_uses_nothing_of_the_users(workspace, site):
    workspace.settings_file.write_text('language = "zh"\nsources = ["github"]\n[filter]\nmin_score = 999999\n')
    for folder, name in ((workspace.sources, "v2ex.toml"), (workspace.profiles, "default.ini")):
        folder.mkdir()
        (folder / name).write_text("not read")
    before = files_in(workspace.home)
    own = {"BC_DATABASE": f"sqlite:///{workspace.home / 'own.db'}", "ALL_PROXY": site.origin}

    done = bc(workspace, "demo", "--json", env=own)

    assert done.returncode == 0, done.stderr
    results = json_lines(done)
    assert [(each["source"], each["outcome"], each["route"]) for each in results] == [
        (name, "ok", 1) for name in ON_BY_DEFAULT
    ]
    assert files_in(workspace.home) == before
    assert not site.hits

    demo = Workspace(workspace.home / "demo")
    assert "本页是示例内容" in (demo.site / "index.html").read_text(encoding="utf-8")
    (demo.site / "index.html").unlink()
    bc(demo, "digest")
    assert "本页是示例内容" in (demo.site / "index.html").read_text(encoding="utf-8")
    assert "示例内容" in json.loads((demo.site / "feed.json").read_bytes())["title"]
    [digest] = json_lines(bc(demo, "digest", "--format", "json"))
    assert "示例内容" in digest["title"]
    assert sum(len(story["listings"]) for story in digest["stories"]) == sum(each["found"] for each in results)
    assert sum(len(story["listings"]) > 1 for story in digest["stories"]) == 5
    assert len({story["category"] for story in digest["stories"]}) == 11


def test_a_demo_days_later_is_full_again(workspace):
    demo = Workspace(workspace.home / "demo")
    bc(workspace, "demo", "github")
    with closing(connect(demo.data / "bc.db")) as database, database:
        database.execute("UPDATE item SET first_seen = '2020' || substr(first_seen, 5)")
    os.utime(demo.home / ".samples", (time.time() - 3 * 86400,) * 2)

    [result] = json_lines(bc(workspace, "demo", "GitHub", "--route", 2, "--json"))

    assert (result["route"], result["found"], result["new"]) == (2, 12, 12)
    assert "sample_lab/pocket-llm" in (demo.site / "index.html").read_text(encoding="utf-8")


def test_browser_settings_are_kept_and_secrets_are_not(workspace, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "the-users-own")
    workspace.settings_file.write_text("[browser]\npath = 'C:\\程序\\\"a\".exe'\nsandbox = false\n", encoding="utf-8")
    with demo_workspace(workspace) as demo:
        assert demo.settings.browser == workspace.settings.browser
        assert "GITHUB_TOKEN" not in demo.env
        with pytest.raises(UsageError, match=r"no sample site.*'zhihu'"):
            demo_sources(demo, ["zihu"])


def test_a_folder_of_the_users_called_demo_is_left_alone(workspace):
    own = workspace.home / "demo" / "bc.toml"
    own.parent.mkdir()
    own.write_text("# mine")
    with pytest.raises(UsageError, match="not made by the demo"), demo_workspace(workspace):
        pass
    assert list(own.parent.iterdir()) == [own]
    assert own.read_text() == "# mine"


def test_each_sample_site_has_its_own_pages():
    pages = {
        "https://a.example/": SampleResponse("a"),
        "https://b.example/": lambda request: SampleResponse(request.query["page"]),
    }

    def get(mirror, path):
        with closing(HTTPConnection(mirror.removeprefix("http://"))) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read()

    with serving(pages) as mirrors:
        assert get(mirrors["https://a.example"], "/?page=2") == (200, b"a")
        assert get(mirrors["https://b.example"], "/?page=2") == (200, b"2")
        assert get(mirrors["https://b.example"], "/robots.txt")[0] == 404
