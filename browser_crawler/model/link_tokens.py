"""Finding the parts of a list's links that change from one crawl to the next without naming another page."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from browser_crawler.model.items import Item, dates_differ
from browser_crawler.pipeline.links import entry_link

# A host, and a part of its links: `?sid` for a parameter, `/2` for a step of the path, `#` for the fragment.
Token = tuple[str, str]

# A hash, a signature or a time stamp, rather than a word, a date or a small number.
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[a-zA-Z\d]{8,}|(?=.*[A-Z])(?=.*[a-z])\S{12,}|[\da-f-]{32,}|\d{10,}")
_MOST_COMPARED = 10


class LinkTokens:
    """Learns which parts of one list's links are tokens. Call `learn` with each page, then compare its links by `key`.

    A part is a token when rows come again with the same title and only that part changed, and the rest of each link
    still tells the rows apart. The second condition is what keeps `?s=1` and `?s=2` apart where they are ids.
    """

    def __init__(self) -> None:
        self._found: set[Token] = set()
        self._on_page: set[Token] = set()

    def learn(self, rows: Sequence[Item], stored: Sequence[Item], listed: Collection[str] = ()) -> None:
        """Learns the tokens from one page.

        `stored` are the source's earlier rows, newest first. `listed` are the ids seen in this crawl.
        """
        links = {entry_link(each.url) for each in stored}
        unchanged = [row for row in rows if entry_link(row.url) in links]
        changed: dict[frozenset[Token], list[Item]] = defaultdict(list)
        redrawn = set()
        for row, earlier in _pairs([row for row in rows if entry_link(row.url) not in links], stored):
            # A plain value also differs between two sections or dates, so nothing else about the row may differ.
            is_same = earlier.id not in listed and _agree(row, earlier)
            parts = _difference(row.url, earlier.url)
            if parts and all(
                _is_random(row, token) or _is_random(earlier, token) or (is_same and token[1][0] == "?")
                for token in parts
            ):
                changed[parts].append(row)
                is_dated_alike = row.published is not None and row.published == earlier.published
                if is_same and (is_dated_alike or all(_is_redrawn(row, earlier, token) for token in parts)):
                    redrawn.add(parts)
        for parts, moved in changed.items():
            if _is_convincing(parts, moved, unchanged, rows, parts in redrawn) and _tell_apart(rows, parts):
                self._found |= parts
        self._on_page = set()
        for token in sorted(self._found):
            if _tell_apart(rows, self._on_page | {token}):
                self._on_page.add(token)

    def are_in(self, url: str) -> bool:
        return not self._on_page.isdisjoint(_parts(url))

    def key(self, url: str) -> str:
        """Returns what links to one entry share, whatever their tokens."""
        return _without(url, self._on_page) if self._on_page else entry_link(url)


def reissued_links(rows: Sequence[Item], stored: Sequence[Item], listed: Collection[str]) -> dict[str, str]:
    """Returns the stored link of each row, for a list whose links are nothing but a token, as in `/go?to=TOKEN`.

    Only titles tell such rows apart. So no link may have stayed, and most titles must have come again.
    """
    links = {entry_link(each.url) for each in stored}
    if any(entry_link(row.url) in links for row in rows):
        return {}
    titles = Counter(row.title for row in rows)
    latest = {each.title: each for each in reversed(stored) if each.id not in listed}
    found = {}
    for row in rows:
        if titles[row.title] == 1 and (earlier := latest.get(row.title)) and _agree(row, earlier):
            parts = _difference(row.url, earlier.url)
            is_drawn = any(_is_random(row, token) and _is_redrawn(row, earlier, token) for token in parts)
            if is_drawn and all(name.startswith("?") for _, name in parts):
                found[row.url] = earlier.url
    return found if len(found) >= max(2, len(rows) / 2) else {}


@lru_cache(maxsize=4096)
def _parts(url: str) -> dict[Token, str]:
    page, _, fragment = entry_link(url).partition("#")
    place, _, query = page.removeprefix("https://").partition("?")
    host, *steps = place.split("/")
    parts = {(host, ""): host} | {(host, f"/{number}"): step for number, step in enumerate(steps)}
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        token = (host, f"?{name}")
        parts[token] = f"{parts[token]}&{value}" if token in parts else value
    return parts | {(host, "#"): fragment} if fragment else parts


def _without(url: str, tokens: Collection[Token]) -> str:
    return " ".join(f"{token[1]}={value}" for token, value in _parts(url).items() if token not in tokens)


def _difference(url: str, other: str) -> frozenset[Token]:
    """Returns the parts in which two links differ. Links to two hosts give none."""
    parts = frozenset(token for token, _ in _parts(url).items() ^ _parts(other).items())
    return parts if all(name for _, name in parts) else frozenset()


def _pairs(rows: Sequence[Item], stored: Sequence[Item]) -> Iterator[tuple[Item, Item]]:
    """Pairs each row with the stored rows that may be the same. An item's own page may have lengthened its title."""
    titled: dict[str, list[Item]] = defaultdict(list)
    placed: dict[str, list[Item]] = defaultdict(list)
    for each in stored if rows else ():
        titled[each.title].append(each)
        for key in _less_one_parameter(each.url):
            placed[key].append(each)
    for row in rows if stored else ():
        near = [each for key in _less_one_parameter(row.url) for each in placed[key][:_MOST_COMPARED]]
        alike = [each for each in near if row.title in each.title or each.title in row.title]
        yield from ((row, each) for each in [*titled[row.title][:_MOST_COMPARED], *alike])


