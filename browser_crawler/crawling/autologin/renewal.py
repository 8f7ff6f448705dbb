"""Logs in by a source's steps, proves the login and saves it. A form that was sent is never sent again."""

from collections.abc import Mapping
from contextlib import suppress

from browser_crawler.browser.chromium import BrowserLost
from browser_crawler.browser.logins import State, UnreadableLogin, load_login, replace_login
from browser_crawler.crawling import page_evidence
from browser_crawler.crawling.autologin.account import Account, parse_totp
from browser_crawler.crawling.autologin.form import FormResult, LoginForm
from browser_crawler.crawling.context import CrawlContext
from browser_crawler.crawling.login_gate import LoginFailure
from browser_crawler.crawling.login_proof import EMPTY_STATE, LoginCheck, Proof, Sessions, open_trial, prove
from browser_crawler.crawling.throttle import local_time
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, origin_of
from browser_crawler.model.results import NextStep
from browser_crawler.network.proxy import NoProxy
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.placeholders import Unset, fill_text, secrets_in
from browser_crawler.sources.requests import first_address


class AutoLogin:
    """Makes new logins for one source."""

    def __init__(self, sessions: Sessions, source: Source) -> None:
        self._sessions, self._source, self._workspace = sessions, source, sessions.workspace
        self.path = self._workspace.login_file(source.name)
        self.is_proven = False  # The latest login.

    async def account(self) -> Account:
        """Return the account that the steps name. Raises LoginFailure if a secret is missing or malformed."""
        source = self._source
        if not (source.login.url or source.routes):
            raise LoginFailure(Outcome.BROKEN, Phrase("login.no_address"), None)
        start = Route.model_construct(url=source.login.url) if source.login.url else source.routes[0]
        site = origin_of(first_address(source, start, {})).partition("://")[2]
        return await Account.of(site, _credentials(source, self._workspace.env))

    async def log_in(self, account: Account, *, on_request: bool = False) -> State:
        """Log in, and save the login. Hold the account's turn. Raises LoginFailure.

        Only a login `on_request` of the user is made after one that failed.
        """
        stopped = await account.why_stopped()
        if stopped and not on_request:
            raise LoginFailure(Outcome.LOGIN, self._naming_source(stopped), NextStep.RESUME)
        try:
            async with open_trial(self._sessions, self._source, EMPTY_STATE) as context:
                # The stop comes first and is lifted afterwards, so that it also holds if this process is killed.
                form = LoginForm(context, lambda: account.set_stop(self._stop(Phrase("login.cut_off"))))
                try:
                    await form.send()
                finally:
                    if not form.result.is_sent:
                        await account.set_stop(stopped)
        except (PageFailure, NoProxy, BrowserLost) as error:
            known = error if isinstance(error, PageFailure) else PageFailure(Outcome.UNREACHABLE, str(error))
            redact = context.redact if isinstance(error, PageFailure) else str
            message: str = Phrase("login.failed", cause=redact(known.message))
            raise LoginFailure(known.outcome, message, NextStep.LOOK, known.evidence) from None
        result = form.result
        if not result.is_sent:
            assert result.failure
            outcome = Outcome.BLOCKED if result.is_challenge else result.failure.outcome
            message = context.redact(Phrase("login.failed", cause=self._challenge(result) or result.failure.message))
            raise LoginFailure(
                outcome, message, NextStep.LOOK, page_evidence.save(context, result.captured, outcome, message)
            )
        proof = await self.try_out(result.state) if result.state else None
        if (cause := self._why_not(result, proof)) is None:
            assert proof
            self.is_proven = result.shows_account or proof.verdict is LoginCheck.PROVEN
            replace_login(self.path, proof.state)
            await account.set_stop(None)
            return proof.state
        outcome = Outcome.BLOCKED if result.is_challenge else Outcome.LOGIN
        message = self._stop(self._challenge(result) or context.redact(cause))
        await account.set_stop(message)
        raise LoginFailure(
            outcome, message, NextStep.RESUME, page_evidence.save(context, result.captured, outcome, message)
        )

    async def give_up(self, cause: str) -> LoginFailure:
        """Stop automatic logins, and return the failure to report."""
        message = self._stop(cause)
        await (await self.account()).set_stop(message)
        return LoginFailure(Outcome.LOGIN, message, NextStep.RESUME)

    async def try_out(self, state: State) -> Proof:
        """Try a login on the source's routes, but without their steps, which may send forms of their own."""
        source = self._source
        if not source.routes:
            return Proof(LoginCheck.NO_DIFFERENCE, "", state)
        bare: dict[str, object] = {
            "steps": (),
            "frame": (),
            "xhr": None,
            "embedded": None,
            "wait_for": None,
            "click": None,
        }
        bare_page = bare | {"format": "html", "items": source.login.check or "body", "fields": {}, "detail": None}
        routes = tuple(
            route.model_copy(update=bare_page)
            if route.steps or ((source.script or source.step_functions) and route.in_tab)
            else route
            for route in source.routes
        )
        script = None if any(route.in_tab for route in routes) else source.script
        return await prove(
            self._sessions,
            source.model_copy(update={"routes": routes, "script": script, "step_functions": frozenset()}),
            state,
            quietly=True,
        )

    def _why_not(self, result: FormResult, proof: Proof | None) -> str | None:
        """Say why a form that was sent gave no login, if it gave none."""
        if proof and proof.verdict is LoginCheck.PROVEN:
            return None
        if result.failure or not proof:
            return result.failure.message if result.failure else Phrase("login.cut_off")
        if proof.verdict is LoginCheck.REFUSED or result.is_challenge:
            return proof.reason or Phrase("cause.blocked")
        if proof.verdict is LoginCheck.NO_ANSWER and not result.shows_account:
            if not self.path.exists():  # It may well work, and crawls use it for as long as it does.
                replace_login(self.path, proof.state)
            return Phrase("login.unproven", cause=proof.reason)
        if result.left_nothing and not result.shows_account and self._source.routes:
            return Phrase("login.left_nothing")
        return None

    def _challenge(self, result: FormResult) -> str | None:
        return Phrase("login.challenge", source=self._source.name) if result.is_challenge else None

    def _stop(self, cause: str) -> str:
        time = local_time(self._sessions.clock(), self._workspace.settings.zone)
        return Phrase("login.stopped", time=time, cause=cause, source=self._source.name)

    def _naming_source(self, stop: str) -> str:
        """Reword a stop for this source, since another one with the same account may have caused it."""
        return Phrase(stop.key, **stop.values | {"source": self._source.name}) if isinstance(stop, Phrase) else stop


