"""Saves a page as a picture or a PDF."""

import re
from dataclasses import dataclass
from pathlib import Path

from browser_crawler.browser.picture import PictureSpec
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.lending import save_refreshed_login
from browser_crawler.crawling.routes import chosen_routes
from browser_crawler.crawling.shot import ShotSpec, shoot
from browser_crawler.crawling.steps.in_tab import has_steps
from browser_crawler.errors import UsageError
from browser_crawler.files import write_atomic
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Request
from browser_crawler.network.guard import endpoint
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.catalog import SourceRef, source_of
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.selectors import check_css

_FORMATS = {".png": "png", ".jpg": "jpg", ".jpeg": "jpg", ".pdf": "pdf"}
_NARROWEST, _WIDEST, _LONGEST_WAIT = 200, 7680, 3600


@dataclass(frozen=True)
class Shot:
    """A saved picture or PDF."""

    path: Path
    warnings: tuple[str, ...]  # What it lacks, such as the end of a very tall page.


@dataclass(frozen=True)
class ShotOptions:
    """See `Crawler.shot`."""

    element: str | None = None
    width: int | None = None
    wait: float = 0
    wait_for: str | None = None
    print_styles: bool = False
    source: SourceRef | None = None
    steps: bool = False
    route: int | None = None
    timeout: float | None = None


async def save_shot(engine: Engine, url: str | None, file: Path, options: ShotOptions) -> Shot:
    """Raises UsageError before anything is fetched, and PageFailure without touching the file."""
    picture = _picture_spec(file, options)
    _check(url, options)
    url = _address(url) if url else None
    source = source_of(engine.workspace, options.source or {"delay": 0}, needs_routes=False)
    source = source.model_copy(update={"timeout": options.timeout or source.timeout})
    number, route = _route(source, options) if options.steps or options.route or not url else (1, None)
    spec = ShotSpec(
        url=url, route=route, with_steps=options.steps, wait=options.wait, wait_for=options.wait_for, picture=picture
    )
    await engine.pool.chromium.start()
    typed = frozenset([endpoint(url)] if url else [])
    async with engine.open(source, probe=not options.steps, also_reach=typed) as context:
        context.start_route(number)
        context.session.width = options.width or context.session.width
        try:
            taken = await shoot(context, spec)
        except PageFailure as failure:
            cause = context.redact(failure.message)
            failure.message = Phrase("picture.not_saved", outcome=failure.outcome.value, cause=cause)
            if failure.evidence:
                failure.message = Phrase("picture.see_evidence", text=failure.message, folder=failure.evidence)
            raise
        write_atomic(file, taken.data, mode=0o600 if context.session.logged_in else 0o666)
        await save_refreshed_login(context)
    return Shot(file, tuple(taken.warnings))


def _picture_spec(file: Path, options: ShotOptions) -> PictureSpec:
    if not (kind := _FORMATS.get(file.suffix.lower())) or file.is_dir():
        raise UsageError(f"{file}: name a file that ends in .png, .jpg or .pdf.")
    if kind == "pdf" and options.element:
        raise UsageError("One element can be saved only as .png or .jpg.")
    if kind != "pdf" and options.print_styles:
        raise UsageError("Only a .pdf can be laid out for paper.")
    return PictureSpec(kind, options.element, options.print_styles)


def _check(url: str | None, options: ShotOptions) -> None:
    if not (url or options.source):
        raise UsageError("Give the page's address, or a source.")
    if (options.steps or options.route is not None) and not options.source:
        raise UsageError("Steps and routes belong to a source. Name it too.")
    if options.width is not None and not _NARROWEST <= options.width <= _WIDEST:
        raise UsageError(f"The width must be from {_NARROWEST} to {_WIDEST} pixels.")
    if not 0 <= options.wait <= _LONGEST_WAIT or not (options.timeout is None or 0 < options.timeout <= _LONGEST_WAIT):
        raise UsageError(f"The wait and the timeout must be from 0 to {_LONGEST_WAIT} seconds, and the timeout not 0.")
    for selector in filter(None, (options.element, options.wait_for)):
        try:
            check_css(selector)
        except ValueError as error:
            raise UsageError(f"{selector}: {error}") from None


def _address(text: str) -> str:
    """Complete an address as a browser's address bar does."""
    text = text.strip()
    if re.match(r"(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?#]|$)", text, re.IGNORECASE):
        text = f"http://{text}"
    elif re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)", text):
        text = f"https://{text}"
    if not (link := web_link(text)):
        raise UsageError("Give an address that starts with http:// or https://.")
    return link


def _route(source: Source, options: ShotOptions) -> tuple[int, Route]:
    """Choose the route whose page or steps are wanted: the one that was named, or else the first that has them."""
    routes = [each for each in chosen_routes(source, options.route, tabs_first=False) if each[1].format != "feed"]
    routes = [each for each in routes if each[1].in_tab or each[1].format == "html"]
    if options.steps:
        routes = [each for each in routes if has_steps(source, each[1], Request(each[1].url))]
    if not routes:
        lack = "no route with steps" if options.steps else "no route that shows a page. Give the page's address"
        raise UsageError(f"{source.name} has {lack}.")
    return routes[0]
