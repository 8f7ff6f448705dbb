"""Writes the text of a new source file, and edits an existing one without losing its comments and layout."""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import Item

from browser_crawler.model.items import clean_text
from browser_crawler.suggest.analyser import SiteAnalysis, VerifiedRoute
from browser_crawler.suggest.inference.routes import rules_as_toml
from browser_crawler.suggest.inference.selector_repair import SelectorRepair

_WHY = {
    "items": "One row of the list.",
    "key": "What identifies a record from one crawl to the next.",
    "within": "The crawl stays inside this folder.",
    "scroll": "The most times to scroll for more.",
    "next": "The link to the following page.",
    "click": "What is clicked to bring more.",
    "pages": "Pages to read on each crawl.",
    "frame": "The frame that has the list.",
    "embedded": "The script that holds the JSON.",
    "xhr": "The page's call whose answer is read.",
}
_FIELD_ORDER = ("id", "title", "url")


def source_text(name: str, found: SiteAnalysis, proxy: str | None, more: Mapping[str, Any] | None = None) -> str:
    """Returns a new source's text. `more` has its `hosts`, `vars` and `login`."""
    is_site = "follow" in found.ways[0].keys or found.ways[0].keys.get("format") == "sitemap"
    lines = [
        f"# Written by `bc add`. Watch it work with `bc crawl {name} --headed`;",
        f"# after a redesign, fix it with `bc repair {name}`.",
        _line("title", _short_title(found.title) or name),
        *(_line(key, value, _WHY.get(key)) for key, value in found.more.items()),
        _line("every", "1d" if is_site else "1h", "How often a scheduled run crawls it."),
        *([_line("proxy", proxy)] if proxy else []),
        *([] if found.more else ["# limit = 30  # Keep only the top of the list."]),
    ]
    if found.date_format:
        lines.append(_line("date_format", found.date_format, "The order of day and month in the site's dates."))
    if any("published" in record for way in found.ways for record in way.records):
        lines.append('# timezone = "Asia/Shanghai"  # For times that name no zone, if the site\'s is not yours.')
    for key, value in (more or {}).items():
        lines += ["", "[login]", *(_line(*pair) for pair in value.items())] if key == "login" else [_line(key, value)]
    for number, way in enumerate(found.ways, 1):
        lines += _route_lines(way, is_fallback=number > 1, is_data=bool(found.more))
    if found.more:
        lines += ["", "# To be told of changes, name a destination of bc.toml:", "# [changes]", '# to = ["phone"]']
    return "\n".join(lines) + "\n"


def _route_lines(way: VerifiedRoute, *, is_fallback: bool, is_data: bool) -> list[str]:
    about = f"If that fails: {way.about}." if is_fallback else f"{way.about[0].upper()}{way.about[1:]}."
    lines = ["", f"# {about}", "[[routes]]"]
    lines += [_line(key, value, _WHY.get(key)) for key, value in way.keys.items() if key != "fields"]
    if fields := way.keys.get("fields"):
        lines += ["", "[routes.fields]"]
        usual = sorted(fields, key=lambda name: (not name.startswith("_"), name not in _FIELD_ORDER))
        for name in fields if is_data else usual:
            why = "None of the feed's own: the link is the id, as on the other route." if fields[name] == [] else None
            lines.append(_line(name, fields[name], why))
    return lines


def _short_title(title: str) -> str:
    """Returns a site's title without its slogan.

    It must not look like an address, which would let the source reach that address.
    """
    first = re.split(r" [|·•–—-] |[|｜_]", clean_text(title))[0].strip()
    return re.sub(r"(?i)^(?:https?://|[${\s])+", "", first)[:60]


def _line(key: str, value: Any, comment: str | None = None) -> str:
    if key == "steps" and isinstance(value, list):
        return "\n".join(["steps = [", *(f"  {_toml_value(step)}," for step in value), "]"])
    return f"{_key(key)} = {_toml_value(value)}" + (f"  # {comment}" if comment else "")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml_value(key)


def _toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_line(key, part) for key, part in value.items()) + " }" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml_value, value))}]"
    if not isinstance(value, str):
        return str(tomlkit.item(value).as_string())
    if value.isprintable() and "'" not in value and re.search(r'["\\]', value):
        return f"'{value}'"
    # Not tomlkit's: it writes `\e`, which Python's own reader refuses.
    escaped = (c if c.isprintable() else f"\\U{ord(c):08X}" for c in re.sub(r'(["\\])', r"\\\1", value))
    return f'"{"".join(escaped)}"'.encode(errors="replace").decode()


def repaired_text(text: str, repairs: Mapping[int, SelectorRepair]) -> str:
    """Applies the repairs to a source's text. Routes are counted from 1."""
    document: Any = tomlkit.parse(text)
    for number, repair in repairs.items():
        routes = document["routes"]
        route = routes[number - 1] if isinstance(routes, list) else routes
        if repair.items:
            for step in route["steps"] if isinstance(route.get("steps"), list) else ():
                if step.get("wait_for") in (route["items"], [route["items"]]):
                    _put(step, "wait_for", repair.items)
            _put(route, "items", repair.items)
        if repair.table:
            _put(route, "table", repair.table)
        if repair.next:
            _put(route, "next", rules_as_toml(repair.next))
        for name, rules in repair.fields.items():
            written = rules_as_toml(rules)
            is_bare = "table" in route and isinstance(written, str)  # There, a bare string would name a column.
            _put(route.setdefault("fields", {}), name, {"select": written} if is_bare else written)
    return str(document.as_string())


def _put(table: Any, key: str, value: Any) -> None:
    old = table.get(key)
    if isinstance(old, list) and isinstance(value, list) and len(old) == len(value):
        for place, part in enumerate(value):
            if old[place] != part:
                old[place] = _item(part)
    elif isinstance(old, Mapping) and isinstance(value, Mapping) and old.keys() == value.keys():
        for name in value:
            _put(old, name, value[name])
    elif old != value:
        table[key] = _item(value)


def _item(value: Any) -> Item:
    return tomlkit.value(_toml_value(value))


def enabled_text(settings: str, *names: str) -> str:
    """Returns bc.toml with the sources in its `sources`. Without that key, every source in the workspace is enabled."""
    document: Any = tomlkit.parse(settings)
    listed = document.get("sources")
    if isinstance(listed, str):
        document["sources"] = list(dict.fromkeys([str(listed), *names]))
    elif listed is not None:
        present = {each.lower() for each in listed}
        listed.extend(name for name in names if name not in present)
        if len(names) > 1:
            listed.multiline(True)
    return str(document.as_string())
