import csv
import io
import json
import subprocess

from browser_crawler.config.workspace import Workspace
from tests.command import bc, bc_command, json_lines
from tests.crawling import api, entries, listing, route, write_source
from tests.proxies import closed_port


def write_items(path, *items):
    path.write_text("".join(json.dumps({"source": "s", **item}) + "\r\n" for item in items), "utf-8-sig")
    return path


def test_crawl_prints_data_on_stdout_and_its_exit_status_tells(workspace, site):
    site["/"] = entries()
    write_source(workspace, api(site.url()), "good")
    write_source(workspace, api(site.url("/gone")), "bad")
    done = bc(workspace, "crawl", "good")
    assert (done.returncode, done.stdout.strip()) == (0, str(workspace.site / "index.html"))
    assert f"Workspace: {workspace.home}\nProxy: direct for good" in done.stderr

    done = bc(workspace, "crawl", "good", "bad", "--json")
    assert done.returncode == 1
    assert [(line["source"], line["outcome"], line["found"], line["new"]) for line in json_lines(done)] == [
        ("good", "ok", 3, 0),
        ("bad", "broken", 0, 0),
    ]
    for usage in (["nope"], ["good", "--route", "2"]):
        assert bc(workspace, "crawl", *usage).returncode == 2

    other = Workspace(workspace.home / "other")
    assert "3 new" in bc(other, "import", next(workspace.raw.iterdir())).stderr


def test_with_no_site_in_reach_it_points_to_the_demo(workspace):
    write_source(workspace, api(f"http://127.0.0.1:{closed_port()}/"))
    done = bc(workspace, "crawl", "news")
    assert done.returncode == 1
    assert "`bc demo`" in done.stderr


def test_extract_picks_the_route_that_fits_and_stores_nothing(workspace, tmp_path):
    write_source(workspace, api("https://example.com/api") + route("https://example.com/"))
    page = tmp_path / "page"
    page.write_text(listing([5]))
    assert json_lines(bc(workspace, "extract", "news", page, "--url", "https://example.org/")) == [
        {"source": "news", "id": "5", "title": "Story 5", "url": "https://example.org/story/5", "score": 5}
    ]
    page.write_text("<input type=password>")
    done = bc(workspace, "extract", "news", page)
    assert (done.returncode, done.stderr.splitlines()[-1].split(":")[0]) == (1, "login")
    assert not workspace.data.exists()


def test_import_keeps_the_good_lines_and_names_the_bad(workspace, tmp_path):
    file = write_items(
        tmp_path / "in.jsonl",
        {"Title": "用python写爬虫\x08\ud800", "URL": "https://example.com/t/5#reply3", "id": 7312345678901234567},
        {"title": "No link", "url": "javascript:alert(1)"},
        {"title": "100% of C_", "url": "https://example.com/b", "score": "1.2k", "first_seen": "2020-01-02T03:04:05Z"},
    )
    done = bc(workspace, "import", file)
    assert done.returncode == 1
    assert "in.jsonl, line 2: `url`" in done.stderr

    exported = bc(workspace, "export")
    first, second = json_lines(exported)
    assert (first["id"], first["title"], first["category"]) == ("7312345678901234567", "用python写爬虫", "languages")
    assert (second["score"], second["first_seen"]) == (1200, "2020-01-02T03:04:05Z")
    for text, found in (("爬虫 PYTHON", [first]), ("%", [second]), ("t_o", [])):
        assert json_lines(bc(workspace, "search", text, "--json")) == found

    file.write_text(exported.stdout, "utf-8")
    copy = Workspace(tmp_path / "copy")
    bc(copy, "import", file)
    assert bc(copy, "export").stdout == exported.stdout


def test_a_spreadsheet_and_a_gbk_console_get_text(workspace, tmp_path, monkeypatch):
    item = {"title": '=1+1, "爬虫" 😀', "url": "https://example.com/", "id": "7312345678901234567", "score": -3}
    bc(workspace, "import", write_items(tmp_path / "in.jsonl", item))
    monkeypatch.setenv("PYTHONIOENCODING", "gbk")
    sheet = subprocess.run(bc_command(workspace, "export", "--format", "csv"), capture_output=True, check=True).stdout
    assert sheet.startswith(b"\xef\xbb\xbf")
    [row] = csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))
    assert (row["title"], row["id"], row["score"]) == ("'" + item["title"], "'" + item["id"], "-3")
    shown = subprocess.run(bc_command(workspace, "search", "爬虫"), capture_output=True, check=True).stdout
    assert '"爬虫" ?' in shown.decode("gbk")
