"""Peak memory of `bc serve` while it captures a very tall page: `python bench/render_pictures.py [AT_ONCE]`."""

import asyncio
import re
import sys
import tempfile
from contextlib import suppress

import aiohttp
import psutil
from aiohttp import web

from browser_crawler.files import MEGABYTE

PAGE = "<!doctype html><body style=margin:0>" + "".join(
    f"<div style='height:1000px;background:rgb({n},0,99)'>{'Some words of text. ' * 200}</div>" for n in range(60)
)


def memory(server: psutil.Process) -> int:
    """Count a page that several processes share only once (PSS, which only Linux tells)."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


async def capture(origin: str, url: str) -> None:
    arguments = {"url": url, "render_all": "1", "wait": "0.1", "timeout": "280"}
    async with aiohttp.request("GET", f"{origin}render.png", params=arguments, raise_for_status=True) as reply:
        await reply.read()


async def main(at_once: int, home: str) -> None:
    async def answer(_: web.BaseRequest) -> web.Response:
        return web.Response(text=PAGE, content_type="text/html")

    site = web.ServerRunner(web.Server(answer))
    await site.setup()
    await web.TCPSite(site, "127.0.0.1", 0).start()
    flags = "--home", home, "--port=0", "--verbosity=0", "--allow-network=127.0.0.1/32", "--max-timeout=300"
    command = sys.executable, "-m", "browser_crawler", "serve", *flags
    server = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    try:
        assert server.stderr
        origin = re.findall(r"http://\S+", (await server.stderr.readline()).decode())[0]
        url, peak = f"http://127.0.0.1:{site.addresses[0][1]}/", 0
        work = asyncio.gather(*(capture(origin, url) for _ in range(at_once)))
        while not work.done():
            peak = max(peak, memory(psutil.Process(server.pid)))
            await asyncio.sleep(0.2)
        await work
        print(f"{at_once} at once: {peak // MEGABYTE} MB")
    finally:
        server.terminate()
        await server.communicate()
        await site.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 3, folder))
