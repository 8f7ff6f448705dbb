"""Notices that a source gives much less than it used to: a count that collapsed, or a field that went empty.

It sees every list and detail page that a crawl reads, so a kind of source has nothing to do for it.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from browser_crawler.crawling.advice import has_selectors
from browser_crawler.crawling.evidence import EvidenceRecorder
from browser_crawler.crawling.fetch import FetchedPage
from browser_crawler.crawling.last_good import LastGood
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import NextStep, Result, Shape, collapse
from browser_crawler.redaction import Redactor
from browser_crawler.sources.extract import ExtractResult
from browser_crawler.sources.format import PageSpec, Route, Source
from browser_crawler.store import baselines
from browser_crawler.store.database import run_in_db_thread

_DETAILS = "detail pages"
_PARTS_NAMED = 3


def baseline_route(source: Source, number: int) -> int:
    """Return the first route that reads the same page in the same way, so that its fallbacks share its baseline."""
    ways = [(route.url, route.format, route.items, route.fields) for route in source.routes]
    return ways.index(ways[number - 1]) + 1


@dataclass
class Part:
    """One list as this crawl saw it, or all its detail pages."""

    name: str
    route: int
    step: NextStep
    shape: Shape | None = None  # None until its first page is read.
    usual: Shape | None = None
    reason: str | None = None  # Why it looks wrong.
    evidence: str | None = None
    ran_out: bool = False  # The site had no more. A list that the user's limit ends says nothing by its length.
    is_whole: bool = False  # It was read without a failure, whatever became of the source's other lists.
    has_typed_rows: bool = False  # A data source's rows may differ only in a number.
    _rows: set[int] = field(default_factory=set)

    @property
    def rows_seen(self) -> int:
        return len(self._rows)

    def add_page(self, extracted: ExtractResult) -> None:
        before = len(self._rows)
        # Only by their texts: counts and times such as "a minute ago" differ when a site repeats a page.
        texts = ((tuple(v for v in row.values() if isinstance(v, str)), row) for row in extracted.records)
        self._rows.update(hash(text if text and not self.has_typed_rows else repr(row)) for text, row in texts)
        self.ran_out = len(self._rows) == before

    def note_end(self) -> None:
        self.ran_out = True

    def is_typical(self, first: Shape | None) -> bool:
        """Tells whether its shape may count towards the usual one. A slow decline must not take that down with it."""
        is_list = self.name != _DETAILS
        if not self.shape or self.shape.rows < (1 if is_list else 3):
            return False
        if first is None:
            return True
        is_shorter = is_list and self.shape.is_shorter_than(first, ran_out=self.ran_out)
        return not (is_shorter or self.shape.is_thinner_than(first))

    def finish(self) -> None:
        if self.shape and self._rows:
            self.shape = replace(self.shape, total=len(self._rows))
            if self.usual and self.ran_out:
                self.reason = self.reason or collapse(self.shape.total, self.usual.total)


class DriftWatch:
    """Compares the pages of one crawl with the source's baselines."""

    def __init__(self, source: Source, redact: Redactor, evidence: EvidenceRecorder, last_good: LastGood) -> None:
        self._source, self._redact, self._evidence, self._last_good = source, redact, evidence, last_good
        self._lists: list[Part] = []
        self._asked: Counter[str] = Counter()
        self._filled: Counter[str] = Counter()

    @property
    def saw_items(self) -> bool:
        return any(part.shape and part.shape.rows for part in self._lists)

    @property
    def count_collapsed(self) -> bool:
        """Whether the list that was just read, or its first page, has far fewer rows than it usually has."""
        part = self._lists[-1]
        if not (part.shape and part.usual):
            return False
        return bool(collapse(part.shape.rows, part.usual.rows) or collapse(part.rows_seen, part.usual.total))

    def begin_list(self, number: int, route: Route, values: Mapping[str, Any]) -> Part:
        """Start to measure a list. `values` tell a source's lists apart, as a board's searches are."""
        name = self._redact(" ".join(str(value) for value in values.values() if value))
        step = NextStep.REPAIR if has_selectors(route) else NextStep.LOOK
        self._lists.append(Part(name, baseline_route(self._source, number), step))
        self._lists[-1].has_typed_rows = self._source.has_free_fields
        return self._lists[-1]

    def note_whole_list(self) -> None:
        """Let the latest list count towards its baseline, even if another list of this crawl fails."""
        self._lists[-1].is_whole = True

    async def first_page(self, part: Part, number: int, route: Route, page: FetchedPage) -> None:
        """Compare a list's first page with its baseline, while its tab is still open."""
        extracted = page.extracted
        if route.allow_empty and not extracted.records:
            return
        part.shape = extracted.shape(route)
        part.usual = await run_in_db_thread(baselines.usual_shape, self._source.name, part.route, part.name)
        if part.usual:
            part.reason = part.shape.falls_short_of(part.usual, lasting=await self._has_drifted(part.name))
        if part.reason:
            failure = PageFailure(Outcome.OK, self._warning([(part.name, part.reason)]))
            await self._evidence.capture(failure, page.request, route, page.attempt)
            self._evidence.save(failure)
            part.evidence = failure.evidence
        elif extracted.records:
            await self._last_good.keep(number, route, page)

    def detail_page(self, spec: PageSpec, extracted: ExtractResult) -> None:
        # The page of something that is withdrawn lacks most fields.
        if extracted.records and extracted.records[0].get("status") != "closed":
            filled = extracted.shape(spec).filled
            self._asked.update(filled.keys())
            self._filled.update(name for name, count in filled.items() if count)

    async def conclude(self, result: Result) -> None:
        """Stores what was seen, and warns of every part that looked wrong when it was last seen."""
        parts = [*self._lists, await self._details()]
        for part in parts:
            part.finish()
            if part.shape and part.reason:
                await run_in_db_thread(
                    baselines.note_drift, self._source.name, part.route, part.name, part.shape, part.reason, part.step
                )
            elif part.shape and (part.is_whole or result.outcome is Outcome.OK):  # Else it may be half of a list.
                first = await run_in_db_thread(baselines.first_shape, self._source.name, part.route, part.name)
                learnt = part.shape if part.is_typical(first) else None
                await run_in_db_thread(baselines.note_healthy, self._source.name, part.route, part.name, learnt)
        if (result.outcome is Outcome.OK or result.found) and (
            drifted := await run_in_db_thread(baselines.drifted, self._source.name)
        ):
            result.drift = self._warning([(row.part, row.reason or "") for row in drifted])
            result.warning = joined([result.warning, result.drift])
            result.message = joined([result.message, result.drift])
            if result.outcome is Outcome.OK:
                result.evidence = next(filter(None, (part.evidence for part in parts)), result.evidence)
                result.step = NextStep(drifted[0].step or NextStep.LOOK)

    async def _details(self) -> Part:
        """Measure the fields of the detail pages. Their number says nothing, since only new items' pages are read."""
        part = Part(_DETAILS, 0, NextStep.LOOK)
        if pages := max(self._asked.values(), default=0):
            part.shape = Shape(pages, {name: self._filled[name] for name, n in self._asked.items() if n * 2 >= pages})
            if usual := await run_in_db_thread(baselines.usual_shape, self._source.name, part.route, part.name):
                # They are few, so only a field that nearly all of them have is missed by more than chance.
                part.reason = part.shape.lost_fields(usual, lasting=await self._has_drifted(part.name), share=0.9)
        return part

    async def _has_drifted(self, part: str) -> bool:
        return any(row.part == part for row in await run_in_db_thread(baselines.drifted, self._source.name))

    def _warning(self, reasons: list[tuple[str, str]]) -> str:
        named = [(Phrase("warning.detail_pages") if part == _DETAILS else part, why) for part, why in reasons]
        texts = [joined(pair, by="common.colon") for pair in named[:_PARTS_NAMED]]
        if more := len(reasons) - len(texts):
            texts.append(Phrase("warning.more", n=more))
        return Phrase("warning.drift", reasons=joined(texts), source=self._source.name)
