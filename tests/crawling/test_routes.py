import asyncio
import json
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pytest

from browser_crawler.store.models import SourceState
from tests.crawling import api, entries, listing, report_of, route, rows, stored, write_source
from tests.proxies import closed_port
from tests.website import Answer, redirect


@pytest.mark.parametrize("via", ["page", "request"])
async def test_items_are_stored_once_and_snapshots_never_overwrite(crawler, site, workspace, via):
    site["/"] = listing()
    first, second = [await crawler(route(site.url(), via=via)) for _ in range(2)]

    assert (first.outcome, first.route, first.found, first.new, first.evidence) == ("ok", 1, 3, 3, None)
    assert (second.found, second.new) == (3, 0)
    assert [(item.id, item.url, item.score) for item in stored()[:1]] == [("1", site.url("/story/1"), 1)]
    assert [len(json.loads(path.read_text())["items"]) for path in workspace.raw.iterdir()] == [3, 3]
    assert site.hits[0].headers["User-Agent"].startswith("browser-crawler/" if via == "request" else "Mozilla")


async def test_the_snapshot_has_what_the_filter_dropped_and_the_limit_keeps_the_top(crawler, site, workspace):
    workspace.settings_file.write_text("filter.min_score = 3")
    site["/"] = listing(range(1, 10))
    result = await crawler("limit = 5\n" + route(site.url(), via="request"))

    assert (result.found, result.new, result.message) == (5, 3, "4 left out past the limit; 2 filtered out")
    assert [item.id for item in stored()] == ["3", "4", "5"]
    assert len(json.loads(next(workspace.raw.iterdir()).read_text())["items"]) == 5


async def test_three_tries_with_growing_waits_then_the_next_route(crawler, site):
    site["/api"], site["/"] = Answer("down", 502), listing()
    crawler.engine.backoff = 0.2
    result = await crawler(api(site.url("/api")) + route(site.url()))

    first, second = (b.at - a.at for a, b in pairwise(site.hits_on("/api")))
    assert first >= 0.2
    assert second >= 0.4
    assert (result.outcome, result.route, result.found) == ("ok", 2, 3)
    assert "route 1" in result.message
    assert "502" in result.message
    assert report_of(result)["status"] == 502
    assert (Path(result.evidence) / "body.txt").read_text() == "down"


async def test_a_failing_source_stops_no_other_and_errors_are_counted(crawler, site, workspace):
    site["/"] = entries()
    down = write_source(workspace, api(f"http://127.0.0.1:{closed_port()}/"), "down")
    faulty = write_source(workspace, 'proxy = "gone"\n' + api(site.url()), "faulty")
    good = write_source(workspace, api(site.url()), "good")
    for _ in range(2):
        results = (await crawler.engine.crawl_batch([down, faulty, good])).results

    assert [result.outcome for result in results] == ["unreachable", "unreachable", "ok"]
    assert "refused" in results[0].message
    assert {state.name: state.errors for state in SourceState.select()} == {"down": 2, "faulty": 2, "good": 0}


async def test_one_source_is_never_crawled_twice_at_once(crawler, site, workspace):
    site["/"] = entries()
    source = write_source(workspace, api(site.url()))
    results = await asyncio.gather(crawler.engine.crawl(source), crawler.engine.crawl(source))

    assert [result.outcome for result in results] == ["ok", "skipped"]
    assert len(site.hits) == 1


async def test_a_broken_page_leaves_a_screenshot_the_page_and_counts(crawler, site):
    site["/"] = listing().replace('"title"', '"headline"') + "<script>console.error('boom'); missing()</script>"
    result = await crawler("timeout = 3\n" + route(site.url()))

    report = report_of(result)
    assert (result.outcome, len(site.hits_on("/"))) == ("broken", 1)
    assert "title selector `a.title`" in result.message
    assert "bc repair news" in result.message
    assert {name: count["matches"] for name, count in report["selectors"].items()} == {
        "items": 3, "id": 3, "title": 0, "url": 0, "score": 3,
    }  # fmt: skip
    assert (report["url"], report["status"]) == (site.url(), 200)
    assert "boom" in report["console"]
    assert any("missing" in line for line in report["console"])
    assert (Path(result.evidence) / "screenshot.png").read_bytes().startswith(b"\x89PNG")
    assert "headline" in (Path(result.evidence) / "page.html").read_text()


