"""Builds the simplest and most durable selectors for the rows of a page and for the parts of a row."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bs4 import Tag

from browser_crawler.suggest.inference.parsed_page import ParsedPage, SelectorCosts, children, up_to, within
from browser_crawler.suggest.inference.regions import ADVERT_TEXT

_PARTS_OF_A_ROW = 200
_CONTEXT_LEVELS = 4
_LEAST_WANTED = 0.8  # One title with an empty address must not rule out the selector of all the others.


@dataclass(frozen=True)
class RowSelector:
    """Holds a selector within a row, and the element that it finds first in each row."""

    css: str
    cost: float
    elements: tuple[Tag | None, ...]

    @property
    def found(self) -> list[Tag]:
        return [element for element in self.elements if element is not None]


def selectors_in(
    page: ParsedPage, rows: Sequence[Tag | None], wanted: Callable[[Tag], bool] = lambda _: True
) -> list[RowSelector]:
    """Returns each different way to pick one element from the rows, under its cheapest selector.

    Every element lists the selectors that match it, which is far quicker than trying selectors on every row.
    """
    hits: dict[str, dict[int, Tag]] = {}
    costs: dict[str, float] = {"": 0.5}
    for number, row in enumerate(rows):
        if row is None:
            continue
        # CSS looks for ancestors beyond the row too, so what matches there narrows nothing.
        outside = {step for above in (row, *row.parents) if above.parent for step in page.steps(above)}
        hits.setdefault("", {})[number] = row
        for element in islice(within(row), 1, _PARTS_OF_A_ROW):
            if wanted(element) or element.name == "a":
                for css, cost in _selectors_to(page, element, row, outside):
                    hits.setdefault(css, {}).setdefault(number, element)
                    costs[css] = cost
    selectors: dict[tuple[tuple[int, int], ...], RowSelector] = {}
    fewest = max(min(2, len(rows)), len(rows) // 8)
    for css in sorted(hits, key=lambda css: (costs[css], len(css))):
        found = {number: element for number, element in hits[css].items() if wanted(element)}
        key = tuple(zip(found, map(id, found.values()), strict=True))
        if len(found) >= fewest and key not in selectors and len(found) >= _LEAST_WANTED * len(hits[css]):
            selectors[key] = RowSelector(css, costs[css], tuple(found.get(number) for number in range(len(rows))))
    return list(selectors.values())


def _selectors_to(page: ParsedPage, element: Tag, row: Tag, outside: set[str]) -> Iterator[tuple[str, float]]:
    chain = up_to(element, row)
    own = _with_tag(element, page.steps(element)) if element.name == "a" else page.steps(element)
    yield from own.items()
    leads = {"> ": 0.8} if len(chain) == 1 else {}
    for level, above in enumerate([*chain[1:], row][:_CONTEXT_LEVELS]):
        for step, cost in page.steps(above).items():
            if step not in outside:
                leads[f"{step} "] = cost - 0.6
            if level == 0 and above is not row and element.name != "tr" and step not in page.steps(row):
                leads[f"{step} > "] = cost - 0.5
    if (before := element.find_previous_sibling()) is not None:
        leads |= {f"{step} + ": cost + 1 for step, cost in page.steps(before).items() if ":" not in step}
    for lead, lead_cost in leads.items():
        for step, cost in own.items():
            if lead_cost + cost < 8.5:
                yield lead + step, lead_cost + cost
    if element.name != "tbody":
        yield _path(page, chain[::-1]).strip(), 8.5 + len(chain) / 10


def _path(page: ParsedPage, chain: Sequence[Tag]) -> str:
    """Builds a selector from positions alone."""
    return "".join(
        f"{_combinator(element)}{_tag(page, element)}:nth-of-type({page.place(element)[0]})"
        for element in chain
        if element.name != "tbody"
    )


def _combinator(element: Tag) -> str:
    """Returns the combinator before an element.

    A selector must match with or without the <tbody> that a browser adds.
    """
    return " " if element.name == "tr" or (element.parent and element.parent.name == "tbody") else " > "


def _tag(page: ParsedPage, element: Tag) -> str:
    return element.name if element.name in page.steps(element) or element.name == "tbody" else "*"


def _with_tag(element: Tag, steps: SelectorCosts) -> SelectorCosts:
    """Puts the tag before each class or attribute selector.

    `a.title` reads better than `.title`, and a wrapper of the same class doesn't match it.
    """
    return {(element.name + step if step[0] in ".[" else step): cost for step, cost in steps.items()}


def rows_selector(page: ParsedPage, rows: Sequence[Tag], gives_item: Callable[[Tag], bool]) -> str:
    """Builds a selector for all the rows, and for as few as can be of the other elements that would give an item."""
    chosen = {id(row) for row in rows}
    tag = _tag(page, rows[0])
    others = [element for element in page.elements if tag in (element.name, "*") and id(element) not in chosen]
    own = {step: cost for step, cost in _shared([page.steps(row) for row in rows]).items() if ":" not in step}
    own = {step: cost for step, cost in own.items() if step[0] != "#" or len(rows) == 1}
    above = _Ancestry(page)
    leads = {"": 0.0} | _cheapest(_shared([above.leads(row) for row in rows]))
    options: list[tuple[float, str, tuple[str, ...]]]
    options = [(cost + more, lead, (step,)) for lead, cost in leads.items() for step, more in own.items()]
    options += [(own[one] + own[two], "", (one, two)) for one in own for two in own if one < two and tag != two]
    options += [(cost + 3, lead, ()) for lead, cost in leads.items() if tag not in own]
    is_wrong: dict[int, bool] = {}
    best: tuple[float, str, list[Tag]] = (float("inf"), tag, [])
    for cost, lead, steps in sorted(options):
        if cost >= best[0]:
            break
        extra = [e for e in others if all(s in page.steps(e) for s in steps) and (not lead or lead in above.leads(e))]
        is_wrong |= {id(element): gives_item(element) for element in extra if id(element) not in is_wrong}
        wrong = [element for element in extra if is_wrong[id(element)]]
        ending = "".join(step.removeprefix(tag) for step in steps)
        # A bare tag would also match whatever list the site adds tomorrow.
        cost += 2.5 * (not lead and not ending and "-" not in tag) + 2 * bool(extra)
        exclusion = _exclusion(page, rows, wrong) if wrong else ""
        cost += 4 if exclusion else 20 + len(wrong) if wrong else 0
        if cost < best[0]:
            best = (cost, lead + tag + ending + exclusion, [] if exclusion else wrong)
    return _by_position(page, rows, tag) if best[2] else best[1]


class _Ancestry:
    """Lists what may stand before an element's own step in a selector: `main `, `ul.posts > `, `#news ul > `."""

    def __init__(self, page: ParsedPage) -> None:
        self._page = page
        self._inside: dict[int, SelectorCosts] = {}
        self._leads: dict[int, SelectorCosts] = {}

    def leads(self, element: Tag) -> SelectorCosts:
        parent = element.parent
        if parent is None or parent.parent is None:
            return {}
        if id(parent) not in self._leads:
            leads = dict(self._within(parent))
            if element.name != "tr":
                for step, cost in self._steps(parent).items():
                    leads[f"{step} > "] = cost - 0.1
                    leads |= {f"{far}{step} > ": cost + more for far, more in self._within(parent.parent).items()}
            self._leads[id(parent)] = leads
        return self._leads[id(parent)]

    def _within(self, element: Tag) -> SelectorCosts:
        if id(element) not in self._inside:
            outer = self._within(element.parent) if element.parent else {}
            # The nearer of two equal ancestors has more to do with the list.
            farther = {lead: cost + 0.05 for lead, cost in outer.items()}
            self._inside[id(element)] = farther | {f"{step} ": cost for step, cost in self._steps(element).items()}
        return self._inside[id(element)]

    def _steps(self, element: Tag) -> SelectorCosts:
        return {} if element.name in ("[document]", "html", "body") else self._page.steps(element)


