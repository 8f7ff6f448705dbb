"""Publishes to a folder of this machine."""

import os
from collections.abc import Sequence
from pathlib import Path

from browser_crawler.errors import UsageError
from browser_crawler.files import write_atomic


class Folder:
    def __init__(self, site: Path, folder: Path) -> None:
        if folder.resolve().is_relative_to(site.resolve()):
            raise UsageError(f"{folder} is in the site itself. Name a folder outside {site}.")
        self._site, self._folder, self.label = site, folder, str(folder)

    def clashes(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if os.path.lexists(self._folder / name) and not self._same(name)]

    def upload(self, names: Sequence[str]) -> int:
        changed = [name for name in names if not self._same(name)]
        for name in changed:
            path = self._folder / name
            # The web server is another user, whatever our umask says.
            for folder in reversed([each for each in path.parents if not each.exists()]):
                folder.mkdir()
                folder.chmod(0o755)
            write_atomic(path, (self._site / name).read_bytes())
            path.chmod(0o644)
        return len(changed)

    def _same(self, name: str) -> bool:
        there = self._folder / name
        return there.is_file() and there.read_bytes() == (self._site / name).read_bytes()