async def test_each_kind_of_rot_has_its_own_reason(crawler, site):
    source, full = route(site.url(), via="request"), listing(range(50))

    async def after(page):
        site["/"] = page
        return await crawler(source)

    assert (await after(full)).new == 50
    again = await after(full)
    assert (again.outcome, again.new, again.message) == ("ok", 0, "")
    assert "items selector `.item`" in (await after(full.replace('"item"', '"row"'))).message
    assert "title selector" in (await after(full.replace('"title"', '"name"'))).message
    collapsed = await after(listing(range(2)))
    assert (collapsed.outcome, collapsed.found) == ("ok", 2)
    assert "2 items where there are usually 50" in collapsed.warning == report_of(collapsed)["message"]
    assert "field score went empty" in (await after(full.replace('"score"', '"votes"'))).message
    login = await after("<form><input name=user><input type=password></form>")
    assert login.outcome == "login"
    assert "bc login news" in login.message


async def test_a_challenge_rests_its_route_across_runs_and_the_next_route_serves(crawler, site):
    site["/"] = Answer("<title>Just a moment...</title>", 403, {"cf-mitigated": "challenge"})
    site["/api"] = entries()
    source = route(site.url()) + api(site.url("/api"))
    assert "challenge" in (await crawler(source)).message
    await crawler.close()

    second = await crawler(source)
    assert (second.outcome, second.route, len(site.hits_on("/"))) == ("ok", 2, 1)
    assert "is in cooldown until" in second.message
    assert (await crawler(source, only_route=1)).outcome == "blocked"
    crawler.ahead = timedelta(minutes=31)
    await crawler(source)
    assert len(site.hits_on("/")) == 3


async def test_a_source_that_was_never_set_up_is_skipped_only_when_refused(crawler, site, workspace):
    source = (
        'setup = "Get a key"\n' + api(site.url("/api"), 'headers.Key = "${KEY}"') + route(site.url(), via="request")
    )
    site["/"] = Answer("", 500)
    assert (await crawler(source)).outcome == "unreachable"
    site["/"] = redirect("/login?next=/")
    site["/login"] = "<h1>Hello</h1>"
    skipped = await crawler(source)
    assert (skipped.outcome, skipped.message) == ("skipped", "Get a key")

    await crawler.close()
    (workspace.home / ".env").write_text("KEY=expired-key")
    site["/api"] = Answer({}, 401)
    refused = await crawler(source)
    assert refused.outcome == "login"
    assert "Check KEY" in refused.message


async def test_a_missing_secret_is_named_and_nothing_is_sent(crawler, site):
    result = await crawler(api(site.url(), 'headers.Key = "${MY_KEY}"'))
    assert (result.outcome, site.hits) == ("login", [])
    assert "MY_KEY" in result.message


async def test_secrets_reach_their_site_and_nothing_else(crawler, make_site, workspace):
    site, other = make_site(), make_site()
    (workspace.home / ".env").write_text("KEY='s3cret/k&y'")
    site["/token"] = {"access_token": "bearer-1234567"}
    site["/echo"] = lambda hit: Answer(f"{dict(hit.headers)} {hit.query}", 500)
    site["/away"] = redirect(other.url())
    site["/"] = other["/"] = listing(
        extra=f'<script src="{other.url("/ad.js")}"></script><li class=item><a class=title href=#x>Top'
    )
    secret = 'headers.X-Key = "${KEY} {token}"\ntoken.basic_auth = ["me", "${KEY}"]\n'
    secret += f'token.url = "{site.url("/token")}"'
    hosts = f'hosts = "127.0.0.1:{other.port}"\n'
    for via in ("page", "request"):
        routes = [route(site.url(path + "?key=${KEY}"), secret, via) for path in ("/echo", "/away", "/")]
        assert (await crawler(hosts + "".join(routes))).route == 2
        assert (await crawler(hosts + routes[2])).found == 4

    assert {(hit.query["key"], hit.headers["X-Key"]) for hit in site.hits_on("/echo")} == {
        ("s3cret/k&y", "s3cret/k&y bearer-1234567")
    }
    assert other.hits_on("/ad.js")
    assert not any(hit.headers["X-Key"] for hit in other.hits)
    await crawler.close()
    for path in workspace.data.rglob("*"):
        if path.is_file():
            assert b"s3cret" not in path.read_bytes(), path
            assert b"bearer-1234567" not in path.read_bytes(), path


async def test_a_mirror_is_fetched_and_links_keep_the_site(crawler, site, workspace):
    workspace.settings_file.write_text(f'mirrors."https://news.test" = "{site.origin}"')
    site["/list"] = listing()
    await crawler(route("https://news.test/list"))
    assert stored()[0].url == "https://news.test/story/1"


async def test_a_tab_can_post(crawler, site):
    site["/"] = lambda hit: rows([7]) if (hit.method, hit.body) == ("POST", b"q=%E7%88%AC%E8%99%AB") else "no"
    assert (await crawler(route(site.url(), 'form = { q = "爬虫" }'))).found == 1
