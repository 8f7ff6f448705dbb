"""Captures and saves the evidence of a page that failed, or that gave items and still looks wrong."""

import re
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from weakref import WeakKeyDictionary

from browser_crawler.browser.evidence import PageCapture, capture_page, save_evidence
from browser_crawler.clock import Clock, iso
from browser_crawler.crawling.attempt import Attempt, NoReply
from browser_crawler.crawling.policy import StoragePolicy
from browser_crawler.crawling.steps.concealing import conceal_secrets
from browser_crawler.crawling.steps.runner import StepFailure
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Reply, Request
from browser_crawler.redaction import Redactor, hide_named_secrets
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import extract
from browser_crawler.sources.format import PageSpec, Source
from browser_crawler.sources.secrets import all_steps


@dataclass(frozen=True)
class _Captured:
    report: dict[str, object]
    spec: PageSpec | None
    page: PageCapture
    body: Reply | None  # A reply that is not the tab's document.


@dataclass(kw_only=True)
class EvidenceRecorder:
    """Records evidence in two steps, because only the caller knows whether a page's failure matters.

    `capture` keeps the page in memory for as long as the failure exists, and `save` writes it.
    """

    source: Source
    folder: Path | None  # None for a probe, which leaves no evidence.
    proxy_label: str
    logged_in: bool
    redact: Redactor
    policy: StoragePolicy
    clock: Clock
    zone: tzinfo
    _route: int | None = field(default=None, init=False)
    _captured: WeakKeyDictionary[PageFailure, _Captured] = field(default_factory=WeakKeyDictionary, init=False)

    def start_route(self, number: int) -> None:
        self._route = number

    async def capture(
        self, failure: PageFailure, request: Request, spec: PageSpec | None, attempt: Attempt | None
    ) -> None:
        """Capture a page while its tab is still open."""
        if self.folder is None:
            return
        tab = attempt.tab if attempt else None
        reply = attempt.replies[-1] if attempt and attempt.replies else None
        address = reply.url if reply else attempt.address if attempt else request.url
        report: dict[str, object] = {
            "source": self.source.name,
            "route": self._route,
            "time": iso(self.clock()),
            "outcome": failure.outcome,
            "message": failure.message,
            "url": address,
            "requested": request.url,
            "status": reply.status if reply else (tab and tab.status) or None,
            "proxy": self.proxy_label,
            "logged_in": self.logged_in and not request.as_guest,
            "browser": attempt.pooled.identity.version if attempt else None,
            "console": list(tab.console) if tab else [],
            "selectors": {},
        }
        if isinstance(failure, StepFailure):
            report["step"] = failure.number
        types_secrets = any(step.has_secret for step in all_steps(self.source))
        may_show = await conceal_secrets(tab.page, self.redact) if tab and types_secrets else True
        page = await capture_page(tab, stuck=isinstance(failure, NoReply)) if tab else PageCapture()
        page = page if may_show else PageCapture(page.page)
        if attempt and self.logged_in:
            self.redact.add(*await attempt.pooled.cookie_values())
        from_call = spec is not None and spec.xhr is not None and re.search(spec.xhr, address)
        body = reply if not tab or from_call else None
        if reply and not body:
            page = PageCapture(reply, page.screenshot)  # The text that was read, so that `bc extract` sees the same.
        self._captured[failure] = _Captured(report, spec, page, body)

    def save(self, failure: PageFailure) -> None:
        """Write what was captured for a failure, and set its `evidence`. A disk error only adds to its message."""
        captured = self._captured.pop(failure, None)
        if captured is None or self.folder is None:
            return
        report, records = captured.report, []
        if captured.spec and (reply := captured.body or captured.page.page):
            without_script = self.source.model_copy(update={"script": None})
            extracted = extract(Document(reply), captured.spec, without_script, self.zone)
            report["selectors"], records = extracted.counts(captured.spec), extracted.records + extracted.unusable

        def redact(text: str) -> str:
            # A token that the source failed to select is one that the redactor never learnt.
            return hide_named_secrets(self.redact(text))

        def scrub(text: str) -> str:
            return self.policy.scrub_evidence(text, records)

        name, page, body = self.source.name, captured.page, captured.body
        try:
            failure.evidence = str(save_evidence(self.folder, name, self.clock(), report, page, body, redact, scrub))
        except OSError as error:
            failure.message = Phrase("cause.no_evidence", cause=failure.message, error=error.strerror)
