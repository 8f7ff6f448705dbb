"""Gives the fields of a data source the types that its file states, and finds each record's key."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta, tzinfo
from hashlib import sha256
from typing import Any

from browser_crawler.clock import iso
from browser_crawler.model.items import clean_lines, clean_text
from browser_crawler.pipeline.dates import parse_date
from browser_crawler.pipeline.links import web_link
from browser_crawler.pipeline.numbers import decimal_mark, parse_number, to_json_number
from browser_crawler.sources.data_format import free_name
from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Rule, Source
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.records import Record, plain

Fields = Mapping[str, tuple[Rule, ...]]
_LONGEST_KEY = 400  # A database can index only so much.
# Languages that write a decimal comma, without their regions that do not.
_DECIMAL_COMMA = re.compile(
    r"(?!de-(?:ch|li)|it-ch|es-(?:mx|us|419|do|gt|hn|ni|pa|pe|pr|sv))"
    r"(?:bg|ca|cs|da|de|el|es|et|fi|fr|hr|hu|id|it|lt|lv|nb|nl|nn|no|pl|pt|ro|ru|sk|sl|sr|sv|tr|uk|vi)\b"
)
_HAS_TIME = re.compile(r"\d[:点时]\d|\d{9}")


@dataclass
class Typing:
    """What was noticed while the values of one page were given their types."""

    unreadable: Counter[str] = field(default_factory=Counter)  # By field.
    examples: dict[str, str] = field(default_factory=dict)  # For each field, a value that could not be read.
    relative: set[str] = field(default_factory=set)  # Fields with dates such as "3 hours ago".
    # The dates that depend on whether the day or the month comes first: each record, field, and both readings.
    two_way: list[tuple[Record, str, str | None, str | None]] = field(default_factory=list)

    def extend(self, later: "Typing") -> None:
        self.unreadable += later.unreadable
        self.examples = later.examples | self.examples
        self.relative |= later.relative
        self.two_way += later.two_way

    def orders_shown(self) -> dict[str, bool]:
        """Return whether the day comes first, for each field in which most of the telling dates agree on it."""
        lead: Counter[str] = Counter()
        for _, name, as_month, as_day in self.two_way:
            lead[name] += (as_month is None) - (as_day is None)
        return {name: votes > 0 for name, votes in lead.items() if votes}

    def settle_dates(self, day_first: Mapping[str, bool]) -> Counter[str]:
        """Read each field's dates in its one order. Returns how many stay empty in each field that has no order."""
        in_doubt: Counter[str] = Counter()
        for record, name, as_month, as_day in self.two_way:
            record.pop(name, None)
            if name not in day_first:
                in_doubt[name] += 1
            elif value := as_day if day_first[name] else as_month:
                record[name] = value
        return in_doubt

    def misfits(self, day_first: Mapping[str, bool]) -> Counter[str]:
        """Count the dates that can be read only in the other order than their field's."""
        return Counter(name for _, name, *ways in self.two_way if name in day_first and not ways[day_first[name]])


def type_rows(
    rows: Sequence[Mapping[str, Any]], fields: Fields, source: Source, base: str, page: Document, zone: tzinfo
) -> tuple[list[Record], Typing]:
    """Return a record for each row. It lacks the fields that are empty or can't be read."""
    typing, records = Typing(), [dict[str, Any]() for _ in rows]
    hidden = helper_fields(fields)
    for name in dict.fromkeys(name for row in rows for name in row if name not in hidden):
        rule = fields[name][0] if fields.get(name) else Rule()
        column = _Column(clean_text(name), rule, source, base, page.reply.fetched, zone, typing, page.language)
        column.learn_marks([row.get(name) for row in rows])
        for record, row in zip(records, rows, strict=True):
            column.fill(record, row.get(name))
    typing.settle_dates(typing.orders_shown())
    for record in records if "title" in fields else ():
        drop_title(record, fields, record.get("title"))
    return records, typing


def is_main_text(rules: Sequence[Rule]) -> bool:
    return any(rule.type == "markdown" and not rule.select for rule in rules)


def drop_title(record: Record, fields: Fields, title: Any) -> None:
    """Take the first heading off a main text if it repeats the title, and there is more to the text."""
    for name in filter(lambda name: is_main_text(fields[name]), fields):
        heading, _, rest = str(record.get(name, "")).partition("\n\n")
        if rest and heading.startswith("# ") and isinstance(title, str) and _letters(heading) == _letters(title):
            record[name] = rest


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def helper_fields(fields: Fields) -> set[str]:
    """Return the fields that only serve templates: those that one uses, and whose names start with `_`."""
    return {name for name in names_in([rule.template for rules in fields.values() for rule in rules]) if name[0] == "_"}


