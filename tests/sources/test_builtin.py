"""The built-in news sources against the sample sites, real recordings, and the refusals reported of their sites."""

import json
from collections import Counter
from datetime import UTC, timedelta
from urllib.parse import urlsplit

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.demo.news import SAMPLE_SECRETS, sample_stories
from browser_crawler.demo.setup import demo_sources, demo_workspace
from browser_crawler.kinds import KINDS
from browser_crawler.model.replies import Reply, origin_of
from browser_crawler.sources.catalog import BUILTIN, ON_BY_DEFAULT, load_source, load_sources
from browser_crawler.sources.diagnosis import Unreadable, read_replies
from browser_crawler.sources.placeholders import time_values
from browser_crawler.sources.requests import first_address
from browser_crawler.sources.saved import read_saved
from browser_crawler.store.baselines import usual_shape
from browser_crawler.store.items import all_items
from tests.command import bc, json_lines
from tests.crawling import write_source
from tests.website import Answer, redirect


def address(source, route):
    return first_address(source, source.routes[route - 1], time_values(utc_now()))


def mirrored(workspace, site):
    """Sends every request of the seven to one loopback site, where their paths tell them apart."""
    calls = [call for source in load_sources(workspace) for route in source.routes for call in (route, route.token)]
    lines = [f'"{origin}" = "{site.origin}"' for origin in {origin_of(call.url) for call in calls if call}]
    lines += [f"[source.{name}]\ndelay = 0" for name in ON_BY_DEFAULT]
    workspace.settings_file.write_text("\n".join(["[mirrors]", *lines]))
    return Workspace(workspace.home)


BLANK_IN_SAMPLES = {"github": {"topics"}, "v2ex": {"summary"}, "juejin": {"summary"}, "producthunt": {"discussion"}}


async def test_every_route_of_every_source_gives_the_same_items(workspace):
    built_in = [load_source(workspace, file.stem) for file in BUILTIN.glob("*.toml")]
    stories = sample_stories(utc_now())
    assert {source.name for source in built_in if source.kind == "news"} == set(stories) == set(ON_BY_DEFAULT)

    def stored():
        return {
            (item.source, item.id): (item.title, item.url, item.score, item.comments, item.discussion)
            for item in all_items(ON_BY_DEFAULT)
        }

    with demo_workspace(workspace) as demo:
        sources = demo_sources(demo, ON_BY_DEFAULT)
        assert all(len(source.routes) >= 2 and source.limit and source.title != source.name for source in sources)
        async with Engine(demo, KINDS) as engine:
            main, after_main = (await engine.crawl_batch(sources, 1)).results, stored()
            fallback = (await engine.crawl_batch(sources, 2)).results
        assert stored() == after_main
        shapes = {(each.source, each.route): usual_shape(each.source, each.route) for each in main + fallback}

    for first, second in zip(main, fallback, strict=True):
        count = len(stories[first.source])
        assert (first.outcome, first.found, first.new, first.message) == ("ok", count, count, ""), first
        assert (second.outcome, second.found, second.new, second.message) == ("ok", count, 0, ""), second
        for result in (first, second):
            empty = {name for name, rows in shapes[result.source, result.route].filled.items() if not rows}
            assert empty <= BLANK_IN_SAMPLES.get(result.source, set()), result
    for source, rows in stories.items():
        unit = 10_000 if source == "zhihu" else 1
        found = [(title, score) for (name, _), (title, _, score, *_) in after_main.items() if name == source]
        assert found == [(story.title, story.score * unit) for story in rows]


