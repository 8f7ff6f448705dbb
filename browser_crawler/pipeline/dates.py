"""Dates as sites print them, in English and Chinese. What could be read in two ways is not read at all."""

import calendar
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

_LONGEST = 200
_FAR_AHEAD = timedelta(days=7)
_EARLIEST_EPOCH, _LATEST_EPOCH = 10**8, 2**32  # 1973 to 2106: a smaller number is a count, an id or "unknown".

_ISO = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.,]*(?:z|[+-][\d:]+)?|\d{8}t\d{4,6}(?:z|[+-]\d+)?")
# Hacker News prints a time in UTC with no zone, then the same in epoch seconds.
_EPOCH_AFTER_ISO = re.compile(r"^\d{4}-\d\d-\d\dt\S+ (?=\d{10}$)")
_LABEL = re.compile(
    r"^[\W_]*(?:(?:last )?(?:posted|published|updated|edited|submitted|created|modified|asked|active|launched)\b"
    r"|(?:最后|最近)?(?:发布|发表|更新|编辑|创建|回复|修改|刷新)(?:时间|日期|于)?)[: ]*(?:(?:on|at) )?"
    r"|^[•·|(\[ ]+|(?:发布|发表|更新|编辑|回复|刷新)$|[•·|)\] ]+$"
)

_SECONDS = {
    "s sec secs second seconds 秒 秒钟": 1,
    "m min mins minute minutes 分 分钟 分鐘": 60,
    "h hr hrs hour hours 小时 小時 钟头": 3600,
    "d day days 天 日": 86400,
    "w wk wks week weeks 周 週 星期 礼拜": 7 * 86400,
}
_MONTHS = {"mo mos month months 月": 1, "y yr yrs year years 年": 12}
_UNIT_SECONDS = {unit: size for units, size in _SECONDS.items() for unit in units.split()}
_UNIT_MONTHS = {unit: size for units, size in _MONTHS.items() for unit in units.split()}
_NUMBER_WORDS = {"a": 1, "an": 1, "半": 0.5, "half a": 0.5, "half an": 0.5, "两": 2, "兩": 2} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}
_DIGITS = "一二三四五六七八九"
_AMOUNT = rf"\d{{1,4}}(?:\.\d+)?|[{_DIGITS}]?十[{_DIGITS}]?|[{_DIGITS}半两兩]|(?:{'|'.join(_NUMBER_WORDS)})(?= )"
_UNIT = "|".join(sorted(_UNIT_SECONDS | _UNIT_MONTHS, key=len, reverse=True))
_SPAN = rf"({_AMOUNT}) ?[个個]? ?({_UNIT})(?![a-z])\.?"
_AGO = re.compile(
    rf"(?:(?:about|around|over|almost|less than) |大?约 ?)?"
    rf"(?P<spans>(?:{_SPAN},? ?(?:and )?){{1,4}})(?P<ago>ago|[以之]?前)?"
)
_NOW = re.compile(
    r"(?:just |right )?now|(?:a few |few )?(?:moments?|seconds) ago|a moment ago|刚刚|刚才|剛剛|几秒前|片刻之?前"
)

_DAYS_BACK = {"today": 0, "今天": 0, "今日": 0, "yesterday": 1, "昨天": 1, "昨日": 1, "前天": 2, "大前天": 3}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_WEEKDAY = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|day|sday|nesday|rsday|urday)?\b\.?|(?:星期|周)[一二三四五六日天]"
)
_ZONES = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "mdt", -5: "est cdt", -4: "edt ast", -3.5: "nst",
    -3: "adt brt art", -2.5: "ndt", 0: "z ut utc gmt wet", 1: "cet met mez bst west wat",
    2: "cest mest mesz eet sast cat", 3: "eest msk eat trt idt", 5: "pkt", 5.75: "npt", 7: "ict wib",
    8: "hkt sgt myt pht awst wita", 9: "jst kst wit", 9.5: "acst", 10: "aest", 10.5: "acdt", 11: "aedt", 12: "nzst",
    13: "nzdt",
}  # fmt: skip
ZONE_HOURS = {name: hours for hours, names in _ZONES.items() for name in names.split()}
_TIME = re.compile(
    rf"""(?:\bat\ |(?<=\d)t)?(?P<half>凌晨|早上|上午|中午|下午|傍晚|晚上)?\ ?
    (?<![\d:])(?P<hour>\d\d?)
    (?:[:点时](?P<minute>\d\d)(?:[:分](?:(?P<second>\d\d)(?:\.\d+|秒)?)?)?|[点时]|(?=\ ?[ap]m\b))
    (?:\ ?(?P<meridiem>[ap])\.?m\b\.?)?
    (?:\ ?(?P<zone>{"|".join(ZONE_HOURS)}|cst)\b)?
    (?:\ ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?(?!\d)(?:\ \(?[a-z]{{3}}[a-z\ ]*\)?$)?)?""",
    re.VERBOSE,
)
_DAY_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?:(?P<year>\d{4}|\d\d) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]?",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?(?: (?P<year>\d{4}))?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th)?[ -](?:of )?(?P<month>[a-z]{3,9})\.?(?:[ -](?P<year>\d{4}|\d\d))?",
    )
]
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_NO_YEAR = re.compile(r"(\d\d)-(\d\d)")


