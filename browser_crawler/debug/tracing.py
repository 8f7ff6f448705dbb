"""`bc crawl --trace`: a Playwright trace of each source's context."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from browser_crawler.browser.chromium import closing
from browser_crawler.browser.logins import load_login, login_values
from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.observer import Observer, PageEvent
from browser_crawler.debug.scrubbing import scrub_trace
from browser_crawler.errors import UsageError
from browser_crawler.network.profiles import load_profile
from browser_crawler.redaction import secrets_of
from browser_crawler.sources.format import Source
from browser_crawler.sources.secrets import page_steps, secrets_of_source
from browser_crawler.status.evidence import STAMP, traces_folder

_SAVING_SECONDS = 60


class Tracer(Observer):
    def __init__(self, workspace: Workspace, sources: Sequence[Source], say: Callable[[str], None]) -> None:
        self._workspace, self._say = workspace, say
        self._sources = {source.name: source for source in sources}
        self._secrets: dict[str, list[str]] = {}
        self.saved: list[Path] = []

    async def context_opened(self, source_name: str, context: BrowserContext) -> None:
        secret_steps = [step for step in page_steps(self._sources[source_name]) if step.has_secret]
        if any(step.type for step in secret_steps):  # The trace would have it letter by letter.
            self._say(f"{source_name}: no trace is kept, because a step types a secret key by key")
            return
        # Now, since a good crawl replaces the saved login.
        self._secrets.setdefault(source_name, []).extend(self._known_secrets(self._sources[source_name]))
        await context.tracing.start(title=source_name, screenshots=not secret_steps, snapshots=True)
        # Requests without a tab are traced apart.
        await context.request.tracing.start(title=source_name, snapshots=True)

    async def page(self, seen: PageEvent) -> None:
        """Adds a picture of the loaded page to the trace.

        A trace pictures the page only at Playwright's own actions, and the last was the start of the load.
        """
        if seen.tab and seen.replies:
            await closing(seen.tab.draw())
            await closing(seen.tab.page.evaluate("'the page as it was read'"))

    async def context_closing(self, source_name: str, context: BrowserContext) -> None:
        if source_name not in self._secrets:
            return
        secrets, source = self._secrets[source_name], self._sources[source_name]
        try:
            # The trace that Playwright writes has every secret, so it goes to a folder that only the user can read.
            with TemporaryDirectory(prefix="browser-crawler-") as scratch:
                raw = Path(scratch, "tabs.zip"), Path(scratch, "requests.zip")
                async with asyncio.timeout(_SAVING_SECONDS):
                    await context.tracing.stop(path=raw[0])
                    await context.request.tracing.stop(path=raw[1])
                with suppress(PlaywrightError, TimeoutError):
                    async with asyncio.timeout(10):
                        secrets += secrets_of(login_values(dict(await context.storage_state())), doubtful=True)
                path = self._free_name(source_name)
                tokens = [route.token.select for route in source.routes if route.token]
                # The source's next context goes on using them, without asking for them again.
                secrets += await asyncio.to_thread(scrub_trace, raw, path, secrets, tokens)
        except (PlaywrightError, OSError) as error:
            self._say(f"{source_name}: no trace could be saved: {str(error).partition(chr(10))[0] or 'timed out'}")
        else:
            self.saved.append(path)

    def _known_secrets(self, source: Source) -> list[str]:
        workspace = self._workspace
        secrets = secrets_of_source(source, workspace.env, doubtful=True)
        with suppress(UsageError):
            secrets += load_profile(workspace.profiles, source.proxy, workspace.env).secrets
            login = load_login(workspace.login_file(source.name))
            secrets += secrets_of(login_values(login), doubtful=True) if login else []
        return secrets

    def _free_name(self, source_name: str) -> Path:
        folder, stem = traces_folder(self._workspace), f"{utc_now():{STAMP}}-{source_name}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = (folder / f"{stem}{f'.{n}' if n > 1 else ''}.zip" for n in count(1))
        return next(name for name in names if not name.exists())
