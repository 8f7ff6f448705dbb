from datetime import timedelta

import pytest

from browser_crawler.clock import iso
from browser_crawler.store.job_progress import save_cursor
from tests.command import bc, json_lines
from tests.status.history import NOW, crawled, evidence

NO_DESKTOP = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "BROWSER": "true"}


@pytest.fixture
def history(workspace, database):
    workspace.sources.mkdir()
    (workspace.sources / "typo.toml").write_text("[[routes]\n")
    for minutes, found in ((30, 20), (20, 10), (5, 20)):
        crawled("hackernews", minutes, found=found)
    crawled("v2ex", 200, found=20)
    folder = evidence(workspace, "v2ex", 100)
    # The workspace was elsewhere then.
    crawled("v2ex", 100, "broken", message="`[red]` matched \x1b[2Jnothing", evidence=rf"C:\old\{folder.name}")
    crawled("github", 1, found=2, warning="the count collapsed", message="the count collapsed")
    crawled("reddit", 1, "skipped", message="Run `bc login reddit`")
    return folder


def test_json_has_a_line_for_each_source(workspace, history):
    done = bc(workspace, "status", "--json")
    lines = {line["source"]: line for line in json_lines(done)}
    assert done.returncode == 0 and len(lines) == 8
    words = [lines[name]["health"] for name in ("hackernews", "v2ex", "github", "reddit", "zhihu", "typo")]
    assert words == ["ok", "broken", "warning", "skipped", "new", "invalid"]
    assert lines["hackernews"]["trend"] == [20, 10, 20]
    assert lines["hackernews"]["next_run"] == iso(NOW + timedelta(minutes=10))
    assert lines["v2ex"]["last_success"] == iso(NOW - timedelta(minutes=200))
    assert (lines["v2ex"]["evidence"], lines["v2ex"]["errors"]) == (str(history), 1)
    assert "not valid TOML" in lines["typo"]["message"]


def test_the_table_and_the_page(workspace, history):
    done = bc(workspace, "status", "HackerNews", "v2ex", "typo", "--open", env=NO_DESKTOP)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and "github" not in done.stdout
    assert lines[1].startswith("hackernews ok") and lines[1].endswith("█▅█ 20")
    assert lines[2].endswith("ago due now █× 0") and lines[3] == "typo invalid never - -"
    assert "try: bc repair v2ex" in lines and "`[red]` matched" in done.stdout and "\x1b" not in done.stdout
    page = workspace.data / "status" / "index.html"
    assert lines[-1] == str(page) and page.is_file() and not workspace.site.exists()


def test_an_unknown_source_is_bad_usage(workspace):
    done = bc(workspace, "status", "v2xe")
    assert done.returncode == 2 and "Did you mean 'v2ex'?" in done.stderr


def test_the_page_of_one_source_tells_of_the_others_that_fail(workspace, history):
    bc(workspace, "status", "hackernews", "--open", env=NO_DESKTOP)
    page = (workspace.data / "status" / "index.html").read_text("utf-8")
    assert "Needing attention: 3 of 8" in page and "bc repair v2ex" in page


def test_a_mistyped_proxy_profile_and_a_stopped_sweep_show(workspace, database):
    workspace.settings_file.write_text('[source.v2ex]\nproxy = "ofice"\n')
    crawled("v2ex", 5, found=20)
    crawled("liepin", 5, found=20)
    save_cursor("liepin", "", False, "7", NOW, finished=False, stopped="the board rests")
    proxy, sweep = json_lines(bc(workspace, "status", "v2ex", "liepin", "--json"))
    assert proxy["health"] == "invalid" and "no proxy profile 'ofice'" in proxy["message"]
    assert (sweep["health"], sweep["commands"]) == ("warning", ["bc jobs sweep liepin"])
    assert (
        "the last sweep stopped: the board rests" in bc(workspace, "status", "liepin", "--open", env=NO_DESKTOP).stdout
    )
    assert "the board rests" in (workspace.data / "status" / "index.html").read_text("utf-8")
