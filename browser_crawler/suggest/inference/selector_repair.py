"""Replaces the selectors of a route that no longer work, guided by the items that it gave before."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import Any

from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import ExtractResult, extract
from browser_crawler.sources.format import Route, Rule, Source
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.records import Record, identity
from browser_crawler.sources.selectors import compiled_css, search_json, split_attribute
from browser_crawler.suggest.inference.columns import Fields, ListTable
from browser_crawler.suggest.inference.field_matching import (
    id_rules,
    similar_columns,
    stored_items_of,
    with_stored_values,
)
from browser_crawler.suggest.inference.html_table import html_table, table_of_rows
from browser_crawler.suggest.inference.json_table import json_table, table_of_objects
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.paging import html_paging
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.texts import title_key


@dataclass
class SelectorRepair:
    items: str | None = None
    table: str | None = None
    fields: Fields = field(default_factory=dict)
    next: tuple[Rule, ...] = ()
    records: list[Record] = field(default_factory=list)  # What the route reads once it is repaired.
    recognised: int = 0  # Those of them that were stored before.
    renewed: int = 0  # Those of them that would now get another id.
    lost: list[str] = field(default_factory=list)  # Fields that are empty, and that the page no longer seems to have.

    @property
    def changes(self) -> bool:
        return bool(self.items or self.table or self.fields or self.next)

    def applied_to(self, route: Route) -> Route:
        changed = {"items": self.items or route.items, "fields": route.fields | self.fields}
        return route.model_copy(update=changed | {"table": self.table or route.table, "next": self.next or route.next})


def repair_selectors(document: Document, route: Route, source: Source, known: KnownItems) -> SelectorRepair:
    """Returns new selectors for a route. The result has no records if the page has no list that can be read."""
    return _SelectorRepairer(document, route, source, known).run()


class _SelectorRepairer:
    def __init__(self, document: Document, route: Route, source: Source, known: KnownItems) -> None:
        self._document, self._route, self._source, self._known = document, route, source, known
        self._page = ParsedPage(document) if route.format == "html" else None
        self._base = document.base if self._page else document.reply.url
        self._repair = SelectorRepair()

    def run(self) -> SelectorRepair:
        result = self._repair
        if table := self._find_rows():
            self._repair_fields(table)
            self._keep_ids(table)
        reading = self._read()
        if reading.records and self._page and self._route.next and not reading.next:
            ways = html_paging(self._page, result.items or self._route.items or "", self._document.reply.url)
            result.next = next(((Rule(select=way["next"]),) for way in ways if "next" in way), ())
        result.records = reading.records
        pairs = self._stored_pairs(reading)
        result.recognised = len(pairs)
        result.renewed = sum(identity(record) != earlier["id"] for record, earlier in pairs)
        result.lost = [name for name in self._route.fields if not reading.filled[name] and self._was_usual(name)]
        return result

    def _read(self, items: str | None = None, fields: Fields | None = None) -> ExtractResult:
        trial = replace(self._repair, items=items or self._repair.items, fields=self._repair.fields | (fields or {}))
        return extract(self._document, trial.applied_to(self._route), self._source, UTC)

    def _stored_pairs(self, reading: ExtractResult) -> list[tuple[Record, Record]]:
        """Pairs each record with the stored item that it is. A title alone may be another item's too."""
        by_link = [(record, earlier) for record in reading.records if (earlier := self._known.by_link(record["url"]))]
        by_title = [
            (record, earlier) for record in reading.records if (earlier := self._known.by_title(record["title"]))
        ]
        moved = len(by_title) > max(2 * len(by_link), min(2, len(reading.records) - 1))
        return by_title if moved else by_link

    def _was_usual(self, name: str) -> bool:
        records = self._known.records
        return 2 * sum(name in record for record in records) > len(records)

    def _find_rows(self) -> ListTable | None:
        """Returns the table of the rows that the route should read. `items` stays if it still gives them."""
        own, best = self._table_of(self._route.items or ""), self._main_table()
        if best is None or (own is not None and self._still_fits(own, best)):
            return own
        if own is None and self._read().records:
            return None  # Rows of a kind that only their own rules can read.
        self._repair.items = best.items if best.items != self._route.items else None
        return best

    def _still_fits(self, own: ListTable, best: ListTable) -> bool:
        """Tells whether `items` still matches the list that the user meant.

        `own` is what it matches now, and `best` the page's main list.
        """
        ours, theirs = ({*map(title_key, table.titles.texts)} for table in (own, best))
        known_here, known_there = (
            sum(earlier is not None for earlier in stored_items_of(s, self._known)) for s in (own, best)
        )
        reading, extra = self._read(), ours - theirs
        works = 2 * len(reading.records) >= min(reading.rows, len(ours)) > 0
        if 2 * len(ours) < len(own.titles.texts) <= 2 * len(theirs):
            return False  # A row of "Read more" links.
        is_same_list = 2 * len(ours & theirs) > len(theirs)
        if known_there >= 3 and known_there > 2 * known_here:
            return False
        if not extra and 4 * len(ours) <= len(theirs) and len(self._known.records) > 4 * len(ours):
            return False  # Only the pinned rows have kept their class.
        if is_same_list and any(
            not reading.filled[n] for n in {*self._route.fields} & ({*best.fields} - {*own.fields})
        ):
            return False  # It matches a part of each row.
        # `li` and `tr` go on matching after a redesign: a menu or a side bar, as well as the list or instead of it.
        if self._page and 4 * len(extra) > len(ours):
            navigation = title_key(" ".join(map(self._page.text, self._page.navigation)))
            is_menu = 2 * sum(title in navigation for title in extra) > len(extra)
            is_unknown = 2 * known_there > len(theirs) and not any(map(self._known.by_title, extra))
            if is_unknown or (is_menu and _is_loose(self._route.items or "")) or (not works and is_same_list):
                return False
        return works or is_same_list or known_here >= max(1, known_there)

    def _roots(self) -> list[Any]:
        embedded = self._route.embedded
        return self._document.embedded_json(embedded) if embedded else [self._document.json]

    def _main_table(self) -> ListTable | None:
        if self._page:
            return html_table(self._page, self._known)
        tables = [table for root in self._roots() if (table := json_table(root, self._base, self._known))]
        return max(tables, key=lambda table: table.score, default=None)

    def _table_of(self, items: str) -> ListTable | None:
        if not items:
            return None
        if self._page:
            rows = compiled_css(items).select(self._page.root)
            return table_of_rows(self._page, rows, self._known) if rows else None
        objects = [
            row for root in self._roots() if isinstance(found := search_json(items, root), list) for row in found
        ]
        return table_of_objects(items, objects, self._base, self._known) if objects else None

    def _repair_fields(self, table: ListTable) -> None:
        fields = self._route.fields
        # As the extractor does: a template may need the other fields. The link comes early, since others follow it.
        for name in sorted(fields, key=lambda name: (any(rule.template for rule in fields[name]), name != "url")):
            reading = self._read()
            if self._is_empty(name, reading, table) or (reading.matched[name] and self._is_wrong(name, table)):
                for rules in self._replacements(name, table):
                    trial = self._read(fields=rules)
                    if self._count(name, trial) and not self._is_empty(name, trial, table):
                        self._repair.fields |= {key: new for key, new in rules.items() if new != fields.get(key)}
                        break

    @staticmethod
    def _count(name: str, reading: ExtractResult) -> int:
        return reading.matched[name] if name.startswith("_") else reading.filled[name]

    def _is_empty(self, name: str, reading: ExtractResult, table: ListTable) -> bool:
        count = self._count(name, reading)
        if name in ("title", "url") or name.startswith("_"):
            return 2 * count <= min(reading.rows, len(table.titles.texts))
        # A field that few items ever had may be empty by chance, unless more has changed.
        return not count and (name == "id" or self._repair.changes or not self._known.records or self._was_usual(name))

    def _is_wrong(self, name: str, table: ListTable) -> bool:
        """Tells whether a field now reads the wrong element.

        A selector such as `a` or `p` matches something in any design: a category, a button, a byline.
        """
        rules = self._fields()[name]
        if name not in table.fields or rules == table.fields[name] or name.startswith("_"):
            return False
        ours, theirs = (
            [record.get(name) for record in self._read(fields=table.fields | {name: each}).records]
            for each in (rules, table.fields[name])
        )
        if name in ("title", "url"):
            recognise = self._known.by_title if name == "title" else self._known.by_link
            here, there = (sum(map(bool, map(recognise, values))) for values in (ours, theirs))
            if there >= 3 and there > 2 * here:
                return True
            if len(ours) >= 4 and 2 * len(set(ours)) < len(ours) < 2 * len(set(theirs)):
                return True
        is_loose = self._page is not None and all(_is_loose(split_attribute(r.select or "")[0]) for r in rules)
        return self._repair.changes and is_loose and not any(rule.template for rule in rules) and ours != theirs

    def _replacements(self, name: str, table: ListTable) -> Iterator[Fields]:
        """Yields new rules for a field: first what gives the stored values, then what the page seems to mean."""
        first, *others = self._route.fields[name] or (Rule(),)

        def with_selector(rule: Rule) -> Rule:
            """Puts the user's own regex and template on the new selector."""
            return first.model_copy(update={"select": rule.select, "next_row": rule.next_row})

        if first.select is None and name not in ("url", "published"):
            return
        if column := with_stored_values(name, table, first, self._known, self._base):
            is_the_guess = name == "url" and column.rule.select == table.fields["url"][0].select and not first.regex
            yield {name: (table.fields["url"][0] if is_the_guess else column.rule, *others)}
        # Fields that were read from the link's element move with it.
        old_link, new_link = (fields["url"][0] for fields in (self._route.fields, self._fields()))
        old_css, attribute = split_attribute(first.select or "")
        has_moved = old_css == split_attribute(old_link.select or "")[0] and old_link.select != new_link.select
        if self._page and name != "url" and has_moved and (attribute or name not in table.fields):
            css = (new_link.select or "").rpartition("@")[0]
            moved = Rule(select=f"{css}@{attribute}" if attribute else css or ".", next_row=new_link.next_row)
            yield {name: (with_selector(moved), *others)}
        if guess := self._guess(name, table):
            if first.select and (first.regex or first.template) and not (guess[0].regex or guess[0].template):
                yield {name: (with_selector(guess[0]), *others)}
            needed = names_in([rule.template or "" for rule in guess])
            parts = {key: rules for key, rules in table.fields.items() if key.startswith("_") and key in needed}
            yield parts | {name: (*guess, *(rule for rule in others if rule not in guess))}
        if name not in ("title", "summary", "score", "comments", "published") and first.select:
            for column in similar_columns(name, table, first, self._known):
                yield {name: (with_selector(column.rule), *others)}

    def _guess(self, name: str, table: ListTable) -> tuple[Rule, ...] | None:
        """Returns the inferred rules for a field. Replies stand in for a score only if they always did."""
        guess = table.fields.get(name)
        were_apart = any(r.get("score") != r["comments"] for r in self._known.records if "comments" in r)
        return None if name == "score" and were_apart and guess == table.fields.get("comments") else guess

    def _fields(self) -> Fields:
        return self._route.fields | self._repair.fields

    def _keep_ids(self, table: ListTable) -> None:
        """Adds an `id` rule that keeps the stored ids. An item that comes back under another id would be news again."""

        def faults(fields: Fields | None = None) -> int:
            reading = self._read(fields=fields)
            empty = bool(self._route.fields.get("id")) and 2 * reading.filled["id"] <= len(reading.records)
            return sum(identity(record) != earlier["id"] for record, earlier in self._stored_pairs(reading)) + empty

        if (self._repair.changes or "id" in self._route.fields) and (before := faults()):
            for rule in id_rules(table, self._fields()["url"][0], self._known):
                if 2 * faults({"id": (rule,)}) < before:
                    self._repair.fields["id"] = (rule,)
                    return


def _is_loose(css: str) -> bool:
    return not re.search(r"[.#\[]", css)
