"""Reads pay that a board gives as numbers: objects with `min`, `max`, `currency` and `period`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from browser_crawler.model.salary import parse_salary

_PERIODS = {"hour": "hour", "day": r"\bday|daily", "week": "week", "month": "month", "year": r"year|annu"}
# Such as `bi-week-salary` or `6 MONTH`. A job's pay has none of these periods, so it is given none.
_OTHER_PERIOD = re.compile(r"\b(?:bi|semi|[2-9]|\d\d)[- _]?(?:week|month)|one[- _]?time", re.IGNORECASE)
# Greenhouse has no field for the period. In these currencies, a pay range that ends between these amounts is an hour's.
_HOURLY_CURRENCIES, _HOURLY = ("USD", "CAD", "AUD", "NZD", "GBP", "EUR", "CHF"), (7, 150)
# These have no cents, so `min_cents` counts whole units. From these amounts on, it must be hundredths all the same.
_NO_CENTS = {"JPY": 10**8, "KRW": 10**9}


def read_pay_ranges(ranges: Sequence[Mapping[str, Any]], usual_currency: str | None) -> dict[str, Any]:
    """Returns the salary fields. Several ranges give their span, as far as they share the first one's units."""
    paid = [each for each in ranges if _amount(each, "min") or _amount(each, "max")]
    if not paid:
        return {}
    currency, period = _units(paid[0])
    alike = [each for each in paid if _units(each) == (currency, period)]
    low = min(filter(None, (_amount(each, "min") for each in alike)), default=None)
    high = max(filter(None, (_amount(each, "max") for each in alike)), default=None)
    ends = [f"{end:,.2f}".removesuffix(".00") for end in dict.fromkeys((low, high)) if end]
    amount = "-".join(ends) if low and high else f"{ends[0]}+" if low else f"up to {ends[0]}"
    currency = currency or usual_currency
    suffix = f"per {period}" if period in _PERIODS else period and f"({period})"
    text = " ".join(filter(None, [currency, amount, suffix]))
    if period is None:
        period = parse_salary(text, currency).get("salary_period")
    if period is None and currency in _HOURLY_CURRENCIES and _HOURLY[0] <= (high or low or 0) <= _HOURLY[1]:
        period = "hour"
    fields = {
        "salary": text,
        "salary_min": low,
        "salary_max": high,
        "salary_period": period if period in _PERIODS else None,
        "salary_currency": currency,
    }
    return {name: value for name, value in fields.items() if value}


def _units(pay: Mapping[str, Any]) -> tuple[str | None, str | None]:
    currency, said = str(pay.get("currency") or "").upper(), str(pay.get("period") or "").lower()
    named = (period for period, pattern in _PERIODS.items() if re.search(pattern, said))
    period = said[:60] if _OTHER_PERIOD.search(said) else next(named, None)
    return currency if re.fullmatch("[A-Z]{3}", currency) else None, period


def _amount(pay: Mapping[str, Any], end: str) -> float | None:
    amount = _number(pay.get(end))
    if amount is None and (cents := _number(pay.get(f"{end}_cents"))) is not None:
        top = _number(pay.get("max_cents")) or cents
        amount = cents if top < _NO_CENTS.get(_units(pay)[0] or "", 0) else cents / 100
    if amount is None:
        return None
    amount = round(amount, 2)
    return int(amount) if amount.is_integer() else amount


def _number(value: Any) -> float | None:
    return float(value) if re.fullmatch(r"[0-9]{1,15}(?:\.[0-9]+)?", str(value)) else None
