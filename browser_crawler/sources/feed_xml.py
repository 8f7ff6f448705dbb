"""Preparing a feed's XML, so that feedparser reads what its author meant."""

import html
import re
from html.entities import html5

_ROOT = re.compile(r"<((?:[\w.-]+:)?(?:rss|feed|rdf|channel|entry))(?=[\s>/])", re.IGNORECASE)
_TOKEN = re.compile(
    r"""(?P<verbatim><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?[^<>]*>)
    |<(?P<closes>/?)(?P<name>[^\W\d][\w:.-]*+)(?P<rest>(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)>
    |<|[^<]+""",
    re.DOTALL | re.VERBOSE,
)
_AMPERSAND = re.compile(r"(?:&#(?:[0-9]{1,8}|[xX][0-9a-fA-F]{1,8});)+|&(?:(\w+);)?")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ENTRIES = frozenset({"item", "entry"})
_TEXTS = frozenset({"title", "description", "summary", "content", "encoded", "body"})
# feedparser takes these for the entry's own, however deep in it they stand.
_OWN = _ENTRIES | {"title", "link", "guid", "id", "image", "pubdate", "published", "updated"}
_DEEPEST, _LONGEST_TITLE = 100, 2000


def repaired(text: str) -> str | None:
    """Returns the feed with stray `&` and `<` escaped, and with nested elements renamed. None if there is no feed."""
    if not (root := _ROOT.search(text)):
        return None
    entities = dict(re.findall(r'<!ENTITY\s+(\w+)\s+"([^"<]{0,200})"', text[: root.start()]))

    def escaped(found: re.Match[str]) -> str:
        if found[0].startswith("&#"):
            return html.escape(_characters(found[0]))
        if found[1] in entities:
            return html.escape(html.unescape(entities[found[1]]))
        return html.escape(html5.get(f"{found[1]};", found[0]))

    closed = {name.lower() for name in re.findall(r"</([\w:.-]+)", text)}
    parts: list[str] = []
    before_entry = 0
    inside: list[tuple[str, str]] = []  # The open elements from the entry down: as written, and as renamed.
    for token in _TOKEN.finditer(text, root.start()):
        if (name := token["name"]) and not _is_words_of_title(token, inside):
            rest = _AMPERSAND.sub(escaped, token["rest"])
            if name.lower() not in closed and _local(name) not in _ENTRIES and inside:  # As in HTML: <br>, <enclosure>.
                rest = rest.removesuffix("/") + "/"
            if not inside:
                before_entry = len(parts)
            parts.append(_close(name, inside) if token["closes"] else _open(name, rest, inside))
        else:
            parts.append(token["verbatim"] or _AMPERSAND.sub(escaped, token[0]).replace("<", "&lt;"))
    if inside and f"</{root[1]}" not in text:  # It breaks off in an entry, which stays only so that it is counted.
        parts[before_entry:] = [f"<{inside[0][0]}/>"]
    return _CONTROLS.sub("", "".join(parts))


def breaks_off(text: str) -> bool:
    """Tells whether a feed ends before its list of entries does."""
    if not (root := _ROOT.search(text)) or re.fullmatch(r"<[^<>]*/>\s*", text[root.start() :]):
        return False
    # In RSS 2.0 no entry follows the channel, so only the last tag would be missing.
    ends = "rss|channel" if root[1].lower() == "rss" else re.escape(root[1])
    return not re.search(rf"</(?:{ends})(?![\w:.-])", text, re.IGNORECASE)


def is_whole(text: str) -> bool:
    """Tells whether the text is a feed from start to end, rather than part of one or a page that quotes one."""
    root = _ROOT.search(text)
    if not root or re.search("<(?:html|body|script|!doctype html)", text[: root.start()], re.IGNORECASE):
        return False
    return f"</{root[1]}" in text or bool(re.fullmatch(r"<[^<>]*/>\s*", text[root.start() :]))


def _is_words_of_title(tag: re.Match[str], inside: list[tuple[str, str]]) -> bool:
    """Tells whether a tag, such as the one in `Vec<T>`, stands in a title and is not closed there."""
    if tag["closes"] or tag["rest"].endswith("/") or len(inside) != 2 or _local(inside[1][0]) != "title":
        return False
    rest, end, _ = tag.string[tag.end() : tag.end() + _LONGEST_TITLE].partition(f"</{inside[1][0]}")
    return bool(end) and f"</{tag['name']}" not in rest and _local(tag["name"]) not in ("br", "img")


def _characters(references: str) -> str:
    """Decodes numeric character references.

    Some programs write an emoji as two references, one for each half of its UTF-16.
    """
    numbers = [int(n[1:], 16) if n[0] in "xX" else int(n) for n in references[2:-1].split(";&#")]
    text = "".join(chr(n) if 0xD800 <= n <= 0xDFFF else html.unescape(f"&#{n};") for n in numbers)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _local(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _open(name: str, rest: str, inside: list[tuple[str, str]]) -> str:
    local, renamed, lead = _local(name), name, ""
    if len(inside) == 1 and name == inside[0][0]:  # The entry before was never closed.
        lead = _close(name, inside)
    if not inside:
        if local in _ENTRIES and not rest.endswith("/"):
            inside.append((name, name))
        return f"{lead}<{name}{rest}>"
    is_foreign = name.rpartition(":")[0] not in ("", "itunes", inside[0][0].rpartition(":")[0])
    if local == "title" and is_foreign:  # Such as media:title, which serves only if the entry has no other.
        renamed = "other_title"
    elif len(inside) > 1 and local in _OWN and _local(inside[1][0]) not in _TEXTS:
        renamed = f"nested_{local}"
    if not rest.endswith("/") and len(inside) < _DEEPEST:
        inside.append((name, renamed))
    return f"<{renamed}{rest}>"


def _close(name: str, inside: list[tuple[str, str]]) -> str:
    """Closes an element, and whatever was left open within it."""
    depth = next((n for n in reversed(range(len(inside))) if inside[n][0].lower() == name.lower()), None)
    if depth is None:
        return "" if inside else f"</{name}>"
    closed = "".join(f"</{renamed}>" for _, renamed in reversed(inside[depth:]))
    del inside[depth:]
    return closed
