"""A reply, parsed on demand as HTML, JSON or a feed."""

import json
import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from bs4 import BeautifulSoup
from w3lib.encoding import html_to_unicode

from browser_crawler.model.replies import Reply
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.feed_xml import breaks_off
from browser_crawler.sources.feeds import decode_feed, read_json_feed, read_xml_feed
from browser_crawler.sources.format import Source
from browser_crawler.sources.html_text import parse_html as parse_html
from browser_crawler.sources.html_text import text_of as text_of
from browser_crawler.sources.html_tree import Element, parse_tree
from browser_crawler.sources.selectors import compiled_css

# One call with the data as its argument, perhaps after a comment or a test that the function exists.
_JSONP = re.compile(r"""[\w\s$.*/&=!'"\[\]]{1,300}\(\s*([\[{].*[\]}])\s*\)[\s;]*""", re.DOTALL)


class Document:
    def __init__(self, reply: Reply, source: Source | None = None) -> None:
        """Wraps a reply. `source` may know the reply's encoding and time zone better than the reply does."""
        if source and source.encoding:
            kind = reply.headers.get("content-type", "").partition(";")[0]
            reply = replace(reply, headers={**reply.headers, "content-type": f"{kind}; charset={source.encoding}"})
        self.reply, self._source = reply, source

    @cached_property
    def is_markup(self) -> bool:
        return not re.match(r"\s*[\[{]", self.reply.text)

    @cached_property
    def soup(self) -> BeautifulSoup:
        return parse_html(self.reply.text if self.is_markup else "")

    @cached_property
    def tree(self) -> Element:
        return parse_tree(self.reply.text if self.is_markup else "")

    @cached_property
    def base(self) -> str:
        """What the links in the HTML are relative to."""
        base = self.tree.find(".//base[@href]") if re.search(r"<base\s", self.reply.text, re.IGNORECASE) else None
        return (None if base is None else web_link(base.get("href"), self.reply.url)) or self.reply.url

    @cached_property
    def language(self) -> str:
        """The language that a page says it is in, such as `de-ch`. It may be empty."""
        stated = re.search(r"""<html\b[^<>]*\slang=["']?([\w-]+)""", self.reply.text[:4096], re.IGNORECASE)
        return stated[1].lower().replace("_", "-") if stated and self.is_markup else ""

    @cached_property
    def words(self) -> str:
        """What a reader sees of a page, or all of any other reply, in lower case."""
        return " ".join((text_of(self.soup) if self.is_markup else self.reply.text).split()).lower()

    @cached_property
    def json(self) -> Any:
        """The reply as JSON, or None if it is neither JSON nor JSONP."""
        # JSON that names no encoding is UTF-8, even if one of its texts quotes a <meta charset>.
        stated = self.reply.headers.get("content-type", "")
        text = html_to_unicode(f"{stated}; charset=utf-8", self.reply.body)[1]
        call = _JSONP.fullmatch(text) if self.is_markup else None
        return parse_json(call[1] if call else text)

    def embedded_json(self, css: str) -> list[Any]:
        """Returns the JSON in each matching element, such as a page's `<script type="application/json">`."""
        found = (parse_json(element.get_text()) for element in compiled_css(css).select(self.soup))
        return [data for data in found if data is not None]

    @cached_property
    def entries(self) -> list[dict[str, Any]] | None:
        """The feed's entries, or None if the reply is not a feed."""
        if not self.is_markup:
            return read_json_feed(self.json, self.reply)
        source = self._source
        text = self.reply.text if source and source.encoding else decode_feed(self.reply)
        return read_xml_feed(text, self.reply, source.timezone if source else None)

    @property
    def is_cut_feed(self) -> bool:
        """Whether it is an XML feed that ends too early. A JSON feed that does so can't be read at all."""
        return self.is_markup and breaks_off(self.reply.text)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
