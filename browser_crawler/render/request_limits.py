"""Reads the limits that every endpoint takes: how long it may run, and what the page may load."""

from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from browser_crawler.network.guard import normal_host
from browser_crawler.render.adblock_lists import AdblockLists
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.errors import bad_argument
from browser_crawler.render.exchange import Exchange
from browser_crawler.render.load_failures import LoadFailure, dropped
from browser_crawler.render.options import ENGINES, Options
from browser_crawler.render.render_tab import RenderTab

DEFAULT_TIMEOUT = 30.0


def read_timeout(arguments: Arguments, options: Options) -> float:
    return arguments.number("timeout", float, 0, options.max_timeout, min(DEFAULT_TIMEOUT, options.max_timeout))


@dataclass(frozen=True)
class RequestLimits:
    filters: AdblockLists
    lists: tuple[str, ...]
    domains: tuple[str, ...]
    allowed_types: tuple[str, ...]
    forbidden_types: tuple[str, ...]

    @classmethod
    def read(cls, arguments: Arguments, options: Options, filters: AdblockLists) -> "RequestLimits":
        engine = ENGINES[0] if arguments.get("engine") is None else arguments.get("engine")
        if engine not in ENGINES:
            raise bad_argument("engine", f"Unknown render engine {engine}")
        if engine not in options.engines:
            raise bad_argument("engine", f"Disabled render engine {engine}")
        return cls(
            filters,
            filters.choose(arguments.names("filters")),
            tuple(map(_domain, arguments.names("allowed_domains"))),
            arguments.names("allowed_content_types") or ("*",),
            arguments.names("forbidden_content_types"),
        )

    def apply(self, tab: RenderTab) -> None:
        async def filter_request(exchange: Exchange) -> None:
            if not exchange.main and (name := self.filters.blocker(self.lists, exchange, tab.navigator.url)):
                exchange.abort(dropped(f"blocked by the filter {name!r}"))

        tab.egress.domains = self.domains
        if self.lists:
            tab.interceptor.request_hooks.append(filter_request)
        if self.forbidden_types or "*" not in self.allowed_types:
            tab.interceptor.response_hooks.append(self._check_type)

    async def _check_type(self, exchange: Exchange) -> None:
        response = exchange.response
        if response and (kind := response.headers.get("Content-Type", "").partition(";")[0].strip().lower()):
            allowed, forbidden = (
                any(fnmatchcase(kind, pattern.lower()) for pattern in patterns)
                for patterns in (self.allowed_types, self.forbidden_types)
            )
            if forbidden or not allowed:
                exchange.abort(
                    LoadFailure("HTTP", response.status, f"The content type {kind} is not allowed", exchange.url)
                )


def _domain(text: str) -> str:
    with suppress(ValueError):
        return normal_host(text.lstrip("."))
    return text  # No host is equal to it.
