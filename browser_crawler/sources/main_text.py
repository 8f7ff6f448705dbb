"""Finds a page's main text, and returns it as Markdown.

trafilatura says which paragraphs are the text. The element that holds them is then written by `markdown.py`, because
trafilatura's own output loses the white space of code, the spans of tables and some headings.
"""

import re
from copy import deepcopy
from functools import cache
from typing import Any

from browser_crawler.sources.html_tree import Element
from browser_crawler.sources.markdown import BLOCKS, HEADINGS, is_unseen, to_markdown

_CONSENT = re.compile(
    r"(?:cookies?|consent|gdpr)[-_ ]?(?:banner|bar|box|consent|dialog|law|modal|notice|notification|overlay|popup|wall)"
    r"|onetrust|cookiebot|didomi|usercentrics|qc-cmp|cc-window",
    re.IGNORECASE,
)
_MAYBE_CONSENT = re.compile(r"cookie|consent|gdpr", re.IGNORECASE)
_ACCEPTS = re.compile(r"\s*(?:i )?(?:accept|agree|allow|got it|ok\b|我?同意|接受|我?知道了)", re.IGNORECASE)
_FURNITURE = re.compile(
    r"(?:^|[-_ ])(?:ads?|advert\w*|breadcrumbs?|comments?|footer|masthead|menu|nav|navbar|navigation|newsletter|pager"
    r"|pagination|promo|recommend\w*|related|share|sharing|sidebar|skip|social|subscribe|toc|topbar)(?:$|[-_ ])",
    re.IGNORECASE,
)
_FURNITURE_ROLES = ("navigation", "banner", "contentinfo", "search", "dialog", "alertdialog")
_WRAPPERS = ("div", "section", "article", "main", "body", "html", "td")
_SHORT_TEXT = 200  # Letters.
_FEWEST_CHAPTERS = 4  # Fewer links are a way to the pages before and after.
_MOST_CHILDREN = 2000  # Of one element. trafilatura's time grows with their square.
_MAINS = "//main | //*[@role='main']"
_BOXES = BLOCKS - {"p", "pre", "table", "tbody", "td", "th", "thead", "tr", *HEADINGS}
_MARK = re.compile(r"⟦(\d+)⟧")


def main_text(page: Element, base: str) -> str:
    """Return the main text of a parsed page, which is left as it is. The text is empty if the page has none."""
    page = deepcopy(page)
    _keep_contents(page)
    _drop_furniture(page)
    if (main := _plain_main(page)) is not None:
        return to_markdown(main, base)
    kept = [] if max(map(len, page.iter())) > _MOST_CHILDREN else _kept_by_trafilatura(page)
    holder = _widened(_common_ancestor(kept) if kept else page, page)
    _drop_rejected(holder, kept)
    return to_markdown(holder, base)


def _keep_contents(page: Element) -> None:
    """Take the marks of a menu off the list that a page of contents consists of."""
    title = page.find(".//h1")
    holder = None if title is None else title.getparent()
    if holder is None or holder.tag in ("body", "html"):
        return
    for element in title.itersiblings("nav", "div", "ul", "ol"):
        if element.tag == "nav" or re.search(r"\btoc\b", f"{element.get('id')} {element.get('class')}"):
            chapters = element.xpath(".//li//a[@href][not(starts-with(@href, '#'))]")
            if len(chapters) >= _FEWEST_CHAPTERS and not is_unseen(element):
                if _letters(holder) - _letters(element) < _SHORT_TEXT:
                    element.attrib.clear()
                    element.tag = "div" if element.tag == "nav" else element.tag
                return


def _drop_furniture(page: Element) -> None:
    """Remove what is never the text: hidden parts, menus, the site's header and footer, and consent boxes."""
    waiting = [(child, False) for child in page]
    while waiting:
        element, in_text = waiting.pop()
        tag, role = element.tag, element.get("role")
        if tag != "body" and (
            is_unseen(element)
            or tag in ("nav", "dialog")
            or role in _FURNITURE_ROLES
            or (tag == "footer" and not in_text)
            or (tag == "header" and not in_text and _is_site_header(element))
            or (tag in ("div", "section", "aside", "form", "p") and _is_consent_box(element))
        ):
            # A page may hide all of itself until its scripts have run.
            if tag in ("template", "noscript") or next(element.iter("main"), None) is None:
                _remove(element)
                continue
            element.attrib.clear()
        if len(element) and tag != "pre":
            in_text = in_text or tag in ("article", "main", "section", "blockquote") or role == "main"
            waiting += [(child, in_text) for child in element]


def _is_site_header(header: Element) -> bool:
    return header.find(".//h1") is None or header.find(".//a") is not None


def _is_consent_box(element: Element) -> bool:
    names = f"{element.get('id', '')} {element.get('class', '')} {element.get('aria-label', '')}"
    if not _MAYBE_CONSENT.search(names) and not _CONSENT.search(names):
        return False
    if next(element.iter("h1", "main", "article", "pre"), None) is not None or _is_named_for_heading(element):
        return False  # A page about cookies.
    buttons = (each.text_content() or each.get("value", "") for each in element.iter("button", "a", "input"))
    return bool(_CONSENT.search(names)) or any(map(_ACCEPTS.match, buttons))


