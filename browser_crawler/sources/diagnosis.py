"""Decides what a reply is: a list, a block page, a login page, a request to slow down, or a page that we can't read."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from browser_crawler.backoff import DEFAULT_SERVER_WAIT, retry_time
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import NOT_FOLLOWED, PageFailure, Reply, origin_of
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import ExtractResult, extract, fields_of, spelled
from browser_crawler.sources.format import PageSpec, Route, Sign, Signs, Source
from browser_crawler.sources.link_lists import has_link_list
from browser_crawler.sources.selectors import compiled_css, search_json

# Unchecked, because soupsieve takes a fifth of a second over its first selector, and most crawls need none of these.
_sign = Sign.model_construct
# Looked for only on a page with no items: ordinary pages have login forms and captcha scripts too.
_COMMON = Signs(
    blocked=(
        _sign(css="#challenge-form, #challenge-running, #challenge-error-text, #cf-error-details, #px-captcha"),
        _sign(css='title:-soup-contains("Just a moment", "Attention Required", "安全验证", "Access Denied")'),
    ),
    login=(_sign(url=r"(?i)^[^?]*[/.](log-?in|sign[-_]?in|passport|sso)\b"),),
)
# Too weak to tell on a full page, where they may sit in a side bar beside a list whose selector has rotted.
_ON_A_BARE_PAGE = Signs(
    blocked=(
        _sign(css=".cf-turnstile, .g-recaptcha, .h-captcha, .geetest_holder, iframe[src*=captcha]"),
        *(_sign(text=text) for text in ("verify you are human", "are you a robot", "unusual traffic", "人机验证")),
    ),
    login=(_sign(css="input[type=password]"),),
)
# A job's page is read by a selector as loose as `h1`, which a block page has too. A job may be /jobs/sso-engineer.
_INSTEAD_OF_A_JOB = Signs(
    blocked=_COMMON.blocked,
    login=(_sign(url=r"(?i)^[^?]*/(log-?in|sign[-_]?in|passport|sso)(\.\w+)?([/?#]|$)"),),
)
_BOXES_OF_A_FORM = _sign(css="input[type=password], input[type=email], form textarea:not([name*=captcha])")
_TITLE_PARTS = re.compile(r"\s[-:]+\s|: |[|·•»_\u2013—\uff5c]|(?<=[^\x00-\x7f])-")
_LOGIN_TITLE = re.compile(
    r"(\w+ ){0,2}(sign|log)[ -]?(in|on)( (to|required|page|or)\b.*)?|\w{0,12}(登录|登入|登錄|身份认证)", re.IGNORECASE
)
_BARE_PAGE_LETTERS = 1000
_LONGEST_REFUSAL = 500_000  # Characters of markup.
# Messages quote a sign only if the user can find it in the source's file.
_OURS = [sign for _, signs in _COMMON + _ON_A_BARE_PAGE + _INSTEAD_OF_A_JOB for sign in signs]
_SAID = {
    Outcome.LIMITED: Phrase("cause.limited"),
    Outcome.BLOCKED: Phrase("cause.blocked"),
    Outcome.LOGIN: Phrase("cause.login"),
}


class Unreadable(PageFailure):
    """A failure that the reply itself shows."""

    def __init__(self, outcome: Outcome, message: str, reply: Reply, extracted: ExtractResult) -> None:
        until = retry_time(reply.headers, reply.fetched) or reply.fetched + DEFAULT_SERVER_WAIT
        super().__init__(outcome, message, until=until if outcome is Outcome.LIMITED else None)
        self.reply, self.extracted = reply, extracted

    @property
    def is_end_of_list(self) -> bool:
        """Tells whether the page looks like one past the end of the list."""
        gone = self.reply.status in (404, 410)
        return self.outcome is Outcome.BROKEN and (gone or (self.reply.status < 300 and not self.extracted.rows))


def read_replies(
    replies: Sequence[Reply], page_spec: PageSpec, source: Source, zone: tzinfo, logged_in: bool
) -> ExtractResult:
    """Extracts the records of one page: its reply, and those that scrolling brought. Raises Unreadable."""
    whole = None
    for reply in replies:
        document = Document(reply, source)
        extracted = extract(document, page_spec, source, source_zone(source, zone))
        is_job_page = source.kind == "jobs" and not isinstance(page_spec, Route)
        diagnose = _diagnose_data if source.has_free_fields else _diagnose_job if is_job_page else _diagnose
        if fault := diagnose(document, extracted, page_spec, source, logged_in):
            failure = Unreadable(*fault, reply, extracted)
            if whole is None:
                raise failure
            whole.cut_short = None if failure.is_end_of_list else failure
            break
        if whole is None:
            whole = extracted
        else:
            whole.extend(extracted)
    if whole:
        whole.loads = len(replies)
    return whole or ExtractResult()


def source_zone(source: Source, default: tzinfo) -> tzinfo:
    return ZoneInfo(source.timezone) if source.timezone else default


def outcome_of_status(status: int, headers: Mapping[str, str], now: datetime) -> Outcome | None:
    if headers.get("cf-mitigated") == "challenge":
        return Outcome.BLOCKED
    if status == 429 or (status in (403, 503) and retry_time(headers, now)):
        return Outcome.LIMITED
    if status >= 500 or status in (407, 408):
        return Outcome.UNREACHABLE
    if status < 400:
        return None
    return Outcome.LOGIN if status == 401 else Outcome.BLOCKED if status in (403, 418, 451) else Outcome.BROKEN


def shows(sign: Sign, document: Document) -> bool:
    reply = document.reply
    return (
        sign.status in (None, reply.status)
        and (sign.url is None or bool(re.search(sign.url, reply.url)))
        and (sign.json_ is None or search_json(sign.json_, document.json) not in (None, False, "", [], {}))
        and (sign.css is None or compiled_css(sign.css).select_one(document.soup) is not None)
        and (sign.text is None or " ".join(sign.text.lower().split()) in document.words)
    )


def is_challenge(reply: Reply, signs: Signs) -> bool:
    """Tells whether the reply is a bot check. A bare refusal is not one, because it may be meant for one page only."""
    known = signs.blocked + _COMMON.blocked + _ON_A_BARE_PAGE.blocked
    document = Document(reply)
    return "cf-mitigated" in reply.headers or any(shows(sign, document) for sign in known)


def diagnose_page(reply: Reply, asked: str, signs: Signs, login_check: str | None) -> tuple[Outcome, str] | None:
    """Diagnoses a page from which nothing is extracted. A login page is no fault if it was `asked` for."""
    document = Document(reply)
    by_status = outcome_of_status(reply.status, reply.headers, reply.fetched)
    is_bare = len(document.words) < _BARE_PAGE_LETTERS
    is_login_page = any(re.search(sign.url or "", asked) for sign in _INSTEAD_OF_A_JOB.login)
    refusal_signs = signs.model_copy(update={"login": ()}) if is_login_page else signs
    if is_bare or by_status:
        # A captcha beside boxes to type in belongs to a form, such as a contact form.
        weak = () if shows(_BOXES_OF_A_FORM, document) else _ON_A_BARE_PAGE.blocked
        refusal_signs += Signs(blocked=_COMMON.blocked + weak)
    if not is_login_page and reply.url.partition("?")[0].rstrip("/") != asked.partition("?")[0].rstrip("/"):
        refusal_signs += Signs(
            login=_INSTEAD_OF_A_JOB.login + (_ON_A_BARE_PAGE.login if is_bare and login_check else ())
        )
    if by_status is not Outcome.LIMITED and (
        refusal := _refusal(refusal_signs, document, not is_bare and not by_status)
    ):
        return refusal
    if by_status:
        said = _SAID.get(by_status, Phrase("cause.error_status"))
        return by_status, Phrase("common.aside", text=said, aside=f"HTTP {reply.status}")
    if reply.status in (204, 205):
        return Outcome.BROKEN, Phrase("common.aside", text=Phrase("picture.no_page"), aside=f"HTTP {reply.status}")
    if login_check and not is_login_page and not shows(Sign(css=login_check), document):
        return Outcome.LOGIN, Phrase("cause.login_expired", selector=login_check)
    return None


def is_login_form(reply: Reply, login_url: str) -> bool:
    """Tells whether the reply is the form on the page that a source names under [login], or a redirect there."""
    if NOT_FOLLOWED in reply.headers:
        # A site also sends the visitors of a page that is gone to its front page.
        return same_page(reply.url, login_url) and bool(urlsplit(login_url).path.strip("/"))
    return same_page(reply.url, login_url) and _has_login_form(Document(reply))


def same_page(one: str, other: str) -> bool:
    """Compares two addresses without their queries, which tell a login page where to go on to."""
    return len({(origin_of(url), urlsplit(url).path.rstrip("/")) for url in (one, other)}) == 1


def _diagnose_job(
    document: Document, extracted: ExtractResult, page_spec: PageSpec, source: Source, logged_in: bool
) -> tuple[Outcome, str] | None:
    """Diagnoses a job's own page.

    A closed job is no failure, and gives one record with that status. A block page never does.
    """
    fault = _diagnose(document, extracted, page_spec, source, logged_in)
    status, signs = document.reply.status, page_spec.signs + source.signs
    gone = status in (404, 410)
    is_closed = gone or any((status < 400 or sign.status) and shows(sign, document) for sign in signs.closed)
    if fault and not is_closed:
        return fault
    # Little else than a title was found, if this is not the job's page.
    is_bare = len(document.words) < _BARE_PAGE_LETTERS and (gone or len(extracted.filled) < 2)
    refusal_signs = signs + _INSTEAD_OF_A_JOB + (_weak_signs(document) if is_bare else Signs())
    if refusal := _refusal(refusal_signs, document, bool(extracted.records) and not is_bare and not gone):
        return refusal
    if is_closed:
        extracted.records = [{**({} if gone else next(iter(extracted.records), {})), "status": "closed"}]
    return None


def _diagnose_data(
    document: Document, extracted: ExtractResult, page_spec: PageSpec, source: Source, logged_in: bool
) -> tuple[Outcome, str] | None:
    """Diagnoses a data source's page. One that is read as a whole has a heading and a text even if it is a refusal."""
    fault = _diagnose(document, extracted, page_spec, source, logged_in)
    if fault or page_spec.items or page_spec.table or page_spec.format != "html":
        return fault
    if len(document.reply.text) > _LONGEST_REFUSAL or len(document.words) >= _BARE_PAGE_LETTERS:
        return None
    words = [sign for sign in _ON_A_BARE_PAGE.blocked if sign.text]
    own = page_spec.signs + source.signs
    refusal_signs = own + Signs(blocked=(*_COMMON.blocked, *words))
    return _refusal(
        refusal_signs + Signs(login=_INSTEAD_OF_A_JOB.login) if _has_login_form(document) else refusal_signs,
        document,
        False,
    )


