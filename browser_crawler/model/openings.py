"""Decides which jobs on different boards are the same opening. In doubt they are not: a wrong match hides a job."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from browser_crawler.model.job import OPEN, cities_of, place_texts
from browser_crawler.model.places import areas_in, cities_in, without_city

# A job that appears this long after its like has closed is a new opening.
_NEW_AFTER = timedelta(days=30)
_LEGAL_FORM = re.compile(
    r"(?:[ ,]+(?:inc|incorporated|llc|llp|ltd|limited|corp|corporation|co|plc|pbc|gmbh|ag|se"
    r"|s\.?a|b\.?v|pte|pty|pvt)\.?"
    r"|(?:股份)?(?:有限)?(?:责任)?公司)$"
)
_TRADE = re.compile(r"(?<=..)(?:科技|技术|网络|信息|软件|集团){1,4}$")
_ANY_GENDER = re.compile(r"\((?:[mfwdxh](?: ?/ ?[mfwdxh]){1,3}|all genders)\)")
_SHORT_WORDS = {"sr": "senior", "jr": "junior", "&": "and"}


def opening_key(company: str, title: str) -> tuple[str, str]:
    """Returns what all the jobs of one opening share. Jobs that share it may still be different openings."""
    words = re.findall(r"[^\W_]+[+#]*|&", _ANY_GENDER.sub("", _plain(title)))
    return _TRADE.sub("", without_city(_company_name(company))), "".join(_SHORT_WORDS.get(w, w) for w in words)


def group_openings(jobs: Iterable[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Sorts stored jobs with one `opening_key` into openings. An opening has at most one job of each board."""
    openings: list[list[_Listing]] = []
    by_place: dict[object, list[list[_Listing]]] = defaultdict(list)
    # Open jobs pair up first, so that a closed one never keeps two open ones apart.
    for listing in map(_Listing.of, sorted(jobs, key=lambda job: (job["status"] != OPEN, job["first_seen"]))):
        near = (opening for place in listing.places for opening in by_place[place])
        fitting = (opening for opening in near if all(map(listing.is_like, opening)))
        if opening := max(fitting, key=lambda opening: listing.agreement(opening[0]), default=None):
            opening.append(listing)
        else:
            openings.append([listing])
            for place in listing.places:
                by_place[place].append(openings[-1])
    return [[listing.job for listing in opening] for opening in openings]


@dataclass(frozen=True)
class _Listing:
    job: dict[str, Any]
    company: str
    places: tuple[object, ...]  # Its cities, or else whatever it says instead, such as "Remote (US)". Empty if masked.

    @classmethod
    def of(cls, job: dict[str, Any]) -> "_Listing":
        places: tuple[object, ...] = tuple(cities_of(job)) or (frozenset(areas_in(";".join(place_texts(job)))),)
        return cls(job, _company_name(job["company"]), () if "masked" in job else places)

    def is_like(self, other: "_Listing") -> bool:
        return (
            self.job["source"] != other.job["source"]
            and (self.company in other.company or other.company in self.company)  # 北京银行 is not 上海银行.
            and not set(self.places).isdisjoint(other.places)
            and not (_closed_long_before(self.job, other.job) or _closed_long_before(other.job, self.job))
        )

    def agreement(self, other: "_Listing") -> int:
        """Counts the details that agree, to choose between two like jobs of one board."""
        details = ("url", "city", "district", "department", "salary_min", "salary_max", "description")
        return sum(self.job[name] == other.job.get(name) for name in details if name in self.job)


def _closed_long_before(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> bool:
    closed = earlier.get("closed")
    return bool(closed and datetime.fromisoformat(later["first_seen"]) - datetime.fromisoformat(closed) > _NEW_AFTER)


def _company_name(company: str) -> str:
    """Returns a name without its legal form, its punctuation, or the city that Chinese names have in brackets."""
    name = re.sub(r"\((\w+)\)", lambda found: "" if _is_city(found[1]) else found[0], _plain(company)).strip()
    name = _LEGAL_FORM.sub("", _LEGAL_FORM.sub("", name))  # Twice, for "Co., Ltd."
    return "".join(filter(str.isalnum, name)) or company


def _is_city(text: str) -> bool:
    return text == "中国" or any(city.country for city in cities_in(text))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
