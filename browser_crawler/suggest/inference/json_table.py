"""Infers the paths of the main list in JSON."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.document import parse_html, text_of
from browser_crawler.sources.format import Rule
from browser_crawler.suggest.inference.columns import Column, Fields, ListTable
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.metadata import find_metadata
from browser_crawler.suggest.inference.names import words_in
from browser_crawler.suggest.inference.templates import link_rules
from browser_crawler.suggest.inference.texts import title_score

_SAMPLE, _DEEPEST_LIST, _DEEPEST_FIELD, _MOST_KEYS = 100, 10, 4, 300
_MARKUP = re.compile(r"</\w+>|<br\b|&(?:#\d+|#x[\da-f]+|amp|quot|hellip);")
_TITLE = re.compile(r"\b(?<!sub )(?:title|headline|subject)\b|标题")
_LINK = re.compile(r"\b(?:url|link|href|permalink|uri|path)\b|链接")
_NOT_THE_ITEM = re.compile(
    r"\b(?:avatar|image|img|thumb\w*|icon|logo|cover|pic\w*|photo|media|author|user|owner|member|node|category"
    r"|tags?|comp|company|comments?|recruiter|homepage|flair|license|clone|git|svn)\b"
)


def json_table(data: Any, base: str, known: KnownItems) -> ListTable | None:
    """Returns the main list of the data. A list whose rows hold no link has no `url` among its fields."""
    tables = [table for path, rows in _lists([data], "", 0) if (table := table_of_objects(path, rows, base, known))]
    return max(tables, key=lambda table: table.score, default=None)


def table_of_objects(items: str, rows: Sequence[Any], base: str, known: KnownItems) -> ListTable | None:
    columns = _columns(rows[:_SAMPLE])
    ratings = [(_title_score(column, known), column) for column in columns]
    rating, title = max(ratings, key=lambda pair: pair[0], default=(0, None))
    if title is None or rating < 0.2:
        return None
    if known.phrase and not any(known.has(text, None) for text in title.texts):
        return None
    fields: Fields = {"title": (title.rule,)}
    examples = [record["url"] if (record := known.by_title(value and str(value))) else None for value in title.values]
    link = max(columns, key=lambda column: _link_score(column, base, known))
    links: list[str | None] = [None] * len(title.values)
    if built := link_rules(columns, examples, base):
        fields |= built
        links = examples
    elif _link_score(link, base, known) > 0.2:
        fields["url"] = (link.rule,)
        links = [web_link(value, base) if isinstance(value, str) else None for value in link.values]
    metadata = find_metadata(columns, title)
    fields |= {name: (column.rule,) for name, column in metadata.items()}
    score = rating * math.sqrt(min(len(rows), 30)) * (1 + 0.3 * len(metadata)) * (1.5 if "url" in fields else 1)
    return ListTable(items, columns, title, links, fields, score)


def id_column(table: ListTable) -> Column | None:
    ids = [c for c in table.columns if re.search(r"\b(?:id|uuid|guid)$", c.label) and c.coverage == c.variety == 1]
    # An id made of a row's place and the time, or the id of its author, is not the item's.
    ids = [c for c in ids if not _NOT_THE_ITEM.search(f"{c.label} {c.context}") and not re.match(r"\d+_\d", c.texts[0])]
    return min(ids, key=lambda column: (column.label != "id", column.cost), default=None)


def json_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) else json.dumps(key, ensure_ascii=False)


def _lists(values: list[Any], path: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Yields each list of objects with its path.

    `values` is all that `path` gives: several things, once it has gone through a list.
    """
    if depth > _DEEPEST_LIST:
        return
    members = [member for value in values if isinstance(value, list) for member in value[:1000]]
    if members:
        rows = [member for member in members if isinstance(member, dict)]
        # Reddit and GraphQL put each item in an envelope.
        envelope = next((key for key in ("node", "data") if all(_only_wraps(row, key) for row in rows)), None)
        if rows and envelope:
            yield f"{path}[].{envelope}", [row[envelope] for row in rows]
        elif rows:
            yield f"{path}[]" if "[]" in path else path or "@", rows
        yield from _lists(members, f"{path}[]", depth + 1)
    objects = [value for value in values if isinstance(value, dict)][:_SAMPLE]
    dot = f"{path}." if path else ""
    if len(objects) == 1 and "[]" not in path:
        # A store keeps its items under their ids.
        rows = [row for key, row in objects[0].items() if isinstance(row, dict) and re.search(r"\d", key)]
        if len(rows) > max(2, len(objects[0]) / 2):
            yield f"{dot}*", [row for row in objects[0].values() if row is not None]
            return
    for key in list(dict.fromkeys(key for each in objects for key in each))[:_MOST_KEYS]:
        inner = [each[key] for each in objects if isinstance(each.get(key), dict | list)]
        yield from _lists(inner, dot + json_key(key), depth + 1) if inner else ()