def _diagnose(
    document: Document, extracted: ExtractResult, page_spec: PageSpec, source: Source, logged_in: bool
) -> tuple[Outcome, str] | None:
    reply, signs = document.reply, page_spec.signs + source.signs
    has_items = bool(extracted.records) and reply.status < 400
    by_status = outcome_of_status(reply.status, reply.headers, reply.fetched)
    if by_status is not Outcome.LIMITED and (refusal := _refusal(signs, document, has_items)):
        return refusal
    if by_status is Outcome.UNREACHABLE and (refusal := _refusal(Signs(blocked=_COMMON.blocked), document, False)):
        return refusal
    is_plain_refusal = reply.status == 403 and by_status is Outcome.BLOCKED and "cf-mitigated" not in reply.headers
    if is_plain_refusal and _is_bare(document, extracted) and _has_login_form(document):
        return _refusal(_COMMON + _weak_signs(document), document, False)
    if by_status:
        said = _SAID.get(by_status, Phrase("cause.error_status"))
        return by_status, Phrase("common.aside", text=said, aside=f"HTTP {reply.status}")
    checked = logged_in and source.login.check and page_spec.format == "html"
    around = [Document(reply.outer)] if reply.outer else []
    if checked and not any(shows(Sign(css=source.login.check), each) for each in (document, *around)):
        return Outcome.LOGIN, Phrase("cause.login_expired", selector=source.login.check)
    if has_items or (not extracted.rows and any(shows(sign, document) for sign in signs.empty)):
        return None
    if isinstance(page_spec, Route) and page_spec.format == "feed" and document.entries == []:
        return None
    is_bare = _is_titled_login(document) or (_is_bare(document, extracted) and not has_link_list(document.soup))
    if refusal := _refusal(_COMMON + _weak_signs(document) if is_bare else _COMMON, document, False):
        return refusal
    if isinstance(page_spec, Route) and page_spec.allow_empty and not (extracted.rows or extracted.wrong_format):
        return None
    return Outcome.BROKEN, why_nothing(document, extracted, page_spec, source)


