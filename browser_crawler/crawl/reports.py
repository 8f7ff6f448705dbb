"""The report of a page that failed, or that gave items and still looks wrong."""

import re
from typing import TYPE_CHECKING

from browser_crawler.browser.evidence import PageCapture, capture_page, save_evidence
from browser_crawler.clock import iso
from browser_crawler.crawl.attempt import Attempt, NoReply
from browser_crawler.model.recruiters import reply_without_people
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.redaction import hide_named_secrets
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import extract
from browser_crawler.sources.format import PageSpec

if TYPE_CHECKING:
    from browser_crawler.crawl.context import CrawlContext


async def leave_evidence(
    visit: "CrawlContext", request: Request, reader: PageSpec | None, attempt: Attempt | None, failure: PageFailure
) -> str | None:
    """The folder, or None if it can't be written: the page's own error matters more."""
    engine, source = visit.engine, visit.source
    tab = attempt.tab if attempt else None
    reply = attempt.replies[-1] if attempt and attempt.replies else None
    status = reply.status if reply else (tab and tab.status) or None
    console = list(tab.console) if tab else []
    address = reply.url if reply else attempt.address if attempt else request.url
    sight = await capture_page(tab, stuck=isinstance(failure, NoReply)) if tab else PageCapture()
    if attempt and visit.channel.logged_in:
        visit.redact.add(*await attempt.session.cookie_values())
    from_call = reader is not None and reader.xhr is not None and re.search(reader.xhr, address)
    body = reply if not tab or from_call else None
    if reply and not body:
        sight = PageCapture(reply, sight.screenshot)  # The very text that was read, so that `bc extract` sees the same.
    report: dict[str, object] = {
        "source": source.name,
        "route": visit.route_number,
        "time": iso(engine.clock()),
        "outcome": failure.outcome,
        "message": failure.message,
        "url": address,
        "requested": request.url,
        "status": status,
        "proxy": visit.profile.label,
        "logged_in": visit.channel.logged_in,
        "console": console,
        "selectors": {},
    }
    records = []
    if reader and (read := reply or sight.page):
        without_script = source.model_copy(update={"script": None})
        reading = extract(Document(read), reader, without_script, engine.zone)
        report["selectors"], records = reading.counts(reader), reading.records + reading.unusable

    def redact(text: str) -> str:
        # A token that the source failed to select is one that the redactor never learnt.
        return hide_named_secrets(visit.redact(text))

    def censor(text: str) -> str:
        return reply_without_people(text, records) if source.kind == "jobs" else text

    try:
        failures = engine.workspace.failures
        return str(save_evidence(failures, source.name, engine.clock(), report, sight, body, redact, censor))
    except OSError as error:
        failure.message += f" (no evidence could be saved: {error.strerror})"
        return None
