"""The source file: what it may say, checked when it is read. docs/source-format.md is its manual."""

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
from browser_crawler.pipeline.dates import checked_format
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.data_format import (
    PRODUCT_FIELDS,
    Changes,
    FieldType,
    Names,
    data_fault,
    free_name,
    with_columns,
)
from browser_crawler.sources.placeholders import BUILT_IN, names_in
from browser_crawler.sources.scalars import Seconds as Seconds
from browser_crawler.sources.scalars import Text as Text
from browser_crawler.sources.selectors import check_css, check_selector
from browser_crawler.sources.steps import FramePath, Steps, unknown_name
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


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


def _company_pattern(text: str) -> str:
    if "account" not in re.compile(_pattern(f"(?:{text})")).groupindex:
        raise ValueError("needs the group (?P<account>...), which is the company's token")
    return text


def _address(text: str) -> str:
    if not (link := web_link(text)):
        raise ValueError("should be an address that starts with http:// or https://")
    return link


def _encoding(name: str) -> str:
    with suppress(LookupError, ValueError):
        if (codec := resolve_encoding(name)) and "a".encode(codec):
            return codec
    raise ValueError('should be the name of an encoding, such as "gbk", "big5" or "windows-1252"')


def _picture(value: Any) -> Any:
    if isinstance(value, bool):
        return "png" if value else None
    return value.strip().lower().lstrip(".").replace("jpeg", "jpg") if isinstance(value, str) else value


def _delay(value: Any) -> Any:
    pair = value if isinstance(value, list | tuple) else (value, value)
    if len(pair) != 2:
        raise ValueError("should be a number of seconds, or [shortest, longest]")
    return pair


def _links(value: Any) -> Any:
    """Reads `follow`. `true` means every link, and `a@href` is how a field would say `a`."""
    return "a" if value is True else value.strip().removesuffix("@href") if isinstance(value, str) else value or None


Pattern = Annotated[str, AfterValidator(_pattern)]
Css = Annotated[str, AfterValidator(check_css)]
DateFormats = Annotated[tuple[Annotated[str, AfterValidator(checked_format)], ...], OneOrMany]


class Rule(Table):
    """One way to get a field's value. A bare string is its `select`."""

    select: str | None = None
    next_row: bool = False
    whole_page: bool = False
    all: bool = False
    split: Pattern | None = None
    unescape: bool = False
    html: bool | Css = False
    regex: Pattern | None = None
    template: str | None = None
    # The others are for the kind `data`, where all the rules of a field are given the same last four.
    column: str | None = None
    schema_: str | None = Field(None, alias="schema")
    type: Annotated[FieldType | None, AnyCase] = None
    decimal: Literal[".", ","] | None = None
    date_format: DateFormats = ()
    optional: bool = False


Rules = Annotated[
    tuple[Annotated[Rule, BeforeValidator(lambda rule: {"select": rule} if isinstance(rule, str) else rule)], ...],
    OneOrMany,
]


class Sign(Table):
    """A test for a kind of page, which passes when all its keys match. A bare string is its `css`."""

    css: Css | None = None
    text: str | None = None
    url: Pattern | None = None
    status: int | None = None
    json_: Annotated[str, AfterValidator(lambda path: check_selector(path, "json"))] | None = Field(None, alias="json")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("a sign needs one of css, text, url, status and json")
        return self

    def __str__(self) -> str:
        return ", ".join(f"{key} `{value}`" for key, value in self.model_dump(by_alias=True, exclude_none=True).items())


SignList = Annotated[
    tuple[Annotated[Sign, BeforeValidator(lambda sign: {"css": sign} if isinstance(sign, str) else sign)], ...],
    OneOrMany,
]


class Signs(Table):
    limited: SignList = ()
    blocked: SignList = ()
    login: SignList = ()
    empty: SignList = ()
    closed: SignList = ()  # On a job's own page.

    def __add__(self, other: "Signs") -> "Signs":
        return self.model_copy(update={kind: signs + getattr(other, kind) for kind, signs in self})


