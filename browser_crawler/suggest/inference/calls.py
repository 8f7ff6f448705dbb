"""Turns a request that a page made into one that a source file may hold, with no token, cookie or signature."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from browser_crawler.model.replies import Request
from browser_crawler.redaction import is_secret_name
from browser_crawler.sources.placeholders import BUILT_IN, names_in, secrets_in
from browser_crawler.suggest.inference.templates import literal

_OPAQUE = re.compile(r"(?=[\w+/=.-]*\d[A-Za-z]+\d)[\w+/=.-]{20,}", re.ASCII)
_MOMENT = re.compile(r"1\d{9}(?:\d{3})?")  # A cache buster. Written down, it would pin the list to today.
_HARMLESS_HEADERS = ("accept", "x-requested-with", "x-api-version")


def request_variants(request: Request, page_url: str, secrets: Collection[str]) -> Iterator[dict[str, Any]]:
    """Yields route keys that repeat a request, the plainest first.

    Whether they work without what was left out has to be tried.
    """
    url = plain_address(request.url, secrets)
    body = _body(request, secrets)
    if url is None or body is None or request.method not in ("GET", "POST"):
        return
    # What a page sends must not be able to ask for the user's secrets.
    if secrets_in(body) or names_in(body) & BUILT_IN:
        return
    keys = {"url": url, **({"method": "post"} if request.method == "POST" and not body else {}), **body}
    yield keys
    headers = {name: value for name in _HARMLESS_HEADERS if (value := request.headers.get(name, "*/*")) != "*/*"}
    headers = {name: value for name, value in headers.items() if "{" not in value}
    yield keys | {"headers": headers | {"referer": literal(page_url)}}


def plain_address(url: str, secrets: Collection[str]) -> str | None:
    """Returns the address without the parameters that may be secrets, or None if the rest of it may hold one."""
    parts = urlsplit(url)
    if parts.username or any(_is_secret("", step, secrets) for step in parts.path.split("/")):
        return None
    pairs = [(pair, *map(unquote_plus, pair.partition("=")[::2])) for pair in parts.query.split("&") if pair]
    query = "&".join(pair for pair, name, value in pairs if not _is_secret(name, value, secrets))
    return literal(parts._replace(query=query, fragment="").geturl())


def _body(request: Request, secrets: Collection[str]) -> dict[str, Any] | None:
    if not request.body:
        return {}
    text = request.body.decode(errors="replace")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        if "x-www-form-urlencoded" not in request.headers.get("content-type", ""):
            return None
        return {"form": _cleaned(dict(parse_qsl(text, keep_blank_values=True)), secrets)}
    return {"json": _cleaned(data, secrets)} if isinstance(data, dict | list) else None


def _cleaned(data: Any, secrets: Collection[str]) -> Any:
    """Removes secrets and nulls from a request's body. TOML has no null, and most APIs take a missing key for one."""

    def keeps(name: str, value: Any) -> bool:
        return value is not None and not _is_secret(name, "" if isinstance(value, dict | list) else str(value), secrets)

    if isinstance(data, dict):
        return {name: _cleaned(value, secrets) for name, value in data.items() if keeps(name, value)}
    return [_cleaned(value, secrets) for value in data if keeps("", value)] if isinstance(data, list) else data


def _is_secret(name: str, value: str, secrets: Collection[str]) -> bool:
    if is_secret_name(name) or (name and _MOMENT.fullmatch(value) and not re.search("(?i)id$", name)):
        return True
    # A value may be JSON of its own, as GraphQL's `variables` is.
    nested = re.findall(r'"([^"]{1,40})"\s*:', value)
    if any(is_secret_name(key) for key in nested):
        return True
    return bool(_OPAQUE.fullmatch(value)) or any(secret in value for secret in secrets)
