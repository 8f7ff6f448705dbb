"""The times in feeds, which are often written in the server's language and zone."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from browser_crawler.clock import iso
from browser_crawler.pipeline.dates import ZONE_HOURS, is_far_ahead, parse_date

# How the months' names start in English, French, German, Spanish, Italian, Portuguese, Dutch, the Nordic languages,
# Polish, Turkish, Russian, Chinese and Korean.
_MONTHS = {
    "jan": "jan jän ene gen sty oca янв 一月 1月 1월",
    "feb": "feb fév fev lut şub фев 二月 2月 2월",
    "mar": "mar mär mrz mrt maa мар 三月 3月 3월",
    "apr": "apr avr abr kwi nis апр 四月 4月 4월",
    "may": "may mai mag mei maj мая май 五月 5月 5월",
    "jun": "jun juin giu cze haz июн 六月 6月 6월",
    "jul": "jul juil lug lip tem июл 七月 7月 7월",
    "aug": "aug aoû aou ago sie ağu авг 八月 8月 8월",
    "sep": "sep set wrz eyl сен 九月 9月 9월",
    "oct": "oct okt ott out paź eki окт 十月 10月 10월",
    "nov": "nov lis kas ноя 十一月 11月 11월",
    "dec": "dec déc dez dic des gru ara дек 十二月 12月 12월",
}
_DAY_MONTH_YEAR = re.compile(r"(?<![\d:])(\d\d?)\.? (?:de )?(\d{0,2}[^\W\d]+)\.?,? (?:de )?(\d{4}|\d\d)(?![\d:])")
_DAY_NAME = re.compile(r"^[^\W\d]+\.?, (?=\d{4}-)")
_ZONE_NAME = re.compile(r"(?<=:\d\d) ([A-Z]{2,5}|[A-Z][a-z]+/[\w/]+)(?=$| \d{4}$)")
CHINA = timezone(timedelta(hours=8))
_AMERICAN = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
# The names that several countries use: here as Chicago and India do.
USUAL_ZONES: Mapping[str, tzinfo] = {"CST": timezone(timedelta(hours=-6)), "IST": timezone(timedelta(hours=5.5))}


def zones_meant(language: str, host: str, source_zone: str | None, now: datetime) -> dict[str, tzinfo]:
    """Returns what a feed means by `CST` and `IST`, going by its language, its host and the source's `timezone`."""
    zones = dict(USUAL_ZONES)
    marks = {*re.split("[-_]", language), "." + host.rpartition(".")[2]}
    if "zh" in marks:
        zones["CST"] = CHINA
    if marks & {"he", "iw", "il", ".il"}:
        zones["IST"] = timezone(timedelta(hours=2))
    elif marks & {"ga", "ie", ".ie"}:
        zones["IST"] = timezone(timedelta(hours=1))
    for month in (1, 7) if source_zone else ():
        moment = now.replace(month=month, day=1).astimezone(ZoneInfo(source_zone or "UTC"))
        if (name := moment.tzname()) in zones:
            zones[name] = timezone(moment.utcoffset() or timedelta())
    return zones


def feed_time(text: str, now: datetime, zones: Mapping[str, tzinfo]) -> str | None:
    """Returns a feed's time as ISO 8601 if it names its zone, or else as text to be read in the source's zone.

    Returns None if it is no date.
    """
    text = " ".join(text.split())[:200]
    text = _DAY_NAME.sub("", text)
    if found := _DAY_MONTH_YEAR.search(text):
        name = found[2].lower()
        if month := next((month for month, starts in _MONTHS.items() if name.startswith(tuple(starts.split()))), None):
            text = f"{found[1]} {month} {found[3]}{text[found.end() :]}"
    zone: tzinfo | None = None
    if (found := _ZONE_NAME.search(text)) and found[1].lower() not in (*ZONE_HOURS, "am", "pm"):
        text, zone = text.replace(found[0], ""), zones.get(found[1])
        with suppress(KeyError, ValueError, OSError):
            zone = zone or ZoneInfo(_AMERICAN.get(found[1], found[1]))
    moment = parse_date(text, now, zone or UTC)
    if moment is None:
        return text or None
    if is_far_ahead(moment, now):
        return None
    return iso(moment) if zone or moment == parse_date(text, now, CHINA) else text
