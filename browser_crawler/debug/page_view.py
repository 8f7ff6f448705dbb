"""One page on show: in its own tab if it is read as HTML there, else as text in a tab of ours."""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.chromium import closing
from browser_crawler.browser.tab import read_call
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.observer import PageEvent
from browser_crawler.crawling.steps.runner import StepFailure
from browser_crawler.debug.edits import route_number
from browser_crawler.debug.listing import listing_of, number_elements, plain_listing
from browser_crawler.debug.matches import NUMBER, MatchedRow, find_matches
from browser_crawler.debug.overlay import Overlay
from browser_crawler.debug.page_summary import PageSummary, summarise
from browser_crawler.model.replies import Reply
from browser_crawler.model.results import Shape
from browser_crawler.redaction import Redactor
from browser_crawler.sources.diagnosis import source_zone
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import ExtractResult, roots_of
from browser_crawler.sources.format import Route
from browser_crawler.sources.secrets import secrets_of_source


class PageView:
    def __init__(self, workspace: Workspace, seen: PageEvent, usual: Shape | None, steps: list[dict[str, str]]) -> None:
        self._steps = steps
        self.seen, self._usual, self._zone = seen, usual, workspace.settings.zone
        self.source, self.page_spec = seen.source, seen.page_spec  # As last saved.
        self.redact = Redactor(secrets_of_source(seen.source, workspace.env, doubtful=True))
        self._logged_in = workspace.login_file(seen.source.name).exists()
        self.summary = self._summarise(list(seen.replies))
        if seen.failure:
            self.summary = replace(self.summary, failure=seen.failure)
        # Highlights reach into no frame or shadow root, so such rows are listed as text.
        tab = seen.tab if seen.tab and seen.replies and not (seen.tab.frame or seen.tab.flattened) else None
        self._in_page = Overlay(tab.page, tab.devtools) if tab else None
        self._viewer: Overlay | None = None
        self._shown: Overlay | None = None
        self._rows: list[MatchedRow] = []

    @property
    def title(self) -> str:
        number = route_number(self.source, self.page_spec)
        parts = [
            self.source.name,
            number and f"route {number}",
            not isinstance(self.page_spec, Route) and "detail page",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))

    @property
    def closed(self) -> bool:
        return any(overlay and overlay.page.is_closed() for overlay in (self._in_page, self._viewer))

    @property
    def calls(self) -> list[str]:
        """What an `xhr` pattern can choose from."""
        return list(dict.fromkeys(call.url.partition("?")[0] for call in self.seen.tab.calls)) if self.seen.tab else []

    async def read(self) -> PageSummary:
        """Reads the page as it is now, and asks the site for nothing. Raises PlaywrightError or TimeoutError."""
        replies = await self._answers() if self.page_spec.xhr else []
        document, overlay = None, None
        if self._in_page and not replies:
            with suppress(PlaywrightError, TimeoutError):  # It may spin, or have no body to draw in.
                document = await self._live_document(self._in_page)
                replies = [document.reply]
                overlay = self._in_page if self.page_spec.format == "html" or self.page_spec.xhr else None
        replies = replies or list(self.seen.replies)
        if not (overlay and document):
            document = Document(replies[0] if replies else Reply("", b""))
            number_elements(document.soup)
        roots = roots_of(document, self.page_spec) or []
        self._rows = find_matches(document, roots, self.page_spec, self.source, source_zone(self.source, self._zone))
        overlay = overlay or await self._list(document, roots)
        if overlay is not self._shown:
            await overlay.page.bring_to_front()
            self._shown = overlay
        return self._summarise(replies)

    async def show(self, headline: str, notes: list[str], error: str | None, *, held: bool) -> None:
        places = [place for place, row in enumerate(self._rows) if row.usable]
        view = {
            **self.summary.panel(places, self.redact),
            "title": self.title,
            "headline": self.redact(headline),
            "notes": [self.redact(note) for note in notes],
            "error": error and self.redact(error),
            "held": held,
            "steps": self._steps,
            "rows": [asdict(row) for row in self._rows],
        }
        if self._shown:
            await self._shown.call("show", view)

    async def poll(self) -> str | None:
        return await self._shown.poll() if self._shown else None

    async def clear(self) -> None:
        """Removes the overlay. The tab is used again, and photographed if its next page fails."""
        if self._in_page:
            await closing(self._in_page.call("hide"))
        if self._viewer:
            await closing(self._viewer.page.close())

    def _summarise(self, replies: list[Reply]) -> PageSummary:
        if not replies:
            return PageSummary(self.page_spec, ExtractResult(), self.seen.failure)
        summary = summarise(replies, self.page_spec, self.source, self._zone, self._logged_in, self._usual)
        # After a failed step the page may have rows, but they are not the list.
        return replace(summary, failure=self.seen.failure) if isinstance(self.seen.failure, StepFailure) else summary

    async def _answers(self) -> list[Reply]:
        if self.page_spec.xhr == self.seen.page_spec.xhr and not self.seen.failure:
            return list(self.seen.replies)
        answers = []
        for call in list(self.seen.tab.calls) if self.seen.tab else []:
            if re.search(self.page_spec.xhr or "", call.url) and not 300 <= call.status < 400:
                with suppress(PlaywrightError):  # The browser drops old bodies.
                    answers.append(await read_call(call))
        return answers

    async def _live_document(self, overlay: Overlay) -> Document:
        await overlay.mount()
        page, tab, last = await overlay.call("numbered", NUMBER), self.seen.tab, self.seen.replies[-1]
        if not (page and tab):
            raise PlaywrightError("the page has gone")
        status, headers = (tab.document.status, tab.document.headers) if tab.document else (last.status, last.headers)
        # Through a mirror, the crawl's reply has the site's own address and the tab does not.
        url = last.url if page["url"].split("/", 3)[-1] == last.url.split("/", 3)[-1] else page["url"]
        return Document(replace(Reply.of_text(url, page["html"], status, headers), fetched=last.fetched))

    async def _list(self, document: Document, roots: list[Any]) -> Overlay:
        if not self._viewer:
            context = self.seen.session.context
            page = await context.new_page()
            self._viewer = Overlay(page, await context.new_cdp_session(page))
        reply = document.reply
        address = self.redact(reply.url.partition("?")[0])
        pieces = [f"HTTP {reply.status}  {address}\n\n" if reply.url else "No reply came.", *listing_of(roots)]
        if self.page_spec.format == "feed" and roots:
            pieces += ["\nAbove: the entries as the fields read them. Below: the feed as it came.\n\n"]
        if self.page_spec.format == "feed" or not roots:
            pieces += plain_listing(re.sub(rf' {NUMBER}="\d+"', "", reply.text))
        await self._viewer.mount()
        await self._viewer.call("list", self.title, [self.redact(p) if isinstance(p, str) else p for p in pieces])
        return self._viewer
