"""What Windows and macOS do differently, imitated here."""

import asyncio
import socket
import struct
import subprocess
import sys
import time
from asyncio.proactor_events import BaseProactorEventLoop
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from browser_crawler import eventloop, files
from browser_crawler.errors import CrawlerError
from browser_crawler.pipeline import dates
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.errors import ScriptError
from browser_crawler.render.lua import endpoints, processes
from browser_crawler.scheduler.system import launchd
from browser_crawler.scheduler.system.entry import ScheduleEntry

on_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix")


class PollingProactor:
    """Stands in for Windows' completion port under Python's own proactor loop. Its first `accept` meets a reset."""

    def __init__(self):
        self.waiting, self.resets = [], 1

    def set_loop(self, loop):
        self.loop = loop

    def _later(self, operation):
        self.waiting.append((future := self.loop.create_future(), operation))
        return future

    def select(self, timeout):
        time.sleep(0.001)
        for future, operation in self.waiting:
            try:
                future.done() or future.set_result(operation())
            except BlockingIOError:
                pass
            except OSError as error:
                future.set_exception(error)
        return []

    def accept(self, listener):
        def finish():
            if self.resets:
                self.resets -= 1
                error = OSError(22, "The specified network name is no longer available")
                error.winerror = 64
                raise error
            connection, address = listener.accept()
            connection.setblocking(False)
            return connection, address

        async def accept_coro():
            await future

        future = self._later(finish)
        self.loop.create_task(accept_coro())
        return future

    def recv(self, connection, size):
        return self._later(lambda: connection.recv(size))

    def recv_into(self, connection, buffer):
        return self._later(lambda: connection.recv_into(buffer))

    def close(self, *_):
        pass

    connect = _stop_serving = close


@on_unix
@pytest.mark.parametrize("mended", [False, True])
def test_resets_leave_the_windows_loop_listening_and_quiet(caplog, mended):
    loop = BaseProactorEventLoop(eventloop.tolerate_resets(PollingProactor()) if mended else PollingProactor())
    loop.set_exception_handler(eventloop.report_error)

    async def work():
        made, lost = loop.create_future(), loop.create_future()

        class Protocol(asyncio.Protocol):
            def connection_made(self, transport):
                made.set_result(transport.get_extra_info("socket"))

            def connection_lost(self, error):
                lost.set_result(error)

        listener = socket.create_server(("127.0.0.1", 0))
        server = await loop.create_server(Protocol, sock=listener)
        for _ in range(10):
            await asyncio.sleep(0)
        if listener.fileno() == -1:
            return "the listener was closed"
        with socket.create_connection(listener.getsockname()) as client:
            accepted = await made
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        assert isinstance(await lost, ConnectionResetError)
        server.close()
        return accepted.fileno()

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        assert runner.run(work()) == (-1 if mended else "the listener was closed")
    assert bool(caplog.records) != mended


@on_unix
@pytest.mark.parametrize(("limits", "raised"), [((256, 20_000), 10_240), ((256, 900), 900), ((15_000, 20_000), 15_000)])
def test_the_limit_of_open_files_is_raised_and_never_lowered(monkeypatch, limits, raised):
    now = [limits]
    monkeypatch.setattr("resource.getrlimit", lambda _: now[-1])
    monkeypatch.setattr("resource.setrlimit", lambda _, new: now.append(new))
    eventloop.run(asyncio.sleep(0))
    assert now[-1] == (raised, limits[1])


@pytest.mark.parametrize(
    ("platform", "refusals", "kept"), [("win32", 3, "new"), ("win32", 99, "old"), ("linux", 1, "old")]
)
def test_windows_waits_for_a_reader_before_replacing_a_file(monkeypatch, tmp_path, platform, refusals, kept):
    (page := tmp_path / "index.html").write_text("old")
    replace, left = Path.replace, list(range(refusals))

    def refuse(draft, target):
        if left:
            raise PermissionError(13, "Access is denied", str(left.pop()))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(files, "sleep", lambda _: None)
    if kept == "new":
        files.write_atomic(page, "new")
    else:
        with pytest.raises(PermissionError):
            files.write_atomic(page, "new")
    assert (page.read_text(), list(tmp_path.iterdir())) == (kept, [page])


@on_unix
@pytest.mark.parametrize(("answers", "loaded"), [([5] * 20 + [37, 0], True), ([125], False), ([5] * 30, False)])
def test_launchd_is_given_time_to_let_go_of_the_old_agent(monkeypatch, tmp_path, answers, loaded):
    def launchctl(*words):
        status = answers.pop(0) if words[1] == "bootstrap" else 0
        return subprocess.CompletedProcess(words, status, b"", b"Bootstrap failed")

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(launchd, "run_tool", launchctl)
    monkeypatch.setattr(launchd, "sleep", lambda _: None)
    entry = ScheduleEntry(tmp_path, Path(sys.executable), 5, {})
    if loaded:
        launchd.install(entry)
    else:
        with pytest.raises(CrawlerError, match="Bootstrap failed"):
            launchd.install(entry)
    assert not answers


async def test_without_lupa_only_scripts_fail_and_say_what_to_install(monkeypatch):
    monkeypatch.setattr(processes, "find_spec", lambda name: None)
    pool = processes.ProcessPool.__new__(processes.ProcessPool)
    pool.warm_up()  # As the server does when it starts.
    for check in endpoints.lua_endpoints(pool).values():
        with pytest.raises(ScriptError, match="pip install lupa"):
            check(Arguments.__new__(Arguments), None)


def test_a_chinese_date_format_is_accepted_where_strftime_refuses_chinese(monkeypatch):
    class OnWindows(datetime):
        def strftime(self, form):
            return super().strftime(form.encode("cp1252").decode())

    monkeypatch.setattr(dates, "datetime", OnWindows)
    assert dates.checked_format("%Y年%m月%d日") == "%Y年%m月%d日"
    with pytest.raises(ValueError, match="the day and the month"):
        dates.checked_format("%Y年")
