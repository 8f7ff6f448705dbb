"""Real failures, as a Chinese reader sees them."""

import re
import socket

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.i18n import Phrase, Translator, joined
from browser_crawler.redaction import Redactor
from browser_crawler.sources.catalog import load_source
from browser_crawler.status.failures import recent_failures
from browser_crawler.status.health import health_of
from browser_crawler.store.baselines import accept
from browser_crawler.store.models import Run
from tests.command import bc, json_lines
from tests.crawling import listing, route
from tests.status.history import NOW, crawled
from tests.website import Answer

CHINESE = Translator("zh")


def english_in(text):
    """Three words in a row, outside commands and selectors."""
    return re.findall(r"[a-z]+ [a-z]+ [a-z]+", re.sub(r"`[^`]*`|bc [a-z -]+", "", text))


async def test_causes_are_chinese_when_shown_and_english_in_json(crawler, site, workspace):
    workspace.settings_file.write_text('language = "zh"\n')
    site["/moved"] = listing().replace("item", "row")
    site["/wall"] = "<title>Just a moment</title>"
    site["/login"] = Answer("", 401)
    site["/slow"] = Answer("", 429, {"Retry-After": "3600"})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        await crawler(route(f"http://127.0.0.1:{closed.getsockname()[1]}/", via="request"), "down")
    await crawler(route(site.url("/moved"), via="request") + route(site.url("/login"), via="request"), "moved")
    for page in (listing(range(20)), listing([1, 2, 2])):
        site["/"] = page
        await crawler(route(site.url(), via="request"), "short")
    for name in ("wall", "wall", "slow", "slow"):  # The second crawl of each meets the cooldown.
        await crawler(route(site.url(f"/{name}"), via="request"), name)
    (workspace.sources / "typo.toml").write_text('titel = "x"\n')
    names = ["down", "moved", "short", "wall", "slow", "typo"]

    shown = bc(workspace, "status", *names, "--open", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}).stdout
    page = (workspace.data / "status" / "index.html").read_text("utf-8")
    causes = "\n".join(re.findall(r'(?:class="cause"|colspan="5")>([^<]*)', page))
    for text in (shown, causes):
        assert english_in(text) == []
        for cause in ("拒绝了连接", "没有匹配到任何内容", "条数骤减", "人机验证", "降低访问频率", "未知的键"):
            assert cause in text
    messages = [line["message"] for line in json_lines(bc(workspace, "status", *names, "--json"))]
    assert all(english_in(message) and message.isascii() for message in messages)

    accept("short")
    assert CHINESE.text(health_of(workspace, ["short"], utc_now())[0].message) == "1 条因重复被略过"


def test_a_run_whose_phrase_is_missing_or_outdated_shows_its_stored_text(database):
    crawled("v2ex", 1, "broken", message=Phrase("cause.no_entries"))
    assert CHINESE.text(Run.get().message) == "响应中没有条目"
    for phrases in (None, {"message": {"key": "cause.gone", "values": {}}}, {"message": {"key": "cause.login"}}):
        Run.update(phrases=phrases).execute()
        assert CHINESE.text(Run.get().message) == "the reply has no entries"


def test_failures_are_grouped_by_cause_whatever_their_counts(workspace, database):
    for minutes, (selector, n) in enumerate([("a", 3), ("a", 20), ("b", 3)]):
        crawled("v2ex", minutes, "broken", message=Phrase("cause.empty_field", field="url", selector=selector, n=n))
    groups = recent_failures(workspace, health_of(workspace, ["v2ex"], NOW), NOW)
    assert sorted(group.times for group in groups) == [1, 2]


def test_a_secret_is_hidden_in_every_language():
    cause = joined([Phrase("network.dns", host="s3cret.test"), "half"])
    assert CHINESE.text(Redactor(["s3cret"])(cause)) == "无法解析域名 ***.test；half"
    assert "half" not in CHINESE.text(Redactor(["resolved; half"])(cause))


def test_the_built_in_setup_hints_are_translated(workspace):
    folder = load_source(workspace, "reddit").path.parent
    hints = [load_source(Workspace(workspace.home), path.stem).setup_hint for path in folder.glob("*.toml")]
    assert {english_in(CHINESE.text(hint)) == [] for hint in hints if hint} == {True}
