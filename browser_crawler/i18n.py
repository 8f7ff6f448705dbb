"""Translates what people read into English or Chinese. No system locale is needed.

The key `AREA.NAME` is the entry NAME in `locales/LANGUAGE/AREA.toml`. An entry has `{placeholders}`. One that depends
on `{n}` is a pair: the form for one, and the form for any other number.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from browser_crawler.invocation import own_command, respell

LOCALES = Path(__file__).with_name("locales")
_MOST_FAILURES_NAMED = 10  # Of hundreds of imported feeds, dozens may be dead.
_LIST = "list"  # The key of what `joined` makes.
_COMMAND = re.compile(r"(?<![A-Za-z./-])bc(?= [a-z{])")


@cache
def _entries(language: str, area: str) -> dict[str, Any]:
    import tomllib  # Late, since `bc --help` needs no phrase.

    path = LOCALES / language / f"{area}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if area.isidentifier() and path.is_file() else {}


def _entry(language: str, key: str) -> Any:
    area, _, name = key.partition(".")
    return _entries(language, area).get(name)


def _render(language: str, key: str, values: dict[str, Any], *, to_show: bool = True) -> str:
    def translated(value: Any) -> Any:
        return _render(language, value.key, value.values, to_show=to_show) if isinstance(value, Phrase) else value

    if key == _LIST:
        return str(translated(values["by"]).join(map(translated, values["parts"])))
    if (entry := _entry(language, key)) is None:
        raise KeyError(key)
    form: str = entry if isinstance(entry, str) else entry[values.get("n") != 1]
    if to_show and _COMMAND.search(form):  # In the entry alone, since a value may be crawled text.
        form, values = _COMMAND.sub("{_command}", form), {**values, "_command": own_command()}
    return form.format_map({name: translated(value) for name, value in values.items()})


class Phrase(str):
    """A key with its values, to be translated when it is shown. Values are text, numbers or other phrases.

    As a string it is the English sentence, which logs and JSON output use. An f-string or `+` keeps only that, so
    build a longer message by nesting phrases, or with `joined`.
    """

    key: str
    values: dict[str, Any]

    def __new__(cls, key: str, /, **values: Any) -> "Phrase":
        phrase = super().__new__(cls, _render("en", key, values, to_show=False))
        phrase.key, phrase.values = key, values
        return phrase

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.key,), self.values

    def __str__(self) -> str:
        return self  # So that `str(error)` is still a phrase.

    def map_text(self, change: Callable[[str], str]) -> "Phrase":
        """Applies `change` to every plain text among the values, at any depth."""

        def changed(value: Any) -> Any:
            if isinstance(value, list):
                return [changed(part) for part in value]
            if isinstance(value, Phrase):
                return value.map_text(change)
            return value if value is None or isinstance(value, int | float) else change(str(value))

        return Phrase(self.key, **{name: changed(value) for name, value in self.values.items()})


def suggested(arguments: str) -> Phrase:
    """Makes a command for the user to run: `suggested("proxy check")`."""
    return Phrase("invocation.command", arguments=arguments)


def shown(message: str) -> str:
    """Returns a message of ours for the terminal, with its commands spelled as this user types them."""
    return _render("en", message.key, message.values) if isinstance(message, Phrase) else respell(message)


def joined(parts: Iterable[str | None], by: str = "common.semicolon") -> str:
    """Joins the parts that are not empty, and keeps them translatable. `by` is the separator's key."""
    flat = [each for part in parts for each in parts_of(part, by)]
    return Phrase(_LIST, parts=flat, by=Phrase(by)) if len(flat) > 1 else flat[0] if flat else ""


def parts_of(text: str | None, by: str = "common.semicolon") -> list[str]:
    """Returns the parts that `joined` was given. Any other text is one part."""
    if isinstance(text, Phrase) and text.key == _LIST and text.values["by"].key == by:
        return list(text.values["parts"])
    return [text] if text else []


def holds_phrase(value: Any, key: str) -> bool:
    """Tells whether a message is the phrase with this key, or has it among its parts at any depth."""
    if isinstance(value, Phrase):
        return value.key == key or holds_phrase(list(value.values.values()), key)
    return isinstance(value, list) and any(holds_phrase(part, key) for part in value)


def phrase_to_json(value: Any) -> Any:
    """Turns a phrase into JSON data. Plain text stays as it is."""
    if isinstance(value, Phrase):
        return {"key": value.key, "values": {name: phrase_to_json(each) for name, each in value.values.items()}}
    if isinstance(value, list):
        return [phrase_to_json(part) for part in value]
    return value if value is None or isinstance(value, int | float) else str(value)


