"""Tells whether a page shows a list of articles, whatever its selectors. A block page has other kinds of links."""

import re
from collections import defaultdict
from itertools import islice

from bs4 import BeautifulSoup, Tag

from browser_crawler.sources.document import text_of

_FRAME = re.compile(r"foot|nav|menu|lang|social", re.IGNORECASE)
_ACCOUNT_ADDRESS = re.compile(r"^(#|javascript:)|\b(o?auth\d?|log-?in|sign-?(in|up)|sso|register)\b", re.IGNORECASE)
_ACCOUNT_WORDS = re.compile(
    r"^((sign|log) ?(in|up)|continue with|forgot|reset|create an? |terms|privacy|cookie)"
    r"|(登录|注册|密码|协议|政策|条款)$|ICP|网安备|许可证",
    re.IGNORECASE,
)
_FEWEST_ROWS, _FEWEST_SHORT_ROWS, _HEADLINE_BYTES, _ANCESTORS = 3, 5, 20, 3


def has_link_list(page: BeautifulSoup) -> bool:
    """Looks for several links that are built alike, and that read like headlines or lead to numbered or neighbouring
    pages.
    """
    groups: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for link in page.find_all("a", href=True):
        address, text = str(link["href"]), text_of(link).strip()
        around = [link, *islice(link.parents, _ANCESTORS)]
        if text and not (
            _ACCOUNT_ADDRESS.search(address) or _ACCOUNT_WORDS.search(text) or any(map(_is_frame, around))
        ):
            groups[tuple(tag.name for tag in around)][address] = text
    return any(map(_are_articles, groups.values()))


def _is_frame(tag: Tag) -> bool:
    names = [tag.name, *tag.get_attribute_list("class"), *tag.get_attribute_list("id")]
    return tag.name not in ("body", "html") and any(name and _FRAME.search(name) for name in names)


def _are_articles(links: dict[str, str]) -> bool:
    # In bytes, since a Chinese character says as much as about three letters.
    telling = [url for url, text in links.items() if len(text.encode()) >= _HEADLINE_BYTES or re.search(r"\d", url)]
    folders = {url.rstrip("/").rpartition("/")[0] for url in links}
    are_neighbours = len(folders) == 1 and bool(re.sub(r"^(\w+:)?//[^/]*", "", min(folders)))
    return len(telling) >= _FEWEST_ROWS or (len(links) >= _FEWEST_SHORT_ROWS and are_neighbours)
