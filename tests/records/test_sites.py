"""Crawls of whole sites, by links and by sitemaps."""

import asyncio
import gzip
import os
import sys
import zlib

import pytest

from browser_crawler.records.export import exported_records
from browser_crawler.store.frontier import SitePage
from tests.crawling import write_source
from tests.records.shop import FIELDS, changes, prices, shelf
from tests.website import Answer, redirect

TEXT = 'fields = { title = "h1", text = { type = "markdown" } }'
on_both = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)


def docs(url, more='follow = "a"', top="", via="request", fields=TEXT):
    return f'kind = "data"\nconcurrency = 4\n{top}\n[[routes]]\nurl = "{url}"\nvia = "{via}"\n{fields}\n{more}\n'


def menu(*links):
    return "<nav>" + "".join(f'<a href="{link}">Link</a>' for link in links) + "</nav>"


def page(title, *links, text="Some words.", extra=""):
    return f"<!doctype html><title>Docs</title>{extra}{menu(*links)}<main><h1>{title}</h1><p>{text}</p></main>"


def tagged(body):
    """A page that answers "not modified"."""
    tag = f'"{zlib.crc32(body.encode())}"'
    return lambda hit: Answer(status=304) if hit.headers["If-None-Match"] == tag else Answer(body, 200, {"ETag": tag})


def titles():
    return sorted(row["title"] for row in exported_records("news"))


def asked(site):
    return sorted(hit.path for hit in site.hits if hit.path not in ("/robots.txt", "/favicon.ico"))


def told(site):
    return sorted((key.removeprefix(site.origin), what) for key, what, *_ in changes())


def urlset(site, *paths, root="urlset", entry="url"):
    return f"<{root}>" + "".join(f"<{entry}><loc>{site.url(path)}</loc></{entry}>" for path in paths) + f"</{root}>"


@pytest.mark.parametrize("via", ["request", "page"])
async def test_a_crawl_stays_in_scope_and_visits_each_page_once(site, make_site, crawler, via):
    other = make_site()
    site["/robots.txt"] = "User-agent: *\nDisallow: /guide/private"
    site["/guide"] = redirect("/guide/")
    site["/guide/"] = page(
        "Start",
        *("http://[bad", "a/", "a/#part", "a/index.html?utm_source=x", "old", "out", "up", "hidden", "bye", "refresh"),
        *("/blog", other.url("/guide/"), "private", "logout", "manual.pdf", "data", "gone", "mailto:a@b.example"),
    )
    site["/guide/a/"] = page("A", "../", "b")
    site["/guide/a/b"] = page("B", "c", extra='<base href="/guide/new/">')
    site["/guide/old"] = redirect("/guide/new/here")
    site["/guide/new/here"] = page("Moved", "c")
    site["/guide/new/c"] = page("C")
    site["/guide/out"] = redirect(other.url("/guide/"))
    site["/guide/refresh"] = f'<meta http-equiv="refresh" content="0; url={other.url("/guide/")}">'
    site["/guide/up"], site["/guide/hidden"] = redirect("/blog"), redirect("/guide/private")
    site["/guide/bye"] = redirect("/guide/logout")
    site["/guide/data"] = Answer(b"\0\1", headers={"Content-Type": "application/octet-stream"})
    result = await crawler(docs(site.url("/guide"), via=via))
    assert (result.outcome, result.found, result.warning) == ("ok", 5, None), result.message
    assert titles() == ["A", "B", "C", "Moved", "Start"]
    assert asked(site) == sorted({*site.pages, "/guide/gone"} - {"/robots.txt"})
    assert other.hits == []
    for note in ("1 dead link", "3 links redirect out", "robots.txt forbids 1", "2 files", "1 sign-out link"):
        assert note in result.message


async def test_a_tab_keeps_an_apps_routes_apart(site, crawler):
    site["/"] = (
        menu("#/a", "#/b", "#top") + "<h1></h1><script>document.querySelector('h1').append(location.hash||'/')</script>"
    )
    result = await crawler(docs(site.url("/"), via="page"))
    assert (result.outcome, titles()) == ("ok", ["#/a", "#/b", "/"])


