import logging
import subprocess
import sys

from browser_crawler.scheduler.logs import OLD_LOGS, RotatingFile, log_file, logging_to

WRITER = """
import logging, pathlib, sys
from browser_crawler.scheduler.logs import RotatingFile
handler = RotatingFile(pathlib.Path(sys.argv[1]), limit=1000)
print(flush=True)
input()
for n in range(200):
    handler.handle(logging.makeLogRecord({"msg": f"{sys.argv[2]} {n:07}"}))
"""


def test_two_processes_rotate_one_log_without_losing_a_line(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "bc.log", name], **pipes) for name in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate()
    files = list(tmp_path.glob("bc.log*"))
    assert [file.stat().st_size for file in files] == [1000] * 4
    assert len({line for file in files for line in file.read_text().splitlines()}) == 400


def test_only_the_newest_logs_are_kept(tmp_path):
    handler = RotatingFile(tmp_path / "bc.log", limit=1)
    for n in range(10):
        handler.handle(logging.makeLogRecord({"msg": n}))
    assert [int(file.read_text()) for file in sorted(tmp_path.glob("bc.log*"))] == list(range(9, 8 - OLD_LOGS, -1))


def test_secrets_and_the_text_of_a_crash_stay_out(workspace, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "from-the-shell")
    (workspace.home / ".env").write_text("PLAIN=from/the/file")
    log, call_log = logging.getLogger("browser_crawler.crawling.engine"), "cookie: session=private"
    with logging_to(workspace):
        log.warning("from-the-shell from%2Fthe%2Ffile socks5://me:pass@host 😀")
        log.debug("news crashed", exc_info=ExceptionGroup("both", [ValueError(call_log)]))
    logged = log_file(workspace).read_text("utf-8")
    assert "*** *** socks5://***@host 😀" in logged
    assert ("ValueError" in logged, "private" in logged) == (True, False)
