"""schema.org JobPosting, in JSON-LD or microdata, read into the fields of a job."""

import html
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from bs4 import Tag

from browser_crawler.pipeline.dates import parse_date
from browser_crawler.pipeline.employer_links import is_employers_link
from browser_crawler.pipeline.links import canonical, web_link
from browser_crawler.sources.document import Document, parse_html, text_of
from browser_crawler.sources.schema_org import DEEPEST, linked_data, nodes_in, properties_of, values_in
from browser_crawler.sources.selectors import compiled_css

FIELDS = (
    *("id", "title", "url", "company", "company_url", "company_industry", "city", "address", "salary", "experience"),
    *("education", "employment", "tags", "published", "expires", "status", "reference", "description", "places"),
)


def read_postings(document: Document, links: str | None) -> dict[str, Any]:
    """Returns the page's `postings` and its `next` link.

    If it has none of its own, they are the links that `links` selects.
    """
    nodes = list(nodes_in(_data_in(document)))
    by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str) and len(node) > 1}
    postings = [_posting(node, by_id, document) for node in nodes if "JobPosting" in str(node.get("@type"))]
    postings = [posting for posting in postings if posting["title"]]
    _identify(postings)
    if links and not postings:
        for anchor in compiled_css(links).select(document.soup):
            url = web_link(str(anchor.get("href", "")), document.base)
            if url and canonical(url) != canonical(document.reply.url) and "next" not in (anchor.get("rel") or ()):
                postings.append({"title": text_of(anchor).strip() or url, "url": url})
    following = compiled_css("a[rel~=next][href], link[rel~=next][href]").select_one(document.soup)
    return {"postings": postings, "next": following and web_link(str(following["href"]), document.base)}


def _data_in(document: Document) -> list[Any]:
    if not document.is_markup:
        return [document.json]
    data = linked_data(document.soup)
    if any("JobPosting" in str(node.get("@type")) for node in nodes_in(data)):
        return data
    return [_microdata(scope, 0) for scope in compiled_css("[itemtype*=JobPosting]").select(document.soup)]


def _microdata(scope: Tag, depth: int) -> dict[str, Any]:
    node: dict[str, Any] = {"@type": scope.get("itemtype")}
    for name, element in properties_of(scope):
        attribute = element.get("content") or element.get("datetime")
        attribute = attribute or (element.get("href") if name in ("url", "sameAs") else None)
        is_node = element.has_attr("itemscope") and depth < DEEPEST
        value = _microdata(element, depth + 1) if is_node else attribute or html.escape(text_of(element), False)
        if name in ("jobLocation", "addressLocality"):
            node.setdefault(name, []).append(value)
        else:
            node.setdefault(name, value)
    return node


def _posting(node: dict[str, Any], by_id: dict[str, Any], document: Document) -> dict[str, Any]:
    def parts(of: dict[str, Any], name: str) -> list[dict[str, Any]]:
        return [
            by_id.get(str(value.get("@id")), {}) | value if isinstance(value, dict) else {"name": value}
            for value in values_in(of.get(name)) or [None]
        ]

    def part(of: dict[str, Any], name: str) -> dict[str, Any]:
        return parts(of, name)[0]

    company, place = part(node, "hiringOrganization"), part(node, "jobLocation")
    address = part(place, "address")
    cities = [
        _words(each | {"addressLocality": city}, "addressLocality", "addressRegion", "name") or _words(site, "name")
        for site in parts(node, "jobLocation")
        for each in parts(site, "address")
        for city in values_in(each.get("addressLocality")) or [None]
    ]
    places = [city for city in cities if city]
    is_remote = re.search("telecommute|remote", str(node.get("jobLocationType")), re.IGNORECASE)
    if is_remote and "remote" not in map(str.lower, places):
        places.append("Remote")
    own = compiled_css("link[rel=canonical][href]").select_one(document.soup)
    page = web_link(document.reply.url) or (own and str(own["href"]))
    employer = [*values_in(company.get("url")), *values_in(company.get("sameAs"))]
    return node | {
        "title": _words(node, "title", "name"),
        "url": _own_link(_first(node.get("url")), web_link(page or "", document.base), employer, document.base),
        "company": _words(company, "name", "legalName"),
        "company_url": _first(company.get("url") or company.get("sameAs")),
        "company_industry": _words(node, "industry"),
        "city": _first(places),
        "places": places if len(set(places)) > 1 else None,
        "address": _words(address, "streetAddress"),
        "salary": _salary(part(node, "baseSalary"), _words(node, "salaryCurrency")),
        "experience": _experience(part(node, "experienceRequirements")),
        "education": _words(part(node, "educationRequirements"), "name", "credentialCategory"),
        "employment": node.get("employmentType"),
        "tags": node.get("skills"),
        "published": _words(node, "datePosted"),
        "expires": _words(node, "validThrough"),
        "status": "closed" if _has_expired(_words(node, "validThrough"), document.reply.fetched) else None,
        "reference": _words(part(node, "identifier"), "value") or _words(node, "identifier"),
        "description": _description(node.get("description")),
    }


