"""Replaces the selectors of a data source's route, by finding the values of its stored records on the new page."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from bs4 import Tag

from browser_crawler.pipeline.links import web_link
from browser_crawler.pipeline.numbers import parse_number
from browser_crawler.sources import tables
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import ExtractResult, extract, read_row, roots_of, rows_in
from browser_crawler.sources.format import Route, Rule, Source
from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import key_of, type_rows
from browser_crawler.suggest.inference.css import rows_selector, selectors_in
from browser_crawler.suggest.inference.parsed_page import ParsedPage, within
from browser_crawler.suggest.inference.selector_repair import SelectorRepair

_SAMPLED_ROWS, _DEEPEST, _MOST_CANDIDATES = 40, 6, 300
_NEAR = 0.4  # What a number counts for that is not the stored one, but within a factor of two: prices do change.


def repair_record_selectors(
    document: Document, route: Route, source: Source, stored: Sequence[Record], zone: tzinfo
) -> SelectorRepair:
    """Return new selectors for a route. The result has no records if the page shows none of the stored ones."""
    return _Repairer(document, route, source, stored, zone).run()


class _Repairer:
    def __init__(
        self, document: Document, route: Route, source: Source, stored: Sequence[Record], zone: tzinfo
    ) -> None:
        self._document, self._route, self._source, self._stored, self._zone = document, route, source, stored, zone
        self._page = ParsedPage(document) if route.format == "html" else None
        self._base = document.base if self._page else document.reply.url
        self._repair = SelectorRepair()
        # The texts that only one record has, each with its field and that record.
        texts = [(v, name, record) for record in stored for name, v in record.items() if isinstance(v, str)]
        shared = Counter(text for text, _ in {(text, id(record)) for text, _, record in texts})
        self._owners = {text: (name, record) for text, name, record in texts if shared[text] == 1 and len(text) > 1}

    def run(self) -> SelectorRepair:
        repair = self._repair
        if not self._route.is_one_record and not self._route.table and len(self._pairs()) < min(2, len(self._stored)):
            repair.items = self._find_items()
        if self._route.table and not self._pairs():
            repair.table = self._find_table()
        pairs = self._pairs()
        for name in self._broken_fields() if pairs else ():
            if rule := self._best_rule(name, pairs):
                repair.fields[name] = (rule.model_copy(update={"type": None if rule.type == "text" else rule.type}),)
        key = self._source.key_fields(self._route)
        known = {key_of(record, key) for record in self._stored}
        repair.records, repair.recognised, repair.lost = self._read().records, len(pairs), self._broken_fields()
        if not self._route.is_one_record:
            repair.renewed = max(0, len(pairs) - sum(key_of(record, key) in known for record in repair.records))
        return repair

    def _repaired(self) -> Route:
        return self._repair.applied_to(self._route).typed()

    def _read(self) -> ExtractResult:
        return extract(self._document, self._repaired(), self._source, self._zone)

    def _broken_fields(self) -> list[str]:
        """Return the fields that most stored records have, and that are now empty in most rows."""
        read = self._read()
        usual = [
            name for name in self._route.fields if 2 * sum(name in each for each in self._stored) > len(self._stored)
        ]
        return [
            name for name in usual if 4 * read.filled[name] <= read.rows and not self._route.fields[name][0].optional
        ]

    def _pairs(self) -> list[tuple[Any, Record]]:
        """Pair each row that the route now matches with the stored record whose values it shows."""
        route = self._repaired()
        rows = [row for root in roots_of(self._document, route) or () for row in rows_in(root, route, False)]
        if route.is_one_record:
            here = [record for record in self._stored if self._document.reply.url in record.values()]
            return [(rows[0], (here or self._stored)[0])] if rows and (here or len(self._stored) == 1) else []
        pairs = []
        for row in rows:
            owners = [self._owners[text][1] for text in self._texts_in(row) if text in self._owners]
            if len({id(owner) for owner in owners}) == 1:
                pairs.append((row, owners[0]))
        return pairs

    def _texts_in(self, row: Any) -> set[str]:
        if isinstance(row, Tag):
            return {text for element in within(row) for text in self._texts_of(element)}
        return {str(value) for _, value in _paths(row) if not isinstance(value, dict | list)}

    def _texts_of(self, element: Tag) -> set[str]:
        assert self._page
        texts = {value for value in element.attrs.values() if isinstance(value, str)}
        link = element.get("href")
        return {self._page.text(element), *texts, (link and web_link(str(link), self._base)) or ""}

    def _find_items(self) -> str | None:
        if not self._page:
            root = next(iter(roots_of(self._document, self._route) or ()), None)
            lists = {path: rows for path, rows in _paths(root) if isinstance(rows, list)}
            scores = {
                path: sum(bool(self._texts_in(row) & self._owners.keys()) for row in lists[path]) for path in lists
            }
            return max(scores, key=scores.__getitem__) if any(scores.values()) else None
        marks = self._marks()
        if len(marks) < 2:
            return None
        # A row is the largest element around one record's value that holds no other record's.
        holding = Counter(id(parent) for mark in marks for parent in mark.parents)
        rows = [[mark, *(parent for parent in mark.parents if holding[id(parent)] == 1)][-1] for mark in marks]
        tag = Counter(row.name for row in rows).most_common(1)[0][0]
        rows = [row for row in rows if row.name == tag]
        classes = set.intersection(*(set(row.get_attribute_list("class")) for row in rows)) - {None}
        parents = {id(row.parent): row.parent for row in rows if row.parent}

        def is_alike(element: Tag) -> bool:
            has_data = tag != "tr" or element.td is not None
            return has_data and classes <= set(element.get_attribute_list("class"))

        alike = [row for parent in parents.values() for row in parent.find_all(tag, recursive=False) if is_alike(row)]
        return rows_selector(self._page, alike or rows, lambda element: bool(element.get_text().strip()))

    def _marks(self) -> list[Tag]:
        """Return an element for each stored record on the page, by the field and the markup that show the most."""
        assert self._page
        found: defaultdict[tuple[Any, ...], dict[int, Tag]] = defaultdict(dict)
        for element in self._page.elements:
            for text in self._texts_of(element) & self._owners.keys():
                name, record = self._owners[text]
                found[name, element.name, *(parent.name for parent in element.parents)].setdefault(id(record), element)
        return list(max(found.values(), key=len, default={}).values())

    def _find_table(self) -> str | None:
        table = marks[0].find_parent("table") if (marks := self._marks()) else None
        return rows_selector(self._page, [table], lambda _: True) if table and self._page else None

    def _best_rule(self, name: str, pairs: Sequence[tuple[Any, Record]]) -> Rule | None:
        old, sample = self._route.fields[name][0], [pair for pair in pairs if name in pair[1]][:_SAMPLED_ROWS]
        if not sample or (old.template and not old.select):
            return None
        rules = [
            old.model_copy(update={"select": None, "column": None, "schema_": None, "regex": regex, **place})
            for place in self._places(name, sample)
            for regex in dict.fromkeys((old.regex, None))
        ]
        score, best = max(
            ((self._score(name, rule, sample), rule) for rule in rules), key=lambda each: each[0], default=(0, old)
        )
        return best if score >= 0.3 * len(sample) else None

    def _places(self, name: str, sample: Sequence[tuple[Any, Record]]) -> Iterator[dict[str, str]]:
        """Yield the places in a row where a value may stand, the plainest first."""
        rows = [row for row, _ in sample]
        if not self._page:
            yield from ({"select": path} for path in dict.fromkeys(path for row in rows for path, _ in _paths(row)))
        elif self._route.is_one_record:
            yield from ({"select": css} for css in self._on_whole_page(sample[0][1][name]))
        else:
            yield from ({"column": column} for column in (tables.columns_of(rows[0]) if self._route.table else ()))
            for selector in selectors_in(self._page, rows)[:_MOST_CANDIDATES]:
                yield {"select": selector.css or "."}
                names = dict.fromkeys(
                    key for each in selector.found for key in each.attrs if key not in ("class", "style")
                )
                yield from ({"select": f"{selector.css}@{key}"} for key in names if re.fullmatch(r"[\w:-]+", key))

    def _on_whole_page(self, value: Any) -> list[str]:
        """Return selectors of the elements that show a value, or a number near it."""
        page, costs = self._page, dict[str, float]()
        assert page
        for element in page.elements:
            text = page.text(element)
            number = parse_number(text) if len(text) < 40 else None
            if text == value or (number is not None and _is_near(float(number), value)):
                above = {"": 0.0} | {f"{step} ": cost for step, cost in page.steps(element.parent or element).items()}
                for step, cost in page.steps(element).items():
                    costs |= {lead + step: cost + more for lead, more in above.items()}
        return sorted(costs, key=costs.__getitem__)[:_MOST_CANDIDATES]

    def _score(self, name: str, rule: Rule, sample: Sequence[tuple[Any, Record]]) -> float:
        fields, source = {name: (rule,)}, self._source
        raw = [read_row(row, list(fields.items()), source.vars, self._document) for row, _ in sample]
        records, _ = type_rows(raw, fields, source, self._base, self._document, self._zone)
        score = 0.0
        for found, record, (_, stored) in zip(raw, records, sample, strict=True):
            value = record.get(name)
            # Not the number in "Disk 4 TB", nor that of another field.
            is_bare = len(re.findall(r"[^\W\d]", str(found[name]))) <= 3 and value not in stored.values()
            score += 1 if value == stored[name] else _NEAR * (is_bare and _is_near(value, stored[name]))
        return score


def _is_near(value: Any, stored: Any) -> bool:
    return {type(value), type(stored)} <= {int, float} and abs(stored) / 2 <= abs(value) <= abs(stored) * 2


def _paths(data: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield JSON data and all that is in its objects, each with its JMESPath."""
    yield path or "@", data
    for key, part in data.items() if isinstance(data, dict) and depth < _DEEPEST else ():
        step = key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)
        yield from _paths(part, f"{path}.{step}" if path else step, depth + 1)
