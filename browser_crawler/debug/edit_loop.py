"""Keeping a page open while the user edits its source, and reading it again at each save."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from browser_crawler.config.workspace import Workspace
from browser_crawler.debug.edits import SourceWatcher, counterpart, unapplied
from browser_crawler.debug.keyboard import enter_pressed, forget_typing
from browser_crawler.debug.page_view import PageView
from browser_crawler.errors import UsageError
from browser_crawler.model.items import clean_text
from browser_crawler.sources.catalog import BUILTIN

_POLL_SECONDS = 0.15
# A page that keeps drawing its list anew is not parsed again more often than this.
_REREAD_SECONDS = 1
_CALLS_LISTED = 10


class EditLoop:
    def __init__(self, workspace: Workspace, view: PageView, say: Callable[[str], None]) -> None:
        self._workspace, self._view, self._say = workspace, view, say
        self._edits = SourceWatcher(workspace, view.source.name)
        self._was_healthy = view.summary.healthy
        self._edited = False
        self._error: str | None = None
        self._unapplied: list[str] = []

    @property
    def fixed(self) -> bool:
        return self._edited and not (self._was_healthy or self._error or self._unapplied) and self._view.summary.healthy

    async def run(self, patience: float | None) -> bool:
        """Reads the page again at each save, until the user goes on.

        Returns False if nobody did anything for `patience` seconds.
        """
        forget_typing()
        await self._refresh()
        self._report()
        limit = f" With no terminal, it goes on by itself after {patience:g} idle seconds." if patience else ""
        self._say(f"To go on, press Enter, click Continue or close the window.{limit}")
        active = read = time.monotonic()
        while not (enter_pressed() or self._view.closed):
            state = None
            with suppress(PlaywrightError, TimeoutError):
                state = await self._view.poll()
            if state == "continue":
                break
            saved, now = self._edits.saved(), time.monotonic()
            if saved:
                await self._take_edit()
            elif state is None and now - read > _REREAD_SECONDS:  # The page was reloaded, left or drawn anew.
                await self._refresh()
                read = time.monotonic()
            if saved or state == "used":
                active = time.monotonic()
            elif patience and now - active > patience:
                return False
            await asyncio.sleep(_POLL_SECONDS)
        return True

    async def _take_edit(self) -> None:
        view, seen = self._view, self._view.seen
        try:
            edited = self._edits.load()
            view.source, view.page_spec = edited, counterpart(seen.source, seen.page_spec, edited)
        except UsageError as error:
            self._error = str(error)
        else:
            self._edited, self._error = True, None
            self._unapplied = unapplied(seen.source, seen.page_spec, edited, view.page_spec)
        await self._refresh()
        self._report()

    async def _refresh(self) -> None:
        view = self._view
        with suppress(PlaywrightError, TimeoutError):  # The user may close or leave the page at any moment.
            summary = await view.read()
            # Until there is an edit the crawl's own reason stands: it also knows how the page's calls went.
            if self._edited or summary.healthy or not view.summary.failure:
                view.summary = summary
            await view.show(self._headline(), self._notes(), self._error, held=True)

    def _report(self) -> None:
        view = self._view
        lines = [self._error] if self._error else [f"{view.title}: {clean_text(self._headline())}"]
        if not self._error:
            lines += [*(view.summary.lines() if view.seen.replies else ()), *self._notes()]
        self._say(view.redact("\n".join(["", *lines])))

    def _headline(self) -> str:
        return f"{'Fixed: ' if self.fixed else ''}{self._view.summary.headline}"

    def _notes(self) -> list[str]:
        view, notes = self._view, []
        name, path, limit = view.source.name, view.source.path, view.source.limit
        if self._unapplied:
            keys = ", ".join(self._unapplied)
            notes.append(f"The page is not loaded again: to try the new {keys}, run `bc crawl {name} --headed` anew.")
        elif self.fixed:
            notes.append(f"Next: press Enter or click Continue, then run `bc crawl {name}` to store the items.")
        elif view.summary.healthy and not self._was_healthy and not self._edited:
            notes.append("The crawl read this page before it had these items. If its list comes late, set `wait_for`.")
        if limit and len(view.summary.extracted.records) > limit:
            notes.append(f"limit = {limit} keeps the first {limit}.")
        if view.page_spec.xhr and view.summary.extracted.wrong_format and view.calls:
            notes.append("\n  ".join(["The page called:", *view.calls[:_CALLS_LISTED]]))
        if view.seen.replies and not self.fixed:
            own = self._workspace.sources / f"{name}.toml"
            how = f"Copy {path} to {own} and edit it" if path.parent == BUILTIN else f"Edit {path}"
            notes.append(f"{how}: each save shows here.")
        return notes
