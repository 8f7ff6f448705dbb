"""Deciding which stored item each row of a list is, and naming the rows that are new.

Neither a site's id nor a link can be trusted alone: ids may be row numbers, and many entries may share a link.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from hashlib import sha256

from browser_crawler.model.items import Item, dates_differ
from browser_crawler.model.link_tokens import LinkTokens, reissued_links
from browser_crawler.pipeline.links import canonical, entry_link, story_id

_SERIAL_NUMBER = re.compile(r"\d{6,}")  # Too large to be a row's number.
_MOST_COMPARED = 50


def has_own_id(item: Item) -> bool:
    """Tells whether the site gave the item an id. A link, or an id made from one, does not count."""
    if item.id == item.url or ("?" in item.id and item.url.endswith(item.id)):
        return False
    link = canonical(item.url)
    return item.id != link and not (len(link) > 200 and item.id.startswith(f"{link[:200]}~"))


class Identifier:
    """Gives ids to the rows of one crawl of one source, page by page."""

    def __init__(self) -> None:
        self._tokens = LinkTokens()
        self._listed: set[str] = set()

    def identify(self, rows: Sequence[Item], stored: Sequence[Item]) -> list[Item]:
        """Returns the rows under the ids to store them by. A row that the list repeats gets the same id again.

        `stored` are the source's items that share an id, a link or a title with a row, newest first.
        """
        self._tokens.learn(rows, stored, self._listed)
        earlier = reissued_links(rows, stored, self._listed)
        ids = _Page(rows, stored, lambda url: self._tokens.key(earlier.get(url, url)), self._listed).ids()
        self._listed.update(ids)
        return [row if row.id == key else row._replace(id=key) for row, key in zip(rows, ids, strict=True)]


class _Page:
    """Matches rows to stored items, the surest likeness first. A stored item goes to one row only."""

    def __init__(
        self, rows: Sequence[Item], stored: Sequence[Item], link_key: Callable[[str], str], listed: set[str]
    ) -> None:
        self._stored, self._listed = stored, listed
        self._link = {each.url: link_key(each.url) for each in (*rows, *stored)}
        self._own = {row.id for row in rows if has_own_id(row)}
        self._firsts = list(self._first_showings(rows))
        self._waiting = {number: rows[number] for number in self._firsts}
        self._with_id = Counter(row.id for row in self._waiting.values())
        self._with_link = Counter(self._link[row.url] for row in self._waiting.values())
        self._with_entry = Counter(map(self._entry, self._waiting.values()))
        self._dates = {self._entry(row): row.published for row in rows}
        self._with_title = Counter(row.title for row in self._waiting.values())
        links = {each.id: self._link[each.url] for each in stored}
        self._reused = {row.id for row in rows if links.get(row.id) not in (None, self._link[row.url])}
        entries = set(map(self._entry, stored))
        self._renumbered = {row.url for row in rows if row.id not in links and self._entry(row) in entries}
        self._taken: set[str] = set()
        self._ids: dict[int, str] = {}

    def ids(self) -> list[str]:
        link, entry = self._link, self._entry
        self._match(lambda each: each.id, self._was_overwritten)
        self._match(lambda each: (each.id, entry(each)), self._is_unchanged, again=True)
        self._match(lambda each: (entry(each), _version(each)), self._is_renumbered, again=True)
        self._match(entry, self._is_renumbered, again=True)
        self._match(lambda each: (each.id, link[each.url]), self._is_retitled, again=True)
        self._match(lambda each: link[each.url], lambda row, old: self._is_free(row) and self._is_retitled(row, old))
        self._match(lambda each: each.id, self._is_relinked)
        self._match(lambda each: each.title, self._is_moved)
        used = {each.id for each in self._stored} | self._taken
        for number, row in self._waiting.items():
            key = row.id
            while key in used or key in self._listed:
                key = _variant(row, key)
            used.add(key)
            self._ids[number] = key
        return [self._ids[number] for number in self._firsts]

    def _match(self, key: Callable[[Item], Hashable], fits: Callable[[Item, Item], bool], again: bool = False) -> None:
        """Pairs rows with stored items.

        `again` also offers the items of earlier pages, for a row that is pinned or was pushed onto this page.
        """
        free: dict[Hashable, list[Item]] = defaultdict(list)
        for each in self._stored if self._waiting else ():
            if each.id not in self._taken and (again or each.id not in self._listed):
                free[key(each)].append(each)
        for number, row in list(self._waiting.items()) if free else ():
            offered = free.get(key(row), [])
            if old := next((each for each in offered[:_MOST_COMPARED] if fits(row, each)), None):
                offered.remove(old)
                self._taken.add(old.id)
                self._ids[number] = old.id
                del self._waiting[number]

    def _entry(self, item: Item) -> tuple[str, str]:
        return self._link[item.url], item.title

    def _first_showings(self, rows: Sequence[Item]) -> Iterator[int]:
        """Returns, for each row, the number of the first row that shows the same entry.

        A pinned copy may show less of it.
        """
        first: dict[Hashable, int] = {}
        for number, row in enumerate(rows):
            key = (row.id if row.id in self._own else None, self._entry(row))
            found = first.setdefault(key, number)
            if _version(row) and _version(rows[found]) and bool(row.published) == bool(rows[found].published):
                first.setdefault((key, _version(rows[found])), found)
                found = first.setdefault((key, _version(row)), number)
            yield found

    def _is_unique(self, row: Item) -> bool:
        """Tells whether the site gave this row an id of its own."""
        return row.id in self._own and self._with_id[row.id] == 1

    def _is_free(self, row: Item) -> bool:
        """Tells whether the row's id says nothing: there is none, or the list's ids have stood for other entries."""
        return not self._is_unique(row) or row.id in self._reused or (bool(self._reused) and _is_row_number(row.id))

    def _was_overwritten(self, row: Item, old: Item) -> bool:
        """Tells whether an earlier release announced this row, and then stored over it another with the same id."""
        if self._with_id[row.id] < 2 or self._entry(row) == self._entry(old) or self._entry(old) not in self._dates:
            return False
        if canonical(row.url) != canonical(old.url):
            return old.story == story_id(row.url)
        return old.published is not None and row.published == old.published != self._dates[self._entry(old)]

    def _is_unchanged(self, row: Item, old: Item) -> bool:
        return self._is_unique(row) or self._with_entry[self._entry(row)] == 1 or _version(row) == _version(old)

    def _is_renumbered(self, row: Item, old: Item) -> bool:
        """Tells whether a row with a stored link and title is that item, rather than the next of a series."""
        if self._with_entry[self._entry(row)] > 1:
            return _version(row) == _version(old) and (not self._is_unique(row) or old.id not in self._own)
        if not self._is_unique(row):
            return True
        if old.id in self._listed:
            return not dates_differ(row, old) and row.summary == old.summary and _is_row_number(row.id)
        if row.summary and old.summary and row.summary != old.summary:
            return row.published is not None and row.published == old.published
        # A new id and date mark the next of a series, unless the site has given them to its whole archive.
        is_republished = bool(row.summary and old.summary) or len(self._renumbered) > 1
        return not dates_differ(row, old) or is_republished or self._is_free(row)

    def _is_retitled(self, row: Item, old: Item) -> bool:
        if old.id in self._listed:
            return self._is_unique(row) and _alike(row.title, old.title)
        if self._is_unique(row) and row.id == old.id and not _is_row_number(row.id):
            return True
        if self._with_link[self._link[row.url]] > 1:
            return _alike(row.title, old.title) and not dates_differ(row, old)
        return not dates_differ(row, old) or _alike(row.title, old.title)

    def _is_relinked(self, row: Item, old: Item) -> bool:
        if not self._is_unique(row):
            return False
        if row.title == old.title:
            return True
        return bool(_SERIAL_NUMBER.fullmatch(row.id) or (row.discussion and row.discussion == old.discussion))

    def _is_moved(self, row: Item, old: Item) -> bool:
        """Tells whether a row whose id says nothing is a stored item with its link corrected."""
        if not self._is_free(row) or self._with_title[row.title] > 1 or dates_differ(row, old):
            return False
        if canonical(row.url) == canonical(old.url):
            return True
        if _numbers(row.url) != _numbers(old.url):
            return False
        # A bare day is shared by too many entries to tell one.
        is_timed = row.published is not None and bool(row.published.minute % 15 or row.published.second)
        return self._is_unique(row) or (is_timed and row.published == old.published)


def _version(item: Item) -> Hashable:
    """Returns what tells apart entries with one title and one link."""
    return item.published.replace(second=0, microsecond=0) if item.published else item.summary


def _is_row_number(key: str) -> bool:
    return bool(re.fullmatch(r"\d{1,3}", key))


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _alike(title: str, other: str) -> bool:
    """Tells whether one title reads as an edit of the other. "Episode 4" is no edit of "Episode 3"."""
    shorter, longer = sorted((title[:200].casefold(), other[:200].casefold()), key=len)
    return _numbers(title) == _numbers(other) and (
        shorter in longer or SequenceMatcher(None, shorter, longer).ratio() > 0.85
    )


def _variant(row: Item, taken: str) -> str:
    mark = f"{taken} {entry_link(row.url)} {row.title} {_version(row)}"
    return f"{row.id[:300]}~{sha256(mark.encode(errors='replace')).hexdigest()[:12]}"
