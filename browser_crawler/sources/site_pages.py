"""Reads what a crawl of a whole site needs to know of any page: its links, and whether it stands in for another."""

import re
from collections.abc import Iterator

from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.sources.diagnosis import is_challenge, shows
from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Route, Sign, Source
from browser_crawler.sources.html_tree import select

_LOGIN_ADDRESS = re.compile(r"(?i)^[^?#]*[/_](log-?in|sign[-_]?in|passport|sso)(\.[\w.]+)?([/?#]|$)")
_ACCOUNT_ADDRESS = re.compile(r"(?i)regist|sign[-_]?up|password|settings|security")
_PASSWORD_BOXES = "//input[@type='password'][not(ancestor::header|ancestor::nav|ancestor::aside|ancestor::dialog)]"
_SHOWN_TEXT = "//body//text()[not(ancestor::script|ancestor::style|ancestor::nav|ancestor::header|ancestor::footer)]"
_BARE_PAGE_LETTERS = 500


def links_in(document: Document, css: str) -> Iterator[tuple[str, str]]:
    """Yield the `href` and text of each link that a selector matches, or that lies within a match."""
    found = select(document.tree, css)
    if found is None:
        for tag in document.soup.select(css):
            for link in [tag] if tag.has_attr("href") else tag.find_all("a", href=True):
                yield str(link["href"]), link.get_text()
    for element in found or ():
        for link in [element] if element.get("href") is not None else element.iterfind(".//a[@href]"):
            text = link.text_content() if len(link) else link.text or ""
            yield link.get("href"), text.strip() or link.get("title") or link.get("aria-label") or ""


def is_login_address(url: str) -> bool:
    return bool(_LOGIN_ADDRESS.search(url))


def is_account_form(document: Document) -> bool:
    """Tell whether a page is the site's own form for signing in or up, at its own address."""
    url = document.reply.url
    return _asks_for_password(document) and (is_login_address(url) or bool(_ACCOUNT_ADDRESS.search(url)))


def refusal_in(document: Document, route: Route, source: Source, *, logged_in: bool) -> tuple[Outcome, str] | None:
    """Return what stands in place of a page: a challenge, a login form or a request to slow down. None if nothing does.

    A site has pages about captchas and logins too, so only a nearly empty page is judged by its looks.
    """
    reply, signs = document.reply, route.signs + source.signs
    for outcome in (Outcome.LIMITED, Outcome.BLOCKED, Outcome.LOGIN):
        for sign in getattr(signs, outcome):
            if shows(sign, document) and not (sign.text and reply.status < 400 and not _is_bare(document)):
                return outcome, Phrase("common.aside", text=Phrase(f"cause.{outcome}"), aside=str(sign))
    if _asks_for_password(document):
        return Outcome.LOGIN, Phrase("cause.login")
    is_alone = len(document.tree.findall(".//a")) < 5 and _is_bare(document)
    if (reply.status >= 400 or is_alone) and is_challenge(reply, signs):
        return Outcome.BLOCKED, Phrase("cause.blocked")
    if logged_in and route.login and reply.status < 400 and (check := source.login.check):
        found = select(document.tree, check)
        if not (shows(Sign(css=check), document) if found is None else found):
            return Outcome.LOGIN, Phrase("cause.login_expired", selector=check)
    return None


def _asks_for_password(document: Document) -> bool:
    return "password" in document.reply.text and bool(document.tree.xpath(_PASSWORD_BOXES)) and _is_bare(document)


def _is_bare(document: Document) -> bool:
    return len("".join("".join(document.tree.xpath(_SHOWN_TEXT)).split())) < _BARE_PAGE_LETTERS
