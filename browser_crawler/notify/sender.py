"""Sends one destination's waiting messages at the pace that its service allows."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from browser_crawler.errors import CrawlerError
from browser_crawler.notify.messages import Message, split
from browser_crawler.notify.recipient import Recipient, Refused, SlowDown
from browser_crawler.store.deliveries import (
    DestinationState,
    Outgoing,
    count_refusal,
    discard,
    outgoing,
    record_reached,
    replace_outgoing,
)
from browser_crawler.store.outages import DatabaseAway, retry_transaction

# A longer wait, or one past the patience, is left to a later tick: other work is waiting behind this.
LONGEST_SLEEP, PATIENCE = timedelta(seconds=65), timedelta(minutes=3)
# After so many refusals a message lets the others go first. If they arrive and it still doesn't, the fault is its own.
REFUSALS = 3
_TRIES_WHEN_TOO_FAST, _REMEMBERED = 3, 100

log = logging.getLogger(__name__)


class Timer:
    """Tells the time, counted from `now`, and sleeps as long as one round of sending may."""

    def __init__(self, now: datetime, sleep: Callable[[float], None] | None = None) -> None:
        self._start, self._sleep = now, sleep or time.sleep
        self._woken, self._began = now, time.monotonic()

    def now(self) -> datetime:
        return self._woken + timedelta(seconds=time.monotonic() - self._began)

    def wait_until(self, moment: datetime) -> bool:
        """Sleeps until the moment. Returns False at once if that is too long to wait."""
        wait = moment - self.now()
        if wait > timedelta(0):
            if wait > LONGEST_SLEEP or moment - self._start > PATIENCE:
                return False
            self._sleep(wait.total_seconds())
            self._woken, self._began = max(moment, self.now()), time.monotonic()
        return True


class Sender:
    def __init__(self, home: Path, state: DestinationState, recipients: Sequence[Recipient], timer: Timer) -> None:
        self._home, self._state, self._recipients, self._timer = home, state, recipients, timer
        self._everyone = [recipient.name for recipient in recipients]

    def send_all(self) -> list[str]:
        """Sends all that waits, and returns what went wrong. A recipient that fails holds up nobody else."""
        self._fit_messages()
        faults: list[str] = []
        for recipient in self._recipients:
            try:
                self._send_to(recipient, faults)
            except DatabaseAway:
                raise
            except CrawlerError as error:
                faults.append(f"{recipient.service} {recipient.name}".strip() + f": {error}")
        return faults

    def send(self, recipient: Recipient, message: Message, picture: Path | None = None) -> bool:
        """Sends one message. Returns False if the pace does not allow it soon enough."""
        state, asked = self._state, None
        for _ in range(_TRIES_WHEN_TOO_FAST):
            if not self._timer.wait_until(self._next_turn(recipient)):
                break
            try:
                recipient.send(message, picture)
            except SlowDown as error:
                asked, state.limited_until = error, self._timer.now() + timedelta(seconds=error.seconds)
            else:
                state.last_sent = self._timer.now()
                log.info("pushed to %s: %s", state.name, "a screenshot" if message.only_picture else message.title)
                return True
            finally:
                state.recent = [*state.recent, self._timer.now().timestamp()][-_REMEMBERED:]
                state.save()
        if asked:
            raise asked
        return False

    def _next_turn(self, recipient: Recipient) -> datetime:
        now = self._timer.now()
        # A request that seems to lie ahead was made before the clock was set back.
        ages = [max(0, now.timestamp() - moment) for moment in self._state.recent]
        waits = [seconds - ages[-count] for count, seconds in recipient.pace if len(ages) >= count]
        return max(now + timedelta(seconds=max([0, *waits])), self._state.limited_until or now)

    def _send_to(self, recipient: Recipient, faults: list[str]) -> None:
        rows = [row for row in outgoing(self._state.name) if recipient.name not in row.reached]
        works = False
        for row in sorted(rows, key=lambda row: row.refusals // REFUSALS):
            message = Message.from_json(row.message)
            picture = self._picture(message)
            try:
                # A screenshot may have been pruned meanwhile, or lie on another machine.
                if picture or not message.only_picture:
                    if not self.send(recipient, message, picture):
                        return
                    works = True
            except Refused as error:
                if not (works and row.refusals >= REFUSALS):
                    count_refusal(row)
                    raise
                faults.append(f"gave up on {message.title!r}, since other messages arrive and it does not: {error}")
            retry_transaction(record_reached, row, recipient.name, self._everyone)  # Or it would be sent again.

    def _picture(self, message: Message) -> Path | None:
        return self._home / message.picture if message.picture and (self._home / message.picture).is_file() else None

    def _fit_messages(self) -> None:
        """Joins and splits the waiting messages to the service's size.

        Parts are stored as messages of their own, so that one that fails is all that is sent again.
        """
        groups: dict[object, list[Outgoing]] = defaultdict(list)
        for row in outgoing(self._state.name):
            if set(self._everyone) <= set(row.reached):  # The recipient that it waited for has been removed.
                discard([row])
                continue
            joinable = row.topic in ("list", "watch") and not (row.part_of or row.begun or row.refusals >= REFUSALS)
            groups[(row.topic, row.message["title"]) if joinable else row.id].append(row)
        for rows in groups.values():
            messages = [Message.from_json(row.message) for row in rows]
            parts = self._parts(replace(messages[0], entries=tuple(e for each in messages for e in each.entries)))
            if parts != messages:
                replace_outgoing(rows, [part.to_json() for part in parts])

    def _parts(self, message: Message) -> list[Message]:
        recipient = self._recipients[0]  # They are all of one service.
        if recipient.pictures == "along":
            return [] if message.only_picture else split(message, recipient.fits)
        texts = [] if message.only_picture else split(replace(message, picture=None), recipient.fits)
        if message.picture and recipient.pictures == "apart":
            return [*texts, Message(message.title, picture=message.picture)]
        return texts
