"""Holds a crawl's pages back while its source logs in, so that many pages that meet a login page cause one login."""

import asyncio
from typing import Protocol

from browser_crawler.errors import Outcome
from browser_crawler.i18n import joined
from browser_crawler.model.replies import PageFailure
from browser_crawler.model.results import NextStep, Result
from browser_crawler.sources.format import PageSpec


class LoginFailure(PageFailure):
    """An automatic login failed. Its message says what to do."""

    def __init__(self, outcome: Outcome, message: str, step: NextStep | None, evidence: str | None = None) -> None:
        super().__init__(outcome, message, final=True)
        self.step, self.evidence = step, evidence


class Renewer(Protocol):
    @property
    def is_proven(self) -> bool:
        """Whether the latest login was seen to work."""

    async def renew(self, *, is_sure: bool) -> bool:
        """Give the session a login that works, and tell whether a form was sent for it. Raises LoginFailure."""

    async def is_lost(self) -> bool:
        """Try the session on a route, and tell whether that asks for a login."""

    async def give_up(self) -> LoginFailure:
        """Stop automatic logins, because a page still asks for a login after one."""


class LoginGate:
    """Decides when a session logs in. Without a `renewer`, it never does."""

    def __init__(self) -> None:
        self.renewer: Renewer | None = None
        self.needs_login = False  # Before its first page.
        self.failure: LoginFailure | None = None  # After one, the crawl fetches nothing more.
        self._good_in: dict[int, int] = {}  # For each spec, by its id, the generation of its latest good page.
        self._generation = 0  # Counts the session's changes of login.
        self.made_by_form = False  # The present generation.
        self._is_in_vain = False
        self._work: asyncio.Task[None] | None = None

    @property
    def may_renew(self) -> bool:
        return self.renewer is not None and not self._is_in_vain

    @property
    def has_good_page(self) -> bool:
        return bool(self._good_in)

    def note_good_page(self, spec: PageSpec, generation: int) -> None:
        self._good_in[id(spec)] = generation

    async def enter(self) -> int:
        """Wait until a page may be fetched, and return the login's generation. Raises LoginFailure."""
        if self.needs_login and not self._work:
            self._work = asyncio.create_task(self._renew(is_sure=True))
        while work := self._work:
            await asyncio.shield(work)  # A page that is no longer wanted must not cut a login short.
        if failure := self.failure:
            # In mid-crawl, only `login` tells every kind to stop, rather than to count each further page as failed.
            outcome = Outcome.LOGIN if self.has_good_page else failure.outcome
            raise LoginFailure(outcome, failure.message, failure.step, failure.evidence)
        return self._generation

    async def renew(self, spec: PageSpec | None, generation: int, caused: int | None, *, is_sure: bool) -> int | None:
        """React to a page of this generation that asked for a login. Raises LoginFailure.

        `caused` is the generation that the page has already caused or waited for. Returns the one in which to fetch the
        page again, or None if that would not help.
        """
        if await self.enter() != generation:
            return self._generation
        if not self.renewer or self._is_in_vain:
            return None
        has_worked = self._good_in.get(id(spec)) == generation  # Then the login may just have expired again.
        if not self.made_by_form:
            if caused == generation:
                return None  # The session works, and this page is closed to it.
        elif not self.renewer.is_proven and (caused == generation or not has_worked):
            self._is_in_vain = True
            if not has_worked:  # This is the first sign that the site has refused the form.
                self.failure = await self.renewer.give_up()
                await self.enter()
            return None
        elif is_sure:
            self._is_in_vain = True  # The source's only list was proven a moment ago.
            return None
        self._work = asyncio.create_task(self._renew(is_sure=is_sure))
        return await self.enter()

    async def ensure_login(self) -> None:
        """Log in if there is no login or it has expired, for pages that we don't read. Raises LoginFailure."""
        if self.renewer and not self.needs_login:
            self.needs_login = await self.renewer.is_lost()
        await self.enter()

    def amend(self, result: Result) -> None:
        """Make a failed login the crawl's outcome, even if only a page that the crawl could do without had met it."""
        if failure := self.failure:
            result.outcome, result.step = failure.outcome, failure.step
            result.evidence = failure.evidence or result.evidence
            if failure.message not in result.message:
                result.message = joined([failure.message, result.message])

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Wait for a login that is under way, unless the crawl is interrupted."""
        if work := self._work:
            if kind and not issubclass(kind, Exception):
                work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _renew(self, *, is_sure: bool) -> None:
        assert self.renewer
        try:
            self.made_by_form = await self.renewer.renew(is_sure=is_sure)
            self._generation += 1
        except LoginFailure as failure:
            self.failure = failure
        finally:
            self._work, self.needs_login = None, False
