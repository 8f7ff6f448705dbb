"""Publishes to a server, by rsync over SSH."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from browser_crawler.errors import UsageError
from browser_crawler.publish.programs import Program

_ADDRESS = re.compile(r"(?P<host>(?:\w[\w.@+-]*@)?(?:\w[\w.-]*|\[[\da-fA-F:]+\])):(?!:|//)(?P<path>.+)")
_READABLE = "--perms", "--chmod=Du=rwx,Dgo=rx,Fu=rw,Fgo=r"


class RsyncServer:
    def __init__(self, site: Path, address: str, ssh_options: Sequence[str], deadline: float) -> None:
        if not (found := _ADDRESS.fullmatch(address)):
            raise UsageError('rsync should be written "user@host:/path", with any port in `port`.')
        self.label, self._missing = address, False
        path = re.sub(r"^~(/|$)", "./", found["path"]).rstrip("/")
        # Versions differ in whether they protect a path from the remote shell. Tell all not to, and do it here.
        self._rsync = Program("rsync", site, {**os.environ, "RSYNC_OLD_ARGS": "1"}, deadline)
        escaped = re.sub(r"[^\w/.~\x80-\U0010ffff-]", r"\\\g<0>", f"./{path}" if path.startswith("-") else path)
        self._address = f"{found['host']}:{escaped}/"
        # rsync splits this itself, and reads a doubled quote as a quote.
        self._ssh = " ".join("'" + word.replace("'", "''") + "'" for word in ("ssh", *ssh_options))

    def clashes(self, names: Sequence[str]) -> list[str]:
        if not names:
            return []
        output = self._run(names, "--dry-run", "--verbose")
        self._missing = "created directory" in output
        return [name for change, name in _transfers(output) if "+++" not in change]

    def upload(self, names: Sequence[str]) -> int:
        if self._missing:  # The folder's own mode is set only if it is we who make it.
            self._run(["."], *_READABLE, "--exclude=*")
        return len(_transfers(self._run(names, *_READABLE, "--delay-updates")))

    def _run(self, names: Sequence[str], *options: str) -> str:
        always = "--files-from=-", "--from0", "--checksum", "--compress", "--8-bit-output", "--out-format=%i %n"
        listed = "".join(f"/{name}\0" for name in names)  # The slash keeps #name from being read as a comment.
        return self._rsync(*always, *options, "-e", self._ssh, "--", "./", self._address, feed=listed)


def _transfers(output: str) -> list[tuple[str, str]]:
    return re.findall(r"^([<>]f\S+) +(.+)$", output, re.MULTILINE)
