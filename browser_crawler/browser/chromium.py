"""Launches Chromium and its Playwright driver when needed, and replaces both after much use or a crash."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.async_api import Browser, Page, Playwright
from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.cdp import BrowserConnection
from browser_crawler.browser.devtools_pipe import PipeRequest, pipe_request
from browser_crawler.browser.driver import start_driver
from browser_crawler.browser.find import find_chromium
from browser_crawler.config.settings import BrowserSettings
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase

LOADS_PER_BROWSER = 1000
# A limit below what an idle browser needs must not relaunch it for every page.
_LOADS_BEFORE_WEIGHING = 10
_CLOSING_SECONDS = 5
_ANSWER_SECONDS = 30
# With a new profile, Chrome and Edge on Windows try to log on as the user with an empty password, and ten failures lock
# the account. They don't if the profile says that they have tried since the password last changed.
_LOCAL_STATE = {"password_manager": {"os_password_blank": False, "os_password_last_changed": "9223372036854775807"}}

_ARGUMENTS = (
    # Whatever the gateway does not carry must not leave at all: no look-ups, no QUIC, no WebRTC over UDP, and
    # none of the browser's own calls home, which would otherwise take the system's proxy.
    "--proxy-server=socks5://nowhere.invalid:1",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--autofill-server-url=data:,",  # It would describe each form to Google, through the page's own proxy.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_WITHOUT_IMAGES = (
    # This replaces Playwright's own --blink-settings, which give a headless browser a mouse.
    "--blink-settings=imagesEnabled=false,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    "--disable-remote-fonts",
)


class LaunchFailed(CrawlerError):
    """Raised when the browser does not start, for a reason that we have no advice on."""

    def __init__(self, cause: str) -> None:
        super().__init__(Phrase("cause.run_doctor", cause=cause))
        self.cause = cause


class BrowserLost(CrawlerError):
    """Raised when the browser or its driver dies.

    The work can be tried again, and neither site nor proxy is to blame.
    """

    def __init__(self) -> None:
        super().__init__(Phrase("cause.browser_crashed"))


@dataclass(frozen=True)
class Launch:
    settings: BrowserSettings
    headed: bool = False
    images: bool = False
    arguments: tuple[str, ...] = ()
    direct: bool = False  # It is driven through `Instance.connection`. Playwright only starts and closes it.


async def closing(step: Awaitable[object]) -> None:
    """Runs a clean-up step. What it closes may be dead or stuck, and that must not hide the first error."""
    with suppress(Exception):
        async with asyncio.timeout(_CLOSING_SECONDS):
            await step


class Instance:
    """One driver with one browser."""

    def __init__(self, playwright: Playwright, browser: Browser, driver: psutil.Process, scratch: str) -> None:
        self.playwright, self.browser = playwright, browser
        self.connection: BrowserConnection | None = None
        self.loads = 0
        self.holders = 0
        self.retired = False  # Takes no new work, and closes when its holders have left.
        self.lost = False
        self._driver = driver
        self._processes = [driver, *driver.children(recursive=True)]
        self._scratch = scratch
        self._watched: set[asyncio.Timeout] = set()
        browser.on("disconnected", lambda _: self.mark_lost())

    @asynccontextmanager
    async def watched(self) -> AsyncIterator[None]:
        """Runs a block, and raises BrowserLost as soon as the browser dies.

        A call to a dead driver would never return.
        """
        if self.lost:
            raise BrowserLost
        try:
            async with asyncio.timeout(None) as alarm:
                self._watched.add(alarm)
                try:
                    yield
                finally:
                    self._watched.discard(alarm)
        except Exception as error:
            self.check_alive()
            if self.lost and not isinstance(error, CrawlerError):
                raise BrowserLost from None
            raise

    @asynccontextmanager
    async def answering(self) -> AsyncIterator[None]:
        """Sets a time limit on work that involves no site. A browser that misses it has hung, and counts as lost."""
        try:
            async with self.watched(), asyncio.timeout(_ANSWER_SECONDS):
                yield
        except TimeoutError:
            self.mark_lost()
            raise BrowserLost from None

    def check_alive(self) -> None:
        with suppress(psutil.Error):
            if self._driver.status() != psutil.STATUS_ZOMBIE and self.browser.is_connected():
                return
        self.mark_lost()

    def mark_lost(self) -> None:
        self.lost = self.retired = True
        while self._watched:
            self._watched.pop().reschedule(0)

    def memory(self) -> int:
        """Returns the bytes held by the whole process tree. Shared pages, where the OS tells them, are left out."""
        total = 0
        for process in self._tree():
            with suppress(psutil.Error):
                use = process.memory_info()
                total += use.rss - getattr(use, "shared", 0)
        return total

    def run_as_batch(self) -> None:
        """Tells Linux that nobody waits for the browser's single steps. Its share of the processor stays the same.

        A load is hundreds of small messages between its threads. Each would otherwise interrupt its sender, which
        takes an eighth of the time on a busy machine. Threads and processes that start later inherit the policy.
        """
        if sys.platform == "linux":
            for process in self._processes:
                with suppress(psutil.Error, OSError):
                    for thread in process.threads():
                        if os.sched_getscheduler(thread.id) == os.SCHED_OTHER:
                            os.sched_setscheduler(thread.id, os.SCHED_BATCH, os.sched_param(0))

    async def close(self) -> None:
        processes = self._tree()
        if not self.lost:
            await closing(self.browser.close())
        if self.connection:
            self.connection.close()
        # A killed driver orphans its browser and cleans nothing up.
        _kill([process for process in processes if process != self._driver])
        await closing(self.playwright.stop())
        _kill([self._driver])
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _tree(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            self._processes = list({*self._processes, *self._driver.children(recursive=True)})
        self._processes = [process for process in self._processes if process.is_running()]
        return self._processes


class Chromium:
    """Hands out the current Instance. Use it as an async context manager, or call `close`."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.launches = 0
        self._current: Instance | None = None
        self._starting: asyncio.Task[None] | None = None
        self._keepers: dict[Instance, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()

    async def __aenter__(self) -> "Chromium":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def hold(self) -> Instance:
        """Returns the current instance, which stays open until `release`. Holders add to its `loads` as they use it."""
        while self._current is None or self.needs_recycling(self._current):
            if self._starting is None or self._starting.done():
                self._starting = asyncio.create_task(self._start())
            # A launch that was cancelled half-way would leave processes that nobody knows of.
            await asyncio.shield(self._starting)
        self._current.holders += 1
        return self._current

    async def start(self) -> None:
        self.release(await self.hold())

    def release(self, instance: Instance) -> None:
        instance.holders -= 1
        if instance.retired:
            self._changed.set()

    def needs_recycling(self, instance: Instance) -> bool:
        instance.retired |= instance.loads >= LOADS_PER_BROWSER
        return instance.retired

    async def close(self) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        for instance in self._keepers:
            instance.retired, instance.holders = True, 0
        self._changed.set()
        if self._keepers:
            await asyncio.wait(self._keepers.values())

    async def _start(self) -> None:
        # One that is on its way out goes first, so that memory never holds both for nothing.
        if leaving := [keeper for old, keeper in self._keepers.items() if old.holders <= 0]:
            self._changed.set()
            await asyncio.wait(leaving)
        async with pipe_request() if self.launch.direct else nullcontext() as pipe:
            instance = await _launch(self.launch, pipe)
        self.launches += 1
        self._current = instance
        self._keepers[instance] = asyncio.create_task(self._keep(instance))

    async def _keep(self, instance: Instance) -> None:
        """Watches an instance's health and memory, and closes it once it is retired and nobody uses it."""
        weighed = time.monotonic()
        try:
            while not (instance.lost or (instance.retired and instance.holders <= 0)):
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), 0.5)
                instance.check_alive()
                if instance.loads >= _LOADS_BEFORE_WEIGHING and time.monotonic() - weighed > 2:
                    weighed = time.monotonic()
                    instance.retired |= instance.memory() > self.launch.settings.max_memory_mb * MEGABYTE
        finally:
            await instance.close()
            del self._keepers[instance]


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY"))


