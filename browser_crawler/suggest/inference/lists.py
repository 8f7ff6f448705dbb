"""Finds the repeating lists of a page and chooses the main one."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import fmean

from bs4 import Tag

from browser_crawler.suggest.inference.css import RowSelector, selectors_in
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.names import classes_of
from browser_crawler.suggest.inference.parsed_page import (
    HEADINGS,
    ParsedPage,
    children,
    contains,
    own_text,
    up_to,
    within,
)
from browser_crawler.suggest.inference.regions import Region, is_advert, is_beside_content, region_of
from browser_crawler.suggest.inference.rows import rows_after, widened
from browser_crawler.suggest.inference.texts import is_date, is_filler, title_score, width
from browser_crawler.suggest.inference.titles import ITEM_LINK, Title, link_shape, permalink_in, title_for

_SAMPLE = 60  # Rows by which a list is judged.
_MOST_CANDIDATES = 120
_LEAST_SCORE = 0.5
_WEIGHT = {Region.CONTENT: 1.0, Region.SIDE: 0.25, Region.NAVIGATION: 0.1}
_EMPHASIS = frozenset({"b", "strong", "em", "i", "font", "tbody"})
_DATE_IN_TEXT = re.compile(r"\d{4}[-/.年]\d\d?|\d\d-\d\d|\bago\b|[时天钟]前|\b[A-Z][a-z]{2,8}\.? \d\d?\b")


@dataclass(frozen=True)
class ListCandidate:
    rows: list[Tag]
    link: RowSelector  # Within the first rows.
    score: float
    known: int  # Rows that hold a known item.


@dataclass
class _SiblingGroup:
    """Holds siblings of one tag, or several such runs that look alike, such as the rows of a grid."""

    runs: list[list[Tag]]
    region: Region
    region_root: Tag | None
    shape: set[str]
    links: int  # In its first row.

    @property
    def rows(self) -> list[Tag]:
        return [row for run in self.runs for row in run]


def main_list(page: ParsedPage, known: KnownItems) -> ListCandidate | None:
    groups = sorted(_groups(page), key=lambda group: -_estimate(page, group))[:_MOST_CANDIDATES]
    found = []
    for group in groups:
        if not (known.records or known.phrase or _may_be_content(page, group, math.inf)):
            continue
        found.append(_score_group(page, group, group.rows, known, 1.0))
        if len(group.runs) > 1:
            largest = [run for run in sorted(group.runs, key=len, reverse=True)[:2] if len(run) >= 5]
            found += [_score_group(page, group, run, known, 0.8) for run in largest]
    candidates = [candidate for candidate in found if candidate and (candidate.known or not known.phrase)]
    return max(candidates, key=lambda candidate: candidate.score, default=None)


def with_leads(page: ParsedPage, rows: list[Tag]) -> list[Tag]:
    """Adds the top or pinned stories that are built like the rows but stand above them in a box of their own."""
    shape, leads = shape_of(rows), []
    shared = set(classes_of(rows[0])).intersection(*map(classes_of, rows))
    for element in takewhile(lambda element: element is not rows[0], page.elements):
        is_same_kind = element.name == rows[0].name and (
            shared <= {*classes_of(element)} if shared else element.name == "article"
        )
        if is_same_kind and len(shape_of([element]) & shape) >= 0.6 * len(shape) and not contains(element, rows[0]):
            in_content = not any(region_of(page, above) for above in (element, *element.parents) if above.parent)
            leads += [element] if in_content and not is_advert(page, element) else []
    return [*leads, *rows] if len(leads) <= 3 else rows


def without_outliers(links: list[tuple[Tag, Tag]]) -> list[tuple[Tag, Tag]]:
    """Drops the rows that have other classes and another kind of link, such as a box that sells the newsletter."""
    usual = {mark for mark in shape_of([row for row, _ in links]) if mark[0] == "."}
    kinds = [re.sub(r"\d+", "", "/".join(str(link.get("href")).split("/")[:-1][:4])) for _, link in links]
    counts = Counter(kinds)
    kept = [
        (row, link)
        for (row, link), kind in zip(links, kinds, strict=True)
        if not usual or usual & shape_of([row]) or 2 * counts[kind] > len(links)
    ]
    return kept if len(kept) >= 0.75 * len(links) else links


def best_link(
    page: ParsedPage, rows: Sequence[Tag], known: KnownItems
) -> tuple[RowSelector, list[Title | None], float] | None:
    """Returns the rows' own links, their titles, and a score for how much they look like a list of titles."""
    best = None
    titles: dict[tuple[int, bool], Title] = {}
    for selector in selectors_in(page, rows, page.is_link):
        members = [(row, link) for row, link in zip(rows, selector.elements, strict=True) if link is not None]
        own: dict[int, Title] = {}
        for (row, link), after in zip(members, rows_after([row for row, _ in members]), strict=True):
            if (key := (id(link), after is None)) not in titles:
                titles[key] = title_for(page, link, row, after)
            own[id(link)] = titles[key]
        texts, addresses = Counter(t.text for t in own.values()), Counter(map(page.address, selector.found))
        total = 0.0
        for link in selector.found:
            title, address = own[id(link)], page.address(link)
            rating = title.rating + 0.5 * bool(known.by_link(address)) + 0.5 * known.has(title.text, None)
            total += rating / max(texts[title.text], addresses[address])
        paths = Counter(tuple(e.name for e in up_to(link, row) if e.name not in _EMPHASIS) for row, link in members)
        uniformity = max(paths.values()) / len(members)
        score = total / math.sqrt(len(members)) * (0.6 + 0.4 * uniformity) * (1 - selector.cost / 100)
        if best is None or score > best[2]:
            best = (selector, [None if link is None else own[id(link)] for link in selector.elements], score)
    return best


