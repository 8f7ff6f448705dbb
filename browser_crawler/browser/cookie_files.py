"""Reading a login that was made elsewhere: a Playwright state file, a cookies.txt or a cookie extension's JSON.

A message says where the fault is and never what stands there: any part of such a file may be a secret.
"""

import json
import math
import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from browser_crawler.browser.logins import State
from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE, read_text
from browser_crawler.network.guard import endpoint, normal_host

_FORMATS = "Export it again as a cookies.txt, a cookie extension's JSON or a Playwright state file."
_SESSION = -1
_LATEST = 253402300799  # The end of the year 9999; Playwright takes no later.
# Keys in lower case, letters only. Those with `raw` are Cookie Quick Manager's.
_SPELLINGS = {
    "name": ("name", "nameraw"),
    "value": ("value", "contentraw"),
    "domain": ("domain", "host", "hostraw", "url"),
    "path": ("path", "pathraw"),
    "expires": ("expiresraw", "expirationdate", "expires", "expiry"),
    "secure": ("secure", "sendforraw"),
    "httpOnly": ("httponly", "httponlyraw"),
    "sameSite": ("samesite", "samesiteraw"),
    "hostOnly": ("hostonly", "thisdomainonlyraw"),
    "session": ("session",),
    "partitionKey": ("partitionkey",),
}
_SAME_SITE = {"strict": "Strict", "none": "None", "no_restriction": "None"}
# Pasting through a terminal or a chat turns tabs into spaces. A value may hold spaces of its own, or be empty.
_LINE = re.compile(
    r"(?P<http_only>#HttpOnly_)?(?P<domain>[^\s#]\S*)\s+(?P<subdomains>TRUE|FALSE)\s+(?P<path>/[^\t]*?(?=\t)|/\S*)\s+"
    r"(?P<secure>TRUE|FALSE)(?:\t(?=\t)|\s+(?P<expires>-?[\d.]+))(?:\t| +)(?P<name>[^\t]*(?=\t)|\S+)(?P<value>\s.*)?",
    re.IGNORECASE,
)


def read_login_file(path: Path) -> State:
    """Reads a login file into Playwright's storage state format."""
    text = read_text(path, 64 * MEGABYTE)
    entries, origins = _from_json(text, path) if re.match(r"\s*[\[{]", text) else (_from_lines(text, path), [])
    cookies = []
    for place, entry in entries:
        try:
            cookies.append(_cookie(entry))
        except ValueError as error:
            raise UsageError(f"{path}, {place}: {error}. {_FORMATS}") from None
    if not cookies and not origins:
        raise UsageError(f"{path} holds no cookies. {_FORMATS}")
    return {"cookies": cookies, "origins": origins}


def of_sites(state: State, hosts: Collection[str]) -> State:
    """Returns the part of a state that belongs to these hosts."""
    return {
        "cookies": [cookie for cookie in state["cookies"] if is_of_sites(cookie["domain"], hosts)],
        "origins": [origin for origin in state["origins"] if is_of_sites(origin["origin"], hosts)],
    }


def is_of_sites(address: str, hosts: Collection[str]) -> bool:
    """Tells whether a domain or URL lies above or below one of the hosts.

    One beside it may be another owner's: b.github.io.
    """
    try:
        domain = "." + (endpoint(address)[0] if "://" in address else normal_host(address.removeprefix(".")))
    except ValueError:
        return False
    return any(f".{host}".endswith(domain) or domain.endswith("." + host.removeprefix("www.")) for host in hosts)


