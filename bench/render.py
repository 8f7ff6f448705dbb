"""`bc serve` beside a bare Playwright loop: `python bench/render.py [--renders N]`. See docs/benchmarks.md.

Both load the same local page in the same Chromium, taking turns so that a busy moment slows both.
"""

import argparse
import asyncio
import io
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import aiohttp
import psutil
from aiohttp import web
from PIL import Image
from playwright.async_api import async_playwright

from browser_crawler.browser.find import find_chromium
from browser_crawler.files import MEGABYTE

Load = Callable[[], Awaitable[str]]

ROUNDS, PAGES_A_ROUND, AT_ONCE, IDLE_LOADS, PAUSE_SECONDS, CLIENTS = 3, 60, 8, 15, 0.7, 50
PAGE = "<!doctype html><title>List</title><link rel=stylesheet href=/a.css><ul></ul><script src=/a.js></script>"
SCRIPT = """for (let n = 0; n < 30; n++) document.querySelector("ul").insertAdjacentHTML(
    "beforeend", `<li><a href="/item/${n}">Item ${n}</a>${n < 10 ? `<img src="/i.png?${n}">` : ""}`)"""
DRAWN = "Item 29"


@asynccontextmanager
async def website() -> AsyncIterator[str]:
    picture = io.BytesIO()
    Image.new("RGB", (48, 48), "teal").save(picture, "PNG")
    files = {
        "/": (PAGE.encode(), "text/html"),
        "/a.css": (b"li { padding: 4px }", "text/css"),
        "/a.js": (SCRIPT.encode(), "text/javascript"),
        "/i.png": (picture.getvalue(), "image/png"),
    }

    async def answer(request: web.BaseRequest) -> web.Response:
        body, kind = files.get(request.path, (b"", "text/plain"))
        return web.Response(body=body, content_type=kind)

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}/"
    await runner.cleanup()


@asynccontextmanager
async def bare_loop(url: str) -> AsyncIterator[tuple[Load, str]]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium(None, headed=False))

        async def load() -> str:
            context = await browser.new_context()
            page = await context.new_page()
            await page.goto(url)
            html = await page.content()
            await context.close()
            return html

        yield load, browser.version


@asynccontextmanager
async def server(url: str) -> AsyncIterator[tuple[Load, psutil.Process, float]]:
    with tempfile.TemporaryDirectory() as home:
        flags = "--home", home, "--port=0", "--verbosity=0", "--allow-network=127.0.0.1/32"
        started = time.perf_counter()
        command = sys.executable, "-m", "browser_crawler", "serve", *flags
        process = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
        try:
            assert process.stderr
            origin = re.findall(r"http://\S+", (await process.stderr.readline()).decode())[0]
            opening = time.perf_counter() - started
            async with aiohttp.ClientSession() as client:

                async def load() -> str:
                    async with client.get(f"{origin}render.html", params={"url": url, "timeout": 90}) as reply:
                        return await reply.text()

                yield load, psutil.Process(process.pid), opening
        finally:
            process.terminate()
            print((await process.communicate())[1].decode(), end="", file=sys.stderr)


async def crowd(load: Load, pages: int, at_once: int) -> tuple[float, list[str]]:
    """Pages a second, and the replies that came out wrong."""
    turns, started = iter(range(pages)), time.perf_counter()

    errors = []

    async def client() -> None:
        for _ in turns:
            if DRAWN not in (reply := await load()):
                errors.append(reply)

    await asyncio.gather(*(client() for _ in range(at_once)))
    return pages / (time.perf_counter() - started), errors


async def rate(load: Load) -> float:
    await asyncio.sleep(PAUSE_SECONDS)
    speed, errors = await crowd(load, PAGES_A_ROUND, AT_ONCE)
    assert not errors, errors[0]
    return speed


async def idle_milliseconds(load: Load) -> float:
    await asyncio.sleep(PAUSE_SECONDS)
    speed, errors = await crowd(load, 1, 1)
    assert not errors, errors[0]
    return 1000 / speed


async def in_turns(measure: Callable[[Load], Awaitable[float]], times: int, *loads: Load) -> list[float]:
    rounds = [[await measure(load) for load in loads] for _ in range(times)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def megabytes(process: psutil.Process) -> float:
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            use = member.memory_info()
            total += use.rss - getattr(use, "shared", 0)
    return total / MEGABYTE


async def endurance(load: Load, process: psutil.Process, renders: int) -> str:
    samples: list[float] = []
    run = asyncio.create_task(crowd(load, renders, CLIENTS))
    while not (await asyncio.wait([run], timeout=1))[0]:
        samples.append(await asyncio.to_thread(megabytes, process))
    speed, errors = run.result()
    for start, count in Counter(reply[:120] for reply in errors).items():
        print(f"{count} times: {start}", file=sys.stderr)
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]
    memory = ", ".join(f"{statistics.median(quarter):.0f}" for quarter in quarters if quarter)
    return (
        f"| {renders:,} renders from {CLIENTS} clients | {len(errors)} errors, {speed:.1f} pages/s | | |\n"
        f"| Memory in each quarter of that run, MB | {memory} | | |"
    )


async def main(renders: int) -> None:
    async with website() as url, server(url) as (ours, process, opening):
        async with bare_loop(url) as (bare, version):
            for load in (ours, bare):
                await crowd(load, AT_ONCE, AT_ONCE)
            rates = await in_turns(rate, ROUNDS, ours, bare)
            times = await in_turns(idle_milliseconds, IDLE_LOADS, ours, bare)
        print(f"Chromium {version}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
        print("| | `bc serve` | Bare loop | Ratio |\n|---|---|---|---|")
        print(f"| Pages a second, {AT_ONCE} at once | {rates[0]:.1f} | {rates[1]:.1f} | {rates[0] / rates[1]:.2f} |")
        print(f"| One page when idle, ms | {times[0]:.0f} | {times[1]:.0f} | {times[0] / times[1]:.2f} |")
        print(f"| From start to an open port, s | {opening:.1f} | | |", flush=True)
        if renders:
            print(await endurance(ours, process, renders))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, default=2000, help="the length of the last run; 0 leaves it out")
    asyncio.run(main(parser.parse_args().renders))
