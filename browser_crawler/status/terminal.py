"""The status report on a terminal."""

from datetime import datetime, timedelta

from rich.console import Console
from rich.table import Table
from rich.text import Text

from browser_crawler.clock import format_duration
from browser_crawler.model.items import clean_text
from browser_crawler.status.health import Health, tone_of, word_for
from browser_crawler.status.queues import Queues

_BARS = "▁▂▃▄▅▆▇█"
_COLOURS = {"good": "green", "warning": "yellow", "bad": "red", "quiet": "dim"}
_UNWRAPPED = 1000
_MINUTE = timedelta(minutes=1)


def show_health(console: Console, healths: list[Health], queues: Queues, now: datetime) -> None:
    """Messages, paths and commands stand under the table, unwrapped, so that they can be copied."""
    table = Table("Source", "Health", "Last success", "Next run", "Trend", "Items", box=None, pad_edge=False)
    table.columns[-1].justify = "right"
    for health in healths:
        last = f"{_span(health.last_success, now)} ago" if health.last_success else "never"
        due = health.next_run
        upcoming = "-" if due is None else f"in {_span(now, due)}" if due > now else "due now"
        if place := queues.place_of(health.source):
            upcoming = f"[red]{place}[/]" if place == "no worker" else place
        found = str(health.runs[-1].found) if health.runs else "-"
        word = Text(health.word, _COLOURS[health.tone])
        table.add_row(Text(health.source), word, last, upcoming, _trend(health), found)
    console.width = _UNWRAPPED  # Or a long name would be cut short.
    console.print(table)
    for health in healths:
        if health.message and (health.word != "ok" or health.commands):
            lines = [clean_text(line) for line in health.message.splitlines()]
            lines += [f"evidence: {health.evidence}"] if health.evidence else []
            if machine := health.evidence_elsewhere:
                lines.append(clean_text(f"evidence: on {machine}, in {health.runs[-1].evidence}"))
            elif queues and health.runs:
                lines.append(clean_text(f"machine: {health.runs[-1].machine}"))
            lines += [f"try: {command}" for command in health.commands]
            console.out(f"\n{health.source}: " + "\n  ".join(lines))


def show_queues(console: Console, queues: Queues, now: datetime) -> None:
    workers = Table("Worker", "State", "Queues", "Busy", box=None, pad_edge=False)
    for worker in queues.workers:
        alive = worker.is_alive(now)
        state = Text("alive", "green") if alive else Text(f"silent for {_span(worker.seen, now)}", "red")
        busy = f"{len(worker.crawling)} of {worker.slots}" if alive else "-"
        workers.add_row(Text(worker.name), state, Text(", ".join(worker.queues)), busy)
    backlogs = Table("Queue", "Workers", "Running", "Waiting", "Longest wait", box=None, pad_edge=False)
    for each in queues.backlogs:
        longest = _span(each.oldest, now) if each.oldest else "-"
        backlogs.add_row(Text(each.queue), *map(str, (each.workers, each.running, each.waiting)), longest)
    console.width = _UNWRAPPED
    console.print(workers if queues.workers else "No worker is running.")
    if backlogs.row_count:
        console.print("", backlogs)
    for each in queues.backlogs:
        if not each.workers:
            console.out(f"\nNo worker takes the queue {each.queue}.\n  try: bc worker --queue {each.queue}")


def _span(start: datetime, end: datetime) -> str:
    length = abs(end - start)
    return format_duration(length) if length.total_seconds() < 60 else format_duration(length // _MINUTE * _MINUTE)


def _trend(health: Health) -> Text:
    trend = Text()
    for run, share in health.trend:
        tone = tone_of(word_for(run))
        mark = _BARS[round(share * (len(_BARS) - 1))] if run.found else "×" if tone == "bad" else "·"
        trend.append(mark, _COLOURS[tone])
    return trend
