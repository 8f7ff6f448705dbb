"""Builds the page at `/`, and the plain pages for a wrong path or method."""

import json
from http import HTTPStatus
from pathlib import Path

from browser_crawler.render import SPLASH_VERSION
from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.navigation import HTML

_STATIC = Path(__file__).parent / "static"
_JAVASCRIPT = "text/javascript; charset=utf-8"
_ASSETS = {"ui.css": "text/css; charset=utf-8", "ui.js": _JAVASCRIPT, "examples.js": _JAVASCRIPT}
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


def home_page(lua_enabled: bool, max_timeout: float) -> ApiResponse:
    settings = json.dumps({"version": SPLASH_VERSION, "lua_enabled": lua_enabled, "max_timeout": max_timeout})
    page = (_STATIC / "index.html").read_text(encoding="utf-8").replace("{settings}", settings)
    return ApiResponse(page.encode(), HTML, headers=_POLICY)


def asset(name: str) -> ApiResponse:
    return ApiResponse((_STATIC / name).read_bytes(), _ASSETS[name]) if name in _ASSETS else status_page(404)


def status_page(status: int, **headers: str) -> ApiResponse:
    title = f"{status} - {HTTPStatus(status).phrase}"
    page = f"<html><head><title>{title}</title></head><body><h1>{title}</h1></body></html>"
    return ApiResponse(page.encode(), HTML, status, headers)
