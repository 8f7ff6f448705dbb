"""Counts what one read met, and puts it into words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from browser_crawler.crawling.sink import garbled_warning
from browser_crawler.i18n import Phrase, joined
from browser_crawler.records.compare import Change, Watch
from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import Typing
from browser_crawler.text import looks_garbled, truncate

LASTING = 3  # Reads in a row without a value, after which that counts as drift.
_KEYS_NAMED, _LONGEST_EXAMPLE = 3, 40


@dataclass
class Tally:
    changes: Counter[str] = field(default_factory=Counter)
    # These four are by field.
    unreadable: Counter[str] = field(default_factory=Counter)
    in_doubt: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    lasting: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    clashes: Counter[str] = field(default_factory=Counter)  # By key: rows that have another's key, but other values.
    twins: Counter[str] = field(default_factory=Counter)  # By key: rows that are the same as another.
    repeated: int = 0
    keyless: int = 0
    garbled: int = 0
    unseen: int = 0

    def __iadd__(self, other: "Tally") -> Self:
        for name, value in vars(other).items():
            if isinstance(value, int):
                setattr(self, name, getattr(self, name) + value)
            else:
                getattr(self, name).update(value)
        return self

    def add_typing(self, typing: Typing, day_first: Mapping[str, bool]) -> None:
        """Settle a page's dates, and count its values that could not be read."""
        self.in_doubt += typing.settle_dates(day_first)
        self.unreadable += typing.unreadable + typing.misfits(day_first)
        self.examples |= typing.examples

    def add_record(self, record: Record, watch: Watch, changes: Sequence[Change]) -> None:
        self.changes.update({change.change for change in changes})
        self.kept.update(name for name, reads in watch.missing.items() if reads < LASTING)
        self.lasting.update(name for name, reads in watch.missing.items() if reads >= LASTING)
        self.garbled += any(isinstance(value, str) and looks_garbled(value) for value in record.values())

    def add_repeat(self, key: str, *, differs: bool, is_counted: bool = False) -> None:
        (self.clashes if differs else self.twins)[key] += 1
        self.repeated += not is_counted

    def left_out(self, key: Sequence[str]) -> Counter[str]:
        lacking = Phrase("warning.lacking", fields=joined(key, "common.or"))
        return Counter({Phrase("warning.repeated"): self.repeated, lacking: self.keyless})

    def warnings(self, key: Sequence[str]) -> list[str]:
        warnings = [garbled_warning(self.garbled)] if self.garbled else []
        if self.clashes:
            warnings.append(
                Phrase("records.clashes", n=self.clashes.total(), keys=_named(self.clashes), key=", ".join(key))
            )
        return warnings

    def notes(self) -> list[str]:
        notes: list[str] = []
        if counts := [Phrase(f"records.count_{name}", n=n) for name, n in sorted(self.changes.items()) if n]:
            notes.append(joined(counts, "common.comma"))
        for name, n in self.unreadable.items():
            said, example = Phrase("records.unreadable", n=n, field=name), self.examples.get(name)
            shown = example and Phrase("records.example", text=truncate(example, _LONGEST_EXAMPLE))
            notes.append(Phrase("common.aside", text=said, aside=shown) if shown else said)
        notes += [Phrase("warning.ambiguous_dates", n=self.in_doubt.total())] if self.in_doubt else []
        notes += [Phrase("records.kept", n=n, field=name) for name, n in self.kept.items()]
        notes += [Phrase("records.twins", n=self.twins.total(), keys=_named(self.twins))] if self.twins else []
        return notes + ([Phrase("records.unseen", n=self.unseen)] if self.unseen else [])


def _named(keys: Counter[str]) -> str:
    names = [truncate(key, _LONGEST_EXAMPLE) for key in list(keys)[:_KEYS_NAMED]]
    return ", ".join(names + ["…"] * (len(keys) > _KEYS_NAMED))
