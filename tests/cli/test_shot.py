"""`bc shot`, the same from Python, and routes that keep pictures."""

import json
import stat
from datetime import timedelta

import pytest
from PIL import Image

import browser_crawler
from browser_crawler.clock import utc_now
from browser_crawler.errors import CrawlerError, Outcome, UsageError
from browser_crawler.model.replies import Reply
from browser_crawler.sources.diagnosis import diagnose_page
from browser_crawler.sources.format import Signs
from browser_crawler.status.evidence import prune_evidence
from tests import long_pages
from tests.command import bc
from tests.crawling import listing, route, write_source
from tests.long_pages import BLUE, GREEN, PANEL_COLUMN, RED, START, add_green_image, column, lazy_column, striped
from tests.proxies import HttpProxy
from tests.website import Answer, redirect


def test_the_command_saves_a_whole_page_and_a_refusal_leaves_it_alone(workspace, site, tmp_path):
    add_green_image(site)
    site["/"], file = long_pages.LAZY, tmp_path / "new" / "页面.PNG"
    done = bc(workspace, "shot", site.url().removeprefix("http://"), "-o", file, "--width", 400)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, str(file), "")
    with Image.open(file) as image:
        assert (image.width, column(image)) == (400, lazy_column(900))
    good, site["/"] = file.read_bytes(), Answer("<h1>Forbidden</h1>", 403)
    done = bc(workspace, "shot", site.url(), "-o", file)
    assert (done.returncode, file.read_bytes()) == (1, good)
    assert "blocked" in done.stderr
    assert "HTTP 403" in done.stderr


async def test_panels_elements_formats_and_the_limit(workspace, site, tmp_path):
    add_green_image(site)
    site["/panel"] = long_pages.PANEL
    site["/late"] = f"""{START}{striped(2000)}<script>setTimeout(() => document.body.insertAdjacentHTML("beforeend",
        `<div id=box style="width:80px;height:50px;overflow:auto"><div style="height:300px;background:red"></div>
        <img src=/green.png style=width:80px></div><div style="height:99px;background:blue"></div>`), 900)</script>"""
    site["/tall"] = START + "<div style='height:100px;background:blue'></div><div style='margin-top:70000px'>x</div>"
    async with browser_crawler.Crawler(workspace.home) as crawler:
        made = await crawler.shot(site.url("/panel"), tmp_path / "a.png")
        assert (column(Image.open(made.path)), made.warnings) == (PANEL_COLUMN, ())
        image = Image.open((await crawler.shot(site.url("/late"), tmp_path / "b.png", element="#box")).path)
        assert (image.width, column(image)) == (80, [(RED, 300), (GREEN, 100)])
        made = await crawler.shot(site.url("/panel"), tmp_path / "c.pdf")
        assert made.path.read_bytes().count(b"/MediaBox") == 4
        made = await crawler.shot(site.url("/tall"), tmp_path / "d.jpeg", width=200)
        with Image.open(made.path) as image:
            assert (image.format, image.size) == ("JPEG", (200, 65_000))
        assert "only the first 200x65000" in made.warnings[0]


async def test_a_source_lends_its_proxy_login_and_steps(workspace, site, tmp_path):
    member = f"""{START}<body style=background:red><a class=me></a>
        <button onclick="document.body.style.background = 'blue'">Go</button>"""
    site["/"] = lambda hit: member if "id=1" in hit.headers.get("Cookie", "") else "<p>Welcome, guest"
    cookie = {"name": "id", "value": "1", "domain": "127.0.0.1", "path": "/", "expires": -1}
    workspace.login_file("shop").parent.mkdir()
    workspace.login_file("shop").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    with HttpProxy() as proxy:
        proxy.write_profile(workspace, "way")
        steps = route(site.url(), 'steps = [{ click = "button" }]\nwait_for = ".me"')
        write_source(workspace, f'proxy = "way"\nlogin.check = ".me"\n{steps}', "shop")
        async with browser_crawler.Crawler(workspace.home) as crawler:
            plain = await crawler.shot(site.url(), tmp_path / "a.png", source="shop")
            stepped = await crawler.shot(None, tmp_path / "b.png", source="shop", steps=True)
            site["/"] = "<p>Welcome, guest"
            with pytest.raises(CrawlerError) as caught:
                await crawler.shot(site.url(), tmp_path / "c.png", source="shop")
        assert proxy.asked
    assert [column(Image.open(each.path), 500) for each in (plain, stepped)] == [[(RED, 900)], [(BLUE, 900)]]
    assert stat.S_IMODE(plain.path.stat().st_mode) == 0o600
    assert (caught.value.outcome, (tmp_path / "c.png").exists()) == (Outcome.LOGIN, False)


