"""The use cases of `bc jobs` that need no browser: checking what the user asks for, and delivering."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from browser_crawler.clock import utc_now
from browser_crawler.config.jobs import JobsSettings, SweepSettings, parse_since
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.model.salary import MinSalary
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.catalog import load_boards, source_files
from browser_crawler.sources.format import Source
from browser_crawler.store import job_progress
from browser_crawler.store.job_search import JobQuery, with_currency
from browser_crawler.tomlfile import check

if TYPE_CHECKING:
    from browser_crawler.jobs.searches import SearchOptions
    from browser_crawler.jobs.sync import SyncResult


def search_options(
    workspace: Workspace,
    *,
    keywords: Sequence[str] = (),
    cities: Sequence[str] = (),
    addresses: Sequence[str] = (),
    conditions: Sequence[str] = (),
    indexes: Sequence[int] = (),
    since: str | None = None,
    restart: bool = False,
) -> "SearchOptions":
    """Check the searches that the user asks for, and return them for `Crawler.crawl_sources`."""
    from browser_crawler.jobs.searches import SearchOptions

    terms = check(JobsSettings, {"keywords": keywords, "cities": cities}, "The command line")
    if not all(map(web_link, addresses)):
        raise UsageError("--url must be an http or https address.")
    earliest, backend = _parse_since(workspace, since), workspace.settings.jobs.backend
    for call, wanted in (("get_conditions", conditions), ("get_spider_url", indexes)):
        if wanted and not backend.address(call):
            raise UsageError(f"There is no back end to ask for {backend.key_of(call)}. Set url under [jobs.backend].")
    return SearchOptions(terms.keywords, terms.cities, tuple(addresses), conditions, indexes, earliest, restart)


def boards_to_search(workspace: Workspace, names: Sequence[str], searches: "SearchOptions") -> list[Source]:
    """Load boards. An address that the user gives counts as written in the board's file, so it may be a private one."""
    boards = load_boards(workspace, names)
    return [board.model_copy(update={"hosts": (*board.hosts, *searches.addresses)}) for board in boards]


def sweep_settings(workspace: Workspace, overrides: Mapping[str, object]) -> SweepSettings:
    """Return the sweep's settings, with each override that is not None."""
    given = {key: value for key, value in overrides.items() if value is not None}
    return check(SweepSettings, dict(workspace.settings.jobs.sweep) | given, "The command line")


async def deliver(workspace: Workspace, tried_before: datetime) -> "SyncResult":
    """Send each pending record that was last tried before this moment, then write the archive, the page and pushes."""
    from browser_crawler.jobs.sync import deliver_and_export

    return await deliver_and_export(workspace, utc_now, tried_before=tried_before)


def stored_boards(workspace: Workspace, names: Sequence[str]) -> list[str]:
    """Check boards' names, and return them in lower case. A board with stored jobs needs no file."""
    known = {*job_progress.boards(), *source_files(workspace)} if names else set()
    for name in names:
        if name.lower() not in known:
            raise UsageError(f"There is no board {name!r}. {suggest(name, known)}")
    return [name.lower() for name in names]


def job_query(
    workspace: Workspace,
    boards: Sequence[str] | None,
    keywords: Sequence[str] | None,
    cities: Sequence[str] | None,
    company: str | None,
    min_salary: str | None,
    since: str | None,
    status: str,
    *,
    remote: bool | None = None,
    exclude: Sequence[str] | None = None,
) -> JobQuery:
    """Check the user's filters, and turn them into a query of stored jobs. `status` is open, closed or all."""
    try:
        least = None if min_salary is None else MinSalary.parse(min_salary)
    except ValueError as error:
        raise UsageError(f"--min-salary {error}, not {min_salary!r}.") from None
    words = [word.strip() for text in exclude or () for word in re.split("[,;，；、]", text) if word.strip()]
    names, of_status = stored_boards(workspace, boards or ()), None if status == "all" else status
    query = JobQuery(names, keywords or (), cities or (), company, least, of_status, _parse_since(workspace, since))
    return with_currency(replace(query, remote=remote, exclude=words))


def _parse_since(workspace: Workspace, since: str | None) -> datetime | None:
    try:
        return None if since is None else parse_since(since, utc_now(), workspace.settings.zone)
    except ValueError as error:
        raise UsageError(f"--since {error}, not {since!r}.") from None
