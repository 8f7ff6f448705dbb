"""Runs git, rsync and ssh so that they never wait for an answer."""

import os
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from browser_crawler.config.publish import Target
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.model.items import clean_text

_ADVICE = {
    "Host key verification failed": "Connect once with ssh yourself, to check the server's key and accept it.",
    "Permission denied (": "Set `key` to a key without a passphrase that the server accepts.",
    "could not read Username": "Put a token in the address, as in https://x-access-token:${TOKEN}@host/repository.git.",
}


class ProgramFailed(CrawlerError):
    """Raised when a program ran and reported a failure."""


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    env: Mapping[str, str]
    deadline: float  # By time.monotonic(), for all its runs together.

    def __call__(self, *arguments: str, feed: str = "") -> str:
        """Runs the program and returns its output."""
        # Files rather than pipes, which an ssh master left in the background would keep open.
        with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
            given.write(feed.encode(errors="surrogateescape"))
            given.seek(0)
            try:
                process = subprocess.Popen(
                    [self.name, *arguments],
                    cwd=self.folder,
                    env={**self.env, "LC_MESSAGES": "C", "LANGUAGE": "en"},
                    stdin=given,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,  # No terminal, so nothing can ask for a password.
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except FileNotFoundError:
                raise UsageError(f"{self.name} is not on the PATH. Install it.") from None
            try:
                status = process.wait(max(0, self.deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                raise CrawlerError(f"{self.name} ran out of time. Check the network, or raise `timeout`.") from None
            finally:
                _end(process)
            output.seek(0)
            errors.seek(0)
            if status:
                raise ProgramFailed(self._complaint(errors.read().decode(errors="replace"), status))
            return output.read().decode(errors="surrogateescape")

    def _complaint(self, errors: str, status: int) -> str:
        lines = [clean_text(line) for line in errors.splitlines() if line.strip("@ ") and not line.startswith("hint:")]
        advice = next((step for sign, step in _ADVICE.items() if sign in errors), "Check the target's settings.")
        return f"{self.name} said: {' '.join(lines[:4]).rstrip('.') or f'exit status {status}'}. {advice}"


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
        process.wait()


def local_path(home: Path, written: str) -> Path:
    """Resolves a path in bc.toml from the workspace, wherever the scheduler starts us."""
    return home / os.path.expanduser(written)  # noqa: PTH111 (Path's own raises for ~ and an unknown name)


def ssh_options(home: Path, target: Target) -> list[str]:
    """Returns ssh's options. Host key checking stays as the user has it; batch mode refuses an unknown host."""
    options = ["-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=15"]
    if target.port:
        options.append(f"-oPort={target.port}")
    if target.key:
        options += [f"-oIdentityFile={_ssh_file(home, target.key)}", "-oIdentitiesOnly=yes"]
    if target.known_hosts:
        options.append(f"-oUserKnownHostsFile={_ssh_file(home, target.known_hosts)}")
    return options


def _ssh_file(home: Path, written: str) -> str:
    if not (path := local_path(home, written)).is_file():
        raise UsageError(f"{path} is not a file. Correct `key` or `known_hosts`.")
    return '"' + path.as_posix().replace("%", "%%").replace('"', '\\"') + '"'
