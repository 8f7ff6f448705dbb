"""Sends e-mail, and messages to every service without a module of its own, through Apprise in a child process."""

import json
import subprocess
import sys
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from browser_crawler.digest.formats import markdown_text
from browser_crawler.errors import CrawlerError
from browser_crawler.network.client import HttpFault, HttpResponse
from browser_crawler.network.guard import authority
from browser_crawler.notify.http import PushClient, check_status, json_of, refusal
from browser_crawler.notify.messages import Message
from browser_crawler.notify.recipient import Recipient, Refused

_MAIL_BYTES = 90_000  # Gmail hides what comes after about 100 kB.
# Where Apprise's idea of a service is too hopeful: phone notifications carry 4 kB, and these two render Markdown.
_BYTES = {"Bark": 3000, "ntfy": 4000}
_MARKDOWN = ("Discord", "ServerChan")


@dataclass(frozen=True)
class ServiceInfo:
    """What Apprise knows about the service behind a URL."""

    service: str
    takes_pictures: bool
    interval: float  # Seconds between messages.
    max_bytes: int
    max_lines: int  # 0 for no limit.
    is_plain: bool  # Whether text is sent as it is, rather than as HTML or Markdown.
    mail_addresses: list[str]


class AppriseProcess:
    """Runs apprise_child.py for one destination. Secrets reach it through a pipe, never on its command line."""

    def __init__(self, client: PushClient) -> None:
        self._client = client
        try:
            # -P keeps the script's folder off the path, where this file would pass for Apprise.
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("apprise_child.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise CrawlerError(f"Apprise could not be started: {error.strerror}.") from None

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()

    def recipients(self, url: str, mail_html: Callable[[Message], str]) -> list[Recipient] | None:
        """Returns the recipients that the URL names, or None if Apprise does not accept it."""
        is_mail = url.strip().lower().startswith(("mailto://", "mailtos://"))
        described = self.call("open", url=url, is_mail=is_mail)
        if described is None:
            return None
        info = ServiceInfo(**described)
        if is_mail:
            return [Mail(self, info, number, mail_html) for number in range(len(info.mail_addresses))]
        return [AppriseService(self, info)]

    def send(
        self, title: str, body: str, picture: Path | None, *, is_html: bool = False, mail_target: int | None = None
    ) -> HttpResponse | None:
        """Sends a message, or raises. Returns the last HTTP reply, if there was one."""
        file = picture and str(picture)
        sent, complaints, last = self.call(
            "send", title=title, body=body, is_html=is_html, picture=file, mail_target=mail_target
        )
        reply = None
        if last and "status" in last:
            reply = HttpResponse(last["status"], last["headers"], b64decode(last["body"]))
        if sent:
            return reply
        if reply:
            check_status(reply)
        elif last:
            raise self._client.unreachable(last["url"], HttpFault[last["fault"]])
        raise Refused(f"{'; '.join(text.rstrip('.') for text in complaints[-3:]) or 'not sent'}. Check the url.")

    def call(self, name: str, **arguments: object) -> Any:
        """Calls a method in the child, and meanwhile tells it the address and proxy for each of its requests."""
        answer = self._exchange([name, arguments])
        while "route" in answer:
            url = self._client.address(answer["route"])
            answer = self._exchange([url, self._proxies(url)])
        if "error" in answer:
            raise CrawlerError(f"Apprise failed with {answer['error']}. Check the url.")
        return answer["result"]

    def _exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
            return json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise CrawlerError("Apprise stopped without an answer. If this goes on, install it again.") from None

    def _proxies(self, url: str) -> dict[str, str]:
        """Returns the proxy for a URL in the form that `requests` takes."""
        if not (proxy := self._client.proxy_for(url)):
            return {}
        login = ":".join(quote(part, safe="") for part in proxy.credentials) + "@" if proxy.has_login else ""
        # socks5h leaves names to the proxy: where a service is blocked, DNS often lies about it too.
        return {"all": f"{proxy.scheme.replace('socks5', 'socks5h')}://{login}{authority(proxy.host, proxy.port)}"}


class AppriseService(Recipient):
    """Sends plain text to all that an Apprise URL names. Apprise escapes it where a service takes HTML or Markdown."""

    def __init__(self, process: AppriseProcess, info: ServiceInfo) -> None:
        self._process, self._info, self.service = process, info, info.service
        self.pictures = "along" if info.takes_pictures else "never"
        self.pace = ((1, info.interval),)

    def fits(self, message: Message) -> bool:
        size, line_breaks = self._process.call("measure", text="\n\n".join(self._title_and_body(message)))
        limit = min(self._info.max_bytes, _BYTES.get(self.service, self._info.max_bytes))
        return size <= limit and not 0 < self._info.max_lines <= line_breaks

    def send(self, message: Message, picture: Path | None) -> None:
        reply = self._process.send(*self._title_and_body(message), picture)
        # PushDeer refuses inside an HTTP 200, which Apprise doesn't read.
        if self.service == "PushDeer" and reply and (said := json_of(reply)).get("code") != 0:
            raise refusal(reply, said.get("code"), said.get("error"))

    def _title_and_body(self, message: Message) -> tuple[str, str]:
        message = message.without_mentions()
        needs_escapes = self.service in _MARKDOWN and self._info.is_plain
        return message.title, (message.reworded(markdown_text) if needs_escapes else message).plain_body()


class Mail(Recipient):
    """Sends e-mail to one of a URL's addresses, so that the others get nothing twice when one bounces."""

    pace = ((20, 60),)
    pictures = "along"

    def __init__(self, process: AppriseProcess, info: ServiceInfo, number: int, html: Callable[[Message], str]) -> None:
        self._process, self._number, self._is_html = process, number, not info.is_plain
        self._body = html if self._is_html else Message.plain_body
        self.service, self.name = info.service, info.mail_addresses[number]

    def fits(self, message: Message) -> bool:
        return len(self._body(message).encode()) <= _MAIL_BYTES

    def send(self, message: Message, picture: Path | None) -> None:
        # A mail program would decode a subject that looks like an encoded word.
        subject = message.title.replace("=?", "= ?")
        self._process.send(subject, self._body(message), picture, is_html=self._is_html, mail_target=self._number)