# Each recording's rows, then its first row's id, score and comments, and the start of its link.
RECORDINGS = {
    "github/search_repositories_2026-05-07.json": (3, "Significant-Gravitas/AutoGPT", 184041, None, "github.com/S"),
    "github/trending_2026-05-07.html": (16, "warpdotdev/warp", 55730, None, "github.com/warpdotdev/warp"),
    "hackernews/algolia_search_2026-07-13.json": (30, "48845049", 1150, 360, "18words.com/"),
    "hackernews/front_2026-04-26.html": (30, "47907879", 284, 145, "techtrenches.dev/"),
    "hackernews/front_2026-09-17.excerpt.html": (3, "49724881", 615, 230, "developer.nvidia.com/"),
    "juejin/article_rank_2026-09.excerpt.json": (3, "7684649314159312930", None, None, "juejin.cn/post/76"),
    "juejin/article_rank_2026-11.excerpt.json": (2, "7705987138957328427", 3510, 46, "juejin.cn/post/77"),
    "producthunt/feed_2026-07-13.atom": (50, "1191340", None, None, "www.producthunt.com/products/"),
    "producthunt/feed_2026-11-11.excerpt.atom": (2, "1308685", None, None, "www.producthunt.com/products/"),
    "reddit/oauth_popular_hot_2026-04-13.json": (100, "t3_1skjxta", 546, 495, "streamable.com/"),
    "reddit/shreddit_cards_2026-05-29.excerpt.html": (3, "t3_1tq0zk7", 52692, 1743, "www.techspot.com/"),
    "v2ex/api_hot_2026-08-22.json": (10, "1236394", 81, 81, "www.v2ex.com/t/1236394"),
    "v2ex/home_2026-05-01.html": (40, "1209794", 18, 18, "www.v2ex.com/t/1209794"),
    "v2ex/node_programmer_2026-01-25.html": (20, "1188165", 2, 2, "www.v2ex.com/t/1188165"),
    "zhihu/api_hot_list_2026-10-24.excerpt.json": (3, "2096910627998585435", 5860000, 266, "www.zhihu.com/question/"),
    "zhihu/hot_lists_total_2025-05-06.json": (30, "1902702974792364470", 18540000, 78, "www.zhihu.com/question/"),
    "zhihu/hot_lists_total_2026-07-09.json": (30, "2058678665664263547", 17830000, 0, "www.zhihu.com/pin/"),
}


def read_recording(workspace, shared, name):
    return read_saved(load_source(workspace, name.split("/")[0]), shared / "captures" / name, None, utc_now(), UTC)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_is_read(workspace, shared, name):
    records = read_recording(workspace, shared, name)
    first, (*expected, link) = records[0], RECORDINGS[name]
    assert [len(records), first["id"], first.get("score"), first.get("comments")] == expected
    assert first["url"].startswith(f"https://{link}")
    assert all("id" in record and "#reply" not in record["url"] and "//api." not in record["url"] for record in records)
    if name.startswith(("hackernews", "producthunt", "reddit", "v2ex")):
        assert all("published" in record for record in records)


def test_a_layout_of_years_ago_is_reported_with_the_selector_that_misses(workspace, shared):
    with pytest.raises(Unreadable, match="title selector `h2 a@href`"):
        read_recording(workspace, shared, "github/trending_2021-04_old_layout.html")


def test_recordings_go_through_chromium_into_a_digest(workspace, shared, site):
    served = {
        "github/search_repositories_2026-05-07.json": 1,
        "github/trending_2026-05-07.html": 2,
        "hackernews/algolia_search_2026-07-13.json": 1,
        "hackernews/front_2026-04-26.html": 2,
        "reddit/oauth_popular_hot_2026-04-13.json": 1,
        "reddit/shreddit_cards_2026-05-29.excerpt.html": 2,
        "v2ex/home_2026-05-01.html": 1,
        "v2ex/api_hot_2026-08-22.json": 2,
        "juejin/article_rank_2026-11.excerpt.json": 1,
        "zhihu/hot_lists_total_2026-07-09.json": 1,
        "producthunt/feed_2026-07-13.atom": 2,
    }
    # The recorded pages name scripts and styles on the real sites, which must not be asked for.
    sealed = {"Content-Security-Policy": "default-src 'none'", "X-DNS-Prefetch-Control": "off"}
    expected = {}
    for name, route in served.items():
        source = load_source(workspace, name.split("/")[0])
        body = (shared / "captures" / name).read_bytes().replace(b"preconnect", b"").replace(b"dns-prefetch", b"")
        site[urlsplit(address(source, route)).path] = Answer(body, headers=sealed)
        for record in read_recording(workspace, shared, name)[: source.limit]:
            expected[source.name, record["id"]] = (record["title"], record["url"], record.get("score"))
    site["/api/v1/access_token"] = {"access_token": "a-sample-token"}
    workspace = mirrored(workspace, site)

    def crawl(*arguments):
        secrets = {name: value for name, value in SAMPLE_SECRETS.items() if name.startswith("REDDIT")}
        done = bc(workspace, "crawl", "--json", *arguments, env=secrets)
        assert done.returncode == 0, done.stdout
        return json_lines(done)

    first = crawl()
    crawl("--route", 2, "github", "hackernews", "reddit", "v2ex")
    assert [(each["found"], each["new"]) for each in crawl()] == [(each["new"], 0) for each in first]
    assert [each["found"] for each in first] == [3, 20, 20, 20, 2, 20, 20]

    items = json_lines(bc(workspace, "export"))
    assert {(item["source"], item["id"]): (item["title"], item["url"], item.get("score")) for item in items} == expected
    assert len({item["category"] for item in items}) >= 8
    feed = json.loads((workspace.site / "feed.json").read_bytes())
    assert len(feed["items"]) == len({item["story"] for item in items})
    assert "warpdotdev/warp" in (workspace.site / "index.html").read_text(encoding="utf-8")

    # Awkward feeds join the digest. Their dates are fixed, so `ranked` keeps them news.
    cases = sorted((shared / "cases").glob("feed-*"))
    for file in cases:
        site[f"/{file.name}"] = Answer(file.read_bytes())
        text = f'ranked = true\n[[routes]]\nurl = "{site.origin}/{file.name}"\nvia = "request"\nformat = "feed"'
        write_source(workspace, text, file.stem)
    names = [file.stem for file in cases]
    assert [each["found"] > 0 for each in crawl(*names)] == [True] * len(cases) and cases
    assert [each["new"] for each in crawl(*names)] == [0] * len(cases)
    digest = json.loads(bc(workspace, "digest", "--format", "json").stdout)
    listed = Counter(at["source"] for story in digest["stories"] for at in story["listings"])
    assert listed == Counter(item["source"] for item in json_lines(bc(workspace, "export")))
    assert (listed["feed-no-link"], listed["feed-untitled"], listed["producthunt"]) == (2, 2, 20)
    assert {"Episode one", "Notice without a page"} <= {story["title"] for story in digest["stories"]}