async def test_a_source_logs_in_by_itself_for_a_picture(workspace, site, tmp_path):
    member = f"{START}<body style=background:red><a class=me>Me</a>"
    site["/orders"] = site["/"] = lambda hit: member if "id=1" in hit.headers.get("Cookie", "") else redirect("/login")
    site["/login"] = "<form method=post action=/enter><input type=password name=word><button>Go</button></form>"
    site["/enter"] = Answer(status=302, headers={"Location": "/", "Set-Cookie": "id=1"})
    steps = [{"fill": "input", "value": "letmein"}, {"click": "button"}]
    source = {"name": "shop", "delay": 0, "login": {"url": site.url("/login"), "check": ".me", "steps": steps}}
    async with browser_crawler.Crawler(workspace.home) as crawler:
        made = await crawler.shot(site.url("/orders"), tmp_path / "a.png", source=source)
    assert (column(Image.open(made.path), 500), len(site.hits_on("/enter"))) == ([(RED, 900)], 1)


@pytest.mark.parametrize(
    ("url", "file", "options", "words"),
    [
        ("http://127.0.0.1/", "a.gif", {}, ".png, .jpg or .pdf"),
        ("file:///a.html", "a.png", {}, "http://"),
        (None, "a.png", {}, "address"),
        ("http://127.0.0.1/", "a.pdf", {"element": "p"}, "only as .png"),
        ("http://127.0.0.1/", "a.png", {"element": "p["}, "not a CSS selector"),
        ("http://127.0.0.1/", "a.png", {"width": 0}, "width"),
        ("http://127.0.0.1/", "a.png", {"wait": float("nan")}, "wait"),
        ("http://127.0.0.1/", "a.png", {"steps": True}, "source"),
    ],
)
def test_mistakes_are_refused(workspace, tmp_path, url, file, options, words):
    with pytest.raises(UsageError, match=words):
        browser_crawler.shot(url, tmp_path / file, workspace.home, **options)


@pytest.mark.parametrize(
    ("asked", "shown", "status", "html", "outcome"),
    [
        ("/a", "/a", 404, "Gone", Outcome.BROKEN),
        ("/a", "/a", 204, "", Outcome.BROKEN),
        ("/a", "/a", 500, "Oops", Outcome.UNREACHABLE),
        ("/a", "/a", 200, "<title>Just a moment...</title>", Outcome.BLOCKED),
        ("/a", "/a", 200, "<title>Access Denied, a memoir</title>" + "word " * 300, None),
        ("/a", "/a", 200, "<form><textarea></textarea><div class=g-recaptcha></div></form>", None),
        ("/a", "/login?next=/a", 200, "<input type=password>", Outcome.LOGIN),
        ("/login", "/login/", 200, "<input type=password>", None),
        ("/admin", "/admin", 200, "<input type=password>", None),
    ],
)
def test_what_counts_as_a_refusal(asked, shown, status, html, outcome):
    fault = diagnose_page(
        Reply.of_text(f"https://a.test{shown}", html, status, {}), f"https://a.test{asked}", Signs(), None
    )
    assert (fault and fault[0]) == outcome


async def test_a_route_keeps_a_private_picture_of_each_crawl_and_other_sources_load_no_images(crawler, workspace, site):
    add_green_image(site)
    site["/"] = listing(extra=f"{START}<img src=/green.png>")
    assert (await crawler(route(site.url()), "plain")).outcome is Outcome.OK
    assert site.hits_on("/green.png") == []
    for value in ("true", '"PDF"'):
        result = await crawler(route(site.url(), f"picture = {value}"))
        assert (result.outcome, result.found, result.warning) == (Outcome.OK, 3, None)
        crawler.ahead += timedelta(hours=1)
    png, pdf = sorted(workspace.pictures.iterdir())
    assert ((GREEN, 100) in column(Image.open(png)), pdf.read_bytes()[:4]) == (True, b"%PDF")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (png, png.parent)] == [0o600, 0o700]
    prune_evidence(workspace, utc_now() + timedelta(days=400))
    assert list(workspace.pictures.iterdir()) == [pdf]
    pdf.unlink()
    workspace.pictures.rmdir()
    workspace.pictures.write_text("in the way")
    result = await crawler(route(site.url(), "picture = true"))
    assert (result.outcome, result.found, "no picture was kept" in result.warning) == (Outcome.OK, 3, True)
    with pytest.raises(UsageError, match="picture: needs a tab"):
        write_source(workspace, route(site.url(), "picture = true", via="request"))


async def test_a_whole_site_keeps_a_picture_of_its_first_page(crawler, workspace, site):
    page = Answer(f"{START}<body style=background:red><h1>Home</h1><a href=/b>More</a>", headers={"ETag": '"1"'})
    site["/"] = lambda hit: Answer(status=304) if hit.headers.get("If-None-Match") else page
    site["/b"] = "<h1>Other</h1>"
    text = 'kind = "data"\n' + route(site.url(), 'follow = "a"\npicture = true', fields='fields = { title = "h1" }')
    assert [(await crawler(text)).found for _ in range(2)] == [2, 2]
    assert [column(Image.open(path), 900) for path in workspace.pictures.iterdir()] == [[(RED, 900)]] * 2