async def _launch(launch: Launch, pipe: PipeRequest | None) -> Instance:
    if launch.headed and not has_display():
        raise UsageError(
            "There is no display to show the browser on. Run this on a desktop, over `ssh -X` or under `xvfb-run`. "
            "Without a window, a failed crawl still leaves a screenshot: see `bc status`."
        )
    path = find_chromium(launch.settings.path, headed=launch.headed)
    is_root = sys.platform != "win32" and os.geteuid() == 0  # Chromium refuses to sandbox root.
    scratch = tempfile.mkdtemp(prefix="bc-")
    label = f"--browser-crawler={Path(scratch).name}"  # Playwright doesn't tell which processes are this launch's.
    playwright = None
    try:
        playwright = await start_driver()
        # The only launch that takes a profile of ours. Its own context stays unused.
        unused = await playwright.chromium.launch_persistent_context(
            _new_profile(Path(scratch)),
            executable_path=path,
            headless=not launch.headed,
            chromium_sandbox=launch.settings.sandbox and not is_root,
            args=[*_ARGUMENTS, *(() if launch.images else _WITHOUT_IMAGES), *launch.arguments, label],
            artifacts_dir=scratch,
            # With this TMPDIR, even a killed browser leaves nothing behind.
            env={**os.environ, "TMPDIR": scratch, **(pipe.environment if pipe else {})},
            # We stop in order, saving what was read; the driver must not pull the browser away first.
            handle_sigint=False,
            timeout=60_000,
        )
        async with asyncio.timeout(_ANSWER_SECONDS):
            for page in unused.pages:
                await (_minimise(page) if launch.headed else page.close())
            streams = await pipe.streams if pipe else None
        assert unused.browser
        driver = next(child for child in psutil.Process().children() if _has_started(child, label))
        instance = Instance(playwright, unused.browser, driver, scratch)
        instance.connection = BrowserConnection(streams, instance.mark_lost) if streams else None
        if not launch.headed:
            instance.run_as_batch()
        return instance
    except Exception as error:
        if playwright:
            await closing(playwright.stop())
        shutil.rmtree(scratch, ignore_errors=True)
        raise _explain(error, path) from None


