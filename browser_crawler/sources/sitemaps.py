"""Reads a sitemap: XML of any namespace or plain text, packed or not, or the sitemaps that a robots.txt names."""

import gzip
import io
import re
import zlib
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from lxml import etree  # type: ignore[import-untyped]

from browser_crawler.errors import Outcome
from browser_crawler.files import MEGABYTE
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.pipeline.links import web_link

LARGEST = 50 * MEGABYTE  # Unpacked, as the protocol says.
_MOST_LAYERS = 3
_ROOT = re.compile(r"<((?:[\w.-]{1,40}:)?(urlset|sitemapindex))(?=[\s>/])")
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL
)


@dataclass(frozen=True)
class Sitemap:
    addresses: list[str]
    is_index: bool = False  # The addresses are those of more sitemaps.
    is_cut_short: bool = False


def read_sitemap(reply: Reply) -> Sitemap:
    """Return what a sitemap lists. Raises PageFailure if the reply is no sitemap."""
    text = replace(reply, body=_unpacked(reply.body)).text
    if root := _ROOT.search(text):
        return _read_xml(text[root.start() :], root[1], reply.url, is_index=root[2] == "sitemapindex")
    if is_index := urlsplit(reply.url).path == "/robots.txt":
        from protego import Protego

        written = list(Protego.parse(text).sitemaps)
    else:
        lines = [] if text.lstrip().startswith("<") else map(str.strip, text.splitlines())
        written = [line for line in lines if line.lower().startswith(("http://", "https://"))]
    if not written:
        raise PageFailure(Outcome.BROKEN, Phrase("sites.not_a_sitemap"))
    return Sitemap(_absolute(written, reply.url), is_index)


def _unpacked(body: bytes) -> bytes:
    """Unpack by the first bytes, since a sitemap's name and type often say otherwise."""
    for _ in range(_MOST_LAYERS):
        if not body.startswith(b"\x1f\x8b"):
            break
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST + 1)
        except (OSError, EOFError, zlib.error):
            raise PageFailure(Outcome.BROKEN, Phrase("sites.sitemap_cut_short")) from None
        if len(body) > LARGEST:
            raise PageFailure(Outcome.BROKEN, Phrase("cause.too_large", n=LARGEST // MEGABYTE))
    return body


def _read_xml(text: str, root: str, base: str, *, is_index: bool) -> Sitemap:
    is_whole = f"</{root}" in text or bool(re.match(r"<[^<>]*/>", text))
    if not is_whole:
        text = text[: text.rfind("loc>") + 4]  # Half of an address is another address.
    # The parser would recover from a bare `&` by dropping a part of the address.
    data = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text).encode(errors="replace")
    tree = etree.fromstring(data or b" ", etree.XMLParser(recover=True, resolve_entities=False))
    entries = [] if tree is None else [entry for entry in tree.iter() if _name(entry) in ("url", "sitemap")]
    written = [next((child.text or "" for child in entry if _name(child) == "loc"), "") for entry in entries]
    return Sitemap(_absolute(written, base), is_index, is_cut_short=not is_whole)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _absolute(written: list[str], base: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (web_link(address, base) for address in written))))
