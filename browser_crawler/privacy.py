"""Opening a workspace's data so that other users can't read it, and so that what it already holds has no secret."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import write_atomic
from browser_crawler.redaction import Redactor, secrets_of, secrets_of_environment
from browser_crawler.store.database import database_url, erase_deleted, is_postgres, open_database, sqlite_path
from browser_crawler.store.outages import DatabaseAway
from browser_crawler.store.throttle import cache, cached


def open_privately(workspace: Workspace) -> None:
    if sys.platform != "win32":  # There, files inherit the access list of the user's own folder.
        _shut_out_others(workspace)
    is_new = not (is_postgres(database_url(workspace)) or sqlite_path(workspace).exists())
    open_database(workspace)
    # Loading every source is slow, and reading all the data is slower, so each is done only after a change.
    files = [workspace.home / ".env", workspace.settings_file, *sorted(workspace.sources.glob("*"))]
    edits = _key([(str(file), file.stat().st_mtime_ns) for file in files if file.is_file()])
    if not cached(edits):
        with suppress(OSError):  # The command itself reports a full disk. The next one tries again.
            if not is_new or any(_written_files(workspace)):
                _scrub(workspace)
            cache(edits, b"", utc_now())


def secrets_by_source(workspace: Workspace, *, logins: bool = True) -> dict[str | None, list[str]]:
    """Returns each source's secrets by its name. Under None are the secrets of all sources together."""
    from browser_crawler.browser.logins import load_login, login_values
    from browser_crawler.sources.catalog import load_source, source_files
    from browser_crawler.sources.secrets import secrets_of_source

    found: dict[str | None, list[str]] = {}
    for name in source_files(workspace):
        own = found[name] = secrets_of_environment(workspace.env)
        with suppress(UsageError):  # Its crawl reports the fault.
            own += secrets_of_source(load_source(workspace, name), workspace.env)
        with suppress(UsageError):
            if logins and (login := load_login(workspace.login_file(name))):
                own += secrets_of(login_values(login))
    return found | {None: sorted({secret for own in found.values() for secret in own})}


def _scrub(workspace: Workspace) -> None:
    from browser_crawler.store.scrubbing import scrub_rows

    # Without the cookies, which may change with each crawl. A crawl keeps those out itself.
    done = _key(secrets_by_source(workspace, logins=False)[None])
    if cached(done):
        return
    redactors = {name: Redactor(secrets) for name, secrets in secrets_by_source(workspace).items()}
    every = redactors[None]
    if every:
        scrub_rows(lambda source: redactors.get(source, every))
        for path in _written_files(workspace):
            text = path.read_bytes().decode(errors="surrogateescape")
            if (clean := every(text)) != text:
                write_atomic(path, clean.encode(errors="surrogateescape"), path.stat().st_mode & 0o777)
        with suppress(DatabaseAway):  # It needs room for a second copy, and must not stop a command that has none.
            erase_deleted()
    cache(done, b"", utc_now())


def _written_files(workspace: Workspace) -> Iterator[Path]:
    folders = (workspace.site, workspace.raw, workspace.failures, workspace.data / "status", workspace.data / "jobs")
    for folder in folders:
        for path in folder.rglob("*"):
            if path.suffix in (".html", ".xml", ".json", ".txt") and path.is_file() and not path.is_symlink():
                yield path


def _key(facts: object) -> str:
    return "scrubbed:" + sha256(json.dumps(facts).encode()).hexdigest()


def _shut_out_others(workspace: Workspace) -> None:
    """Keeps other users out of the data. data/ itself stays open, since a web server passes through it to the site."""
    private = []
    if not is_postgres(database_url(workspace)):
        database = sqlite_path(workspace)
        private = [Path(f"{database}{ending}") for ending in ("", "-wal", "-shm")]
    with suppress(OSError):
        workspace.raw.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):
        private += workspace.data.iterdir()
    copies = (target.folder for target in workspace.settings.publish.values() if target.folder)
    served = [folder.resolve() for folder in (workspace.site, *(workspace.home / copy for copy in copies))]
    for path in private:
        with suppress(OSError):  # It is gone, or another user's, or the disk is read-only.
            if path.stat().st_mode & 0o077 and not any(folder.is_relative_to(path.resolve()) for folder in served):
                for each in (*(path.glob("*.json") if path == workspace.raw else ()), path):
                    each.chmod(each.stat().st_mode & 0o700)