def _shared(all_steps: Sequence[SelectorCosts]) -> SelectorCosts:
    distinct = list({id(steps): steps for steps in all_steps}.values())
    return {step: cost for step, cost in distinct[0].items() if all(step in steps for steps in distinct)}


def _cheapest(steps: SelectorCosts) -> SelectorCosts:
    return dict(sorted(steps.items(), key=lambda step: step[1])[:80])


def _exclusion(page: ParsedPage, rows: Sequence[Tag], wrong: Sequence[Tag]) -> str:
    """Builds a `:not()` that tells a few odd elements, such as adverts, from the rows."""
    if len(wrong) > len(rows):
        return ""

    def marks(element: Tag) -> SelectorCosts:
        found = {step: cost for step, cost in page.steps(element).items() if ":" not in step}
        if extension := re.search(r"\.[a-z][a-z0-9]{1,3}$", str(element.get("href") or "")):
            found[f'[href$="{extension[0]}"]'] = 6
        for part in islice(within(element), 1, 40):
            found |= {
                f":has({step})": cost + 5
                for step, cost in page.steps(part).items()
                if step[0] in ".[" or "[href" in step
            }
            if "sponsored" in part.get_attribute_list("rel"):
                found[':has([rel~="sponsored"])'] = 5
            if ADVERT_TEXT.fullmatch(text := page.text(part)):
                found[f':has({_tag(page, part)}:-soup-contains-own("{text}"):not(a))'] = 12
        return found

    of_rows = {mark for row in rows[:60] for mark in marks(row)}
    chosen: list[str] = []
    for element in wrong:
        distinctive = {mark: cost for mark, cost in marks(element).items() if mark not in of_rows}
        if not distinctive or len(chosen) > 3:
            return ""
        if not any(mark in distinctive for mark in chosen):
            chosen.append(min(distinctive, key=lambda mark: distinctive[mark]))
    return f":not({', '.join(chosen)})"


def _by_position(page: ParsedPage, rows: Sequence[Tag], tag: str) -> str:
    """Builds the path from the nearest ancestor with an id, or from the body. It is the last resort."""
    by_tags: dict[tuple[str, ...], list[list[Tag]]] = {}  # One path cannot lead to rows at different depths.
    for row in rows:
        chain = up_to(row, page.root)[::-1]
        by_tags.setdefault(tuple(element.name for element in chain), []).append(chain)
    return ", ".join(dict.fromkeys(_shared_path(page, chains) or tag for chains in by_tags.values()))


def _shared_path(page: ParsedPage, chains: Sequence[Sequence[Tag]]) -> str:
    css = ""
    for level in zip(*chains, strict=True):
        first = level[0]
        if first.name == "tbody" and first is not chains[0][-1]:
            continue
        step = _tag(page, first)
        alone = first.parent is None or sum(other.name == first.name for other in children(first.parent)) == 1
        if not alone and len({page.place(element)[0] for element in level}) == 1:
            step += f":nth-of-type({page.place(first)[0]})"
        named = [step for step in _shared([page.steps(element) for element in level]) if step[0] == "#"]
        if named or first.name in ("html", "body"):
            css = named[0] if named else first.name
        else:
            css += f"{_combinator(first)}{step}"
    return css
