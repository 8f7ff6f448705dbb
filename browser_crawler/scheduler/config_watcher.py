"""Noticing edits to bc.toml, .env and rules.toml, for a process that stays up."""

import logging

from browser_crawler.config.workspace import Workspace
from browser_crawler.scheduler.logs import explain, hide_secrets_of
from browser_crawler.scheduler.schedule import fingerprint, shared_files
from browser_crawler.store.database import database_url

log = logging.getLogger(__name__)


class ConfigWatcher:
    """Reloads a workspace's settings after their files have changed."""

    def __init__(self, workspace: Workspace) -> None:
        self._first = workspace
        self._fingerprints = self._read_fingerprints()

    def read_again(self) -> Workspace | None:
        """Return the workspace with its new settings, or None if nothing changed or the edit broke them."""
        before, self._fingerprints = self._fingerprints, self._read_fingerprints()
        if self._fingerprints == before:
            return None
        fresh = Workspace(self._first.home)
        try:
            hide_secrets_of(fresh)
            _ = fresh.settings
        except Exception as error:
            log.error("%s The settings from before this edit stay in use.", explain(error, "settings"))
            return None
        log.info("The settings have changed, and were read again.")
        if database_url(fresh) != database_url(self._first):
            log.warning("The change of database takes effect at the next start.")
        return fresh

    def _read_fingerprints(self) -> list[list[int]]:
        return [fingerprint(path) for path in shared_files(self._first)]
