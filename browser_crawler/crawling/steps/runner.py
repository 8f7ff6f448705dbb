"""Runs steps on a Playwright page: for a route, a detail page, a login or a picture."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import ElementHandle, Frame, Locator, Page
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import TimeoutError as PlaywrightTimeout

from browser_crawler.browser import error_texts
from browser_crawler.browser.frames import address_of, frames_at
from browser_crawler.clock import utc_now
from browser_crawler.crawling.steps.finding import find, open_menu
from browser_crawler.crawling.steps.windows import Windows
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, origin_of
from browser_crawler.network.guard import endpoint
from browser_crawler.redaction import Redactor
from browser_crawler.sources.format import Source
from browser_crawler.sources.placeholders import Unset, fill_text, secrets_in, time_values
from browser_crawler.sources.requests import written_endpoints
from browser_crawler.sources.script import describe_error
from browser_crawler.sources.steps import PAGE_ENDS, Step

# Seconds: for an optional step's element; before a second-best match will do.
OPTIONAL_SECONDS, _SECOND_BEST = 3.0, 1.5
_FUNCTION_TIMEOUTS = 10  # A Python function may take as long as so many steps.
_SPARES_AFTER, _KEY_SECONDS = 0.5, 0.03
_PASSIVE = ("wait_for", "wait_gone", "pause")
# Draws a box's text as dots. The mark tells evidence to leave the box's value out.
_CONCEAL = """(box) => {
  box.style.setProperty("-webkit-text-security", "disc", "important");
  box.setAttribute("data-bc-secret", "");
  return box.type === "password";
}"""
_FOCUSED = """() => {
  let box = document.activeElement;
  while (box?.shadowRoot?.activeElement) box = box.shadowRoot.activeElement;
  return box;
}"""


class StepFailure(PageFailure):
    """A step could not be done. `number` counts from 1, and `page` is the window that shows why."""

    def __init__(self, outcome: Outcome, message: str, number: int, page: Page, *, found_no_list: bool = False) -> None:
        super().__init__(outcome, message)
        self.number, self.page = number, page
        self.found_no_list = found_no_list  # All was done but the closing wait, as on a search with no results.


class _Fault(Exception):
    def __init__(self, reason: str, outcome: Outcome = Outcome.BROKEN, *, skippable: bool = False) -> None:
        self.reason, self.outcome, self.skippable = reason, outcome, skippable


@dataclass
class StepRunner:
    """Acts on `page` and on the pop-ups that it opens. The caller loads the page first, and closes them all."""

    page: Page
    source: Source
    env: Mapping[str, str]
    values: Mapping[str, Any] = field(default_factory=dict)  # For placeholders, over the source's variables.
    redact: Redactor = field(default_factory=Redactor)  # It is given each secret before that is typed.
    totp: Callable[[str], Awaitable[str]] | None = None  # Gives the present code for a TOTP secret.
    # Called with each step's number and state: "running", then "done", "skipped" or "failed".
    on_step: Callable[[int, str], Awaitable[None]] | None = None
    outward: Callable[[str], str] = str  # Gives the address that is really asked for, where a mirror is set.
    timeout: float | None = None  # For each step, in place of the source's.
    on_password: Callable[[str], None] | None = None  # Called with each secret that goes into a password box.
    windows: Windows = field(init=False)
    typed_secret: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.windows = Windows(self.page)
        self.values = {**time_values(utc_now()), **self.source.vars, **self.values}

    @property
    def submitted(self) -> bool:
        """Whether the steps have sent a request that may change something, so that they must not be tried again."""
        return self.windows.submitted

    async def run(
        self,
        steps: Sequence[Step],
        frame: Sequence[str] = (),
        function: Callable[[Page], Awaitable[object]] | None = None,
    ) -> Page:
        """Do the steps, and return the window that is then in front. Raises StepFailure.

        `frame` is looked in first by the steps that name none. `function` is called after them, as one more step.
        """
        with self.windows.listening():
            await self.windows.settle(self.timeout or self.source.timeout)
            for number, step in enumerate(steps, 1):
                await self._tell(number, "running")
                try:
                    await self._run_step(step, frame, is_last=number == len(steps))
                except _Fault as fault:
                    if step.optional and fault.skippable:
                        await self._tell(number, "skipped")
                        continue
                    await self._tell(number, "failed")
                    message = Phrase("steps.failed", number=number, step=str(step), reason=fault.reason)
                    is_wait = fault.skippable and not function and all(each.wait_for for each in steps[number - 1 :])
                    raise StepFailure(
                        fault.outcome, self.redact(message), number, self.windows.current, found_no_list=is_wait
                    ) from None
                await self._tell(number, "done")
            if function:
                await self._call(function, len(steps) + 1)
        return self.windows.current

    async def _call(self, function: Callable[[Page], Awaitable[object]], number: int) -> None:
        seconds, page = self.timeout or self.source.timeout, self.windows.current
        page.set_default_timeout(seconds * 1000)
        self.windows.turn += 1
        try:
            async with asyncio.timeout(seconds * _FUNCTION_TIMEOUTS):
                await function(page)
        except Exception as error:
            message = describe_error(self.source.path.with_suffix(".py"), error, first_line_only=True)
            raise StepFailure(Outcome.BROKEN, self.redact(message), number, self.windows.current) from None
        if not await self.windows.settle(seconds, is_last=True):
            message = Phrase("cause.no_answer", seconds=seconds)
            raise StepFailure(Outcome.UNREACHABLE, message, number, self.windows.current)

    async def _tell(self, number: int, state: str) -> None:
        if self.on_step:
            await self.on_step(number, state)

    async def _run_step(self, step: Step, frame: Sequence[str], *, is_last: bool) -> None:
        patience = self.timeout or self.source.timeout
        seconds = step.timeout or (min(OPTIONAL_SECONDS, patience) if step.optional else patience)
        try:
            await self._act(step, frame, seconds)
        except Unset as unset:
            if unset.secret:
                raise _Fault(Phrase("cause.secret_unset", name=unset.name), Outcome.LOGIN) from None
            raise _Fault(Phrase("steps.unset", name=unset.name), skippable=True) from None
        except (TimeoutError, PlaywrightTimeout) as error:
            if step.goto:
                raise _Fault(Phrase("cause.no_answer", seconds=seconds), Outcome.UNREACHABLE) from None
            raise _Fault(_why_stuck(str(error), seconds), skippable=True) from None
        except PlaywrightError as error:
            if not error_texts.is_tab_gone(error) or self.windows.current.is_closed():
                is_lost = error_texts.is_tab_gone(error) or error_texts.is_network_error(error)
                outcome = Outcome.UNREACHABLE if is_lost else Outcome.BROKEN
                raise _Fault(error_texts.summary(error), outcome, skippable=not is_lost) from None
            # Otherwise the step has closed its own pop-up, which is what such a button is for.
        if is_last or step.action not in _PASSIVE:
            seconds = max(seconds, patience)
            if not await self.windows.settle(seconds, is_last=is_last):
                raise _Fault(Phrase("cause.no_answer", seconds=seconds), Outcome.UNREACHABLE)
        if lost := self.windows.lost:
            reason = Phrase("cause.call_failed", url=lost.url.partition("?")[0], error=lost.failure)
            raise _Fault(reason, Outcome.UNREACHABLE)

    async def _act(self, step: Step, frame: Sequence[str], seconds: float) -> None:
        page = self.windows.current
        if step.pause is not None:
            await asyncio.sleep(step.pause)
        elif step.wait_gone:
            await self._wait_gone(step, seconds)
        elif step.selectors and not (step.scroll and step.scroll[0] in PAGE_ENDS):
            await self._act_on(await self._find(step, frame, seconds), step, seconds)
        else:
            self.windows.turn += 1
            async with asyncio.timeout(seconds):
                if step.press:
                    await page.keyboard.press(step.press)
                elif step.goto:
                    await self._goto(step, step.goto)
                elif step.close:
                    await (asyncio.sleep(0) if page is self.page else page.close())
                else:
                    await self._run_script(step, step.frame or frame)

    async def _find(self, step: Step, frame: Sequence[str], seconds: float) -> Locator:
        started = time.monotonic()
        selectors = [fill_text(selector, self.values) for selector in step.selectors]
        while True:
            waited = time.monotonic() - started
            # Second best are a box that the site hides behind its own drawing, and the window behind an advertisement.
            is_late = waited >= min(_SECOND_BEST, seconds)
            hidden_too = is_late and step.action in ("select", "check", "uncheck", "click")
            for page in self.windows.open[: None if is_late else 1]:
                for path in dict.fromkeys([step.frame or tuple(frame), step.frame]):
                    # A spare is often looser, so the first selector is given a moment to appear.
                    wanted = selectors if waited >= min(_SPARES_AFTER, seconds) else selectors[:1]
                    if found := await find(page, path, wanted, hidden_too=hidden_too):
                        if step.click and hidden_too and not await found.is_visible():
                            await open_menu(found)
                            if not await found.is_visible():
                                continue
                        self.windows.bring_forward(page)
                        return found
            if waited >= seconds:
                raise _Fault(Phrase("steps.not_found", seconds=seconds), skippable=True)
            await asyncio.sleep(0.1)

    async def _wait_gone(self, step: Step, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        selectors = [fill_text(selector, self.values) for selector in step.selectors]
        while await find(self.windows.current, step.frame, selectors, hidden_too=False):
            if time.monotonic() > give_up:
                raise _Fault(Phrase("steps.still_there", seconds=seconds), skippable=True)
            await asyncio.sleep(0.1)

    async def _act_on(self, target: Locator, step: Step, seconds: float) -> None:
        if step.wait_for:
            return
        texts = await self._texts(step)
        self.windows.turn += 1
        limit = seconds * 1000
        async with asyncio.timeout(seconds + 2 + 10 * _KEY_SECONDS * len("".join(texts))):
            box: Locator | ElementHandle = target
            if step.has_secret:
                # A locator would look again, perhaps on another site's page. A handle stays in its document.
                box = await target.element_handle(timeout=limit)
                if await self._prepare_for_secret(box) and self.on_password:
                    self.on_password(texts[0])
            match step.action:
                case "click":
                    await target.click(timeout=limit, no_wait_after=True)
                case "double_click":
                    await target.dblclick(timeout=limit)
                case "hover":
                    await target.hover(timeout=limit)
                case "scroll":
                    await target.evaluate("(element) => element.scrollIntoView()", timeout=limit)
                case "check" | "uncheck":
                    await _tick(target, step.action == "check", limit)
                case "select":
                    await box.select_option(texts, timeout=limit, force=not await box.is_visible())
                case "fill" if await box.evaluate("(box) => box.localName === 'select'"):
                    await box.select_option(texts, timeout=limit)  # A recording does not tell a list from a box.
                case "fill":
                    await box.fill(texts[0], timeout=limit)
                case "type":
                    await box.fill("", timeout=limit)
                    await self._type(target.page, texts[0], is_secret=step.has_secret)

    async def _type(self, page: Page, text: str, *, is_secret: bool) -> None:
        """Type wherever the focus is, since a code's boxes pass it on."""
        for letter in text:
            if is_secret:
                await self._prepare_for_secret(await _focused(page))
            self.windows.turn += 1  # A search may ask anew at each key, and only the last answer counts.
            await page.keyboard.type(letter)
            await asyncio.sleep(_KEY_SECONDS)

    async def _goto(self, step: Step, template: str) -> None:
        page = self.windows.current
        self._learn_secrets(template)
        address = urljoin(page.url, self.outward(fill_text(template, self.values, self.env, url=True)))
        if not address.lower().startswith(("http://", "https://")):
            raise _Fault(Phrase("cause.not_http", url=address))
        if step.has_secret:
            self._check_host(address)
        await page.goto(address, wait_until="commit", timeout=0)

    async def _run_script(self, step: Step, path: Sequence[str]) -> None:
        frames: list[Frame]
        while not (frames := await frames_at(self.windows.current, path)):
            await asyncio.sleep(0.1)
        if step.scroll:
            await frames[0].evaluate(f"scrollTo(0, {int(step.scroll[0] == 'bottom')} * document.body.scrollHeight)")
            return
        texts = await self._texts(step)
        if step.has_secret:
            self._check_host(address_of(frames[0]))
        try:
            await frames[0].evaluate(str(step.script), texts[0] if texts else None)
        except PlaywrightError as error:
            if not error_texts.is_context_destroyed(error):  # A script may well lead to another page.
                raise

    async def _texts(self, step: Step) -> list[str]:
        self._learn_secrets([step.value, step.totp])
        if not step.totp:
            return [fill_text(text, self.values, self.env) for text in step.value or ()]
        if not self.totp:
            raise _Fault(Phrase("steps.no_totp"))
        code = await self.totp(fill_text(step.totp, self.values, self.env))
        self.redact.add(code)
        return [code]

    def _learn_secrets(self, texts: object) -> None:
        self.redact.add(*(self.env[name] for name in secrets_in(texts) if name in self.env))

    async def _prepare_for_secret(self, box: ElementHandle | None) -> bool:
        """Check the box's host, and hide its text. Returns whether it is a password box."""
        frame = await box.owner_frame() if box else None
        self._check_host(address_of(frame) if frame else "")
        if box:
            return bool(await box.evaluate(_CONCEAL))
        return False

    def _check_host(self, address: str) -> None:
        named = set(written_endpoints(self.source, self.env))
        named |= {(host, 443) for host, port in named if port == 80}
        for host, port in list(named):
            with suppress(ValueError):
                named.add(endpoint(self.outward(f"{'http' if port == 80 else 'https'}://{host}:{port}/")))
        with suppress(ValueError):
            if endpoint(address) in named:
                self.typed_secret = True
                return
        raise _Fault(Phrase("steps.other_host", host=origin_of(address).partition("://")[2] or "about:blank"))


async def _focused(page: Page) -> ElementHandle | None:
    frame = page.main_frame
    while (box := (await frame.evaluate_handle(_FOCUSED)).as_element()) and (inner := await box.content_frame()):
        frame = inner
    return box


async def _tick(box: Locator, ticked: bool, limit: float) -> None:
    if await box.is_checked(timeout=limit) == ticked:
        return
    # Sites often hide the real box, or cover it with one that they draw.
    if await box.evaluate("(box) => box.matches('input:enabled')", timeout=limit):
        await box.dispatch_event("click", timeout=limit)
    else:
        await box.set_checked(ticked, timeout=limit)


def _why_stuck(log: str, seconds: float) -> str:
    """Explain a time-out by Playwright's log, which is not shown because it may quote the value."""
    return Phrase(f"steps.{error_texts.obstacle_in(log) or 'stuck'}", seconds=seconds)
