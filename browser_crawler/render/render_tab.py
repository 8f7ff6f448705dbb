"""Holds one page in a browser context of its own, which is used for one render and then closed."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import quote

from browser_crawler.browser.cdp import Event, TargetSession
from browser_crawler.render.egress import Egress
from browser_crawler.render.har import Har
from browser_crawler.render.interceptor import RenderInterceptor
from browser_crawler.render.load_failures import LoadFailure
from browser_crawler.render.navigation import Navigator
from browser_crawler.render.options import Options
from browser_crawler.render.picture_memory import PictureMemory
from browser_crawler.render.screen import DEFAULT_VIEWPORT, Picture, TabScreen
from browser_crawler.render.tab_document import TabDocument

# Their requests would pass by the hooks. Splash's WebKit has neither.
_NO_SHARED_WORKERS = "delete Navigator.prototype.serviceWorker; delete window.SharedWorker;"


class RenderTab:
    """Joins the parts of a tab: `navigator` loads, `document` reads, `screen` captures and `interceptor` runs hooks."""

    def __init__(
        self, session: TargetSession, egress: Egress, options: Options, version: Event, memory: PictureMemory
    ) -> None:
        self.session, self.egress = session, egress
        self.interceptor = RenderInterceptor(session, egress, options, version)
        self.navigator = Navigator(session, egress, self.interceptor)
        self.document = TabDocument(session)
        self.screen = TabScreen(session, options.screen, memory, lambda: self.interceptor.has_aborted_images)
        self.browser_version: str = version["product"].partition("/")[2]
        self.har = Har(session, self.interceptor.recorder, self.document, self.browser_version)
        self.crashed = False
        self._selector: str | None = None
        self._alarm: asyncio.Timeout | None = None
        session.on("Page.javascriptDialogOpening", self._on_dialog)
        session.on("Inspector.targetCrashed", self._on_crash)

    @property
    def awaited(self) -> str:
        """Returns what the render is waiting for, as the value of a header."""
        if self.navigator.departures and not self.navigator.settled:
            return "site"
        return f"selector {quote(self._selector[:500], errors='replace')}" if self._selector else "other"

    @contextmanager
    def awaiting(self, selector: str | None) -> Iterator[None]:
        """Notes that a selector is awaited. The note stays if the render's time-out cancels the wait."""
        self._selector = selector
        try:
            yield
        except Exception:
            self._selector = None
            raise
        self._selector = None

    async def prepare(self) -> None:
        """Does all the set-up that does not depend on the request."""
        await asyncio.gather(
            self.session.send("Page.enable"),
            self.session.send("Log.enable"),
            self.session.send("Page.addScriptToEvaluateOnNewDocument", source=_NO_SHARED_WORKERS),
            self.document.time_refreshes(),
            self.session.send("Emulation.setFocusEmulationEnabled", enabled=True),
            self.screen.resize(DEFAULT_VIEWPORT),
        )

    async def set_user_agent(self, value: str) -> None:
        self.interceptor.user_agent = value
        await self.session.send("Emulation.setUserAgentOverride", userAgent=value)

    async def screenshot(self, kind: str, picture: Picture, render_all: bool) -> bytes:
        self.har.mark("_onScreenshotPrepared")
        data = await (self.screen.take_whole if render_all else self.screen.take)(kind, picture)
        self.har.mark(f"_on{kind.title()}Rendered")
        return data

    @asynccontextmanager
    async def watched(self) -> AsyncIterator[None]:
        """Raises RenderError as soon as the page's process dies, since it would never answer."""
        try:
            async with asyncio.timeout(0 if self.crashed else None) as self._alarm:
                yield
        except TimeoutError:
            if not self.crashed:
                raise
            raise LoadFailure("Unknown", 0, "The page crashed", self.navigator.url).error() from None
        finally:
            self._alarm = None

    def _on_dialog(self, event: Event) -> None:
        self.session.spawn(self.session.send("Page.handleJavaScriptDialog", accept=event["type"] == "beforeunload"))

    def _on_crash(self, event: Event) -> None:
        self.crashed = True
        if self._alarm and not self._alarm.expired():
            self._alarm.reschedule(0)
