"""Runs `bc repair`, which repairs a source file from a failure's evidence, a saved page or a fresh load."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import unified_diff
from itertools import islice
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.observer import Observer
from browser_crawler.crawling.routes import chosen_routes
from browser_crawler.crawling.steps.runner import StepFailure
from browser_crawler.errors import Outcome, UsageError
from browser_crawler.files import read_bytes, read_text, write_atomic
from browser_crawler.kinds import KINDS
from browser_crawler.model.replies import MAX_BODY, PageFailure, Reply, origin_of
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.catalog import parse_source
from browser_crawler.sources.diagnosis import Unreadable, read_replies, source_zone
from browser_crawler.sources.document import Document
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import time_values
from browser_crawler.sources.records import Record
from browser_crawler.sources.requests import first_address, missing_secrets
from browser_crawler.store.database import run_in_db_thread
from browser_crawler.store.items import recent_records
from browser_crawler.store.records import all_records
from browser_crawler.store.runs import last_healthy_crawl
from browser_crawler.suggest.inference.html_table import html_table
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.record_repair import repair_record_selectors
from browser_crawler.suggest.inference.selector_repair import SelectorRepair, repair_selectors
from browser_crawler.suggest.loading import load_by_request, load_first_call, load_in_tab
from browser_crawler.suggest.saving import rewrite
from browser_crawler.suggest.writing import repaired_text

Known = KnownItems | list[Record]  # A data source's records have no titles or links to be known by.
_MOST_RECORDS = 5000


@dataclass
class RouteDiagnosis:
    """Holds the result of examining one route."""

    number: int
    origin: str  # Where its page came from.
    repair: SelectorRepair = field(default_factory=SelectorRepair)
    trouble: str | None = None  # Why new selectors can't help it.


@dataclass(frozen=True)
class RepairPlan:
    source: Source
    path: Path  # In the workspace, even for a built-in source.
    before: str
    after: str
    findings: list[RouteDiagnosis]

    @property
    def diff(self) -> list[str]:
        old, new = self.before.splitlines(), self.after.splitlines()
        return list(unified_diff(old, new, str(self.source.path), str(self.path), n=2, lineterm=""))


async def plan_repair(
    workspace: Workspace,
    source: Source,
    *,
    only: int | None = None,
    fresh: bool = False,
    file: Path | None = None,
    observer: Observer | None = None,
) -> RepairPlan:
    """Works out the changes that a source needs. It writes no file."""
    if fresh and file:
        raise UsageError("Give either --fresh or --file, not both.")
    before = read_text(source.path)
    routes = dict(chosen_routes(source, only, tabs_first=False))
    known = await run_in_db_thread(_known_of, source)
    findings = []
    async with Engine(workspace, KINDS, observer=observer) as engine:
        if file:
            findings = _from_file(engine, source, routes, file, known)
        elif not fresh:
            for number, (path, reply) in (await run_in_db_thread(_latest_evidence, workspace, source, routes)).items():
                findings.append(_examine(engine, source, number, reply, known, str(path)))
        # Evidence that the selectors can read is from before an earlier repair.
        if not file and not any(each.trouble or each.repair.changes or each.repair.lost for each in findings):
            usable = [number for number, route in routes.items() if not missing_secrets(route, workspace.env)]
            findings = [await _from_the_site(engine, source, number, known) for number in usable or routes]
    after = repaired_text(before, {each.number: each.repair for each in findings if not each.trouble})
    path = source.path if source.path.parent == workspace.sources else workspace.sources / source.path.name
    parse_source(after, path)
    return RepairPlan(source, path, before, after, findings)


def _known_of(source: Source) -> Known:
    if source.kind == "data":
        return [record.fields for record in islice(all_records(source.name), _MOST_RECORDS)]
    return KnownItems(recent_records(source.name))


def save_repair(repair: RepairPlan) -> None:
    if repair.path.exists():
        rewrite(repair.path, repair.before, repair.after)
    else:
        note = "# Repaired by `bc repair`. This file replaces the built-in source: delete it to go back to that.\n"
        write_atomic(repair.path, note + repair.after)


def _examine(engine: Engine, source: Source, number: int, reply: Reply, known: Known, origin: str) -> RouteDiagnosis:
    route, document = source.routes[number - 1], Document(reply)
    failure = None
    try:
        read_replies([reply], route, source, engine.zone, logged_in=False)
    except Unreadable as unreadable:
        failure = unreadable
    has_selectors = route.format in ("html", "json") and (
        source.kind == "data" or (bool(route.items) and "url" in route.fields)
    )
    beyond_selectors = reply.status >= 400 or not has_selectors or bool(failure and failure.extracted.wrong_format)
    if failure and beyond_selectors:
        return RouteDiagnosis(number, origin, trouble=_explain(failure, source))
    if not has_selectors:
        result = SelectorRepair()
    elif isinstance(known, KnownItems):
        result = repair_selectors(document, route, source, known)
    else:
        result = repair_record_selectors(document, route, source, known, source_zone(source, engine.zone))
    if failure and failure.outcome is not Outcome.BROKEN and result.recognised < 3:
        return RouteDiagnosis(number, origin, trouble=_explain(failure, source))
    if failure and not result.records:
        hint = "" if route.in_tab else ' If scripts now draw the list, set via = "page".'
        return RouteDiagnosis(
            number, origin, trouble=f"broken: {failure.message}, and no list was found in its place.{hint}"
        )
    return RouteDiagnosis(number, origin, result if result.records else SelectorRepair())


def _explain(failure: PageFailure, source: Source) -> str:
    match failure.outcome:
        case Outcome.LOGIN:
            step = f"Run `bc login {source.name}`"
        case Outcome.BROKEN if isinstance(failure, StepFailure):
            return f"broken: {failure.message}. Correct that step; `bc crawl {source.name} --headed` stops at it."
        case Outcome.BROKEN:
            step = "Check the route's address"
        case _:
            step = "Try again later with --fresh"
    return f"{failure.outcome}: {failure.message}. New selectors would not help. {step}."


def _from_file(
    engine: Engine, source: Source, routes: dict[int, Route], file: Path, known: Known
) -> list[RouteDiagnosis]:
    """Examines a saved page with the route that it fits best, and with any route that reads the same page."""
    body, findings = read_bytes(file, MAX_BODY), []
    for number, route in routes.items():
        reply = Reply(first_address(source, route, time_values(engine.clock())), body)
        document = Document(reply)
        is_html = route.format in ("html", "jobposting") or bool(route.embedded)
        kind = "json" if not document.is_markup else "feed" if document.entries else "html"
        if kind == ("html" if is_html else route.format):
            findings.append(_examine(engine, source, number, reply, known, str(file)))
    if not findings:
        raise UsageError(
            f"{file}: not in the format of {'that' if len(routes) == 1 else 'any'} route of {source.name}."
        )
    best = min(findings, key=lambda finding: (bool(finding.trouble), finding.repair.changes))
    return [finding for finding in findings if _read_alike(routes[finding.number], routes[best.number])]


def _read_alike(one: Route, other: Route) -> bool:
    """Tells whether two routes read the same page in the same way, as a request and its fallback in a tab do."""
    return (one.url, one.format, one.items) == (other.url, other.format, other.items)


def _latest_evidence(workspace: Workspace, source: Source, routes: dict[int, Route]) -> dict[int, tuple[Path, Reply]]:
    """Returns the page saved at each route's last failure, unless the route has worked since."""
    found: dict[int, tuple[Path, Reply]] = {}
    decided = set()
    for path in sorted(workspace.failures.glob(f"*-{source.name}*/report.json"), reverse=True):
        with suppress(UsageError, ValueError, KeyError, TypeError):  # A folder that was pruned or edited.
            report = json.loads(read_text(path))
            number, moment = report["route"], datetime.fromisoformat(report["time"])
            is_of_list = report["selectors"]["items"]["selector"] is not None
            if report["source"] != source.name or number not in routes or number in decided or not is_of_list:
                continue
            decided.add(number)
            sound = last_healthy_crawl(source.name, number)
            has_page = report["outcome"] not in (Outcome.UNREACHABLE, Outcome.LIMITED)
            has_page &= "step" not in report  # The steps had not yet led to the list.
            if has_page and (sound is None or sound.replace(microsecond=0) <= moment):
                page = next(filter(Path.exists, (path.with_name("body.txt"), path.with_name("page.html"))), path)
                if page != path and (url := web_link(report["url"])):
                    body = read_bytes(page, MAX_BODY)
                    found[number] = page, Reply(url, body, int(report["status"] or 200), fetched=moment)
    # A fallback leaves no evidence while the route before it still gives items.
    alike = {n: seen for failed, seen in found.items() for n in routes if _read_alike(routes[n], routes[failed])}
    return dict(sorted((alike | found).items()))


