"""The table of kinds that an engine is given. A kind's package is imported when it is first used."""

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.kind import Kind, Kinds


def _news(workspace: Workspace) -> Kind:
    from browser_crawler.news.kind import NewsKind

    return NewsKind(workspace)


def _jobs(workspace: Workspace) -> Kind:
    from browser_crawler.jobs.kind import JobsKind

    return JobsKind(workspace)


def _data(workspace: Workspace) -> Kind:
    from browser_crawler.records.kind import DataKind

    return DataKind(workspace)


KINDS: Kinds = {"news": _news, "jobs": _jobs, "data": _data}
