"""E-mail and every other service that Apprise sends for us."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests
from apprise import NotifyFormat
from apprise.conversion import convert_between

from browser_crawler.digest.formats import markdown_text
from browser_crawler.errors import CrawlerError
from browser_crawler.notify.channel import Channel, Refused
from browser_crawler.notify.http import TIMEOUT_SECONDS, Web, check_status, json_of, refusal
from browser_crawler.notify.messages import Message

_MAIL_BYTES = 90_000  # Gmail hides what comes after about 100 kB.
# Where Apprise's idea of a service is too hopeful: phone notifications carry 4 kB, and these two render Markdown.
_BYTES = {"Bark": 3000, "ntfy": 4000}
_MARKDOWN = ("Discord", "ServerChan")

# Apprise's records quote addresses, tokens and all, so they never reach the program's log.
_logger = logging.getLogger("apprise")
_logger.propagate = False
_logger.addHandler(logging.NullHandler())
_logger.setLevel(logging.DEBUG)
_one_at_a_time = threading.Lock()


class Other(Channel):
    def __init__(self, web: Web, plugin: Any) -> None:
        self._web, self._plugin = web, plugin
        self.service = str(plugin.service_name)
        self.pictures = "along" if plugin.attachment_support else "never"
        self.pace = ((1, plugin.request_rate_per_sec),)  # Despite its name, the seconds between requests.
        plugin.request_rate_per_sec = 0
        plugin.socket_connect_timeout = max(plugin.socket_connect_timeout, TIMEOUT_SECONDS[0])
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, TIMEOUT_SECONDS[1])

    def fits(self, message: Message) -> bool:
        plugin, (title, body, form) = self._plugin, self._written(message)
        text = convert_between(form, plugin.resolve_format(form), f"{title}\n\n{body}")  # type: ignore[no-untyped-call]
        lines = plugin.body_max_line_count
        short = len(text.encode()) <= min(plugin.body_maxlen, _BYTES.get(self.service, plugin.body_maxlen))
        return short and not 0 < lines <= text.count("\n")

    def send(self, message: Message, picture: Path | None) -> None:
        title, body, form = self._written(message)
        replies: list[requests.Response | CrawlerError] = []
        with _one_at_a_time, _complaints() as complaints, _requests_through(self._web, replies):
            try:
                sent = self._plugin.notify(body=body, title=title, body_format=form, attach=picture and [str(picture)])
            except Exception as error:  # Any of a hundred plug-ins; its text may hold the address.
                raise CrawlerError(f"Apprise failed with {type(error).__name__}. Check the url.") from None
        last = replies[-1] if replies else None
        if not sent:
            if isinstance(last, CrawlerError):
                raise last
            if last is not None:
                check_status(last)
            raise Refused(f"{'; '.join(complaints[-3:]) or 'not sent'}. Check the url.")
        # PushDeer refuses inside an HTTP 200, which Apprise doesn't read.
        if self.service == "PushDeer" and isinstance(last, requests.Response) and json_of(last).get("code") != 0:
            raise refusal(last, json_of(last).get("code"), json_of(last).get("error"))

    def _written(self, message: Message) -> tuple[str, str, NotifyFormat]:
        """Apprise escapes text for a service that takes HTML or Markdown."""
        message = message.without_mentions()
        if self.service in _MARKDOWN and self._plugin.resolve_format(NotifyFormat.TEXT) == NotifyFormat.TEXT:
            return message.title, message.reworded(markdown_text).plain_body(), NotifyFormat.TEXT
        return message.title, message.plain_body(), NotifyFormat.TEXT


class Mail(Other):
    """To one of the URL's recipients, so that an address that bounces doesn't make the others get a message twice."""

    def __init__(self, web: Web, plugin: Any, recipient: tuple[str, str], html: Callable[[Message], str]) -> None:
        super().__init__(web, plugin)
        self._html, self.recipient = html, recipient[1]
        plugin.targets = [recipient]
        self.pace = ((20, 60),)

    def fits(self, message: Message) -> bool:
        return len(self._written(message)[1].encode()) <= _MAIL_BYTES

    def _written(self, message: Message) -> tuple[str, str, NotifyFormat]:
        # A mail program would decode a subject that looks like an encoded word.
        subject = message.title.replace("=?", "= ?")
        if self._plugin.resolve_format(None) == NotifyFormat.TEXT:
            return subject, message.plain_body(), NotifyFormat.TEXT
        return subject, self._html(message), NotifyFormat.HTML


@contextmanager
def _complaints() -> Iterator[list[str]]:
    said: list[str] = []

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            text = record.getMessage()
            # What a mail server answered is logged only for debugging.
            if record.levelno >= logging.WARNING or text.startswith("Socket Exception"):
                said.append(text.removeprefix("Socket Exception: ").rstrip("."))

    _logger.addHandler(listener := Listener())
    try:
        yield said
    finally:
        _logger.removeHandler(listener)


@contextmanager
def _requests_through(web: Web, replies: list[requests.Response | CrawlerError]) -> Iterator[None]:
    """Apprise takes no proxy and returns no reply, so this thread's requests are steered and noted as they leave."""
    original, thread = requests.Session.send, threading.get_ident()

    def send(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        if threading.get_ident() != thread:
            return original(session, request, **options)
        request.url = url = web.address(request.url or "")
        try:
            reply = original(session, request, **options | {"proxies": web.proxies(url)})
        except requests.RequestException as error:
            replies.append(web.unreachable(url, error))
            raise
        replies.append(reply)
        return reply

    requests.Session.send = send  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        requests.Session.send = original  # type: ignore[method-assign]
