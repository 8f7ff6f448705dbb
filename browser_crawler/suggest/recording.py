"""Reads the JSON that the Recorder panel of Chrome's and Edge's DevTools exports, as steps."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from browser_crawler.errors import UsageError
from browser_crawler.files import read_text
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.step_selectors import check_keys
from browser_crawler.sources.steps import MOST_STEPS
from browser_crawler.suggest.inference.templates import literal
from browser_crawler.suggest.recorded_selectors import translate
from browser_crawler.tomlfile import check

_MODIFIERS = ("Control", "Alt", "Meta", "Shift")
_EDITING = re.compile(r"(Shift\+)?(Backspace|Delete|ArrowLeft|ArrowRight|Home|End|Tab)|ControlOrMeta\+[acvxz]")
_CONSENT = re.compile(r"cookie|consent|onetrust|gdpr|accept all|reject all|全部接受", re.IGNORECASE)
_PASSWORD = re.compile(r"passw|pwd|passcode|passphrase|[#_\"-]pass\b|密[码碼]|口令", re.IGNORECASE)
_ON_ELEMENT = {"click": "click", "doubleClick": "double_click", "hover": "hover", "change": "fill"}


class _Event(BaseModel):
    url: str = ""


class _Entry(BaseModel):
    """One step as it was recorded. Other keys, such as a click's offset, say nothing that we need."""

    type: str
    target: str = "main"
    selectors: list[str | list[str]] = []
    frame: list[int] = []
    url: str = ""
    value: str | int | float = ""
    key: str = ""
    button: str = "primary"
    expression: str = ""
    visible: bool = True
    count: int = 1
    y: float = 0
    is_mobile: bool = Field(False, alias="isMobile")
    events: list[_Event] = Field([], alias="assertedEvents")

    @property
    def is_in_main(self) -> bool:
        """Whether it was done in the first tab. A pop-up, or another site's frame, is named by its address."""
        return ":" not in self.target


class _File(BaseModel):
    steps: list[_Entry] = Field(max_length=20 * MOST_STEPS)


@dataclass
class RecordedStep:
    keys: dict[str, Any]  # As in a source's file.
    number: int  # In the recording.
    address: str  # Of the page or frame that it was done on, as far as the recording tells.
    leads_to: str | None = None  # Set if a new page followed; empty if its address is not known.
    is_password: bool = False

    @property
    def action(self) -> str:
        return next(iter(self.keys))

    @property
    def selectors(self) -> list[str]:
        target = self.keys[self.action]
        return target if isinstance(target, list) else []


@dataclass
class Recording:
    steps: list[RecordedStep] = field(default_factory=list)  # The first is a `goto`.
    notes: list[str] = field(default_factory=list)  # What was not carried over.


def read_recording(path: Path) -> Recording:
    """Raises UsageError."""
    hint = "In the Recorder panel, choose Export, then JSON."
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not JSON: {error}. {hint}") from None
    if not isinstance(data, dict) or "steps" not in data:
        raise UsageError(f"{path}: not a recording, since it has no `steps`. {hint}")
    recording = _Reader(check(_File, data, path).steps).read()
    if not recording.steps or recording.steps[0].action != "goto":
        raise UsageError(f"{path}: the recording does not start by opening a web page. Record it again on the site.")
    return recording


