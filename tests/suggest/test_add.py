import json
import tomllib

import pytest

from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.suggest.adding import draft_source, save_draft
from tests.command import bc
from tests.suggest import pages
from tests.suggest.conftest import crawls
from tests.suggest.pages import stories
from tests.website import Answer

APP = """<div id="app"></div><script>
const draw = (posts) => app.insertAdjacentHTML("beforeend", posts.map((post) => `%s`).join(""));
%s</script>"""
ROW = '<div class="post"><a href="/posts/${post.id}/${post.slug}">${post.title}</a></div>'


def declaring(html, *feeds):
    links = "".join(f'<link rel="alternate" type="application/atom+xml" href="{feed}">' for feed in feeds)
    return html.replace("</head>", f"{links}</head>")


async def added(home, url, **options):
    draft = await draft_source(home, url, "gazette", **options)
    save_draft(home, draft)
    assert not list(home.failures.glob("*")), "a wrong guess left evidence"
    return tomllib.loads(draft.text)["routes"]


async def test_a_feed_with_the_same_items_comes_first(home, site, make_site):
    elsewhere = make_site()
    site["/"] = declaring(pages.wordpress(stories()), "/all.xml", elsewhere.url("/feed"), "/feed")
    site["/all.xml"] = pages.atom([*stories(20, 30), *stories()], site.origin)
    site["/feed"] = elsewhere["/feed"] = pages.atom(stories(), site.origin)
    feed, tab = await added(home, site.url())
    assert (feed["url"], feed["format"], "via" in tab) == (site.url("/feed"), "feed", False)
    assert not elsewhere.hits, "a page must not open up another private address"
    assert await crawls(home, 1, 2) == [(12, 12), (12, 0)]


async def test_plain_html_in_gbk_with_a_next_page(home, site):
    def listing(hit):
        number = int(hit.query.get("page", 1))
        pager = f'<div class="pages"><a href="/?page={number + 1}">下一页</a></div>' * (number < 2)
        html = '<meta charset="gbk">' + pages.portal(stories(10, 10 * (number - 1), chinese=True)) + pager
        return Answer(html.encode("gbk"), headers={"Content-Type": "text/html"})

    site["/"] = listing
    plain, tab = await added(home, site.url())
    assert (plain["via"], plain["next"]) == ("request", tab["next"])
    assert await crawls(home, 1, 2) == [(20, 20), (20, 0)]


async def test_json_that_the_page_posts_for_is_fetched_without_its_secrets(home, site):
    site["/"] = APP % (
        ROW,
        """fetch("/api/me"); fetch("/api/list?_=" + Date.now() + "&t=s3cr3t-of-the-page", {method: "POST",
          headers: {"content-type": "application/json", authorization: "Bearer s3cr3t-of-the-page"},
          body: JSON.stringify({page: 1, sort: "new", csrfToken: "csrf-value", after: null})})
          .then((reply) => reply.json()).then((data) => draw(data.result.posts))""",
    )
    site["/api/me"] = {"suggested": pages.objects(stories(20, 40))}
    site["/api/list"] = lambda hit: {
        "result": {"posts": pages.objects(stories(6, 6 * json.loads(hit.body)["page"] - 6))}
    }
    call, tab = await added(home, site.url())
    assert (call["url"], call["json"]) == (site.url("/api/list"), {"page": "{page}", "sort": "new"})
    assert call["fields"]["score"] == "likeCount"
    assert tab["items"] == "div.post"
    assert await crawls(home, 1, 2) == [(18, 18), (6, 0)]


async def test_a_call_that_needs_the_pages_cookie_leaves_only_the_tab_and_its_button(home, site):
    site["/"] = (
        APP
        % (
            ROW,
            """document.cookie = "seen=1"; let at = 0;
            const more = () => fetch("/api?n=" + at++).then((reply) => reply.json()).then(draw); more()""",
        )
        + '<button class="load" onclick="more()"><span>加载更多</span></button>'
    )
    site["/api"] = lambda hit: (
        pages.objects(stories(5, 5 * int(hit.query["n"]))) if hit.headers["cookie"] else Answer(status=403)
    )
    [tab] = await added(home, site.url())
    assert (tab["click"], tab["pages"]) == ("button.load", 3)


async def test_json_in_the_page(home, site):
    data = json.dumps({"props": {"pageProps": {"menu": [{"title": "Home"}], "posts": pages.objects(stories())}}})
    site["/"] = f'<script id="__NEXT_DATA__" type="application/json">{data}</script>' + APP % (
        ROW,
        "draw(JSON.parse(__NEXT_DATA__.text).props.pageProps.posts)",
    )
    embedded, _ = await added(home, site.url())
    assert (embedded["via"], embedded["embedded"]) == ("request", "script#__NEXT_DATA__")
    assert await crawls(home, 1) == [(12, 12)]


