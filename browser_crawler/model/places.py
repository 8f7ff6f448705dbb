"""Finds the cities in a place as a board spells it. places.toml holds the names that are known."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from browser_crawler.text import HAN


@dataclass(frozen=True)
class City:
    """A city. All its spellings give equal objects."""

    key: str
    english: str = field(compare=False)
    chinese: str = field(compare=False)
    country: str | None = field(default=None, compare=False)  # None for a city that places.toml lacks.

    @property
    def name(self) -> str:
        return self.chinese if self.country == "CN" else self.english


def _key(name: str) -> str:
    """Drops case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def _entries(text: str) -> list[list[str]]:
    return [entry.strip().split("|") for entry in text.split(";")]


_NAMES = tomllib.loads(Path(__file__).with_name("places.toml").read_text("utf-8"))
_CITIES = {
    _key(name): City(_key(names[0]), names[0], names[1], country)
    for country, text in _NAMES["cities"].items()
    for names in _entries(text)
    for name in names
}
_COUNTRIES = {_key(name): code for code, text in _NAMES["countries"].items() for name in (code, *text.split("|"))}
_STATES = {_key(name): names[0] for text in _NAMES["states"].values() for names in _entries(text) for name in names}
_NO_CITIES = {_key(name) for [name] in _entries(_NAMES["no_cities"])}
_SHARED_NAMES = {_key(name) for [name] in _entries(_NAMES["shared_names"])}


def _regions() -> dict[str, set[str]]:
    """Returns the countries that each country, state or province may stand for: `CA` is in two."""
    regions = defaultdict(set, {name: {code} for name, code in _COUNTRIES.items()})
    for country, text in (*_NAMES["states"].items(), ("CN", _NAMES["provinces"])):
        for names in _entries(text):
            for name in names:
                regions[_key(name)].add(country)
    return dict(regions)


def _any_chinese(names: list[str]) -> str:
    return "|".join(sorted(filter(HAN.match, names), key=len, reverse=True))


_REGIONS = _regions()
_CHINESE_REGION = re.compile(
    r"(?:(?!吉林[-·]\w{2}区)"  # 吉林 is also a city.
    rf"(?:{_any_chinese([*_REGIONS])})(?![市城])(?:省|(?:壮族|回族|维吾尔)?自治区)?[-· ]*)*"
)
_CHINESE_CITY = re.compile(rf"(?:{_any_chinese([*_CITIES])})(?![路街区县])|\w{{2,}}?(?=市|自治州|地区)|\w+")
_BETWEEN_PLACES = re.compile(r"[;|/、•\n&]| (?:or|and) |[或及]")
_BETWEEN_PARTS = re.compile(
    r"[,:()\[\]【】>·–—]| -|- |(?<=[^\x00-\u2e7f])[- ]|[- ](?=[^\x00-\u2e7f])|(?<=\b[A-Z]{2})-|(?<=\b[A-Z]{3})-"
    r"|(?i:-?\b(?:remote|hybrid|on-?site)\b(?: in\b|-)?)"
)
_AROUND_NAME = re.compile(
    r"^greater |\b(?:(?:metro(?:politan)? )?area|office|hq|shi|province|sheng|\d+ (?:more|locations?))$|\b\d{4,6}\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def cities_in(place: str) -> tuple[City, ...]:
    """Returns the cities that a text names. A country, a province or "Remote" is none."""
    places = _BETWEEN_PLACES.split(unicodedata.normalize("NFKC", place))
    cities = dict.fromkeys(city for each in places for city in _cities_of_one(each))
    # In 北京/朝阳区, the second name is a district.
    return tuple(city for number, city in enumerate(cities) if not (number and city.key.endswith("区")))


def areas_in(place: str) -> set[str]:
    """Returns a key for each part of a place, such as its district, city and country."""
    keys = (_key(part) for each in _BETWEEN_PLACES.split(place) for part in _parts(each))
    return {_COUNTRIES.get(key) or _STATES.get(key) or key for key in keys}


def is_within(place: str, wanted: str) -> bool:
    """Tells whether a place is in the city that a user named, or names the district or country that they did."""
    cities = cities_in(wanted)
    if not set(cities).isdisjoint(cities_in(place)):
        return True
    if any(city.country for city in cities):  # 上海南京路 is not in 南京.
        return False
    if areas := areas_in(wanted):
        return areas <= areas_in(place) or (bool(HAN.match(wanted)) and wanted in place)
    return wanted.casefold() in place.casefold()


def without_province(place: str) -> str:
    """Removes the country and province from the start of a Chinese place, unless they are all that it names."""
    return _CHINESE_REGION.sub("", place, count=1) or place


def without_city(name: str) -> str:
    """Removes a known city from the start of a Chinese name."""
    found = _CHINESE_CITY.match(name)
    return name[found.end() :].removeprefix("市") if found and found[0] in _CITIES else name


def _parts(place: str) -> list[str]:
    parts = _BETWEEN_PARTS.split(unicodedata.normalize("NFKC", place))
    return [name for part in parts if _key(name := _AROUND_NAME.sub("", part.strip()).strip())]


def _cities_of_one(place: str) -> list[City]:
    known: list[City] = []
    unknown: list[str] = []
    regions: list[str] = []
    for part in _parts(place):
        name = _name_in(part, is_first=not known)
        key = _key(name)
        # New York is the state in "Buffalo, New York", and a city in "Boston, New York".
        if key in _CITIES and not (key in _STATES and unknown):
            known.append(_CITIES[key])
        elif key in _REGIONS and not part.endswith("市"):
            regions.append(key)
        elif key and key not in _NO_CITIES and not re.fullmatch("[A-Z]{2}", name):
            unknown.append(name)
    if len(set(known)) == 1 and regions and not any(known[0].country in _REGIONS[each] for each in regions):
        # "London, Ontario" is another city. But the two letters in "Munich, BY" may be a state that we don't know.
        is_code = all(len(each) == 2 for each in regions)
        if not is_code or (known[0].country not in ("CN", "IN") and any(each in _STATES for each in regions)):
            return [_unknown(known[0].english, regions)]
    if known or not unknown:
        return known
    return [_unknown(unknown[0], regions if _key(unknown[0]) in _SHARED_NAMES else [])]


def _name_in(part: str, *, is_first: bool) -> str:
    """Returns the name in one part of a place, without a province before it or a district after it."""
    if not HAN.match(part):
        return part if _key(part) in _CITIES else _city_among_words(part)
    if not is_first:  # 中山公园 after 上海 is no second city.
        return part.removesuffix("市")
    found = _CHINESE_CITY.match(_CHINESE_REGION.sub("", part, count=1))
    return found[0] if found and len(found[0]) > 1 else ""


def _city_among_words(part: str) -> str:
    """Returns the city of "Austin TX", "Guangdong-Shenzhen" or "Shanghai Pudong", and any other text as it is."""
    words = re.split("[ -]", part)
    words = words[1:] if len(words) > 1 and _REGIONS.get(_key(words[0])) == {"CN"} else words
    if (city := _CITIES.get(_key(words[0]))) and city.country == "CN" and _key(words[-1]) not in ("road", "street"):
        return words[0]
    name = " ".join(words[:-1])
    return name if _key(name) in _CITIES and _key(words[-1]) in {*_REGIONS, "city"} else part


def _unknown(name: str, regions: list[str]) -> City:
    codes = [_STATES[each] for each in regions if each in _STATES] or [_COUNTRIES.get(each, "") for each in regions]
    name = f"{name}, {codes[0]}" if codes and codes[0] else name
    return City(_key(name), name, name)
