"""A crawl on the terminal: live progress on stderr, then a table of outcomes."""

import time
from collections.abc import Sequence

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from browser_crawler.crawling.observer import Observer
from browser_crawler.errors import Outcome
from browser_crawler.i18n import shown
from browser_crawler.model.items import clean_text
from browser_crawler.model.results import Result

_COLOURS = {Outcome.OK: "green", Outcome.SKIPPED: "yellow"}
_LOG_SECONDS = 5


class Progress(Observer):
    """Shows one line for each running source on a terminal. In a log, it prints one as each source ends.

    A log also gets a line now and then from the crawl of a whole site, which may take hours.
    """

    def __init__(self, total: int) -> None:
        self.console = Console(stderr=True, highlight=False)
        self._total, self._done = total, 0
        self._doing: dict[str, str] = {}
        self._printed: dict[str, float] = {}
        self.live = Live(console=self.console, get_renderable=self._lines, transient=True, redirect_stdout=False)

    def progress(self, source: str, text: str) -> None:
        self._doing[source] = text
        if getattr(text, "key", None) == "sites.progress" and not self.console.is_terminal:
            now = time.monotonic()
            if now - self._printed.setdefault(source, now) >= _LOG_SECONDS:
                self._printed[source] = now
                self.console.out(f"{source}: {text}")

    def finished(self, result: Result) -> None:
        self._doing.pop(result.source, None)
        self._done += 1
        if not self.console.is_terminal:
            self.console.out(f"[{self._done}/{self._total}] {result.source}: {result.outcome}")

    def _lines(self) -> Text:
        lines = [f"  {source:<14} {clean_text(text)}" for source, text in list(self._doing.items())]
        return Text(
            "\n".join([f"Crawling: {self._done} of {self._total} done", *lines]), no_wrap=True, overflow="ellipsis"
        )


def show_outcomes(console: Console, results: Sequence[Result]) -> None:
    """Print a table of outcomes. Messages and paths follow it unwrapped, so that they can be copied."""
    table = Table("Source", "Outcome", box=None, pad_edge=False)
    for heading in ("Route", "Found", "New"):
        table.add_column(heading, justify="right")
    for result in results:
        outcome = Text(result.outcome, style="yellow" if result.warning else _COLOURS.get(result.outcome, "red"))
        table.add_row(Text(result.source), outcome, str(result.route or "-"), str(result.found), str(result.new))
    console.print()
    console.print(table)
    console.print()
    for result in results:
        if result.message:
            console.out(f"{result.source}: {clean_text(shown(result.message))}")
        if result.evidence:
            console.out(f"  evidence: {result.evidence}")
