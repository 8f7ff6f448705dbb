"""Finds the company that an entry of a board's `companies` stands for."""

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.fetch import FetchSpec
from browser_crawler.crawling.parsers import StatusCheck
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.companies import FollowedCompany, companies_in, company_of

_ANY_PAGE = StatusCheck(
    (Outcome.UNREACHABLE, Outcome.LIMITED, Outcome.BLOCKED, Outcome.LOGIN, Outcome.BROKEN), Phrase("cause.error_status")
)


async def find_company(context: CrawlContext, entry: str) -> FollowedCompany:
    """Raises PageFailure. An address on another site is the company's own page, which embeds the board."""
    board = context.source
    if company := company_of(board, entry):
        return company
    if "://" not in entry or not (address := web_link(entry)):
        raise PageFailure(Outcome.BROKEN, Phrase("careers.bad_entry"))
    reply = (await context.fetcher.fetch(FetchSpec(Request(address), _ANY_PAGE))).replies[-1]
    if found := companies_in(board, reply.url) or companies_in(board, reply.text):
        return found[0]
    raise PageFailure(Outcome.BROKEN, Phrase("careers.not_on_page", board=board.title))
