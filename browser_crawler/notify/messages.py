"""Defines a message before it takes any service's form, and splits one to a service's size."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import quote

from browser_crawler.digest.ranking import live_link
from browser_crawler.errors import CrawlerError
from browser_crawler.model.items import clean_text
from browser_crawler.network.guard import normal_host
from browser_crawler.text import truncate

_MOST_ENTRIES = 250
_LONGEST_TEXT, _LONGEST_LINK = 600, 1500
_SUMMARY_LINE = 120
# What services take for a mention even in plain text, and have no escape for.
_MENTION = re.compile(r"<(?=[!@#]|at\b)|@(?=(?:all|everyone|here|channel|room)(?![a-z])|所有人|全体)", re.IGNORECASE)
ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Entry:
    """One line of a list. All of it is plain text; a link that is not http(s) is left out."""

    key: str  # A destination gets each key once. Start it with what it names, as in `job:`.
    title: str
    link: str | None = None
    note: str | None = None  # A few words after the title.
    summary: str | None = None  # E-mail shows it whole.
    also: tuple[str, ...] = ()  # Further links to the same thing.

    @property
    def details(self) -> list[str]:
        """Returns the lines that a chat shows after the title."""
        summary = self.summary and truncate(self.summary, _SUMMARY_LINE)
        return [line for line in (summary, self.note, *self.also) if line]


@dataclass(frozen=True)
class Message:
    title: str
    paragraphs: tuple[str, ...] = ()
    entries: tuple[Entry, ...] = ()
    more: Entry | None = None  # The link to the rest.
    picture: str | None = None  # A file, relative to the workspace.

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Message":
        entries = tuple(Entry(**entry | {"also": tuple(entry.get("also", ()))}) for entry in saved["entries"])
        more = Entry(**saved["more"] | {"also": ()}) if saved["more"] else None
        return cls(saved["title"], tuple(saved["paragraphs"]), entries, more, saved["picture"])

    @property
    def only_picture(self) -> bool:
        return bool(self.picture) and not (self.paragraphs or self.entries)

    def reworded(self, text: Callable[[str], str], link: Callable[[str], str | None] = str) -> "Message":
        def entry(old: Entry) -> Entry:
            note, summary = old.note and text(old.note), old.summary and text(old.summary)
            also = tuple(filter(None, map(link, old.also)))
            return Entry(old.key, text(old.title), old.link and link(old.link), note, summary, also)

        paragraphs, entries = tuple(map(text, self.paragraphs)), tuple(map(entry, self.entries))
        return Message(text(self.title), paragraphs, entries, self.more and entry(self.more), self.picture)

    def cleaned(self) -> "Message":
        """Returns a copy in which each text is one line of bounded length, and each link is http(s) in ASCII."""
        return self.reworded(lambda text: truncate(clean_text(text), _LONGEST_TEXT) or "…", _safe_link)

    def without_mentions(self) -> "Message":
        return self.reworded(
            lambda text: _MENTION.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text),
            lambda link: _MENTION.sub(lambda found: quote(found[0]), link),
        )

    def plain_body(self) -> str:
        """Returns everything but the title as plain text."""
        blocks = ["\n".join(self.paragraphs)]
        blocks += ["\n".join(filter(None, (f"• {each.title}", *each.details, each.link))) for each in self.entries]
        if self.more:
            blocks.append(f"{self.more.title}\n{self.more.link or ''}".strip())
        return "\n\n".join(filter(None, blocks))

    def plain_text(self) -> str:
        return f"{self.title}\n\n{self.plain_body()}"


def split(message: Message, fits: Callable[[Message], bool]) -> list[Message]:
    """Splits a message between entries into numbered parts that each fit. An entry that fits no part is shortened."""
    entries = message.entries
    if len(entries) <= 1:
        return [_shortened_to_fit(message, fits)]
    if len(entries) <= _MOST_ENTRIES and fits(message):
        return [message]
    # Every part is measured with the widest number and the closing link, so whichever comes last has room for it.
    frame = replace(message, title=f"{message.title} ({len(entries)}/{len(entries)})")
    groups, start = [], 0
    while start < len(entries):
        ahead = entries[start : start + _MOST_ENTRIES]
        groups.append(ahead[: _count_fitting(frame, ahead, fits)])
        start += len(groups[-1])
    parts = [
        replace(message, title=f"{message.title} ({number}/{len(groups)})", entries=group, more=None)
        for number, group in enumerate(groups, 1)
    ]
    parts[-1] = replace(parts[-1], more=message.more)
    return [_shortened_to_fit(part, fits) for part in parts]


def _count_fitting(frame: Message, entries: tuple[Entry, ...], fits: Callable[[Message], bool]) -> int:
    counts = range(1, len(entries) + 1)
    return max(1, bisect_left(counts, True, key=lambda count: not fits(replace(frame, entries=entries[:count]))))


def _shortened_to_fit(message: Message, fits: Callable[[Message], bool]) -> Message:
    if fits(message):
        return message
    for keep_links in (True, False):
        for length in (300, 150, 80, 40, 20):
            shorter = _shortened(message, length, keep_links)
            if fits(shorter):
                return shorter
    raise CrawlerError("the service's messages are too short for even one title. Use another service.")


def _shortened(message: Message, length: int, keep_links: bool) -> Message:
    return message.reworded(lambda text: truncate(text, length), lambda link: link if keep_links else None)


def _safe_link(url: str) -> str | None:
    found = re.fullmatch(r"(\w+://)(\[[^/?#]*\]|[^/?#:]*)(:\d*)?([/?#].*|)", live_link(clean_text(url)) or "")
    if not found:
        return None
    try:
        host = normal_host(found[2])
    except ValueError:
        return None
    host = (f"[{host}]" if ":" in host else host) + (found[3] or "")
    # Feishu refuses a whole message for one link that it finds malformed.
    link = found[1].lower() + host + quote(found[4], safe="%/?#&=+:;,@!$*~")
    return link if len(link) <= _LONGEST_LINK else None
