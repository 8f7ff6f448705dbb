"""Runs `bc add --recording`: splits a recording into a sign-in and a route, replays it, and finds the list."""

import asyncio
import copy
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.observer import Observer, StepEvent
from browser_crawler.crawling.steps.finding import find
from browser_crawler.errors import UsageError
from browser_crawler.model.replies import origin_of
from browser_crawler.redaction import Redactor, secrets_of_address
from browser_crawler.sources.placeholders import names_in, secrets_in
from browser_crawler.suggest.adding import SourceDraft, SourceStart, draft_source, name_for
from browser_crawler.suggest.data_analysis import DataTarget
from browser_crawler.suggest.inference.templates import literal
from browser_crawler.suggest.recording import RecordedStep, Recording, read_recording
from browser_crawler.suggest.site_analysis import NoList

_SUBMITS = re.compile(r"submit|log.?[io]n|sign.?in|continue|next|verify|登[录錄入]|确[定认]", re.IGNORECASE)
_LOOK_SECONDS = 10


@dataclass
class ReplayPlan:
    """Holds the source that a recording describes, but for its list."""

    url: str
    start: SourceStart
    origins: list[RecordedStep] = field(default_factory=list)  # Of the route's steps.


class _PasswordBox(Exception):
    """Raised before a recorded text goes into a box that has turned out to be for a password."""


class _Replay(Observer):
    def __init__(self, plan: ReplayPlan, observer: Observer) -> None:
        self._plan, self._observer = plan, observer

    def progress(self, source: str, text: str) -> None:
        self._observer.progress(source, text)

    async def step(self, event: StepEvent) -> None:
        if "running" not in event.states:
            return
        at = event.states.index("running")
        step = event.steps[at]
        self.progress(event.source.name, f"Step {at + 1} of {len(event.steps)}: {step}")
        give_up = time.monotonic() + _LOOK_SECONDS
        # A recording does not say what kind of box it typed into.
        while step.fill and not step.has_secret and time.monotonic() < give_up:
            if box := await find(event.page, step.frame, step.fill, hidden_too=False):
                if await box.evaluate("(box) => box.type === 'password'"):
                    self._plan.origins[at].is_password = True
                    raise _PasswordBox
                return
            await asyncio.sleep(0.1)


async def draft_from_recording(
    workspace: Workspace,
    file: Path,
    name: str | None,
    *,
    proxy: str | None,
    like: str,
    link: str | None,
    observer: Observer,
    target: DataTarget | None = None,
) -> SourceDraft:
    """Replays a recording and returns the text of a source for it. It writes no source, and nothing to `.env`."""
    recording = read_recording(file)
    name = (name if name is not None else name_for(recording.steps[0].keys["goto"])).lower()
    for note in recording.notes:
        observer.progress(name, note)
    while True:
        plan = plan_source(recording, name)
        start, trial = plan.start, copy.copy(workspace)
        for variable in start.needed - workspace.env.keys():
            raise UsageError(
                f"The recording has a one-time code, which works only once. Put the secret that your authenticator app "
                f"was set up with in .env as {variable}, and run this again."
            )
        start.secrets = {key: value for key, value in start.secrets.items() if key not in workspace.env}
        vars(trial)["env"] = {**workspace.env, **start.secrets}  # As if they were in .env already.
        try:
            return await draft_source(
                trial,
                plan.url,
                name,
                proxy=proxy,
                like=like,
                link=link,
                observer=_Replay(plan, observer),
                start=start,
                target=target,
            )
        except _PasswordBox:
            continue
        except NoList:
            if link:
                raise
            observer.progress(name, "The page has no list of stories, so a table is looked for.")
            target = DataTarget.TABLE


