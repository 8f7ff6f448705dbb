"""Chooses the rule that reads the titles, without the other text in their element."""

import re
from collections.abc import Sequence
from dataclasses import replace

from browser_crawler.sources.format import Rule
from browser_crawler.suggest.inference.columns import Column
from browser_crawler.suggest.inference.dates import DATE_FORMS
from browser_crawler.suggest.inference.parsed_page import HEADINGS, ParsedPage, children, own_text
from browser_crawler.suggest.inference.texts import width
from browser_crawler.suggest.inference.titles import Title


def title_column(
    page: ParsedPage, columns: Sequence[Column], titles: Sequence[Title | None], link: str
) -> Column | None:
    def fit(column: Column) -> tuple[float, bool, float]:
        same = sum(
            title is not None and value == title.text for value, title in zip(column.values, titles, strict=True)
        )
        select = column.rule.select or ""
        return same + 0.6 * len(column.texts) * bool(same) - 0.5 * ("@" in select), select == link, -column.cost

    column = max(columns, key=fit, default=None)
    if column is None or not column.texts:
        return None
    if "@" in (column.rule.select or ""):
        return column
    title = _full_titles(columns, column) or _trimmed(page, column)
    # An element that holds just the title is better than a regex.
    return min(
        (c for c in columns if title.rule.regex and c.values == title.values), key=lambda c: c.cost, default=title
    )


def lead_rule(page: ParsedPage, column: Column, titles: Sequence[Title | None]) -> list[Rule]:
    """Returns extra title rules for a top story that has its title in a heading, where the usual rule finds its
    picture.
    """
    missed = (title for title, value in zip(titles, column.values, strict=True) if title and title.text and not value)
    tags = dict.fromkeys(title.element.name for title in missed if title.element.name in HEADINGS)
    return [column.rule.model_copy(update={"select": tag}) for tag in tags]


def _full_titles(columns: Sequence[Column], title: Column) -> Column | None:
    """Finds the column of tooltips that hold the whole of titles which were shortened to fit."""
    for column in columns:
        if (column.rule.select or "").endswith("@title") and column.coverage >= title.coverage:
            pairs = [(str(a), str(b)) for a, b in zip(title.values, column.values, strict=True) if a and b]
            begins = all(whole.startswith(shown.rstrip(".… ")) for shown, whole in pairs)
            if begins and any(shown.endswith(("..", "…")) for shown, _ in pairs):
                return column
    return None


def _trimmed(page: ParsedPage, title: Column) -> Column:
    """Cuts off a rank, a label or a date that shares the title's element."""
    texts, elements = title.texts, [element for element in title.elements if element is not None]
    lead = tail = ""
    ranks = [re.match(r"\W?(\d+)", text) for text in texts]
    firsts = {page.text(first) if (first := next(children(element), None)) else "" for element in elements}
    if len(texts) > 2 and ranks[0]:
        start = int(ranks[0][1])
        if sum(bool(r and r[1].lstrip("0").startswith(str(n))) for n, r in enumerate(ranks, start)) > 0.8 * len(texts):
            lead = r"\W?\d+[.、):：\]]?" if start < 1000 else ""
    if len(firsts) == 1 and (label := firsts.pop()) and all(text.startswith(label) for text in texts):
        lead = re.escape(label) if all(map(own_text, elements)) and len(texts) > 2 else lead
    for form in DATE_FORMS:
        dated = rf"[\[(【（]?(?:{form})[\])】）]?"
        parts = [[page.text(child) for child in children(element)] for element in elements]
        apart = all(any(re.fullmatch(dated, text) for text in each) for each in parts)
        if not lead and all(re.match(dated if apart else rf"[\[(【（](?:{form})[\])】）]", text) for text in texts):
            lead = dated
        elif not tail and all(
            re.search(rf"{dated}$" if apart else rf"[\[(【（](?:{form})[\])】）]$", t) for t in texts
        ):
            tail = dated
    if all(text.endswith(("¶", "#", "§", "\u200b")) for text in texts):  # The mark of a heading's own link.
        return title.cut(r"^(.+?)\s*[¶#§\u200b]?$")
    if not lead and not tail:
        return title
    return title.cut((rf"^(?:{lead})?\s*" if lead else "^") + (rf"(.+?)\s*(?:{tail})?$" if tail else "(.+)"))


def after_the_title(columns: Sequence[Column], title: Column) -> list[Column]:
    """Finds a summary with no element of its own, as newsletters write it: `Title — what it is about`."""
    for row in (column for column in columns if column.rule == Rule(select=".")):
        for mark in (" — ", " – ", " - ", ": ", "："):
            rest = row.cut(f"^.+?{mark}(.+)")
            texts = zip(row.values, title.values, rest.values, strict=True)
            whole = sum(text == f"{head}{mark}{tail}" and width(tail) > 25 for text, head, tail in texts if tail)
            if whole > 0.7 * len(row.values):
                return [replace(rest, label="text", context="", elements=())]
    return []
