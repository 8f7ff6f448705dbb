"""The entries of an RSS, Atom or JSON feed, as plain data.

`title` is text, and `summary` and `content` are HTML. An entry that says anything at all has a title and a link.
"""

import io
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, tzinfo
from html import escape
from typing import Any
from urllib.parse import urlsplit

from browser_crawler.model.items import clean_text
from browser_crawler.model.replies import Reply, origin_of
from browser_crawler.pipeline.dates import parse_date
from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.feed_ids import fingerprint
from browser_crawler.sources.feed_times import USUAL_ZONES, feed_time, zones_meant
from browser_crawler.sources.feed_xml import is_whole, repaired
from browser_crawler.sources.html_text import parse_html, text_of
from browser_crawler.text import HAN

Entry = dict[str, Any]

_TITLE_FROM_TEXT = 100
_TAG_OR_SIGN = re.compile(r"<(/?)([A-Za-z][\w:-]*+)([^<>]*+)>|<|&(?!#?\w+;)")
_FORMATTING = re.compile("[abipsu]|big|cite|code|del|em|font|ins|mark|small|span|strong|sub|sup|tt")


def read_xml_feed(written: str, reply: Reply, zone: str | None) -> list[Entry] | None:
    """Reads an RSS or Atom feed. Returns None if it is not one. `zone` is the one that the source's file names."""
    text = repaired(written)
    feed = _parse(text.encode(errors="replace"), "application/xml; charset=utf-8") if text else None
    if not text or not feed or not (feed.entries or (feed.get("version") and is_whole(written))):
        return None
    is_atom = feed.get("version", "").startswith("atom")
    entries = [_xml_entry(entry, is_atom, reply.url) for entry in feed.entries]
    for entry in entries if is_atom else ():
        entry.setdefault("author", feed.feed.get("author"))
    _keep_stored_ids(entries, reply)
    language = feed.feed.get("language", "").lower()
    if 2 * sum(bool(HAN.search(entry["title"] or entry["summary"] or "")) for entry in entries) >= len(entries):
        language = "zh"
    zones = zones_meant(language, urlsplit(reply.url).hostname or "", zone, reply.fetched)
    return [_completed(entry, feed.feed.get("link"), reply, zones) for entry in entries]


def read_json_feed(feed: Any, reply: Reply) -> list[Entry] | None:
    """Reads a JSON Feed. Returns None if it is not one."""
    if not (isinstance(feed, dict) and "jsonfeed.org" in str(feed.get("version")).lower()):
        return None
    if not isinstance(items := feed.get("items") or [], list):
        return None
    entries = (_json_entry(item if isinstance(item, dict) else {}, feed, reply.url) for item in items)
    return [_completed(entry, _text(feed, "home_page_url"), reply, USUAL_ZONES) for entry in entries]


def decode_feed(reply: Reply) -> str:
    """Returns the feed's text, in the encoding that feedparser chooses. It is empty if feedparser fails."""
    from feedparser.encodings import convert_to_utf8

    headers = {"content-type": reply.headers.get("content-type", "application/xml")}
    with suppress(ValueError):  # A declaration may name a codec that is not for documents, such as `idna`.
        return str(convert_to_utf8(headers, reply.body.lstrip(), {}), "utf-8")
    return ""