def _only_wraps(row: dict[str, Any], key: str) -> bool:
    return isinstance(row.get(key), dict) and len(row) <= 3 and "title" not in row


def _columns(rows: Sequence[Any]) -> list[Column]:
    found: dict[tuple[str, ...], list[Any]] = {}
    for number, row in enumerate(rows):
        for keys, value in _scalars(row, ()):
            if keys in found or len(found) < _MOST_KEYS:
                found.setdefault(keys, [None] * len(rows))[number] = value
    columns = []
    for keys, values in found.items():
        path = "".join(key if key == "[0]" else f".{json_key(key)}" for key in keys).lstrip(".")
        is_html = any(isinstance(value, str) and _MARKUP.search(value) for value in values)
        names = [words_in(key) for key in keys if key not in ("[0]", "rendered", "text", "value")] or [keys[-1]]
        # `Vec<T> &amp; more` in one title of many is that title's text.
        if is_html and (names[-1] != "title" or "rendered" in keys or any("<em>" in str(v) for v in values)):
            values = [" ".join(text_of(parse_html(str(v)[:3000])).split()) or None if v else None for v in values]
        else:
            is_html = False
        cost = len(keys) + 3 * keys.count("[0]")
        columns.append(Column(Rule(select=path, html=is_html), values, names[-1], " ".join(names[-2:-1]), cost))
    return [column for column in columns if column.texts]


def _scalars(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict) and len(keys) < _DEEPEST_FIELD:
        for key, inner in value.items():
            yield from _scalars(inner, (*keys, key)) if key != "[0]" else ()
    elif isinstance(value, list) and value and len(keys) < _DEEPEST_FIELD:
        yield from _scalars(value[0], (*keys, "[0]"))
    elif keys and type(value) in (str, int, float) and str(value).strip():
        yield keys, " ".join(value.split()) if isinstance(value, str) else value


def _title_score(column: Column, known: KnownItems) -> float:
    if not any(isinstance(value, str) for value in column.values):
        return 0
    hits = sum(known.by_title(text) is not None for text in set(column.texts))
    rating = fmean(
        title_score(text) * (0.1 if re.match(r"https?:|/|[\w=+/-]{20,}$", text) else 1) for text in column.texts
    )
    if _TITLE.search(column.label):
        rating = 1 + rating / 2
    elif re.search(r"\bname$", column.label):
        rating = 0.6 + rating / 2
    else:
        rating *= 0.5
    if _NOT_THE_ITEM.search(f"{column.label} {column.context}"):
        rating *= 0.4
    return rating * column.coverage * column.variety * (1 - column.cost / 30) + 3 * hits / len(column.values)


def _link_score(column: Column, base: str, known: KnownItems) -> float:
    named = bool(_LINK.search(column.label))
    links = [link for text in column.texts if re.match(r"https?://|/" if named else r"https?://", text)
             if (link := web_link(text, base))]  # fmt: skip
    if not links:
        return 0
    pages = fmean(not re.search(r"\.(?:jpe?g|png|gif|webp|svg|git)\b|\{", link) for link in links)
    for_programs = fmean(bool(re.search(r"//api[.-]|/api/", link)) for link in links)
    rating = (1 if named else 0.5) + 0.2 * bool(re.search(r"\b(?:html|web|canonical)\b", column.label))
    rating += 0.1 * (column.label in ("url", "link")) - 0.5 * for_programs
    rating *= 0.15 if _NOT_THE_ITEM.search(f"{column.label} {column.context}") else 1
    hits = sum(known.by_link(link) is not None for link in links)
    return (rating * pages * len(set(links)) * (1 - column.cost / 30) + 3 * hits) / len(column.values)
