"""A job, in the same form for every board."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import Any, Protocol

from browser_crawler.model.pay_ranges import read_pay_ranges
from browser_crawler.model.places import City, cities_in, without_province
from browser_crawler.model.recruiters import without_people
from browser_crawler.model.salary import monthly_range, parse_salary
from browser_crawler.text import HAN

OPEN, CLOSED = "open", "closed"
SALARY_FIELDS = ("salary", "salary_min", "salary_max", "salary_period", "salary_months", "salary_currency")
COMPANY_FIELDS = ("company_id", "company_url", "company_industry", "company_size", "company_stage")
LATER_FIELDS = ("places", "remote", "department", "location")  # Those that 0.1.0 did not have.
FIELDS = (
    *("id", "title", "company", "city", "status", "url", *SALARY_FIELDS, "district", "address", "experience"),
    *("education", "employment", "tags", "published", "expires", *COMPANY_FIELDS, "masked", "description", "extra"),
    *LATER_FIELDS,
)
# When one of these changes in a list, the job is read again. Dates, counts and links change by themselves.
_WATCHED = (
    *("title", "company", "city", "district", "salary", "experience", "education", "employment"),
    *("places", "remote", "department"),
)
_LONGEST, _LONGEST_DESCRIPTION = 2000, 50_000
_MASKED = re.compile(
    r"某|[*＊]{2}|^(?:公司|企业)?(?:名称)?(?:保密|匿名)(?:公司|企业)?$|^知名.*(?:公司|企业)$"
    r"|^(?:an? |company )?(?:confidential|undisclosed|anonymous|stealth)(?: company| client| employer| start-?up)?$",
    re.IGNORECASE,
)
_REMOTE = re.compile(r"\bremote\b|telecommut|work from home|远程|居家办公|^(?:true|yes|1)$", re.IGNORECASE)
_NOT_REMOTE = re.compile(
    r"hybrid|on[- _]?site|in[- ]office|(?:no[nt]?|partial(?:ly)?)[- ]remote|混合|[不非]\w{0,2}远程", re.IGNORECASE
)
# As in "Engineer (Remote)", but not "Remote Sensing Engineer" or "产品经理（远程医疗）".
_TITLE_NOTE = re.compile(
    r"[-–,|(（\[【] ?(?:fully |100% |[可全纯])?(remote|远程)(?:办公)? ?(?=$|[-–,|)）\]】])", re.IGNORECASE
)
_BEFORE_DISTRICT = re.compile(" ?[-·] ?")
_SAYS_CLOSED = re.compile(r"closed|expired|filled|inactive|.*(?:已关闭|已下线|已过期|已暂停|停止招聘).*", re.IGNORECASE)


@dataclass(frozen=True)
class Job:
    source: str
    fields: dict[str, Any]  # Those of FIELDS that are known. A closed job's page may tell only `status`.

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def title(self) -> str:
        return str(self.fields["title"])

    @property
    def status(self) -> str:
        return str(self.fields["status"])

    @property
    def company(self) -> str | None:
        return self.fields.get("company")

    @property
    def city(self) -> str | None:
        return self.fields.get("city")

    @property
    def watched(self) -> dict[str, Any]:
        return {name: self.fields[name] for name in _WATCHED if name in self.fields}

    @property
    def masked(self) -> bool:
        return "masked" in self.fields

    @property
    def published(self) -> datetime | None:
        return datetime.fromisoformat(self.fields["published"]) if "published" in self.fields else None

    @property
    def file_name(self) -> str:
        return file_name(self.source, "job", self.id)

    @property
    def likeness(self) -> str:
        return name_key(f"{self.company}|{self.title}|{self.city}")

    @property
    def monthly_top(self) -> float | None:
        return pay[1] if (pay := monthly_range(self.fields)) else None

    @property
    def company_fields(self) -> dict[str, Any]:
        known = {name.removeprefix("company_"): self.fields[name] for name in COMPANY_FIELDS if name in self.fields}
        return {"name": self.company, **known, "masked": self.masked}

    def over(self, earlier: Mapping[str, Any]) -> "Job":
        """Returns the job with its missing fields taken from `earlier`.

        The parts of a salary, place or company name stay together.
        """
        groups = (SALARY_FIELDS, ("company", "masked"))
        dropped = {name for group in groups if group[0] in self.fields for name in group}
        dropped |= {"district", "location"} if self.city not in (None, earlier.get("city")) else set()
        dropped |= {"places"} if self.city and ("description" in self.fields or "district" in dropped) else set()
        merged = {name: value for name, value in earlier.items() if name not in dropped} | self.fields
        if earlier.get("remote") and not (self.city or "description" in self.fields):
            merged["remote"] = True  # It may come from the places, which only the job's page names.
        if "extra" in earlier and "extra" in self.fields:
            merged["extra"] = earlier["extra"] | self.fields["extra"]
        return replace(self, fields={name: merged[name] for name in FIELDS if name in merged})

    def to_json(self) -> dict[str, Any]:
        return {"source": self.source, **self.fields}


class Board(Protocol):
    """What a job takes from its source."""

    @property
    def name(self) -> str: ...

    @property
    def currency(self) -> str | None: ...


def job_of(source: Board, record: Mapping[str, Any]) -> Job:
    """Makes a job from a board's record. Everything about a recruiter is removed."""
    given = without_people(record)
    values: dict[str, Any] = {
        name: text
        for name in FIELDS
        if name not in (*SALARY_FIELDS[1:], "location")
        and (text := _text(given.get(name), _LONGEST_DESCRIPTION if name == "description" else _LONGEST))
    }
    values["status"] = CLOSED if says_closed(values.get("status")) else OPEN
    if "city" in values and HAN.match(values["city"]):
        split = _split_place(values["city"])
        values = split | values | {"city": split["city"]}
    named = given["places"] if isinstance(given.get("places"), list) else [given.get("city"), given.get("places")]
    places = list(dict.fromkeys(plain_city(text) for place in named if (text := _text(place, _LONGEST))))
    values = dict(zip(["city"], places, strict=False)) | values
    values["places"] = places if len(places) > 1 else None
    tags = given.get("tags")
    values["tags"] = [text for tag in (tags if isinstance(tags, list) else [tags]) if (text := _text(tag, _LONGEST))]
    values["masked"] = given.get("masked") not in (None, 0, "0", "false") or bool(
        _MASKED.search(values.get("company", ""))
    )
    # `location` is ours to fill. A board's own field of that name is an extra.
    values["extra"] = {name: value for name, value in given.items() if name not in FIELDS or name == "location"}
    in_chinese = HAN.search("".join(values.get(name, "") for name in ("city", "company", "salary")))
    currency, pay = source.currency or ("CNY" if in_chinese else None), given.get("salary")
    ranges = [each for each in (pay if isinstance(pay, list) else [pay]) if isinstance(each, Mapping)]
    values |= parse_salary(values.pop("salary", ""), currency) or read_pay_ranges(ranges, currency)
    values["remote"] = _is_remote(given.get("remote"), places)
    known = (name for name in FIELDS if values.get(name) or (name == "remote" and values[name] is False))
    return Job(source.name, {name: values[name] for name in known})


