"""Recognises Playwright's and Chromium's errors by their text, which is all that tells them apart.

An upgrade of either may reword them, so the patterns for a crawl's pages are kept here.
"""

import re

from browser_crawler.browser.driver import STALE, TOO_LARGE
from browser_crawler.i18n import Phrase

# As against a request that the page gave up, or that the browser's own rules stopped.
_CONNECTION_FAILED = re.compile("CONNECTION|EMPTY_RESPONSE|TIMED_OUT|LENGTH_MISMATCH|INCOMPLETE|HTTP2")


def summary(error: BaseException) -> str:
    """Return an error's first line, without the name of the call. The lines after it list the request's headers."""
    text = str(error)
    return text if isinstance(text, Phrase) else re.sub(r"^\w+\.\w+: ", "", text.partition("\n")[0])


def is_too_large(error: BaseException) -> bool:
    return TOO_LARGE in summary(error)


def is_stale_connection(error: BaseException) -> bool:
    return STALE in summary(error)


def is_download(error: BaseException) -> bool:
    return "Download is starting" in summary(error)


def is_bad_redirect(error: BaseException) -> bool:
    return bool(re.search("ERR_UNSAFE_REDIRECT|ERR_TOO_MANY_REDIRECTS", summary(error)))


def is_tab_gone(error: BaseException) -> bool:
    return bool(re.search("has been closed|crashed", summary(error)))


def is_network_error(error: BaseException) -> bool:
    return "net::" in str(error)


def is_page_replaced(error: BaseException) -> bool:
    """Tell whether a script failed because the tab went on to another page."""
    # "Internal error" is the answer of a document that is being torn down as the script arrives.
    return bool(re.search("navigated|context|Internal error", str(error)))


def is_context_destroyed(error: BaseException) -> bool:
    """Tell whether a script was cut off by a navigation. Unlike `is_page_replaced`, it fits no script's own error."""
    return "context was destroyed" in str(error)


def is_bad_selector(error: BaseException) -> bool:
    return bool(re.search("while parsing|SyntaxError|Unknown engine|Unknown attribute", summary(error)))


def is_connection_failure(request_failure: str | None) -> bool:
    return bool(_CONNECTION_FAILED.search(request_failure or ""))


def obstacle_in(call_log: str) -> str | None:
    """Return what kept an action from an element, if the log of its time-out says."""
    obstacles = {"intercepts pointer": "covered", "not enabled": "disabled", "did not find some options": "no_option"}
    return next((name for words, name in obstacles.items() if words in call_log), None)