def _is_bare(document: Document, extracted: ExtractResult) -> bool:
    return len(document.words) < _BARE_PAGE_LETTERS and not extracted.matched["url"]


def _has_login_form(document: Document) -> bool:
    return any(shows(sign, document) for sign in _ON_A_BARE_PAGE.login)


def _is_titled_login(document: Document) -> bool:
    """Tells whether a page with a password box calls itself a login page. It may list notices beside its form."""
    headings = (document.soup.find(name) for name in ("title", "h1")) if _has_login_form(document) else ()
    parts = (part for each in headings if each for part in _TITLE_PARTS.split(each.get_text()[:300]))
    return any(_LOGIN_TITLE.fullmatch(part.strip()) for part in parts)


def _weak_signs(document: Document) -> Signs:
    """Looks for weak signs of a block page.

    A captcha beside a password box belongs to the login form. It is no ban, and says nothing of the proxy.
    """
    return Signs(login=_ON_A_BARE_PAGE.login) if _has_login_form(document) else _ON_A_BARE_PAGE


def _refusal(signs: Signs, document: Document, has_items: bool) -> tuple[Outcome, str] | None:
    for outcome, said in _SAID.items():
        for sign in getattr(signs, outcome):
            # A story's title may quote any block page's words.
            if not (has_items and sign.text) and shows(sign, document):
                return outcome, said if sign in _OURS else Phrase("common.aside", text=said, aside=str(sign))
    return None