def _less_one_parameter(url: str) -> list[str]:
    return [_without(url, [token]) for token in list(_parts(url))[:50] if token[1].startswith("?")]


def _is_random(row: Item, token: Token) -> bool:
    return bool(_RANDOM.fullmatch(_parts(row.url).get(token, "")[:200]))


def _is_redrawn(row: Item, earlier: Item, token: Token) -> bool:
    """Tells whether a value of letters and digits has changed in its letters too, which a counter does not."""
    values = [_parts(each.url).get(token, "") for each in (row, earlier)]
    is_mixed = any(re.search(r"\d", value) for value in values) and all(len(value) >= 4 for value in values)
    return is_mixed and len({re.sub(r"\d", "", value) for value in values}) == 2


def _agree(row: Item, other: Item) -> bool:
    if dates_differ(row, other):
        return False
    return all(a == b for a, b in ((row.summary, other.summary), (row.author, other.author)) if a and b)


def _is_convincing(
    parts: frozenset[Token], moved: list[Item], unchanged: list[Item], rows: Sequence[Item], is_redrawn: bool
) -> bool:
    """Tells whether the change is the list's habit, rather than one entry that recurs under a new id."""
    rests = {_without(row.url, parts) for row in moved}
    if len(rests) > max(1, len(_having(unchanged, parts))):
        return True
    if any(not name.startswith("?") for _, name in parts):
        return False
    values = Counter(tuple(_parts(link).get(token) for token in parts) for link in {row.url for row in rows})
    if any(count > 1 and all(value) for value, count in values.items()) and len(values) == 1:
        return True  # One value in every link names no page.
    # With so little to go by, the value must look like a token, and the rest of the link like a page's own name.
    is_named = all(re.search(r" \?|=\S*[\d-]", rest.partition(" ")[2]) for rest in rests)
    has_others = len(_having(rows, parts)) > 1 and not _having(unchanged, parts)
    is_random = any(_is_random(row, token) for row in moved for token in parts)
    return (is_named and (is_random or is_redrawn)) or (has_others and is_random)


def _having(rows: Iterable[Item], parts: Collection[Token]) -> set[str]:
    return {row.url for row in rows if any(token in _parts(row.url) for token in parts)}


def _tell_apart(rows: Sequence[Item], tokens: Collection[Token]) -> bool:
    """Tells whether the links still differ without these parts.

    A pinned row may come twice, each time with its own token.
    """
    first: dict[str, Item] = {}
    clashes = []
    for row in rows:
        other = first.setdefault(_without(row.url, tokens), row)
        if entry_link(other.url) != entry_link(row.url):
            clashes.append(row.title == other.title and any(_is_random(row, token) for token in tokens))
    return all(clashes) and len(clashes) < len(first) / 2
