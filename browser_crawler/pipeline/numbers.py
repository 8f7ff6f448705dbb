"""Reads prices and other numbers as sites print them, exactly. What could be read in two ways is not read."""

import math
import re
import unicodedata
from decimal import Decimal

_LONGEST = 300
_CODES = (
    "USD EUR GBP CNY RMB JPY CHF CAD AUD NZD HKD TWD SGD KRW INR RUB BRL MXN SEK NOK DKK PLN CZK HUF TRY ZAR AED THB"
)
CURRENCY = rf"[$€£¥₩₹₽₺₫฿₴₪₱]|(?<![A-Za-z])(?:{_CODES.replace(' ', '|')}|[Kk]r|zł|Kč|Ft|Rs|Fr|Rp)(?![A-Za-z])\.?"
_CURRENCY_BEFORE = re.compile(rf"(?:{CURRENCY}) ?-?$")
_CURRENCY_AFTER = re.compile(rf" ?(?:{CURRENCY}|[美欧港日]?[元円块圆])")
# A hyphen after a word or a number joins them, as in `X-100` and `10-20`. One with a space on each side is a dash.
_MINUS = re.compile(rf"(?<![A-Za-z\d])-(?:[A-Z]{{0,2}}(?:{CURRENCY}) ?)?$|(?:{CURRENCY}) ?-$|^- (?:{CURRENCY})? ?$")
_SCALES = {
    "千": 3,
    "万": 4,
    "萬": 4,
    "百万": 6,
    "千万": 7,
    "亿": 8,
    "億": 8,
    "万亿": 12,
    "k": 3,
    "K": 3,
    "M": 6,
    "B": 9,
}
_SCALES |= {"thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    r"""(?P<digits>(?:\d{1,3}(?:[ ']\d{3}(?!\d))+|\d+|(?<![\w.,])(?=[.,]\d))(?:[.,]\d+)*)
    (?:[eE](?P<exponent>[-+]?\d\d?)(?!\w))?
    (?:\ ?(?P<word>万亿|[百千]万|[万萬亿億]|千(?![克米瓦卡])|(?i:thousand|[mb]illion|trillion|bn)\b)
      |(?P<letter>[kKMB])(?![A-Za-z\d]))?""",
    re.VERBOSE,
)
_SAME = str.maketrans("−–‒’ʼ‘", "---'''")
# 3万5 and 3万5千 are 3.5万, 1万2000 is 1.2万, and 9块9 is 9.9块.
_IN_TWO_PARTS = re.compile(r"(?<![\d.,])(\d+)([万萬]|块(?=\d\b))(\d{4}|\d)(?!\d)千?")
_RAISED_CENTS = re.compile(r"(?<=\d)[⁰¹²³⁴-⁹]{2}")


def parse_number(value: object, mark: str | None = None) -> Decimal | None:
    """Read a number, or return None. `mark` is the decimal mark, if it is known.

    Of several numbers in a text, it takes the one beside a currency.
    """
    if type(value) in (int, float, Decimal):
        return Decimal(str(value)) if isinstance(value, int) or math.isfinite(value) else None  # type: ignore[arg-type]
    if not isinstance(value, str) or len(value) > _LONGEST:
        return None
    text = _plain(value)
    amounts = {_amount(found, text, mark) for found in _candidates(text)}
    return amounts.pop() if len(amounts) == 1 else None


def decimal_mark(value: object) -> str | None:
    """Return the decimal mark that a text shows beyond doubt. `1.299,50` and `1.234.567` show a comma."""
    if not isinstance(value, str) or len(value) > _LONGEST or len(found := _candidates(_plain(value))) != 1:
        return None
    digits = found[0]["digits"]
    fitting = [mark for mark in ".," if _unscaled(digits, mark) is not None]
    return fitting[0] if len(fitting) == 1 else None


def to_json_number(number: Decimal) -> int | float | str:
    """Return a number in a form that JSON prints exactly. One with more digits than a float holds stays text."""
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else f"{number:f}"


def _plain(text: str) -> str:
    text = re.sub("[²³]", "", _RAISED_CENTS.sub(lambda cents: "." + unicodedata.normalize("NFKC", cents[0]), text))
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_SAME).split())
    return _IN_TWO_PARTS.sub(lambda found: f"{found[1]}.{found[3]}{found[2]}", text)


def _candidates(text: str) -> list[re.Match[str]]:
    found = list(_NUMBER.finditer(text))
    if len(found) > 1 and re.fullmatch(" ?[-~至到] ?", text[found[0].end() : found[1].start()]):
        return found  # A range, whose currency stands beside one end only.
    after_currency = [each for each in found if _CURRENCY_BEFORE.search(text[: each.start()])]
    before_currency = [each for each in found if _CURRENCY_AFTER.match(text, each.end())]
    # In `2 $349` and `349 € 2 left`, the sign belongs to the number that it touches, or else the one that it follows.
    touching = [each for each in after_currency if text[each.start() - 1] != " "]
    return touching or before_currency or after_currency or found


def _amount(found: re.Match[str], text: str, mark: str | None) -> Decimal | None:
    digits, before, after = found["digits"], text[: found.start()], text[found.end() :]
    if mark:
        number = _unscaled(digits, mark)
    else:
        # `1,299` and `3.350` fit both marks. They are read the English way, except in euros, which have two decimals.
        in_euros = bool(re.search("€|EUR", text)) and "." in digits and not (found["word"] or found["letter"])
        readings = (_unscaled(digits, each) for each in (",." if in_euros else ".,"))
        number = next((each for each in readings if each is not None), None)
    if number is None:
        return None
    scale = _SCALES.get((found["word"] or "").lower() or found["letter"] or "", 0)
    number = Decimal(f"{number:f}e{scale + int(found['exponent'] or 0)}")
    is_in_brackets = re.fullmatch(rf"(?:{CURRENCY}) ?\(|\( ?(?:{CURRENCY}) ?", before) and after == ")"
    return number.copy_negate() if number and (_MINUS.search(before) or is_in_brackets) else number


def _unscaled(digits: str, mark: str) -> Decimal | None:
    whole, _, fraction = digits.partition(mark)
    groups = re.split("[., ']", whole)
    # Groups of three, or of two before the last as in India.
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}(?:(?:[., ']\d{3})+|(?:,\d\d)+,\d{3})", whole)
    if (len(groups) > 1 and not is_grouped) or (fraction and not fraction.isdigit()):
        return None
    return Decimal(f"{''.join(groups) or 0}.{fraction or 0}")
