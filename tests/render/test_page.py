"""The page at `/`, as a person uses it in Chromium."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from browser_crawler.browser.find import find_chromium
from tests.proxies import closed_port
from tests.render.server import LOOPBACK, RenderServer
from tests.website import Answer

pytestmark = pytest.mark.asyncio(loop_scope="module")

DRAWN = """<link rel=stylesheet href=a.css><body><script>setTimeout(() => document.body.innerHTML =
  '<a href=/a>One</a><form action=/found><input name=q></form>', 300)</script>"""


def main(body):
    return f"function main(splash, args)\n  {body}\nend"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=find_chromium(None, headed=False))
        yield chromium
        await chromium.close()


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser, server):
    login = {"username": "o'me", "password": "secret"}
    async with await browser.new_context(http_credentials=login, permissions=["clipboard-read"]) as context:
        page, errors = await context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        await page.goto(server.origin)
        yield page
        assert not errors


async def start(page, **fields):
    for name, value in {"wait": 0, **fields}.items():
        await page.fill(f"[name={name}]", str(value))
    await page.click("#go")


async def run(page, **fields):
    await start(page, **fields)
    await page.wait_for_selector("#cancel", state="hidden", timeout=60_000)
    return await page.text_content("#status")


async def times_out(page, words, **fields):
    """Allows more time on each try, because a busy machine may run out of it at an earlier step."""
    for seconds in (0.7, 2, 6, 20):
        if words in await run(page, timeout=seconds, **fields):
            return True
    return False


async def tabs(page):
    return ",".join(await page.locator("[role=tab]:visible").all_text_contents())


async def download(page, button="#download"):
    async with page.expect_download() as started:
        await page.click(button)
    file = await started.value
    return file.suggested_filename, Path(await file.path()).read_bytes()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_the_copied_command_repeats_the_call_and_parts_are_downloaded(page, workspace, site, tmp_path):
    site["/"] = "<title>It's</title><p>one"
    with RenderServer(workspace, LOOPBACK, "--auth=o'me:secret") as server:
        await page.goto(server.origin)
        assert (await run(page, url=site.url("/?a='&b=$c"))).startswith("It's · ")
        name, picture = await download(page)
        assert (name, picture[1:4]) == ("page.png", b"PNG")
        assert (await download(page, "#pdf"))[1].startswith(b"%PDF")
        await page.click("[aria-controls=requests]")
        assert len(json.loads((await download(page))[1])["log"]["entries"]) == 1
        await page.click("[aria-controls=html]")
        assert b"<p>one" in (await download(page))[1]
        await page.click("[aria-controls=command]")
        await page.click("#copy")
        command = await page.evaluate("navigator.clipboard.readText()")
        assert "secret" not in command
        # With no terminal, curl reads the password from its input.
        subprocess.run(command, shell=True, cwd=tmp_path, input=b"secret\n", start_new_session=True, check=True)
    result = json.loads((tmp_path / "result.json").read_text("utf-8"))
    assert {"png", "har", "html"} <= set(result)
    assert site.hits_on("/")[-1].query == {"a": "'", "b": "$c"}


async def test_failures_are_told_in_words(page, site):
    site["/"], site["/broken"], site["/slow"], site["/blank"] = "<p>one", Answer("<p>oops", 500), site.hang, "<div>"
    dead = f"http://127.0.0.1:{closed_port()}/"
    words = (await run(page, url=dead)).partition(": ")[2]
    assert "refused" in words
    assert (await run(page, url=site.url("/broken"))).startswith("The site answered 500")
    await expect(page.locator("#status.failed")).to_be_visible()
    assert "no text or pictures" in await run(page, url=site.url("/blank"))
    assert await run(page, url=" ") == "Enter an address."
    assert await tabs(page) == ""
    assert (await run(page, url=site.url(), timeout=9999)).startswith("Time-out, seconds: ")
    assert await times_out(page, "waiting for the site", url=site.url("/slow"))
    assert await times_out(page, "waiting for the selector #价格.", url=site.url(), wait_for="#价格")
    await page.click("text=Whole page >> nth=1")
    assert await times_out(page, "waiting for the selector #价格.")
    assert words in await run(page, url=dead, timeout="")
    assert "The site answered 500" in await run(page, url=site.url("/broken"))
    assert await run(page, lua_source=main('error("<b>")')) == 'Line 2: <b>\nerror("<b>")'
    assert await page.evaluate("document.activeElement.id") == "go"


@pytest.mark.parametrize("focus", ["#script", "[name=url]"])
async def test_a_newer_run_or_cancel_ends_the_older(page, site, focus):
    site["/"], site["/slow"] = "<title>New</title>new", site.hang
    await start(page, url=site.url("/slow"))
    await page.fill("[name=url]", site.url())
    async with page.expect_event("requestfailed"):
        await page.press(focus, "Control+Enter")
    await expect(page.locator("#status")).to_contain_text("New · ", timeout=60_000)
    await start(page, url=site.url("/slow"))
    async with page.expect_event("requestfailed"):
        await page.click("#cancel")
    assert await page.text_content("#status") == "Cancelled."


async def test_scripts_outlast_examples_reloads_and_links(page, server):
    await page.fill("[name=url]", "typed")
    await page.fill("#script", "-- mine")
    await page.click("text=List the links")
    await page.fill("#script", "-- edited")
    await page.reload()
    assert [await page.input_value(field) for field in ("[name=url]", "#script")] == ["typed", "-- edited"]
    await page.goto(f"{server.origin}/?lua_source=linked")
    assert await page.input_value("#script") == "linked"
    await page.click("text=My script")
    assert await page.input_value("#script") == "-- mine"
    later = await page.context.new_page()
    await later.goto(server.origin)
    assert await later.input_value("#script") == "-- mine"


async def test_the_examples_wait_for_a_drawn_page(page, site):
    site["/"], site["/found"] = DRAWN, "found"
    for name, shown, panel, text in [
        ("Whole page", "Screenshot,Requests,HTML,curl", "#html", "</form></body>"),
        ("List the links", "Result,curl", "#value", '"One"'),
        ("Scroll to the end", "Result,Screenshot,HTML,curl", "#html", "</form></body>"),
        ("Search a site", "Result,Screenshot,curl", "#value", "/found?q=lua"),
        ("Block style sheets", "Screenshot,Requests,curl", "tr.unfinished", "blocked"),
    ]:
        await page.click(f".examples >> text={name}")
        status = await run(page, url=site.url())
        assert await tabs(page) == shown, status
        assert text in await page.text_content(panel)
    await run(page, lua_source=main("return {shots={before=splash:png()}, after=splash:jpeg(), html=5}"))
    assert await page.evaluate("Promise.all([...document.images].map(i => i.decode().then(() => 1)))") == [1, 1]
    assert json.loads(await page.text_content("#value")) == {
        "shots": {"before": "(a picture: see Screenshot)"},
        "html": 5,
    }


async def test_the_waterfall_on_a_phone(page, site):
    folder = "/a/long/folder/that/all/of/the/addresses/have/in/common"
    site["/"] = f"""<img src={folder}/missing.png>
      <script>fetch('{folder}/slow');
      new Worker('{folder}/worker.js').onmessage = () => document.body.id = 'on'</script>"""
    site[f"{folder}/slow"] = site.hang
    site[f"{folder}/worker.js"] = Answer("postMessage(1)", headers={"Content-Type": "text/javascript"})
    await page.set_viewport_size({"width": 360, "height": 700})
    await run(page, url=site.url(), wait_for="#on")
    await page.click("[aria-controls=requests]")
    assert await page.locator("tr.failed b").all_text_contents() == ["missing.png"]
    assert "slow" in await page.locator("tr.unfinished b").all_text_contents()
    fits = "[document.documentElement, ...document.querySelectorAll('td')].every(e => e.scrollWidth <= e.clientWidth)"
    assert await page.evaluate(fits)


async def test_another_site_may_link_to_the_page_but_not_start_a_render(page, server, site):
    target = site.url("/target")
    site["/"] = "".join(f"<a href='{server.origin}/{path}?url={target}'>link</a>" for path in ("", "info"))
    for number, status in ((1, 403), (0, 200)):
        await page.goto(f"http://localhost:{site.port}/")
        async with page.expect_navigation() as navigation:
            await page.locator("a").nth(number).click()
        assert (await navigation.value).status == status
    await expect(page.locator("[name=url]")).to_have_value(target)
    assert (await page.text_content("#status")).startswith("Enter an address to see")
    assert not site.hits_on("/target")
