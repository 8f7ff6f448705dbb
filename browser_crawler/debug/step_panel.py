"""Lists a page's steps in the panel, and shows which one is being done."""

from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from browser_crawler.crawling.observer import StepEvent
from browser_crawler.debug.overlay import Overlay


def step_lines(event: StepEvent) -> list[dict[str, str]]:
    return [{"text": str(step), "state": state} for step, state in zip(event.steps, event.states, strict=True)]


async def show_steps(event: StepEvent, lines: list[dict[str, str]]) -> None:
    """Shows the steps on the page in front. After a failure it hides them, since the page is then photographed."""
    with suppress(PlaywrightError, TimeoutError):  # The page may be going on to another, or have been closed.
        devtools = await event.page.context.new_cdp_session(event.page)
        overlay = Overlay(event.page, devtools)
        await overlay.mount()
        if "failed" in event.states:
            await overlay.call("hide")
        else:
            await overlay.call("steps", event.source.name, lines)
            await overlay.poll()
        await devtools.detach()
