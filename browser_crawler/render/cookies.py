"""Converts cookies to HAR's form, and keeps them for the requests that the browser does not make itself."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import Any
from urllib.parse import urlsplit

from browser_crawler.browser.cdp import ProtocolError, TargetSession
from browser_crawler.clock import iso, utc_now
from browser_crawler.render.exchange import Headers

Cookie = dict[str, Any]


def sent_cookies(headers: Headers) -> list[Cookie]:
    return [_cookie(pair, {}) for line in headers.getall("cookie", ()) for pair in line.split(";") if pair.strip()]


def received_cookies(headers: Headers) -> list[Cookie]:
    cookies = []
    for line in headers.getall("set-cookie", ()):
        pair, *rest = line.split(";")
        attributes = {name.strip().lower(): value.strip() for name, _, value in (part.partition("=") for part in rest)}
        cookies.append(_cookie(pair, attributes))
    return cookies


async def cookie_header(session: TargetSession, url: str) -> str:
    cookies = (await session.send("Network.getCookies", urls=[url]))["cookies"]
    return "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)


async def store_cookies(session: TargetSession, url: str, headers: Headers) -> None:
    address = urlsplit(url)
    for cookie in received_cookies(headers):
        # DevTools would let a site set a cookie for any domain.
        if cookie["domain"] and not f".{address.hostname}".endswith(f".{cookie['domain'].lower().lstrip('.')}"):
            continue
        cookie["path"] = cookie["path"] or address.path.rpartition("/")[0] or "/"
        if "expires" in cookie:
            cookie["expires"] = max(datetime.fromisoformat(cookie["expires"]).timestamp(), 1)
        with suppress(ProtocolError):  # One that the browser would not have taken either.
            await session.send("Network.setCookie", url=url, **cookie)


def _cookie(pair: str, attributes: dict[str, str]) -> Cookie:
    name, _, value = pair.partition("=")
    cookie: Cookie = {
        "name": name.strip(),
        "value": value.strip(),
        "path": attributes.get("path", ""),
        "domain": attributes.get("domain", ""),
        "httpOnly": "httponly" in attributes,
        "secure": "secure" in attributes,
    }
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        cookie["expires"] = iso(datetime.fromtimestamp(http2time(attributes["expires"]), UTC))
    with suppress(KeyError, ValueError, OverflowError):
        cookie["expires"] = iso(utc_now() + timedelta(seconds=int(attributes["max-age"])))
    return cookie
