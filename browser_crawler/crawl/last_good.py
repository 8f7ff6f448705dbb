"""What a route gave while it was sound, kept to set beside a later failure."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING

from browser_crawler.browser.evidence import screenshot
from browser_crawler.browser.identity import HEIGHT
from browser_crawler.clock import iso
from browser_crawler.crawl.attempt import Attempt
from browser_crawler.files import write_atomic
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import Route

if TYPE_CHECKING:
    from browser_crawler.crawl.context import CrawlContext

_RENEWED_AFTER_SECONDS = 24 * 3600
_TITLES, _TITLE_LETTERS = 6, 120


async def keep_last_good(visit: "CrawlContext", route: Route, attempt: Attempt, reading: ExtractResult) -> None:
    """Once a day: the selectors' counts and the first titles, and a tab's picture."""
    workspace, name = visit.engine.workspace, visit.source.name
    path = workspace.last_good_report(name, visit.route_number or 1)
    if _is_stale(path):
        titles = (record.get("title") or next(iter(record.values()), "") for record in reading.records[:_TITLES])
        report = {
            "time": iso(visit.engine.clock()),
            "count": len(reading.records),
            "titles": [visit.redact(str(title))[:_TITLE_LETTERS] for title in titles],
            "matches": {field: count["matches"] for field, count in reading.counts(route).items()},
        }
        write_atomic(path, json.dumps(report, ensure_ascii=False, indent=2) + "\n", mode=0o600)
    path = workspace.last_good_screenshot(name)
    if attempt.tab and _is_stale(path) and (picture := await screenshot(attempt.tab, HEIGHT)):
        write_atomic(path, picture, mode=0o600)


def _is_stale(path: Path) -> bool:
    return not path.exists() or time.time() - path.stat().st_mtime > _RENEWED_AFTER_SECONDS
