"""Shortens and compares text, and finds Chinese or garbled characters in it."""

import re

HAN = re.compile("[\u4e00-\u9fff]")
# What other encodings look like when they are read as a Western one: "CafÃ©", "Itâ€™s", "æ½®æ±è¡¨".
_MISREAD = re.compile("\ufffd|[a-z][ÃÂĂ]|[ÃÂ][¡-ª¬-º¼-¿]|â€|[ðđ]Ÿ")
_ACCENTED_RUN = re.compile("[¡-žƒˆˇ˘-˝\u2013-\u203a€™]{6,}")


def looks_garbled(text: str) -> bool:
    """Tells whether the text has lost characters, or was decoded in the wrong encoding."""
    if text.isascii():
        return False
    return bool(_MISREAD.search(text)) or any(
        len(set(run)) >= 5 and sum(map(str.isalpha, run)) >= 2 and _is_no_word(run)
        for run in _ACCENTED_RUN.findall(text)
    )


def _is_no_word(run: str) -> bool:
    """Tells a run of accented letters from a short word, such as the Polish `żółć`, between quotation marks."""
    return len(run.strip("«»„“”\u2018\u2019\u2013—…¡¿·")) >= 6


def folded(text: str) -> str:
    """Returns a text without case and white space, for comparing names."""
    return "".join(text.casefold().split())


def truncate(text: str, length: int, *, trim: bool = True) -> str:
    """Returns the text in at most `length` characters, with `…` where it was cut. `trim` drops a space before it."""
    if len(text) <= length:
        return text
    kept = text[: length - 1]
    return (kept.rstrip() if trim else kept) + "…"
