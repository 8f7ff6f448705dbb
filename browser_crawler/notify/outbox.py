"""Pushing a list of anything to a destination of bc.toml, each entry once.

    from browser_crawler.notify.outbox import Entry, queue, send_waiting

    queue(workspace, "team", "New jobs", [Entry("job:lever:42", "Rust engineer", "https://...", "Acme · Berlin")])
    failures = send_waiting(workspace, now, ["team"])  # Optional: the next tick of `bc run` sends it anyway.

`queue` only writes to the database, so it may share the caller's transaction. It drops the keys that the destination
has had before, and raises UsageError for an unknown name. From then on delivery is the outbox's business: splitting,
escaping, pacing and trying again. Lists of one title that wait together go out as one. Both functions are synchronous
and need the database open.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.notify.messages import Entry, Message
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import add_outgoing, claim_keys

__all__ = ["Entry", "destination_names", "queue", "queue_message", "send_waiting"]


def destination_names(workspace: Workspace, names: Sequence[str] = ()) -> list[str]:
    """Those named, spelled as in bc.toml, or else all."""
    known = {name.lower(): name for name in workspace.settings.push}
    for name in names:
        if name not in workspace.settings.push and name.lower() not in known:
            hint = suggest(name, known.values()) or f"Add a [push.{name}] table with its url."
            raise UsageError(f"{workspace.settings_file} has no destination {name!r}. {hint}")
    spelled = [name if name in workspace.settings.push else known[name.lower()] for name in names]
    return list(dict.fromkeys(spelled or workspace.settings.push))


def queue(workspace: Workspace, destination: str, title: str, entries: Iterable[Entry]) -> int:
    """Returns how many of the entries were new to the destination."""
    (name,) = destination_names(workspace, [destination])
    return queue_message(name, "list", Message(title, entries=tuple(entries)))


def queue_message(destination: str, topic: str, message: Message) -> int:
    """`topic` is what the message can be withdrawn by. A list that has nothing new is not queued."""
    firsts: dict[str, Entry] = {}
    for entry in message.entries:
        firsts.setdefault(entry.key, entry)
    with writing():
        new = claim_keys(destination, firsts)
        entries = tuple(entry for key, entry in firsts.items() if key in new)
        if entries or message.paragraphs:
            add_outgoing(destination, topic, replace(message, entries=entries).cleaned().to_json())
    return len(entries)


def send_waiting(workspace: Workspace, now: datetime, names: Sequence[str] = ()) -> list[str]:
    """Send now what waits for those destinations, or for all. Returns the failures, free of secrets."""
    from browser_crawler.notify.delivery import deliver

    return [failure for name in destination_names(workspace, names) for failure in deliver(workspace, name, now)]
