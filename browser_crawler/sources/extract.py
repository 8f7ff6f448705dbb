"""Extracts records from a reply. It has no side effects, so a saved page gives what the live page gave."""

import html
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import chain
from typing import Any

from bs4 import Tag

from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import Shape
from browser_crawler.pipeline.counts import parse_count
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources import postings, quick_html, tables
from browser_crawler.sources.date_column import DateColumn
from browser_crawler.sources.document import Document
from browser_crawler.sources.feed_ids import separate_ids
from browser_crawler.sources.field_text import markdown_of, narrowed, shown_text
from browser_crawler.sources.format import PageSpec, Route, Rule, Source
from browser_crawler.sources.html_text import parse_html, text_of
from browser_crawler.sources.placeholders import Unset, fill_text, names_in
from browser_crawler.sources.products import product_of
from browser_crawler.sources.records import LINKS, Record, tidy
from browser_crawler.sources.script import run_script
from browser_crawler.sources.selectors import compiled_css, search_json, split_attribute
from browser_crawler.sources.typed import Typing, address_field, key_of, type_rows

_FEED_FIELDS = {
    "id": (Rule(select="id"),),
    "title": (Rule(select="title"),),
    "url": (Rule(select="link", type="link"),),
    "summary": (Rule(select="summary", html=True),),
    "author": (Rule(select="author"),),
    "published": (Rule(select="published", type="date"), Rule(select="updated", type="date")),
    "discussion": (Rule(select="comments", regex="^https?://.+"),),
}
_READY_MADE: dict[str, Mapping[str, tuple[Rule, ...]]] = {
    "feed": _FEED_FIELDS,
    "jobposting": {name: (Rule(select=name),) for name in postings.FIELDS},
}


@dataclass
class ExtractResult:
    records: list[Record] = field(default_factory=list)  # The usable rows, in order.
    rows: int = 0  # What `items` matched, usable or not.
    unusable: list[Record] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # Rows, by words that follow their number in a message.
    dates: DateColumn = field(default_factory=DateColumn)
    # For each field, the rows in which it found something, and those in which that was readable.
    matched: Counter[str] = field(default_factory=Counter)
    filled: Counter[str] = field(default_factory=Counter)
    next: str | None = None
    cursor: str | None = None
    url: str = ""  # Of the page.
    loads: int = 1  # The page's own load, and the scrolls or clicks that brought more.
    typing: Typing = field(default_factory=Typing)  # Of a data source.
    total: int | None = None  # The rows of all the list's pages, as the site states it.
    parts: list[str] = field(default_factory=list)
    wrong_format: bool = False
    cut_short: PageFailure | None = None  # Why the list goes on past these records: it broke off, or a scroll failed.

    def shape(self, page_spec: PageSpec) -> Shape:
        return Shape(len(self.records), {name: self.filled[name] for name in fields_of(page_spec) if name[0] != "_"})

    def counts(self, page_spec: PageSpec) -> dict[str, dict[str, Any]]:
        """Counts how many elements each selector matched."""
        counts = {"items": {"selector": page_spec.items, "matches": self.rows}}
        for name, rules in fields_of(page_spec).items():
            counts[name] = {"selector": spelled(rules), "matches": self.matched[name]}
        return counts

    def extend(self, later: "ExtractResult") -> None:
        """Add what scrolling or clicking brought."""
        self.records += later.records
        self.left_out += later.left_out
        self.dates.extend(later.dates)
        self.typing.extend(later.typing)
        self.rows += later.rows
        self.matched += later.matched
        self.filled += later.filled
        self.next, self.cursor = later.next, later.cursor


def fields_of(page_spec: PageSpec) -> dict[str, tuple[Rule, ...]]:
    return {**_READY_MADE.get(page_spec.format, {}), **page_spec.fields}


def spelled(rules: tuple[Rule, ...]) -> str:
    return " or ".join(rule.select or rule.column or rule.schema_ or rule.template or "." for rule in rules)


