"""A request to a site and its reply, whether it came from a tab, from `context.request` or from a file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from browser_crawler.clock import utc_now
from browser_crawler.errors import CrawlerError, Outcome
from browser_crawler.files import MEGABYTE

MAX_BODY = 32 * MEGABYTE
NOT_FOLLOWED = "x-bc-not-followed"  # The header of the empty reply that stands for a redirect which was not followed.


@dataclass(frozen=True)
class Request:
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)
    encoding: str | None = None  # What a tab is to decode the page as, whatever the site says.
    values: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)  # For its steps' placeholders.
    is_next_link: bool = False
    as_guest: bool = False  # It is sent without the source's login.
    # Asked before a redirect of any kind is followed. If it refuses, the reply has that address and NOT_FOLLOWED.
    may_lead_to: Callable[[str], bool] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Reply:
    url: str
    body: bytes = field(repr=False)
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Names are in lower case.
    fetched: datetime = field(default_factory=utc_now)
    outer: "Reply | None" = None  # The page around this frame, or behind this pop-up.

    @classmethod
    def of_text(cls, url: str, text: str, status: int, headers: Mapping[str, str]) -> "Reply":
        """Makes a reply from text that the browser has decoded.

        The byte order mark overrules a stale `<meta charset>`.
        """
        return cls(url, text.encode("utf-8-sig", errors="replace"), status, headers)

    @property
    def is_download(self) -> bool:
        return b"\0" in self.body[:1000] or self.headers.get("content-disposition", "").startswith("attach")

    @cached_property
    def text(self) -> str:
        return html_to_unicode(self.headers.get("content-type"), self.body)[1]


def origin_of(url: str) -> str:
    """Returns the scheme, host and port. A route's headers are sent only there."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


class PageFailure(CrawlerError):
    """A page gave nothing usable. The outcome decides the reaction."""

    def __init__(self, outcome: Outcome, message: str, *, final: bool = False, until: datetime | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.message = message
        self.worth_retrying = outcome is Outcome.UNREACHABLE and not final
        self.until = until  # When a site that limits us may be asked again.
        self.has_submitted = False  # The page's steps had sent a form.
        self.evidence: str | None = None

    def __str__(self) -> str:
        return self.message
