"""Publishes to a git branch, as one commit on top of what is there, made in a bare repository of our own."""

import os
import re
import shlex
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from browser_crawler.errors import UsageError
from browser_crawler.publish.programs import Program, ProgramFailed

_TRIES = 3
_TOKEN_LENGTH = 20  # A user name this long, with no password, is a token.
# What `git rev-parse --local-env-vars` lists, as a hook or an alias would pass them on, and the tracing of secrets.
_NOT_OURS = re.compile(
    r"GIT_(DIR|\w*WORK_TREE|INDEX_FILE|\w*OBJECT\w*|COMMON_DIR|NAMESPACE|PREFIX|\w+_FILE|CONFIG|TRACE\w*|CURL_VERBOSE)"
)


def split_login(address: str) -> tuple[str, str | None]:
    """Returns the address without its login, and that `user:password` in Base64 if it had one."""
    found = re.fullmatch(r"(https?://)([^/]*)@(.*)", address, re.IGNORECASE)
    if not found or (":" not in found[2] and len(found[2]) < _TOKEN_LENGTH):
        return address, None
    user, _, password = found[2].partition(":")
    return found[1] + found[3], b64encode(unquote(f"{user}:{password}").encode()).decode()


class Branch:
    def __init__(
        self, site: Path, store: Path, address: str, branch: str, ssh_options: Sequence[str], deadline: float
    ) -> None:
        if address.startswith("-"):
            raise UsageError("git should be a repository's address or path.")
        self._address, login = split_login(address)
        self._store, self._ref, self.label = store, f"refs/heads/{branch}", f"{self._address} ({branch})"
        env = {name: value for name, value in os.environ.items() if not _NOT_OURS.fullmatch(name)}
        env |= {"GIT_DIR": str(store), "GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "browser-crawler", f"GIT_{role}_EMAIL": "browser-crawler@localhost"}
        config = {"gc.autoDetach": "false", "maintenance.autoDetach": "false", "core.hooksPath": str(store / "none")}
        if login:
            # In the environment a token is on no command line, in no file and out of any credential helper's reach.
            config |= {f"http.{self._address}.extraHeader": f"Authorization: Basic {login}", "credential.helper": ""}
        for number, (key, value) in enumerate(config.items(), int(env.get("GIT_CONFIG_COUNT") or 0)):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            env["GIT_CONFIG_COUNT"] = str(number + 1)
        git = Program("git", site, env, deadline)
        store.mkdir(parents=True, exist_ok=True)
        for stale in store.rglob("*.lock"):  # Left by a run that was killed: only one publishes at a time.
            stale.unlink()
        git("init", "--quiet", "--bare", "--template=")
        ssh = env.get("GIT_SSH_COMMAND") or git("config", "--default", "ssh", "core.sshCommand").strip()
        self._git = replace(git, env=env | {"GIT_SSH_COMMAND": f"{ssh} {shlex.join(ssh_options)}"})
        self._tip = self._fetch()

    def clashes(self, names: Sequence[str]) -> list[str]:
        there = self._files()
        return [name for name, blob in self._blobs(names).items() if there.get(name, blob) != blob]

    def upload(self, names: Sequence[str]) -> int:
        blobs = self._blobs(names)
        for _ in range(_TRIES - 1):
            try:
                return self._commit(blobs)
            except ProgramFailed:
                # If somebody else pushed meanwhile, build on theirs.
                before, self._tip = self._tip, self._fetch()
                if self._tip == before:
                    raise
        return self._commit(blobs)

    def _commit(self, blobs: dict[str, str]) -> int:
        there = self._files()
        changed = {name: blob for name, blob in blobs.items() if there.get(name) != blob}
        if ".nojekyll" not in there:  # GitHub Pages then serves the files as they are.
            changed[".nojekyll"] = self._git("hash-object", "-w", "--stdin").strip()
        if changed:
            self._git("read-tree", self._tip or "--empty")
            entries = "".join(f"100644 {blob}\t{name}\0" for name, blob in changed.items())
            self._git("update-index", "-z", "--index-info", feed=entries)
            tree, parent = self._git("write-tree").strip(), ["-p", self._tip] if self._tip else []
            commit = self._git("commit-tree", "--no-gpg-sign", *parent, "-m", "Publish the digest", tree).strip()
            self._git("push", "--quiet", "--no-signed", "--", self._address, f"{commit}:{self._ref}")
            self._git("update-ref", "refs/published", commit)
        return len(changed.keys() & blobs.keys())

    def _fetch(self) -> str | None:
        """Fetches the branch and returns its latest commit, or None if there is no such branch yet."""
        if self._ref not in self._git("ls-remote", "--", self._address, self._ref).split():
            return None
        self._git("fetch", "--quiet", "--no-tags", "--", self._address, f"+{self._ref}:refs/published")
        return self._git("rev-parse", "refs/published").strip()

    def _files(self) -> dict[str, str]:
        listing = self._git("ls-tree", "-r", "-t", "-z", self._tip) if self._tip else ""
        return {name: blob for blob, name in re.findall(r"(\w+)\t([^\0]+)\0", listing)}

    def _blobs(self, names: Sequence[str]) -> dict[str, str]:
        paths = "".join(f"./{name}\n" for name in names)
        hashes = self._git("hash-object", "-w", "--no-filters", "--stdin-paths", feed=paths)
        return dict(zip(names, hashes.split(), strict=True))
