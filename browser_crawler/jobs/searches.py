"""What to crawl: keywords × cities or addresses, from the command line, the settings or the back end."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

from browser_crawler.config.jobs import JobsSettings
from browser_crawler.errors import CrawlerError
from browser_crawler.i18n import Phrase
from browser_crawler.jobs.answers import Condition, NoAnswer, addresses_of, conditions_of
from browser_crawler.jobs.backend import Backend
from browser_crawler.model.job import plain_city, plain_name
from browser_crawler.model.places import cities_in
from browser_crawler.model.replies import origin_of
from browser_crawler.sources.companies import FollowedCompany, company_of
from browser_crawler.sources.format import SEARCH_VARS, Route, Source
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.requests import first_address

_COMPANY = "company:"


@dataclass(frozen=True)
class SearchOptions:
    """What the command line asks for. Where it says nothing, the settings count."""

    keywords: Sequence[str] = ()
    cities: Sequence[str] = ()
    addresses: Sequence[str] = ()
    conditions: Sequence[str] = ()
    indexes: Sequence[int] = ()
    since: datetime | None = None
    restart: bool = False
    route: int | None = None


async def searches_for(
    source: Source, order: SearchOptions, settings: JobsSettings, backend: Backend
) -> list[Condition]:
    """Raises CrawlerError if the back end can't be asked."""
    if source.company_names:
        return _company_searches(source, order)
    if not (order.keywords or order.addresses or order.conditions or order.indexes):
        order = replace(
            order,
            keywords=source.keywords or settings.keywords,
            addresses=source.addresses,
            conditions=settings.conditions,
            indexes=settings.indexes,
        )
    searches = [Condition(address=address) for address in order.addresses]
    asked = [("get_conditions", "type", kind, conditions_of) for kind in order.conditions]
    for call, name, value, read in [*asked, *(("get_spider_url", "index", n, addresses_of) for n in order.indexes)]:
        try:
            searches += await backend.ask(call, {name: value, "comFrom": source.channel_number}, read)
        except NoAnswer as failure:
            raise CrawlerError(
                Phrase("backend.call_failed", call=backend.settings.key_of(call), cause=str(failure))
            ) from None
    if order.keywords or not (searches or order.conditions or order.indexes):
        cities = order.cities or source.cities or settings.cities
        searches += [Condition(keyword, city) for keyword in order.keywords or [""] for city in cities or [""]]
    used = set().union(*map(_placeholders, source.routes))
    return list(dict.fromkeys(filter(None, (_fitted(search, source, used) for search in searches))))


def whole_lists(source: Source) -> list[Condition]:
    """Return the searches that read a board's lists with no keyword and no city."""
    if source.company_names:
        return [Condition(company=entry) for entry in _distinct(source, (*source.companies, *source.addresses))]
    searches = [Condition(address=address) for address in source.addresses] or [Condition()]
    used = set().union(*map(_placeholders, source.routes))
    return [search for search in searches if _fitted(search, source, used)]


def former_list(source: Source, key: str, link: str) -> Condition | None:
    """Return the search that reads a company's list again. A job's `link` has the token's case; the key has not."""
    if not key.startswith(_COMPANY):
        return None
    token, linked = key.removeprefix(_COMPANY), company_of(source, link)
    return Condition(company=linked.entry if linked and linked.key == token else token)


def list_key(source: Source, search: Condition, company: FollowedCompany | None) -> str | None:
    """Names the list that a search reads. None if it is no list that the board follows."""
    if company:
        return _COMPANY + company.key
    if search.keyword or search.city or search.address not in ("", *source.addresses):
        return None
    return sha256(repr([search.address, sorted(source.vars.items())]).encode()).hexdigest()[:16]


def ignores_terms(source: Source, order: SearchOptions) -> bool:
    """Tell whether the user gave a keyword or a city that a board of companies has no place for."""
    used = set().union(*map(_placeholders, source.routes))
    lacks_keyword = (order.keywords or source.keywords) and "keyword" not in used
    lacks_city = (order.cities or source.cities) and not used & {"city", "city_code"}
    return bool(source.company_names and (lacks_keyword or lacks_city))


def _company_searches(source: Source, order: SearchOptions) -> list[Condition]:
    """Return searches for the companies' whole lists. Those under [jobs] are for boards that need a keyword."""
    used = set().union(*map(_placeholders, source.routes))
    keywords = (order.keywords or source.keywords) if "keyword" in used else ()
    cities = (order.cities or source.cities) if used & {"city", "city_code"} else ()
    places = [_with_code(Condition(city=city), source) for city in cities] or [Condition()]
    return [
        replace(place, keyword=keyword, company=entry)
        for entry in _distinct(source, order.addresses or (*source.companies, *source.addresses))
        for keyword in keywords or [""]
        for place in places
    ]


