"""Turns a page's replies into records or a failure, and says what a tab must wait for first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Protocol

from browser_crawler.browser.waiting import Wait
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import Reply
from browser_crawler.sources.diagnosis import Unreadable, diagnose_page, outcome_of_status, read_replies
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import PageSpec, Route, Signs, Source
from browser_crawler.sources.selectors import split_attribute


@dataclass(frozen=True)
class RecordParser:
    """Extracts the records that a route or a detail page describes."""

    spec: PageSpec
    source: Source
    zone: tzinfo
    logged_in: bool

    def parse(self, replies: Sequence[Reply]) -> ExtractResult:
        """Return the page's records. Raises Unreadable."""
        return read_replies(replies, self.spec, self.source, self.zone, self.logged_in and self.spec.login)


@dataclass(frozen=True)
class StatusCheck:
    """Extracts nothing, and accepts any reply whose status does not mean one of the `refused` outcomes."""

    refused: tuple[Outcome, ...] = ()
    message: str = ""

    def parse(self, replies: Sequence[Reply]) -> ExtractResult:
        """Return an empty result. Raises Unreadable."""
        reply = replies[-1]
        outcome = outcome_of_status(reply.status, reply.headers, reply.fetched)
        if outcome and outcome in self.refused:
            raise Unreadable(
                outcome, Phrase("common.aside", text=self.message, aside=f"HTTP {reply.status}"), reply, ExtractResult()
            )
        return ExtractResult()


@dataclass(frozen=True)
class PageCheck:
    """Extracts nothing, and accepts any page that is neither a refusal nor an error page."""

    asked: str
    signs: Signs
    login_check: str | None

    def parse(self, replies: Sequence[Reply]) -> ExtractResult:
        """Return an empty result. Raises Unreadable."""
        if fault := diagnose_page(replies[-1], self.asked, self.signs, self.login_check):
            raise Unreadable(*fault, replies[-1], ExtractResult())
        return ExtractResult()


class Parser(Protocol):
    def parse(self, replies: Sequence[Reply]) -> ExtractResult:
        """Return what a page's replies hold. Raises Unreadable."""


def can_parse(parser: Parser, reply: Reply) -> bool:
    try:
        parser.parse([reply])
    except Unreadable:
        return False
    return True


def asks_for_login(parser: Parser, reply: Reply) -> bool:
    try:
        parser.parse([reply])
    except Unreadable as failure:
        return failure.outcome is Outcome.LOGIN
    return False


def wait_for(spec: PageSpec, source: Source) -> Wait:
    """Return what tells a tab that the page is ready to be read."""
    signs = tuple(sign.css for _, group in spec.signs + source.signs for sign in group if sign.css)
    rows, filled = spec.embedded, None
    if spec.format == "html" and not spec.xhr:
        first = spec.fields.get("title") or next(iter(spec.fields.values()), ())
        css, attribute = split_attribute(first[0].select or "") if len(first) == 1 else ("", None)
        if source.has_free_fields:  # Only the key is sure to be in every row.
            first = spec.fields.get(source.key[0], ()) if source.key else first if not spec.items else ()
            css, attribute = split_attribute(first[0].select or "") if len(first) == 1 else ("", None)
        rows = spec.items or (spec.table and f":is({spec.table}) tr") or css or None
        filled = css if spec.items and not attribute and css and not first[0].next_row else None
    if spec.wait_for:
        rows, filled = spec.wait_for, None
    wait = Wait(
        rows, filled, signs, insist=bool(spec.wait_for), xhr=spec.xhr, parts=_parts(spec, source), frame=spec.frame
    )
    if isinstance(spec, Route):
        more = spec.scroll or ((spec.pages or 10) - 1 if spec.click else 0)
        return replace(wait, more=more, click=spec.click, wanted=source.limit, pause=source.delay)
    return wait


def _parts(spec: PageSpec, source: Source) -> tuple[str, ...]:
    """Return the CSS of all that is read from a page, from the document down."""
    rules = [(key, rule) for key, rules in spec.selectors().items() for rule in rules if spec.format == "html"]
    parts = [source.login.check, spec.items if spec.format == "html" else None]
    for key, rule in rules:
        css = split_attribute(rule.select or "")[0].removeprefix(":scope")
        parts.append(f":is({spec.items}) {css}" if spec.items and key.startswith("fields.") else css)
    return tuple(filter(None, parts))
