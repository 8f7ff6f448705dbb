import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from browser_crawler.browser.logins import save_login
from browser_crawler.status.bug_report import _Scrubber, bug_report
from tests.command import bc
from tests.crawling import route
from tests.crawling.test_without_login import COOKIE
from tests.sources.test_builtin import mirrored


def test_a_broken_source_names_the_command_and_its_file_names_nobody(workspace, site, tmp_path):
    workspace = mirrored(workspace, site)
    save_login(workspace.login_file("zhihu"), {"cookies": [COOKIE], "origins": []})
    (workspace.home / ".env").write_text("OTHER_TOKEN=hush-hush-1234\n")
    site["/topstory/hot-list"] = {"cards": "new layout", "echo": f"hush-hush-1234 {tmp_path}/xiaoming/x 203.0.113.9"}
    site["/hot"] = "<p>Hello, Wang Xiaoming</p>"
    env, file = {"HOME": str(tmp_path / "xiaoming")}, tmp_path / "out.zip"
    assert "not been crawled" in bc(workspace, "report", "zhihu").stderr
    assert "report zhihu`" in bc(workspace, "crawl", "zhihu").stderr

    done = bc(workspace, "report", "Zhihu", "-o", file, env=env)
    with ZipFile(file) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    everything = "".join(files.values()).lower()
    assert done.returncode == 0 and all(name in done.stdout for name in files)
    assert json.loads(files["summary.json"])["crawls"][0]["outcome"] == "broken"
    assert "new layout" in files["evidence-1/body.txt"] and ".HotItem" in files["evidence-2/report.json"]
    for private in ("hush-hush", "xiaoming", COOKIE["value"], str(tmp_path).lower(), "203.0.113.9", "hello"):
        assert private not in everything
    assert "evidence-2/page.html" in done.stdout.partition("Left out")[2]
    bc(workspace, "report", "zhihu", "-o", file, "--private")
    with ZipFile(file) as archive:
        assert {"evidence-2/page.html", "evidence-2/screenshot.png"} <= set(archive.namelist())


async def test_what_a_sources_file_holds_stays_out(crawler, workspace, site):
    site["/"] = "<p>Only for members</p>"
    sent = 'basic_auth = ["lihua", "plainword"]\nheaders = { X-Api-Key = "abc" }  # My old password is qwerty'
    await crawler(route(site.url("/?access_token=zxcvbnm123"), sent, "request"))
    everything = b"".join(bug_report(workspace, "news").files.values()).decode()
    assert not [word for word in ("lihua", "plainword", '"abc"', "qwerty", "zxcvbnm", "members") if word in everything]


async def test_a_proxy_that_is_no_longer_set_stays_out(crawler, workspace, site):
    site["/"] = "<p>Nothing</p>"
    await crawler(route(site.url("/"), "", "request"))
    (file,) = workspace.failures.glob("*/report.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"proxy": "http://gate.corp.test:3128"}))
    assert b"corp" not in bug_report(workspace, "news").files["evidence-1/report.json"]


def test_the_visitors_address_is_hidden_in_each_form(workspace):
    scrub = _Scrubber(workspace, "news", None)
    for address in ("203.0.113.9", "2001:db8:1:2:a:B:c:d", "2001:db8::9f", "2001:db8:1::"):
        for text in ("您的地址{}已被限制", "Your IP:{}.", "<b>{}</b>", "http://{}/x"):
            assert scrub(text.format(address)) == text.format("***")
    assert scrub(text := "31/Dec/2026:11:55:37 a::before http://127.0.0.1:80") == text


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\hush\AppData",
        r'"C:\\Users\\hush\\AppData"',
        "file:///Users/hush/x",
        "D:/work/小明 Li/sources",
        '<input value="hush" type=hidden name=once>',
        "<meta content='hush' name=csrf-token>",
        "window.accessToken = 'hush-hush'",
        "/next?session_id=hush-hush&page=2",
        "Cookie: a=hush; b=hush",
        "http://hush:hush@proxy.test",
    ],
)
def test_what_no_crawl_knew_of_is_hidden_too(workspace, monkeypatch, text):
    monkeypatch.setattr(Path, "home", lambda: Path("/Users/小明 Li"))
    scrub = _Scrubber(workspace, "news", None)
    assert "hush" not in scrub(text) and "小明" not in scrub(text)
    assert scrub(page := '<a class="title" href="https://site.test/home/news?page=2">Chrome/156.0.0.0</a>') == page