def _is_named_for_heading(element: Element) -> bool:
    """Tell whether an element is a section whose id is made from its heading, as documentation tools do."""
    heading = next(element.iterchildren(*HEADINGS), None)
    words = re.findall(r"[^\W_]+", element.get("id", "").lower())
    is_section = element.tag == "section" or "section" in element.get("class", "")
    return is_section and heading is not None and bool(words) and words[0] in heading.text_content().lower()


def _plain_main(page: Element) -> Element | None:
    """Return the page's one `main` element if nothing in it is in doubt. trafilatura could then change nothing."""
    mains = page.xpath(_MAINS)
    if len(mains) != 1 or not (letters := _letters(mains[0])):
        return None
    articles = page.findall(".//article")
    if len(articles) == 1 and _letters(articles[0]) != letters:
        return None
    return None if any(map(_looks_like_furniture, mains[0].iterdescendants(*_BOXES))) else mains[0]


def _looks_like_furniture(element: Element) -> bool:
    if element.tag == "aside" and not _is_note(element):
        return True
    is_named = _FURNITURE.search(element.get("id", "")) and not _is_named_for_heading(element)
    return bool(is_named or _FURNITURE.search(element.get("class", "")))


@cache
def _options() -> Any:
    from trafilatura.settings import Extractor  # Slow to import.

    options = Extractor(fast=True, comments=False, tables=True, dedup=False)
    options.min_extracted_size = 1  # Or a short page is taken for a failure, and all of it is returned.
    return options


def _kept_by_trafilatura(page: Element) -> list[Element]:
    """Return the blocks that trafilatura keeps. Each is given a number in a copy, which then shows in the output."""
    from trafilatura import bare_extraction

    marked, blocks, numbered = deepcopy(page), list[Element](), set()
    block_of = {page: page}
    for element, twin in zip(page.iterdescendants(), marked.iterdescendants(), strict=True):
        around = block_of[element.getparent()]
        block_of[element] = element if element.tag in BLOCKS else around
        for place, block in (("text", block_of[element]), ("tail", around)):
            if block not in numbered and (text := getattr(twin, place)) and not text.isspace():
                setattr(twin, place, f"{_MARK.sub('', text).rstrip()}⟦{len(blocks)}⟧ ")
                numbered.add(block)
                blocks.append(block)
    try:
        found: Any = bare_extraction(marked, options=_options()) if blocks else None
    except RecursionError:
        return []
    numbers = map(int, _MARK.findall("".join(found.body.itertext()))) if found else ()
    return [blocks[number] for number in numbers if number < len(blocks)]


def _common_ancestor(elements: list[Element]) -> Element:
    line = [elements[0], *elements[0].iterancestors()]
    heights = {element: height for height, element in enumerate(line)}
    highest = 0
    for element in elements:
        while element not in heights:
            heights[element] = 0
            element = element.getparent()
        highest = max(highest, heights[element])
    return line[highest]


def _widened(holder: Element, page: Element) -> Element:
    """Return the element that holds the whole text. trafilatura may have kept only one section or paragraph of it."""
    line = [holder, *holder.iterancestors()]
    mains = page.xpath(_MAINS)
    if len(mains) == 1 and mains[0] not in line and _letters(mains[0]):
        return mains[0]
    for element in line:
        if element in mains or (element.tag == "article" and len(page.findall(".//article")) == 1):
            has_title = element.find(".//h1") is not None
            return element if has_title else next((each for each in line if each in mains), element)
    wrappers = [each for each in line if each.tag in _WRAPPERS]
    holder = next((each for each in wrappers if each.tag != "td" or each.find(".//p") is not None), page)
    titled = next((each for each in [holder, *holder.iterancestors()] if each.find(".//h1") is not None), holder)
    return titled if _letters(titled) < 2 * _letters(holder) + 500 else holder


def _drop_rejected(holder: Element, kept: list[Element]) -> None:
    """Remove the parts that trafilatura rejected, if their name or place agrees. Alone, it drops real sections too."""
    holds_text = set()
    for element in kept:
        while element is not None and element not in holds_text:
            holds_text.add(element)
            element = element.getparent()
    # A table of contents is all links too, but has little text beside it.
    has_menus = holder.tag in ("html", "body") and sum(map(_letters, kept[:50])) > _SHORT_TEXT
    title = holder.find(".//h1")
    under_title = set(() if title is None else title.itersiblings())
    waiting = list(holder)
    while waiting:
        element = waiting.pop()
        if element.tag in ("p", "pre", "code", "table", *HEADINGS):
            continue
        if element.tag in BLOCKS and element not in holds_text and element.find(".//h1") is None:
            is_menu = has_menus and element.tag == "div" and _is_mostly_links(element)
            if is_menu and element in under_title:
                is_menu = len(element.findall(".//li")) < _FEWEST_CHAPTERS
            if is_menu or _looks_like_furniture(element):
                _remove(element)
                continue
        waiting += element


def _is_note(aside: Element) -> bool:
    return bool(re.search("note|tip|warning|caution|admonition|callout", f"{aside.get('class')} {aside.get('role')}"))


def _is_mostly_links(element: Element) -> bool:
    return sum(map(_letters, element.iter("a"))) > 0.7 * _letters(element)


def _letters(element: Element) -> int:
    return len("".join(element.text_content().split()))


def _remove(element: Element) -> None:
    """Leave an empty element in its place. Joining the texts around many removed ones would take quadratic time."""
    element.clear(keep_tail=True)
    element.tag = "span"
