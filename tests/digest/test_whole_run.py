"""Awkward lists and feeds, from the crawl through to editions, feeds and pushes."""

import json
from datetime import datetime, timedelta
from email.utils import format_datetime

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.scheduler.tick import tick
from tests.command import bc
from tests.crawling import api, route, stored, write_source
from tests.digest.stock import page, titles
from tests.notify.services import Feishu
from tests.scheduler.conftest import Clock, configure
from tests.website import Answer

START = datetime.fromisoformat("2090-03-05T09:00Z")
pytestmark = pytest.mark.usefixtures("database")


def rss(*entries):
    items = "".join(
        "<item>" + "".join(f"<{tag}>{text}</{tag}>" for tag, text in entry.items()) + "</item>" for entry in entries
    )
    return Answer(f'<rss version="2.0"><channel><link>https://feed.example/</link>{items}</channel></rss>')


def dated(title, link, days, **more):
    return {"title": title, "link": link, "pubDate": format_datetime(START - timedelta(days=days)), **more}


def show(site, day):
    """Each list has two entries on day 0, and gains one on day 1."""
    numbers = range(day + 1, -1, -1)

    def listing(name, link):
        rows = enumerate(numbers, 1)
        return {"items": [{"id": at, "title": f"Post {name} {n}", "url": link(n)} for at, n in rows]}

    site["/weekly"] = listing("weekly", lambda n: f"/weekly/12#topic-{'abc'[n]}")
    site["/numbered"] = listing("numbered", lambda n: f"/p/{n}")
    site["/forum"] = listing("forum", lambda n: f"/topic?t={n}&k=9e107d9d372bb68{day}")
    site["/podcast"] = rss(*(dated(f"Post podcast {n}", "https://pod.example/", 2 - n, guid=n) for n in numbers))
    site["/linkless"] = rss(*({"description": f"Post linkless {n}"} for n in numbers))
    archive = [dated(f"Post from the past {n}", f"/old/{n}", 400 + n, guid=f"{day}-{n}") for n in range(100)]
    site["/blog"] = rss(*(dated(f"Post blog {n}", f"/new/{n}", 2 - n) for n in numbers), *archive)


async def test_every_entry_is_announced_once_and_nothing_old_is(workspace, site, make_site):
    for name in ("weekly", "numbered", "forum"):
        text = api(site.url(f"/{name}"))
        write_source(workspace, text if name == "numbered" else text.replace('id = "id", ', ""), name)
    for name in ("podcast", "linkless", "blog"):
        write_source(workspace, route(site.url(f"/{name}"), via="request", fields='format = "feed"'), name)
    names, chat, clock = ("weekly", "numbered", "forum", "podcast", "linkless", "blog"), Feishu(make_site()), Clock()
    configure(workspace, *names, more='timezone = "UTC"\n' + chat.table('watch = "post"'))

    for day in (0, 1):
        show(site, day)
        clock.set(START + timedelta(days=day))
        assert await tick(workspace, clock)
    assert bc(workspace, "digest", "--date", "2090-03-05").returncode == 0

    first, second = (sorted(f"Post {name} {n}" for name in names for n in each) for each in ([0, 1], [2]))
    assert [sorted(titles(page(workspace, f"2090-03-0{day}.html"))) for day in (5, 6)] == [first, second]
    pushed = [line[2:].split(" — ")[0] for text in chat.texts for line in text.split("\n") if line.startswith("• ")]
    assert sorted(pushed) == sorted(first + second)
    assert len(stored()) == len(first + second) + 100


async def test_the_site_follows_an_import_and_a_blocked_word_on_the_next_tick(workspace, tmp_path):
    async def shown(more=""):
        configure(workspace, more=more)
        assert await tick(Workspace(workspace.home))
        feed = json.loads((workspace.site / "feed.json").read_bytes())
        assert sorted(each["title"] for each in feed["items"]) == sorted(titles(page(workspace)))
        return sorted(titles(page(workspace)))

    def take_in(*names):
        rows = [{"source": "s", "title": name, "url": f"https://example.com/{n}"} for n, name in enumerate(names)]
        (tmp_path / "items.json").write_text(json.dumps(rows))
        assert bc(workspace, "import", tmp_path / "items.json").returncode == 0

    take_in("Ferry", "NFT sale")
    assert await shown() == ["Ferry", "NFT sale"]
    take_in("Ferry delayed")
    assert await shown() == ["Ferry delayed", "NFT sale"]
    assert await shown('[filter]\nblocked_words = "nft"') == ["Ferry delayed"]
    (workspace.site / "index.html").write_text("left alone")
    assert await tick(Workspace(workspace.home)) and (workspace.site / "index.html").read_text() == "left alone"
