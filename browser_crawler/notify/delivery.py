"""One destination's round: queue what is new and send what waits. Also its test message and its backlog."""

from collections.abc import Callable
from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.stories import DAY
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.notify.messages import Entry, Message, split
from browser_crawler.notify.news import queue_editions, queue_watched
from browser_crawler.notify.notices import queue_alerts
from browser_crawler.notify.sender import Sender, Timer
from browser_crawler.notify.tasks import has_news
from browser_crawler.redaction import Redactor
from browser_crawler.store.deliveries import DestinationState, destination_states, discard, outgoing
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
    """Returns the failures. If another process is at it, that one sends. `patient` sits out a failure's pause."""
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
        from browser_crawler.notify.destinations import channels_of

        redact = Redactor()
        try:
            channels = channels_of(workspace, workspace.settings.push[name], redact)
            faults = Sender(workspace.home, state, channels, Timer(now, sleep)).send_all()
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


def send_test(workspace: Workspace, name: str, now: datetime) -> str:
    """Returns the service's name. Nothing is queued or recorded as pushed."""
    from browser_crawler.notify.destinations import channels_of

    words, site, redact = workspace.settings.translator(), workspace.settings.digest.url, Redactor()
    more = Entry("", words("push.test_link"), site) if site else None
    message = Message(words.titled(words("push.test")), (words("push.test_text", name=name),), more=more)
    try:
        channels = channels_of(workspace, workspace.settings.push[name], redact)
        sender = Sender(workspace.home, _state(name, now), channels, Timer(now))
        for channel in channels:
            if not sender.send(channel, split(message.cleaned(), channel.fits)[0]):
                raise CrawlerError("the service has asked us to wait. `bc notify pending` says until when.")
    except CrawlerError as error:
        kind = UsageError if isinstance(error, UsageError) else CrawlerError
        raise kind(f"Push to {name} failed: {redact(str(error))}") from None
    return channels[0].service


def backlog(workspace: Workspace, name: str, now: datetime) -> str:
    """A few lines on what waits for a destination, and why."""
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
    """Their entries count as pushed. Returns how many messages there were."""
    with try_lock(_lock(name)) as held:
        if not held:
            raise CrawlerError(f"Another run is sending to {name}. Try again when it has finished.")
        discard(rows := outgoing(name))
        DestinationState.update(error=None, failures=0, retry_at=None).where(DestinationState.name == name).execute()
    return len(rows)


def _state(name: str, now: datetime) -> DestinationState:
    """A new destination starts with the last day's edition, not the whole history."""
    DestinationState.insert(name=name, covered=now - DAY, covered_before=now - DAY).on_conflict_ignore().execute()
    return DestinationState.get_by_id(name)


def _lock(name: str) -> str:
    return f"push:{name}"
