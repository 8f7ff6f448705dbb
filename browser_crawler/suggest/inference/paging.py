"""Guesses how a list goes on to its second page. Each guess is a set of route keys, to be tried on the site."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from bs4 import Tag

from browser_crawler.pipeline.links import canonical, host_of, web_link
from browser_crawler.sources.selectors import compiled_css
from browser_crawler.suggest.inference.css import rows_selector
from browser_crawler.suggest.inference.json_table import json_key
from browser_crawler.suggest.inference.names import words_in
from browser_crawler.suggest.inference.parsed_page import ParsedPage, contains
from browser_crawler.suggest.inference.routes import RouteKeys
from browser_crawler.suggest.inference.templates import literal

_NEXT = re.compile(
    r"(?i)\W*(?:(?:go to )?next(?: page| \d+)?(?:\W+(?:page )?\d+(?: of \d+)?)?"
    r"|older(?: \w+)?|(?:previous|earlier) (?:posts|entries|articles)"
    r"|下一?[页頁]|后一?页|更早的?\w{0,2}|较早的?\w{0,2}|次へ|次のページ)\W*"
)
_MORE = re.compile(
    r"(?i)\W*(?:(?:(?:load|show|view|see) )?more(?: (?:posts|stories|results|articles|items|news|topics|jobs))?"
    r"|(?:点击)?(?:加载|查看|显示|展开)?更多(?:内容|文章)?)\W*"
)
_ARROWS = ("›", ">", "→", "❯", "»", ">>")
_PAGE = re.compile(r"page(?: (?:no|num|number|index))?|p|pn|pg|paged|cur(?:rent)?(?: page)?")
_OFFSET = re.compile(r"offset|start|skip|from")
_CURSOR = re.compile(r"(?:next |end )?cursor|after")


def html_paging(page: ParsedPage, items: str, url: str) -> Iterator[RouteKeys]:
    """Yields guesses at a page's paging, the likeliest first. Those with `click` need a tab."""
    rows = compiled_css(items).select(page.root)
    taken = {id(row) for row in rows}
    order = {id(element): number for number, element in enumerate(page.elements)}
    first = order.get(id(rows[0]), 0) if rows else 0
    controls = [
        element
        for element in page.elements
        if element.name in ("a", "button", "div", "li", "span") and len(page.text(element)) < 40
        if not any(id(above) in taken for above in (element, *element.parents))
    ]
    links = [
        element
        for element in controls
        if page.is_link(element) and element.name == "a" and host_of(page.address(element)) == host_of(page.base)
        if canonical(page.address(element)) != canonical(url)
    ]
    for css in ('a[rel~="next"]', 'link[rel~="next"]'):
        if (found := compiled_css(css).select_one(page.root)) and web_link(str(found.get("href") or ""), page.base):
            yield {"next": f"{css}@href"}
    ranked = sorted(
        ((rank, link) for link in links if (rank := _rank(page, link, order[id(link)] > first))),
        key=lambda pair: (-pair[0], -order[id(pair[1])]),
    )
    for _, link in ranked[:2]:
        yield {"next": f"{_next_selector(page, link)}@href"}
    for link in [link for link in links if page.text(link).strip("[] ") == "2"][:1]:
        yield from _numbered(page, link, len(rows))
    for button in reversed(controls):
        is_inert = not page.is_link(button) and not button.find(["a", "button"]) and not button.find_parent("a")
        if is_inert and order[id(button)] > first and _rank(page, button, True) > 1:
            button = button.find_parent("button") or button
            yield {"click": rows_selector(page, [button], lambda _: True)}
            return


def _rank(page: ParsedPage, control: Tag, is_below: bool) -> int:
    text = page.text(control)
    wording = f"{page.label(control)} {page.label(control.parent) if control.parent else ''}"
    if re.search(r"\b(?:carousel|swiper|slick|slider?|disabled|month|dropdown)\b", wording):
        return 0
    if any(_NEXT.fullmatch(str(words or "")) for words in (text, control.get("aria-label"), control.get("title"))):
        return 5
    if re.search(r"\bnext\b", wording):
        return 4
    if _MORE.fullmatch(text) and is_below:
        # "More" in the head of a box leads to another list.
        return 3 if not page.is_link(control) or re.search(r"//[^/]*/.*[\d?]", page.address(control)) else 0
    return 2 - (text in _ARROWS[-2:]) if text in _ARROWS and is_below else 0


