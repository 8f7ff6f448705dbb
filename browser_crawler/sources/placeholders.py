"""`{name}` and `${SECRET}` in a source's requests and field templates."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, time, timedelta
from typing import Any
from urllib.parse import quote

from browser_crawler import __version__
from browser_crawler.config.env import REFERENCE

BUILT_IN = frozenset({"page", "cursor", "token", "now", "today", "days_ago", "unix_days_ago", "bc_version"})
# `${NAME?}` is optional. A brace with anything else in it, as in GraphQL or JSON, is plain text.
# In `{name?/}`, the text after the `?` goes before the value, unless the value is empty.
_PLACE = re.compile(REFERENCE.pattern + r"|\{(?P<name>[^\W\d]\w*)(?::(?P<days>\d{1,4})|\?(?P<prefix>[^{}\s]+))?\}")


class Unset(Exception):
    """Raised when a placeholder has no value."""

    def __init__(self, name: str, *, secret: bool) -> None:
        super().__init__(name)
        self.name, self.secret = name, secret


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(part)


def names_in(value: Any) -> set[str]:
    return {found["name"] for text in strings_in(value) for found in _PLACE.finditer(text) if found["name"]}


def secrets_in(value: Any) -> dict[str, bool]:
    """Returns the names of the environment variables used, and whether each is optional."""
    places = (found for text in strings_in(value) for found in _PLACE.finditer(text))
    return {found["variable"]: bool(found["optional"]) for found in places if found["variable"]}


def fill_text(text: str, values: Mapping[str, Any], env: Mapping[str, str] | None = None, *, url: bool = False) -> str:
    """Fills the placeholders in a text. It makes one pass, so a crawled value that looks like a placeholder stays text.

    Without `env`, as in a field's template, `${...}` is not read. In a `url`, values are percent-encoded, except one
    that starts it.
    """

    def value_at(found: re.Match[str]) -> str:
        if found["variable"]:
            if env is None:
                return found[0]
            if found["variable"] not in env and not found["optional"]:
                raise Unset(found["variable"], secret=True)
            value = env.get(found["variable"], "")
        elif found["name"] == "days_ago" and "today" in values:
            value = str(values["today"] - timedelta(days=int(found["days"] or 0)))
        elif found["name"] == "unix_days_ago" and "today" in values:
            day = values["today"] - timedelta(days=int(found["days"] or 0))
            value = str(int(datetime.combine(day, time(), UTC).timestamp()))
        elif values.get(found["name"]) is not None:
            value = str(values[found["name"]])
        elif found["name"] == "bc_version":
            value = __version__
        elif url or found["name"] in values:
            raise Unset(found["name"], secret=False)
        else:
            return found[0]
        if found["prefix"]:
            return value and found["prefix"] + (quote(value, safe="") if url else value)
        if not url or found.start() == 0:
            return value
        return quote(value, safe="" if "?" in _PLACE.sub("", text[: found.start()]) else "/%+@:?=&#")

    return _PLACE.sub(value_at, text)


def fill_json(value: Any, values: Mapping[str, Any], env: Mapping[str, str]) -> Any:
    """Fills the placeholders in JSON data.

    A string that is only `{page}` becomes the number, and one that is only an empty `{cursor}` becomes null.
    """
    if isinstance(value, Mapping):
        return {key: fill_json(part, values, env) for key, part in value.items()}
    if isinstance(value, list):
        return [fill_json(part, values, env) for part in value]
    if value in ("{page}", "{now}", "{cursor}") and (alone := values.get(value[1:-1])) is not None:
        return None if alone == "" else alone
    return fill_text(value, values, env) if isinstance(value, str) else value


def time_values(now: datetime) -> dict[str, Any]:
    return {"now": int(now.timestamp()), "today": now.astimezone(UTC).date()}
