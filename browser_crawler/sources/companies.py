"""Recognises the companies of a board in tokens, addresses and pages, by the board's `company_patterns`."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from browser_crawler.sources.format import Source
from browser_crawler.sources.placeholders import names_in

_TOKEN = re.compile(r"\w[\w. -]{0,99}")
# Not inside another host's name. It also keeps a long word from being tried at each of its letters.
_AT_A_START = r"(?:(?<![\w.-])|(?<=window\.))"


@dataclass(frozen=True)
class FollowedCompany:
    key: str  # The same for every spelling of the company.
    values: Mapping[str, str]  # For the board's placeholders.
    entry: str  # The plainest way to write it in `companies`.

    @property
    def account(self) -> str:
        return self.values["account"]

    def on(self, board: Source) -> Source:
        """Returns the board with this company's values as variables."""
        return board.model_copy(update={"vars": {**board.vars, **self.values}})


def company_of(board: Source, entry: str) -> FollowedCompany | None:
    """Reads an entry of `companies`. Returns None if it is neither a sufficient token nor an address of the board."""
    if found := companies_in(board, entry):
        return found[0]
    if _TOKEN.fullmatch(entry) and _requested(board) <= {"account", *board.vars}:
        return _company(board, {"account": entry}, entry)
    return None


def companies_in(board: Source, text: str) -> list[FollowedCompany]:
    """Returns the companies that an address or a page names, the most often named first."""
    text = re.sub(r"\\+(?:/|u002[fF])", "/", text).replace("&amp;", "&").replace('\\"', '"')
    found: dict[str, FollowedCompany] = {}
    counts: Counter[str] = Counter()
    in_use = _in_use(board) if board.company_patterns else set()
    for pattern in board.company_patterns:
        for match in re.finditer(f"{_AT_A_START}(?:{pattern})", text, re.IGNORECASE):
            values = {name: value for name, value in match.groupdict().items() if value}
            if "account" in values:
                others = values.keys() - in_use
                end = min((match.start(name) for name in others), default=match.end())
                address = f"https://{text[match.start() : end]}"
                if address not in found:
                    found[address] = _company(board, {name: values[name] for name in values.keys() - others}, address)
                counts[found[address].key] += 1
    first = {company.key: company for company in reversed(found.values())}
    return [first[key] for key, _ in counts.most_common()]


def values_in_link(board: Source, link: str) -> dict[str, str]:
    """Returns all that a job's link gives for the board's placeholders."""
    matches = (re.search(f"{_AT_A_START}(?:{each})", link, re.IGNORECASE) for each in board.company_patterns)
    match = next(filter(None, matches), None)
    return {name: value for name, value in match.groupdict().items() if value} if match else {}


def _company(board: Source, values: Mapping[str, str], address: str) -> FollowedCompany:
    own = dict(sorted(values.items())) | {"account": unquote(values["account"])}
    # A company that moves to another of the system's hosts is still the same.
    on_hosts = names_in([re.sub(r"(?<=[^/])/(?!/).*", "", route.url) for route in board.routes]) - {"account"}
    key = "/".join(own[name].lower() for name in sorted((_requested(board) | {"account"}) - on_hosts) if name in own)
    return FollowedCompany(key, own, own["account"] if len(own) == 1 and _TOKEN.fullmatch(own["account"]) else address)


def _requested(board: Source) -> set[str]:
    requests = [route.model_dump(include={"url", "headers", "body", "form", "json_"}) for route in board.routes]
    return names_in(requests) & board.company_names


def _in_use(board: Source) -> set[str]:
    """Returns the names that lists use. The others belong to one job's link."""
    return {"account", *names_in([route.model_dump(exclude={"detail"}) for route in board.routes])}