def plan_source(recording: Recording, name: str) -> ReplayPlan:
    steps, start = recording.steps, SourceStart()
    prefix = re.sub(r"^(?=\d)|^_*$", "SITE_", re.sub("[^A-Z0-9]", "_", name.upper()))
    keys = {id(step): dict(step.keys) for step in steps}
    end = 0
    if passwords := [at for at, step in enumerate(steps) if step.is_password]:
        users = [at for at in range(passwords[0]) if steps[at].action == "fill"][-1:]
        for at in (*users, *passwords):
            value, stem = steps[at].keys["value"], f"{prefix}_{'USER' if at in users else 'PASSWORD'}"
            variable = stem if start.secrets.get(stem, value) == value else f"{stem}_{steps[at].number}"
            start.secrets[variable], keys[id(steps[at])]["value"] = value, f"${{{variable}}}"
        end = _after_submit(steps, passwords[0])
        if boxes := _code_boxes(steps[end:]):
            start.needed.add(f"{prefix}_TOTP")
            keys |= {id(step): {} for step in steps[end + 1 : end + boxes]}
            action = "type" if boxes > 1 else "fill"
            keys[id(steps[end])] = {action: steps[end].selectors, "totp": f"${{{prefix}_TOTP}}"}
            end = _after_submit(steps, end + boxes - 1)
    redact = Redactor(start.secrets.values())
    for step in steps:
        _finish(keys[id(step)], step, start, redact)
    url, first = _opening(steps[:1] if not end else steps[:end])
    if end:
        start.login = {"url": url, "steps": [made for step in steps[first:end] if (made := keys[id(step)])]}
        typed_on = (origin_of(step.address) for step in steps if secrets_in(keys[id(step)]) and step.address)
        start.hosts = [host.partition("://")[2] for host in dict.fromkeys(typed_on) if host != origin_of(url)]
        url = _landing(steps[end - 1].leads_to) or url
    rest = steps[end:]
    if rest and rest[0].action == "goto":
        url, first = _opening(rest)
        rest = rest[first:]
    start.steps = [keys[id(step)] for step in rest]
    start.notes = list(recording.notes)
    return ReplayPlan(url, start, rest)


def _opening(steps: list[RecordedStep]) -> tuple[str, int]:
    """Returns the last of the addresses that the steps begin by opening, and the number of those steps."""
    count = next((at for at, step in enumerate(steps) if step.action != "goto"), len(steps))
    return steps[count - 1].keys["goto"], count


def _landing(address: str | None) -> str | None:
    """Returns the page that a sign-in led to, without a ticket that worked only then."""
    return address and literal(re.split("[?#]", address)[0] if secrets_of_address(address) else address)


def _after_submit(steps: list[RecordedStep], typed: int) -> int:
    """Returns the place after the step that sends a form. A click on "remember me" may come before that."""
    if steps[typed].leads_to is not None:
        return typed + 1
    clicks: list[int] = []
    for at, step in enumerate(steps[typed + 1 :], typed + 2):
        if step.action == "goto" or (step.action == "fill" and clicks):
            break
        words = " ".join(step.selectors)
        is_button = step.action == "click" and _SUBMITS.search(words) and not re.search("(?i)remember|keep|stay", words)
        if step.leads_to is not None or step.keys.get("press") == "Enter" or is_button:
            return at
        clicks += [at] if step.action == "click" else []
    return clicks[0] if clicks else typed + 1


def _code_boxes(steps: list[RecordedStep]) -> int:
    """Counts the steps at the start that type a one-time code: into one box, or a digit into each."""
    values = [str(step.keys.get("value", "")).replace(" ", "") for step in steps[:8]]
    is_named = values and re.search("(?i)otp|2fa|mfa|(?<!post)(?<!zip)code|token|验证", " ".join(steps[0].selectors))
    if is_named and re.fullmatch(r"\d{6,8}", values[0]):
        return 1
    digits = next((at for at, value in enumerate(values) if not re.fullmatch(r"\d", value)), len(values))
    return digits if digits >= 6 else 0


def _finish(keys: dict[str, Any], step: RecordedStep, start: SourceStart, redact: Redactor) -> None:
    """Takes typed secrets out of a step's selectors, and keeps a text with braces from being read as a placeholder."""
    if keys and step.selectors:
        action = next(iter(keys))
        clean = [selector for selector in step.selectors if redact(selector) == selector] or step.selectors
        keys[action] = clean if len(clean) > 1 else clean[0]
    text = step.keys.get("value")
    if text and keys.get("value") == text and (names_in(text) or secrets_in(text)):
        start.vars[f"text{step.number}"], keys["value"] = text, f"{{text{step.number}}}"
