"""Prints what `bc add` and `bc repair` found, before they ask whether to write it."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from browser_crawler.crawling.observer import Observer
from browser_crawler.i18n import shown
from browser_crawler.model.items import clean_text
from browser_crawler.sources.records import Record
from browser_crawler.suggest.adding import SourceDraft
from browser_crawler.suggest.careers import CareersPage
from browser_crawler.suggest.repairing import RepairPlan, RouteDiagnosis

_SHOWN = 5
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Preview(Observer):
    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console(highlight=False)
        self._errors = console or Console(stderr=True, highlight=False)

    def progress(self, source: str, text: str) -> None:
        self._errors.out(clean_text(text), style="dim")

    def draft(self, draft: SourceDraft) -> None:
        ways = draft.analysis.ways
        self._records(ways[0].records, is_data=bool(draft.analysis.more))
        for number, way in enumerate(ways, 1):
            most = "up to " * bool(draft.analysis.more)
            pages = f" a page, {most}{way.keys['pages']} pages" if way.keys.get("pages", 1) > 1 else ""
            is_list = not draft.analysis.more or way.keys.keys() & {"items", "table"}
            count = f" ({len(way.records)} items{pages})" if is_list else ""
            self._console.out(f"Route {number}: {way.about}{count}", style="bold")
        for note in dict.fromkeys(draft.analysis.notes):
            self._console.out(clean_text(shown(note)), style="yellow")
        self._console.out()
        for line in draft.text.splitlines():
            self._console.out(f"  {line}".rstrip(), style="dim" if line.startswith("#") else None)
        self._console.out()

    def careers(self, page: CareersPage) -> None:
        if page.records:
            self._records(page.records)
        what = (
            f"The company {page.company.account} is on {page.board.title}."
            if page.company
            else "The site has JobPosting data."
        )
        self._console.out(clean_text(what), style="bold")
        if page.note:
            self._console.out(clean_text(shown(page.note)), style="yellow")

    def repair(self, repair: RepairPlan) -> None:
        shown: list[list[Record]] = []
        for finding in repair.findings:
            self._console.out(f"Route {finding.number}, read from {finding.origin}", style="bold")
            if (
                finding.repair.changes
                and (records := finding.repair.records)
                and _links(records) not in map(_links, shown)
            ):
                self._records(records)
                shown.append(records)
            self._finding(finding)
        for line in repair.diff:
            self._console.out(line, style=_DIFF_STYLES.get(line[:1]))

    def _finding(self, finding: RouteDiagnosis) -> None:
        repair = finding.repair
        if finding.trouble:
            self._errors.out(clean_text(shown(finding.trouble)), style="red")
            return
        if repair.changes:
            by = f"{repair.recognised} stored items" if repair.recognised else "its layout: no stored item is in it"
            self._console.out(f"The list of {len(repair.records)} items was recognised by {by}.")
        else:
            self._console.out("Its selectors work.")
        if repair.lost:
            self._console.out(f"Nothing was found for: {', '.join(repair.lost)}.", style="yellow")
        if repair.changes and repair.renewed:
            warning = f"The page no longer shows the ids of {repair.renewed} stored items, which will be new once more."
            self._console.out(shown(warning), style="yellow")
        self._console.out()

    def _records(self, records: Sequence[Record], *, is_data: bool = False) -> None:
        table = Table.grid(padding=(0, 1))
        table.add_column(justify="right", style="dim")
        table.add_column(no_wrap=True, overflow="ellipsis", max_width=max(20, self._console.width - 5))
        for number, record in enumerate(records[:_SHOWN], 1):
            if is_data or not all(isinstance(record.get(name), str) for name in ("title", "url")):
                table.add_row(f"{number}.", Text(clean_text(" · ".join(f"{n} {v}" for n, v in record.items()))))
                continue
            table.add_row(f"{number}.", Text(record["title"], style="bold"))
            table.add_row("", Text(record["url"], style="cyan"))
            facts = [
                f"{name} {record[name]}" for name in ("score", "comments", "author", "published") if name in record
            ]
            for line in filter(None, (" · ".join(facts), record.get("summary"))):
                table.add_row("", Text(line, style="dim"))
        if len(records) > _SHOWN:
            table.add_row("", f"and {len(records) - _SHOWN} more")
        self._console.print("", table, "")


def _links(records: Sequence[Record]) -> list[str]:
    return [str(record.get("url", record)) for record in records]