class SessionRenewer:
    """Gives a crawl's session a new login when it has lost its own."""

    def __init__(self, sessions: Sessions, context: CrawlContext) -> None:
        self._context, self._logins = context, AutoLogin(sessions, context.source)

    async def renew(self, *, is_sure: bool) -> bool:
        context = self._context
        if not is_sure:  # One page may be closed even to members, and that must not cause a login in every run.
            proof = await self._try_session()
            if proof.verdict is LoginCheck.PROVEN or proof.is_blocked:
                return False
        context.report_progress(Phrase("login.progress"))
        account = await self._logins.account()
        async with account.turn():
            state = None
            with suppress(UnreadableLogin):
                state = load_login(self._logins.path)
            # Another run may have logged in meanwhile.
            if state and state != context.login.saved:
                proof = await self._logins.try_out(state)
                if proof.verdict is not LoginCheck.REFUSED:
                    await context.use_login(proof.state, saved=state)
                    return False
            state = await self._logins.log_in(account)
        await context.use_login(state, saved=state)
        return True

    @property
    def is_proven(self) -> bool:
        return self._logins.is_proven

    async def give_up(self) -> LoginFailure:
        return await self._logins.give_up(Phrase("login.in_vain"))

    async def is_lost(self) -> bool:
        proof = await self._try_session()
        return proof.verdict is LoginCheck.REFUSED and not proof.is_blocked

    async def _try_session(self) -> Proof:
        context = self._context
        proof = await self._logins.try_out(await context.session.state())
        await context.use_login(proof.state, saved=context.login.saved)  # Trying it may have spent a cookie.
        return proof


def _credentials(source: Source, env: Mapping[str, str]) -> list[str]:
    """Return all that the steps type or give to the site. Raises LoginFailure."""
    found = []
    for step in source.login.steps:
        for text in (*(step.value or ()), *filter(None, [step.totp, step.goto if step.has_secret else None])):
            try:
                found.append(fill_text(text, source.vars, env))
                if step.totp:
                    parse_totp(found[-1])
            except Unset as unset:
                if unset.secret:
                    raise LoginFailure(
                        Outcome.LOGIN, Phrase("cause.secret_unset", name=unset.name), NextStep.SECRET
                    ) from None
            except ValueError:
                message = Phrase("login.bad_totp", name=", ".join(secrets_in(text)))
                raise LoginFailure(Outcome.LOGIN, message, NextStep.SECRET) from None
    return found
