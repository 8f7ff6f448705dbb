"""Recognises a company's careers page for `bc add`: by its address, an embedded board, or JobPosting markup."""

import re
from collections.abc import Iterable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.advice import is_unknown_company
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.observer import Observer
from browser_crawler.crawling.paging import Paginator
from browser_crawler.errors import CrawlerError, Outcome, UsageError
from browser_crawler.kinds import KINDS
from browser_crawler.model.replies import PageFailure, Reply, Request, origin_of
from browser_crawler.sources.catalog import load_source, source_files
from browser_crawler.sources.companies import FollowedCompany, companies_in
from browser_crawler.sources.document import Document, text_of
from browser_crawler.sources.format import Source
from browser_crawler.sources.placeholders import secrets_in
from browser_crawler.sources.postings import read_postings
from browser_crawler.sources.records import Record
from browser_crawler.suggest.adding import checked_address, free_path, name_for, probe_source
from browser_crawler.suggest.inference.html_table import html_table
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.loading import load_by_request, load_in_tab, raise_if_limited

_POSTINGS_BOARD = "jobposting"
_ABOUT_JOBS = re.compile(
    r"(?<![a-z])(?:careers?|jobs?|vacanc(?:y|ies)|openings|hiring|positions|open[- ]roles|join[- ](?:us|our|the team)"
    r"|work[- ](?:with|for|at)|karriere|stellen\w*|emplois?|zhaopin)(?![a-z])|workdayjobs|gh_jid=|招聘|加入我们|职位",
    re.IGNORECASE,
)
_MOST_COMPANIES = 2  # A page that names more is a list of other people's jobs.
_LINKS_TRIED = 3


@dataclass(frozen=True)
class CareersPage:
    board: Source
    entry: str  # For the board's `companies`, or for its `addresses` if there is no company.
    company: FollowedCompany | None = None
    records: Sequence[Record] = ()  # The first of its jobs.
    note: str = ""


async def find_careers(
    workspace: Workspace, url: str, name: str | None, proxy: str | None, observer: Observer
) -> CareersPage | None:
    """Return the board that can follow an address, or None if it is no careers page. It writes nothing."""
    address = checked_address(url)
    if secrets_in(address):
        return None
    boards = _company_boards(workspace)
    async with Engine(workspace, KINDS) as engine:
        found = next(iter(_named_in(boards, [address])), None)
        if found is None:
            probe = probe_source(workspace, _probe_path(workspace, address, name), address, proxy)
            try:
                async with engine.open(probe, probe=True) as context:
                    found = await _on_page(context, boards, context.request(probe.routes[0], {}))
            except PageFailure as failure:
                if failure.outcome is Outcome.LIMITED:
                    raise CrawlerError(f"{failure.outcome}: {failure.message}. Try again later.") from None
        if found and found.company:
            observer.progress(found.board.name, f"Reading the jobs of {found.company.account} on {found.board.title}")
            board = found.company.on(found.board)
            return await _with_jobs(engine, found, board.model_copy(update={"proxy": proxy or board.proxy}))
        return found


def _probe_path(workspace: Workspace, address: str, name: str | None) -> Path:
    """Return the file that the page would get as a source, so that it is loaded with that one's proxy and login."""
    if name is not None:
        return free_path(workspace, name.lower())
    try:
        return free_path(workspace, name_for(address).lower())
    except UsageError:  # A company needs no name of its own.
        return workspace.sources / "careers-page.toml"


def _company_boards(workspace: Workspace) -> list[Source]:
    boards = []
    files = source_files(workspace)
    for name, path in files.items():
        with suppress(UsageError):  # A faulty source must not keep another from being added.
            if b"company_patterns" in path.read_bytes():
                boards.append(load_source(workspace, name, files))
    return boards


def _named_in(boards: Sequence[Source], texts: Iterable[str]) -> list[CareersPage]:
    text = "\n".join(texts)
    return [CareersPage(board, each.entry, each) for board in boards for each in companies_in(board, text)]


async def _on_page(context: CrawlContext, boards: Sequence[Source], request: Request) -> CareersPage | None:
    reply = await load_by_request(context, request)
    if moved := _named_in(boards, [reply.url]):
        return moved[0]
    page = Document(reply)
    if reply.status >= 400:
        return await _in_sitemaps(context, boards, request.url) if _ABOUT_JOBS.search(request.url) else None
    if not page.is_markup or page.entries is not None:
        return None
    headings = [text_of(each) for each in page.soup.select("title, h1")[:2]]
    if _ABOUT_JOBS.search(" ".join([request.url, *headings])):
        return await _on_jobs_page(context, boards, request, page)
    if frames := _named_in(boards, (str(frame["src"]) for frame in page.soup.select("iframe[src]"))):
        return frames[0]
    if postings := _with_postings(context, request, page):
        return _in_markup(boards, page) or postings
    # A blog, too, names its company's board. That counts only on a page with nothing else to follow.
    if not (found := _in_markup(boards, page)) or _has_other_list(boards, reply):
        return None
    if "<script" in reply.text:
        rendered = await load_in_tab(context, request, lambda shown: _has_other_list(boards, shown))
        return None if _has_other_list(boards, rendered.page) else found
    return found


