"""Decides which links a crawl of a whole site follows, and which of them are the same page."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256
from urllib.parse import unquote, urlsplit

from browser_crawler.pipeline.link_noise import is_noise
from browser_crawler.pipeline.links import host_of

_FILE = re.compile(
    r"""\.(?:7z|aac|apk|atom|avi|avif|bin|bmp|bz2|css|csv|deb|dmg|docx?|eot|epub|exe|flac|flv|gif|gz|heic|ico|ics|img
    |ipynb|iso|jar|jpe?g|json|m4[av]|mjs|mkv|mobi|mov|mp[34]|mpe?g|msi|od[pst]|og[gv]|otf|pdf|pkg|png|pptx?|psd|rar
    |rpm|rss|rtf|svg|tar|tgz|tiff?|torrent|ttf|txt|wasm|wav|web[mp]|whl|wm[av]|woff2?|xlsx?|xml|xz|zip|zst)$""",
    re.VERBOSE | re.IGNORECASE,
)
_LEAVING = r"(?:log|sign)[-_ ]?(?:out|off)"
_SIGN_OUT = re.compile(rf"[/=?&:](?:(?:user|do|account)[-_]?)?{_LEAVING}(?:\.\w+)?(?:$|[/?&=;])", re.IGNORECASE)
# With a login at stake, a page about signing out is the smaller loss.
_MAYBE_SIGN_OUT = re.compile(
    rf"(?<!b)(?<!cata)(?<!dia)(?<!de){_LEAVING}(?!line|er|ic|put)|end[-_]?session|sessions?/(?:destroy|delete|end)\b",
    re.IGNORECASE,
)
_SIGN_OUT_WORDS = re.compile(
    r"\W*(?:(?:log|sign)[- ]?(?:me )?(?:out|off)(?: ?\(.*\))?|"
    r"(?:安全)?退出(?:登[录陆錄]|[账帐]号|系统)?|登出|注销(?:登录)?)\W*",
    re.IGNORECASE,
)
_INDEX = re.compile(r"(?<=/)index\.html?$")
_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_LONGEST_ADDRESS, _MOST_FOLDERS, _MOST_REPEATS = 2000, 30, 3


class Skip(StrEnum):
    """Why a link is not followed."""

    OUTSIDE = "outside"
    UNWANTED = "unwanted"  # The source's `skip` names it.
    FILE = "file"
    SIGN_OUT = "sign_out"
    ENDLESS = "endless"  # A bad relative link makes ever longer addresses.


class Scope:
    """The folders that a crawl stays in. `http` and `https`, with or without `www.`, are one site."""

    def __init__(self, folders: Sequence[str], skip: Sequence[str] = (), *, logged_in: bool = False) -> None:
        self._folders = [(site, path.rstrip("/") + "/") for site, path in map(_place, folders)]
        self._skip = [re.compile(pattern) for pattern in skip]
        self._sign_out = (_SIGN_OUT, _MAYBE_SIGN_OUT) if logged_in else (_SIGN_OUT,)

    def has_site(self, url: str) -> bool:
        return _place(url)[0] in (site for site, _ in self._folders)

    def reason_to_skip(self, url: str, text: str = "") -> Skip | None:
        """Return why a link with this text is not to be followed, or None."""
        site, path = _place(url)
        if not any(site == own and f"{path}/".startswith(folder) for own, folder in self._folders):
            return Skip.OUTSIDE
        if any(pattern.search(url) or pattern.search(unquote(url)) for pattern in self._skip):
            return Skip.UNWANTED
        after_host = unquote("/" + url.split("/", 3)[-1]) if url.count("/") > 2 else url
        if any(sign.search(after_host) for sign in self._sign_out) or _SIGN_OUT_WORDS.fullmatch(text):
            return Skip.SIGN_OUT
        if _FILE.search(path) or re.search(r"(?:/js/.*|/assets/.*|static/.*|\.min)\.js$", path):  # Not /docs/node.js.
            return Skip.FILE
        return Skip.ENDLESS if _is_endless(url, path) else None


def folder_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}{parts.path.rpartition('/')[0]}/"


def without_anchor(url: str, *, in_tab: bool) -> str:
    """Drop a link's fragment, unless it is the route of an app that a tab can show."""
    address, _, fragment = url.partition("#")
    return url if in_tab and fragment.startswith(("/", "!")) and fragment.strip("/!") else address


def page_address(url: str) -> str:
    """Return an address without its tracking parameters and session id."""
    address, mark, fragment = url.partition("#")
    address, _, query = address.partition("?")
    query = "&".join(pair for pair in query.split("&") if pair and not is_noise("", pair))
    return f"{_SESSION.sub('', address)}{'?' if query else ''}{query}{mark}{fragment}"


def page_key(url: str) -> str:
    """Return the key that the spellings of one page's address share. `/a` and `/a/` may be two pages."""
    site, path = _place(url)
    parts = urlsplit(page_address(url))
    # By name only: the order of one name's values can matter.
    pairs = sorted(parts.query.split("&"), key=lambda pair: pair.partition("=")[0])
    query = [unquote(pair.replace("+", " "), errors="backslashreplace") for pair in pairs]
    return sha256(repr((site, _INDEX.sub("", path), query, unquote(parts.fragment))).encode()).hexdigest()[:24]


@lru_cache(maxsize=256)
def _place(url: str) -> tuple[str, str]:
    """Return an address's site, and its path as the server will understand it."""
    parts = urlsplit(url)
    steps: list[str] = []
    for written in _SESSION.sub("", parts.path).split("/")[1:]:
        if (step := unquote(written, errors="backslashreplace").replace("/", "%2F")) == "..":
            del steps[-1:]
        elif step != ".":
            steps.append(step)
    port = "" if parts.port in (None, 80, 443) else parts.port
    return f"{host_of(url).removeprefix('www.')}:{port}", "/" + "/".join(steps)


def _is_endless(url: str, path: str) -> bool:
    steps = path.split("/")[1:]
    repeats = Counter(step for step in steps if not step.isdecimal())  # A tile or a date may be /1/1/1/1.
    too_long = len(url) > _LONGEST_ADDRESS or len(steps) > _MOST_FOLDERS
    return too_long or max(repeats.values(), default=0) > _MOST_REPEATS
