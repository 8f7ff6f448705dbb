"""Reads the back end's replies. Their shape may vary, but a reply that is in doubt is never a yes."""

import re
from dataclasses import dataclass
from typing import Any

from browser_crawler.errors import CrawlerError
from browser_crawler.i18n import Phrase
from browser_crawler.model.items import clean_text
from browser_crawler.pipeline.links import web_link

SUCCESS, TRY_AGAIN = 200, 501
_ENVELOPE = frozenset({"code", "msg", "message", "success"})
_LISTS = ("list", "rows", "items", "records", "conditions", "links", "joblinks", "jobs", "urls", "data")


class NoAnswer(CrawlerError):
    """Raised when a call fails but may work later. Its text never quotes an address, which may hold a key."""

    def __init__(self, reason: str, reply: str | None = None, *, silent: bool = False) -> None:
        super().__init__(reason)
        self.reply, self.silent = reply, silent


@dataclass(frozen=True)
class Condition:
    """One search that the back end asks for."""

    keyword: str = ""
    city: str = ""
    city_code: str = ""
    address: str = ""
    company: str = ""  # An entry of the board's `companies`.


@dataclass(frozen=True)
class LinkPage:
    """One page of the back end's list of jobs to check."""

    links: list[tuple[str, str | None]]  # The back end's id of each job, and its address if that is usable.
    last_id: str | None
    has_next: bool


def code_of(reply: Any) -> int | None:
    code = _pick(reply, "code")
    return None if isinstance(code, bool) else _whole_number(code)


def id_given(reply: Any) -> str | None:
    return _text(_pick(_pick(reply, "data"), "jobid", "id")) or None


def verdict_of(reply: Any, allowed: tuple[int, ...]) -> int:
    value = _payload(reply)
    if isinstance(value, dict):
        value = _pick(value, "exist", "exists", "result", "value")
    if (number := _whole_number(value)) is None or number not in allowed:
        raise NoAnswer(Phrase("backend.not_allowed", allowed=", ".join(map(str, allowed))))
    return number


def conditions_of(reply: Any) -> list[Condition]:
    found = []
    for row in _rows(_payload(reply)):
        row = row if isinstance(row, dict) else {"url" if web_link(_text(row)) else "keyword": row}
        keywords = _texts(_pick(row, "keyword", "keywords", "key", "query", "jobname", "jobtitle"))
        cities = _texts(_pick(row, "city", "cities", "cityname"))
        code, link = _text(_pick(row, "citycode", "dq")), _text(_pick(row, "url", "spiderurl", "link"))
        if not (keywords or cities or code or link) or (link and not web_link(link)):
            raise NoAnswer(Phrase("backend.bad_entry"))
        found += [Condition(word, city, code, link) for word in keywords or [""] for city in cities or [""]]
    return found


def addresses_of(reply: Any) -> list[Condition]:
    found = conditions_of(reply)
    if not all(condition.address for condition in found):
        raise NoAnswer(Phrase("backend.not_address"))
    return found


def links_of(reply: Any) -> LinkPage:
    data = _payload(reply)
    rows = _rows(data)
    more, last_id = (_pick(data, name) for name in ("hasnext", "lastid"))
    more = _pick(reply, "hasnext") if more is None else more
    has_next = {"true": 1, "false": 0}.get(str(more).lower(), _whole_number(more))
    if has_next is None and rows:
        raise NoAnswer(Phrase("backend.no_has_next"))
    links = []
    for row in rows:
        if not (job := _text(_pick(row, "jobid", "id"))):
            raise NoAnswer(Phrase("backend.no_jobid"))
        links.append((job, web_link(_text(_pick(row, "url", "link", "joburl", "joblink")))))
    last = _text(last_id) or _text(_pick(reply, "lastid")) or (links[-1][0] if links else None)
    return LinkPage(links, last, bool(has_next))


def _payload(reply: Any) -> Any:
    if not isinstance(reply, dict):
        return reply
    if _pick(reply, "code") is not None and code_of(reply) != SUCCESS:
        raise NoAnswer(Phrase("backend.code", code=code_of(reply)))
    if _pick(reply, "error") or _pick(reply, "success") is False:
        raise NoAnswer(Phrase("backend.error"))
    for name in ("data", "result"):
        if name in reply:
            return reply[name]
    return reply


def _rows(data: Any) -> list[Any]:
    if isinstance(data, dict) and isinstance(inner := _pick(data, *_LISTS), list):
        return inner
    if data in (None, "") or (isinstance(data, dict) and all(v is None or k in _ENVELOPE for k, v in data.items())):
        return []
    is_bare_end = isinstance(data, dict) and {_plain(key) for key in data} <= {"hasnext", "lastid", *_LISTS}
    return data if isinstance(data, list) else [] if is_bare_end else [data]


def _pick(table: Any, *names: str) -> Any:
    """Returns the first of the named values that is set. `jobid` also finds `jobId` and `job_id`."""
    plain = {_plain(key): value for key, value in table.items()} if isinstance(table, dict) else {}
    return next((plain[name] for name in names if plain.get(name) is not None), None)


def _plain(key: str) -> str:
    return key.lower().replace("_", "")


def _whole_number(value: Any) -> int | None:
    if isinstance(value, int):
        return int(value)
    return int(found[1]) if (found := re.fullmatch(r"\s*(-?[0-9]{1,18})(?:\.0)?\s*", str(value))) else None


def _text(value: Any) -> str:
    return clean_text(str(value)) if type(value) in (str, int) else ""


def _texts(value: Any) -> list[str]:
    return list(filter(None, map(_text, value if isinstance(value, list) else [value])))