def _own_link(given: Any, page: str | None, employer: list[Any], base: str) -> str | None:
    """Chooses the posting's link.

    Many sites put their home page or careers page in `url`, and every job there would become the same one.
    """
    link = web_link(given, base) if isinstance(given, str) and given else None
    if not link or not page:
        return link or page
    is_bare_host = re.fullmatch(r"www\.[\w.-]+/?", given)
    return page if is_bare_host or is_employers_link(link, employer) else link


def _experience(wanted: dict[str, Any]) -> str | None:
    months = _words(wanted, "monthsOfExperience")
    return _words(wanted, "name", "description") or (months and f"{months.removesuffix('.0')} months")


def _identify(postings: list[dict[str, Any]]) -> None:
    """Gives each posting an id made from its link.

    `identifier` is unique only within one employer, and often names that.
    """
    sharing = Counter(posting["url"] for posting in postings)
    for posting in postings:
        posting["id"] = posting["url"] and canonical(posting["url"])
        if posting["id"] and sharing[posting["url"]] > 1:
            own = repr([posting[name] for name in ("reference", "title", "city")])
            posting["id"] += f"#{sha256(own.encode()).hexdigest()[:12]}"


def _salary(amount: dict[str, Any], currency: str | None) -> str | None:
    """Writes the salary as text, to be read as any board's salary is."""
    value = amount | inner if isinstance(inner := _first(amount.get("value")), dict) else amount
    low, high, exact = (_amount(value, name) for name in ("minValue", "maxValue", "value"))
    low, high = (None if end in ("0", "0.0", "0.00") else end for end in (low, high))
    sum_ = f"{low}-{high}" if low and high else exact or (low and f"{low}+") or (high and f"up to {high}")
    sum_ = sum_ or _words(amount, "name")
    if not sum_ or not re.search(r"\d", sum_):
        return sum_
    unit = _words(value, "unitText")
    return " ".join(filter(None, [_words(value, "currency") or currency, sum_, unit and f"per {unit.lower()}"]))


def _amount(node: dict[str, Any], name: str) -> str | None:
    """Returns an amount rounded to the cent, since further decimals would be read as thousands.

    Only the text `50.000` may mean just that.
    """
    text = _words(node, name)
    is_number = isinstance(_first(node.get(name)), float)
    if text and re.fullmatch(r"\d+\.\d{3,}", text) and (is_number or not re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text)):
        return f"{float(text):.2f}"
    return text


def _has_expired(until: str | None, now: datetime) -> bool:
    """Tells whether the deadline has passed.

    One without a zone must have passed everywhere, and a bare date lasts to its end.
    """
    moment = parse_date(until, now, UTC)
    if until is None or moment is None:
        return False
    is_exact = re.search(r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d:?\d\d)$", until)
    return now - moment > timedelta(hours=0 if is_exact else 12 if ":" in until else 36)


def _description(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    is_escaped = re.search(r"&lt;/?(?:p|div|br|ul|li)\b", value) and "<" not in value
    return text_of(parse_html(html.unescape(value) if is_escaped else value))


def _words(node: dict[str, Any], *names: str) -> str | None:
    values = (_first(node.get(name)) for name in names)
    texts = (html.unescape(str(value)).strip() for value in values if type(value) in (str, int, float))
    return next(filter(None, texts), None)


def _first(value: Any) -> Any:
    return next(iter(value), None) if isinstance(value, list) else value