def address_field(fields: Fields) -> str:
    """Return the name under which a page's record holds its address."""
    return free_name("url", fields)


def key_of(record: Record, names: Sequence[str]) -> str | None:
    """Return a record's key, or None if it has none of the fields that make it. With no names, all its values do."""
    values = [record.get(name) for name in names] if names else [record[name] for name in sorted(record)]
    if all(value is None for value in values):
        return None
    parts = ["" if value is None else as_text(value) for value in values]
    key = parts[0] if len(parts) == 1 else " | ".join(re.sub(r"[|\\]", r"\\\g<0>", part) for part in parts)
    return indexable(key)


def indexable(text: str) -> str:
    return text if len(text) <= _LONGEST_KEY else f"{text[:200]}~{sha256(text.encode()).hexdigest()}"


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{parse_number(value):f}"  # Never with an exponent.
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class _Column:
    """Converts the values of one field."""

    name: str
    rule: Rule
    source: Source
    base: str
    now: datetime
    zone: tzinfo
    typing: Typing
    language: str  # As the page states it.
    marks: dict[str, set[str]] = field(default_factory=dict)  # The decimal marks seen, for each currency or unit.

    def learn_marks(self, values: Sequence[Any]) -> None:
        for value in values if self.rule.type == "number" else ():
            if mark := decimal_mark(value):
                self.marks.setdefault(_unit(value), set()).add(mark)

    def fill(self, record: Record, raw: Any) -> None:
        if isinstance(raw, list) and self.rule.type is not None:
            value = [each for part in raw if (each := self._read(part, None)) is not None] or None
        else:
            value = self._read(raw, record)
        if value is not None:
            record[self.name] = value

    def _read(self, raw: Any, record: Record | None) -> Any:
        if raw is None or (isinstance(raw, str) and not clean_text(raw)):
            return None
        value: Any
        match self.rule.type:
            case "number":
                number = parse_number(raw, self._mark(raw))
                value = None if number is None else to_json_number(number)
            case "link":
                value = web_link(clean_text(raw), self.base) if isinstance(raw, str) else None
            case "date":
                as_month, as_day = self._dates(raw)
                if as_month != as_day and record is not None:
                    self.typing.two_way.append((record, self.name, as_month, as_day))
                    return None
                value = None if as_month and as_day and as_month != as_day else as_month or as_day
            case "markdown":
                value = clean_lines(str(raw))
            case "text" if type(raw) in (int, float):
                value = str(raw)
            case _:
                value = plain(raw)
        if value is None:
            self.typing.unreadable[self.name] += 1
            self.typing.examples.setdefault(self.name, clean_text(str(raw)))
        return value

    def _mark(self, raw: Any) -> str | None:
        if stated := self.rule.decimal or self.source.decimal:
            return stated
        seen = self.marks.get(_unit(raw), ()) if isinstance(raw, str) else ()
        if len(seen) == 1:
            return next(iter(seen))
        # Only shown text follows the page's language, and a price in dollars, pounds or yuan keeps its own way.
        is_shown = isinstance(raw, str) and not self.rule.schema_ and "@" not in (self.rule.select or "")
        if is_shown and _DECIMAL_COMMA.match(self.language) and re.search(r"\d[.,]\d{3}(?!\d)", raw):
            return None if decimal_mark(raw) or re.search(r"(?<!R)\$|[£¥]", raw) else ","
        return None

    def _dates(self, raw: Any) -> tuple[str | None, str | None]:
        """Read a date with the month first, and with the day first."""
        formats = self.rule.date_format or self.source.date_format
        orders = {bool(re.search("%d.*%m", form)) for form in formats if re.search("%d.*%m|%m.*%d", form)}
        first, second = (True in orders,) * 2 if orders else (False, True)
        as_month, as_day = (parse_date(raw, self.now, self.zone, order, formats) for order in (first, second))
        if as_month and as_month != parse_date(raw, self.now + timedelta(seconds=1), self.zone, first, formats):
            self.typing.relative.add(self.name)
        return self._spelled(as_month, raw), self._spelled(as_day, raw)

    def _spelled(self, moment: datetime | None, raw: Any) -> str | None:
        """Write a day as a day. As a moment in UTC, it would be the day before for half of the world."""
        if moment is None:
            return None
        local = moment.astimezone(self.zone)
        return local.date().isoformat() if local.time() == time() and not _HAS_TIME.search(str(raw)) else iso(moment)


def _unit(text: str) -> str:
    return re.sub(r"[\d\s.,'’+−-]", "", text)