def _groups(page: ParsedPage) -> Iterator[_SiblingGroup]:
    linked: set[int] = set()
    for element in reversed(page.elements):
        if page.is_link(element) or id(element) in linked:
            linked.update((id(element), id(element.parent)))
    paths: dict[tuple[int, str], int] = {}
    places: dict[int, tuple[int, Region, Tag | None]] = {id(page.root): (0, Region.CONTENT, None)}
    alike: dict[tuple[int, Region, str], list[_SiblingGroup]] = {}
    for parent in (element for element in page.elements if id(element) in linked):
        path, region, root = places[id(parent.parent)]
        if parent.name == "main":
            region, root = Region.CONTENT, None
        if (own := region_of(page, parent)) > region:
            region, root = own, parent
        path = paths.setdefault((path, parent.name), len(paths) + 1)
        places[id(parent)] = (path, region, root)
        runs: dict[str, list[Tag]] = {}
        for child in children(parent):
            if id(child) in linked:
                runs.setdefault(child.name, []).append(child)
        for tag, run in runs.items():
            links = sum(map(page.is_link, islice(within(run[0]), 100)))
            _join(
                page,
                alike.setdefault((path, region, tag), []),
                _SiblingGroup([run], region, root, shape_of(run), links),
            )
    for groups in alike.values():
        # Where no parent has two, the parents are the rows.
        yield from (group for group in groups if any(len(run) > 1 for run in group.runs))


def shape_of(run: Sequence[Tag]) -> set[str]:
    """Returns the tags and classes that most of the rows have."""
    sample = run[:8]
    counts = Counter(
        mark
        for row in sample
        for mark in {m for part in islice(within(row), 30) for m in (part.name, *(f".{c}" for c in classes_of(part)))}
    )
    return {mark for mark, count in counts.items() if 2 * count >= len(sample)}


def _join(page: ParsedPage, groups: list[_SiblingGroup], new: _SiblingGroup) -> None:
    row = new.runs[0][0]
    # Cells and bare links that stand side by side are the parts of one row.
    is_part = row.name in ("td", "th", "span", "a") and len(new.shape) < 4
    is_part = is_part and (row.name != "a" or any(title_score(page.text(link)) < 0.3 for link in new.runs[0]))
    for group in [] if is_part else groups[-20:]:
        shared = group.shape & new.shape
        fewer, more = sorted((group.links, new.links))
        is_alike = len(shared) >= 0.6 * len(group.shape | new.shape) and more <= 3 * fewer + 4
        if not is_alike:
            continue
        # With no classes to go by, a menu is built just like a list. Its rows say far less.
        shorter, longer = sorted(fmean(width(page.text(e)) for e in each.runs[0][:8]) for each in (group, new))
        is_same_kind = (shorter > 15 or longer <= 3 * shorter) and _same_ancestors(group.runs[0][0], row)
        if is_same_kind or sum(mark[0] == "." for mark in shared) >= 2:
            group.runs += new.runs
            return
    groups.append(new)


