"""Collects and describes what `bc jobs status` shows for each board."""

from collections.abc import Collection
from typing import Any

from browser_crawler.model.job import CLOSED, OPEN
from browser_crawler.store import job_progress, jobs, outbox
from browser_crawler.store.job_progress import RUNNING
from browser_crawler.store.outbox import RecordKind, RecordState

KIND_NAMES = {RecordKind.COMPANY: "companies", RecordKind.JOB: "jobs", RecordKind.EXPIRY: "expiries"}
_TROUBLES_SHOWN = 10


def board_statuses(names: Collection[str] = ()) -> list[dict[str, Any]]:
    records, stored, stopped = outbox.counts(), jobs.job_counts(), job_progress.stopped_sweeps()

    def tally(board: str, kind: RecordKind) -> dict[str, int]:
        count = {state: records.get((board, kind, state), 0) for state in RecordState}
        failed = count[RecordState.GIVEN_UP] + count[RecordState.REFUSED]
        return {"pending": count[RecordState.PENDING], "delivered": count[RecordState.DELIVERED], "failed": failed}

    return [
        {
            "source": board,
            **{status: stored.get((board, status), 0) for status in (OPEN, CLOSED)},
            **{name: tally(board, kind) for kind, name in KIND_NAMES.items()},
            "unfinished": [row.search for row in job_progress.searches_of(board) if row.state == RUNNING],
            "sweep_stopped": stopped.get(board),
            "troubles": [
                {name: getattr(record, name) for name in ("file_name", "state", "reason", "reply")}
                for record in outbox.troubles(board, _TROUBLES_SHOWN)
            ],
        }
        for board in names or job_progress.boards()
    ]


def describe(status: dict[str, Any]) -> str:
    lines = [f"{status['source']}: {status[OPEN]} open jobs, {status[CLOSED]} closed"]
    for name in KIND_NAMES.values():
        lines.append(f"  {name:<10}" + "".join(f"{count:>7} {state}" for state, count in status[name].items()))
    lines += [f"  unfinished search: {' '.join(search.values())}" for search in status["unfinished"]]
    if status["sweep_stopped"]:
        lines.append(f"  the last sweep stopped: {status['sweep_stopped']}")
    for trouble in status["troubles"]:
        reply = f" {trouble['reply'][:200]}" if trouble["reply"] else ""
        lines.append(f"  {trouble['file_name']}: {trouble['reason']}{reply}")
    return "\n".join(lines)
