"""Sends HTTP requests to push services through a destination's proxy, and turns bad replies into errors.

No error quotes an address, because the address holds the token.
"""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from aiohttp import FormData

from browser_crawler.clock import utc_now
from browser_crawler.errors import CrawlerError
from browser_crawler.model.items import clean_text
from browser_crawler.network.client import HttpError, HttpFault, HttpResponse, request_blocking
from browser_crawler.network.guard import authority, endpoint
from browser_crawler.network.profiles import Profile
from browser_crawler.network.proxy import Proxy
from browser_crawler.notify.recipient import Refused, SlowDown

# An upload on a slow line takes long, and giving up too early could send a message twice.
_MESSAGE_SECONDS, _UPLOAD_SECONDS = 40, 180
_UNSTATED_WAIT, _LONGEST_WAIT = 60, 86400


def json_bytes(payload: object) -> bytes:
    """Encodes compact JSON. Services count bytes, and an escaped Chinese character would take six instead of three."""
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()


class PushClient:
    """Posts to one destination's service. `server`, if given, replaces the scheme and host of every address."""

    def __init__(self, profile: Profile, server: str | None) -> None:
        self._profile, self._server = profile, server

    def post_json(self, url: str, payload: object, headers: dict[str, str] | None = None) -> HttpResponse:
        """Posts JSON. Raises for a rate limit or a server's fault, and returns any other reply."""
        headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
        return self._post(url, data=json_bytes(payload), headers=headers, timeout=_MESSAGE_SECONDS)

    def post_png(self, url: str, fields: dict[str, Any], field: str, file_name: str, png: bytes) -> HttpResponse:
        """Posts a form with a picture in `field`. Raises as `post_json` does."""
        form = FormData({name: str(value) for name, value in fields.items()})
        form.add_field(field, png, filename=file_name, content_type="image/png")
        return self._post(url, data=form, timeout=_UPLOAD_SECONDS)

    def address(self, url: str) -> str:
        """Returns where a request for this URL really goes."""
        return self._server + urlsplit(url)._replace(scheme="", netloc="").geturl() if self._server else url

    def proxy_for(self, url: str) -> Proxy | None:
        plain = url.lower().startswith("http:")
        return self._profile.upstream(*endpoint(url), plain) if self._profile.uses_proxy(url) else None

    def unreachable(self, url: str, fault: HttpFault) -> CrawlerError:
        """Returns the error for a request that got no reply, with what to check."""
        place, proxy = authority(*endpoint(url)), self.proxy_for(url)
        if fault is HttpFault.TLS:
            return CrawlerError(f"no trusted TLS connection to {place}. Check its certificate and this clock.")
        if fault is HttpFault.TOO_LARGE:
            return CrawlerError(f"the reply of {place} is too large to be the service's own. Check the url.")
        cause = "did not answer in time" if fault is HttpFault.TIMEOUT else "could not be reached"
        if proxy and proxy.is_system:
            return CrawlerError(
                f"{place} {cause} through the system's proxy {proxy}. A program such as Clash may have stopped and "
                "left its setting behind. Try `bc proxy check`."
            )
        if proxy:
            return CrawlerError(f"{place} {cause} through the proxy {proxy}. Try `bc proxy check`.")
        return CrawlerError(f"{place} {cause}. Check the network; where the service is blocked, set `proxy`.")

    def _post(self, url: str, **options: Any) -> HttpResponse:
        url = self.address(url)
        try:
            reply = request_blocking("POST", url, proxy=self.proxy_for(url), **options)
        except HttpError as error:
            raise self.unreachable(url, error.fault) from None
        check_status(reply)
        return reply


def json_of(reply: HttpResponse) -> dict[str, Any]:
    """Returns the reply's JSON object, or an empty one if the reply is anything else."""
    return reply.json_object() or {}


def check_status(reply: HttpResponse) -> None:
    """Raises for a rate limit or a server's fault."""
    wait = _retry_after(reply)
    if reply.status == 429 or (reply.status == 503 and wait is not None):
        raise SlowDown(_UNSTATED_WAIT if wait is None else min(max(wait, 1), _LONGEST_WAIT))
    if reply.status >= 500:
        raise CrawlerError(f"the service has a fault (HTTP {reply.status}).")


def refusal(reply: HttpResponse, code: object, reason: object, advice: str | None = None) -> Refused:
    """Returns the error for a reply that refuses a message, with the service's own code and reason."""
    said = clean_text(" ".join(str(part) for part in (code, reason) if part is not None))[:1000]
    if not said:
        return Refused(f"the reply (HTTP {reply.status}) is not the service's own. Check the url and the proxy.")
    return Refused(f"refused: {said.rstrip('.')}. {advice or 'Check the url.'}")


def _retry_after(reply: HttpResponse) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        return int(json_of(reply)["parameters"]["retry_after"])  # Telegram's way.
    until = reply.retry_time(now := utc_now())
    return (until - now).total_seconds() if until else None
