"""Past crawls, recorded as the engine records them."""

from datetime import timedelta

from browser_crawler.browser.evidence import PageCapture, save_evidence
from browser_crawler.clock import utc_now
from browser_crawler.errors import Outcome
from browser_crawler.model.results import Result
from browser_crawler.store.runs import record_run

NOW = utc_now()


def crawled(source, minutes_ago, outcome="ok", **result):
    record_run(Result(source, Outcome(outcome), **result), source, NOW - timedelta(minutes=minutes_ago), 5)


def evidence(workspace, source, minutes_ago, sight=None, body=None, **report):
    moment = NOW - timedelta(minutes=minutes_ago)
    return save_evidence(workspace.failures, source, moment, report, sight or PageCapture(), body, str)
