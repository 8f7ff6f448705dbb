"""The [jobs] table of bc.toml."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from browser_crawler.model.items import clean_text
from browser_crawler.model.salary import MinSalary
from browser_crawler.pipeline.terms import Terms
from browser_crawler.tomlfile import AnyCase, Duration, OneOrMany, Table

CALLS = ("company", "job", "com_exist", "job_exist", "get_conditions", "get_spider_url", "job_links", "job_to_expired")


def parse_since(text: str, now: datetime, zone: tzinfo) -> datetime:
    """Reads `2024-07-03 19:31`, `2024-07-03` (that midnight) or `3` (midnight three days ago).

    Raises ValueError otherwise.
    """
    spelled = text.strip()
    try:
        if re.fullmatch(r"[0-9]{1,4}", spelled):
            return datetime.combine(now.astimezone(zone).date() - timedelta(days=int(spelled)), time(), zone)
        if re.fullmatch(r"(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2})?", spelled):
            return datetime.fromisoformat(spelled).replace(tzinfo=zone)
    except ValueError:
        pass
    raise ValueError('should be a time ("2024-07-03 19:31"), a date ("2024-07-03") or a number of days ago (3)')


def checked_suffix(suffix: str) -> str:
    """Checks a suffix. It becomes part of file names, and some file systems ignore case."""
    if not re.fullmatch(r"\w[\w-]{0,39}", suffix):
        raise ValueError("should be at most 40 letters, digits, - and _")
    return suffix.lower()


def _since(value: Any) -> str:
    text = str(value).removesuffix(":00") if isinstance(value, datetime) else str(value)
    parse_since(text, datetime.now(UTC), UTC)
    return text


def _min_salary(value: Any) -> MinSalary | None:
    return value if value is None or isinstance(value, MinSalary) else MinSalary.parse(str(value))


def _name(value: Any) -> Any:
    name = clean_text(str(value)) if type(value) in (str, int) else value
    if name == "":
        raise ValueError("is empty. Write a name or remove it")
    return name


def _one_search_term(name: str) -> str:
    if re.search(r"[，、；;]|,\S|[^\x00-\x7f],", name):
        raise ValueError('holds several names. Give each its own quotes: ["one", "two"]')
    return name


Name = Annotated[str, BeforeValidator(_name)]
Names = Annotated[tuple[Name, ...], OneOrMany]
SearchTerms = Annotated[tuple[Annotated[Name, AfterValidator(_one_search_term)], ...], OneOrMany]
Address = Annotated[str, BeforeValidator(lambda value: "" if value is False else value), AfterValidator(str.strip)]


class BackendSettings(Table):
    """The back end's settings.

    Each endpoint is a whole address, a path under `url`, or empty if the back end lacks it.
    """

    url: Address = Field(default="", repr=False)
    company: Address = "company"
    job: Address = "job"
    com_exist: Address = Field(default="comExist", alias="comExist")
    job_exist: Address = Field(default="jobExist", alias="jobExist")
    get_conditions: Address = Field(default="getConditions", alias="getConditions")
    get_spider_url: Address = Field(default="getSpiderUrl", alias="getSpiderUrl")
    job_links: Address = Field(default="jobLinks", alias="jobLinks")
    job_to_expired: Address = Field(default="jobToExpired", alias="jobToExpired")
    ask_by: Annotated[Literal["get", "post"], AnyCase] = "get"
    timeout: float = Field(default=5, gt=0, le=600)
    max_tries: int = Field(default=3, ge=1, le=100, alias="maxTryTime")
    retry_pause: float = Field(default=0.25, ge=0, le=60)
    give_up_after: Duration = timedelta(days=7)
    concurrency: int = Field(default=4, ge=1, le=64)

    def address(self, call: str) -> str | None:
        written: str = getattr(self, call)
        if "://" in written or not (written and self.url):
            return written if "://" in written else None
        base, mark, query = self.url.partition("?")
        return f"{base.rstrip('/')}/{written.lstrip('/')}{'&' if mark and '?' in written else mark}{query}"

    @property
    def takes_records(self) -> bool:
        return bool(self.address("job"))

    @model_validator(mode="after")
    def _addresses(self) -> Self:
        for call in ("url", *CALLS):
            key, address = self.key_of(call), self.url if call == "url" else self.address(call)
            if address and not _is_web_address(address):
                raise ValueError(f"{key} should be an address that starts with http:// or https://")
            if not address and call in self.model_fields_set and getattr(self, call):
                raise ValueError(f"{key} is only a path. Set url too, or write the whole address")
        if bool(self.address("company")) != self.takes_records:
            raise ValueError("company and job go together. Give both an address, or neither")
        return self

    @classmethod
    def key_of(cls, call: str) -> str:
        return cls.model_fields[call].alias or call


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


class SweepSettings(Table):
    scheduled: bool = True
    every: Duration = timedelta(days=1)
    limit: int = Field(default=200, ge=1)
    backend: bool = False
    suffix: Annotated[str, AfterValidator(checked_suffix)] = "default"
    max_closed_share: float = Field(default=0.7, gt=0, le=1)
    min_closed: int = Field(default=8, ge=1, le=1000)

    def is_implausible(self, closed: int, total: int) -> bool:
        """Tells whether so many closing at once are more likely a fault of the site."""
        return closed >= self.min_closed and closed > self.max_closed_share * total


class PushSettings(Table):
    to: Names = ()
    words: Terms = ()
    cities: SearchTerms = ()
    exclude: Terms = ()
    remote: bool | None = None
    min_salary: Annotated[MinSalary | None, BeforeValidator(_min_salary)] = None


class JobsSettings(Table):
    keywords: SearchTerms = ()
    cities: SearchTerms = ()
    conditions: Names = ()
    indexes: Annotated[tuple[int, ...], OneOrMany] = ()
    since: Annotated[str, BeforeValidator(_since)] | None = None
    window: Duration = timedelta(days=7)
    blacklist: Names = ()
    backend: BackendSettings = Field(default_factory=BackendSettings)
    sweep: SweepSettings = Field(default_factory=SweepSettings)
    push: PushSettings = Field(default_factory=PushSettings)