class _Reader:
    def __init__(self, entries: Sequence[_Entry]) -> None:
        self._entries, self._made = entries, Recording()
        self._typed: Collection[str] = {str(entry.value) for entry in entries if entry.type == "change"}
        self._held: set[str] = set()
        self._address = ""

    def read(self) -> Recording:
        steps = self._made.steps
        for number, entry in enumerate(self._entries, 1):
            try:
                keys = self._keys(entry)
            except ValueError as why:
                self._made.notes.append(f"Step {number} of the recording ({entry.type[:40]}) is left out: {why}.")
                continue
            if keys:
                if entry.frame and entry.is_in_main and keys.keys() - {"press", "goto", "close"}:
                    keys["frame"] = entry.frame
                step = RecordedStep(keys, number, web_link(entry.target) or self._address)
                step.is_password = "fill" in keys and bool(_PASSWORD.search(str(entry.selectors)))
                self._add(step)
            if steps and (entry.events or "goto" in (keys or {})):  # A key's release often carries the event.
                address = web_link(entry.events[-1].url if entry.events else "") or web_link(entry.url) or ""
                steps[-1].leads_to = address
                self._address = address if address and entry.is_in_main else self._address
        return self._made

    def _add(self, step: RecordedStep) -> None:
        """Adds a step, and drops those before it that it makes needless."""
        steps = self._made.steps
        while steps and _is_outdone(steps[-1], step):
            steps.pop()
        steps.append(step)

    def _keys(self, entry: _Entry) -> dict[str, Any] | None:
        """Returns None for an entry that needs no step. Raises ValueError for one that can't be carried over."""
        match entry.type:
            case "navigate":
                if not (address := web_link(entry.url)):
                    if self._made.steps:
                        raise ValueError("it goes to no http or https address")
                    return None  # The new tab in which the recording began.
                return {"goto": literal(address)}
            case "setViewport":
                if entry.is_mobile:
                    raise ValueError("pages are loaded as on a desktop")
                return None
            case "click" | "doubleClick" | "hover" | "change":
                if entry.button != "primary":
                    raise ValueError("only the left mouse button can be used")
                keys: dict[str, Any] = {_ON_ELEMENT[entry.type]: self._selectors(entry)}
                if entry.type == "change":
                    return keys | {"value": str(entry.value)}
                # The banner does not come again once its cookie is set.
                return keys | ({"optional": True} if _CONSENT.search(str(entry.selectors)) else {})
            case "keyDown" | "keyUp":
                return self._press(entry)
            case "scroll":
                return {"scroll": self._selectors(entry) if entry.selectors else "bottom" if entry.y else "top"}
            case "waitForElement":
                return {"wait_for" if entry.visible and entry.count else "wait_gone": self._selectors(entry)}
            case "waitForExpression":
                pause = "await new Promise((done) => setTimeout(done, 100))"
                return {
                    "script": f"async () => {{ while (!(await ({entry.expression.strip().rstrip(';')}))) {pause}; }}"
                }
            case "close":
                return {"close": True}
        raise ValueError("there is no such step here")

    def _selectors(self, entry: _Entry) -> list[str]:
        if not (selectors := translate(entry.selectors, self._typed)):
            raise ValueError("none of its selectors can be used")
        return selectors

    def _press(self, entry: _Entry) -> dict[str, Any] | None:
        key = re.sub("^(Control|Alt|Meta|Shift)(Left|Right)$", r"\1", entry.key)
        if key in _MODIFIERS:
            self._held = self._held | {key} if entry.type == "keyDown" else self._held - {key}
        if key in (*_MODIFIERS, "CapsLock", "AltGraph", "Process", "Dead", "Unidentified") or entry.type == "keyUp":
            return None
        if len(key) == 1 and key not in " \r\n" and (self._held <= {"Shift"} or "Alt" in self._held):
            # It is not quoted, since it may be a letter of a password.
            if any(key.lower() in text.lower() for text in self._typed):
                return None
            raise ValueError("a letter was typed outside a box")
        held = ["ControlOrMeta" if each in ("Control", "Meta") else each for each in _MODIFIERS if each in self._held]
        key = {" ": "Space", "\r": "Enter", "\n": "Enter"}.get(key, key)
        try:
            return {"press": check_keys("+".join([*dict.fromkeys(held), key]))}
        except ValueError:
            raise ValueError("that key can't be pressed") from None


def _is_outdone(before: RecordedStep, step: RecordedStep) -> bool:
    """Tells whether a step leaves nothing of the one before it: a box is recorded again each time that it changes."""
    if before.leads_to is not None:
        return False
    is_same = bool(set(before.selectors) & set(step.selectors)) and before.keys.get("frame") == step.keys.get("frame")
    if step.action == "fill":
        is_editing = bool(_EDITING.fullmatch(before.keys.get("press", "")))
        return is_editing or (is_same and before.action in ("click", "double_click", "fill"))
    if step.action == "double_click":
        return is_same and before.action == "click"
    return step.action == "scroll" and before.keys == step.keys