def _split_place(text: str) -> dict[str, str]:
    """Splits `广东-深圳-南山区` into city and district, and keeps the whole text as `location`."""
    city, *rest = _BEFORE_DISTRICT.split(text, maxsplit=1)
    while rest and not cities_in(city) and without_province(text) != text:
        city, *rest = _BEFORE_DISTRICT.split(rest[0], maxsplit=1)
    return {"city": plain_city(city), "district": "".join(rest), "location": "" if plain_city(city) == text else text}


def says_closed(status: Any) -> bool:
    return bool(_SAYS_CLOSED.fullmatch(_text(status, _LONGEST)))


def _is_remote(said: Any, places: list[str]) -> bool | None:
    """Goes by the board's own word, and then by the places. Returns None if neither tells."""
    if _NOT_REMOTE.search(str(said)):
        return False
    if any(_REMOTE.search(text) and not _NOT_REMOTE.search(text) for text in (str(said), *places)):
        return True
    return None if said is None else False


def file_name(board: str, kind: str, key: str) -> str:
    """Returns a record's stable id. It is safe on every file system, even one that ignores case."""
    plain = key if re.fullmatch(r"[a-z0-9]{1,32}|h-[0-9a-f]{24}", key) else f"h-{sha256(key.encode()).hexdigest()[:24]}"
    return f"{board}_{kind}_{plain}"


def places_of(fields: Mapping[str, Any]) -> list[str]:
    return list(fields.get("places") or filter(None, [fields.get("city")]))


def place_texts(fields: Mapping[str, Any]) -> list[str]:
    """Returns a job's places in full, as the board gave them."""
    joint = "-" if HAN.match(fields.get("city", "")) else ", "
    whole = fields.get("location") or joint.join(filter(None, [fields.get("city"), fields.get("district")]))
    return list(fields.get("places") or filter(None, [whole]))


def cities_of(fields: Mapping[str, Any]) -> list[City]:
    return list(dict.fromkeys(city for place in place_texts(fields) for city in cities_in(place)))


def is_remote(fields: Mapping[str, Any]) -> bool:
    """Goes by the field `remote`. A job that lacks it may say so in its places, or in a note in its title."""
    notes = _TITLE_NOTE.findall(fields["title"])
    return bool(fields.get("remote", _is_remote(None, [*place_texts(fields), *notes])))


def facts_of(fields: Mapping[str, Any]) -> list[str]:
    """Returns the company, the places and the pay, as far as they are known, to show under a job's title."""
    return list(filter(None, [fields.get("company"), "; ".join(place_texts(fields)), fields.get("salary")]))


def plain_city(city: str) -> str:
    return city.removesuffix("市") if len(city) > 2 else city


def plain_name(name: str) -> str:
    """Normalises a name's case, spaces and bracket width."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def name_key(name: str) -> str:
    return sha256(plain_name(name).encode()).hexdigest()[:24]


def _text(value: Any, longest: int) -> str:
    parts = value if isinstance(value, list) else [value]
    return ", ".join(str(part) for part in parts if type(part) in (str, int, float) and part != "")[:longest]
