"""The source file: what it may say, checked when it is read. docs/source-format.md is its manual.

The tables of a route are defined in route_format.py, and can be imported from here too.
"""

import re
import zlib
from contextlib import suppress
from datetime import timedelta
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator
from w3lib.encoding import resolve_encoding

from browser_crawler.config.jobs import SearchTerms
from browser_crawler.config.settings import ZoneName
from browser_crawler.errors import nearest, suggest
from browser_crawler.i18n import Phrase
from browser_crawler.pipeline.categories import CategoryName
from browser_crawler.sources.data_format import Changes, Names, data_fault, free_name
from browser_crawler.sources.placeholders import BUILT_IN, names_in
from browser_crawler.sources.route_format import Css, DateFormats, check_address, check_pattern
from browser_crawler.sources.route_format import Detail as Detail
from browser_crawler.sources.route_format import PageSpec as PageSpec
from browser_crawler.sources.route_format import RequestSpec as RequestSpec
from browser_crawler.sources.route_format import Route as Route
from browser_crawler.sources.route_format import Rule as Rule
from browser_crawler.sources.route_format import Sign as Sign
from browser_crawler.sources.route_format import Signs as Signs
from browser_crawler.sources.scalars import Seconds as Seconds
from browser_crawler.sources.scalars import Text as Text
from browser_crawler.sources.steps import Steps, unknown_name
from browser_crawler.tomlfile import AnyCase, Duration, OneOrMany, Table

# What a board's requests know of a search. They are variables, so that a board can be read with no search too.
SEARCH_VARS = ("keyword", "city", "city_code", "address")
_REQUIRED_FIELDS = {"news": ("title", "url"), "jobs": ("title", "url"), "data": ()}  # By kind.
_FOR_BOARDS = (
    "channel",
    "currency",
    "keywords",
    "cities",
    "city_codes",
    "addresses",
    "detail",
    "companies",
    "company_patterns",
)
_MOST_LISTS = 1000


def _company_pattern(text: str) -> str:
    if "account" not in re.compile(check_pattern(f"(?:{text})")).groupindex:
        raise ValueError("needs the group (?P<account>...), which is the company's token")
    return text


def _encoding(name: str) -> str:
    with suppress(LookupError, ValueError):
        if (codec := resolve_encoding(name)) and "a".encode(codec):
            return codec
    raise ValueError('should be the name of an encoding, such as "gbk", "big5" or "windows-1252"')


def _delay(value: Any) -> Any:
    pair = value if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2:
        raise ValueError("should be a number of seconds, or [shortest, longest]")
    return pair


class Login(Table):
    url: str | None = None
    check: Css | None = None
    steps: Steps = ()


