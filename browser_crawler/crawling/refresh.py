"""Finds redirects by `<meta http-equiv="refresh">` or a `Refresh` header, for pages that are fetched without a tab."""

import re
from urllib.parse import urlsplit

from lxml import etree  # type: ignore[import-untyped]

from browser_crawler.crawling.parsers import Parser, can_parse
from browser_crawler.model.replies import Reply
from browser_crawler.pipeline.links import web_link

_SEARCHED_BYTES = 256 * 1024
_HAS_TAG = re.compile(rb"""http-equiv\s*=\s*+["']?\s*+refresh""", re.IGNORECASE)
_INSTRUCTION = re.compile(r"\s*(\d{0,9}\.\d*|\d{1,9})\s*[;,\s]\s*(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL)
# Seconds. A page that reloads with a new query waits longer than the first, one that shows "we have moved" no longer
# than the second, and one that logs an idle visitor out at least the third.
_AT_ONCE, _NOTICE, _IDLE = 1, 5, 60
_LONGEST_NOTICE = 500  # Characters of text.
_SHOWN_TEXT = "//body//text()[not(ancestor::script or ancestor::style or ancestor::noscript or ancestor::template)]"


def refresh_target(reply: Reply, parser: Parser) -> str | None:
    """Return the address that a page sends its visitor on to, or None if the page itself is the one to read.

    A prompt refresh in the header or the page's head is a redirect. A slow one, or one in `<noscript>` or the body,
    counts only on a short page that has nothing for the source to read.
    """
    in_header = reply.headers.get("refresh")
    if reply.status != 200 or not (in_header or _HAS_TAG.search(reply.body, 0, _SEARCHED_BYTES)):
        return None
    is_html = "html" in reply.headers.get("content-type", "html").lower()
    markup = reply.text[:_SEARCHED_BYTES].encode(errors="replace") if is_html else b""
    page = etree.fromstring(markup or b" ", etree.HTMLParser(encoding="utf-8"))
    if page is None:
        page = etree.Element("html")
    base = web_link(page.xpath("string(//base/@href)"), reply.url) or reply.url
    found = [(in_header, reply.url, True)] if in_header else []
    for tag in page.xpath("//meta[@http-equiv and @content and not(ancestor::template)]"):
        if tag.get("http-equiv").strip().lower() == "refresh":
            found.append((tag.get("content"), base, not tag.xpath("ancestor::noscript | ancestor::body")))
    doubtful = None
    for instruction, relative_to, is_binding in found:
        seconds, target = _parse(instruction, relative_to)
        if not target or seconds >= _IDLE or target.partition("#")[0] == web_link(reply.url.partition("#")[0]):
            continue
        same_page = urlsplit(target)[:3] == urlsplit(reply.url)[:3]
        if is_binding and seconds <= (_AT_ONCE if same_page else _NOTICE):
            return target
        doubtful = doubtful or target
    is_short = len("".join("".join(page.xpath(_SHOWN_TEXT)).split())) <= _LONGEST_NOTICE
    return doubtful if doubtful and is_short and not can_parse(parser, reply) else None


def _parse(instruction: str, base: str) -> tuple[float, str | None]:
    """Return the delay and the address of `5; url='/next'`."""
    parts = _INSTRUCTION.match(instruction)
    if not parts:
        return 0, None
    address = parts[2].strip()
    if address[:1] in ("'", '"'):
        address = address[1:].partition(address[0])[0]
    is_empty = re.fullmatch(r"(url\s*=|[;,])?", address, re.IGNORECASE)
    return float(f"0{parts[1]}"), None if is_empty else web_link(address, base)
