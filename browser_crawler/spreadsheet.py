"""CSV that a spreadsheet opens rightly."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

# What a spreadsheet would run as a formula, or round because it keeps only 15 digits, or strip of a leading zero.
_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|(?:\d{12,}|0\d+)$")


def write_csv(out: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    out.write("\ufeff")  # Without the mark Excel reads the file in the system's code page.
    writer = csv.writer(out)
    writer.writerow(map(_cell, columns))  # They may be the headers of a crawled table.
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _NOT_TAKEN_AS_TEXT.match(value) else value
