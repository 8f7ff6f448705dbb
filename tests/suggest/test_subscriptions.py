"""Importing and exporting OPML."""

import random

import pytest
from lxml import etree

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.sources.catalog import load_sources
from browser_crawler.sources.opml import Subscription, opml_text, read_opml
from browser_crawler.suggest.subscriptions import export_feeds, plan_import, save_import
from tests.command import bc
from tests.crawling import write_source
from tests.website import Answer

UNTIDY = """<?xml version="1.0" encoding="{}"?>
<opml version="1.0"><head><title>R&D</title></head><body><outline text="Subscriptions">
<outline title="安全"><outline text="阮一峰的网络日志" xmlUrl="https://a.example/atom.xml?a=1&copy=2&amp;b=3"/></outline>
<!-- <outline text="Old" xmlUrl="https://old.example/"/> -->
<outline text="Life"><br><outline text="Home Lab">
  <outline text="The "Best" <b> & more" XMLURL='feed://b.example/rss'></outline>
  <outline text="GitHub"><outline text="GitHub" xmlUrl="feed:https://c.example/${{SECRET}}"/></outline>
</outline></outline>
<outline text="" title="" xmlUrl="http://192.168.1.5:1200/x"/>
<outline text="https://d.example/?token=abcdef123456" xmlUrl="https://d.example/?token=abcdef123456"/>
<outline text="CON" category="/Off" xmlUrl=" https://e.example/ "/>
<outline text="Twice" xmlUrl="https://B.example/rss/"/>
<outline text="Script" xmlUrl="file:///etc/passwd"/>
<outline text="Cut" xmlUrl="https://f.exam"""


def imported(workspace, data, **options):
    path = workspace.home / "feeds.opml"
    path.write_bytes(data)
    plan = plan_import(Workspace(workspace.home), path, **options)
    save_import(Workspace(workspace.home), plan)
    return plan


@pytest.mark.parametrize("encoding", ["utf-8", "gb2312", "utf-16"])
def test_an_untidy_export_is_read_and_a_second_import_adds_nothing(workspace, encoding):
    workspace.settings_file.write_text('sources = ["v2ex"]  # Mine.\n')
    workspace.rules_file.write_text('off = ["swift"]')
    data = UNTIDY.format(encoding).encode(encoding)
    plan = imported(workspace, data)
    sources = load_sources(Workspace(workspace.home))[1:]
    assert [(each.name, each.title, each.category, each.routes[0].url) for each in sources] == [
        ("阮一峰的网络日志", "阮一峰的网络日志", "security", "https://a.example/atom.xml?a=1&copy=2&b=3"),
        ("the-best-b-more", 'The "Best" <b> & more', "home-lab", "http://b.example/rss"),
        ("github-2", "GitHub", "home-lab", "https://c.example/$%7BSECRET%7D"),
        ("192-168-1-5", "192.168.1.5", None, "http://192.168.1.5:1200/x"),
        ("d-example", "d.example", None, "https://d.example/?token=abcdef123456"),
        ("con-2", "CON", "off-topic", "https://e.example/"),
    ]
    assert (plan.known, plan.left_out) == (1, ["Script", "Cut"])
    assert [feed.name for feed in plan.feeds if feed.is_private or feed.has_secret] == ["192-168-1-5", "d-example"]
    assert imported(workspace, data).feeds == []


def test_a_long_attribute_hides_no_feed(workspace):
    data = f'<outline text="A" icon="{"ab/c" * 9000}=" xmlUrl="https://a.example/"/>'.encode()
    assert [feed.host for feed in imported(workspace, data).feeds] == ["a.example"]


def test_folders_can_be_ignored(workspace):
    plan = imported(workspace, UNTIDY.format("utf-8").encode(), folders=False)
    assert {feed.category for feed in plan.feeds} == {None} and not workspace.rules_file.exists()


@pytest.mark.parametrize(
    ("data", "fault"), [(b"<html>Log in</html>", "lists no feed"), (UNTIDY.format("utf-8").encode("gbk"), "as UTF-8")]
)
def test_a_file_that_cannot_be_read_is_refused(workspace, data, fault):
    with pytest.raises(UsageError, match=fault):
        imported(workspace, data)


