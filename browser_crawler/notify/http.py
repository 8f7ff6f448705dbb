"""HTTP requests to push services, through a destination's proxy. No error quotes an address: it holds the token."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from browser_crawler import __version__
from browser_crawler.clock import utc_now
from browser_crawler.errors import CrawlerError
from browser_crawler.model.items import clean_text
from browser_crawler.network.guard import authority, endpoint
from browser_crawler.network.profiles import Profile
from browser_crawler.network.proxy import Proxy
from browser_crawler.notify.channel import Refused, SlowDown
from browser_crawler.sources.diagnosis import rest_asked

TIMEOUT_SECONDS = (10, 30)  # To connect, and then for each read.
_UNSTATED_WAIT, _LONGEST_WAIT = 60, 86400


def json_bytes(payload: object) -> bytes:
    """Services count bytes, and an escaped Chinese character would take six instead of three."""
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()


class Web:
    """`server`, if given, takes the place of the scheme and host of every address."""

    def __init__(self, profile: Profile, server: str | None) -> None:
        self._profile, self._server = profile, server

    def post_json(self, url: str, payload: object, headers: dict[str, str] | None = None) -> requests.Response:
        kind = {"Content-Type": "application/json; charset=utf-8"}
        return self.post(url, data=json_bytes(payload), headers=kind | (headers or {}))

    def post(self, url: str, **content: Any) -> requests.Response:
        """Raises for a rate limit or a server's fault. Any other reply is the caller's to read."""
        url = self.address(url)
        with requests.Session() as session:
            session.headers["User-Agent"] = f"browser-crawler/{__version__}"
            # Of the environment only the certificates are wanted: the proxy is the destination's own.
            verify = session.merge_environment_settings(url, {}, None, None, None)["verify"]
            session.trust_env, session.verify, session.proxies = False, verify, self.proxies(url)
            try:
                reply = session.post(url, timeout=TIMEOUT_SECONDS, allow_redirects=False, **content)
            except requests.RequestException as error:
                raise self.unreachable(url, error) from None
        check_status(reply)
        return reply

    def address(self, url: str) -> str:
        return self._server + urlsplit(url)._replace(scheme="", netloc="").geturl() if self._server else url

    def proxies(self, url: str) -> dict[str, str]:
        """As requests takes them."""
        if not (proxy := self._proxy(url)):
            return {}
        login = ":".join(quote(part, safe="") for part in proxy.credentials) + "@" if proxy.has_login else ""
        # socks5h leaves names to the proxy: where a service is blocked, DNS often lies about it too.
        return {"all": f"{proxy.scheme.replace('socks5', 'socks5h')}://{login}{authority(proxy.host, proxy.port)}"}

    def unreachable(self, url: str, error: requests.RequestException) -> CrawlerError:
        place, proxy = authority(*endpoint(url)), self._proxy(url)
        if isinstance(error, requests.exceptions.SSLError):
            return CrawlerError(f"no trusted TLS connection to {place}. Check its certificate and this clock.")
        fault = "did not answer in time" if isinstance(error, requests.Timeout) else "could not be reached"
        if proxy:
            return CrawlerError(f"{place} {fault} through the proxy {proxy}. Try `bc proxy check`.")
        return CrawlerError(f"{place} {fault}. Check the network; where the service is blocked, set `proxy`.")

    def _proxy(self, url: str) -> Proxy | None:
        plain = url.lower().startswith("http:")
        return self._profile.upstream(*endpoint(url), plain) if self._profile.uses_proxy(url) else None


def json_of(reply: requests.Response) -> dict[str, Any]:
    """Empty unless the reply is a JSON object."""
    with suppress(ValueError):
        if isinstance(found := reply.json(), dict):
            return found
    return {}


def check_status(reply: requests.Response) -> None:
    wait = _retry_after(reply)
    if reply.status_code == 429 or (reply.status_code == 503 and wait is not None):
        raise SlowDown(_UNSTATED_WAIT if wait is None else min(max(wait, 1), _LONGEST_WAIT))
    if reply.status_code >= 500:
        raise CrawlerError(f"the service has a fault (HTTP {reply.status_code}).")


def refusal(reply: requests.Response, code: object, reason: object, advice: str | None = None) -> Refused:
    said = clean_text(" ".join(str(part) for part in (code, reason) if part is not None))[:1000]
    if not said:
        return Refused(f"the reply (HTTP {reply.status_code}) is not the service's own. Check the url and the proxy.")
    return Refused(f"refused: {said.rstrip('.')}. {advice or 'Check the url.'}")


def _retry_after(reply: requests.Response) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        return int(json_of(reply)["parameters"]["retry_after"])  # Telegram's way.
    until = rest_asked(reply.headers, now := utc_now())
    return (until - now).total_seconds() if until else None
