"""Builds the request that is sent, from a route and the values of its placeholders."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from browser_crawler.model.replies import Request
from browser_crawler.network.guard import endpoint
from browser_crawler.sources.format import RequestSpec, Source
from browser_crawler.sources.placeholders import Unset, fill_json, fill_text, secrets_in, strings_in


def build_request(call: RequestSpec, values: Mapping[str, Any], env: Mapping[str, str]) -> Request:
    """Builds a request by filling its placeholders.

    Raises Unset. A header is left out when an optional secret in it is not set.
    """

    def filled(text: str) -> str:
        return fill_text(text, values, env)

    headers = {
        name.lower(): " ".join(filled(text).splitlines())
        for name, text in call.headers.items()
        if not any(optional and secret not in env for secret, optional in secrets_in(text).items())
    }
    if call.basic_auth:
        headers["authorization"] = "Basic " + b64encode(":".join(map(filled, call.basic_auth)).encode()).decode()
    body, kind = None, "application/x-www-form-urlencoded"
    if call.json_ is not None:
        body, kind = json.dumps(fill_json(call.json_, values, env), default=str), "application/json"
    elif call.form is not None:
        body = urlencode({name: filled(text) for name, text in call.form.items()})
    elif call.body is not None:
        body = filled(call.body)
    if body is not None:
        headers.setdefault("content-type", kind)
    method = call.method or ("get" if body is None else "post")
    url = fill_text(call.url, values, env, url=True)
    return Request(url, method.upper(), headers, None if body is None else body.encode())


def first_address(source: Source, call: RequestSpec, values: Mapping[str, Any]) -> str:
    """Returns the address without its secrets: to show, and to resolve a saved page's links against."""
    blanks = dict.fromkeys(secrets_in(call.url), "")
    known = {"page": getattr(call, "first_page", 1), "cursor": "", "token": "", **source.vars, **values}
    try:
        return fill_text(call.url, known, blanks, url=True)
    except Unset:
        return call.url


def missing_secrets(call: RequestSpec, env: Mapping[str, str]) -> list[str]:
    return [name for name, optional in secrets_in(call.model_dump()).items() if not optional and name not in env]


def secrets_given(source: Source, env: Mapping[str, str]) -> list[str]:
    return [env[name] for name in secrets_in(source.model_dump()) if name in env]


def written_endpoints(source: Source, env: Mapping[str, str]) -> frozenset[tuple[str, int]]:
    """Returns the hosts and ports written in a source's file: the only private ones that it may reach."""
    texts = [*strings_in(source.model_dump())]
    texts += [host if "://" in host else f"{scheme}://{host}" for host in source.hosts for scheme in ("http", "https")]
    found, variants = set(), source.variants()
    for text in texts:
        if start := re.match(r"(?:https?://[^/?#\s]*|\$?\{[^}]*\})", text, re.IGNORECASE):
            for variant in variants:
                with suppress(ValueError, Unset):
                    found.add(endpoint(fill_text(start[0], variant.vars, env)))
    return frozenset(found)
