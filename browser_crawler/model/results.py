"""How one crawl of one source went."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase

_STILL_USUAL = 0.75


class NextStep(StrEnum):
    """What the user can do about a failure or a warning."""

    REPAIR = "repair"  # New selectors may help.
    LOGIN = "login"
    RESUME = "resume"  # Automatic logins are stopped, and only the user can start them again.
    SECRET = "secret"  # A value in .env is missing or refused.
    LOOK = "look"  # No command fixes it: the user has to look at the address or the page.


@dataclass(frozen=True)
class Shape:
    """How many usable rows a page had, and how many of them had each field."""

    rows: int
    filled: dict[str, int]
    total: int = 0  # The rows of all the list's pages; 0 if unknown.

    def falls_short_of(self, usual: "Shape", *, lasting: bool = False) -> str | None:
        """Why this page looks like a half-broken version of the usual one."""
        return collapse(self.rows, usual.rows) or self.lost_fields(usual, lasting=lasting)

    def is_thinner_than(self, first: "Shape") -> bool:
        """Tells whether a field that nearly every row had at first is now missing from a quarter of them."""
        return any(
            count >= first.rows * 0.9 and self.filled.get(name, self.rows) < self.rows * _STILL_USUAL
            for name, count in first.filled.items()
        )

    def is_shorter_than(self, first: "Shape", *, ran_out: bool) -> bool:
        """Tells whether the list has lost a quarter of its rows. Its total counts only if it was read to its end."""
        return self.rows < first.rows * _STILL_USUAL or (ran_out and self.total < first.total * _STILL_USUAL)

    def lost_fields(self, usual: "Shape", *, lasting: bool = False, share: float = 0.5) -> str | None:
        """Names the fields that went empty, of those that at least `share` of the rows usually have.

        A very short list may lack one by chance. That starts no warning, but ends no `lasting` one either.
        """
        if self.rows < (1 if lasting else 3):
            return None
        lost = {}
        for name, count in sorted(usual.filled.items()):
            # A pinned row or an advertisement may keep the old markup.
            remnant = self.rows // 10 if count >= usual.rows * 0.9 else 0
            if count >= max(3, usual.rows * share) and name in self.filled and self.filled[name] <= remnant:
                lost[name] = self.filled[name]
        if not lost:
            return None
        if left := max(lost.values()):
            return Phrase("warning.field_mostly_empty", fields=", ".join(lost), n=self.rows - left, total=self.rows)
        return Phrase("warning.field_empty", fields=", ".join(lost), total=self.rows)


def collapse(count: int, usual: int) -> str | None:
    if usual >= 8 and count * 4 <= usual:
        return Phrase("warning.collapsed", n=count, usual=usual)
    return None


@dataclass
class Result:
    """The outcome, cause, route and next step of one crawl. Its texts are phrases, translated when they are shown."""

    source: str
    outcome: Outcome = Outcome.OK
    route: int | None = None  # From 1: the route that served, or the one whose failure is reported.
    found: int = 0
    new: int = 0
    message: str = ""
    evidence: str | None = None
    warning: str | None = None
    drift: str | None = None  # The part of `warning` and of `message` that `bc accept` takes away.
    step: NextStep | None = None
    failed_route: int | None = None  # The first that failed, also if a later one served.
    # Rows that were read and not stored. A reason is worded to follow its count: "3 filtered out".
    left_out: Counter[str] = field(default_factory=Counter)

    def left_out_notes(self) -> list[str]:
        return [
            Phrase("warning.left_out", n=count, reason=reason) for reason, count in self.left_out.items() if count > 0
        ]

    def to_json(self) -> dict[str, Any]:
        names = ("source", "outcome", "route", "found", "new", "message", "evidence", "warning")
        return {name: getattr(self, name) for name in names}
