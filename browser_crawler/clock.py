"""Time. Anything that depends on it takes a moment or a Clock as an argument; moments are aware and in UTC."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)\s*"


def utc_now() -> datetime:
    return datetime.now(UTC)


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse_duration(text: str) -> timedelta:
    """Read `90s`, `15m`, `1h30m` or `7d`. A bare number is refused, since its unit would be a guess."""
    spelled = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", spelled):
        raise ValueError(f'{text!r} is not a length of time; write it with a unit, such as "30s", "15m", "2h" or "7d"')
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, spelled))
    if not 0 < seconds <= 36500 * _UNITS["d"]:
        raise ValueError(f"{text!r} must be more than zero and at most 100 years")
    return timedelta(seconds=seconds)


def format_duration(length: timedelta) -> str:
    """Writes a duration in its two largest units, spelled as `parse_duration` reads them."""
    left, parts = round(length.total_seconds()), []
    for unit, size in _UNITS.items():
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts[:2]) or "0s"
