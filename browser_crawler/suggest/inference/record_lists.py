"""Finds the lists of records in a page or in JSON, and gives each its named, typed fields."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bs4 import Tag

from browser_crawler.sources import tables
from browser_crawler.sources.data_format import free_name
from browser_crawler.sources.field_text import shown_text
from browser_crawler.suggest.inference.cards import card_fields, card_groups
from browser_crawler.suggest.inference.column_types import ID_NAME, NAME_NAME, PRICE_NAME, type_of
from browser_crawler.suggest.inference.css import rows_selector
from browser_crawler.suggest.inference.json_table import json_key
from browser_crawler.suggest.inference.names import words_in
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.regions import Region, region_of
from browser_crawler.suggest.inference.routes import RouteKeys
from browser_crawler.text import folded

_SAMPLE = 300


@dataclass
class RecordList:
    keys: RouteKeys  # `table` or `items`, and `fields`.
    rows: str  # The selector of its rows.
    others: int = 0  # The page's other tables.


def record_list(page: ParsedPage, like: str = "") -> RecordList | None:
    """Returns the page's main table or grid of cards, or the one that has the words."""

    def rating(rows: Sequence[Tag], score: float) -> float:
        if like and not any(folded(like) in folded(page.text(row)) for row in rows):
            return 0
        region = max(region_of(page, above) for above in rows[0].parents if above.parent)
        return score * {Region.CONTENT: 1, Region.SIDE: 0.1, Region.NAVIGATION: 0.02 if like else 0}[region]

    alike: dict[object, list[Tag]] = {}  # A long table is often split under headings.
    for table in (element for element in page.elements if element.name == "table" and _is_data(element)):
        names = tuple(tables.columns_of(tables.rows_of(table)[0]))
        alike.setdefault(names if _has_header(table) else id(table), []).append(table)
    groups = [part for group in alike.values() for part in ([group] if _is_one_list(group) else [[t] for t in group])]
    rated = [(rating(group, _table_score(group)), group) for group in groups]
    rated += [(rating(rows, score), rows) for score, rows in card_groups(page)]
    for score, group in sorted(rated, key=lambda pair: -pair[0])[:5]:
        if score and group[0].name == "table":
            return RecordList(*_table_keys(page, group), others=len(groups) - 1)
        if score and len(fields := card_fields(page, group[:_SAMPLE])) >= 2:
            items = rows_selector(page, group, lambda _: True)
            return RecordList({"items": items, "fields": fields}, items, others=len(groups))
    return None


def _is_data(table: Tag) -> bool:
    """Tells a table of data from one that lays out the page."""
    rows = tables.rows_of(table)
    if not rows or table.get("role") in ("presentation", "none") or len(tables.columns_of(rows[0])) < 2:
        return False
    is_frame = 2 * sum(bool(row.find(("table", "h1", "h2"))) for row in rows) >= len(rows)
    return not is_frame and len(_own_rows(table)) > 1 and any(row.get_text().strip() for row in rows)


def _is_one_list(group: Sequence[Tag]) -> bool:
    """Tells whether tables of the same columns are about different things. Else only their headings tell rows apart."""
    firsts = [{_text(cell) for row in tables.rows_of(table) for cell in _cells(row)[:1]} for table in group]
    return sum(map(len, firsts)) == len(set().union(*firsts))


def _table_score(group: Sequence[Tag]) -> float:
    rows = [row for table in group for row in tables.rows_of(table)]
    filled = [sum(bool(cell.get_text().strip()) for cell in _cells(row)) for row in rows]
    return sum(min(count, 6) for count in filled if count > 1) * (3 if _has_header(group[0]) else 1)


def _cells(row: Tag) -> list[Tag]:
    return list(row.find_all(("td", "th"), recursive=False))


def _text(cell: Tag | None, *, is_number: bool = False) -> str:
    return " ".join(shown_text(cell, is_number).split()) if cell else ""


def _own_rows(table: Tag) -> list[Tag]:
    """Returns the rows with several cells, a header among them."""
    return [row for row in table.find_all("tr") if row.find_parent("table") is table and len(_cells(row)) > 1]


