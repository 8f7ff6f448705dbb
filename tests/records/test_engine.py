"""Data sources with what the engine gives every source: proxies, logins, each way of paging, and `bc extract`."""

import json

import pytest

from browser_crawler.records.pushes import MOST_PUSHED, queue_changes
from tests.command import bc, json_lines
from tests.crawling import write_source
from tests.notify.services import Feishu, configure, push
from tests.proxies import HttpProxy
from tests.records.shop import changes, read, shelf, shop, source_of
from tests.website import Answer

MORE = """<button onclick="more()">More</button><div style="height: 3000px"></div><script>
const rest = %s, button = document.querySelector("button");
function more() {
  if (rest.length) document.querySelector("tbody").insertAdjacentHTML("beforeend", rest.shift());
  if (!rest.length) button.remove();
}
%s</script>"""


async def test_an_expired_login_behind_a_proxy_is_renewed_and_removes_nothing(site, crawler, workspace):
    form = '<form method="post" action="/in"><input type="password" name="word"><button>Go</button></form>'
    session, prices = ["one"], {"A": 5, "B": 6}
    site["/signin"] = form
    site["/in"] = lambda _: Answer(status=302, headers={"Location": "/", "Set-Cookie": f"sid={session[0]}"})
    site["/"] = lambda hit: (
        shelf(prices, "<b id=me>Me</b>") if session[0] in hit.headers.get("Cookie", "") else shelf({"A": 99})
    )
    (workspace.home / ".env").write_text("WORD=sample-password\n")
    login = """[login]\nurl = "http://shop.test/signin"\ncheck = "#me"
        steps = [{ fill = "input", value = "${WORD}" }, { click = "button" }]"""
    with HttpProxy({"shop.test": ("127.0.0.1", site.port)}) as proxy:
        proxy.write_profile(workspace, "office")
        source = shop("http://shop.test/", 'proxy = "office"', login)
        assert (await crawler(source)).found == 2
        session[0], prices["A"] = "two", 4
        assert (await crawler(source)).outcome == "ok"
    assert (changes(), len(site.hits_on("/in"))) == ([("A", "price", 5, 4)], 2)


@pytest.mark.parametrize("way", ["scroll", "click", "cursor"])
async def test_a_list_that_grows_on_demand_loses_a_record_only_if_read_to_its_end(site, crawler, way):
    async def removed(*parts):
        if way == "cursor":
            pages = [{"rows": [{"sku": sku} for sku in part], "after": n} for n, part in enumerate(parts, 1)]
            pages[-1]["after"] = None
            site["/"] = lambda hit: pages[int(hit.query.get("at") or 0)]
            keys = 'format = "json"\nvia = "request"\nitems = "rows"\ncursor = "after"\npages = 3'
            source = f'kind = "data"\nkey = "sku"\n[[routes]]\nurl = "{site.url("/")}?at={{cursor}}"\n{keys}'
        else:
            later = [shelf(dict.fromkeys(part, 1)).partition("<table>")[2] for part in parts[1:]]
            script = MORE % (json.dumps(later), "onscroll = more" * (way == "scroll"))
            site["/"] = shelf(dict.fromkeys(parts[0], 1), script)
            keys = "scroll = 2" if way == "scroll" else 'click = "button"\npages = 3'
            source = shop(site.url("/"), more=keys, via="page")
        assert (await crawler(source)).outcome == "ok"
        return [key for key, what in changes() if what == "removed"]

    assert await removed("AB", "CD") == await removed("AB", "VW", "XY", "CD") == []
    assert await removed("ABVW", "XYC") == ["D"]


def test_changes_past_the_most_are_counted_in_the_push(site, database, workspace):
    chat, source = Feishu(site), source_of(shop(top='[changes]\nto = "team"'))
    workspace = configure(workspace, chat.table())
    for price in (1, 2):
        read(source, shelf(dict.fromkeys(range(MOST_PUSHED + 25), price)))
    queue_changes(workspace, source)
    assert push(workspace) == []
    assert chat.text.count("1 → 2") == MOST_PUSHED
    assert "And 25 more. " in chat.text


def test_extract_reports_what_a_crawl_would(workspace, tmp_path):
    write_source(workspace, shop())
    (page := tmp_path / "page").write_text(shelf([("A", 1), ("A", 2), ("B", "Call us"), ("", 3)]))
    done = bc(workspace, "extract", "news", page)
    assert (done.returncode, len(json_lines(done))) == (0, 3)
    for said in ("duplicate key (A)", "1 value of price could not be read", "1 left out with no sku"):
        assert said in done.stderr

    write_source(workspace, '[[routes]]\nurl = "https://news.example/"\nformat = "feed"')
    page.write_text("<rss><channel><item><title>One</title><link>https://news.example/1</link></item><item><tit")
    assert "breaks off" in bc(workspace, "extract", "news", page).stderr