def _next_selector(page: ParsedPage, link: Tag) -> str:
    """Builds a selector for the next link.

    It must mean the same on the second page, where a link back stands before it.
    """
    options = []
    for element, form in ((link, "a{}"), (link.parent, "{} > a")):
        steps = page.steps(element) if element else {}
        named = [step for step in steps if step[0] in ".#[" and re.search("next|more|older", step, re.IGNORECASE)]
        options += [form.format(step) for step in sorted(named, key=lambda step: steps[step])]
    for name in ("aria-label", "title"):
        if _NEXT.fullmatch(wording := str(link.get(name) or "")) and re.fullmatch(r"[\w ]+", wording):
            options.append(f'a[{name}="{wording}"]')
    if words := re.search(r"[^\W\d]+(?: [^\W\d]+)*|[›>→❯»]+", page.text(link)):
        saying = f'a:-soup-contains("{words[0]}")'
        options.append(saying)
        for above in list(link.parents)[:3]:
            options += [f"{step} {saying}" for step, cost in page.steps(above).items() if cost < 3]
        if pager := link.parent:
            options.append(f"{rows_selector(page, [pager], lambda _: True)} {saying}")
    for css in options:
        found = compiled_css(css).select(page.root)
        if found and all(page.is_link(each) and page.address(each) == page.address(link) for each in found):
            return css
    return rows_selector(page, [link], lambda _: True)


def _numbered(page: ParsedPage, second: Tag, rows: int) -> Iterator[RouteKeys]:
    """Yields guesses for a pager that has only numbers."""
    for element, ending in ((second, "a"), (second.parent, f"{second.parent.name if second.parent else ''} a")):
        current = element.find_previous_sibling() if element else None
        if current is not None and page.text(current).strip("[] ") == "1":
            marks = [
                step for step in page.steps(current) if re.match(r"\.(?:.*(?:cur|active|selected|this)|on$)", step)
            ]
            # The page may have such a pair before its pager, so the pager's own name is tried too.
            names = [
                step for above in list(current.parents)[:2] for step, cost in page.steps(above).items() if cost < 2
            ]
            scopes = ["", *(f"{name} " for name in names)]
            marks += ["[aria-current]", "strong", "b", "span", "em", "font"]
            for css in (f"{scope}{mark} + {ending}" for mark in marks for scope in scopes):
                if (found := compiled_css(css).select_one(page.root)) and contains(found, second):
                    yield {"next": f"{css}@href"}
                    break
    address = literal(page.address(second))
    if number := re.search(r"(?<=[=/_p-])2(?=/?$|&|\.\w+$)", address):
        yield {"url": f"{address[: number.start()]}{{page}}{address[number.end() :]}"}
    elif offset := re.search(rf"(?<=[=/.,_-])(?:{rows}|[1-9][05]|100)(?=/?$|&|\.\w+$)", address):
        url = f"{address[: offset.start()]}{{page}}{address[offset.end() :]}"
        yield {"url": url, "first_page": 0, "page_step": int(offset[0])}


def json_paging(route: RouteKeys, data: Any, rows: int) -> Iterator[RouteKeys]:
    """Yields guesses at an API's paging.

    `route` has the request that gave `data`, in which a list of `rows` was found.
    """
    notes = dict(_scalar_values(data, ""))
    for path, value in notes.items():
        if re.search(r"\bnext\b", words_in(path)) and re.match(r"https?://|[/?]", str(value)):
            yield {"next": path}
    cursor = next((path for path in notes if _CURSOR.fullmatch(words_in(path.rpartition(".")[2]))), None)
    asked = dict(parse_qsl(urlsplit(route["url"]).query, keep_blank_values=True))
    for name, value in [*asked.items(), *route.get("form", {}).items(), *_parameters(route.get("json"))]:
        if _PAGE.fullmatch(words_in(name)) and str(value) in ("0", "1"):
            yield _with(route, name, "{page}") | ({} if int(value) else {"first_page": 0})
        elif _OFFSET.fullmatch(name) and str(value) == "0":
            yield _with(route, name, "{page}") | {"first_page": 0, "page_step": rows}
        elif cursor and _CURSOR.fullmatch(words_in(name)) and str(value) in ("", "0"):
            yield _with(route, name, "{cursor}") | {"cursor": cursor} | ({"first_cursor": "0"} if value else {})


def _scalar_values(data: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yields the values that a reply holds beside its lists, with their paths."""
    for key, value in data.items() if isinstance(data, dict) and path.count(".") < 5 else ():
        if type(value) in (str, int) and value != "":
            yield path + json_key(key), value
        yield from _scalar_values(value, f"{path}{json_key(key)}.")


def _parameters(body: Any) -> Iterator[tuple[str, Any]]:
    for name, value in body.items() if isinstance(body, dict) else ():
        yield from _parameters(value) if isinstance(value, dict) else [(name, value)]


def _with(route: RouteKeys, name: str, placeholder: str) -> RouteKeys:
    def put(body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        return {key: placeholder if key == name else put(value) for key, value in body.items()}

    url = re.sub(rf"(?<=[?&]{re.escape(name)}=)[^&]*", placeholder, route["url"])
    return {"url": url} | {key: put(route[key]) for key in ("json", "form") if key in route}
