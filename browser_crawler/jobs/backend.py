"""Calls a team's recruitment back end. docs/jobs-backend.md describes the protocol."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from browser_crawler.backoff import retry
from browser_crawler.config.jobs import CALLS
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase
from browser_crawler.jobs.answers import SUCCESS, TRY_AGAIN, NoAnswer, code_of, id_given
from browser_crawler.model.items import clean_text
from browser_crawler.network.client import HttpClient, HttpError, HttpFault
from browser_crawler.redaction import Redactor

TOKEN = "JOBS_BACKEND_TOKEN"
_LARGEST_REPLY, _KEPT_LETTERS, _LONGEST_PAUSE = 16 * MEGABYTE, 2000, 2
T = TypeVar("T")


@dataclass(frozen=True)
class Receipt:
    code: int
    reply: str
    remote_id: str | None

    @property
    def accepted(self) -> bool:
        return self.code == SUCCESS


class Backend:
    """Asks the back end questions and sends it records. Use it with `async with`.

    It uses no proxy: a board's proxy is for that board alone.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.settings = workspace.settings.jobs.backend
        token = workspace.env.get(TOKEN, "").strip()
        headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._client = HttpClient(timeout=self.settings.timeout, max_bytes=_LARGEST_REPLY, headers=headers)
        self._redact = Redactor([token])
        for parts in map(urlsplit, filter(None, map(self.settings.address, CALLS))):
            self._redact.add(unquote(parts.password or ""), *(value for _, value in parse_qsl(parts.query)))

    async def __aenter__(self) -> "Backend":
        await self._client.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.__aexit__()

    def has(self, call: str) -> bool:
        return self.settings.address(call) is not None

    async def ask(self, call: str, values: Mapping[str, object], read: Callable[[Any], T]) -> T:
        """Asks a question and returns the reply as `read` reads it. Raises NoAnswer after the last try."""
        return await self._call(call, self.settings.ask_by, values, lambda reply, _: read(reply))

    async def send(self, call: str, form: Mapping[str, object]) -> Receipt:
        """Sends a record and returns whether it was accepted or refused for good. Raises NoAnswer otherwise."""

        def receipt(reply: Any, text: str) -> Receipt:
            code = code_of(reply)
            if code in (None, TRY_AGAIN):
                raise NoAnswer(Phrase("backend.no_code") if code is None else Phrase("backend.code", code=code), text)
            return Receipt(code or 0, text, id_given(reply))

        return await self._call(call, "post", form, receipt)

    async def _call(self, call: str, method: str, values: Mapping[str, object], read: Callable[[Any, str], T]) -> T:
        address = self.settings.address(call)
        if address is None:
            raise UsageError(f"The back end's {self.settings.key_of(call)} has no address. Set [jobs.backend] url.")
        fields = {name: str(value) for name, value in values.items()}

        async def once() -> T:
            return read(*await self._exchange(method, address, fields))

        pause = self.settings.retry_pause
        return await retry(
            once, NoAnswer, tries=self.settings.max_tries, first=pause, longest=max(_LONGEST_PAUSE, pause)
        )

    async def _exchange(self, method: str, address: str, fields: dict[str, str]) -> tuple[Any, str]:
        carried: dict[str, Any] = {"params" if method == "get" else "data": fields}
        try:
            reply = await self._client.request(method, address, **carried)
        except HttpError as error:
            if error.fault is HttpFault.TOO_LARGE:
                raise NoAnswer(Phrase("backend.too_large", n=_LARGEST_REPLY // MEGABYTE)) from None
            if error.fault is HttpFault.TIMEOUT:
                raise NoAnswer(Phrase("backend.timeout", seconds=self.settings.timeout), silent=True) from None
            raise NoAnswer(Phrase("backend.unreachable", problem=str(error)), silent=True) from None
        text = reply.text
        kept = clean_text(self._redact(text[: 2 * _KEPT_LETTERS]))[:_KEPT_LETTERS]
        if reply.status != 200:
            raise NoAnswer(f"HTTP {reply.status}", kept)
        try:
            return json.loads(text), kept
        except (ValueError, RecursionError):
            if text.startswith(("http://", "https://")):  # getSpiderUrl may answer with the bare address.
                return text.strip(), kept
            raise NoAnswer(Phrase("backend.not_json"), kept) from None
