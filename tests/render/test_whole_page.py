"""`render_all`, pictures of elements, and PDFs."""

import asyncio
import io
import re
from base64 import b64decode

from PIL import Image

from browser_crawler.render.picture_memory import PictureMemory
from tests import long_pages
from tests.long_pages import BLUE, GREEN, PANEL_COLUMN, RED, START, WHITE, add_green_image, column, lazy_column, striped

NEVER_SET = "<img style='height:700px;opacity:0'>"


def run(server, url, body):
    script = f"function main(splash, args) assert(splash:go(args.url)) {body} end"
    return server.post("execute", url=url, lua_source=script).json


def decoded(text):
    return Image.open(io.BytesIO(b64decode(text)))


def test_a_banner_keeps_its_height_and_lazy_images_are_loaded(server, site):
    add_green_image(site)
    site["/"] = long_pages.LAZY
    image = server.get("render.png", url=site.url(), render_all=1, wait=0.01).image
    assert column(image) == lazy_column(768)
    assert [run for run in column(image, 1000) if run[0] == BLUE] == [(BLUE, 50)]
    assert len(site.hits_on("/green.png")) == 5


def test_images_that_never_get_an_address_do_not_use_up_the_wait_for_lazy_ones(server, site):
    add_green_image(site)
    site["/"] = long_pages.LAZY.replace("<div style='height:2900px'>", "<div style='height:2900px'>" + NEVER_SET * 4)
    image = server.get("render.png", url=site.url(), render_all=1, wait=0.01, viewport="200x768").image
    assert column(image) == lazy_column(768)


def test_an_aborted_image_fails_for_the_page_and_leaves_white(server, site):
    aborted = "<img src=/a.png onload='document.title=`load`' onerror='document.title=`error`'>"
    svg = "<svg xmlns='http://www.w3.org/2000/svg'><rect width='100%25' height='100%25' fill='red'/></svg>"
    site["/"] = f'{START}{aborted}<img src="data:image/svg+xml,{svg}">'  # Sizeless, but not broken.
    script = """function main(splash, args)
        splash:on_request(function(request) if request.url:find('png') then request:abort() end end)
        assert(splash:go(args.url)) local before, png = splash:html(), splash:png()
        return {png=png, same=before == splash:html(), event=splash:evaljs('document.title')} end"""
    got = server.post("execute", url=site.url(), lua_source=script).json
    assert (got["event"], got["same"]) == ("error", True)
    assert sorted(decoded(got["png"]).convert("RGB").getcolors()) == [(10_000, RED), (1024 * 768 - 10_000, WHITE)]


def test_a_full_viewport_leaves_banners_their_height_until_it_is_resized(server, site):
    add_green_image(site)
    site["/"] = f"""{START}<style>html, body {{ height: 100% }}</style><div style="height:100%;background:blue"></div>
        <div style="min-height:100vh;background:red"></div><div style="height:9000px"></div>
        <img loading=lazy src=/green.png>"""
    body = """splash:set_viewport_full() local png = splash:png() splash:set_viewport_size(300, 200)
        return {png=png, height=splash:evaljs('document.documentElement.scrollHeight')}"""
    got = run(server, site.url(), body)
    assert column(decoded(got["png"])) == [(BLUE, 768), (RED, 768), (WHITE, 9000), (GREEN, 100)]
    assert got["height"] == 9500


def test_a_panel_is_expanded_for_the_picture_only_while_a_hook_sees_the_requests(server, site):
    add_green_image(site)
    site["/"] = long_pages.PANEL.replace("3000px", "9000px")
    got = run(
        server,
        site.url(),
        """local seen = 0 splash:on_request(function() seen = seen + 1 end)
        splash:runjs("document.querySelector('main').scrollTop = 70")
        local before, png = splash:html(), splash:png{render_all=true}
        return {png=png, before=before, after=splash:html(), seen=seen,
          top=splash:evaljs("document.querySelector('main').scrollTop")}""",
    )
    assert column(decoded(got["png"])) == [(colour, 9000 if n == 3000 else n) for colour, n in PANEL_COLUMN]
    assert (got["after"], got["top"], got["seen"]) == (got["before"], 70, 1)


def test_a_very_tall_page_is_whole_even_without_scripts(server, site):
    site["/"] = striped(60_000)
    script = """function main(splash, args) splash.js_enabled = false splash:set_viewport_size(100, 768)
        assert(splash:go(args.url)) return splash:png{render_all=true} end"""
    image = server.post("execute", url=site.url(), lua_source=script).image
    assert column(image) == [((n, 0, 99), 1000) for n in range(60)]


def test_a_header_says_that_the_page_was_cut(server, site):
    site["/"] = START + "<div style='height:65001px'></div>"
    got = server.get("render.png", url=site.url(), render_all=1, wait=0.01, viewport="50x30000", height=10)
    assert "50x65001 pixels" in got.headers["X-Picture-Warning"]


def test_a_padded_element_equals_the_crop_of_the_whole_picture(server, site):
    site["/"] = f"""{START}<body style="background:linear-gradient(red, blue)"><div style="height:1000px"></div>
        <p style="margin:0 40px;width:60px;height:20px;background:lime"></p><div style="height:10px"></div>"""
    got = run(
        server,
        site.url(),
        """local p = splash:select('p')
        return {whole=splash:png{render_all=true}, near=p:png{pad=5}, past=p:png{pad=50},
          far=p:png{pad={0,900,0,30}}}""",
    )
    whole = decoded(got["whole"])
    for name, box in {"near": (35, 995, 105, 1025), "past": (-10, 950, 150, 1070), "far": (40, 100, 100, 1050)}.items():
        assert decoded(got[name]).tobytes() == whole.crop(box).tobytes(), name


def test_pdf_as_on_the_screen_or_for_paper(server, site):
    site["/"] = f"{START}<style>@media print {{ div {{ display: none }} }}</style>a<div style='height:2000px'></div>"
    screen, paper = (server.get("render.pdf", url=site.url(), **more) for more in ({}, {"media": "print"}))
    assert screen.headers["Content-Type"] == "application/pdf"
    assert re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", screen.body) == [(b"768", b"576")] * 3
    assert re.findall(rb"/MediaBox \[0 0 (\d+)", paper.body) == [b"595"]
    assert server.get("render.pdf", url=site.url(), media="tv").refused["argument"] == "media"


async def test_large_pictures_take_turns_and_hold_up_no_smaller_ones():
    memory, running, together = PictureMemory(), [], []

    async def make(pixels):
        async with memory.reserve(pixels):
            running.append(pixels)
            together.append(sorted(running))
            for _ in range(20):
                await asyncio.sleep(0)
            running.remove(pixels)

    huge, medium, small = 60_000_000, 5_000_000, 800_000
    tasks = [asyncio.create_task(make(pixels)) for pixels in (huge, huge, small, *[medium] * 5, huge)]
    await asyncio.sleep(0)
    tasks.pop(1).cancel()
    await asyncio.gather(*tasks)
    assert max(each.count(huge) for each in together) == 1
    assert together[:5] == [[huge], [small, huge], *([small, *[medium] * n, huge] for n in (1, 2, 3))]
    assert max(each.count(medium) for each in together) == 3
