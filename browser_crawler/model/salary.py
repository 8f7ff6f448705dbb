"""Salaries as boards print them. What can't be read for certain keeps its text and gets no numbers."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_LONGEST = 200
_NUMBER = r"\d{1,3}(?:,\d\d)*(?:[,.' ]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d{1,9}(?:[.,]\d\d?)?(?!\d)"
_SIZES = {
    **dict.fromkeys(("k", "千"), 1000),
    **dict.fromkeys(("w", "万", "萬"), 10_000),
    **dict.fromkeys(("lakhs", "lakh", "lpa"), 100_000),
    **dict.fromkeys(("million", "mn", "m", "百万"), 1_000_000),
}
_SIZE = rf"(?:{'|'.join(_SIZES)})(?!(?<=[a-z])[a-z]|/[fw]/)"  # `m/f/d` follows many a German job's pay.
_CURRENCIES = {
    "HKD": r"hk\$|hkd|港[币元]",
    "TWD": r"nt\$|twd|台币",
    "CAD": r"\bca?\$|\bcad\b",
    "AUD": r"\bau?\$|\baud\b",
    "SGD": r"\bsg?\$|\bsgd\b",
    "JPY": r"jpy|日元|円",
    "USD": r"\$|usd|美[元金]",
    "EUR": r"€|\beur(?:os?)?\b|欧元",
    "GBP": r"£|gbp|英镑",
    "INR": r"₹|\binr\b|lpa\b|lakh",
    "CNY": r"¥|cny|rmb|元",
}
_OTHER_CODES = (
    "chf|sek|nok|dkk|pln|czk|huf|ron|uah|try|ils|aed|sar|zar|ngn|egp|brl|mxn|ars|cop|clp|nzd|krw|myr|thb|vnd|idr|php"
)
_MONEY = "|".join(_CURRENCIES.values())
_UNITS = {  # In Chinese, in English, and the English adjective.
    "hour": ("小?[时時]", "hours?|hrs?|h", "hourly(?: pay)?"),
    "day": ("[天日]", "day|diem|d", "daily"),
    "week": ("[周週]|星期", "week|wk|w", "weekly"),
    "month": ("个?月", "(?:calendar )?month|mth|mon?|c?m", "monthly"),
    "year": ("年", "year|yr|y|annum|a", "yearly|annual(?:ly|i[sz]ed)?"),
}
_SLASHED = "|".join(f"{chinese}|{english}" for chinese, english, _ in _UNITS.values())
_RANGE = re.compile(
    rf"(?<![\d.])(?<!\d,)(?P<low>{_NUMBER}) ?(?P<low_size>{_SIZE})?"
    rf"(?: ?(?:{_MONEY})?(?: ?/ ?(?:{_SLASHED}))? ?(?:[-~–—−至到]|to) ?(?:us)?(?:{_MONEY})? ?"
    rf"(?P<high>{_NUMBER}) ?(?P<high_size>{_SIZE})?)?"
)
_MONTHS = re.compile(r"[·*x×/ ]?(?<!\d)(1\d|2[0-4]) ?薪")
# A period counts only if nothing but these stands between it and the amount.
_ABOUT_PAY = (
    r"salary|base|basic|gross|net|rate|wage|ote|ctc|package|compensation|income|range|total"
    r"|税[前后]|人民币|块|左右|以[上下内]|[起及或]"
)
_TO_PERIOD = rf"^(?:{_MONEY}|{_ABOUT_PAY}|chf|\+(?= ?(?:/|per |an? ))|[ (,])*+"
_TO_AMOUNT = (
    rf"(?:{_MONEY}|{_ABOUT_PAY}|pay|of|is|from|up to|at least|around|between|us|chf"
    r"|工资|薪[资酬水]?|收入|综合|范围|待遇|[可高]达|最[高低]|不低于|保底|[约为总包]|[ ():~])*+$"
)
# `annual` and 每年 belong to the next word if there is one, as in `annual bonus` and 每年调薪.
_ALONE = (
    rf"(?= ?(?:$|[^\w :]|(?:{_ABOUT_PAY}|plus|and|with|depending|doe|before|after|pro|in|for|based)\b)"
    r"|[包加含另起以左税])"
)
_ALONE_IN_CHINESE = rf"(?:{_ALONE}|(?= [^\d]))"
_PERIOD_AFTER = {
    period: re.compile(
        rf"{_TO_PERIOD}(?:(?:/ ?|per[ -]|an? |each |p[./]? ?)(?:{english})(?![a-z])|/? ?(?:{adjective}){_ALONE}"
        rf"|/ ?每?(?:{chinese})(?![末终底假休])|(?:[每一](?:{chinese})|(?:{chinese})薪){_ALONE_IN_CHINESE})"
    )
    for period, (chinese, english, adjective) in _UNITS.items()
}
_PERIOD_BEFORE = {
    period: re.compile(
        rf"(?:\b(?:{adjective}|{period} rate|per {period})|[每一](?:{chinese})"
        rf"|(?:{chinese})(?:薪|均|入|收入|工资|总?包)){_TO_AMOUNT}"
    )
    for period, (chinese, _, adjective) in _UNITS.items()
}
# In a month: 21.75 working days, as Chinese labour rules count them, of eight hours.
_PER_MONTH = {"hour": 174, "day": 21.75, "week": 52 / 12, "month": 1, "year": 1 / 12}
_NOT_PAY = re.compile(r"^ ?(?:%|年(?![薪终底假包])|[届个天号点岁险休次]|日发|小时|人(?!民)|years?\b|days?\b|hours?\b)")
_EXTRA = (
    r"bonus|sign(?:ing|[- ]on)|allowance|stipend|relocation|equity|stock|budget|补贴|补助|津贴|[餐房饭车]补|奖金?|提成"
)
_BOTH = re.compile(r"(?:base|salary) (?:\+|and|plus|including) \D*$")  # As in `Base + bonus: $120k`.
_UNIT = r"^ ?元? ?(?:/ ?[\u4e00-\u9fff]{1,2}?)? ?[及或]?"  # What may stand between an amount and 以上 or 以下.
_SIGN = rf"us\$|{_MONEY}|人民币|{'|'.join(_CURRENCIES).lower()}|{_OTHER_CODES}"
_MIN_SALARY = re.compile(
    "(?:" + "|".join(f"(?P<{period}_first>(?:{names[0]})薪 ?)" for period, names in _UNITS.items()) + ")?"
    rf"(?P<before>{_SIGN})? ?(?P<amount>{_NUMBER}) ?(?P<size>{'|'.join(_SIZES)})?\+? ?(?P<after>{_SIGN})?"
    r"(?: ?(?:/ ?|per |an? |每| )(?:"
    + "|".join(f"(?P<{period}>{'|'.join(names)})" for period, names in _UNITS.items())
    + rf"))?(?: (?P<last>{_SIGN}))?"
)


def parse_salary(text: str, usual_currency: str | None = None) -> dict[str, Any]:
    """Reads a salary into `salary`, and those of `salary_min`, `_max`, `_period`, `_months` and `_currency` that it
    gives.
    """
    # Some boards print digits in a private font. What they stand for is unknown, and the text is unreadable.
    if not text or re.search("[\ue000-\uf8ff]", text):
        return {}
    spelled = " ".join(unicodedata.normalize("NFKC", text[:_LONGEST]).lower().split())
    months = _MONTHS.search(spelled)
    spelled = _MONTHS.sub(" ", spelled)
    spelled = re.sub(r"(?<![\d.])(\d+)万(\d)千?(?=$|[-~至到元/ ])", r"\1.\2万", spelled)
    spelled = re.sub(r"(between \S+) and ", r"\1-", spelled)
    code = re.match(r"[A-Z]{3}(?= (?:up to )?\d)", text)
    found = next((each for each in _RANGE.finditer(spelled) if _is_pay(each, has_code=bool(code))), None)
    if not found:
        return {"salary": text}
    low, high = _amounts(found)
    if not 0 < high >= low:
        return {"salary": text}
    before, after = _around(found)
    beside = before[-5:] + found[0] + re.split("[+,(]", after)[0][:4]
    currency = _currency(beside) or _currency(spelled) or (code and code[0])
    currency = currency or usual_currency or ("CNY" if re.search("[千万薪]", text) else None)
    is_one = not found["high"]
    or_more = rf"{_UNIT}(?:以上|起|(?<! )\+| ?\+ ?(?:$|/|per ))"
    at_least = is_one and (re.search("from|at least|不低于", before) or re.match(or_more, after))
    at_most = is_one and (re.search("up to|最高", before) or re.match(rf"{_UNIT}以[下内]", after))
    parts = {
        "salary": text,
        "salary_min": None if at_most else low,
        "salary_max": None if at_least else high,
        "salary_period": _named_period(found) or _usual_period(found, currency, has_months=bool(months)),
        "salary_months": months and int(months[1]),
        "salary_currency": currency,
    }
    return {name: value for name, value in parts.items() if value is not None}


def monthly_range(job: Mapping[str, Any]) -> tuple[float, float] | None:
    """Returns what a job pays in an ordinary month, at least and at most. Bonus months are left out."""
    ends = [job[name] for name in ("salary_min", "salary_max") if name in job]
    factor = _PER_MONTH.get(job.get("salary_period", ""))
    return (ends[0] * factor, ends[-1] * factor) if ends and factor else None


@dataclass(frozen=True)
class MinSalary:
    """The pay that a user asks for."""

    amount: float
    period: str = "month"
    currency: str | None = None
    is_guess: bool = False  # The user named no currency, so a job that names none is compared too.

    @classmethod
    def parse(cls, text: str) -> "MinSalary":
        """Reads `20k`, `150k/year`, `$150k` or `CHF 9000 per month`. Raises ValueError for anything else."""
        spelled = " ".join(unicodedata.normalize("NFKC", text[:_LONGEST]).lower().split())
        found = _MIN_SALARY.fullmatch(spelled)
        if not found or (found["before"] and found["after"]):
            raise ValueError('should be an amount such as 20k, "150k/year" or "150k USD/year"')
        amount = _number(found["amount"], size := _SIZES.get(found["size"])) * (size or 1)
        sign = found["before"] or found["after"] or found["last"]
        currency = (_currency(sign) or sign.upper()) if sign else "CNY" if found["size"] in ("万", "千") else None
        named = (period for period in _UNITS if found[period] or found[f"{period}_first"])
        usual = parse_salary(f"{amount:.0f}", currency).get("salary_period") if currency else None
        return cls(amount, next(named, usual or "month"), currency)

    @property
    def monthly(self) -> float:
        return self.amount * _PER_MONTH[self.period] - 0.001  # Less what dividing by twelve may round away.

    def is_reached(self, job: Mapping[str, Any]) -> bool:
        """Tells whether the top of a job's range reaches this pay. Pay in another currency never does."""
        pay = monthly_range(job)
        is_comparable = job.get("salary_currency", self.currency if self.is_guess else None) == self.currency
        return bool(pay and is_comparable and pay[1] >= self.monthly)


