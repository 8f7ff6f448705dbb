"""Counts what one reading of a board's list showed, and tells whether that was all of the list."""

from collections.abc import Sequence

from browser_crawler.crawling.paging import Page
from browser_crawler.i18n import Phrase
from browser_crawler.model.job import file_name, says_closed
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.records import Record, identity


class ListTally:
    """Holds jobs by their file names. `first_page` is above 0 if the reading resumes an earlier one."""

    def __init__(self, source: Source, route: Route, first_page: int = 0) -> None:
        self._source, self._route, self._is_resumed = source, route, first_page > 0
        self.listed: set[str] = set()
        self.marked_closed: set[str] = set()
        self.total: int | None = None  # As the first page states it. Later pages may not.
        self.parts: list[str] = []
        self.ended = False  # No page failed.
        self._unknown_rows = 0  # Left out, and with nothing to tell which job they are.
        self._last: Page | None = None
        self._fullest = 0
        self._met_repeat = False

    def add(self, page: Page, records: Sequence[Record]) -> None:
        """Count a page. `records` are those of its rows that are new to the list."""
        extracted = page.extracted
        if page.index == 0:
            self.total, self.parts = extracted.total, extracted.parts
        if not records and self._last:
            self._met_repeat = True
            return
        self._last, self._fullest = page, max(self._fullest, extracted.rows)
        # A row without a title is not stored, but its job has not left the list.
        known = [record for record in extracted.unusable if "id" in record or "url" in record]
        self._unknown_rows += max(0, extracted.rows - len(extracted.records) - len(known))
        for record in [*records, *known]:
            name = file_name(self._source.name, "job", identity(record))
            self.listed.add(name)
            if says_closed(record.get("status")):
                self.marked_closed.add(name)

    @property
    def has_reached_total(self) -> bool:
        is_cut = self._last is not None and self._last.extracted.cut_short is not None
        return bool(self.total) and self._count >= (self.total or 0) and not is_cut

    @property
    def is_capped(self) -> bool:
        """Whether the site stopped at its cap. One that states a higher total, and gives it all, has none."""
        cap = self._route.cap
        return cap is not None and self._count >= cap and not (self.has_reached_total and (self.total or 0) > cap)

    @property
    def is_whole(self) -> bool:
        """Whether a job that was not listed is certainly not on the list."""
        if not (self._route.complete and self.ended) or self._is_resumed or self._unknown_rows or self.is_capped:
            return False
        if self.total:
            return self.has_reached_total
        return not self._is_at_limit and self._has_run_out

    @property
    def shortfall(self) -> str | None:
        """A warning, if the site gave fewer jobs than it has, although nothing failed."""
        if not self.ended or self._is_resumed or self._is_at_limit:
            return None
        if self.total and self._count < self.total:
            return Phrase("careers.short", n=self._count, total=self.total)
        return (
            Phrase("careers.capped", n=self._count)
            if self.is_capped and self.total in (None, self._route.cap)
            else None
        )

    @property
    def _count(self) -> int:
        return len(self.listed) + self._unknown_rows

    @property
    def _is_at_limit(self) -> bool:
        return self._source.limit is not None and len(self.listed) >= self._source.limit

    @property
    def _has_run_out(self) -> bool:
        """Whether the pages ended by themselves, for a list that states no total."""
        route, last = self._route, self._last
        if last is None:
            return True
        if route.scroll or route.click or last.extracted.next:
            return False
        if route.next or (route.cursor and not last.extracted.cursor):
            return True
        if not route.cursor and "page" not in names_in(route.model_dump(exclude={"fields", "detail"})):
            return True
        if self._met_repeat:  # After a full page, that is how a site with a cap goes on.
            return last.extracted.rows < self._fullest
        return last.index + 1 < route.page_count
