"""A browser that hangs, and replies and messages of any size."""

import asyncio
import gzip
import json
import socket
import sys
from base64 import b64decode
from types import SimpleNamespace

import psutil
import pytest

from browser_crawler.browser import cdp
from browser_crawler.browser.devtools_pipe import pipe_request
from browser_crawler.files import MEGABYTE
from browser_crawler.render import browser_watch
from tests.command import bc_command
from tests.render.server import LOOPBACK, RenderServer, until
from tests.render.test_server import processes
from tests.website import Answer

_IMPATIENT = """
import runpy
from browser_crawler.render import browser_watch, tab_pool
browser_watch.IDLE_SECONDS, tab_pool.PING_SECONDS = 3, 1
runpy.run_module("browser_crawler", run_name="__main__")"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_browser_that_hangs_is_replaced(workspace, site, monkeypatch):
    def impatient(*arguments):
        python, _, _, *words = bc_command(*arguments)
        return [python, "-c", _IMPATIENT, *words]

    monkeypatch.setattr("tests.render.server.bc_command", impatient)
    site["/"] = "fine"
    with RenderServer(workspace, LOOPBACK, "--disable-lua") as server:
        assert "fine" in server.html(site.url()).text
        stopped = [
            process
            for process in processes(server, "--remote-debugging-pipe")
            if "--type=" not in str(process.cmdline())
        ]
        owners = [*stopped, *processes(server, "run-driver")]
        assert not any(link.status == "LISTEN" for owner in owners for link in owner.net_connections())
        for process in stopped:
            process.suspend()
        waiting = server.begin("GET", f"/render.html?url={site.url()}&timeout=90")
        assert "did not answer" in server.get("_ping").error(503, "BrowserUnavailable")
        assert "Send the request again" in server.finish(waiting).failure["text"]
        until(lambda: server.get("_ping").status == 200)
        assert "fine" in server.html(site.url()).text
        until(lambda: not any(old.is_running() and old.status() != psutil.STATUS_ZOMBIE for old in stopped))


def test_packed_replies_are_kept_up_to_a_limit(server, site):
    packed = {"Content-Encoding": "gzip"}
    site["/"] = Answer(gzip.compress("<p>中文".encode()), headers={**packed, "Set-Cookie": "a=1"})
    got = server.result(site.url(), har=1, response_body=1, html=1, script=1, js_source="document.cookie")
    response = got["har"]["log"]["entries"][0]["response"]
    assert (b64decode(response["content"]["text"]).decode(), got["script"]) == ("<p>中文", "a=1")
    assert "<p>中文" in got["html"]
    assert {"name": "Content-Encoding", "value": "gzip"} in response["headers"]
    site["/huge"] = Answer(gzip.compress(b" " * 100 * MEGABYTE, 1), headers=packed)
    for more in ({"har": 1, "response_body": 1}, {"baseurl": site.url()}):
        assert "limit" in server.post("render.json", url=site.url("/huge"), **more).failure["text"]
    assert server.get("_ping").status == 200


async def test_a_page_that_takes_too_much_memory_is_ended(monkeypatch):
    monkeypatch.setattr(browser_watch, "_LEAST_PAGE_MEGABYTES", 0)
    hold = "import sys; held = b'a' * int(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    small, large = [
        await asyncio.create_subprocess_exec(sys.executable, "-c", hold, str(size * MEGABYTE), **pipes)
        for size in (1, 100)
    ]
    await asyncio.gather(small.stdout.readline(), large.stdout.readline())

    async def send(method):
        return {"processInfo": [{"type": "renderer", "id": page.pid} for page in (small, large)]}

    watching = asyncio.create_task(browser_watch.watch(SimpleNamespace(lost=False), SimpleNamespace(send=send), 80))
    assert await large.wait() != 0
    watching.cancel()
    await small.communicate(b"\n")
    assert small.returncode == 0


async def test_a_message_that_is_too_large_fails_only_its_own_command(monkeypatch):
    monkeypatch.setattr(cdp, "MAX_COMMAND_BYTES", 1000)
    ours, theirs = socket.socketpair()
    closed = asyncio.Event()
    connection = cdp.BrowserConnection(await asyncio.open_connection(sock=ours, limit=1000), closed.set)
    reader, writer = await asyncio.open_connection(sock=theirs)

    async def echo(size):
        asking = asyncio.create_task(connection.send("Echo"))
        number = json.loads((await reader.readuntil(b"\0"))[:-1])["id"]
        writer.write(b'{"id":%d,"result":{"text":"%s"}}\0' % (number, b"a" * size))
        return (await asking)["text"]

    writer.write(b'the end of a message"}\0')
    for size in (1001, 500_000):
        with pytest.raises(cdp.MessageTooLarge):
            await echo(size)
    with pytest.raises(cdp.MessageTooLarge):
        await connection.send("Echo", text="a" * 1000)
    assert await echo(3) == "aaa"
    writer.close()
    await closed.wait()
    connection.close()


async def test_only_the_driver_gets_to_be_the_pipe():
    async with pipe_request() as request:
        port, secret = request.environment["BC_DEVTOOLS_PIPE"].split()
        for word in ("0" * len(secret), secret):
            assert not request.streams.done()
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(word.encode())
            if word == secret:
                (await request.streams)[1].close()
            assert await reader.read() == b""
            writer.close()
