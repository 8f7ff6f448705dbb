"""Prints the status report. Give it the translator of the area `terminal`."""

from datetime import datetime, timedelta

from rich.console import Console
from rich.table import Table
from rich.text import Text

from browser_crawler.clock import format_duration
from browser_crawler.i18n import Translator, suggested
from browser_crawler.model.items import clean_text
from browser_crawler.status.health import Health, health_word, tone_of
from browser_crawler.status.queues import Queues

_BARS = "▁▂▃▄▅▆▇█"
_COLOURS = {"good": "green", "warning": "yellow", "bad": "red", "quiet": "dim"}
_UNWRAPPED = 1000
_MINUTE = timedelta(minutes=1)


def show_health(console: Console, healths: list[Health], queues: Queues, now: datetime, words: Translator) -> None:
    """Prints the sources' table. Messages, paths and commands follow it unwrapped, so that they can be copied."""
    columns = "status.source", "status.health", "status.last_success", "status.next_run", "terminal.trend"
    table = _table(words, *columns, "terminal.items")
    table.columns[-1].justify = "right"
    for health in healths:
        success, due, upcoming = health.last_success, health.next_run, "-"
        last = words("terminal.ago", span=_span(success, now)) if success else words("status.never")
        if due:
            upcoming = words("terminal.in", span=_span(now, due)) if due > now else words("status.due")
        if place := queues.place_of(health.source):
            upcoming = f"[red]{words('status.no worker')}[/]" if place == "no worker" else words(f"status.{place}")
        found = str(health.runs[-1].found) if health.runs else "-"
        word = Text(words(health.word), _COLOURS[health.tone])
        table.add_row(Text(health.source), word, last, upcoming, _trend(health), found)
    console.width = _UNWRAPPED  # Or a long name would be cut short.
    console.print(table)
    for health in healths:
        if health.message and (health.word != "ok" or health.commands):
            lines = [clean_text(line) for line in words.text(health.message).splitlines()]
            lines += [words("terminal.evidence", path=health.evidence)] if health.evidence else []
            if machine := health.evidence_elsewhere:
                lines.append(
                    clean_text(words("terminal.evidence_elsewhere", machine=machine, path=health.runs[-1].evidence))
                )
            elif queues and health.runs:
                lines.append(clean_text(words("terminal.machine", machine=health.runs[-1].machine)))
            lines += [words("terminal.try", command=command) for command in health.commands]
            console.out(f"\n{health.source}: " + "\n  ".join(lines))


def show_queues(console: Console, queues: Queues, now: datetime, words: Translator) -> None:
    """Prints the workers, and each queue's backlog."""
    workers = _table(words, "status.worker", "terminal.state", "terminal.queues", "terminal.busy")
    for worker in queues.workers:
        alive = worker.is_alive(now)
        silent = words("terminal.silent", span=_span(worker.seen, now))
        state = Text(words("terminal.alive"), "green") if alive else Text(silent, "red")
        busy = words("terminal.slots", n=len(worker.crawling), slots=worker.slots) if alive else "-"
        workers.add_row(Text(worker.name), state, Text(", ".join(worker.queues)), busy)
    backlogs = _table(
        words, "status.queue", "status.workers", "terminal.running", "status.waiting", "terminal.longest_wait"
    )
    for each in queues.backlogs:
        longest = _span(each.oldest, now) if each.oldest else "-"
        backlogs.add_row(Text(each.queue), *map(str, (each.workers, each.running, each.waiting)), longest)
    console.width = _UNWRAPPED
    console.print(workers if queues.workers else words("terminal.no_workers"))
    if backlogs.row_count:
        console.print("", backlogs)
    for each in queues.backlogs:
        if not each.workers:
            console.out("\n" + words("terminal.queue_not_taken", queue=each.queue))
            console.out("  " + words("terminal.try", command=suggested(f"worker --queue {each.queue}")))


def _table(words: Translator, *headings: str) -> Table:
    return Table(*map(words, headings), box=None, pad_edge=False)


def _span(start: datetime, end: datetime) -> str:
    length = abs(end - start)
    return format_duration(length) if length.total_seconds() < 60 else format_duration(length // _MINUTE * _MINUTE)


def _trend(health: Health) -> Text:
    trend = Text()
    for run, share in health.trend:
        tone = tone_of(health_word(run))
        mark = _BARS[round(share * (len(_BARS) - 1))] if run.found else "×" if tone == "bad" else "·"
        trend.append(mark, _COLOURS[tone])
    return trend