def _distinct(source: Source, entries: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for entry in filter(None, entries):
        company = company_of(source, entry)
        first.setdefault(company.key if company else entry, entry)
    return list(first.values())


def routes_for(source: Source, search: Condition) -> list[tuple[int, Route]]:
    """Return the routes that can do a search, by number, each pointed at its address if it has one."""
    routes = list(enumerate(source.routes, 1))
    if not search.address:
        lacks_code = search.city and not search.city_code
        return [(number, route) for number, route in routes if not (lacks_code and "city_code" in _placeholders(route))]
    site = origin_of(search.address)
    values = {"address": search.address} if search.address in source.addresses else {}
    own = [(number, route) for number, route in routes if origin_of(first_address(source, route, values)) == site]
    # A route's headers and body may hold a token, and the back end may name any site.
    bare = [
        (number, route.model_copy(update={"headers": {}, "basic_auth": None, "token": None}))
        for number, route in routes
        if (route.body, route.form, route.json_) == (None, None, None)
    ]
    return [(number, _pointed(route, search.address)) for number, route in own or bare]


def values_of(search: Condition) -> dict[str, str]:
    return {name: value for name in (*SEARCH_VARS, "company") if (value := getattr(search, name))}


def key_of(search: Condition) -> str:
    parts = [(name, value) for name, value in sorted(asdict(search).items()) if value or name in SEARCH_VARS]
    return sha256(repr(parts).encode()).hexdigest()[:16]


def label_of(search: Condition) -> str:
    return " ".join(filter(None, (search.company, search.keyword, search.city))) or search.address.partition("?")[0]


def _placeholders(route: Route) -> set[str]:
    return names_in(route.model_dump(include={"url", "headers", "body", "form", "json_", "steps"}))


def _fitted(search: Condition, source: Source, used: set[str]) -> Condition | None:
    """Return the search without what the board's requests have no place for. None if they lack what they need."""
    if search.address:
        return search
    place = _with_code(search, source) if used & {"city", "city_code"} else Condition()
    fitted = replace(place, keyword=search.keyword if "keyword" in used else "")
    known = source.vars | values_of(fitted)
    return fitted if all(known[name] for name in used & {"keyword", "address"}) else None


def _with_code(search: Condition, source: Source) -> Condition:
    """Look up the code of a city, which may be given by its name or by its code."""
    # A board's own name for the place goes before other spellings of its city.
    is_listed = search.city in source.city_codes
    spellings = [name for city in cities_in(search.city)[:1] if not is_listed for name in (city.english, city.chinese)]
    for name, code in source.city_codes.items():
        is_named = plain_name(plain_city(name)) in map(plain_name, [plain_city(search.city), *spellings])
        if code == (search.city_code or search.city) or (is_named and not search.city_code):
            # The first name of a code is the board's own; later ones are other spellings.
            own = next(first for first, same in source.city_codes.items() if same == code)
            return replace(search, city=own, city_code=code)
    if not search.city_code and (search.city.isdigit() or not source.city_codes):
        return replace(search, city_code=search.city)
    return search


def _pointed(route: Route, address: str) -> Route:
    """Its pages are turned by the route's own parameter. Other braces are no placeholders: `${SECRET}` least of all."""
    url = "{page}".join(part.replace("{", "%7B").replace("}", "%7D") for part in address.split("{page}"))
    turner = next((name for name, value in parse_qsl(urlsplit(route.url).query) if value == "{page}"), None)
    if turner and "{page}" not in url:
        url, mark, fragment = url.partition("#")
        if found := re.search(rf"(?<=[?&]){re.escape(turner)}=([0-9]{{0,6}})(?=&|$)", url):
            route = route.model_copy(update={"first_page": int(found[1] or route.first_page)})
            url = f"{url[: found.start()]}{turner}={{page}}{url[found.end() :]}{mark}{fragment}"
        else:
            url = f"{url}{'&' if '?' in url else '?'}{turner}={{page}}{mark}{fragment}"
    pointed = route.model_copy(update={"url": url})
    turns = route.next or route.click or _placeholders(pointed) & {"page", "cursor"}
    return pointed if turns else pointed.model_copy(update={"pages": 1})
