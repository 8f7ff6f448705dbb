"""Runs Apprise in a process of its own. apprise.py starts this file as a script.

Apprise takes no proxy and returns no reply, so `requests` has to be patched, and its log quotes addresses with their
tokens. Here neither can touch the program that uses us. Each line of standard input is a JSON call, and each line of
standard output an answer, or a question about where a request should go.
"""

import json
import logging
import re
import socket
import sys
from base64 import b64encode
from contextlib import suppress
from typing import Any

import requests
import truststore
from apprise import Apprise, NotifyFormat
from apprise.conversion import convert_between

_TIMEOUT_SECONDS = (10, 30)  # To connect, and then for each read.
_REPLY_BYTES = 64 * 1024


class _Complaints(logging.Handler):
    """Collects Apprise's warnings word for word, and the error of a socket or mail server that it is handling."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self.texts.append(record.getMessage())
        error = sys.exception()
        if isinstance(error, OSError) and not isinstance(error, requests.RequestException):
            self.texts.append(str(error))


class _Service:
    """Answers the calls for one Apprise URL."""

    def __init__(self) -> None:
        self._output, sys.stdout = sys.stdout, sys.stderr  # A plug-in that prints must not be taken for an answer.
        self._plugin: Any = None
        self._mail_targets: list[tuple[str, str]] = []
        self._last_request: dict[str, Any] | None = None
        self._complaints = _Complaints()
        logging.getLogger("apprise").addHandler(self._complaints)
        logging.getLogger("apprise").setLevel(logging.DEBUG)
        self._watch_requests()

    def serve(self) -> None:
        while line := sys.stdin.readline():
            name, arguments = json.loads(line)
            try:
                self._write(result=getattr(self, name)(**arguments))
            except Exception as error:  # From any of a hundred plug-ins; its text may hold the address.
                self._write(error=type(error).__name__)

    def open(self, url: str, is_mail: bool) -> dict[str, Any] | None:
        """Loads the URL's plug-in and describes it. Returns None if the URL is not valid."""
        plugin = self._plugin = Apprise.instantiate(url)
        if plugin is None:
            return None
        return self._prepare(plugin, is_mail)

    def measure(self, text: str) -> tuple[int, int]:
        """Returns the bytes and line breaks of a text once Apprise has escaped it for the service."""
        form = self._plugin.resolve_format(NotifyFormat.TEXT)
        escaped = convert_between(NotifyFormat.TEXT, form, text)  # type: ignore[no-untyped-call]
        return len(escaped.encode()), escaped.count("\n")

    def send(self, title: str, body: str, is_html: bool, picture: str | None, mail_target: int | None) -> Any:
        """Sends a message. Returns whether Apprise counts it as sent, its complaints, and how its last request went."""
        self._last_request, self._complaints.texts = None, []
        if mail_target is not None:
            self._plugin.targets = [self._mail_targets[mail_target]]
        form = NotifyFormat.HTML if is_html else NotifyFormat.TEXT
        sent = self._plugin.notify(body=body, title=title, body_format=form, attach=picture and [picture])
        return bool(sent), list(dict.fromkeys(self._complaints.texts)), self._last_request

    def _prepare(self, plugin: Any, is_mail: bool) -> dict[str, Any]:
        # Despite its name, the rate is the seconds between requests. The sender keeps that pace across runs.
        interval = plugin.request_rate_per_sec
        with suppress(AttributeError):  # Some plug-ins, such as ntfy, compute it.
            plugin.request_rate_per_sec = 0
        plugin.socket_connect_timeout = max(plugin.socket_connect_timeout, _TIMEOUT_SECONDS[0])
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, _TIMEOUT_SECONDS[1])
        self._mail_targets = list(plugin.targets) if is_mail else []
        return {
            "service": str(plugin.service_name),
            "takes_pictures": bool(plugin.attachment_support),
            "interval": interval,
            "max_bytes": plugin.body_maxlen,
            "max_lines": plugin.body_max_line_count,
            "is_plain": plugin.resolve_format(None if is_mail else NotifyFormat.TEXT) == NotifyFormat.TEXT,
            "mail_addresses": [address for _, address in self._mail_targets],
        }

    def _watch_requests(self) -> None:
        original = requests.Session.send

        def send(session: requests.Session, request: requests.PreparedRequest, **options: Any) -> requests.Response:
            self._write(route=request.url)
            request.url, options["proxies"] = json.loads(sys.stdin.readline())
            try:
                reply = original(session, request, **options)
            except requests.RequestException as error:
                fault = "TIMEOUT" if isinstance(error, requests.Timeout) else "CONNECTION"
                is_tls = isinstance(error, requests.exceptions.SSLError)
                self._last_request = {"url": request.url, "fault": "TLS" if is_tls else fault}
                raise
            headers = {name.lower(): value for name, value in reply.headers.items()}
            body = b"" if options.get("stream") else reply.content[:_REPLY_BYTES]
            self._last_request = {"status": reply.status_code, "headers": headers, "body": b64encode(body).decode()}
            return reply

        requests.Session.send = send  # type: ignore[method-assign, assignment]

    def _write(self, **answer: object) -> None:
        print(json.dumps(answer), file=self._output, flush=True)


def _keep_greeting_ascii() -> None:
    """Makes smtplib greet with an address if the computer's name is not one that SMTP allows, as a Chinese one is."""
    full_name = socket.getfqdn

    def allowed_name(name: str = "") -> str:
        with suppress(UnicodeError):  # Windows gives such a name in its own code page.
            if socket.gethostname().isascii() and re.fullmatch(r"[\w.-]+", found := full_name(name), re.ASCII):
                return found
        return "[127.0.0.1]"

    socket.getfqdn = allowed_name


if __name__ == "__main__":
    truststore.inject_into_ssl()  # `requests` would trust only certifi's certificates, and not the system's.
    _keep_greeting_ascii()
    _Service().serve()