def extract(document: Document, page_spec: PageSpec, source: Source, zone: tzinfo) -> ExtractResult:
    """Extracts the records of a page.

    A route's rows need a title and a link; a detail page's one row needs any field at all.
    """
    if _is_page_of_site(page_spec) and document.is_markup:
        roots: list[Any] | None = [document]
    else:
        roots = _quick_roots(document, page_spec) or roots_of(document, page_spec)
    if roots is None and not source.script:
        return ExtractResult(wrong_format=True)
    is_list = isinstance(page_spec, Route)
    rows = [
        (row, root) for root in roots or [] for row in rows_in(root, page_spec, is_list and not source.has_free_fields)
    ]
    extracted = ExtractResult(rows=len(rows), url=document.reply.url)
    # A template may use any field that has none, and those with one that stand before it.
    fields = sorted(fields_of(page_spec).items(), key=lambda named: any(rule.template for rule in named[1]))
    base = document.base if page_spec.format == "html" else document.reply.url
    if source.has_free_fields:
        found = [_read_data_row(row, fields, source.vars, document, root) for row, root in rows]
    else:
        found = [read_row(row, fields, source.vars, root=root) for row, root in rows]
    if isinstance(page_spec, Route) and page_spec.merge:
        found = _merged(found, page_spec.merge)
        extracted.rows = len(found)
    extracted.matched.update(name for values in found for name, value in values.items() if value is not None)
    if source.script:
        found = run_script(source.script, document.reply, found, page_spec)
        extracted.left_out += Counter({Phrase("warning.by_script"): extracted.rows - len(found)})
        extracted.rows = max(extracted.rows, len(found))
    add = _add_data_records if source.has_free_fields else _add_items
    add(extracted, found, page_spec, source, document, base, zone)
    if is_list and page_spec.format == "feed":
        separate_ids(extracted.records if not source.has_free_fields else [])
        if document.is_cut_feed:
            extracted.cut_short = PageFailure(Outcome.BROKEN, Phrase("cause.feed_cut_short"))
    if isinstance(page_spec, Route) and roots:
        paging = read_row(roots[-1], [("next", page_spec.next), ("cursor", page_spec.cursor)], source.vars)
        extracted.next = None if paging["next"] is None else web_link(str(paging["next"]), base)
        extracted.cursor = None if paging["cursor"] in (None, False) else str(paging["cursor"])
        if page_spec.total:
            extracted.total = parse_count(read_row(roots[0], [("total", page_spec.total)], source.vars)["total"])
        if page_spec.parts:
            extracted.parts = [str(part) for part in _as_list(search_json(page_spec.parts.select, roots[0]))]
    return extracted


def _is_page_of_site(page_spec: PageSpec) -> bool:
    """Tells whether the row is one of a site's many pages. The document then stands for it, and is parsed on demand."""
    is_whole = isinstance(page_spec, Route) and page_spec.is_site and page_spec.is_one_record
    return is_whole and page_spec.format == "html" and bool(page_spec.fields)


def _merged(rows: list[dict[str, Any]], names: tuple[str, ...]) -> list[dict[str, Any]]:
    """Makes one row of those with the same id. The named fields list the values of them all."""
    merged: dict[str | int, dict[str, Any]] = {}
    for number, row in enumerate(rows):
        first = merged.setdefault(number if row["id"] is None else str(row["id"]), row)
        for name in () if first is row else names:
            values = [*_as_list(first.get(name)), *_as_list(row.get(name))]
            first[name] = list({str(value): value for value in values}.values()) or None
    return list(merged.values())


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _add_items(
    extracted: ExtractResult,
    found: list[dict[str, Any]],
    page_spec: PageSpec,
    source: Source,
    document: Document,
    base: str,
    zone: tzinfo,
) -> None:
    """Adds the rows of news or jobs, whose fields are typed by their names."""
    is_list = isinstance(page_spec, Route)
    records = [tidy(values, base, document.reply.fetched, zone) for values in found]
    for record, values in zip(records, found, strict=True):
        extracted.dates.add(record, values.get("published"), document.reply.fetched, zone, source.date_format)
    extracted.dates.settle()
    for record in records:
        extracted.filled.update(record.keys())
        lacking = [Phrase(f"warning.{name}") for name in source.required_fields if is_list and name not in record]
        (extracted.records if record and not lacking else extracted.unusable).append(record)
        if lacking:
            extracted.left_out[Phrase("warning.lacking", fields=joined(lacking, "common.or"))] += 1


