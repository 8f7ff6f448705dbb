"""Gives each render a fresh tab, and keeps a few ready in advance."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakSet

import psutil

from browser_crawler.browser.cdp import BrowserConnection, Event, TargetSession
from browser_crawler.browser.chromium import BrowserLost, Chromium, Instance, Launch, closing
from browser_crawler.config.settings import BrowserSettings
from browser_crawler.errors import CrawlerError
from browser_crawler.files import MEGABYTE
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.peers import can_tell_users
from browser_crawler.network.profiles import Profile
from browser_crawler.render.browser_watch import probe, watch
from browser_crawler.render.egress import BAD_PORTS, Egress
from browser_crawler.render.errors import BrowserUnavailable, RenderError
from browser_crawler.render.options import Options
from browser_crawler.render.picture_memory import PictureMemory
from browser_crawler.render.render_tab import RenderTab

T = TypeVar("T")

WARM_TABS = 3
PING_SECONDS = 5

_ARGUMENTS = (
    # All of a page's frames share its process, so one session sees their requests. No two renders share a process.
    "--disable-site-isolation-trials",
    "--block-new-web-contents",
    # Else our scripts for a new document run only with its first script, if ever. The rest are Playwright's settings.
    "--blink-settings=forceMainWorldInitialization=true,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    # Without a graphics card, compositing would go through an emulated one, which is slower.
    "--disable-gpu-compositing",
    # Load into the warm tab's frame instead of building another. The rest are Playwright's, whose list this replaces.
    "--enable-features=RenderDocument:level/crashed-frame,CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies",
    f"--explicitly-allowed-ports={','.join(map(str, sorted(BAD_PORTS)))}",
)


@dataclass(frozen=True)
class _ReadyTab:
    tab: RenderTab
    instance: Instance
    undo: AsyncExitStack


class TabPool:
    def __init__(self, options: Options, settings: BrowserSettings) -> None:
        self.rule = AddressRule(networks=options.networks)
        self.in_memory: WeakSet[RenderTab] = WeakSet()
        self._options = options
        self._picture_memory = PictureMemory()
        self._chromium = Chromium(_launch(options, settings))
        self._warm: deque[asyncio.Task[_ReadyTab]] = deque()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._connected: tuple[Instance, BrowserConnection, Event] | None = None
        self._connecting = asyncio.Lock()
        self._closed = False

    async def warm_up(self) -> None:
        """Starts the browser and the spare tabs. Raises if the browser cannot start."""
        self._chromium.release(await self._chromium.hold())
        self._refill()

    @asynccontextmanager
    async def tab(self, profile: Profile) -> AsyncIterator[RenderTab]:
        """Lends a fresh tab, and closes it afterwards. Raises BrowserLost if the browser dies meanwhile."""
        made = await self._take(password=profile.needs_password and not can_tell_users())
        made.instance.loads += 1
        made.tab.egress.profile = profile
        try:
            async with made.instance.watched(), made.tab.watched():
                yield made.tab
        finally:
            self._start(made.undo.aclose())
            self._refill()

    async def check(self) -> None:
        """Raises BrowserUnavailable unless the browser answers now. One that has gone is replaced first."""
        try:
            instance = await self._chromium.hold()
            try:
                async with instance.watched(), asyncio.timeout(PING_SECONDS):
                    await probe((await self._connect(instance))[0])
            finally:
                self._chromium.release(instance)
        except TimeoutError:
            raise BrowserUnavailable(f"The browser did not answer within {PING_SECONDS} s") from None
        except CrawlerError as error:
            raise BrowserUnavailable(str(error)) from None

    async def close(self) -> None:
        self._closed = True
        await self._chromium.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        # A tab that was being made may have launched another browser meanwhile.
        await self._chromium.close()

    async def _take(self, password: bool) -> _ReadyTab:
        while self._warm and not password:
            with suppress(BrowserLost, RenderError):
                made = await self._claim(self._warm.popleft())
                made.instance.check_alive()
                if not (made.tab.crashed or self._chromium.needs_recycling(made.instance)):
                    return made
                self._start(made.undo.aclose())
        with suppress(BrowserLost):
            return await self._claim(self._start(self._make(password)))
        return await self._claim(self._start(self._make(password)))

    async def _claim(self, making: asyncio.Task[_ReadyTab]) -> _ReadyTab:
        """Waits for a tab that is being made. If cancelled, it closes the tab, so that no context is leaked."""
        try:
            return await asyncio.shield(making)
        except asyncio.CancelledError:
            self._start(self._discard(making))
            raise

    async def _discard(self, making: asyncio.Task[_ReadyTab]) -> None:
        await (await making).undo.aclose()

    def _refill(self) -> None:
        while not self._closed and len(self._warm) < min(WARM_TABS, self._options.slots):
            self._warm.append(self._start(self._make(password=False)))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        # Whoever needs the result sees the error; if nobody does, it is of no interest.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return task

    async def _make(self, password: bool) -> _ReadyTab:
        async with AsyncExitStack() as undo:
            instance = await self._chromium.hold()
            undo.callback(self._chromium.release, instance)
            egress = Egress(self.rule, password)
            await egress.gateway.start()
            undo.push_async_callback(egress.gateway.close)
            async with instance.answering():
                connection, version = await self._connect(instance)
                gateway_proxy = egress.gateway.playwright_proxy
                context = await connection.send(
                    "Target.createBrowserContext",
                    proxyServer=gateway_proxy["server"],
                    proxyBypassList=gateway_proxy["bypass"],
                )
                undo.push_async_callback(_dispose, instance, connection, context)
                target, _ = await asyncio.gather(
                    connection.send("Target.createTarget", url="about:blank", **context),
                    connection.send("Browser.setDownloadBehavior", behavior="deny", **context),
                )
                attached = await connection.send("Target.attachToTarget", flatten=True, **target)
                session = TargetSession(connection, attached["sessionId"], target["targetId"])
                undo.callback(session.close)
                tab = RenderTab(session, egress, self._options, version, self._picture_memory)
                self.in_memory.add(tab)
                async with tab.watched():
                    await tab.prepare()
            return _ReadyTab(tab, instance, undo.pop_all())

    async def _connect(self, instance: Instance) -> tuple[BrowserConnection, Event]:
        async with self._connecting:
            if not self._connected or self._connected[0] is not instance:
                connection = instance.connection
                assert connection
                self._start(self._watch(instance, connection))
                # Playwright has asked that each new page wait for it, and it no longer hears of them.
                await connection.send(
                    "Target.setAutoAttach", autoAttach=False, waitForDebuggerOnStart=False, flatten=True
                )
                self._connected = instance, connection, await connection.send("Browser.getVersion")
            return self._connected[1:]

    async def _watch(self, instance: Instance, connection: BrowserConnection) -> None:
        if await watch(instance, connection, self._chromium.launch.settings.max_memory_mb) and not self._closed:
            await self._chromium.start()


async def _dispose(instance: Instance, connection: BrowserConnection, context: Event) -> None:
    if not instance.lost:
        await closing(connection.send("Target.disposeBrowserContext", **context))


def _launch(options: Options, settings: BrowserSettings) -> Launch:
    if options.maxrss:
        megabytes = options.maxrss * psutil.virtual_memory().total / MEGABYTE if options.maxrss < 1 else options.maxrss
        settings = settings.model_copy(update={"max_memory_mb": round(megabytes)})
    switches = {
        "--ignore-certificate-errors": options.ignore_tls_errors,
        "--disable-web-security": options.cross_domain_access,
    }
    arguments = (*_ARGUMENTS, *(name for name, on in switches.items() if on))
    return Launch(settings, images=True, arguments=arguments, direct=True)
