"""Links: making them absolute, and the key under which two links are the same page.

Joining two different pages is worse than missing a pair, so whatever is not known to be noise stays in the key.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin, urlsplit

from browser_crawler.pipeline.link_noise import is_noise, marks_a_place, names_a_page
from browser_crawler.pipeline.link_sites import known_page, main_host, wrapped_link

_EDGES = "".join(map(chr, range(0x21))) + "\xa0\u3000\ufeff"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e]")
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):(/*)")
_BEFORE_QUERY = re.compile(r"[^?#]*")
_HOST = re.compile(r"[a-z0-9_\xa1-\U0010ffff-]+(?:\.[a-z0-9_\xa1-\U0010ffff-]+)*\.?|[0-9a-f.]*:[0-9a-f:.]+")
_ESCAPES = re.compile(r"%[0-9a-fA-F]{2}|[^\w\-.~!$&'()*+,;=:@/?]", re.ASCII)
_HARMLESS = re.compile(r"[\w\-.~!'()*,:@]", re.ASCII)
_INDEX = re.compile(r"index\.(?:s?html?|php)|default\.aspx?")
# `/news/a-long-headline/amp` is a copy of the article; `/tags/amp` and `/2026/05/amp` are pages about AMP.
_AMP_COPY = re.compile(r"[^-]+-[^-]+-.+|\d{5,}")
# Most links are as plain as these, and are taken apart in a tenth of the time that urllib needs.
_PLAIN = re.compile(
    r"(https?://([a-z\d-]+(?:\.[a-z\d-]+)*)(?::([1-5]?\d{1,4}|6[0-4]\d{3}))?)"
    r"""(/[!"$->@-\[\]-~]*)?(?:\?([!"$-\[\]-~]*))?(?:#([!-\[\]-~]*))?""",
    re.ASCII,
)
_PLAIN_FROM_ROOT = re.compile(r"(?=/)(?:/[\w~%+-][\w.~%+-]*)*/?(?:\?[\w.~%+=&-]+)?(?:#[\w.~%-]+)?", re.ASCII)
_MOST_ROUNDS = 8
_LONGEST = 8000  # Longer than servers accept. Such a link is its own key.


def web_link(text: str, base: str = "") -> str | None:
    """Returns the absolute http(s) link that a browser would follow from `base`, or None.

    An absolute one stays as found.
    """
    if _PLAIN.fullmatch(text):
        return text
    if _PLAIN_FROM_ROOT.fullmatch(text) and (plain := _PLAIN.fullmatch(base)):
        return plain[1] + text
    link = text.strip(_EDGES).replace("\t", "").replace("\n", "").replace("\r", "")
    if not link:
        return None
    if "\\" in link:
        link = _BEFORE_QUERY.sub(lambda found: found[0].replace("\\", "/"), link, count=1)
    scheme = _SCHEME.match(link)
    if scheme and scheme[1].lower() not in ("http", "https"):
        return None
    try:
        if scheme and (len(scheme[2]) > 1 or not base.lower().startswith(f"{scheme[1].lower()}:")):
            link = f"{scheme[1].lower()}://{link[scheme.end() :]}"
        else:
            link = urljoin(base, "//" + link.lstrip("/") if link.startswith("//") else link)
        link = _UNPRINTABLE.sub(lambda found: quote(found[0], errors="replace"), link.rstrip(_EDGES))
        parts = urlsplit(link)
        _ = parts.port
    except ValueError:
        return None
    host = (parts.hostname or "").replace("。", ".")
    return link if parts.scheme in ("http", "https") and _HOST.fullmatch(host) else None


def host_of(url: str) -> str:
    """Returns the link's host in lower case and ASCII, without `www.`. It is empty if the link has no host."""
    if plain := _PLAIN.fullmatch(url):
        return _plain_host(plain[2])
    try:
        return _plain_host(urlsplit(url.strip(_EDGES)).hostname or "")
    except ValueError:
        return ""


def domain_of(text: str) -> str:
    """Returns the domain that a user means by `Example.com`, `*.example.com` or a pasted link.

    ValueError if there is none.
    """
    spelled = text.strip().removeprefix("*").removeprefix(".")
    if link := web_link(spelled if "://" in spelled else f"https://{spelled}"):
        return host_of(link)
    raise ValueError('should be one domain, such as "example.com"')