def _same_ancestors(one: Tag, other: Tag) -> bool:
    for left, right in zip(one.parents, other.parents, strict=False):
        if left is right:
            break
        ours, theirs = ({*classes_of(e)} or {re.sub(r"[\d-]", "", str(e.get("id") or ""))} for e in (left, right))
        if not ours & theirs and left.name not in ("section", "tbody"):
            return False
    return True


def _estimate(page: ParsedPage, group: _SiblingGroup) -> float:
    """Estimates a group's score quickly, so that a page of a thousand small lists is not judged in full."""
    rows = group.rows
    return _WEIGHT[group.region] * sum(min(width(page.text(row)), 100) for row in rows[:_SAMPLE])


def _score_group(
    page: ParsedPage, group: _SiblingGroup, rows: list[Tag], known: KnownItems, weight: float
) -> ListCandidate | None:
    unsponsored = [row for row in rows if not is_advert(page, row)]
    rows = unsponsored if 2 * len(unsponsored) > len(rows) else rows
    sample = rows[:_SAMPLE]
    if len(rows) < 2 or not (best := best_link(page, sample, known)):
        return None
    selector, titles, score = best
    members = [(row, link, t) for row, link, t in zip(sample, selector.elements, titles, strict=True) if link and t]
    kept = [row for row, _, _ in members]
    hits = sum(known.has(title.text, page.address(link)) for _, link, title in members)
    if known.phrase and not hits:
        hits = sum(known.has(page.text(row), None) for row in rows[_SAMPLE:])
    wide = widened(kept)
    details = fmean(
        _detail(page, row, after, title)
        for row, after, (_, _, title) in zip(wide, rows_after(wide), members, strict=True)
    )
    rating = score / math.sqrt(len(members))
    # Beyond a screenful, more rows are hardly more of a sign: site maps and menus are the longest lists of all.
    count = len(members) * len(rows) / len(sample)
    screenful = 25 if rating * details > 0.65 else 5
    size = math.sqrt(min(count, screenful)) * max(1, count / screenful) ** 0.15
    score = weight * size * rating * min(1.0, rating + 0.4) * details * _prominence(page, rows[0])
    is_plausible = score >= _LEAST_SCORE and rating * details >= (0.35 if len(members) > 2 else 1.7)
    # The items of a change log are its releases, however many links their notes hold.
    if len(kept) > 2 and all(map(page.release_of, kept)) and _fills_the_page(page, kept[0].parent):
        score, is_plausible = score + 12, True
    if hits < (1 if known.phrase else 2) and not (is_plausible and _may_be_content(page, group, rating * details)):
        return None
    # A side bar of popular posts has known items too.
    score *= 1 if known.phrase else _region_weight(page, group)
    tags = {above.name for row, link, _ in members for above in up_to(link, row)} & {*HEADINGS}
    kept = [
        row
        for row, link in zip(sample, selector.elements, strict=True)
        if link or (tags and row.find(list(tags)) and permalink_in(page, row))
    ]
    return ListCandidate([*kept, *rows[_SAMPLE:]], selector, score * (1 + min(hits, 10) / 5), hits)


def _region_weight(page: ParsedPage, group: _SiblingGroup) -> float:
    """Weighs a list by where it stands. A side bar next to the content is one, however much text it holds."""
    if group.region_root and is_beside_content(page, group.region_root):
        return _WEIGHT[Region.NAVIGATION]
    if _is_in_a_post(page, group.rows[0]):
        return _WEIGHT[Region.SIDE] * _WEIGHT[group.region]
    return _WEIGHT[group.region] * (2.5 if _share(page, group) > 0.5 else 1)


def _is_in_a_post(page: ParsedPage, row: Tag) -> bool:
    """Tells whether the row is in the text of one of several posts, each of which has a linked headline."""

    def is_post(element: Tag) -> bool:
        is_named = element.name == "article" or {"post", "entry", "hentry"} & {*classes_of(element)}
        heading = element.find(HEADINGS) if is_named else None
        link = heading.find("a") if heading and not contains(row, heading) else None
        return link is not None and page.is_link(link) and bool(ITEM_LINK.search(page.address(link)))

    return any(
        is_post(above) and sum(map(is_post, children(above.parent))) > 1 for above in row.parents if above.parent
    )


def _may_be_content(page: ParsedPage, group: _SiblingGroup, rating: float) -> bool:
    """Tells whether a group may be the page's content.

    A wrapper with a misleading name shows by holding most of the page.
    """
    share = _share(page, group)
    return group.region is Region.CONTENT or (
        share > 0.4 if group.region is Region.SIDE else share > 0.8 and rating > 1.2
    )


