"""Writing alerts, reminders and notes of recovery into the outbox."""

from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.i18n import suggested
from browser_crawler.notify.alerts import Turn, alert_changes
from browser_crawler.notify.messages import Message
from browser_crawler.notify.outbox import queue_message
from browser_crawler.sources.catalog import load_source
from browser_crawler.sources.requests import secrets_given
from browser_crawler.status.failures import FailureEvidence, recent_failures
from browser_crawler.status.health import Health, health_of
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import record_alert, withdraw
from browser_crawler.store.models import SourceState


def queue_alerts(workspace: Workspace, name: str, now: datetime) -> None:
    for destination, source, turn in alert_changes(workspace, now):
        if destination != name:
            continue
        with writing():
            # What has not gone out yet is stale. Whoever never heard of the failure needs no reminder or all-clear.
            unheard = withdraw(name, f"failing:{source.name}")
            withdraw(name, f"still_failing:{source.name}")
            if unheard:
                turn = "failing" if turn == "still_failing" else "closed"
            if turn == "recovered":
                queue_message(name, f"{turn}:{source.name}", _recovery(workspace, source, now))
            elif turn != "closed":
                queue_message(name, f"{turn}:{source.name}", _alert(workspace, name, source, turn, now))
            record_alert(name, source.name, now if turn.endswith("failing") else None)


def _recovery(workspace: Workspace, source: SourceState, now: datetime) -> Message:
    words = workspace.settings.translator()
    text = words("push.crawled", name=source.name, time=words.moment(source.last_attempt, now.year))
    return Message(words.titled(words("push.recovered", source=source.title)), (text,))


def _alert(workspace: Workspace, name: str, source: SourceState, turn: Turn, now: datetime) -> Message:
    words, (health,) = workspace.settings.translator(), health_of(workspace, [source.name], now)
    if source.outcome == Outcome.OK:
        subject, lines = (
            "drifting",
            [words("push.warnings", name=source.name, n=source.drifts), words.text(source.message)],
        )
    else:
        subject, lines = turn, [words("push.count", name=source.name, n=source.errors)]
        if source.last_success:
            lines.append(words("push.last_success", time=words.moment(source.last_success, now.year)))
        lines.append(words("push.cause", outcome=words.outcome(source.outcome), message=source.message))
    commands = health.commands or [suggested(f"status {source.name}")]
    lines.append(words("push.next", commands=words("push.or").join(map(words.text, commands))))
    policy = workspace.settings.push[name].screenshots
    evidence = None if policy == "never" else _pictured(workspace, health, now)
    screenshot = evidence.file("screenshot.png") if evidence else None
    if evidence and policy == "logged-out" and _may_be_logged_in(workspace, source.name, evidence):
        screenshot = None
        lines.append(words("push.withheld"))
    if health.evidence_elsewhere:
        lines.append(words("push.elsewhere", machine=health.evidence_elsewhere, name=source.name))
    picture = screenshot.relative_to(workspace.home).as_posix() if screenshot else None
    return Message(words.titled(words(f"push.{subject}", source=source.title)), tuple(lines), picture=picture)


def _pictured(workspace: Workspace, health: Health, now: datetime) -> FailureEvidence | None:
    current = (failure for failure in recent_failures(workspace, [health], now) if failure.current)
    return next((each for failure in current for each in failure.evidence if each.file("screenshot.png")), None)


def _may_be_logged_in(workspace: Workspace, name: str, evidence: FailureEvidence) -> bool:
    if evidence.report.get("logged_in"):  # The login may have been deleted since.
        return True
    try:
        return workspace.login_file(name).exists() or bool(secrets_given(load_source(workspace, name), workspace.env))
    except UsageError:
        return True