def test_what_is_written_is_read_back(tmp_path):
    chance = random.Random(1)

    def text():
        return "a" + "".join(chance.choices(["&", "<", '"', "'", "/>", "字", "x=", "<!--", "<outline"], k=5))

    feeds = [Subscription(text(), f"https://a.example/?{text()}", (f"{n}{text()}",)) for n in range(300)]
    (tmp_path / "a.opml").write_text(opml_text("Mine", feeds), "utf-8")
    assert read_opml(tmp_path / "a.opml") == feeds


def test_the_export_has_each_value_and_no_secret_from_the_environment(workspace):
    (workspace.home / ".env").write_text("MY_TOKEN=abcdef123456")
    route = '[[routes]]\nformat = "feed"\nurl = "https://a.example/%s"'
    write_source(workspace, route % "?token=${MY_TOKEN}", "paid")
    write_source(workspace, '[vars]\ntag = ["a", "b"]\n' + route % "{tag}", "tags")
    export = export_feeds(workspace)
    assert etree.fromstring(export.text.encode()).xpath("//@xmlUrl") == ["https://a.example/a", "https://a.example/b"]
    assert export.left_out == ["paid"]


def test_from_a_file_to_the_page_and_back(workspace, site):
    entry = "<item><title>A Rust compiler</title><link>https://a.example/1</link></item>"
    site["/feed"] = Answer(f"<rss><channel>{entry}</channel></rss>")
    address, file = site.url("/feed?token=abcdef123456"), workspace.home / "My feeds.xml"
    file.write_text(opml_text("Mine", [Subscription("少数派", address, ("My Garden",))]), "utf-8")
    assert bc(workspace, "add", file).returncode == 1 and not list(workspace.sources.glob("*"))
    added = bc(workspace, "add", file, "--yes")
    assert (added.returncode, site.hits) == (0, []) and "abcdef" not in added.stderr
    assert bc(workspace, "crawl", "少数派").returncode == 0
    page = (workspace.site / "index.html").read_text("utf-8")
    assert 'data-filter="my-garden">My Garden' in page and "abcdef" not in page
    file.write_text(bc(workspace, "sources", "--opml").stdout, "utf-8")
    assert read_opml(file) == [Subscription("少数派", address, ("My Garden",))]


def test_a_page_that_the_reader_scraped_is_named_and_left_out(workspace):
    kinds = ("rss", "JSONFeed", "HTML+XPath", "JSON+DotNotation")
    rows = [f'<outline text="{kind}" type="{kind}" xmlUrl="https://a.example/{kind}" frss:x="a>b"/>' for kind in kinds]
    plan = imported(workspace, "".join(rows).encode())
    assert ([feed.name for feed in plan.feeds], plan.scraped) == (["rss", "jsonfeed"], list(kinds[2:]))


@pytest.mark.parametrize(
    ("lines", "category", "variable"),
    [
        ('category = "ai"', "ai", "1"),
        ('category = "68"', None, "68"),
        ('category = "ai"\nvars.category = 68', "ai", "68"),
    ],
)
def test_a_category_is_told_from_a_sites_number_for_one(workspace, lines, category, variable):
    workspace.settings_file.write_text(f'sources = ["juejin"]\n[source.juejin]\n{lines}')
    (source,) = load_sources(Workspace(workspace.home))
    assert (source.category, source.vars["category"]) == (category, variable)


def test_a_picture_in_a_folders_name_is_no_part_of_its_category(workspace):
    folders = ("🤖 AI", "🛠️ Home Lab", "🎮", "global.uncategorized")
    rows = [
        f'<outline text="{name}"><outline xmlUrl="https://a.example/{n}"/></outline>' for n, name in enumerate(folders)
    ]
    plan = imported(workspace, "".join(rows).encode())
    assert [feed.category for feed in plan.feeds] == ["ai", "home-lab", "🎮", None]
