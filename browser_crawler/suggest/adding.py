"""Runs `bc add`, which turns an address into a source file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.engine import Engine
from browser_crawler.crawling.login_gate import LoginFailure
from browser_crawler.crawling.observer import Observer
from browser_crawler.crawling.steps.runner import StepFailure
from browser_crawler.errors import CrawlerError, Outcome, UsageError
from browser_crawler.files import read_text, write_atomic
from browser_crawler.kinds import KINDS
from browser_crawler.model.replies import PageFailure
from browser_crawler.pipeline.domains import site_of
from browser_crawler.pipeline.links import web_link
from browser_crawler.redaction import Redactor
from browser_crawler.sources.catalog import NAME, parse_source, source_files
from browser_crawler.sources.format import Source
from browser_crawler.sources.placeholders import names_in, secrets_in
from browser_crawler.suggest.analyser import SiteAnalysis
from browser_crawler.suggest.data_analysis import DataTarget, analyse_data
from browser_crawler.suggest.inference.templates import literal
from browser_crawler.suggest.saving import rewrite
from browser_crawler.suggest.site_analysis import analyse_site
from browser_crawler.suggest.writing import enabled_text, source_text

# A handful of requests with the user waiting: about what a browser asks of a site for one page.
_DELAY = 0.2


@dataclass
class SourceStart:
    """Holds what a source does before it reaches its list, as a recording tells it."""

    steps: list[dict[str, Any]] = field(default_factory=list)
    login: dict[str, Any] = field(default_factory=dict)
    hosts: list[str] = field(default_factory=list)
    vars: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)  # For .env.
    needed: set[str] = field(default_factory=set)  # Variables that the user has to set.
    notes: list[str] = field(default_factory=list)

    @property
    def keys(self) -> dict[str, Any]:
        return {key: value for key in ("hosts", "vars", "login") if (value := getattr(self, key))}


@dataclass(frozen=True)
class SourceDraft:
    name: str
    path: Path
    text: str
    analysis: SiteAnalysis
    secrets: dict[str, str] = field(default_factory=dict, repr=False)


async def draft_source(
    workspace: Workspace,
    url: str,
    name: str | None = None,
    *,
    proxy: str | None = None,
    like: str = "",
    link: str | None = None,
    observer: Observer | None = None,
    start: SourceStart | None = None,
    target: DataTarget | None = None,
) -> SourceDraft:
    """Inspects a site and returns the text of a source for it. It writes no file."""
    address, start = checked_address(url), start or SourceStart()
    name = (name if name is not None else name_for(address)).lower()
    path = free_path(workspace, name)
    if link and not (names_in(link) and re.match(r"https?://", link)):
        raise UsageError("--link must be an address with a key of the rows in braces: https://example.com/post/{id}")
    probe = probe_source(workspace, path, address, proxy, start)
    async with Engine(workspace, KINDS, observer=observer) as engine:
        try:
            found = await (
                analyse_data(engine, probe, target, like, start.steps)
                if target
                else analyse_site(engine, probe, like, link, start.steps)
            )
        except PageFailure as failure:
            cause = Redactor(start.secrets.values())(failure.message)
            raise CrawlerError(f"{failure.outcome}: {cause}. {_next_step(failure, name, address)}") from None
    found.notes += start.notes
    text = source_text(name, found, proxy, start.keys)
    parse_source(text, path)
    return SourceDraft(name, path, text, found, start.secrets)


def save_draft(workspace: Workspace, draft: SourceDraft) -> None:
    path, env = free_path(workspace, draft.name), workspace.home / ".env"
    if draft.secrets:
        quoted = {name: re.sub(r"([\\'])", r"\\\1", value) for name, value in draft.secrets.items()}
        lines = [*(read_text(env).splitlines() if env.exists() else ()), *(f"{k}='{v}'" for k, v in quoted.items())]
        write_atomic(env.resolve(), "\n".join(lines) + "\n", 0o600)
    write_atomic(path, draft.text)
    if workspace.settings_file.exists():
        before = read_text(workspace.settings_file)
        rewrite(workspace.settings_file, before, enabled_text(before, draft.name))


def checked_address(url: str) -> str:
    typed = url.strip()
    has_scheme = re.match(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d)", typed)
    if typed.startswith(("/", ".")) or not (address := web_link(typed if has_scheme else f"https://{typed}")):
        raise UsageError(f"{url!r} is not a web address. Give one that starts with http:// or https://.")
    return address if secrets_in(address) and not names_in(address) else literal(address)


def name_for(address: str) -> str:
    name, _, suffix = site_of(address).partition(".")
    if not suffix or not re.search("[a-z]", name):
        raise UsageError("Give the source a name with --name.")
    return name


def free_path(workspace: Workspace, name: str) -> Path:
    if not NAME.fullmatch(name):
        raise UsageError(f"--name: {name!r} may have only letters, digits, - and _, and at most 64 of them.")
    if taken := source_files(workspace).get(name):
        raise UsageError(
            f"There is already a source {name!r} ({taken}). Choose another --name, or fix it with `bc repair {name}`."
        )
    return workspace.sources / f"{name}.toml"


def probe_source(
    workspace: Workspace, path: Path, address: str, proxy: str | None, start: SourceStart | None = None
) -> Source:
    """Returns a source whose route matches nothing.

    The engine then says whether the page is a challenge, a login page or an error.
    """
    route = {"url": address, "items": ":not(*)", "fields": {"title": "a", "url": "a"}}
    table = {"delay": _DELAY, **({"proxy": proxy} if proxy else {}), "routes": [route]}
    if start:
        table |= start.keys | {"routes": [route | {"steps": start.steps}]}
    return parse_source(tomlkit.dumps(table), path, workspace.settings.source.get(path.stem))


def _next_step(failure: PageFailure, name: str, address: str) -> str:
    if isinstance(failure, StepFailure | LoginFailure):
        where = f" The page of that moment is in {failure.evidence}." if failure.evidence else ""
        return f"Check that the recording replays in the Recorder panel, in a private window.{where}"
    match failure.outcome:
        case Outcome.LOGIN:
            return f"Log in with `bc login {name} --url {address}`, then run this again."
        case Outcome.BLOCKED:
            return "Challenges are never solved. Try the site's feed, or another network with --proxy."
        case Outcome.LIMITED:
            return "Try again later."
        case _:
            return "Check the address, the network and the proxy."
