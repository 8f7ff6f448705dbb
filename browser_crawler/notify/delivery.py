"""Delivers pushes: queues what is new for a destination and sends what waits. Also tests a destination."""

from collections.abc import Callable, Sequence
from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.stories import DAY
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.notify.due import has_news
from browser_crawler.notify.messages import Entry, Message, split
from browser_crawler.notify.news import queue_editions, queue_watched
from browser_crawler.notify.notices import queue_alerts
from browser_crawler.notify.outbox import destination_names
from browser_crawler.notify.sender import Sender, Timer
from browser_crawler.redaction import Redactor
from browser_crawler.store.deliveries import (
    DestinationState,
    clear_failures,
    destination_state,
    destination_states,
    discard,
    outgoing,
)
from browser_crawler.store.locks import try_lock
from browser_crawler.store.outages import DatabaseAway


def deliver(
    workspace: Workspace,
    name: str,
    now: datetime,
    *,
    patient: bool = False,
    sleep: Callable[[float], None] | None = None,
) -> list[str]:
    """Queues what is new for one destination, sends what waits, and returns the failures.

    It does nothing while another process sends there. With `patient`, it sends nothing during a failure's back-off.
    """
    with try_lock(_lock(name)) as held:
        if not held:
            return []
        state = _state(name, now)
        # Watched stories go first, so that the edition leaves them out.
        queue_watched(workspace, state, now)
        queue_editions(workspace, state)
        queue_alerts(workspace, name, now)
        state = _state(name, now)
        if not outgoing(name) or (patient and not state.may_retry(now)):
            return []
        from browser_crawler.notify.destinations import open_recipients

        redact = Redactor()
        try:
            with open_recipients(workspace, workspace.settings.push[name], redact) as recipients:
                faults = Sender(workspace.home, state, recipients, Timer(now, sleep)).send_all()
        except DatabaseAway:  # No fault of the destination's.
            raise
        except CrawlerError as error:
            faults = [str(error)]
        failures = [f"Push to {name} failed: {redact(fault)}" for fault in faults]
        if failures:
            state.count_failure(now)
        else:
            state.failures, state.retry_at = 0, None
        state.error = "\n".join(failures) or None
        state.save()
        return failures


def send_waiting(workspace: Workspace, now: datetime, names: Sequence[str] = ()) -> list[str]:
    """Sends what waits for the named destinations, or for all. Returns the failures, free of secrets."""
    return [failure for name in destination_names(workspace, names) for failure in deliver(workspace, name, now)]


def send_test(workspace: Workspace, name: str, now: datetime) -> str:
    """Sends a test message and returns the service's name. Nothing is queued or recorded as pushed."""
    from browser_crawler.notify.destinations import open_recipients

    words, site, redact = workspace.settings.translator(), workspace.settings.digest.url, Redactor()
    more = Entry("", words("push.test_link"), site) if site else None
    message = Message(words.titled(words("push.test")), (words("push.test_text", name=name),), more=more)
    try:
        with open_recipients(workspace, workspace.settings.push[name], redact) as recipients:
            sender = Sender(workspace.home, _state(name, now), recipients, Timer(now))
            for recipient in recipients:
                if not sender.send(recipient, split(message.cleaned(), recipient.fits)[0]):
                    raise CrawlerError("the service has asked us to wait. `bc notify pending` says until when.")
    except CrawlerError as error:
        kind = UsageError if isinstance(error, UsageError) else CrawlerError
        raise kind(f"Push to {name} failed: {redact(str(error))}") from None
    return recipients[0].service


def backlog(workspace: Workspace, name: str, now: datetime) -> str:
    """Describes what waits for a destination, and why."""
    state, rows, zone = destination_states().get(name), outgoing(name), workspace.settings.zone
    last = f"last sent {state.last_sent.astimezone(zone):%Y-%m-%d %H:%M}" if state and state.last_sent else "never sent"
    lines = [f"{name}: {len(rows) or 'nothing'} waiting, {last}"]
    for message in (Message.from_json(row.message) for row in rows):
        size = f" [{len(message.entries)}]" if message.entries else " [screenshot]" if message.only_picture else ""
        lines.append(message.title + size)
    if not state or has_news(workspace.settings.push[name], state):
        lines.append("The next run looks for anything new. `bc notify send` does so now.")
    if state:
        lines += (state.error or "").splitlines()
        if pauses := [moment for moment in (state.retry_at, state.limited_until) if moment and moment > now]:
            lines.append(f"Next try: {max(pauses).astimezone(zone):%Y-%m-%d %H:%M}")
    return "\n  ".join(lines)


def drop_waiting(name: str) -> int:
    """Drops the waiting messages and returns how many there were. Their entries count as pushed."""
    with try_lock(_lock(name)) as held:
        if not held:
            raise CrawlerError(f"Another run is sending to {name}. Try again when it has finished.")
        discard(rows := outgoing(name))
        clear_failures(name)
    return len(rows)


def _state(name: str, now: datetime) -> DestinationState:
    """Returns the destination's state. A new one starts with the last day's edition, not the whole history."""
    return destination_state(name, now - DAY)


def _lock(name: str) -> str:
    return f"push:{name}"