BLOCK_PAGE = "<title>Blocked</title><h1>whoa there, pardner!</h1>"
JS_CHALLENGE = '<title>Reddit</title><form hidden><input type="hidden" name="js_challenge" value="1"></form>'
REFUSALS = {
    "block page": (Answer(BLOCK_PAGE, 403), "blocked"),
    "challenge": (Answer(JS_CHALLENGE), "blocked"),
    "login redirect": (redirect("/login/?reason=lor2"), "login"),
}


@pytest.mark.parametrize("refusal", REFUSALS)
async def test_reddits_refusal_is_a_failure_only_for_a_user_who_set_it_up(workspace, database, site, refusal):
    site["/r/programming/"], outcome = REFUSALS[refusal]
    site["/login/"] = "<h1>Log in</h1><input type=password>"
    workspace = mirrored(workspace, site)
    reddit = load_source(workspace, "reddit")
    async with Engine(workspace, KINDS) as engine:
        anonymous = await engine.crawl(reddit)
        workspace.login_file("reddit").parent.mkdir()
        workspace.login_file("reddit").write_text('{"cookies": [], "origins": []}')
        logged_in = await engine.crawl(reddit, 2)
    assert anonymous.outcome == "skipped"
    assert "bc login reddit" in anonymous.message
    assert logged_in.outcome == outcome


def test_only_refused_credentials_make_reddit_fail_the_command(workspace, site):
    site["/r/programming/"] = Answer(BLOCK_PAGE, 403)
    site["/api/v1/access_token"] = Answer({"message": "Unauthorized", "error": 401}, 401)
    workspace = mirrored(workspace, site)

    anonymous = bc(workspace, "crawl", "reddit", "--json")
    refused = bc(workspace, "crawl", "reddit", "--json", env=SAMPLE_SECRETS)

    assert (anonymous.returncode, json_lines(anonymous)[0]["outcome"]) == (0, "skipped")
    assert (refused.returncode, json_lines(refused)[0]["outcome"]) == (1, "login")
    assert "REDDIT_CLIENT_ID" in json_lines(refused)[0]["message"]


def read(workspace, name, route, body, status=200, headers=None, path=None):
    source = load_source(workspace, name)
    url = address(source, route)
    text = body if isinstance(body, str) else json.dumps(body)
    reply = Reply(origin_of(url) + path if path else url, text.encode(), status, headers or {}, utc_now())
    return read_replies([reply], source.routes[route - 1], source, UTC, False).records


