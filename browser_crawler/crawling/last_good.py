"""Keeps what a route gave while it was sound, to show beside a later failure."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from browser_crawler.browser.evidence import screenshot
from browser_crawler.browser.identity import HEIGHT
from browser_crawler.clock import Clock, iso
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.fetch import FetchedPage
from browser_crawler.files import write_atomic
from browser_crawler.redaction import Redactor
from browser_crawler.sources.format import Route

_RENEWED_AFTER_SECONDS = 24 * 3600
_TITLES, _TITLE_LETTERS = 6, 120


@dataclass(frozen=True)
class LastGood:
    source: str
    workspace: Workspace
    redact: Redactor
    clock: Clock

    async def keep(self, number: int, route: Route, page: FetchedPage) -> None:
        """Save the selectors' counts, the first titles and a tab's picture, once a day."""
        path, records = self.workspace.last_good_report(self.source, number), page.extracted.records
        if _is_stale(path):
            titles = (record.get("title") or next(iter(record.values()), "") for record in records[:_TITLES])
            report = {
                "time": iso(self.clock()),
                "count": len(records),
                "titles": [self.redact(str(title))[:_TITLE_LETTERS] for title in titles],
                "matches": {field: count["matches"] for field, count in page.extracted.counts(route).items()},
            }
            write_atomic(path, json.dumps(report, ensure_ascii=False, indent=2) + "\n", mode=0o600)
        path, tab = self.workspace.last_good_screenshot(self.source), page.attempt.tab
        if tab and _is_stale(path) and (picture := await screenshot(tab, HEIGHT)):
            write_atomic(path, picture, mode=0o600)


def _is_stale(path: Path) -> bool:
    return not path.exists() or time.time() - path.stat().st_mtime > _RENEWED_AFTER_SECONDS