def _parse(body: bytes, content_type: str) -> Any:
    import feedparser

    # Its reader of malformed XML fails in these ways on some.
    with suppress(ValueError, LookupError, AssertionError, AttributeError, TypeError, OverflowError):
        # A stream, because feedparser opens bytes that name a file. No base address: it would rewrite ids as links.
        headers = {"content-type": content_type}
        return feedparser.parse(
            io.BytesIO(body), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    return None


def _keep_stored_ids(entries: list[Entry], reply: Reply) -> None:
    """Restores the spelling of ids that the repair changed.

    In malformed XML feedparser leaves an id's `&amp;` as it is, and items are stored under that spelling.
    """
    if any(re.search("[&'\"<>]", entry.get("id", "")) for entry in entries):
        feed = _parse(reply.body, reply.headers.get("content-type", "application/xml"))
        if feed and len(feed.entries) == len(entries):
            for entry, unrepaired in zip(entries, feed.entries, strict=True):
                if entry.get("id") and "&" in unrepaired.get("id", ""):
                    entry["id"] = unrepaired["id"]


def _xml_entry(entry: Any, is_atom: bool, base: str) -> Entry:
    def html(detail: Any) -> str | None:
        return detail and (escape(detail["value"]) if detail["type"] == "text/plain" else detail["value"])

    plain: Entry = {key: value for key, value in entry.items() if isinstance(value, str)}
    other = plain.get("itunes_title") or plain.get("other_title", "")
    title = entry.get("title_detail") or {"value": "", "type": "text/plain"}
    if is_atom and title["type"] == "text/plain":
        plain["title"] = title["value"]
    else:
        plain["title"] = _title_text(title["value"], is_html=is_atom or title["type"].endswith("xml"))
    plain["title"] = plain["title"].strip() or _title_text(other, is_html=False)
    plain["link"] = _first_link(_xml_links(entry), base)
    plain["content"] = html(next(iter(entry.get("content", [])), None))
    plain["summary"] = html(entry.get("summary_detail")) or plain["content"] or plain.get("summary")
    plain["tags"] = [tag["term"] for tag in entry.get("tags", [])]
    for key in ("published", "updated", "created"):
        plain[f"{key}_parsed"] = dict.get(entry, f"{key}_parsed")
    return plain


def _xml_links(entry: Any) -> list[str | None]:
    """Returns what may serve as the entry's link, the best first."""

    def links(*relations: str) -> list[Any]:
        return [link for link in entry.get("links", []) if link.get("rel", "").lower() in relations]

    pages = sorted(links("alternate", ""), key=lambda link: "html" not in link.get("type", ""))
    others = [*links("related", "via"), *links("enclosure"), *entry.get("media_content", []), *links("self")]
    return [
        *(link.get("href") for link in pages),
        _if_address(entry.get("id")),
        *(content.get("src") for content in entry.get("content", [])),
        *(link.get("href") or link.get("url") for link in others),
        entry.get("id") if entry.get("guidislink") and re.match(r"[^:\s]*/", entry["id"]) else None,
    ]


def _title_text(title: str, *, is_html: bool) -> str:
    """Returns a title's text. Tags that format it are dropped, and tags that it speaks of are kept.

    RSS does not say whether a title is HTML, and a title that Atom calls HTML is often plain text.
    """
    if "<" not in title and "&" not in title:
        return title
    closed = set(re.findall(r"</([\w:-]+)\s*>", title.lower()))
    empty = set(re.findall(r"<([\w:-]+)>\s*</\1>", title.lower()))

    def spelled(found: re.Match[str]) -> str:
        name = (found[2] or "").lower()
        wraps = name in closed and name not in empty
        is_markup = (wraps or name in ("br", "img", "wbr")) if is_html else (wraps and _FORMATTING.fullmatch(name))
        return found[0] if is_markup or (name == "br" and found[3].endswith("/")) else escape(found[0])

    return text_of(parse_html(_TAG_OR_SIGN.sub(spelled, title)))


def _json_entry(item: Mapping[str, Any], feed: Mapping[str, Any], base: str) -> Entry:
    def objects(holder: Mapping[str, Any], key: str) -> list[Any]:
        parts = holder.get(key)
        return [part for part in (parts if isinstance(parts, list) else [parts]) if isinstance(part, dict)]

    authors = (objects(holder, key) for holder in (item, feed) for key in ("authors", "author"))
    links = [_text(item, "url"), _text(item, "external_url"), _if_address(_text(item, "id"))]
    content = _text(item, "content_html") or escape(_text(item, "content_text"))
    return {
        **item,
        "id": _text(item, "id"),
        "title": _text(item, "title"),
        "link": _first_link([*links, *(_text(each, "url") for each in objects(item, "attachments"))], base),
        "author": ", ".join(filter(None, (_text(author, "name") for author in next(filter(None, authors), [])))),
        "summary": escape(_text(item, "summary")) or content,
        "content": content,
        "published": _text(item, "date_published"),
        "updated": _text(item, "date_modified"),
    }


def _text(holder: Mapping[str, Any], key: str) -> str:
    return str(holder[key]).strip() if type(holder.get(key)) in (str, int, float) else ""


def _if_address(text: str | None) -> str | None:
    return text if text and text.lower().startswith(("http://", "https://")) else None


def _first_link(links: Iterable[str | None], base: str) -> str | None:
    links = (f"https://{link}" if link and link.startswith("www.") else link for link in links)
    return next((link for link in links if link and web_link(link, base or "https://localhost/")), None)


def _completed(entry: Entry, site: str | None, reply: Reply, zones: Mapping[str, tzinfo]) -> Entry:
    """Reads the entry's times, and makes up for a missing title or link."""
    for key in ("published", "updated", "created"):
        written, parsed = _text(entry, key), entry.pop(f"{key}_parsed", None)
        entry[key] = feed_time(written, reply.fetched, zones)
        if entry[key] and not any(parse_date(entry[key], reply.fetched, UTC, order) for order in (False, True)):
            # Left as written only for the source's `date_format`, and only if no other time could stand in.
            if (
                isinstance(parsed, time.struct_time)
                and parsed.tm_year > 1970
                and re.search(r"[A-Z]$|[+-]\d{4}$", written)
            ):
                entry[key] = time.strftime("%Y-%m-%dT%H:%M:%SZ", parsed)
            elif key == "published" and entry.get("updated"):
                entry[key] = None
    entry["published"] = entry["published"] or (None if entry["updated"] else entry["created"])
    if not clean_text(entry["title"]):
        entry["title"] = _start_of(entry["summary"] or "") or (entry["link"] and web_link(entry["link"], reply.url))
    if entry["title"] and not entry["link"]:
        # Not the feed's own address, which may hold a key.
        entry["link"] = _first_link([site], reply.url) or f"{origin_of(reply.url)}/"
        entry["id"] = entry.get("id") or fingerprint(entry["title"], entry["published"] or "")
    return entry


def _start_of(html: str) -> str:
    text = clean_text(text_of(parse_html(html)))
    if len(text) <= _TITLE_FROM_TEXT:
        return text
    end = text.rfind(" ", _TITLE_FROM_TEXT * 2 // 3, _TITLE_FROM_TEXT + 1)
    return f"{text[: end if end > 0 else _TITLE_FROM_TEXT]}…"