async def _on_jobs_page(
    context: CrawlContext, boards: Sequence[Source], request: Request, page: Document
) -> CareersPage | None:
    if found := _in_markup(boards, page) or _with_postings(context, request, page):
        return found
    if found := await _in_sitemaps(context, boards, request.url):
        return found
    if "<script" in page.reply.text:
        rendered = await load_in_tab(
            context, request, lambda shown: bool(_named_in(boards, [shown.text])) or _has_other_list(boards, shown)
        )
        page = Document(rendered.page)
        called = _named_in(boards, [rendered.page.url, *(call.url for call, _ in rendered.calls)])
        if found := next(iter(called), None) or _in_markup(boards, page) or _with_postings(context, request, page):
            return found
    if await _links_to_postings(context, page):
        return CareersPage(load_source(context.workspace, _POSTINGS_BOARD), request.url)
    if "gh_jid=" in request.url:
        raise CrawlerError(
            "This job is on Greenhouse, but its page does not name the company's board. "
            "Try the page that lists all the jobs, or `bc add job-boards.greenhouse.io/COMPANY`."
        )
    return None


def _in_markup(boards: Sequence[Source], page: Document) -> CareersPage | None:
    """Return the company whose board a page embeds, or else the one that it links to."""
    embedded = _named_in(boards, map(str, page.soup.select("iframe[src], script[src]")))
    named = embedded or _named_in(boards, [page.reply.text])
    accounts = {each.company.account.lower() for each in named if each.company}
    return named[0] if 0 < len(accounts) <= _MOST_COMPANIES else None


def _with_postings(context: CrawlContext, request: Request, page: Document) -> CareersPage | None:
    records = [{"title": each["title"], "url": each["url"]} for each in read_postings(page, None)["postings"]]
    return CareersPage(load_source(context.workspace, _POSTINGS_BOARD), request.url, None, records) if records else None


async def _in_sitemaps(context: CrawlContext, boards: Sequence[Source], url: str) -> CareersPage | None:
    """Return the career site that a bare host's robots.txt names."""
    if urlsplit(url).path.strip("/"):
        return None
    robots = await load_by_request(context, Request(f"{origin_of(url)}/robots.txt"))
    named = _named_in(boards, re.findall(r"(?im)^sitemap: *(\S+)", robots.text))
    others = ", ".join(each.entry for each in named[1:])
    return replace(named[0], note=others and f"It has other career sites too: {others}.") if named else None


def _has_other_list(boards: Sequence[Source], reply: Reply) -> bool:
    """Tell whether a page has a list, other than one of links to these boards."""
    page = Document(reply)
    table = html_table(ParsedPage(page), KnownItems())
    rows = page.soup.select(table.items) if table else []
    return 2 * sum(bool(_named_in(boards, [str(row)])) for row in rows) < len(rows)


async def _links_to_postings(context: CrawlContext, page: Document) -> bool:
    board = load_source(context.workspace, _POSTINGS_BOARD)
    links = [each["url"] for each in read_postings(page, board.routes[0].links)["postings"]]
    own = [link for link in dict.fromkeys(links) if origin_of(link) == origin_of(page.reply.url)]
    for link in sorted(own, key=len, reverse=True)[:_LINKS_TRIED]:  # A menu's links are shorter than a job's.
        try:
            if await context.robots.allow(link):
                reply = await load_by_request(context, Request(link))
                if read_postings(Document(reply), None)["postings"]:
                    return True
        except PageFailure as failure:
            raise_if_limited(failure)
    return False


async def _with_jobs(engine: Engine, found: CareersPage, board: Source) -> CareersPage:
    """Read the company's first jobs. Only a company that the board does not know is refused."""
    failures: list[PageFailure] = []
    async with engine.open(board, probe=True) as context:
        for route in board.routes:
            try:
                async with aclosing(Paginator(context, route).pages()) as pages:
                    page = await anext(pages, None)
            except PageFailure as failure:
                failures.append(failure)
                if failure.outcome is not Outcome.BROKEN:
                    break
            else:
                if page is None:
                    return replace(found, note="The company has no open job just now.")
                return replace(found, records=page.extracted.records)
    first = failures[0]
    if is_unknown_company(first):
        raise CrawlerError(f"{board.title} has no company {found.entry!r}. Check the address.")
    return replace(found, note=f"Its jobs could not be read just now: {first.message}.")
