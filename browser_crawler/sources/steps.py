"""A step in a source's file: one thing to do on a page. docs/steps.md is its manual."""

import re
from collections.abc import Sequence, Set
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from browser_crawler.errors import suggest
from browser_crawler.sources.placeholders import names_in, secrets_in
from browser_crawler.sources.scalars import Seconds, Text
from browser_crawler.sources.step_selectors import check_keys, check_step_selector
from browser_crawler.tomlfile import OneOrMany, Table

_ON_ELEMENT = ("click", "double_click", "fill", "type", "select", "check", "uncheck", "hover", "wait_for", "wait_gone")
ACTIONS = (*_ON_ELEMENT, "scroll", "press", "goto", "pause", "script", "close")
PAGE_ENDS = ("top", "bottom")  # What `scroll` takes beside a selector.
MOST_STEPS = 500


def _address(text: str) -> str:
    if not re.match(r"https?://[^/?#\s]|\$?\{|[/?#.]", text, re.IGNORECASE):
        raise ValueError("must start with http://, https:// or /")
    return text


Selector = Annotated[str, AfterValidator(check_step_selector)]
# The first that matches is used, and the others are spares.
Selectors = Annotated[tuple[Selector, ...], OneOrMany, Field(min_length=1)]
# The <iframe> elements that lead to a frame, outermost first. A number counts a page's frames from 0.
FramePath = Annotated[tuple[Annotated[Selector, BeforeValidator(lambda part: _frame(part))], ...], OneOrMany]


def _frame(part: Any) -> Any:
    return f"iframe, frame >> nth={part}" if type(part) is int else part


class Step(Table):
    click: Selectors | None = None
    double_click: Selectors | None = None
    fill: Selectors | None = None
    type: Selectors | None = None
    select: Selectors | None = None
    check: Selectors | None = None
    uncheck: Selectors | None = None
    hover: Selectors | None = None
    wait_for: Selectors | None = None
    wait_gone: Selectors | None = None
    scroll: Selectors | None = None
    press: Annotated[Text, AfterValidator(check_keys)] | None = None
    goto: Annotated[str, AfterValidator(_address)] | None = None
    pause: Seconds | None = None
    # Dumps are searched for placeholders, and JavaScript's own `${...}` is none.
    script: str | None = Field(None, min_length=1, exclude=True)
    close: Literal[True] | None = None

    value: Annotated[tuple[Text, ...], OneOrMany] | None = None  # Only `select` takes several.
    totp: str | None = None
    frame: FramePath = ()
    optional: bool = False
    every_page: bool = False  # Also on the pages that `next` leads to.
    timeout: Annotated[Seconds, Field(gt=0)] | None = None

    @property
    def action(self) -> str:
        return next(name for name in ACTIONS if getattr(self, name) is not None)

    @property
    def selectors(self) -> tuple[str, ...]:
        target = getattr(self, self.action)
        return target if isinstance(target, tuple) else ()

    @property
    def has_secret(self) -> bool:
        return bool(self.totp or secrets_in([self.value, self.goto]))

    def __str__(self) -> str:
        """Names the action and its target. It leaves out the value, which may be a secret."""
        if self.script or self.close:
            return self.action
        target = f"{self.pause:g}s" if self.pause is not None else next(iter(self.selectors), self.press or self.goto)
        return f"{self.action} `{target}`"

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        actions = [name for name in ACTIONS if getattr(self, name) is not None]
        if len(actions) > 1:
            raise ValueError(f"a step does one thing, but this has {' and '.join(actions)}. Make a step of each")
        if not actions:
            raise ValueError(f"a step needs one of {', '.join(ACTIONS)}")
        action = actions[0]
        if self.totp is not None and (action not in ("fill", "type") or self.value is not None):
            raise ValueError("totp: goes with fill or type, in place of `value`")
        if self.totp is not None and not secrets_in(self.totp):
            raise ValueError('totp: put the secret in .env, and name it here, as in "${SHOP_TOTP}"')
        if self.value is None and self.totp is None and action in ("fill", "type", "select"):
            raise ValueError(f"value: missing. `{action}` takes the selector, and `value` the text")
        if self.value is not None and action not in ("fill", "type", "select", "script"):
            raise ValueError(f"value: `{action}` takes none")
        if self.value is not None and len(self.value) != 1 and action != "select":
            raise ValueError("value: should be one text")
        if self.frame and not (self.selectors or self.script):
            raise ValueError(f"frame: `{action}` takes none")
        return self


Steps = Annotated[tuple[Step, ...], OneOrMany, Field(max_length=MOST_STEPS)]


def unknown_name(steps: Sequence[Step], known: Set[str], fields: Set[str] = frozenset()) -> str | None:
    """Describes the first placeholder that has no value. A row's `fields` are crawled, so no selector may hold one."""
    for number, step in enumerate(steps, 1):
        for texts, names in ((step.selectors, known), ([step.value, step.goto], known | fields)):
            for name in sorted(names_in(texts) - names):
                return f"steps[{number}]: {{{name}}} is not set. {suggest(name, names)} Or add it under [vars]."
    return None