class RequestSpec(Table):
    """A request, before its placeholders are filled."""

    url: str
    method: Annotated[Literal["get", "post"], AnyCase] | None = None
    headers: dict[str, Text] = Field(default_factory=dict)
    basic_auth: tuple[str, str] | None = None
    body: str | None = None
    form: dict[str, Text] | None = None
    json_: dict[str, Any] | list[Any] | None = Field(None, alias="json")

    @model_validator(mode="after")
    def _one_request(self) -> Self:
        if not re.match(r"https?://[^/?#\s]|\$?\{", self.url, re.IGNORECASE):
            raise ValueError("url: must start with http:// or https://")
        bodies = [body for body in (self.body, self.form, self.json_) if body is not None]
        if len(bodies) > 1 or (bodies and self.method == "get"):
            raise ValueError("give only one of body, form and json, and only with POST")
        return self


class Token(RequestSpec):
    """A request whose JSON answer holds the route's `{token}`."""

    select: Annotated[str, AfterValidator(lambda path: check_selector(path, "json"))] = "access_token"


class PageSpec(RequestSpec):
    """A request, and how to read fields from its reply."""

    via: Annotated[Literal["page", "request"], AnyCase] = "page"
    format: Annotated[Literal["html", "json", "feed", "jobposting"], AnyCase] = "html"
    login: bool = True  # Whether it is fetched with the source's login, if there is one.
    xhr: Pattern | None = None
    embedded: Css | None = None
    wait_for: Css | None = None
    steps: Steps = ()
    frame: FramePath = ()  # Where the rows are.
    items: str | None = None
    table: Css | None = None
    product: bool = False
    fields: dict[str, Rules] = Field(default_factory=dict)
    signs: Signs = Field(default_factory=Signs)

    @property
    def in_tab(self) -> bool:
        """Whether the page is loaded in a tab.

        A tab would re-encode a feed and wrap JSON in a page, so these are read as bytes wherever they can be.
        """
        return self.via == "page" and (self.format in ("html", "jobposting") or bool(self.xhr or self.embedded))

    def selectors(self) -> dict[str, Rules]:
        return {f"fields.{name}": rules for name, rules in self.fields.items()}

    def typed(self) -> Self:
        """Returns it as a data source reads it: with the product's fields, and a type on every rule."""
        fields: dict[str, Rules] = {name: (Rule(schema=name),) for name in PRODUCT_FIELDS if self.product}
        for name, rules in (fields | self.fields).items():
            usual = rules[0].schema_ if rules and rules[0].schema_ else name if self.product else ""
            shared = {"type": PRODUCT_FIELDS.get(usual, "text")}
            for rule in reversed(rules):
                shared |= rule.model_dump(include={"type", "decimal", "date_format", "optional"}, exclude_defaults=True)
            fields[name] = tuple(rule.model_copy(update=shared) for rule in rules)
        detail = {"detail": self.detail.typed()} if isinstance(self, Route) and self.detail else {}
        return self.model_copy(update={"fields": fields, **detail})

    @model_validator(mode="before")
    @classmethod
    def _with_columns(cls, table: Any) -> Any:
        return with_columns(table)

    @model_validator(mode="after")
    def _readable(self) -> Self:
        if self.xhr and self.via != "page":
            raise ValueError('xhr: needs via = "page", since only a tab makes calls')
        if (self.steps or self.frame) and not self.in_tab:
            raise ValueError('steps and frame need a tab: via = "page", with format = "html" or an `xhr`')
        if any(step.totp for step in self.steps):
            raise ValueError("steps: totp belongs in the steps of [login]")
        if self.embedded and self.format != "json":
            raise ValueError('embedded: needs format = "json"')
        selectors = [(key, rule.select) for key, rules in self.selectors().items() for rule in rules]
        for key, selector in [("items", self.items), *selectors]:
            try:
                if selector is not None and (key, self.format) == ("items", "html"):
                    check_css(selector)
                elif selector is not None:
                    check_selector(selector, self.format)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
        return self


class Detail(PageSpec):
    """Each item's own page. Its address may hold any field of the item."""

    url: str = "{url}"
    exact_date: bool = False  # A job's `published` is taken from this page, even if the list gave one.


class Parts(Table):
    """How to read a capped list in parts: their values, and what each changes in the request's JSON body."""

    select: Annotated[str, AfterValidator(lambda path: check_selector(path, "json"))]
    json_: dict[str, Any] = Field(alias="json")