async def test_the_www_twin_is_the_same_site(site, make_site, crawler, workspace):
    www = make_site()
    mirrors = f'"https://docs.example" = "{site.origin}"\n"https://www.docs.example" = "{www.origin}"'
    (workspace.home / "bc.toml").write_text(f"[mirrors]\n{mirrors}")
    site["/"] = redirect("https://www.docs.example/")
    www["/"], www["/a"] = page("Start", "https://www.docs.example/a", "https://docs.example/"), page("A")
    result = await crawler(docs("https://docs.example/"))
    assert (result.outcome, titles()) == ("ok", ["A", "Start"])


async def test_limits_are_kept_and_reported(site, crawler):
    site["/"] = page("Start", *(f"/{n}" for n in range(12)))
    for n in range(12):
        site[f"/{n}"], site[f"/{n}/more"] = page(n, f"/{n}/more"), page(f"More {n}")
    result = await crawler(docs(site.url("/"), 'follow = "a"\npages = 6'))
    assert (result.outcome, result.found, len(asked(site))) == ("ok", 6, 6)
    assert "limit of 6 pages" in result.message
    result = await crawler(docs(site.url("/"), 'follow = "nav"\ndepth = 1\nskip = "/11"'))
    assert (result.outcome, result.found, changes()) == ("ok", 12, [])
    assert "11 pages lie past the depth limit of 1" in result.message


async def test_endless_paths_and_redirects_end(site, crawler):
    for n in range(9):
        site["/" + "x/" * n] = page(n, "x/", "/loop", "/cookie")
    site["/loop"], site["/pool"] = redirect("/pool"), redirect("/loop")
    site["/cookie"] = lambda hit: page("Cookie") if hit.headers["Cookie"] else redirect("/set")
    site["/set"] = Answer(status=302, headers={"Location": "/cookie", "Set-Cookie": "a=1"})
    result = await crawler(docs(site.url("/")))
    assert (result.outcome, titles()) == ("ok", ["0", "1", "2", "3", "Cookie"])
    assert "1 dead link" in result.message
    assert "1 link skipped as too long or repetitive" in result.message


@on_both
async def test_a_repeat_crawl_asks_conditionally_and_tells_changes(site, crawler):
    source = docs(site.url("/"))
    site["/"], site["/a"] = tagged(page("Start", "a", "b", "c")), tagged(page("A", "deep"))
    site["/b"], site["/c"], site["/deep"] = tagged(page("B")), tagged(page("C")), tagged(page("Deep"))
    assert ((await crawler(source)).found, changes()) == (5, [])

    site["/deep"], site["/new"] = tagged(page("Deep", "new", text="Other words.")), tagged(page("New"))
    del site.pages["/c"]
    result = await crawler(source)
    assert (result.outcome, result.found, result.new) == ("ok", 5, 1)
    assert "3 not modified" in result.message
    assert told(site) == [("/c", "removed"), ("/deep", "text"), ("/new", "added")]

    site.hits.clear()
    await crawler(source.replace('"h1"', '"title"'))
    assert not any(hit.headers["If-None-Match"] for hit in site.hits)
    assert (titles(), len(changes())) == (["Docs"] * 5, 3)


async def test_a_failed_page_and_what_lies_behind_it_are_no_change(site, crawler):
    source, hub = docs(site.url("/")), page("Hub", "behind")
    site["/"], site["/hub"], site["/behind"] = page("Start", "hub"), Answer("Oops", 500), page("Behind")
    result = await crawler(source)
    assert (result.outcome, result.found) == ("unreachable", 1)
    assert site.url("/hub") in result.message
    assert result.evidence
    for answer, outcome in [(hub, "ok"), (Answer("No", 403), "blocked"), ("<p></p>", "broken"), (hub, "ok")]:
        site["/hub"] = answer
        assert ((await crawler(source)).outcome, titles(), changes()) == (outcome, ["Behind", "Hub", "Start"], [])


@pytest.mark.parametrize(
    ("answer", "outcome", "words"),
    [
        (Answer("No", 404), "broken", "HTTP 404"),
        (redirect("/elsewhere"), "broken", "redirects to"),
        (redirect("/login"), "login", "asks for a login"),
        ("<title>Just a moment...</title><h1>Checking</h1>", "blocked", "challenge"),
        ("<div id=app></div>", "broken", "no page gave a record"),
    ],
)
async def test_a_start_that_gives_nothing_is_a_failure(site, crawler, answer, outcome, words):
    site["/guide/"] = answer
    result = await crawler(docs(site.url("/guide/")))
    assert (result.outcome, titles(), asked(site)) == (outcome, [], ["/guide/"])
    assert words in result.message


