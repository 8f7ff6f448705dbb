"""Reads the `proxy` and `js` arguments, which name files that are read anew for each request."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from browser_crawler.errors import UsageError
from browser_crawler.files import read_text
from browser_crawler.network.faults import DialError, DialFault
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.profiles import DIRECT, Profile, load_profile
from browser_crawler.network.proxy import Proxy
from browser_crawler.render.egress import checked_proxy
from browser_crawler.render.errors import bad_argument
from browser_crawler.render.load_failures import ALLOW_HINT, PROXY_NOT_FOUND, LoadFailure


def read_proxy(value: str | None, folder: Path, env: Mapping[str, str]) -> Profile | Proxy:
    """Returns the owner's profile that the argument names, or the proxy address that it gives."""
    if value and re.search(r"[:@]", value):
        if not re.match(r"(http|socks5)://|(?!\w*://)", value, re.IGNORECASE):
            raise bad_argument("proxy", "Invalid proxy URL format: the scheme must be http or socks5")
        try:
            return Proxy.parse(value)
        except ValueError as error:
            raise bad_argument("proxy", f"Invalid proxy URL format: {error}") from None
    if value is None and not os.path.lexists(folder / "default.ini"):
        return DIRECT  # Unlike a crawl, and like Splash, whatever HTTPS_PROXY says.
    try:
        profile = load_profile(folder, value, env)
    except UsageError as error:
        raise bad_argument("proxy", f"Invalid proxy profile. {error}") from None
    if profile.pool:
        why = f"The profile {profile.name!r} is a pool, which only crawls can use. Name one with a [proxy] section."
        raise bad_argument("proxy", why)
    return profile


async def as_profile(choice: Profile | Proxy, rule: AddressRule, url: str) -> Profile:
    """Turns a proxy argument into a profile. The owner's are trusted; a caller's must pass the address rule."""
    if isinstance(choice, Profile):
        return choice
    try:
        proxy = await checked_proxy(choice, rule)
    except DialError as error:
        if error.failure.kind is DialFault.FORBIDDEN:
            raise bad_argument("proxy", f"The proxy {error}. {ALLOW_HINT}") from None
        raise LoadFailure("Network", PROXY_NOT_FOUND, str(error), url).error() from None
    return Profile("argument", str(proxy), lambda *_: proxy, (proxy,))


def read_scripts(name: str | None, root: Path) -> list[str]:
    """Returns the scripts of a JavaScript profile, in the order of their file names."""
    if not name:
        return []
    folder = Path(os.path.normpath(root / name))
    if root not in folder.parents or not os.path.isdir(folder):  # noqa: PTH112 (Path raises for an overlong name)
        raise bad_argument("js", "Javascript profile does not exist")
    try:
        return [read_text(path) for path in sorted(folder.glob("*.js")) if path.is_file()]
    except UsageError as error:
        raise bad_argument("js", str(error)) from None