def _from_lines(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or (line[0] == "#" and not line.lower().startswith("#httponly_")):
            continue
        found = _LINE.fullmatch(line)
        if not found:
            raise UsageError(
                f"{path}, line {number}: not a cookie's domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and "
                f"value. {_FORMATS}"
            )
        # Some exporters mark a cookie for subdomains by the dot alone, and some by the flag alone.
        host_only = not (_yes(found["subdomains"]) or found["domain"].startswith("."))
        marks = {"http_only": bool(found["http_only"]), "host_only": host_only}
        yield f"line {number}", {**found.groupdict(), **marks, "value": found["value"] or ""}


def _from_json(text: str, path: Path) -> tuple[Iterator[tuple[str, Any]], list[State]]:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: not valid JSON. {_FORMATS}") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{path}: not valid JSON. {_FORMATS}") from None
    if isinstance(data, list) or not data.keys() & {"cookies", "origins"}:
        data = {"cookies": data if isinstance(data, list) else [data]}
    try:
        entries = enumerate(data.get("cookies") or [], 1)
        return ((f"cookie {n}", entry) for n, entry in entries), list(map(_origin, data.get("origins") or []))
    except (TypeError, KeyError, AttributeError):
        raise UsageError(f"{path}: `cookies` or `origins` is not as Playwright writes it. {_FORMATS}") from None


def _origin(entry: State) -> State:
    origin: State = {"origin": entry["origin"].removesuffix("/")}
    for kind in ("localStorage", "sessionStorage"):
        origin[kind] = [{key: str(pair[key]) for key in ("name", "value")} for pair in entry.get(kind) or []]
    return origin | ({"indexedDB": entry["indexedDB"]} if entry.get("indexedDB") else {})


def _cookie(entry: Any) -> State:
    if not isinstance(entry, dict):
        raise ValueError("not a cookie")
    given = {re.sub("[^a-z]", "", key.lower()): value for key, value in entry.items() if value is not None}
    said: State = {key: next((given[name] for name in names if name in given), "") for key, names in _SPELLINGS.items()}
    for key in ("name", "value", "domain"):
        if given.keys().isdisjoint(_SPELLINGS[key]) or type(said[key]) not in (str, int):
            raise ValueError(f"it has no {key}")
    name = str(said["name"]).strip()
    domain = re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", str(said["domain"]).strip().lower(), flags=re.DOTALL)
    if said["hostOnly"] != "":
        domain = ("" if _yes(said["hostOnly"]) else ".") + domain.removeprefix(".")
    path = str(said["path"]).strip() or "/"
    # Exporters lose the marks that these prefixes demand, and Chromium refuses the cookie without them.
    secure = _yes(said["secure"]) or name.lower().startswith(("__host-", "__secure-"))
    if name.lower().startswith("__host-"):
        domain, path = domain.removeprefix("."), "/"
    same_site = _SAME_SITE.get(str(said["sameSite"]).strip().lower(), "Lax")
    cookie = {
        "name": name,
        "value": str(said["value"]).strip(),
        "domain": domain,
        "path": path,
        "expires": _SESSION if _yes(said["session"]) else _expiry(said["expires"]),
        "httpOnly": _yes(said["httpOnly"]),
        "secure": secure,
        # Firefox writes `no_restriction` where the site said nothing. Chromium takes it only on a secure cookie.
        "sameSite": "Lax" if same_site == "None" and not secure else same_site,
    }
    # Playwright keeps in two keys what an extension keeps in one table.
    site, framed = said["partitionKey"], given.get("crhascrosssiteancestor")
    if isinstance(site, dict):
        framed, site = site.get("hasCrossSiteAncestor"), site.get("topLevelSite")
    return cookie | ({"partitionKey": site, "_crHasCrossSiteAncestor": _yes(framed)} if site else {})


def _expiry(said: Any) -> float:
    text = str(said).strip()
    if text.lower() in ("", "session"):
        return _SESSION
    try:
        moment = datetime.fromisoformat(text) if re.match(r"\d{4}-", text) else None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else float(text)
    except ValueError:
        seconds = math.nan
    if math.isnan(seconds):
        raise ValueError("its expiry is not a time")
    if seconds <= 0:
        return _SESSION
    # Firefox counts milliseconds, and only the size tells.
    return min(seconds / 1000 if seconds >= 1e12 else seconds, _LATEST)


def _yes(said: Any) -> bool:
    return str(said).strip().lower() in ("true", "1")
