"""Shortens text, and finds Chinese characters in it."""

import re

HAN = re.compile("[\u4e00-\u9fff]")


def truncate(text: str, length: int, *, trim: bool = True) -> str:
    """Returns the text in at most `length` characters, with `…` where it was cut. `trim` drops a space before it."""
    if len(text) <= length:
        return text
    kept = text[: length - 1]
    return (kept.rstrip() if trim else kept) + "…"