async def test_a_login_wall_halts_the_crawl_and_the_next_goes_on(site, crawler, workspace):
    source = docs(site.url("/")).replace("concurrency = 4", "")
    form = '<h1>Sign in</h1><form><input type="password"></form>'
    site["/"] = page("Start", "login", "a", "b", "c") + '<a href="/leave">退出</a>'
    site["/login"], site["/a"], site["/b"], site["/c"] = form, page("A"), form, page("C")
    public = await crawler(source, name="public")
    assert (public.outcome, public.found) == ("ok", 3)
    assert "1 page was refused, or needs a login" in public.warning

    workspace.login_file("news").parent.mkdir(exist_ok=True)
    workspace.login_file("news").write_text('{"cookies": [], "origins": []}')
    site.hits.clear()
    result = await crawler(source)
    assert (result.outcome, titles(), asked(site)) == ("login", ["A", "Start"], ["/", "/a", "/b", "/login"])
    site["/b"] = page("B")
    site.hits.clear()
    result = await crawler(source)
    assert (result.outcome, result.found, asked(site), changes()) == ("ok", 4, ["/b", "/c"], [])


async def test_sitemaps_are_each_read_once_and_a_lost_one_removes_nothing(site, crawler):
    source = docs(site.url("/maps/all.xml"), 'format = "sitemap"')
    site["/maps/all.xml"] = urlset(site, "/1.xml.gz", "/2.txt", "/maps/all.xml", root="sitemapindex", entry="sitemap")
    site["/1.xml.gz"], site["/2.txt"] = gzip.compress(urlset(site, "/a", "/b").encode()), site.url("/c")
    site["/a"], site["/b"], site["/c"] = page("A", "unlisted"), page("B"), page("C")
    result = await crawler(source)
    assert (result.outcome, titles(), asked(site)) == ("ok", ["A", "B", "C"], sorted(site.pages))
    del site.pages["/2.txt"]
    assert ((await crawler(source)).outcome, changes()) == ("broken", [])
    site["/2.txt"] = urlset(site)
    assert ((await crawler(source)).outcome, told(site)) == ("ok", [("/c", "removed")])


async def test_rows_are_read_from_every_page_and_may_move_between_them(site, crawler):
    source = docs(site.url("/"), 'follow = "a"\nitems = "tr.product"', 'key = "sku"', fields=FIELDS)
    source = source.replace("concurrency = 4", "")
    site["/"] = tagged(page("Shop", "sale", "all"))
    site["/sale"], site["/all"] = tagged(shelf({"A": 1})), tagged(shelf({"A": 1, "B": 2}))
    assert ((await crawler(source)).outcome, prices()) == ("ok", {"A": 1, "B": 2})
    site["/sale"] = tagged(shelf({}))
    assert ((await crawler(source)).found, changes()) == (2, [])
    site["/all"] = tagged(shelf({"A": 3}))
    assert ((await crawler(source)).found, changes()) == (1, [("A", "price", 1, 3), ("B", "removed")])


async def test_a_secret_in_an_address_is_sent_but_not_stored(site, crawler, workspace):
    secret = "k8Zq3vX1mN7pL4wR9tY2"
    (workspace.home / ".env").write_text(f"DOCS_TOKEN={secret}")
    site["/"], site["/a"] = tagged(page("Start", f"a?token={secret}")), tagged(page("A"))
    for _ in range(2):
        assert (await crawler(docs(site.url("/?token=${DOCS_TOKEN}")))).found == 2
    assert [hit.query for hit in site.hits_on("/a")] == [{"token": secret}] * 2
    links = [zlib.decompress(row.links) for row in SitePage.select() if row.links]
    assert secret not in str([*SitePage.select().dicts(), *links, *exported_records("news")])


@on_both
async def test_a_killed_crawl_goes_on_where_it_stopped(site, crawler, workspace):
    source = docs(site.url("/0"))
    write_source(workspace, source)
    for n in range(40):
        site[f"/{n}"] = page(n, *(f"/{m}" for m in (n + 1, n + 2) if m < 40))
    last, site["/20"], site["/21"] = (site.pages["/20"], site.pages["/21"]), site.hang, site.hang
    command = (sys.executable, "-m", "browser_crawler", "crawl", "news")
    process = await asyncio.create_subprocess_exec(*command, env=os.environ | {"BC_HOME": str(workspace.home)})
    try:
        while not site.hits_on("/21") and process.returncode is None:
            await asyncio.sleep(0.02)
    finally:
        process.kill()
        await process.wait()
    site["/20"], site["/21"] = last
    site.hits.clear()
    result = await crawler(source)
    assert (result.outcome, result.found, len(titles()), changes()) == ("ok", 40, 40, [])
    assert {f"/{n}" for n in range(20, 40)} <= set(asked(site)) <= {f"/{n}" for n in range(17, 40)}