def _around(found: re.Match[str]) -> tuple[str, str]:
    return found.string[: found.start()], found.string[found.start() + len(found[0].rstrip()) :]


def _is_pay(found: re.Match[str], *, has_code: bool) -> bool:
    """Tells whether a number is the pay itself, and not a count, a year, a pension plan or something paid on top."""
    before, after = _around(found)
    sign = re.search(rf"(?:{_MONEY}) ?$", before) or re.match(rf" ?(?:{_MONEY})", after) or _currency(found[0])
    is_money = bool(sign) or (has_code and not re.search(r"\d", before))
    if _NOT_PAY.match(after) or (not is_money and re.fullmatch(r"401 ?k ?", found[0])):
        return False
    if re.search(rf"(?:{_EXTRA})(?: of| up to|:| |每[月天年]|最高|{_MONEY})*$", before) and not _BOTH.match(before):
        return False
    # `15k 奖金另算` names the pay and goes on, while `+ 5k 奖金` and `$5k bonus` name an extra.
    is_added = re.search(rf"(?:\+|plus|加) ?(?:up to )?(?:{_MONEY})? ?$", before)
    extra = re.match(rf" ?元? ?(?:annual |monthly |in )?({_EXTRA})(?! eligible| included)", after)
    if extra and (is_added or (extra[1].isascii() and not found["high"])):
        return False
    is_year = re.fullmatch(r"20[23]\d ?", found[0])
    return bool(is_money or _named_period(found) or (_amounts(found)[1] >= 1000 and not is_year))


