"""Finds a field again by the values that it held before."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from browser_crawler.pipeline.counts import parse_count
from browser_crawler.pipeline.links import canonical, web_link
from browser_crawler.sources.format import Rule
from browser_crawler.sources.records import LINKS, Record
from browser_crawler.suggest.inference.columns import Column, ListTable
from browser_crawler.suggest.inference.json_table import id_column
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.names import words_in
from browser_crawler.suggest.inference.templates import learn_template

# Where a link keeps an id: its last number, its last step, its last two steps, a parameter.
_ID_IN_LINK = (
    r"(\d+)\D*$",
    r"([^/?#]+)/?(?:[?#]|$)",
    r"([^/?#]+/[^/?#]+)/?(?:[?#]|$)",
    r"[?&]\w*id=([^&#]+)",
    r"/(\d+)",
)


def stored_items_of(table: ListTable, known: KnownItems) -> list[Record | None]:
    """Returns the stored item for each row, or None for a new row."""
    return [known.find(t and str(t), link) for t, link in zip(table.titles.values, table.links, strict=True)]


def with_stored_values(name: str, table: ListTable, old: Rule, known: KnownItems, base: str) -> Column | None:
    """Finds the column that gives the stored items their stored values."""
    stored = {
        row: earlier[name] for row, earlier in enumerate(stored_items_of(table, known)) if earlier and name in earlier
    }
    if name == "published" or (name == "url" and not table.titles.elements):
        return None

    def agreement(column: Column) -> float:
        return sum(_agreement(name, column.values[row], value, base) for row, value in stored.items())

    options = [column.cut(old.regex) for column in table.columns if old.regex] + table.columns
    usual = (table.fields.get(name) or (old,))[0].select
    best = max(
        options if stored and not old.template else [],
        key=lambda c: (agreement(c), len(c.texts), c.rule.regex == old.regex, c.rule.select == usual, -c.cost),
        default=None,
    )
    return best if best and agreement(best) >= 0.6 * len(stored) else None


def similar_columns(name: str, table: ListTable, old: Rule, known: KnownItems) -> list[Column]:
    """Returns the columns that have the field's name, or values of the same form as the stored ones."""
    forms = Counter(_form(record[name]) for record in known.records if name in record)
    wanted = {*words_in(name).split(), *words_in((old.select or "").rpartition(".")[2]).split()[-1:]}
    is_id = bool(wanted & {"id"}) or (name == "url" and bool(old.template))

    def likeness(column: Column) -> float:
        if not column.texts or (is_id and column.variety < 1):
            return 0
        alike = sum(_form(text) in forms for text in column.texts) / len(column.texts)
        if all(text.isdigit() for text in column.texts):
            alike *= 0.4  # Any number looks like any other.
        return (alike + 0.6 * bool(wanted & {*column.label.split()})) * math.pow(
            column.coverage, 0.3
        ) - column.cost / 100

    found = sorted((c for c in table.columns if likeness(c) > 0.45), key=likeness, reverse=True)[:3]
    return [*found, *filter(None, [id_column(table)])] if is_id and not table.titles.elements else found


def id_rules(table: ListTable, link: Rule, known: KnownItems) -> Iterator[Rule]:
    """Yields rules that may give the rows their stored ids. `link` is the rule of their `url`."""
    wanted = {row: earlier["id"] for row, earlier in enumerate(stored_items_of(table, known)) if earlier}
    links = [column for column in table.columns if column.rule.select == link.select]
    addresses = [c for c in table.columns if c.variety == 1 and re.search(r"\b(?:href|url|link|id)\b", c.label)]
    columns = [*table.columns, *(column.cut(regex) for column in [*links, *addresses] for regex in _ID_IN_LINK)]
    columns = sorted((column for column in columns if column.texts), key=lambda c: (-len(c.texts), c.cost))
    if wanted:
        for column in columns:
            if sum(str(column.values[row]) == text for row, text in wanted.items()) >= 0.8 * len(wanted):
                yield column.rule
        # The id was the link, and the links have moved: the old one is built again.
        if (learnt := learn_template(columns, wanted)) and len(learnt[1]) == 1:
            yield learnt[1][0].rule.model_copy(update={"template": learnt[0].format("{value}")})
    # With no stored item on the page, the stored ones still show where their links keep the id.
    for regex in _ID_IN_LINK if links and known.records else ():
        if all((found := re.search(regex, r["url"])) and found[1] == r["id"] for r in known.records[:20]):
            yield links[0].cut(regex).rule


def _agreement(name: str, found: Any, stored: Any, base: str) -> float:
    if found is None:
        return 0
    if name in ("score", "comments"):  # They grow while an item is listed.
        count = parse_count(found)
        return 0 if count is None else 1 if count == stored else 0.7 * (0.9 * stored <= count <= 1.5 * stored + 3)
    if name in LINKS:
        return canonical(web_link(str(found), base) or "") == canonical(stored)
    return " ".join(str(found).split()) == str(stored)


def _form(value: Any) -> str:
    return re.sub(r"\d[\d,.]*", "0", str(value).lower())