def why_nothing(document: Document, extracted: ExtractResult, page_spec: PageSpec, source: Source) -> str:
    if document.reply.is_download:
        return Phrase("cause.download")
    if extracted.wrong_format:
        if page_spec.xhr and document.is_markup:
            return Phrase("cause.no_xhr", pattern=page_spec.xhr)
        if page_spec.embedded:
            return Phrase("cause.no_embedded", selector=page_spec.embedded)
        if page_spec.format == "feed":
            return Phrase("cause.not_a_feed")
        return Phrase("cause.wrong_format", format=page_spec.format.upper())
    if not extracted.rows and page_spec.table:
        return Phrase("records.no_table", selector=page_spec.table)
    if not extracted.rows and page_spec.format == "jobposting":
        return Phrase("cause.no_posting")
    if not extracted.rows:
        return Phrase("cause.no_rows", selector=page_spec.items) if page_spec.items else Phrase("cause.no_entries")
    fields = fields_of(page_spec)
    is_data = source.has_free_fields
    if is_data and not extracted.filled and not (page_spec.items or page_spec.table):
        named = ", ".join(f"{name} (`{spelled(rules)}`)" for name, rules in fields.items())
        return Phrase("records.no_product") if page_spec.product else Phrase("records.no_values", fields=named)
    for name in source.key if is_data else ("title", "url"):
        if name in fields and not extracted.filled[name]:
            return Phrase("cause.empty_field", field=name, selector=spelled(fields[name]), n=extracted.rows)
    if is_data and source.key and extracted.filled:
        return Phrase("cause.no_fields", n=extracted.rows, fields=", ".join(source.key))
    if isinstance(page_spec, Route) and not is_data:
        return Phrase("cause.no_title_and_link", n=extracted.rows)
    return Phrase("cause.no_fields", n=extracted.rows, fields=", ".join(fields))