def parse_date(
    value: object, now: datetime, zone: tzinfo, day_first: bool | None = None, formats: Sequence[str] = ()
) -> datetime | None:
    """Reads a date as a moment in UTC. Returns None if it is unreadable or ambiguous.

    `zone` is for times that name none, and `day_first` for dates such as 01/02/2024. `formats`, as for `strptime`,
    are tried first.
    """
    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        return None
    with suppress(ValueError, OverflowError, OSError):
        text = " ".join(str(value).split())
        if len(text) > _LONGEST:
            return None
        moment = _by_format(text, formats, now.astimezone(zone))
        if moment := moment or _read(unicodedata.normalize("NFKC", text).lower(), now, zone, day_first):
            moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
            # Year 1 and the first moment of 1970 are how programs spell "no date".
            if moment.year >= 1900 and moment.timestamp() != 0:
                return moment
    return None


def is_far_ahead(moment: datetime, now: datetime) -> bool:
    """Tells whether it is too far in the future to be when something was published."""
    return moment - now > _FAR_AHEAD


def checked_format(form: str) -> str:
    """Checks a date format. Raises ValueError unless `strptime` can read a day with it."""
    sample = datetime(2024, 11, 25, tzinfo=UTC)
    with suppress(ValueError, re.error):
        # Code by code, since on Windows `strftime` may refuse Chinese text.
        written = re.sub("%.", lambda code: sample.strftime(code[0]), form)
        if (moment := _by_format(written, [form], sample)) and moment.date() == sample.date():
            return form
    raise ValueError('should give at least the day and the month in strftime codes, such as "%d/%m/%Y %H:%M"')


def _by_format(text: str, formats: Sequence[str], now: datetime) -> datetime | None:
    for form in formats:
        with suppress(ValueError):
            if re.search("%[YyGcx]", form):
                return datetime.strptime(text, form)  # noqa: DTZ007
            moment = datetime.strptime(f"{text} 2000", f"{form} %Y")  # noqa: DTZ007 (a leap year has every day)
            return datetime.combine(_latest(moment.month, moment.day, now.date()), moment.timetz())
    return None


def _read(text: str, now: datetime, zone: tzinfo, day_first: bool | None) -> datetime | None:
    text = _EPOCH_AFTER_ISO.sub("", text)
    if _ISO.fullmatch(text):
        return datetime.fromisoformat(text.upper())
    if re.fullmatch(r"\d+(?:\.\d+)?", text):
        return _from_number(text)
    text = _LABEL.sub("", text).strip()
    if _NOW.fullmatch(text):
        return now
    # `3h` is an age, but `3月5日` is the fifth of March.
    if (found := _AGO.fullmatch(text)) and (found["ago"] or text.isascii()):
        return _before(now.astimezone(UTC), found["spans"])
    return _from_calendar(text, now.astimezone(zone), day_first)


def _from_number(text: str) -> datetime | None:
    if len(text) in (8, 12, 14) and text.startswith(("19", "20")) and "." not in text:
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    for per_second in (1, 10**3, 10**6, 10**9):
        # In a finer unit, only from 2001: a number between the ranges fits no unit.
        if (_EARLIEST_EPOCH if per_second == 1 else 10**9) <= (seconds := float(text) / per_second) < _LATEST_EPOCH:
            return datetime.fromtimestamp(seconds, UTC)
    return None