def _add_data_records(
    extracted: ExtractResult,
    found: list[dict[str, Any]],
    page_spec: PageSpec,
    source: Source,
    document: Document,
    base: str,
    zone: tzinfo,
) -> None:
    """Adds the rows of a data source. A list's row needs its key, and a page needs a value besides its address."""
    fields, route = fields_of(page_spec), page_spec if isinstance(page_spec, Route) else None
    records, extracted.typing = type_rows(found, fields, source, base, document, zone)
    key = source.key_fields(route) if route else ()
    may_be_dated = {id(record) for record, name, *_ in extracted.typing.two_way if name in key or not key}
    for record in records:
        extracted.filled.update(record.keys())
        if record and route and route.is_one_record:
            record[address_field(fields)] = document.reply.url.partition("#")[0]
        if key_of(record, key) is not None or id(record) in may_be_dated:
            extracted.records.append(record)
        elif record:
            extracted.unusable.append(record)
            extracted.left_out[Phrase("warning.lacking", fields=joined(key, "common.or"))] += 1
        elif route and not route.is_one_record:
            extracted.left_out[Phrase("records.blank")] += 1


def _read_data_row(
    row: Any, fields: list[tuple[str, tuple[Rule, ...]]], variables: Mapping[str, str], document: Document, root: Any
) -> dict[str, Any]:
    """Reads a data source's row. With no fields named, each of a table's columns or of an object's keys is one."""
    if not fields and isinstance(row, Tag):
        fields = [(name, (Rule(column=name, type="text"),)) for name in tables.columns_of(row)]
    elif not fields:
        return dict(row) if isinstance(row, dict) else {"value": row}
    return read_row(row, fields, variables, document, root)


def _quick_roots(document: Document, page_spec: PageSpec) -> list[Any]:
    """Returns the page as lxml parses it, or nothing if the list needs Beautiful Soup."""
    if not (isinstance(page_spec, Route) and page_spec.format == "html" and page_spec.fields and document.is_markup):
        return []
    items = page_spec.items or ""
    if page_spec.table or page_spec.parts or "tbody" in items or not quick_html.selector_of(items):
        return []
    if not quick_html.can_read(chain(*page_spec.fields.values(), page_spec.next, page_spec.cursor, page_spec.total)):
        return []
    root = quick_html.parse_page(document.reply.text)
    return [] if root is None else [root]


def roots_of(document: Document, page_spec: PageSpec) -> list[Any] | None:
    if page_spec.format == "html":
        if "tbody" in (page_spec.items or ""):
            _add_tbodies(document.soup)
        return [document.soup] if document.is_markup else None
    if page_spec.format == "jobposting":
        return [postings.read_postings(document, page_spec.links if isinstance(page_spec, Route) else None)]
    if page_spec.embedded:
        return document.embedded_json(page_spec.embedded) or None
    root = document.entries if page_spec.format == "feed" else document.json
    return None if root is None else [root]


def _add_tbodies(soup: Any) -> None:
    """Adds missing `tbody` elements. A browser does so too, and selectors copied from one name them."""
    for table in soup.find_all("table"):
        if rows := table.find_all("tr", recursive=False):
            rows[0].wrap(soup.new_tag("tbody")).extend(rows[1:])


def rows_in(root: Any, page_spec: PageSpec, is_list: bool) -> list[Any]:
    if page_spec.table:
        rows = {id(row): row for table in compiled_css(page_spec.table).select(root) for row in tables.rows_of(table)}
        return list(rows.values())
    if page_spec.items is None and page_spec.format == "jobposting":
        return list(root["postings"])
    if page_spec.items is None:
        return root if page_spec.format == "feed" else [] if is_list else [root]
    if isinstance(root, Tag):
        return list(compiled_css(page_spec.items).select(root))
    if quick_html.is_element(root) and (selector := quick_html.selector_of(page_spec.items)):
        return list(selector.select(root))
    found = search_json(page_spec.items, root)
    return [row for row in (found if isinstance(found, list) else [found]) if row is not None]


