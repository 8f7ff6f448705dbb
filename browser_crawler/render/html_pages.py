"""Builds the page at `/`, and the plain pages for a wrong path or method."""

import json
from http import HTTPStatus
from pathlib import Path

from browser_crawler.render import SPLASH_VERSION
from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.navigation import HTML
from browser_crawler.render.options import Options
from browser_crawler.views.templates import BUILT_IN

_STATIC = Path(__file__).parent / "static"
_TYPES = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8"}
_ASSETS = {file.name: file for file in (*_STATIC.iterdir(), BUILT_IN / "style.css") if file.suffix in _TYPES}
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


def home_page(options: Options) -> ApiResponse:
    user = options.auth.partition(":")[0] if options.auth else None
    facts = {"version": SPLASH_VERSION, "lua_enabled": options.lua, "max_timeout": options.max_timeout, "user": user}
    settings = json.dumps(facts).replace("<", "\\u003c")
    page = (_STATIC / "index.html").read_text(encoding="utf-8").replace("{settings}", settings)
    return ApiResponse(page.encode(), HTML, headers=_POLICY)


def asset(name: str) -> ApiResponse:
    file = _ASSETS.get(name)
    return ApiResponse(file.read_bytes(), _TYPES[file.suffix]) if file else status_page(404)


def status_page(status: int, **headers: str) -> ApiResponse:
    title = f"{status} - {HTTPStatus(status).phrase}"
    page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>"
    return ApiResponse(page.encode(), HTML, status, headers)
