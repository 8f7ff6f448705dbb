"""Publishes the site to one target, and records which files there are ours."""

import re
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

from browser_crawler.config.addresses import expand_address
from browser_crawler.config.publish import Target
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, UsageError, suggest
from browser_crawler.publish.branch import Branch, split_login
from browser_crawler.publish.due import site_written, target_key
from browser_crawler.publish.folder import Folder
from browser_crawler.publish.programs import local_path, ssh_options
from browser_crawler.publish.rsync import RsyncServer
from browser_crawler.redaction import Redactor, secrets_of_address
from browser_crawler.store.deliveries import latest_finished_edition, publication_of


class TargetBackend(Protocol):
    label: str

    def clashes(self, names: Sequence[str]) -> list[str]:
        """Returns the files that are there already with other content than the site's."""

    def upload(self, names: Sequence[str]) -> int:
        """Uploads the files and returns how many changed."""


def target_names(workspace: Workspace, names: Sequence[str]) -> list[str]:
    """Returns the named targets, or all if none is named."""
    targets = workspace.settings.publish
    if not targets:
        raise UsageError(f'{workspace.settings_file} has no target. Add one: [publish.www] with folder = "/var/www/x".')
    for name in names:
        if name not in targets:
            raise UsageError(f"{workspace.settings_file} has no target {name!r}. {suggest(name, targets)}")
    return list(names or targets)


def publish(workspace: Workspace, name: str, now: datetime, *, replace: bool = False) -> str:
    """Publishes to one target and returns a line that says what was done.

    The caller holds the lock. `replace` overwrites files there that this workspace did not write.
    """
    target, redact = workspace.settings.publish[name], Redactor()
    # Read before the files, so that what is written meanwhile is published next time.
    edition, written = latest_finished_edition(), site_written(workspace)
    if not written:
        raise CrawlerError("There is no site to publish yet. Run `bc crawl` first.")
    record = publication_of(target_key(target))
    try:
        files, backend = site_files(workspace.site), _open_backend(workspace, target, redact)
        unowned = sorted(set(files) - set(record.files))
        if (clashes := backend.clashes(unowned)) and not replace:
            raise UsageError(
                f"{backend.label} already has {', '.join(clashes[:5])}, which this workspace did not write. "
                f"Choose another place, or overwrite with `bc publish {name} --replace`."
            )
        # Recorded first: an upload that breaks off leaves some of them behind. And a kill must lead to another try.
        record.files, record.edition, record.site_written = [*record.files, *unowned], None, 0
        record.save()
        changed = backend.upload(files)
    except (CrawlerError, OSError) as error:
        record.count_failure(now)
        record.save()
        cause = str(error)
        if isinstance(error, OSError):
            cause = f"{error.filename or 'writing'}: {error.strerror}. Check the path, its permissions and the disk."
        kind = UsageError if isinstance(error, UsageError) else CrawlerError
        raise kind(f"Publishing to {name} failed: {redact(cause)}") from None
    record.edition, record.site_written, record.failures, record.retry_at = edition, written, 0, None
    record.save()
    return f"{name}: {changed} of {len(files)} files changed in {backend.label}"


def site_files(site: Path) -> list[str]:
    """Lists the files to publish, with the pages that point at the others last.

    Dot-files are left out because they are drafts, and links because they could lead anywhere.
    """
    paths = (path for path in site.rglob("*") if path.is_file())
    names = [path.relative_to(site).as_posix() for path in paths]
    real = site.resolve()
    finished = [name for name in names if not re.search(r"(^|/)\.|\n", name) and (site / name).resolve() == real / name]
    return sorted(finished, key=lambda name: (name in ("archive.html", "index.html"), name))


def _open_backend(workspace: Workspace, target: Target, redact: Redactor) -> TargetBackend:
    try:
        address = expand_address(target.folder or target.rsync or target.git or "", workspace.env)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if target.folder:
        return Folder(workspace.site, local_path(workspace.home, address))
    ssh, deadline = ssh_options(workspace.home, target), time.monotonic() + target.timeout.total_seconds()
    if target.rsync:
        return RsyncServer(workspace.site, address, ssh, deadline)
    redact.add(split_login(address)[1] or "", *secrets_of_address(address[: address.rfind("@") + 1], doubtful=True))
    if not re.match(r"-|[^/\\]{2,}:", address):
        address = str(local_path(workspace.home, address))
    store = workspace.data / "publish" / f"{target_key(target)}.git"
    return Branch(workspace.site, store, address, target.branch, ssh, deadline)