def _share(page: ParsedPage, group: _SiblingGroup) -> float:
    """Returns the share of the page's text, menus and footer aside, in the side bar or menu around the group."""
    if group.region_root is None:
        return 0
    navigation = [
        e for e in page.navigation if not contains(e, group.region_root) and not contains(group.region_root, e)
    ]
    whole = len(page.text(page.root)) - sum(len(page.text(frame)) for frame in navigation)
    return len(page.text(group.region_root)) / max(1, whole)


def _fills_the_page(page: ParsedPage, element: Tag | None) -> bool:
    return element is not None and len(page.text(element)) > 0.3 * len(page.text(page.root))


def _prominence(page: ParsedPage, first: Tag) -> float:
    """Returns a bonus for a list that is in <main> or under the page's own heading."""
    above = list(first.parents)
    in_main = any(element.name == "main" or element.get("role") == "main" for element in above)
    heading = next((e for near in (first, *above[:2]) if (e := near.find_previous_sibling(HEADINGS))), None)
    return (1.4 if in_main else 1) * (1.4 if heading and heading.name == "h1" else 1)


def _other_stories(page: ParsedPage, row: Tag, title: Title) -> int:
    """Counts the further stories in a row that is really a section, with its name above its first story."""
    parts = list(islice(within(row), 80))
    heading = next((part for part in parts if page.text(part) and (part.name in HEADINGS or own_text(part))), None)
    if heading is None or heading.name not in HEADINGS or contains(heading, title.element):
        return 0
    links = [part for part in parts if page.is_link(part) and title_score(page.text(part)) > 0.5]
    listed = {page.address(link) for link in links if link.parent and link.parent.name == "li"}
    own = [link for link in links if contains(link, title.element) or contains(title.element, link)]
    return sum(
        link_shape(address) == link_shape(page.address(link))
        for link in own[:1]
        for address in listed - {page.address(link)}
    )


def one_item_each(page: ParsedPage, links: list[tuple[Tag, Tag]]) -> list[tuple[Tag, Tag]]:
    """Splits the rows that hold several titles of the same make, such as a day's posts or a box of pinned topics."""

    def make(link: Tag) -> list[object]:
        return [link_shape(page.address(link)), *((e.name, classes_of(e)) for e in (link, link.parent or link))]

    found: dict[str, Tag] = {}
    for row, link in links:
        if not title_for(page, link, row, None).is_headline:
            return links
        for other in filter(page.is_link, within(row)):
            is_title = other.parent is not link.parent and not is_filler(page.text(other))
            if other is link or (is_title and make(other) == make(link)):
                found.setdefault(page.address(other), other)
    every = list(found.values())
    return list(zip(widened(every), every, strict=True)) if len(every) > len(links) else links


def _detail(page: ParsedPage, row: Tag, after: Tag | None, title: Title) -> float:
    """Scores how much a row says besides its title. A row that holds several titles scores less."""
    scopes = [row] if after is None else [row, after]
    parts = [part for scope in scopes for part in islice(within(scope), 80) if not contains(title.element, part)]
    texts = [text for part in parts if part.name != "a" and (text := own_text(part))]
    if row.name == "a":  # What is said of a bare link stands beside it.
        texts += [
            text
            for near in (row.previous_sibling, row.next_sibling)
            if isinstance(near, str) and _DATE_IN_TEXT.search(text := near.strip())
        ]
    dated = any(part.name == "time" for part in parts) or any(
        len(text) < 80 and (_DATE_IN_TEXT.search(text) or is_date(text)) for text in texts
    )
    links = sum(map(page.is_link, parts))
    kind = [(above.name, classes_of(above)[:1]) for above in up_to(title.element, row)]
    peers = sum(
        [(above.name, classes_of(above)[:1]) for above in up_to(part, row)] == kind
        for part in parts
        if part.name == title.element.name and (page.is_link(part) or part.name in HEADINGS)
        if title_score(page.text(part)) >= max(0.3, 0.7 * title_score(title.text)) and not page.is_boilerplate(part)
    )
    peers = max(peers, _other_stories(page, row, title))
    wording = 1 + 0.6 * dated + 0.6 * any(width(text) > 45 for text in texts) + 0.15 * min(len(texts) + links - 1, 4)
    return max(1, wording + 0.3 * (row.name == "article")) / (1 + peers)