def _currency(text: str) -> str | None:
    return next((code for code, signs in _CURRENCIES.items() if re.search(signs, text)), None)


def _amounts(found: re.Match[str]) -> tuple[float, float]:
    low_size, high_size = _SIZES.get(found["low_size"]), _SIZES.get(found["high_size"])
    low = _number(found["low"], low_size)
    high = _number(found["high"], high_size) if found["high"] else low
    # In `15-30k` one unit serves both ends; in `8000-1.2万` and `8k-12000` it doesn't.
    low *= low_size or (high_size if high_size and (low <= high or low < 500) else 1)
    high *= high_size or (low_size if low_size and high < low else 1)
    return _tidy(low), _tidy(high)


def _number(spelled: str, size: int | None) -> float:
    if size and re.fullmatch(r"\d+\.\d{3}", spelled):  # `1.125M`, where `1.125` alone would be a thousand.
        return float(spelled)
    whole, fraction = re.fullmatch(r"(.*?)(?:[.,](\d\d?))?", spelled).groups()  # type: ignore[union-attr]
    return float(f"{re.sub(r'[^0-9]', '', whole) or 0}.{fraction or 0}")


def _tidy(amount: float) -> float:
    rounded = round(amount, 2)
    return int(rounded) if rounded.is_integer() else rounded


def _named_period(found: re.Match[str]) -> str | None:
    """Returns the period that qualifies this amount.

    One elsewhere in the text is about a bonus, a raise or days off.
    """
    before, after = _around(found)
    for patterns, text in ((_PERIOD_AFTER, after), (_PERIOD_BEFORE, before)):
        if period := next((period for period, pattern in patterns.items() if pattern.search(text)), None):
            return period
    if "lpa" in found[0]:
        return "year"
    # 日结 says when the pay is handed over, so only a small amount is a day's.
    return "day" if "日结" in found.string and 50 <= _amounts(found)[1] < 1000 else None


def _usual_period(found: re.Match[str], currency: str | None, *, has_months: bool) -> str | None:
    """Guesses the period of an amount that names none.

    Chinese boards quote a month, unless the amount is too large for one. Elsewhere a large sum is a year's.
    """
    low, high = _amounts(found)
    size = _SIZES.get(found["high_size"] or found["low_size"])
    if currency == "CNY" or (currency is None and size):
        if size == 1000:  # They count months in k well past 100k.
            return "year" if low >= (200_000 if currency else 100_000) else "month"
        if low >= 100_000 or (high > 100_000 and not has_months):
            return "year"
        return "month" if low >= 1000 or size or has_months else None
    if has_months:
        return "month"
    return "year" if currency in ("USD", "EUR", "GBP", "CAD", "AUD") and low >= 20_000 else None
