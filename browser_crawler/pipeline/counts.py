"""Counts as sites print them: `1.2k`, `3,108 stars today`, `586 万热度`."""

import re
import unicodedata
from decimal import Decimal

_LONGEST = 200
_SIZES = {
    "k": 10**3, "thousand": 10**3, "千": 10**3,
    "w": 10**4, "万": 10**4, "萬": 10**4, "十万": 10**5,
    "m": 10**6, "million": 10**6, "百万": 10**6, "千万": 10**7,
    "亿": 10**8, "億": 10**8, "b": 10**9, "billion": 10**9, "万亿": 10**12,
}  # fmt: skip
# A no-break space between digits groups them; an ordinary one may part two numbers.
_GROUP_SPACE = re.compile(r"(?<=\d)[\xa0\u2009\u202f](?=\d)")
_COUNT = re.compile(
    r"""(?:[^\d]*?[^\da-z.,])??                           # a label, which the number is not part of
    (?P<sign>(?<![\w-])-)?
    (?P<whole>[1-9]\d{0,2}(?P<mark>[,'])\d{3}(?:(?P=mark)\d{3})*|\d+)
    (?P<fraction>\.\d+)?
    (?:\ ?(?P<size>[十百千]万|万亿|[千万萬亿億]|(?:[kwmb]|thousand|million|billion)(?![a-z])))?
    (?P<after>\D*)""",
    re.VERBOSE,
)
# A share or an age that a selector caught in place of the count.
_NOT_A_COUNT = re.compile(
    r" ?(?:%|[十百]|(?:[smhdy]|(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?|ago)\b"
    r"|秒|分钟|个?小时|天|周前|个?月|年)"
)


def parse_count(value: object) -> int | None:
    """Reads the one whole number in a value. Returns None if it has none, several, or one beyond 64 bits."""
    count = None
    if isinstance(value, str) and len(spelled := " ".join(_GROUP_SPACE.sub(",", value).split())) <= _LONGEST:
        count = _read(unicodedata.normalize("NFKC", spelled).lower().replace("\u2212", "-").replace("\u2013", "-"))
    elif isinstance(value, float) and value.is_integer():
        count = int(value)
    elif isinstance(value, int) and not isinstance(value, bool):
        count = value
    return count if count is not None and -(2**63) <= count < 2**63 else None


def _read(text: str) -> int | None:
    found = _COUNT.fullmatch(text)
    if not found or _NOT_A_COUNT.match(found["after"]):
        return None
    # `1.234` is a thousand and more in half of Europe, and `4.5` is a rating.
    if not found["size"] and found["fraction"] not in (None, ".0", ".00"):
        return None
    whole = found["whole"].replace(found["mark"] or ",", "")
    number = Decimal(whole + (found["fraction"] or "")) * _SIZES.get(found["size"], 1)
    return int(-number if found["sign"] else number)
