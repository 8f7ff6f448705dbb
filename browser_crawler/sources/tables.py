"""Reads an HTML table by its headers. Cells are laid on a grid, so that spans shift no column."""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby

from bs4 import Tag

from browser_crawler.model.items import clean_text
from browser_crawler.sources.html_text import HIDING_STYLE, text_of
from browser_crawler.text import folded

MOST_COLUMNS = 1000  # As in browsers.

Line = tuple[Tag, dict[int, Tag]]  # A row, and its cells by column.


@dataclass(frozen=True)
class Grid:
    names: dict[str, int]  # Each column's place, by its name.
    places: dict[str, int]  # The same, by `folded` names.
    lines: dict[int, Line]  # The rows of data, by the `id` of their element.


def rows_of(table: Tag) -> list[Tag]:
    """Return the rows that hold data. `table` may also be an element around the table."""
    found = table if table.name == "table" else table.find("table")
    return [row for row, _ in _grid(found).lines.values()] if found else []


def columns_of(row: Tag) -> list[str]:
    """Return the names of the columns of the table that a row is in."""
    table = row.find_parent("table")
    return list(_grid(table).names) if table else []


def cell_of(row: Tag, column: str) -> Tag | None:
    """Return a row's cell in the named column, without its hidden parts. Case and spaces in the name don't matter."""
    table = row.find_parent("table")
    if table is None or (line := (grid := _grid(table)).lines.get(id(row))) is None:
        return None
    cell = line[1].get(grid.names.get(column, grid.places.get(folded(column), -1)))
    return None if cell is None else without_hidden(cell)


def without_hidden(element: Tag) -> Tag:
    """Return the element, or a copy that lacks its hidden parts and its footnote marks."""
    if not any(map(_is_hidden, element.find_all(True))):
        return element
    shown = copy.copy(element)
    for part in filter(_is_hidden, shown.find_all(True)):
        part.extract()
    return shown


def _is_hidden(element: Tag) -> bool:
    classes = element.get_attribute_list("class")
    is_mark = "sortkey" in classes or (element.name == "sup" and "reference" in classes)
    return is_mark or element.has_attr("hidden") or bool(HIDING_STYLE.search(str(element.get("style", ""))))


def _grid(table: Tag) -> Grid:
    # Kept on the element: a cache keyed by it would hash all its markup for each cell.
    if "_grid" not in vars(table):
        vars(table)["_grid"] = _read(table)
    grid: Grid = vars(table)["_grid"]
    return grid


def _read(table: Tag) -> Grid:
    lines = [line for line in _lay_out(table) if line[1] and _section(line[0]) != "tfoot"]
    width = max((max(cells) + 1 for _, cells in lines), default=0)
    # A row that is one cell across the table is a title, a group's heading or a note.
    lines = [line for line in lines if not _is_banner(line[1], width)]
    head = [line for line in lines if _section(line[0]) == "thead"]
    for line in () if head else lines:
        if not _is_heading(line[1]):
            break
        head.append(line)
    head = head or lines[:1]
    names = _names(head, width)
    in_head, repeated = {id(row) for row, _ in head}, [_texts(cells) for _, cells in head]
    data = {
        id(row): (row, cells)
        for row, cells in lines
        if id(row) not in in_head and not ((_is_heading(cells) or row.th is None) and _repeats(cells, repeated))
    }
    return Grid(names, {folded(name): place for name, place in reversed(names.items())}, data)


def _lay_out(table: Tag) -> Iterator[Line]:
    """Yield each row with its cells. A cell stands in every place that it spans, but never past its section."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    for _, section in groupby(rows, key=lambda row: id(row.parent)):
        hanging: dict[int, tuple[Tag, int]] = {}  # Cells of earlier rows, and how many more rows each fills.
        for row in section:
            cells = {place: cell for place, (cell, _) in hanging.items()}
            hanging = {place: (cell, left - 1) for place, (cell, left) in hanging.items() if left > 1}
            place = 0
            for cell in row.find_all(("td", "th"), recursive=False):
                while place in cells:
                    place += 1
                down = _span(cell, "rowspan") or len(rows)  # 0 means to the end of the section.
                end = min(place + (_span(cell, "colspan") or 1), MOST_COLUMNS)
                for covered in range(place, end):
                    cells[covered] = cell
                    if down > 1:
                        hanging[covered] = (cell, down - 1)
                place = end
            yield row, cells


def _span(cell: Tag, name: str) -> int:
    digits = re.match(r"\s*\+?(\d{1,9})", str(cell.get(name, "")), re.ASCII)
    return int(digits[1]) if digits else 1


def _section(row: Tag) -> str:
    return row.parent.name if row.parent else ""


def _is_banner(cells: dict[int, Tag], width: int) -> bool:
    return len(cells) == width > 1 and all(cell is cells[0] for cell in cells.values())


def _is_heading(cells: dict[int, Tag]) -> bool:
    """Tell whether a row has only header cells, apart from an empty corner."""
    others = [cell for place, cell in cells.items() if cell.name != "th" and (place or _text(cell))]
    return not others and any(cell.name == "th" for cell in cells.values())


def _repeats(cells: dict[int, Tag], head: list[dict[int, str]]) -> bool:
    place = min(cells)
    first = _text(cells[place])
    return any(texts.get(place) == first for texts in head) and _texts(cells) in head


def _names(head: list[Line], width: int) -> dict[str, int]:
    """Join stacked headers into one name for each column, and number the names that still repeat."""
    names: dict[str, int] = {}
    for place in range(width):
        parts = dict.fromkeys(_text(cells[place]) for _, cells in head if place in cells)
        name = " ".join(filter(None, parts)) or f"column {place + 1}"
        names[next(each for n in count(1) if (each := name if n == 1 else f"{name} {n}") not in names)] = place
    return names


def _texts(cells: dict[int, Tag]) -> dict[int, str]:
    return {place: _text(cell) for place, cell in cells.items()}


def _text(cell: Tag) -> str:
    return clean_text(text_of(without_hidden(cell)))
