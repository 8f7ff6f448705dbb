"""Reads and writes OPML, the list of subscriptions that feed readers exchange.

Exports are often not well-formed, and an XML parser's recovery then drops feeds or changes their addresses. So only the
`outline` tags are read, each on its own.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html.entities import html5
from pathlib import Path

from lxml import etree  # type: ignore[import-untyped]
from w3lib.encoding import html_to_unicode

from browser_crawler.errors import UsageError
from browser_crawler.files import read_bytes
from browser_crawler.model.items import clean_text

MOST_FEEDS = 10_000
_MOST_FOLDERS = 20  # Of the folders around a feed, only so many of the innermost are kept.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_OUTLINE = re.compile(r"<(/?)outline\b", re.IGNORECASE)
# A value ends at the quote before the next attribute or the tag's end, since titles hold unescaped quotes too.
_ATTRIBUTE = re.compile(
    r"(?<![\w:.-])([\w:.-]++)\s*+=\s*+"
    r"""(?:(["'])((?:(?!\2).)*+.{0,1000}?)\2(?=\s*+(?:[\w:.-]++\s*+=|/?>))|([^\s"'<>]++))""",
    re.DOTALL,
)
# Only with its semicolon, or the `&copy=1` of an address would become a sign.
_REFERENCE = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{1,32});")
_SCRAPED = re.compile(r"\+(?:xpath|dot)", re.IGNORECASE)  # FreshRSS's types, such as `HTML+XPath`.


@dataclass(frozen=True)
class Subscription:
    title: str
    address: str  # As written, which may be no web address. Empty if it can't be read.
    folders: tuple[str, ...] = ()  # The outermost first.
    is_scraped: bool = False  # The address is no feed: the reader made one of it with its own selectors.


def read_opml(path: Path) -> list[Subscription]:
    """Returns every feed of a file, at any depth. Raises UsageError."""
    data = read_bytes(path)
    text = html_to_unicode(None, data)[1]
    feeds = list(_subscriptions(_COMMENT.sub("", text)))
    if not feeds:
        raise UsageError(f"{path}: lists no feed. Export your subscriptions from your reader as OPML, and unzip them.")
    if len(feeds) > MOST_FEEDS:
        raise UsageError(f"{path}: lists {len(feeds)} feeds, and the limit is {MOST_FEEDS}.")
    if "\ufffd".encode() not in data and any("\ufffd" in "".join([f.title, f.address, *f.folders]) for f in feeds):
        raise UsageError(f"{path}: not UTF-8 text, nor in an encoding that it declares. Save the file as UTF-8.")
    return feeds


def _subscriptions(text: str) -> Iterator[Subscription]:
    folders: list[str] = []  # One for each open outline. A feed's is empty.
    pieces = _OUTLINE.split(text)
    for closes, tag in zip(pieces[1::2], pieces[2::2], strict=True):
        if closes:
            del folders[-1:]
            continue
        found = list(_ATTRIBUTE.finditer(tag))
        values = {each[1].lower(): _unescaped(each[3] or each[4] or "").strip() for each in reversed(found)}
        # Some readers escape a title twice.
        title = clean_text(_unescaped(values.get("text") or values.get("title") or ""))
        address = values.get("xmlurl") or (values.get("url") if values.get("type", "").lower() == "rss" else None)
        is_feed = bool(address) or ("xmlurl" not in values and "xmlurl" in tag.lower())
        if is_feed:
            # A flat file names a feed's folders in an attribute: "/Tech/AI,/Other".
            named = values.get("category", "").partition(",")[0].split("/")
            around = filter(None, [*map(clean_text, named), *folders[-_MOST_FOLDERS:]])
            yield Subscription(title, address or "", tuple(around), bool(_SCRAPED.search(values.get("type", ""))))
        if not tag[found[-1].end() if found else 0 :].partition(">")[0].endswith("/"):
            folders.append("" if is_feed else title)


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return html.unescape(found[0]) if found[1][0] == "#" else html5.get(f"{found[1]};", found[0])

    return _REFERENCE.sub(character, text)


def opml_text(title: str, feeds: Iterable[Subscription]) -> str:
    """Writes OPML 2.0, with one level of folders, which is all that many readers keep."""
    root = etree.Element("opml", version="2.0")
    etree.SubElement(etree.SubElement(root, "head"), "title").text = clean_text(title)
    body = etree.SubElement(root, "body")
    by_folder = defaultdict(list)
    for feed in feeds:
        by_folder[clean_text(feed.folders[-1]) if feed.folders else ""].append(feed)
    for folder, members in by_folder.items():
        parent = etree.SubElement(body, "outline", text=folder, title=folder) if folder else body
        for feed in members:
            text = clean_text(feed.title)
            etree.SubElement(parent, "outline", type="rss", text=text, title=text, xmlUrl=feed.address)
    return str(etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True).decode())
