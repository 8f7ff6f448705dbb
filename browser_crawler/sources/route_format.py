"""The parts of a source file that describe a request and how to read its reply: routes, rules and signs."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from browser_crawler.pipeline.dates import checked_format
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.data_format import PRODUCT_FIELDS, FieldType, with_columns
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.scalars import Text
from browser_crawler.sources.selectors import check_css, check_selector
from browser_crawler.sources.steps import FramePath, Steps
from browser_crawler.tomlfile import AnyCase, OneOrMany, Table


def check_pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


def check_address(text: str) -> str:
    if not (link := web_link(text)):
        raise ValueError("should be an address that starts with http:// or https://")
    return link


def _picture(value: Any) -> Any:
    if isinstance(value, bool):
        return "png" if value else None
    return value.strip().lower().lstrip(".").replace("jpeg", "jpg") if isinstance(value, str) else value


def _links(value: Any) -> Any:
    """Reads `follow`. `true` means every link, and `a@href` is how a field would say `a`."""
    return "a" if value is True else value.strip().removesuffix("@href") if isinstance(value, str) else value or None


Pattern = Annotated[str, AfterValidator(check_pattern)]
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
    within: Annotated[tuple[Annotated[str, AfterValidator(check_address)], ...], OneOrMany] = ()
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