def domains_of(url: str) -> Iterator[str]:
    """Yields the link's host and each domain above it, the longest first."""
    host = host_of(url)[-253:]
    while host:
        yield host
        host = host.partition(".")[2]


@lru_cache(maxsize=4096)
def canonical(url: str) -> str:
    """Returns the key that links to one page share. It looks like a link, but need not be one that works."""
    link = web_link(url)
    # Most links settle at once. One that a site's rule rewrites, or that wraps another, goes round again.
    for _ in range(_MOST_ROUNDS):
        if link is None or len(link) > _LONGEST:
            break
        page, fragment = _page_and_fragment(link)
        if inner := web_link(wrapped_link(page) or ""):
            link = inner
        elif (known := known_page(page)) != page:
            link = web_link(f"https://{known}#{fragment}")
        else:
            return f"https://{page}#{fragment}" if fragment and names_a_page(page, fragment) else f"https://{page}"
    return url


def entry_link(url: str) -> str:
    """Returns the canonical link with its heading, since one list may have a row for each heading of a page."""
    if "#" not in url:
        return canonical(url)
    link, heading = canonical(url), unquote(url.partition("#")[2].partition(":~:")[0]).rstrip("/")
    return link if not heading or "#" in link or marks_a_place(heading) else f"{link}#{heading}"


@lru_cache(maxsize=4096)
def story_id(url: str) -> str:
    return hashlib.sha256(canonical(url).encode(errors="surrogatepass")).hexdigest()[:20]


def _page_and_fragment(link: str) -> tuple[str, str]:
    if plain := _PLAIN.fullmatch(link):
        _, host, digits, path, query, fragment = plain.groups("")
        port = int(digits) if digits else None
    else:
        parts = urlsplit(link)
        host, port, path, query, fragment = parts.hostname or "", parts.port, parts.path, parts.query, parts.fragment
    host = main_host(_plain_host(host))
    if ":" in host:
        host = f"[{host}]"
    if port not in (None, 443, 80):
        host = f"{host}:{port}"
    path, query = _plain_path(_plain_escapes(path)), query and _plain_query(host, query)
    fragment = fragment and _plain_escapes(fragment).partition(":~:")[0].rstrip("/")
    return f"{host}{path}?{query}" if query else f"{host}{path}", fragment


@lru_cache(maxsize=256)  # A list's links often end alike.
def _plain_query(host: str, query: str) -> str:
    pairs = [pair for pair in _plain_escapes(query).split("&") if pair and not is_noise(host, pair)]
    # By name only: the order of one name's values can matter.
    return "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0])).replace("%20", "+")


@lru_cache(maxsize=4096)
def _plain_host(host: str) -> str:
    host = host.replace("。", ".").rstrip(".")
    if not host.isascii():
        with suppress(UnicodeError):
            # Python's codec is the 2003 one, which would make straße.de into strasse.de: another site.
            spelled = host.encode("idna").decode()
            if "ß" not in host and _HOST.fullmatch(spelled) and ":" not in spelled:
                host = spelled.rstrip(".")
    return host[4:] if host.startswith("www.") and host.count(".") > 1 else host


def _plain_escapes(text: str) -> str:
    """Chooses one spelling for `~` and `%7e`, or `中` and `%E4%B8%AD`.

    `%2F` stays apart from `/`, and `%26` from `&`.
    """
    return _ESCAPES.sub(_plain_escape, text)


def _plain_escape(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return quote(found[0])
    character = unquote(found[0])
    return character if _HARMLESS.fullmatch(character) else found[0].upper()


def _plain_path(path: str) -> str:
    steps: list[str] = []
    for step in path.split("/")[1:]:
        step = step.partition(";jsessionid=")[0]
        if step == "..":
            del steps[-1:]
        elif step != ".":
            steps.append(step)
    in_repository = "blob" in steps  # There, index.html is a file like any other.
    while steps and (not steps[-1] or (_INDEX.fullmatch(steps[-1]) and not in_repository) or _ends_in_amp(steps)):
        steps.pop()
    return "/".join(["", *steps])


def _ends_in_amp(steps: list[str]) -> bool:
    return len(steps) > 1 and steps[-1] == "amp" and bool(_AMP_COPY.fullmatch(steps[-2]))