def _has_header(table: Tag) -> bool:
    """Tells whether the first row names the columns. Taking a row of data for a header would lose that row."""
    rows = _own_rows(table)
    if not rows or table.thead:
        return True
    first = [cell for cell in _cells(rows[0]) if _text(cell)]

    def is_marked(row: Tag) -> bool:
        return all(cell.name == "th" or cell.find(("b", "strong")) for cell in _cells(row) if _text(cell))

    if is_marked(rows[0]) and not is_marked(rows[-1]):
        return True
    if any(cell.name == "th" for cell in first) or any(type_of("", [_text(cell)]) for cell in first):
        return all(cell.name == "th" for cell in first)
    below = zip(*([_text(cell) for cell in _cells(row)] for row in rows[1:20]), strict=False)
    words = [words_in(_text(cell)) for cell in first if len(_text(cell)) < 20]
    is_named = any(usual.fullmatch(word) for word in words for usual in (NAME_NAME, ID_NAME, PRICE_NAME))
    return is_named or any(type_of("", column) for column in below)


def _table_keys(page: ParsedPage, group: list[Tag]) -> tuple[RouteKeys, str]:
    css = rows_selector(page, group, lambda _: True)
    columns: dict[str, tuple[dict[str, Any], list[Tag | None]]] = {}
    if _has_header(group[0]):
        rows = [row for table in group for row in tables.rows_of(table)][:_SAMPLE]
        keys, row_css = {"table": css}, f":is({css}) tr"
        for name in tables.columns_of(rows[0]):
            columns[name] = {"column": name}, [tables.cell_of(row, name) for row in rows]
    else:
        row_css = f"{css if ',' not in css else f':is({css})'} tr:has(> :nth-child(2))"
        keys, cells = {"items": row_css}, [_cells(row) for row in _own_rows(group[0])[:_SAMPLE]]
        for place, name in enumerate(_names_above(group[0], max(map(len, cells)))):
            column = [row[place] if place < len(row) else None for row in cells]
            columns[free_name(name, columns)] = {"select": f"> :nth-child({place + 1})"}, column
    fields: dict[str, Any] = {}
    for name, (rule, column) in columns.items():
        if any(map(_text, column)):
            typed = type_of(name, [_text(cell, is_number=True) for cell in column])
            fields[name] = rule | typed if typed else next(iter(rule.values()))
    for rule, column in columns.values():
        links = [page.address(a) for cell in column if cell and (a := cell.a) and page.is_link(a)]
        if len(set(links)) >= 0.8 * len(column):
            fields[free_name("url", fields)] = rule | {"type": "link"}
            break
    return keys | {"fields": fields}, row_css


def _names_above(table: Tag, width: int) -> list[str]:
    """Names a headless table's columns. To keep its header in view, a page may put that in a table of its own."""
    above = table.find_previous("table")
    rows = _own_rows(above) if above else []
    names = [_text(cell) for cell in _cells(rows[0]) if cell.name == "th"] if len(rows) == 1 else []
    names = names if width <= len(names) <= width + 1 else [""] * width
    return [name or f"column {place}" for place, name in enumerate(names[:width], 1)]


def json_record_list(data: Any, like: str = "") -> RecordList | None:
    """Returns the longest list of objects, with a field for each plain value."""
    lists = [(path, rows) for path, rows in _object_lists(data, "", 0) if folded(like) in folded(str(rows))]
    if not lists:
        return None
    path, rows = max(lists, key=lambda found: len(found[1]) * len(found[1][0]))
    fields: dict[str, Any] = {}
    for key in dict.fromkeys(key for row in rows[:_SAMPLE] for key in row if key.strip()):
        values = [row[key] for row in rows[:_SAMPLE] if row.get(key) is not None]
        typed = type_of(key, [str(value) for value in values])
        is_link = values and all(re.match("https?://", str(value)) for value in values)
        typed = {"type": "link"} if is_link else typed
        fields[" ".join(key.split())] = {"select": json_key(key), **typed} if typed else json_key(key)
    return RecordList({"format": "json", "items": path or "@", "fields": fields}, path)


def _object_lists(data: Any, path: str, depth: int) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        yield path, data
    elif isinstance(data, dict) and depth < 6:
        for key, value in data.items():
            yield from _object_lists(value, f"{path}.{json_key(key)}".removeprefix("."), depth + 1)
