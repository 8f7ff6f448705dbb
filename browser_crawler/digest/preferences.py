"""What the reader wants more or less of: the sources' weights, and the favoured words."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.ranking import Preferences
from browser_crawler.errors import UsageError
from browser_crawler.pipeline.words import Words
from browser_crawler.sources.catalog import load_source, source_files


def preferences_of(workspace: Workspace) -> Preferences:
    return Preferences(_weights(workspace), Words(workspace.settings.digest.favour))


def _weights(workspace: Workspace) -> Callable[[str], float]:
    files = source_files(workspace)

    @cache
    def weight(source: str) -> float:
        # A crawl reports a file that can't be read. The digest still shows what the source found before.
        with suppress(UsageError):
            return load_source(workspace, source, files).weight if source in files else 1
        return 1

    return weight
