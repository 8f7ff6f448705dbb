"""Implements the cookie methods of `splash`.

Chromium refuses some cookies and alters others, while scrapy-splash drops from its session any that does not come back.
So each is also kept here as it was given, and stands for the browser's copy for as long as that is unchanged.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from browser_crawler.browser.cdp import ProtocolError
from browser_crawler.clock import iso
from browser_crawler.render.cookies import Cookie
from browser_crawler.render.lua.binding import LuaObject, ScriptState, members_of, method
from browser_crawler.render.lua.values import Fault

Key = tuple[str, ...]

MAX_COOKIES = 10_000
_KEY = "name", "domain", "path"


@dataclass
class _GivenCookie:
    cookie: Cookie
    stored: Cookie | None  # What the browser made of it.


class CookieMethods(LuaObject, kind="splash"):
    def __init__(self, script: ScriptState) -> None:
        super().__init__(script)
        self._jar: dict[Key, _GivenCookie] = {}

    @method()
    async def get_cookies(self) -> list[Cookie]:
        """An array of HAR cookies. Those that the script gave come back as given"""
        stored = await self._stored()
        self._jar = {
            key: kept for key, kept in self._jar.items() if kept.stored == stored.get(_browser_key(kept.cookie))
        }
        known = {_browser_key(kept.cookie) for kept in self._jar.values()}
        self._jar |= {key: _GivenCookie(cookie, cookie) for key, cookie in stored.items() if key not in known}
        return [kept.cookie for kept in self._jar.values()]

    @method(named=False)
    async def init_cookies(self, cookies: dict[Any, Any] | list[Any]) -> None:
        """Replaces all cookies with an array of HAR cookies"""
        if len(members := members_of(cookies)) != len(cookies):
            raise Fault("cookies must be an array of tables", argument="cookies")
        given = list(map(_checked, members))
        self._jar.clear()
        await self.tab.session.send("Network.clearBrowserCookies")
        await self._add(given)

    @method()
    async def add_cookie(
        self,
        name: str,
        value: str | int,
        path: str = "",
        domain: str = "",
        expires: str | None = None,
        httpOnly: bool = False,
        secure: bool = False,
    ) -> None:
        """`expires` is ISO 8601. A cookie without a domain is kept, but never sent"""
        await self.get_cookies()  # Those that sites have set come first.
        place = {"path": path, "domain": domain, "expires": expires}
        await self._add([_checked({"name": name, "value": value, **place, "httpOnly": httpOnly, "secure": secure})])

    @method()
    async def clear_cookies(self) -> int:
        """Removes all cookies, and returns their number"""
        count = len(await self.get_cookies())
        await self.init_cookies([])
        return count

    @method()
    async def delete_cookies(self, name: str | None = None, url: str | None = None) -> int:
        """Removes those with this name that would be sent to this address, and returns their number"""
        doomed = [
            cookie
            for cookie in await self.get_cookies()
            if name in (None, cookie["name"]) and (url is None or _is_for(cookie, url))
        ]
        for cookie in doomed:
            if (kept := self._jar.pop(_key(cookie), None)) and (stored := kept.stored):
                await self.tab.session.send("Network.deleteCookies", **{part: stored[part] for part in _KEY})
        return len(doomed)

    async def _add(self, cookies: list[Cookie]) -> None:
        if len(self._jar) + len(cookies) > MAX_COOKIES:
            raise Fault(f"a script can give at most {MAX_COOKIES:,} cookies")
        for cookie in cookies:
            _, domain, path = _browser_key(cookie)
            expiry = {"expires": max(_moment(cookie["expires"]), 1)} if "expires" in cookie else {}
            if domain:
                with suppress(ProtocolError):
                    await self.tab.session.send("Network.setCookie", **cookie | expiry | {"path": path})
        stored = await self._stored() if cookies else {}
        self._jar |= {_key(cookie): _GivenCookie(cookie, stored.get(_browser_key(cookie))) for cookie in cookies}

    async def _stored(self) -> dict[Key, Cookie]:
        cookies = []
        for reported in (await self.tab.session.send("Network.getAllCookies"))["cookies"]:
            cookie = {name: reported[name] for name in ("name", "value", "path", "domain", "httpOnly", "secure")}
            expiry = (
                {} if reported["session"] else {"expires": iso(datetime.fromtimestamp(round(reported["expires"]), UTC))}
            )
            cookies.append(cookie | expiry)
        return {_key(cookie): cookie for cookie in cookies}


def _checked(given: Any) -> Cookie:
    if not isinstance(given, dict):
        raise Fault("a cookie must be a table", argument="cookies")
    cookie: Cookie = {}
    for name in ("name", "value", "path", "domain"):
        if type(text := given.get(name, "")) not in (str, int, float):
            raise Fault(f"a cookie's {name} must be a string", argument=name)
        cookie[name] = str(text)
    cookie |= {name: bool(given.get(name)) for name in ("httpOnly", "secure")}
    if expires := given.get("expires"):
        _moment(expires)
        cookie["expires"] = expires
    return cookie


def _moment(expires: Any) -> float:
    try:
        moment = datetime.fromisoformat(expires)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (TypeError, ValueError, OverflowError):
        raise Fault("a cookie's expires must be like 2030-01-31T12:00:00Z", argument="expires") from None


def _key(cookie: Cookie) -> Key:
    return tuple(cookie[part] for part in _KEY)


def _browser_key(cookie: Cookie) -> Key:
    domain = cookie["domain"].lower()
    is_address = domain.replace(".", "").isdigit()
    return cookie["name"], domain.lstrip(".") if is_address else domain, cookie["path"] or "/"


def _is_for(cookie: Cookie, url: str) -> bool:
    try:
        address = urlsplit(url)
    except ValueError:
        raise Fault("url is not a valid address", argument="url") from None
    _, domain, path = _browser_key(cookie)
    at_host = f".{address.hostname}".endswith(domain) if domain.startswith(".") else address.hostname == domain
    at_path = f"{address.path}/".startswith(f"{path.rstrip('/')}/")
    return at_host and at_path and (address.scheme == "https" or not cookie["secure"])