def phrase_from_json(data: Any) -> Any:
    """Reverses `phrase_to_json`. Raises KeyError if a key or a placeholder has been renamed since."""
    if isinstance(data, dict):
        return Phrase(data["key"], **{name: phrase_from_json(each) for name, each in data["values"].items()})
    return [phrase_from_json(part) for part in data] if isinstance(data, list) else data


class _FailedSource(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def outcome(self) -> str: ...
    @property
    def partly_read(self) -> bool: ...


class _Listing(Protocol):
    @property
    def source_title(self) -> str: ...
    @property
    def score(self) -> int | None: ...
    @property
    def comments(self) -> int | None: ...


@dataclass(frozen=True)
class Translator:
    """Writes phrases, dates and counts for one reader, as plain text. Templates know it as `words`."""

    language: str = "en"
    zone: tzinfo = UTC
    own_title: str | None = None
    area: str = "digest"
    category_titles: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, key: str, /, **values: object) -> str:
        """Translates a key: `words("stories", n=3)`. A short key is looked for in `area`, then in the digest's."""
        candidates = (f"{self.area}.{key}", f"digest.{key}", f"outcome.{key}")
        return _render(self.language, next((each for each in candidates if _entry(self.language, each)), key), values)

    def text(self, value: Any) -> Any:
        """Translates a Phrase, and returns anything else as it is."""
        return _render(self.language, value.key, value.values) if isinstance(value, Phrase) else value

    @property
    def chinese(self) -> bool:
        return self.language == "zh"

    @property
    def tag(self) -> str:
        return self("common.language_tag")

    @property
    def title(self) -> str:
        return self.own_title or self("digest.title")

    def titled(self, subject: str) -> str:
        """Puts the digest's title before a push's subject, so that one mail rule or bot keyword covers all pushes."""
        return f"{self.title} · {subject}"

    def category(self, name: str) -> str:
        return self.category_titles.get(name) or _entry(self.language, f"category.{name}") or name

    def outcome(self, name: str) -> str:
        return self(f"outcome.{name}")

    def failures(self, failures: Iterable[_FailedSource]) -> str:
        named: dict[str, list[str]] = {"digest.failed": [], "digest.partly_read": []}
        for each in failures:
            text = self("digest.failure", title=each.title, outcome=self.outcome(each.outcome))
            named["digest.partly_read" if each.partly_read else "digest.failed"].append(text)
        for texts in named.values():
            if len(texts) > _MOST_FAILURES_NAMED + 1:
                texts[_MOST_FAILURES_NAMED:] = [self("digest.more", n=len(texts) - _MOST_FAILURES_NAMED)]
        return " ".join(self(key, sources=self("digest.comma").join(texts)) for key, texts in named.items() if texts)

    def count(self, number: int) -> str:
        """Shortens a number: 1234 is 1.2k; 5860000 is 5.9M, or 586万."""
        for unit, size in _entry(self.language, "common.units").items():
            if (scaled := number / size) > 0.9995:  # Just short of a million is 1M, not 1000k.
                return f"{scaled:.{0 if scaled >= 100 else 1}f}".removesuffix(".0") + str(unit)
        return str(number)

    def comments(self, number: int) -> str:
        return self("digest.comments", n=number, count=self.count(number))

    def listing(self, listing: _Listing) -> str:
        """Describes a story's place on one site: `Hacker News · ▲ 120 · 45 comments`."""
        parts = [listing.source_title]
        if listing.score and listing.score != listing.comments:
            parts.append(f"▲ {self.count(listing.score)}")
        if listing.comments:
            parts.append(self.comments(listing.comments))
        return " · ".join(parts)

    def weekday(self, day: date) -> str:
        return self("common.weekdays").split()[day.weekday()]

    def month(self, day: date) -> str:
        return self._date("common.month", day)

    def day(self, day: date) -> str:
        return self._date("common.day", day)

    def time(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%H:%M}"

    def moment(self, moment: datetime, year: int | None = None) -> str:
        """Writes a time as `3 Mar 08:00`, with its year if that is not `year`."""
        local = moment.astimezone(self.zone)
        day = self._date("common.short_day" if local.year == year else "common.short_day_and_year", local)
        return f"{day} {self.time(moment)}"

    def _date(self, key: str, day: date) -> str:
        return self(key, day=day.day, month=self("common.months").split()[day.month - 1], year=day.year)