async def test_addresses_of_feeds_and_json(home, site):
    site["/feed"] = pages.atom(stories(), site.origin)
    site["/api"] = {"data": pages.objects(stories())}
    feed = await draft_source(home, site.url("/feed"), "gazette")
    assert (feed.analysis.title, len(feed.analysis.ways[0].records)) == ("Gazette feed", 12)
    with pytest.raises(UsageError, match="--link"):
        await draft_source(home, site.url("/api"), "gazette")
    draft = await draft_source(home, site.url("/api"), "gazette", link="https://gazette.example/p/{slug}")
    record, story = draft.analysis.ways[0].records[0], stories()[0]
    assert (record["id"], record["url"]) == (str(story.id), f"https://gazette.example/p/{story.slug}")


@pytest.mark.parametrize(
    ("page", "message"),
    [(Answer(pages.WALL, 403), "^blocked"), (pages.LOGIN, "^login.*bc login"), (pages.ARTICLE, "No list")],
    ids=["wall", "login", "article"],
)
async def test_a_page_that_gives_no_source(home, site, page, message):
    site["/"] = page
    with pytest.raises(CrawlerError, match=message):
        await draft_source(home, site.url(), "gazette")


@pytest.mark.parametrize(
    ("url", "name", "message"),
    [("file:///etc/hosts", "a", "not a web address"), ("", "../a", "only letters"), ("", "GitHub", "already a source")],
)
async def test_bad_arguments(home, site, url, name, message):
    with pytest.raises(UsageError, match=message):
        await draft_source(home, url or site.url(), name)
    assert not site.hits


async def test_the_saved_login_and_the_proxy_are_used(home, site):
    cookie = {"name": "member", "value": "cookie-of-a-member", "domain": "127.0.0.1", "path": "/", "expires": -1}
    home.login_file("gazette").parent.mkdir()
    home.login_file("gazette").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    site["/"] = lambda hit: pages.lobsters(stories()) if hit.headers["cookie"] else pages.LOGIN
    with pytest.raises(UsageError, match="office"):
        await draft_source(home, site.url(), "gazette", proxy="office")
    draft = await draft_source(home, site.url(), "gazette", proxy="none")
    assert (len(draft.analysis.ways), tomllib.loads(draft.text)["proxy"]) == (2, "none")
    assert cookie["value"] not in draft.text


def test_the_command_writes_only_when_told_to(workspace, site):
    site["/"] = pages.atom(stories(), site.origin).replace("Gazette feed", "Say \"hi\" \\ 'x'\n[[routes]]")
    settings = '# Mine.\r\nsources = [\r\n  "github",  # Daily.\r\n]\r\n'
    workspace.settings_file.write_bytes(settings.encode())
    done = bc(workspace, "add", site.url(), "--name", "gazette")
    assert (done.returncode, "--yes" in done.stderr, workspace.sources.exists()) == (1, True, False)
    assert stories()[0].title in done.stdout
    assert bc(workspace, "add", site.url(), "--name", "gazette", "--yes").returncode == 0
    assert tomllib.loads((workspace.sources / "gazette.toml").read_text())["title"] == "Say \"hi\" \\ 'x' [[routes]]"
    assert workspace.settings_file.read_bytes().decode() == settings.replace("]", '  "gazette",\r\n]')


@pytest.mark.parametrize(
    ("body", "count"),
    [
        (
            '{"version": "https://jsonfeed.org/version/1.1", "title": "Tides", "items": '
            '[{"id": "1", "url": "https://tides.example/1", "content_text": "High water at noon"}]}',
            1,
        ),
        ('{"version": "https://jsonfeed.org/version/1.1", "title": "Tides", "items": []}', 0),
        ('<rss version="2.0"><channel><title>Tides</title></channel></rss>', 0),
    ],
)
async def test_a_json_feed_or_an_empty_feed(home, site, body, count):
    site["/feed"] = body
    [route] = await added(home, site.url("/feed"))
    assert route["format"] == "feed"
    assert tomllib.loads((home.sources / "gazette.toml").read_text())["title"] == "Tides"
    assert await crawls(home) == [(count, count)]


async def test_the_order_of_day_and_month_is_written_down_or_asked_for(home, site):
    def listing(first):
        rows = (
            f'<li><a href="{story.path}">{story.title}</a> <span class="date">{day:02}/03/2025</span></li>'
            for day, story in enumerate(stories(6), first)
        )
        return pages.page(f"<ul>{''.join(rows)}</ul>")

    site["/clear"], site["/unclear"] = listing(10), listing(4)
    clear, unclear = [await draft_source(home, site.url(path), "gazette") for path in ("/clear", "/unclear")]
    assert tomllib.loads(clear.text)["date_format"] == "%d/%m/%Y"
    assert "date_format" not in tomllib.loads(unclear.text)
    assert any("date_format" in note for note in unclear.analysis.notes)
