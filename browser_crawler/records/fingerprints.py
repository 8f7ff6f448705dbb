"""Fingerprints of the parts of a source's file, which tell an edit by the user from a change on the site."""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any

from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.typed import is_main_text

# These decide how a page is fetched or judged, and not which records it gives.
_OF_FETCHING = {"fields", "detail", "via", "headers", "basic_auth", "token", "signs", "wait_for", "allow_empty"}


class Fingerprints:
    def __init__(self, source: Source) -> None:
        self._source, self._fields, self._script = source, dict[str, str](), ""
        with suppress(OSError):
            self._script = source.script.read_bytes().hex() if source.script else ""

    def field(self, name: str) -> str:
        """Return the fingerprint of all that decides how a field is read, on any route."""
        if name not in self._fields:
            source = self._source
            specs = [spec for route in source.routes for spec in (route, route.detail) if spec]
            ways = []
            for spec in specs:
                used = {name, *names_in([rule.template for rule in spec.fields.get(name, ())])}
                used |= {"title"} if is_main_text(spec.fields.get(name, ())) else set()  # It may lose that heading.
                rules = {
                    each: [rule.model_dump(exclude_defaults=True) for rule in spec.fields[each]]
                    for each in used & spec.fields.keys()
                }
                variables = {each: source.vars[each] for each in used & source.vars.keys() - source.var_lists.keys()}
                if rules or not spec.fields:
                    ways.append(_hash(spec.items, spec.table, rules, variables))
            settings = source.decimal, source.date_format, source.timezone, source.encoding
            self._fields[name] = _hash(sorted(set(ways)), settings, self._script)
        return self._fields[name]

    def scope(self, route: Route, variables: Mapping[str, str]) -> str:
        """Return the fingerprint of all that decides which records a route gives: `KEYS:ROWS`."""
        names = self._source.key_fields(route)
        is_address = self._source.is_keyed_by_address(route)
        keys = _hash(names, [] if is_address else [self.field(name) for name in names or sorted(route.fields)])
        if route.is_site:  # One crawl starts from all the values of a list.
            variables = {**variables, **{name: " ".join(sorted(each)) for name, each in self._source.var_lists.items()}}
        rows = route.model_dump(exclude=_OF_FETCHING, exclude_defaults=True)
        return f"{keys}:{_hash(rows, self._source.limit, variables, self._script)}"

    def all_scopes(self) -> set[str]:
        return {self.scope(route, each.vars) for each in self._source.variants() for route in self._source.routes}


def keyed_alike(scope: str, other: str) -> bool:
    return scope.partition(":")[0] == other.partition(":")[0]


def _hash(*parts: Any) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:10]
