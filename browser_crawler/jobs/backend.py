"""Calling a team's recruitment back end. docs/jobs-backend.md is the protocol."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

import aiohttp
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential
from w3lib.encoding import html_to_unicode

from browser_crawler import __version__
from browser_crawler.config.jobs import CALLS
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE
from browser_crawler.jobs.answers import SUCCESS, TRY_AGAIN, NoAnswer, code_of, id_given
from browser_crawler.model.items import clean_text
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
    """An async context manager. It goes direct: a channel's proxy is for its board."""

    def __init__(self, workspace: Workspace) -> None:
        self.settings = workspace.settings.jobs.backend
        token = workspace.env.get(TOKEN, "").strip()
        self._headers = {"User-Agent": f"browser-crawler/{__version__}", "Accept": "application/json"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._redact = Redactor([token])
        for parts in map(urlsplit, filter(None, map(self.settings.address, CALLS))):
            self._redact.add(unquote(parts.password or ""), *(value for _, value in parse_qsl(parts.query)))

    async def __aenter__(self) -> "Backend":
        timeout = aiohttp.ClientTimeout(self.settings.timeout, ceil_threshold=float("inf"))
        self._session = aiohttp.ClientSession(headers=self._headers, timeout=timeout)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def has(self, call: str) -> bool:
        return self.settings.address(call) is not None

    async def ask(self, call: str, values: Mapping[str, object], read: Callable[[Any], T]) -> T:
        """Raises NoAnswer once the tries are spent."""
        return await self._call(call, self.settings.ask_by, values, lambda reply, _: read(reply))

    async def send(self, call: str, form: Mapping[str, object]) -> Receipt:
        """The back end's last word on a record: taken, or refused for good. Raises NoAnswer otherwise."""

        def receipt(reply: Any, text: str) -> Receipt:
            code = code_of(reply)
            if code in (None, TRY_AGAIN):
                raise NoAnswer("the reply has no code" if code is None else f"code {code}", text)
            return Receipt(code or 0, text, id_given(reply))

        return await self._call(call, "post", form, receipt)

    async def _call(self, call: str, method: str, values: Mapping[str, object], read: Callable[[Any, str], T]) -> T:
        address = self.settings.address(call)
        if address is None:
            raise UsageError(f"The back end's {self.settings.key_of(call)} has no address. Set [jobs.backend] url.")
        fields = {name: str(value) for name, value in values.items()}

        async def once() -> T:
            return read(*await self._exchange(method, address, fields))

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(NoAnswer),
            stop=stop_after_attempt(self.settings.max_tries),
            wait=wait_exponential(self.settings.retry_pause, max(_LONGEST_PAUSE, self.settings.retry_pause)),
            sleep=asyncio.sleep,
            reraise=True,
        )
        return await retrying(once)

    async def _exchange(self, method: str, address: str, fields: dict[str, str]) -> tuple[Any, str]:
        carried: dict[str, Any] = {"params" if method == "get" else "data": fields}
        body = bytearray()
        try:
            # A redirect leads to a login page as a rule, and would turn the POST into a GET.
            async with self._session.request(method, address, allow_redirects=False, **carried) as reply:
                async for part in reply.content.iter_any():
                    body += part
                    if len(body) > _LARGEST_REPLY:
                        raise NoAnswer(f"the reply is larger than {_LARGEST_REPLY // MEGABYTE} MB")
        except TimeoutError:
            raise NoAnswer(f"no answer within {self.settings.timeout:g} s", silent=True) from None
        except (aiohttp.ClientError, ValueError) as error:
            raise NoAnswer(f"it could not be reached ({type(error).__name__})", silent=True) from None
        text = html_to_unicode(reply.headers.get("content-type"), bytes(body))[1]
        kept = clean_text(self._redact(text[: 2 * _KEPT_LETTERS]))[:_KEPT_LETTERS]
        if reply.status != 200:
            raise NoAnswer(f"HTTP {reply.status}", kept)
        try:
            return json.loads(text), kept
        except (ValueError, RecursionError):
            if text.startswith(("http://", "https://")):  # getSpiderUrl may answer with the bare address.
                return text.strip(), kept
            raise NoAnswer("the reply is not JSON", kept) from None
