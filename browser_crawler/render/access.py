"""Checks who may call the server.

The server is a browser inside the owner's network, so a web page must not be able to call it.
"""

from base64 import b64decode
from hmac import compare_digest

from aiohttp import web

from browser_crawler.render.egress import endpoint_of
from browser_crawler.render.errors import Forbidden, Unauthorized
from browser_crawler.render.options import is_loopback


def check_access(request: web.BaseRequest, auth: str | None) -> None:
    headers = request.headers
    host = headers.get("Host", "localhost")
    # Over plain HTTP, browsers send Sec-Fetch-Site only to loopback. Elsewhere, an <img> gives itself away by Referer.
    caller = headers.get("Origin") or (headers.get("Referer") if auth else None)
    foreign = caller is not None and caller.lower().split("/")[2:3] != [host.lower()]
    site = headers.get("Sec-Fetch-Site", "none")
    # A link may lead to the page at `/`, which renders nothing until its button is pressed.
    is_home = request.path == "/" and request.method in ("GET", "HEAD")
    if not is_home and site != "same-origin" and (site != "none" or foreign):
        raise Forbidden({"description": "A page of another site may not call this server."})
    if auth is None:
        # A name that an attacker has pointed at 127.0.0.1 makes their page same-origin.
        if not is_loopback((endpoint_of(f"http://{host}") or ("",))[0]):
            raise Forbidden({"description": "Call this server as localhost, or start it with --auth USER:PASSWORD."})
    elif not compare_digest(_credentials(headers.get("Authorization", "")), auth.encode()):
        raise Unauthorized({"description": "Send the user name and password of --auth as HTTP Basic."})


def _credentials(header: str) -> bytes:
    scheme, _, token = header.partition(" ")
    try:
        # scrapy-splash writes the URL-safe alphabet.
        return b64decode(token.replace("-", "+").replace("_", "/")) if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