def _before(moment: datetime, spans: str) -> datetime:
    for spelled, unit in re.findall(_SPAN, spans):
        amount = _amount(spelled)
        months, part = divmod(amount * _UNIT_MONTHS.get(unit, 0), 1)
        year, month = divmod(moment.year * 12 + moment.month - 1 - int(months), 12)
        moment = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
        moment -= timedelta(days=30 * part, seconds=amount * _UNIT_SECONDS.get(unit, 0))
    return moment


def _amount(spelled: str) -> float:
    if spelled in _NUMBER_WORDS:
        return _NUMBER_WORDS[spelled]
    if spelled[0].isdigit():
        return float(spelled)
    tens, ten, ones = spelled.rpartition("十")
    return (10 * (_DIGITS.index(tens) + 1) if ten else 0) + (_DIGITS.index(ones) + 1 if ones else 0)


def _from_calendar(text: str, now: datetime, day_first: bool | None) -> datetime | None:
    text, weekdays = _WEEKDAY.subn(" ", text)
    clock = _TIME.search(text)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    rest = " ".join(re.sub(r"[,·]|\( *\)| - +$", " ", rest).split())
    # A time alone is its latest occurrence, unless it is a span such as 09:00-12:00.
    if clock and not rest and not clock["sign"] and not weekdays:
        latest = datetime.combine(now.date(), _time_of(clock, now))
        return latest if latest <= now else latest - timedelta(days=1)
    if day_first is None and clock and clock["meridiem"] and "-" in rest:
        # 03-12-2014 06:13 PM is how American forum software prints a time.
        with suppress(ValueError):
            if day := _day_of(rest, now.date(), False):
                return datetime.combine(day, _time_of(clock, now))
    day = _day_of(rest, now.date(), day_first)
    return datetime.combine(day, _time_of(clock, now) if clock else time()) if day else None


def _time_of(clock: re.Match[str], now: datetime) -> time:
    hour, half = int(clock["hour"]), clock["half"]
    if half == "晚上" and not 5 <= hour % 12 <= 11:
        raise ValueError("this evening, or the small hours after it?")
    if clock["meridiem"] == "p" or half in ("下午", "傍晚", "晚上") or (half == "中午" and hour < 3):
        hour += 12 if hour < 12 else 0
    elif hour == 12 and (clock["meridiem"] or half == "凌晨"):
        hour = 0
    zone = now.tzinfo
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    elif clock["zone"] == "cst":
        # Chicago's in RFC 822, but it is also what a server in China calls its own time.
        zone = zone if now.tzname() == "CST" else timezone(timedelta(hours=-6))
    elif clock["zone"]:
        zone = timezone(timedelta(hours=ZONE_HOURS[clock["zone"]]))
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), tzinfo=zone)


def _day_of(text: str, today: date, day_first: bool | None) -> date | None:
    if text in _DAYS_BACK:
        return today - timedelta(days=_DAYS_BACK[text])
    if found := _YEAR_LAST.fullmatch(text):
        first, second = int(found[1]), int(found[2])
        if day_first is not None:
            return date(int(found[3]), *((second, first) if day_first else (first, second)))
        month, day = sorted((first, second))
        return date(int(found[3]), month, day) if day > 12 or day == month else None
    if found := _NO_YEAR.fullmatch(text):  # Month first is how Chinese sites print a day of this year.
        return _latest(int(found[2 if day_first else 1]), int(found[1 if day_first else 2]), today)
    found = next(filter(None, (form.fullmatch(text) for form in _DAY_FORMS)), None)
    if not found:
        return None
    month, day = _MONTH_NUMBERS.get(found["month"]) or int(found["month"]), int(found["day"])
    if year := found.groupdict().get("year"):
        return date(int(year) if len(year) == 4 else int(year) + (2000 if int(year) < 69 else 1900), month, day)
    return _latest(month, day, today)


def _latest(month: int, day: int, today: date) -> date:
    """Returns the latest such day, allowing that the site's zone may be a day ahead."""
    tomorrow = today + timedelta(days=1)
    return date(tomorrow.year - ((month, day) > (tomorrow.month, tomorrow.day)), month, day)
