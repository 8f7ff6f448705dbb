"""Queues lists for the destinations in bc.toml, so that each gets an entry once.

    from browser_crawler.notify.delivery import send_waiting
    from browser_crawler.notify.outbox import Entry, queue

    queue(workspace, "team", "New jobs", [Entry("job:lever:42", "Rust engineer", "https://...", "Acme · Berlin")])
    failures = send_waiting(workspace, now, ["team"])  # Optional: the next tick of `bc run` sends it anyway.

`queue` only writes to the database, so it may share the caller's transaction. It drops the keys that the destination
has had before, and raises UsageError for an unknown name. `send_waiting` does the splitting, escaping, pacing
and trying again. Lists of one title that wait together go out as one. Both functions are synchronous
and need the database open.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.notify.messages import Entry, Message
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import add_outgoing, claim_keys

__all__ = ["Entry", "destination_names", "queue", "queue_message"]


def destination_names(workspace: Workspace, names: Sequence[str] = ()) -> list[str]:
    """Returns the named destinations as bc.toml spells them, or all if none is named."""
    known = {name.lower(): name for name in workspace.settings.push}
    for name in names:
        if name not in workspace.settings.push and name.lower() not in known:
            hint = suggest(name, known.values()) or f"Add a [push.{name}] table with its url."
            raise UsageError(f"{workspace.settings_file} has no destination {name!r}. {hint}")
    spelled = [name if name in workspace.settings.push else known[name.lower()] for name in names]
    return list(dict.fromkeys(spelled or workspace.settings.push))


def queue(workspace: Workspace, destination: str, title: str, entries: Iterable[Entry]) -> int:
    """Queues a list, and returns how many of its entries were new to the destination."""
    (name,) = destination_names(workspace, [destination])
    return queue_message(name, "list", Message(title, entries=tuple(entries)))


def queue_message(destination: str, topic: str, message: Message) -> int:
    """Queues a message under a `topic` by which it can be withdrawn. A list with nothing new is not queued."""
    firsts: dict[str, Entry] = {}
    for entry in message.entries:
        firsts.setdefault(entry.key, entry)
    with writing():
        new = claim_keys(destination, firsts)
        entries = tuple(entry for key, entry in firsts.items() if key in new)
        if entries or message.paragraphs:
            add_outgoing(destination, topic, replace(message, entries=entries).cleaned().to_json())
    return len(entries)