class Source(Table):
    # Set from the file's name and place, not written in it.
    name: str
    path: Path
    script: Path | None = None  # NAME.py, unless it has only steps.
    step_functions: frozenset[str] = frozenset()  # Those that NAME.py has.
    # The variables that have several values. `vars` has the first of each.
    var_lists: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    title: str
    kind: Annotated[Literal["news", "jobs", "data"], AnyCase] = "news"
    every: Duration = timedelta(hours=1)
    limit: int | None = Field(default=None, ge=1)
    min_score: int | None = None
    ranked: bool | None = None
    weight: float = Field(default=1, ge=0, le=10)
    category: CategoryName | None = None
    queue: Annotated[str, Field(pattern=r"^\w[\w-]{0,63}$"), AnyCase] = "default"
    proxy: str | None = None
    delay: Annotated[tuple[Seconds, Seconds], BeforeValidator(_delay)] = (1, 3)
    concurrency: int = Field(default=1, ge=1, le=64)
    timeout: Annotated[Seconds, Field(gt=0)] = 30
    timezone: ZoneName | None = None
    date_format: DateFormats = ()
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    hosts: Annotated[tuple[str, ...], OneOrMany] = ()
    setup: str | None = None
    vars: dict[str, Text] = Field(default_factory=dict)
    login: Login = Field(default_factory=Login)
    signs: Signs = Field(default_factory=Signs)
    routes: Annotated[tuple[Route, ...], OneOrMany, Field(min_length=1)]

    channel: int | None = Field(default=None, ge=0, lt=2**63)
    currency: Annotated[str, Field(pattern=r"^[A-Za-z]{3}$"), AfterValidator(str.upper)] | None = None
    keywords: SearchTerms = ()
    cities: SearchTerms = ()
    city_codes: dict[str, Text] = Field(default_factory=dict)
    addresses: Annotated[tuple[Annotated[str, AfterValidator(check_address)], ...], OneOrMany] = ()
    companies: Annotated[tuple[Annotated[Text, AfterValidator(str.strip)], ...], OneOrMany] = ()
    company_patterns: Annotated[tuple[Annotated[str, AfterValidator(_company_pattern)], ...], OneOrMany] = ()
    detail: Annotated[tuple[Detail, ...], OneOrMany] = ()  # For routes with none of their own; tried in order.

    key: Names = ()
    decimal: Literal[".", ","] | None = None
    changes: Changes = Field(default_factory=Changes)

    @property
    def required_fields(self) -> tuple[str, ...]:
        """The fields without which a row of this kind of source is left out."""
        return _REQUIRED_FIELDS[self.kind]

    @property
    def has_free_fields(self) -> bool:
        """Whether its file names and types the fields. If not, names such as `title` and `url` have fixed meanings."""
        return self.kind == "data"

    @property
    def company_names(self) -> frozenset[str]:
        """The placeholders that a company fills in. There are none unless the board follows companies."""
        groups = [name for pattern in self.company_patterns for name in re.compile(pattern).groupindex]
        in_routes = "account" not in self.vars and "account" in names_in([each.model_dump() for each in self.routes])
        return frozenset(
            ["account", *groups] if groups or self.companies or (self.kind == "jobs" and in_routes) else ()
        )

    @property
    def channel_number(self) -> int:
        """The board's number at the back end. If its file gives none, it is derived from its name."""
        return self.channel if self.channel is not None else 50_000 + zlib.crc32(self.name.encode()) % 50_000

    @property
    def setup_hint(self) -> str | None:
        """Returns `setup`, as a phrase if it is still the text that a built-in source came with."""
        with suppress(KeyError):
            if (phrase := Phrase(f"setup.{self.name}")) == self.setup:
                return phrase
        return self.setup

    def variants(self) -> list["Source"]:
        """Returns the source once for each combination of its variables' values."""
        combinations = (dict(zip(self.var_lists, each, strict=True)) for each in product(*self.var_lists.values()))
        return [self.model_copy(update={"vars": self.vars | values}) for values in combinations]

    @model_validator(mode="before")
    @classmethod
    def _with_var_lists(cls, table: Any) -> Any:
        if not isinstance(table, dict) or not isinstance(table.get("vars"), dict):
            return table
        firsts, lists = {}, {}
        for name, values in table["vars"].items():
            if not isinstance(values, list | tuple):
                continue
            if not values or not all(type(value) in (str, int, float) for value in values):
                raise ValueError(f'vars.{name}: a list needs one or more texts or numbers, such as ["a", "b"]')
            firsts[name], *others = dict.fromkeys(str(value).strip() for value in values)
            if others:
                lists[name] = (firsts[name], *others)
        if lists and str(table.get("kind")).strip().lower() == "jobs":
            raise ValueError(f"vars.{next(iter(lists))}: a job board takes lists as `keywords` and `cities` only")
        if (count := prod(map(len, lists.values()))) > _MOST_LISTS:
            raise ValueError(f"vars: the values make {count} lists, and the limit is {_MOST_LISTS}")
        return table | {"vars": table["vars"] | firsts, "var_lists": lists}

    def is_keyed_by_address(self, route: Route) -> bool:
        return route.is_one_record and self.key in ((), (free_name("url", route.fields),))

    def key_fields(self, route: Route) -> tuple[str, ...]:
        """Returns the fields that identify a data source's record. If there are none, all its values do."""
        if self.is_keyed_by_address(route):
            return (free_name("url", route.fields),)
        return self.key or (("id", "url") if route.format in ("feed", "jobposting") else ())

    @field_validator("routes")
    @classmethod
    def _typed(cls, routes: tuple[Route, ...], info: ValidationInfo) -> tuple[Route, ...]:
        return tuple(route.typed() for route in routes) if info.data.get("kind") == "data" else routes

    def details_of(self, route: Route) -> tuple[Detail, ...]:
        return (route.detail,) if route.detail else self.detail

    @model_validator(mode="before")
    @classmethod
    def _with_search_vars(cls, table: Any) -> Any:
        is_board = isinstance(table, dict) and str(table.get("kind")).strip().lower() == "jobs"
        if is_board and isinstance(own := table.get("vars", {}), dict):
            return table | {"vars": dict.fromkeys(SEARCH_VARS, "") | own}
        return table

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if fault := data_fault(self):
            raise ValueError(fault)
        for key in _FOR_BOARDS if self.kind != "jobs" else ():
            if getattr(self, key):
                raise ValueError(f'{key}: only a job board has it. Add kind = "jobs", or remove it')
        if self.companies and "account" not in names_in([route.model_dump() for route in self.routes]):
            raise ValueError("companies: no route of this source has {account} for a company's token")
        for number, route in enumerate(self.routes, 1):
            if self.kind != "jobs" and (route.complete or route.total or route.cap):
                raise ValueError(f'routes[{number}]: only a job board has complete, total and cap. Add kind = "jobs"')
            if route.is_site and self.kind in ("news", "jobs"):
                raise ValueError(f'routes[{number}]: `follow` and sitemaps need kind = "data"')
            if self.var_lists and route.is_site != self.routes[0].is_site:
                raise ValueError("vars: with several values, either all routes read a whole site, or none does")
            if fault := self._lack(route) or self._unknown_placeholder(route):
                raise ValueError(f"routes[{number}].{fault}")
        if fault := unknown_name(self.login.steps, BUILT_IN | self.vars.keys()):
            raise ValueError(f"login.{fault}")
        return self

    def _lack(self, route: Route) -> str | None:
        if route.format in ("feed", "jobposting") or self.script or self.kind == "data":
            return None
        if route.items is None:
            return "items: missing. Add the selector of one row of the list."
        for name in self.required_fields:
            if name not in route.fields:
                near = nearest(name, route.fields)
                hint = f"Is {near!r} meant to be it?" if near else "Add it."
                return f"fields.{name}: missing. {hint}"
        return None

    def _unknown_placeholder(self, route: Route) -> str | None:
        fields = {*route.fields, *(("id", "title", "url") if route.format in ("feed", "jobposting") else ())}
        places = [("url", route.url, BUILT_IN)]
        if not self.script:
            templates = [(key, rule.template) for key, rules in route.selectors().items() for rule in rules]
            places += [(key, template, frozenset({"value", *fields})) for key, template in templates if template]
            places += [("detail.url", detail.url, BUILT_IN | fields) for detail in self.details_of(route)]
        for key, text, known in places:
            for name in sorted(names_in(text) - known - self.vars.keys() - self.company_names):
                return f"{key}: {{{name}}} is not set. {suggest(name, {*known, *self.vars})} Or add it under [vars]."
        known = BUILT_IN | self.vars.keys() | self.company_names
        for detail in () if self.script else self.details_of(route):
            if fault := unknown_name(detail.steps, known, fields):
                return f"detail.{fault}"
        return unknown_name(route.steps, known)