async def test_a_notice_in_place_of_a_hub_removes_nothing_at_once(site, crawler):
    source = docs(site.url("/"), top='[changes]\nfields = ["title"]', fields=TEXT.replace("h1", "title"))
    site["/"], site["/hub"] = page("Start", "hub", "shell"), page("Hub", "a", "b", "c")
    site["/a"] = site["/b"] = site["/c"] = page("Leaf")
    site["/shell"] = "<title>App</title><div id=app></div>"
    result = await crawler(source)
    assert (result.found, "1 page gave no record" in result.message) == (5, True)
    site["/hub"] = page("Back soon")
    assert ((await crawler(source)).found, changes()) == (2, [])
    await crawler(source)
    assert told(site) == [(path, "removed") for path in ("/a", "/b", "/c")]


@pytest.mark.parametrize("start", ["/", "/map.txt"])
async def test_a_login_that_expires_on_the_way_is_renewed(site, crawler, start):
    sessions = []

    def sign_in(hit):
        if hit.method == "GET":
            return '<form method="post"><input id="user" name="user"><button>Go</button></form>'
        sessions.append(f"id={len(sessions)}")
        return Answer(status=303, headers={"Location": "/", "Set-Cookie": sessions[-1]})

    def private(title, *links):
        def answer(hit):
            if title == "B" and sessions == ["id=0"]:
                sessions[0] = "expired"
            is_member = hit.headers["Cookie"] in sessions
            return page(title, *links) + '<b class="me"></b>' if is_member else redirect("/signin")

        return answer

    site["/signin"], site["/map.txt"] = sign_in, "\n".join(site.url(path) for path in ("/", "/a", "/b"))
    site["/"], site["/a"], site["/b"] = private("Start", "a", "b"), private("A"), private("B")
    steps = '[{ fill = "#user", value = "me" }, { click = "button" }]'
    login = f'[login]\nurl = "{site.url("/signin")}"\ncheck = ".me"\nsteps = {steps}'
    result = await crawler(docs(site.url(start), 'follow = "a"' if start == "/" else 'format = "sitemap"', login))
    assert (result.outcome, titles(), len(sessions)) == ("ok", ["A", "B", "Start"], 2), result.message


async def test_each_value_of_a_variable_is_a_start_and_a_second_route_is_a_fallback(site, crawler):
    source = docs(site.url("/{book}/map.xml"), 'format = "sitemap"', '[vars]\nbook = ["one", "two"]')
    source += "[[routes]]" + docs(site.url("/{book}/")).partition("[[routes]]")[2]
    site["/one/"], site["/two/"], site["/two/a"] = page("One", "/three/"), page("Two", "a"), page("A")
    result = await crawler(source)
    assert (result.outcome, result.route, titles()) == ("ok", 2, ["A", "One", "Two"])
    result = await crawler(source.replace(', "two"', ""))
    assert (result.outcome, titles(), changes()) == ("ok", ["One"], [])


async def test_steps_run_on_the_first_page_only(site, crawler):
    site["/"] = page("Search") + '<form action="/found"><button>Go</button></form>'
    site["/found"], site["/a"] = page("Found", "a"), page("A")
    result = await crawler(docs(site.url("/"), 'follow = "a"\nsteps = [{ click = "button" }]', via="page"))
    assert (result.outcome, titles()) == ("ok", ["A", "Found"]), result.message


async def test_a_site_that_refuses_most_pages_is_blocked(site, crawler):
    site["/"], site["/a"] = page("Start", "a", "b"), Answer("No", 403)
    site["/b"] = site.pages["/a"]
    result = await crawler(docs(site.url("/")))
    assert (result.outcome, titles(), "2 pages were refused" in result.warning) == ("blocked", ["Start"], True)
    site["/b"] = page("B")
    assert ((await crawler(docs(site.url("/")))).outcome, changes()) == ("ok", [])
