"""The log of scheduled runs: on stderr, and in a file that rotates. Neither gets a secret."""

import asyncio
import logging
import os
import re
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, explain_expected
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase
from browser_crawler.invocation import respell
from browser_crawler.redaction import Redactor, secrets_of_environment, strip_credentials

LOG_BYTES = 2 * MEGABYTE
OLD_LOGS = 4
_ADDRESS = re.compile(r"(?<=://)\S+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")

log = logging.getLogger(__name__)
_redact = Redactor()


def log_file(workspace: Workspace) -> Path:
    return workspace.data / "logs" / "bc.log"


def last_line(workspace: Workspace) -> str | None:
    path = log_file(workspace)
    return path.read_text("utf-8", "replace").rstrip().rpartition("\n")[2] if path.is_file() else None


def hide_secrets_of(workspace: Workspace) -> None:
    """Keep the workspace's secrets out of the log. Earlier values stay hidden."""
    _redact.add(*secrets_of_environment(workspace.env, doubtful=True))


def explain(error: Exception, doing: str) -> str:
    """Describe an error in one line. An unexpected one also leaves its traceback in the log file."""
    if message := explain_expected(error):
        return _redact(message)
    log.debug("%s crashed", doing, exc_info=error)
    # Nobody has vetted this text, and a webhook's address is itself a secret.
    cause = _ADDRESS.sub("***", _redact(str(error)).partition("\n")[0])
    return Phrase("cause.internal_logged", kind=type(error).__name__, error=cause)


async def repeat(doing: str, step: Callable[[], Awaitable[None]], pause: float, pause_after_error: float) -> None:
    """Run `step` again and again until cancelled.

    An error is logged once and the step is tried again, since a full disk or a database outage may end.
    """
    logged = None
    while True:
        try:
            await step()
            logged = None
        except Exception as error:
            if repr(error) != logged:
                logged = repr(error)
                log.error("%s: %s", doing, explain(error, doing))
        await asyncio.sleep(pause if logged is None else pause_after_error)


@contextmanager
def logging_to(workspace: Workspace) -> Iterator[None]:
    """Send our log to stderr and to the workspace's log file for the length of the block."""
    with suppress(UsageError):  # The run meets a broken .env itself, and logs it.
        hide_secrets_of(workspace)
    file = RotatingFile(log_file(workspace))
    file.addFilter(lambda record: record.levelno >= logging.INFO or bool(record.exc_info))
    file.setFormatter(_Lines(tracebacks=True))
    handlers: list[logging.Handler] = [file]
    if sys.stderr:  # pythonw has none.
        handlers.append(console := logging.StreamHandler())
        console.setLevel(logging.INFO)
        console.setFormatter(_Lines(tracebacks=False))
    # Not the root logger: other libraries log addresses and replies as they are.
    ours, loop = logging.getLogger("browser_crawler"), logging.getLogger("asyncio")
    level = ours.level
    ours.setLevel(logging.DEBUG)
    for handler in handlers:
        ours.addHandler(handler)
        loop.addHandler(handler)
    try:
        yield
    finally:
        ours.setLevel(level)
        for handler in handlers:
            ours.removeHandler(handler)
            loop.removeHandler(handler)


class RotatingFile(logging.Handler):
    """Writes log lines to a file that several processes share, and rotates it.

    The file is open only while a line is written, and under a lock. The standard handler keeps its file open, so a
    second process goes on writing to the renamed one, or on Windows prevents the renaming.
    """

    def __init__(self, path: Path, limit: int = LOG_BYTES) -> None:
        super().__init__()
        self._path, self._limit = path, limit
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=10)

    def emit(self, record: logging.LogRecord) -> None:
        line = f"{self.format(record)}\n".encode(errors="replace")
        with suppress(OSError):  # A full disk must not stop the run whose housekeeping would free it.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock:
                with suppress(OSError):  # There is no log yet, or on Windows a viewer has it open.
                    if self._path.stat().st_size + len(line) > self._limit:
                        self._rotate()
                with open(self._path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.write(line)

    def _rotate(self) -> None:
        names = [self._path.with_name(f"{self._path.name}.{number}") for number in range(OLD_LOGS + 1)]
        self._path.replace(names[0])  # First, so that if it is refused no old log has been dropped.
        for number in reversed(range(OLD_LOGS)):
            if names[number].exists():
                names[number].replace(names[number + 1])


class _Lines(logging.Formatter):
    def __init__(self, *, tracebacks: bool) -> None:
        super().__init__()
        self._tracebacks = tracebacks

    def format(self, record: logging.LogRecord) -> str:
        # A message may quote a site, which must not forge a line or steer the terminal.
        message = _CONTROL.sub(" ", strip_credentials(_redact(respell(record.getMessage())), "***@"))
        text = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname:<7} {message}"
        error = record.exc_info[1] if self._tracebacks and record.exc_info else None
        return f"{text}\n{_frames(error)}" if error else text


def _frames(error: BaseException) -> str:
    """Format a traceback without the errors' own text: Playwright's lists a request's headers and cookies."""
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else filter(None, [error.__cause__])
    own = f"Traceback (most recent call last):\n{''.join(traceback.format_tb(error.__traceback__))}"
    return "\n".join([*map(_frames, inner), own + type(error).__name__])