class Route(PageSpec):
    pages: int | None = Field(default=None, ge=1, le=100_000)
    first_page: int = 1
    page_step: int = Field(default=1, ge=1)
    next: Rules = ()
    cursor: Rules = ()
    first_cursor: Text = ""
    scroll: int = Field(default=0, ge=0, le=200)
    click: Css | None = None
    allow_empty: bool = False
    picture: Annotated[Literal["png", "jpg", "pdf"] | None, BeforeValidator(_picture)] = None
    links: Css | None = None  # With format "jobposting": the links to follow on a page that has no postings itself.
    complete: bool = False  # The list has every open job, so one that it lacks is closed.
    total: Rules = ()
    cap: int | None = Field(default=None, ge=1)
    parts: Parts | None = None
    merge: Annotated[tuple[str, ...], OneOrMany] = ()
    token: Token | None = None
    detail: Detail | None = None

    # For a whole site.
    follow: Annotated[Css | None, BeforeValidator(_links)] = None
    sitemap: bool = False  # Written as format = "sitemap". The pages that it lists are HTML.
    depth: int | None = Field(default=None, ge=0, le=100_000)
    within: Annotated[tuple[Annotated[str, AfterValidator(_address)], ...], OneOrMany] = ()
    skip: Annotated[tuple[Pattern, ...], OneOrMany] = ()

    @property
    def is_site(self) -> bool:
        """Whether it finds its pages by links or a sitemap, rather than by paging through a list."""
        return bool(self.follow or self.sitemap)

    @property
    def is_one_record(self) -> bool:
        """Whether each of its pages is one record, as only a data source's can be."""
        return self.items is None and self.table is None and self.format not in ("feed", "jobposting")

    @property
    def page_count(self) -> int:
        return self.pages or (10 if self.next or self.cursor else 1)

    def selectors(self) -> dict[str, Rules]:
        return super().selectors() | {
            key: rules for key in ("next", "cursor", "total") if (rules := getattr(self, key))
        }

    @model_validator(mode="before")
    @classmethod
    def _with_sitemap(cls, table: Any) -> Any:
        is_sitemap = isinstance(table, dict) and str(table.get("format")).strip().lower() == "sitemap"
        return table | {"format": "html", "sitemap": True} if is_sitemap else table

    @model_validator(mode="before")
    @classmethod
    def _with_detail_login(cls, table: Any) -> Any:
        if isinstance(table, dict) and "login" in table and isinstance(table.get("detail"), dict):
            return table | {"detail": {"login": table["login"]} | table["detail"]}
        return table

    @model_validator(mode="after")
    def _site(self) -> Self:
        for key in ("next", "cursor", "detail", "xhr") if self.is_site else ():
            if getattr(self, key):
                raise ValueError(f"{key}: can't be used with `follow` or a sitemap, which find the pages themselves")
        if self.is_site and self.format != "html" and not self.embedded:
            raise ValueError('follow: needs pages in HTML. Remove `format`, or write format = "sitemap"')
        if not self.is_site and (self.depth is not None or self.within or self.skip):
            raise ValueError('depth, within and skip need `follow`, or format = "sitemap"')
        return self

    @model_validator(mode="after")
    def _pageable(self) -> Self:
        used = names_in(self.model_dump(include={"url", "headers", "body", "form", "json_", "steps"}))
        if self.page_count > 1 and not (self.next or self.cursor or self.click or self.is_site or "page" in used):
            raise ValueError("pages: nothing leads to a second page. Put {page} in the url, or add `next`")
        if self.links and self.format != "jobposting":
            raise ValueError('links: needs format = "jobposting"')
        if self.parts and not (self.cap and self.format == "json" and isinstance(self.json_, dict)):
            raise ValueError('parts: needs `cap`, format = "json" and a `json` body')
        if self.merge and "id" not in self.fields:
            raise ValueError("merge: needs the field id, which tells the rows that belong together")
        if self.cursor and "cursor" not in used:
            raise ValueError("cursor: put {cursor} in the url or the body")
        if self.picture and not self.in_tab:
            raise ValueError('picture: needs a tab: via = "page", with format = "html" or an `xhr`')
        if (self.scroll or self.click) and not self.in_tab:
            raise ValueError('scroll and click need a tab: via = "page", with format = "html" or an `xhr`')
        return self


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
    addresses: Annotated[tuple[Annotated[str, AfterValidator(_address)], ...], OneOrMany] = ()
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
