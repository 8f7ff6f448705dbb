"""The text of a data source's field: what a visitor sees of an element, plain or as Markdown."""

import copy
import re
from typing import Any

from bs4 import BeautifulSoup, Tag

from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Rule
from browser_crawler.sources.html_text import parse_html, text_of
from browser_crawler.sources.html_tree import markup_of, parse_tree, select
from browser_crawler.sources.selectors import compiled_css, search_json, split_attribute
from browser_crawler.sources.tables import without_hidden


def shown_text(element: Tag, is_number: bool) -> str:
    """Return an element's text without its hidden parts. A number's also lacks a price that is struck out."""
    element = without_hidden(element)
    if not (is_number and element.find(("del", "s", "strike", "sup"))):
        return text_of(element)
    shown = copy.copy(element)
    for raised in shown.find_all("sup"):
        # `19<sup>99</sup>` is not 1999, and a footnote's number is no part of the value.
        before, text = raised.find_previous(string=re.compile(r"\S")) or "", raised.get_text().strip()
        if re.fullmatch(r"\d\d", text) and before.rstrip()[-1:].isdigit():
            before.replace_with(before.rstrip() + ("," if re.search(r"\.\d{3}", before) else "."))  # type: ignore[union-attr]
        elif re.fullmatch(r"\d|\[.*\]", text):
            raised.extract()
    whole = text_of(shown)
    for struck in shown.find_all(("del", "s", "strike")):
        struck.extract()
    return text if re.search(r"\d", text := text_of(shown)) else whole


def narrowed(rule: Rule, page: Document) -> tuple[Rule, Any]:
    """Return a rule and a row that give what the rule gives on a whole page, or no row if it matches nothing.

    lxml finds the element where it can, so that Beautiful Soup has only that one to parse.
    """
    css, attribute = split_attribute(rule.select or "")
    if rule.type == "markdown" and not (rule.select or rule.schema_):
        return rule, page
    found = None if rule.all or rule.next_row or rule.schema_ or rule.column else select(page.tree, css)
    if not found:
        return rule, page.soup if found is None else None
    element = parse_html(markup_of(found[0])).find(found[0].tag)
    own = rule.model_copy(update={"select": f"@{attribute}" if attribute else "."})
    return (rule, page.soup) if element is None else (own, element)


def markdown_of(rule: Rule, row: Any, page: Document | None) -> str | None:
    """Return what a rule selects as Markdown. With no selector, that is the row, or the main text of a whole page."""
    from browser_crawler.sources.main_text import main_text
    from browser_crawler.sources.markdown import to_markdown

    base = page.base if page else ""
    if isinstance(row, BeautifulSoup | Document) and not rule.select:
        text = main_text(page.tree if page else parse_tree(str(row)), base)
    else:
        text = "\n\n".join(filter(None, (to_markdown(parse_tree(part), base) for part in _markup(rule, row))))
    if rule.regex:
        cut = re.search(rule.regex, text)
        text = next((group for group in cut.groups() if group is not None), cut[0]) if cut else ""
    return text or None


def _markup(rule: Rule, row: Any) -> list[str]:
    if not isinstance(row, Tag):
        found = search_json(rule.select or "@", row)
        return [part for part in (found if isinstance(found, list) else [found]) if isinstance(part, str)]
    css, attribute = split_attribute(rule.select or "")
    scope = row.find_next_sibling() if rule.next_row else row
    elements = [] if scope is None else compiled_css(css).select(scope, limit=0 if rule.all else 1) if css else [scope]
    if attribute:
        return [str(element.get(attribute, "")) for element in elements]
    return [element.decode_contents() if element.name in ("td", "th", "li") else str(element) for element in elements]
