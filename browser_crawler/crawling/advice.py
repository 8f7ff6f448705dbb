"""Chooses the next step that fits a route's failure."""

from browser_crawler.crawling.attempt import NoReply
from browser_crawler.crawling.login_gate import LoginFailure
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import NextStep
from browser_crawler.network.faults import DialFault
from browser_crawler.sources.diagnosis import Unreadable
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import secrets_in


def has_selectors(route: Route) -> bool:
    """Tell whether a route has selectors that `bc repair` can replace."""
    return route.format in ("html", "json") and bool(route.items or route.table or route.fields)


def is_unknown_company(failure: PageFailure) -> bool:
    """Tell whether a company's list does not exist. Workday says so with 422."""
    return isinstance(failure, Unreadable) and failure.reply.status in (404, 410, 422)


def may_be_firewalled(failure: PageFailure) -> bool:
    """Tell whether the network may be keeping us from a site. A firewall drops, resets or misdirects connections."""
    return isinstance(failure, NoReply) and failure.is_unanswered and failure.fault is not DialFault.FORBIDDEN


def step_for(failure: PageFailure, route: Route) -> NextStep | None:
    if isinstance(failure, LoginFailure):
        return failure.step
    if failure.outcome is Outcome.LOGIN:
        return NextStep.SECRET if secrets_in(route.model_dump()) else NextStep.LOGIN
    if failure.outcome is not Outcome.BROKEN:
        return None
    if not isinstance(failure, Unreadable):
        return NextStep.LOOK
    is_a_page = failure.reply.status < 400 and not failure.reply.is_download and not failure.extracted.wrong_format
    return NextStep.REPAIR if is_a_page and has_selectors(route) else NextStep.LOOK


def advice_for(failure: PageFailure, route: Route, source: Source) -> str:
    """Return a sentence to add to the failure's message, or nothing."""
    if source.company_names and is_unknown_company(failure):
        return Phrase("careers.unknown_company", board=source.title)
    match None if isinstance(failure, LoginFailure) else step_for(failure, route):
        case NextStep.SECRET:
            return Phrase("advice.secret", names=joined(secrets_in(route.model_dump()), by="common.and"))
        case NextStep.LOGIN:
            return Phrase("advice.login", source=source.name)
        case NextStep.REPAIR:
            return Phrase("advice.repair", source=source.name)
        case NextStep.LOOK:
            return Phrase("advice.look", file=source.path.name)
    return ""
