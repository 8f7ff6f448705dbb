"""Sends the outbox of job records to the back end: companies, then their jobs, then reports of expiry."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from browser_crawler.clock import Clock, format_duration
from browser_crawler.config.workspace import Workspace
from browser_crawler.i18n import Phrase, joined
from browser_crawler.jobs.answers import NoAnswer
from browser_crawler.jobs.backend import Backend
from browser_crawler.store import outbox
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.job_models import JobRecord
from browser_crawler.store.locks import await_database, try_lock
from browser_crawler.store.outbox import RecordKind, RecordState

_CALLS = {RecordKind.COMPANY: "company", RecordKind.JOB: "job", RecordKind.EXPIRY: "job_to_expired"}
# After so many records in a row without any answer, the rest would only wait out their time-outs.
_UNANSWERED_IN_A_ROW = 12
_SECONDS_FOR_ANOTHER_SENDER = 30


@dataclass
class DeliveryResult:
    """Counts how the records of one delivery ended, and why."""

    ended: Counter[RecordState] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    busy: bool = False  # Another process is sending.

    def __str__(self) -> str:
        if self.busy:
            return Phrase("backend.busy")
        failed = self.ended[RecordState.GIVEN_UP] + self.ended[RecordState.REFUSED]
        why = joined(Phrase("common.aside", text=reason, aside=count) for reason, count in self.reasons.most_common(3))
        counts = Phrase(
            "backend.counts",
            delivered=self.ended[RecordState.DELIVERED],
            pending=self.ended[RecordState.PENDING],
            failed=failed,
        )
        return joined([counts, why], by="common.colon")


async def deliver(workspace: Workspace, clock: Clock, tried_before: datetime | None) -> DeliveryResult:
    """Sends the records whose time has come. With `tried_before` it waits its turn, and sends all not tried since."""
    give_up = time.monotonic() + (_SECONDS_FOR_ANOTHER_SENDER if tried_before else 0)
    while True:
        await run_in_db_thread(await_database)
        with try_lock("jobs:outbox") as held:
            if held:
                async with Backend(workspace) as backend:
                    return await _Sender(backend, clock).send_all(tried_before)
        if time.monotonic() >= give_up:
            return DeliveryResult(busy=True)
        await asyncio.sleep(0.2)


class _Sender:
    def __init__(self, backend: Backend, clock: Clock) -> None:
        self._backend, self._clock, self._result = backend, clock, DeliveryResult()
        self._unanswered = 0

    async def send_all(self, tried_before: datetime | None) -> DeliveryResult:
        now = self._clock()
        await run_in_db_thread(outbox.offer, now)
        # Jobs are listed before companies, so a job that a crawl stores meanwhile never comes without its company.
        waiting = {
            kind: await run_in_db_thread(outbox.to_send, kind, now, tried_before) for kind in reversed(RecordKind)
        }
        for kind in RecordKind:
            names, self._unanswered = iter(waiting[kind]), 0
            await asyncio.gather(*(self._work(names) for _ in range(self._backend.settings.concurrency)))
        return self._result

    async def _work(self, names: Iterator[str]) -> None:
        for name in names:
            await self._send(name)

    async def _send(self, name: str) -> None:
        record = await run_in_db_thread(outbox.find, name)
        if record is None or record.state != RecordState.PENDING:
            return
        first = await run_in_db_thread(outbox.find, record.after) if record.after else None
        if record.kind == RecordKind.EXPIRY and not self._backend.has("job_to_expired"):
            await run_in_db_thread(outbox.withdraw, name)  # There is nobody to report it to.
        elif first and first.state != RecordState.DELIVERED:
            await self._inherit_state(record, first)
        elif self._unanswered >= _UNANSWERED_IN_A_ROW:
            await self._postpone_or_give_up(record, Phrase("backend.not_tried"), None)
        else:
            await self._post(record, first)

    async def _post(self, record: JobRecord, first: JobRecord | None) -> None:
        form: dict[str, object] = {"comFrom": record.channel}
        if record.kind == RecordKind.EXPIRY:
            form["jobid"] = (first.remote_id or first.file_name) if first else record.content["jobid"]
        else:
            form |= {"fileName": record.file_name, "content": json.dumps(record.content, ensure_ascii=False)}
        record.tries += 1
        try:
            receipt = await self._backend.send(_CALLS[RecordKind(record.kind)], form)
        except NoAnswer as failure:
            self._unanswered = self._unanswered + 1 if failure.silent else 0
            await self._postpone_or_give_up(record, str(failure), failure.reply)
            return
        self._unanswered = 0
        if receipt.accepted:
            await self._end(record, RecordState.DELIVERED, None, None, receipt.remote_id)
        else:
            await self._end(record, RecordState.REFUSED, Phrase("backend.refused", code=receipt.code), receipt.reply)

    async def _inherit_state(self, record: JobRecord, first: JobRecord) -> None:
        """Postpones or fails a record, as happened to the one that must arrive before it."""
        what = "company" if first.kind == RecordKind.COMPANY else "job"
        if first.state == RecordState.PENDING:
            await self._postpone(record, Phrase(f"backend.waits_for_{what}"), None)
        else:
            record.tries = 0  # Which tells `revive_jobs_of` that the record itself is not at fault.
            await self._end(
                record, RecordState(first.state), Phrase(f"backend.{what}_failed", cause=first.reason), first.reply
            )

    async def _postpone_or_give_up(self, record: JobRecord, reason: str, reply: str | None) -> None:
        limit = self._backend.settings.give_up_after
        if record.offered and self._clock() - record.offered >= limit and record.tried:
            await self._end(
                record,
                RecordState.GIVEN_UP,
                Phrase("backend.given_up", limit=format_duration(limit), cause=reason),
                reply,
            )
        else:
            await self._postpone(record, reason, reply)

    async def _postpone(self, record: JobRecord, reason: str, reply: str | None) -> None:
        await run_in_db_thread(outbox.postpone, record, self._clock(), reason, reply)
        self._result.ended[RecordState.PENDING] += 1
        self._result.reasons[reason] += 1

    async def _end(
        self, record: JobRecord, state: RecordState, reason: str | None, reply: str | None, remote_id: str | None = None
    ) -> None:
        await run_in_db_thread(outbox.settle, record, state, self._clock(), reason, reply, remote_id)
        self._result.ended[state] += 1
        self._result.reasons.update([reason] if reason else [])
