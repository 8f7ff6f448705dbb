"""Finds where a row ends. It may be wrapped in more elements, or go on in the one beside it."""

from collections.abc import Sequence

from bs4 import Tag


def rows_after(rows: Sequence[Tag]) -> list[Tag | None]:
    """Returns the second element of each item, for lists that spend two elements on one."""
    after = _neighbours(rows, [row.find_next_sibling() for row in rows])
    is_usual = sum(element is not None for element in after) > 0.6 * len(rows)
    return after if is_usual and not rows_before(rows) else [None] * len(rows)


def rows_before(rows: Sequence[Tag]) -> list[Tag]:
    """Returns the first element of each item whose link is in the second, as in `dt` and `dd`.

    It is empty for other lists.
    """
    before = [e for e in _neighbours(rows, [row.find_previous_sibling() for row in rows]) if e is not None]
    if len(before) < len(rows) or len({element.name for element in before}) > 1 or not before[0].get_text().strip():
        return []
    last = rows[-1].find_next_sibling()
    return (
        []
        if last is not None and (last.name, last.get("class")) == (before[-1].name, before[-1].get("class"))
        else before
    )


def _neighbours(rows: Sequence[Tag], beside: list[Tag | None]) -> list[Tag | None]:
    taken = {id(row) for row in rows} | {id(parent) for row in rows for parent in row.parents}
    return [None if element is None or id(element) in taken else element for element in beside]


def widened(rows: list[Tag]) -> list[Tag]:
    """Returns the outermost elements that hold one row each."""
    while len({id(row.parent) for row in rows}) == len(rows) > 1:
        rows = [row.parent or row for row in rows]
    return rows