THROTTLE = "Sorry, we're not able to serve your requests this quickly."
CLOUDFLARE = ("<title>Just a moment...</title>", 403, {"cf-mitigated": "challenge"})
WALLS = [
    ("limited", "github", 1, {"message": "You have exceeded a secondary rate limit."}, 403),
    ("limited", "github", 1, {}, 429),
    ("broken", "github", 1, {"message": "Validation Failed"}, 422),
    ("broken", "github", 1, {"total_count": 0, "items": []}),
    *[("limited", "hackernews", 2, THROTTLE, status) for status in (200, 429, 503)],
    ("blocked", "reddit", 1, BLOCK_PAGE, 403),
    ("blocked", "reddit", 2, BLOCK_PAGE),
    ("blocked", "reddit", 2, JS_CHALLENGE),
    ("blocked", "reddit", 2, '<title>Reddit</title><script>start("js_challenge")</script>'),
    ("blocked", "reddit", 2, '<form action="/r/programming/?js_challenge=1"></form>'),
    ("blocked", "v2ex", 1, *CLOUDFLARE),
    ("blocked", "v2ex", 2, *CLOUDFLARE),
    *[("login", "v2ex", 1, "<p>V2EX</p>", 200, None, path) for path in ("/signin?next=/", "/restricted", "/2fa")],
    ("limited", "juejin", 1, {}, 429),
    ("broken", "juejin", 1, {"err_no": 2, "err_msg": "参数错误", "data": None}),
    ("login", "zhihu", 1, {"error": {"code": 101, "name": "AuthenticationError"}}, 401),
    ("blocked", "zhihu", 1, {"error": {"code": 40352, "need_login": True}}, 403),
    ("login", "zhihu", 1, {"error": {"code": 40353, "need_login": True}}, 403),
    ("login", "zhihu", 2, "<p>知乎</p>", 200, None, "/signin?next=%2Fhot"),
    ("blocked", "zhihu", 2, "<title>安全验证</title>", 200, None, "/account/unhuman?type=unhuman"),
    ("login", "producthunt", 1, {"data": None, "errors": [{"error": "invalid_oauth_token"}]}, 401),
    ("blocked", "producthunt", 2, *CLOUDFLARE),
]


@pytest.mark.parametrize("wall", WALLS, ids=lambda wall: f"{wall[1]}-{wall[2]}-{wall[0]}")
def test_a_wall_is_named(workspace, wall):
    with pytest.raises(Unreadable) as caught:
        read(workspace, *wall[1:])
    assert caught.value.outcome == wall[0]


@pytest.mark.parametrize(
    ("name", "route", "status", "prefix", "remaining", "in_epoch_seconds"),
    [
        ("github", 1, 403, "x-ratelimit", "0", True),
        ("reddit", 1, 429, "x-ratelimit", "0.0", False),
        ("v2ex", 2, 403, "x-rate-limit", "0", True),
        ("producthunt", 1, 429, "x-rate-limit", "0", False),
    ],
)
def test_a_spent_quota_is_waited_out(workspace, name, route, status, prefix, remaining, in_epoch_seconds):
    reset = 900 + in_epoch_seconds * int(utc_now().timestamp())
    with pytest.raises(Unreadable) as caught:
        read(workspace, name, route, {}, status, {f"{prefix}-remaining": remaining, f"{prefix}-reset": str(reset)})
    assert caught.value.outcome == "limited"
    assert abs(caught.value.until - caught.value.reply.fetched - timedelta(seconds=900)) < timedelta(seconds=60)


def test_what_only_looks_like_a_wall_is_none(workspace):
    assert read(workspace, "github", 2, "<h3>We don't have any trending repositories for this.</h3>") == []
    posts = """<script>seen("js_challenge")</script>
        <shreddit-post id="t3_a" post-title="A" permalink="/r/programming/a/">whoa there, pardner</shreddit-post>"""
    assert len(read(workspace, "reddit", 2, posts, path="/r/programming/?js_challenge=1")) == 1


def test_pinned_posts_and_deleted_topics_are_left_out(workspace):
    posts = [{"data": {"name": name, "title": "A", "permalink": "/r/a", "stickied": name == "a"}} for name in "ab"]
    assert [record["id"] for record in read(workspace, "reddit", 1, {"data": {"children": posts}})] == ["b"]
    topics = [{"id": n, "title": "A", "url": f"https://www.v2ex.com/t/{n}", "deleted": n % 2} for n in (1, 2)]
    assert [record["id"] for record in read(workspace, "v2ex", 2, topics)] == ["2"]
