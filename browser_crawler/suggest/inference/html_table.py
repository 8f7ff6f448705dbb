"""Infers the selectors of a page's main list."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from statistics import fmean

from bs4 import Tag

from browser_crawler.pipeline.links import canonical, web_link
from browser_crawler.sources.format import Rule
from browser_crawler.sources.selectors import compiled_css, split_attribute
from browser_crawler.suggest.inference.columns import Column, Fields, ListTable
from browser_crawler.suggest.inference.css import RowSelector, rows_selector, selectors_in
from browser_crawler.suggest.inference.dates import MONTH, date_rules
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.lists import (
    best_link,
    main_list,
    one_item_each,
    with_leads,
    without_outliers,
)
from browser_crawler.suggest.inference.metadata import find_metadata
from browser_crawler.suggest.inference.names import PLAIN, classes_of, words_in
from browser_crawler.suggest.inference.other_rows import add_other_rows
from browser_crawler.suggest.inference.parsed_page import SCRIPTED_LINK, ParsedPage, children, up_to, within
from browser_crawler.suggest.inference.rows import rows_after, rows_before, widened
from browser_crawler.suggest.inference.texts import is_button_text, title_score
from browser_crawler.suggest.inference.title_column import after_the_title, lead_rule, title_column
from browser_crawler.suggest.inference.titles import permalink_in

_SAMPLE = 60
_UNREAD = frozenset({"class", "style", "src", "srcset", "target", "rel", "width", "height", "colspan", "align", "role"})
_CALENDARS = (
    ("-", {"_year": r"20\d\d[-./]\d\d?", "_day": r"[0-3]?\d"}),
    ("-", {"_year": r"20\d\d", "_day": r"[01]\d[-./][0-3]\d"}),
    (" ", {"_day": r"[0-3]?\d", "_month": f"(?i){MONTH}", "_year": r"20\d\d"}),
    (" ", {"_day": r"[0-3]?\d", "_month": rf"(?i){MONTH}(?:,? 20\d\d)?"}),
)


def html_table(page: ParsedPage, known: KnownItems) -> ListTable | None:
    candidate = main_list(page, known)
    if candidate is None:
        return None
    found = ((row, _first(candidate.link.css, row)) for row in candidate.rows)
    found = ((row, link if link and page.is_link(link) else permalink_in(page, row)) for row, link in found)
    links = [(row, link) for row, link in found if link is not None]
    links = one_item_each(page, without_outliers(links))
    rows = [row for row, link in links if not is_button_text(page.text(link))]  # The last may lead to the next page.
    rows = widened(rows if 2 * len(rows) >= len(links) else [row for row, _ in links])
    if not rows:
        return None
    rows = with_leads(page, rows)
    before = rows_before(rows)
    if 2 * sum(_has_own_item(page, *pair) for pair in zip(before, rows, strict=False)) > len(before):
        before = []
    table = table_of_rows(page, rows, known, before) if before else None
    if table is None or all(rules[0].next_row for rules in table.fields.values()):
        before, table = [], table_of_rows(page, rows, known)
    if table:
        css, attribute = split_attribute(table.fields["url"][0].select or "")

        def gives_item(row: Tag) -> bool:
            scope = row.find_next_sibling() if before else row
            link = None if scope is None else _first(css, scope)
            return link is not None and link.has_attr(attribute or "href")

        table.items, table.score = rows_selector(page, before or rows, gives_item), candidate.score
        kept = {id(part) for row in rows for part in within(row)}
        rejected = [row for row in candidate.rows if id(row) not in kept]
        table.items = ", ".join([table.items, *add_other_rows(page, before or rows, rejected, table.fields)])
    return table


def table_of_rows(
    page: ParsedPage, rows: Sequence[Tag], known: KnownItems, before: Sequence[Tag] = ()
) -> ListTable | None:
    """Infers the fields of the given rows.

    Its `items` is left for the caller to fill. With `before`, the rules are for those elements as the rows.
    """
    rows = rows[:_SAMPLE]
    if not (best := best_link(page, rows, known)):
        return None
    selector, titles, _ = best
    scopes: list[tuple[Sequence[Tag | None], bool]] = [(rows, bool(before))]
    scopes.append((before[:_SAMPLE], False) if before else (rows_after(rows), True))
    columns = [
        column
        for scope, next_row in scopes
        for each in selectors_in(page, scope)
        for column in _columns_of(page, each, scope, next_row)
    ]
    order = {id(element): number for number, element in enumerate(page.elements)}
    columns.sort(key=lambda column: min(order.get(id(element), 0) for element in column.elements if element))
    attribute = Counter(map(page.link_attribute, selector.found)).most_common(1)[0][0]
    links = [None if link is None else page.address(link) for link in selector.elements]
    is_scripted = all(SCRIPTED_LINK.search(str(link.get(attribute))) for link in selector.found)
    url = Rule(
        select=f"{selector.css}@{attribute}",
        next_row=bool(before),
        regex=SCRIPTED_LINK.pattern if is_scripted else _link_regex([link for link in links if link]),
        template="#{value}" if attribute == "id" else None,
    )
    title = title_column(page, columns, titles, selector.css)
    if title is None or (len(title.texts) > 2 and len(set(title.texts)) == 1):  # One label, such as "Edit".
        return None
    columns += after_the_title(columns, title)
    metadata = find_metadata(columns, title)
    fields: Fields = {"title": (title.rule, *lead_rule(page, title, titles)), "url": (url,)}
    fields["url"] += _permalink_rule(page, rows, links, columns)
    fields |= {name: (column.rule,) for name, column in metadata.items()}
    if "published" in metadata:
        fields["published"] = date_rules(columns, metadata["published"])
    fields |= _split_date(columns)
    if _share_a_page([link for link in links if link]):
        fields["id"] = (url,)
    if thread := _discussion(page, columns, links):
        fields["discussion"] = (thread.rule,)
    return ListTable(
        "", columns, title, links, fields, dates=metadata["published"].texts if "published" in metadata else ()
    )


def _has_own_item(page: ParsedPage, element: Tag, row: Tag) -> bool:
    """Tells whether the element before a row links to a story of its own, and so is no part of the row."""
    ours = {page.address(link) for link in within(row) if page.is_link(link)}
    links = filter(page.is_link, within(element))
    return any(page.address(link) not in ours and title_score(page.text(link)) > 0.8 for link in links)


def _permalink_rule(
    page: ParsedPage, rows: Sequence[Tag], links: Sequence[str | None], columns: Sequence[Column]
) -> tuple[Rule, ...]:
    """Returns a second rule for the link, if a row whose title has no address has a permalink."""
    wanted = {n: found for n, row in enumerate(rows) if not links[n] and (found := permalink_in(page, row))}
    fitting = [
        column
        for column in columns
        if (column.rule.select or "").endswith("@href") and all(column.elements[n] is wanted[n] for n in wanted)
    ]
    return (min(fitting, key=lambda column: column.cost).rule,) if wanted and fitting else ()


def _first(css: str, row: Tag) -> Tag | None:
    """Finds the first match in a row, as the extractor does."""
    if not css:
        return row
    selector = compiled_css(split_attribute(css)[0])
    return selector.select_one(row) or (row if selector.match(row) else None)


def _columns_of(
    page: ParsedPage, selector: RowSelector, rows: Sequence[Tag | None], next_row: bool
) -> Iterator[Column]:
    pairs = [(element, row) for element, row in zip(selector.elements, rows, strict=True) if element and row]
    sample = pairs[:: max(1, len(pairs) // 8)]
    texts = [page.text(element) or None if element else None for element in selector.elements]
    names = {name for element, _ in sample for name in element.attrs if name not in _UNREAD and PLAIN.fullmatch(name)}
    if not any(texts) and not names:
        return
    label = _usual(_own_words(page, element) for element, _ in sample)
    column = Column(
        Rule(select=selector.css or ".", next_row=next_row),
        texts,
        label,
        _usual(_words_around(page, element, row) for element, row in sample),
        selector.cost,
        _uniformity(pairs),
        fmean(_link_share(page, element) for element, _ in sample),
        selector.elements,
    )
    if any(texts):
        yield column
    for name in sorted(names):
        values = [" ".join(str(e.get(name) or "").split()) or None if e else None for e in selector.elements]
        # A tooltip belongs to its element. Any other attribute says itself what it is.
        wording = (
            f"{label} {words_in(name)}" if name in ("title", "datetime", "content", "aria-label") else words_in(name)
        )
        rule = Rule(select=f"{selector.css}@{name}", next_row=next_row)
        yield replace(column, rule=rule, values=values, label=wording, context="", cost=selector.cost + 0.5)


def _usual(labels: Iterable[str]) -> str:
    """Returns the words that most of the labels have."""
    every = [dict.fromkeys(label.split()) for label in labels]
    counts = Counter(word for words in every for word in words)
    return " ".join(word for word, count in counts.items() if 2 * count > len(every))


def _own_words(page: ParsedPage, element: Tag) -> str:
    icons = [part for part in islice(within(element), 1, 4) if not page.text(part)]
    wording = [page.label(part) for part in (element, *icons)]
    tips = (str(part.get(name) or "") for part in (element, *icons) for name in ("title", "aria-label"))
    wording += [words_in(tip) for tip in tips if len(tip) < 30]
    if element.name == "a":
        href = re.sub(r"^(?:https?:)?//[^/]*", "", str(element.get("href") or ""))
        # Only the ends of an address say what the link is; `/posts/` in the middle is on every link of a blog.
        wording += map("".join, re.findall(r"(?:^|/)(user|member|author|u(?!s))s?[/?]|[/#]([a-z]+)\d*$", href))
        wording += ["user"] * bool(re.fullmatch(r"/[@~][^/]+/?", href))
    return " ".join(wording)


def _words_around(page: ParsedPage, element: Tag, row: Tag) -> str:
    chain = up_to(element, row)
    wording = [_own_words(page, above) for above in chain[1:3]]
    before = element.find_previous_sibling()
    if before is not None and not page.text(before):
        wording.append(_own_words(page, before))
    if len(chain) > 1 and len(around := page.text(chain[1])) < len(page.text(element)) + 12:
        wording.append(re.sub(r"[\d\s]+", " ", around.replace(page.text(element), " ")).lower())
    elif isinstance(lead := element.previous_sibling, str):
        wording += lead.lower().split()[-1:]
    cell = next((above for above in chain if above.name == "td"), None)
    if cell and row.name == "tr" and (table := row.find_parent("table")) and (top := table.find("tr")):
        heads = [head for head in children(top) if head.name == "th"]
        wording += [page.text(head).lower() for head in heads[page.place(cell)[0] - 1 :][:1]]
    return " ".join(wording)


def _uniformity(pairs: Sequence[tuple[Tag, Tag]]) -> float:
    """Returns the share of the elements that are of the commonest kind.

    A loose selector finds one thing in most rows, and something else in those that lack it.
    """
    kinds: Counter[tuple[object, ...]] = Counter()
    for element, row in pairs:
        path = tuple(above.name for above in up_to(element, row))
        kinds.update({(path, name) for name in classes_of(element) or [""]})
    return max(kinds.values()) / len(pairs)


def _link_share(page: ParsedPage, element: Tag) -> float:
    linked = sum(len(page.text(part)) for part in islice(within(element), 1, 60) if part.name == "a")
    return min(1.0, linked / max(1, len(page.text(element))))


def _split_date(columns: Sequence[Column]) -> Fields:
    """Builds the rules for a date in several elements: `28` over `2026-03` or `Mar`, or `03-28` over `2026`."""

    def having(form: str) -> list[Column]:
        full = (column for column in columns if column.coverage > 0.9 and "@" not in (column.rule.select or ""))
        return [column for column in full if all(re.fullmatch(form, text) for text in column.texts)]

    for joint, forms in _CALENDARS:
        for parts in product(*map(having, forms.values())):
            rows = zip(*(part.elements for part in parts), strict=True)
            if all(len({id(element.parent) for element in row if element}) < 2 for row in rows):
                whole = Rule(template=joint.join(f"{{{name}}}" for name in forms))
                return {name: (part.rule,) for name, part in zip(forms, parts, strict=True)} | {"published": (whole,)}
    return {}


def _share_a_page(links: Sequence[str]) -> bool:
    """Tells whether only fragments tell the links apart, as in a change log."""
    return len({*map(canonical, links)}) < 0.9 * len({*links}) and len(
        {link.partition("#")[0] for link in links}
    ) < len({*links})


def _link_regex(links: Sequence[str]) -> str | None:
    """Returns a regex that removes the changing part of a link: a session's id, or a fragment such as `#reply7`."""
    if all(re.search(r"[?&](?:sid|s|PHPSESSID)=[0-9a-f]{26,}$", link) for link in links):
        return r"^(.+?)(?:[?&](?:sid|s|PHPSESSID)=\w+)?$"
    marked = [link for link in links if "#" in link]
    if _share_a_page(links):
        return None
    if 2 * len(marked) > len(links) and all(canonical(link) == canonical(link.partition("#")[0]) for link in marked):
        return "^[^#]+"
    return None


def _discussion(page: ParsedPage, columns: Sequence[Column], links: Sequence[str | None]) -> Column | None:
    """Finds the column that links to an aggregator's own thread about each item."""
    found = []
    for column in columns:
        if (column.rule.select or "").endswith(("@href", "@permalink")) and column.variety == 1:
            rows = [(e, v, link) for e, v, link in zip(column.elements, column.values, links, strict=True) if e and v]
            says = sum(bool(re.search(r"(?i)comment|discuss|评论", f"{page.text(e)[:30]} {v}")) for e, v, _ in rows)
            apart = sum(canonical(web_link(v, page.base) or "") != canonical(link or "") for _, v, link in rows)
            if says > 0.8 * len(rows) and 2 * min(says, apart) > len(links):
                found.append((says - (len(rows) - says), -column.cost, column))
    return max(found, key=lambda ranked: ranked[:2])[2] if found else None