def _new_profile(scratch: Path) -> Path:
    profile = scratch / "profile"
    profile.mkdir()
    (profile / "Local State").write_text(json.dumps(_LOCAL_STATE), encoding="utf-8")
    return profile


async def _minimise(page: Page) -> None:
    """Puts the browser's first window out of the way. Closing it would end the browser."""
    await page.set_content("<title>browser-crawler</title>This window keeps the browser running. It closes by itself.")
    with suppress(PlaywrightError):
        devtools = await page.context.new_cdp_session(page)
        window = (await devtools.send("Browser.getWindowForTarget"))["windowId"]
        await devtools.send("Browser.setWindowBounds", {"windowId": window, "bounds": {"windowState": "minimized"}})


def _explain(error: Exception, path: str | None) -> CrawlerError:
    text = error.message if isinstance(error, PlaywrightError) else str(error)
    if "Executable doesn't exist" in text:
        return UsageError(
            "No Chromium was found. Install Chrome, Edge or Chromium, or run "
            f"`{sys.executable} -m playwright install --with-deps chromium`, or set `browser.path` in bc.toml."
        )
    if any(sign in text for sign in ("sandboxing failed", "No usable sandbox", "SUID sandbox", "new namespace")):
        return UsageError(
            "This system refuses Chromium's sandbox. On Debian install `chromium-sandbox`; on Ubuntu 23.10 and later "
            "install Google Chrome, or allow user namespaces (`sudo sysctl kernel.apparmor_restrict_unprivileged_"
            "userns=0`). Inside a container that already isolates it, set `sandbox = false` under [browser] in bc.toml."
        )
    if "XServer" in text or "X server" in text:
        return UsageError("The display refused the browser's window. Check $DISPLAY, or run this under `xvfb-run`.")
    said = [line.split("[err]")[1].strip() for line in text.splitlines() if "[err]" in line] or text.splitlines()
    return LaunchFailed(Phrase("cause.browser_not_started", path=path or "Chromium", said="".join(said[:1])))


def _has_started(driver: psutil.Process, label: str) -> bool:
    with suppress(psutil.Error):
        return any(label in " ".join(child.cmdline()) for child in driver.children())
    return False


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
