"""Which parts of a reply the extractor takes. It is asked itself: a browser's selectors would answer differently."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import jmespath
from bs4 import Tag

from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import fields_of, from_element, read_row, rows_in
from browser_crawler.sources.format import PageSpec, Route, Rule, Source
from browser_crawler.sources.records import tidy
from browser_crawler.sources.selectors import split_attribute
from browser_crawler.sources.tables import cell_of
from browser_crawler.sources.typed import key_of, type_rows

# Numbers the elements of a copy of the page. The page itself never has it.
NUMBER = "data-bc-number"
MOST_ROWS = 2000


@dataclass(frozen=True)
class Mark:
    node: str
    name: str
    empty: bool  # The selector found this, and nothing usable came of it.


@dataclass
class MatchedRow:
    node: str | None
    usable: bool = True
    marks: list[Mark] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)


def json_node(container: object, key: str | int | None = None) -> str:
    """Names an object or a list of parsed JSON, or one of its members."""
    return f"{id(container)}" if key is None else f"{id(container)}/{key}"


def find_matches(
    document: Document, roots: list[Any], page_spec: PageSpec, source: Source, zone: tzinfo
) -> list[MatchedRow]:
    """Returns the rows in order, and after them the way to the next page as a row with no node."""
    is_list = isinstance(page_spec, Route)
    fields = sorted(fields_of(page_spec).items(), key=lambda named: any(rule.template for rule in named[1]))
    base = document.base if page_spec.format == "html" else document.reply.url
    found = []
    is_data = source.kind == "data"
    for row in [row for root in roots for row in rows_in(root, page_spec, is_list and not is_data)][:MOST_ROWS]:
        values = read_row(row, fields, source.vars, document)
        if is_data:
            [record], _ = type_rows([values], dict(fields), source, base, document, zone)
        else:
            record = tidy(values, base, document.reply.fetched, zone)
        empty = [name for name in values if (values if name.startswith("_") else record).get(name) is None]
        # A script has the last word, and may supply what the selectors lack.
        usable = bool(source.script or ({"title", "url"} <= record.keys() if is_list else record))
        if is_data and not source.script:
            needed = source.key if isinstance(page_spec, Route) and not page_spec.is_one_record else ()
            usable = not fields or key_of(record, needed) is not None
        marks, known = [], dict(source.vars)
        for name, rules in fields:
            marks += [Mark(node, name, name in empty) for node in _nodes_of_field(row, name, rules, known)]
            known[name] = values[name]
        node = row.get(NUMBER) if isinstance(row, Tag) else json_node(row)
        found.append(MatchedRow(str(node) if node else None, usable, marks, empty))
    if isinstance(page_spec, Route) and roots:
        paging = (("next", page_spec.next), ("cursor", page_spec.cursor))
        marks = [
            Mark(n, key, False) for key, rules in paging for n in _nodes_of_field(roots[-1], key, rules, source.vars)
        ]
        found += [MatchedRow(None, marks=marks)] if marks else []
    return found


def _nodes_of_field(row: Any, name: str, rules: tuple[Rule, ...], known: Mapping[str, Any]) -> list[str]:
    """Returns the nodes of the alternative that gave a field's value, or else of the first that found anything."""
    for rule in rules:
        if read_row(row, [(name, (rule,))], known)[name] is not None:
            return _nodes(row, rule)
    return next(filter(None, (_nodes(row, rule) for rule in rules)), [])


def _nodes(row: Any, rule: Rule) -> list[str]:
    if rule.template and (rule.select, rule.regex) == (None, None):
        return []
    if not isinstance(row, Tag):
        return _members(row, rule.select or "@")
    if rule.schema_ or (rule.column and (row := cell_of(row, rule.column)) is None):
        return []
    css, _ = split_attribute(rule.select or "")
    numbers = from_element(rule.model_copy(update={"select": f"{css}@{NUMBER}"}), row, False)
    return [number for number in (numbers if isinstance(numbers, list) else [numbers]) if number]


def _members(row: Any, path: str) -> list[str]:
    """Finds the JSON members that a path selects.

    Only a plain path such as `author.name` leads to one place. What a function or a filter gives has none.
    """
    tree: Any = jmespath.compile(path).parsed
    node = None
    for step in tree["children"] if tree["type"] == "subexpression" else [tree]:
        if step["type"] != "field" or not isinstance(row, dict) or step["value"] not in row:
            return []
        node, row = json_node(row, step["value"]), row[step["value"]]
    return [node] if node else []