def read_row(
    row: Any,
    fields: list[tuple[str, tuple[Rule, ...]]],
    variables: Mapping[str, str],
    page: Document | None = None,
    root: Any = None,
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, rules in fields:
        values[name] = None
        for rule in rules:
            is_link = rule.type == "link" if rule.type else name in LINKS or name == "next"
            scope = root if rule.whole_page and root is not None else row
            value = None if rule.template and _is_only_template(rule) else _apply(rule, scope, page, is_link=is_link)
            if rule.template and (value is not None or _is_only_template(rule)):
                known = dict.fromkeys(names_in(rule.template)) | dict(variables) | values | {"value": value}
                try:
                    value = fill_text(rule.template, known, url=is_link)
                except Unset:
                    value = None
            if value is not None:
                values[name] = value
                break
    return values


def _is_only_template(rule: Rule) -> bool:
    return bool(rule.template) and (rule.select, rule.regex, rule.column, rule.schema_) == (None,) * 4


def _apply(rule: Rule, row: Any, page: Document | None, *, is_link: bool) -> Any:
    if isinstance(row, Document):
        rule, row = narrowed(rule, row)
        if row is None:
            return None
    if rule.schema_:
        return _refine(rule, product_of(row, page.reply.url if page else "").get(rule.schema_))
    if rule.column and (row := tables.cell_of(row, rule.column)) is None:
        return None
    if rule.type == "markdown":
        return markdown_of(rule, row, page)
    if isinstance(row, Tag):
        found = from_element(rule, row, is_link)
    elif quick_html.is_element(row):
        found = quick_html.from_element(rule, row, is_link)
    else:
        found = search_json(rule.select or "@", row)
    if rule.split:
        found = [part for text in _as_list(found) if text for part in re.split(rule.split, str(text))]
    if isinstance(found, list) and (rule.all or rule.split or rule.html or rule.regex):
        return [value for part in found if (value := _refine(rule, part)) is not None] or None
    return _refine(rule, found)


def from_element(rule: Rule, row: Tag, is_link: bool) -> Any:
    scope = row.find_next_sibling() if rule.next_row else row
    if scope is None:
        return None
    css, attribute = split_attribute(rule.select or "")

    def value_of(element: Tag) -> str | None:
        if attribute:
            value = element.get(attribute)
            return " ".join(value) if isinstance(value, list) else value
        # Any words make a relative address, so taking a link's text for it would store a wrong link without a sign.
        if is_link and (link := element if element.has_attr("href") else element.find("a", href=True)):
            return str(link["href"])
        if rule.type == "link" and element.name == "img":
            return str(element.get("src", ""))
        if rule.type == "date" and not rule.regex and (dated := element.get("datetime")):
            return str(dated)
        text = shown_text(element, rule.type == "number") if rule.type else text_of(element)
        return text if not is_link or rule.regex or rule.template or "://" in text else None

    elements: Any = [scope]
    if css:
        selector = compiled_css(css)
        elements = selector.select(scope, limit=0 if rule.all else 1) or ([scope] if selector.match(scope) else [])
    values = [value_of(element) for element in elements]
    return values if rule.all else next(iter(values), None)


def _refine(rule: Rule, value: Any) -> Any:
    if rule.unescape and isinstance(value, str):
        value = html.unescape(value)
    if rule.html and isinstance(value, str):
        soup = parse_html(value)
        part = soup if rule.html is True else compiled_css(rule.html).select_one(soup)
        value = part and text_of(part)
    if isinstance(value, str):
        value = " ".join(value.split())
    if rule.regex and value is not None:
        cut = re.search(rule.regex, str(value))
        value = cut and next((group for group in cut.groups() if group is not None), cut[0])
    return None if value in ("", []) else value