def _page_with_records(source: Source, start: str) -> str | None:
    """Returns a page of a site that gave records, unless its start did. That may be a sitemap, or only have links."""
    pages = [record.page for record in islice(all_records(source.name), _MOST_RECORDS)]
    return None if start in pages else next((page for page in pages if origin_of(page) == origin_of(start)), None)


async def _from_the_site(engine: Engine, source: Source, number: int, known: Known) -> RouteDiagnosis:
    route = source.routes[number - 1]
    # A step that waits for the rows has rotted with them, and is repaired with them.
    acting = route.model_copy(update={"steps": tuple(step for step in route.steps if step.wait_for != (route.items,))})
    engine.observer.progress(source.name, f"Loading route {number}")

    def has_list(page: Reply) -> bool:
        if not isinstance(known, KnownItems):
            return bool(repair_record_selectors(Document(page), route, source, known, engine.zone).records)
        return route.format != "html" or html_table(ParsedPage(Document(page)), known) is not None

    async with engine.open(source) as context:
        context.start_route(number)
        try:
            token = (await context.token_values(route)).get("token", "")
            request = context.request(route, {"page": route.first_page, "cursor": route.first_cursor, "token": token})
            if route.is_site and (page := await run_in_db_thread(_page_with_records, source, request.url)):
                request, acting = replace(request, url=page), route.model_copy(update={"steps": ()})
            if route.xhr:
                reply = await load_first_call(context, request, acting)
            else:
                reply = (
                    (await load_in_tab(context, request, has_list, acting)).page
                    if route.in_tab
                    else await load_by_request(context, request)
                )
        except PageFailure as failure:
            return RouteDiagnosis(number, "the site", trouble=context.redact(_explain(failure, source)))
    return _examine(engine, source, number, reply, known, "the site")
