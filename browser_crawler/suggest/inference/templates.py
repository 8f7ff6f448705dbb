"""Learns from examples how a link or an id is built from a row's values."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from browser_crawler.pipeline.links import canonical, web_link
from browser_crawler.sources.format import Rule
from browser_crawler.suggest.inference.columns import Column, Fields

_ENOUGH = 0.8


def literal(url: str) -> str:
    """Escapes what a source file would read as a placeholder in an address."""
    return url.replace("{", "%7B").replace("}", "%7D")


def link_rules(columns: Sequence[Column], examples: Sequence[str | None], base: str) -> Fields:
    """Returns a `url` field that gives the example links, with any fields that it needs.

    It is empty if no rule does.
    """
    wanted = {row: link for row, link in enumerate(examples) if link}
    total = len(wanted)
    if total < min(2, len(examples)):
        return {}

    def rows_given(column: Column) -> list[int]:
        links = {row: web_link(value, base) for row in wanted if isinstance(value := column.values[row], str)}
        return [row for row, link in links.items() if link and canonical(link) == canonical(wanted[row])]

    rules: list[Rule] = []
    parts: Fields = {}
    whole = max(columns, key=lambda column: (len(rows_given(column)), -column.cost))
    if len(given := rows_given(whole)) >= max(1, total / 3):
        rules.append(whole.rule)
        wanted = {row: link for row, link in wanted.items() if row not in given}
    # Posts that link nowhere else have a page of the site's own.
    if wanted and (learnt := learn_template(columns, wanted)):
        template, used, right = learnt
        wanted = {row: link for row, link in wanted.items() if row not in right}
        if len(used) == 1:
            rules.append(used[0].rule.model_copy(update={"template": template.format("{value}")}))
        else:
            names = [f"_{'_'.join(column.label.split()) or 'part'}" for column in used]
            names = names if len(set(names)) == len(names) else [f"{name}{n}" for n, name in enumerate(names, 1)]
            parts = {name: (column.rule,) for name, column in zip(names, used, strict=True)}
            rules.append(Rule(template=template.format(*(f"{{{name}}}" for name in names))))
    return {**parts, "url": tuple(rules)} if rules and len(wanted) <= (1 - _ENOUGH) * total else {}


def learn_template(columns: Sequence[Column], wanted: dict[int, str]) -> tuple[str, list[Column], list[int]] | None:
    """Returns a format string, the columns that fill it, and the rows for which it gives the wanted text."""

    def place(column: Column, row: int, text: str) -> re.Match[str] | None:
        if (value := column.values[row]) is None or len(str(value)) > 300:
            return None
        spellings = "|".join(map(re.escape, {str(value), quote(str(value)), quote(str(value), safe="")}))
        start = host.end() if (host := re.match(r"https?://[^/]*", text)) else 0
        edge = r"\d" if str(value).isdigit() else "[A-Za-z0-9]"
        found = list(re.compile(rf"(?<!{edge})(?:{spellings})(?!{edge})").finditer(text, start))
        return found[-1] if found else None

    def hits(column: Column) -> int:
        return sum(place(column, row, text) is not None for row, text in wanted.items())

    useful = [c for c in columns if len(set(c.texts)) > 1 and hits(c) >= _ENOUGH * len(wanted)]
    useful.sort(key=lambda column: (-sum(map(len, column.texts)) / len(column.texts), column.cost))
    texts = {row: literal(text) for row, text in wanted.items()}
    used: list[Column] = []
    for column in useful:
        places = {row: found for row, text in texts.items() if (found := place(column, row, text))}
        if len(places) >= _ENOUGH * len(wanted) and len(used) < 4:
            # A private-use character holds the place, so that no later value is found inside a placeholder.
            mark = chr(0xE000 + len(used))
            texts |= {row: texts[row][: at.start()] + mark + texts[row][at.end() :] for row, at in places.items()}
            used.append(column)
    template, count = Counter(texts.values()).most_common(1)[0]
    if not used or count < _ENOUGH * len(wanted):
        return None
    right = [row for row, text in texts.items() if text == template]
    return template.translate({0xE000 + number: f"{{{number}}}" for number in range(len(used))}), used, right
