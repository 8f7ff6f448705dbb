"""Writes an HTML element as Markdown, with GitHub's tables and fences. The same HTML always gives the same text."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from browser_crawler.pipeline.links import web_link
from browser_crawler.sources.html_text import HIDING_STYLE
from browser_crawler.sources.html_tree import Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset(
    {*HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div"}
    | {"dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "html", "li"}
    | {"main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "tbody", "td", "tfoot", "th"}
    | {"thead", "tr", "ul"}
)
_UNSEEN = frozenset(
    {"annotation", "audio", "canvas", "datalist", "head", "iframe", "noscript", "object", "rp", "script", "select"}
    | {"style", "svg", "template", "textarea", "title", "video"}
)
_CODE = frozenset({"code", "kbd", "samp", "tt"})
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
# What highlighters and documentation tools add to code and headings.
_ORNAMENTS = frozenset(
    {"gutter", "hash-link", "header-anchor", "headerlink", "hljs-ln-numbers", "line-numbers-rows", "lineno"}
    | {"line-numbers-wrapper", "linenodiv", "linenos", "lnt", "mw-editsection", "pre-numbering", "rouge-gutter"}
)
_LINE_NUMBERS = frozenset({"ln", "line-number", "linenumber"})  # Only within code: the names are too common.
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#.-]+)")
_SPACES = re.compile(r"[ \t\r\n\xa0]+")
_CHINESE = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff60]"
_WRAPPED_CHINESE = re.compile(rf"(?<={_CHINESE})[ \t\r]*+\n[ \t\r\n]*+(?={_CHINESE})")
# Only what a reader of Markdown would take for markup, so that `a * b` and `snake_case` stay as they are.
_MARKUP = re.compile(
    r"`|\\(?=[!-/:-@\[-`{-~]|$)|\*(?:(?<! \*)|(?! ))|_(?:(?<![^\W_]_)|(?![^\W_]))|<(?=[A-Za-z/!?]|$)"
    r"|\](?=[(:]|$)|~(?=~)|&(?=#?\w{1,32};)"
)
_LINE_START = re.compile(r"^(?:(?=#{1,6}(?: |$)|>|[-+*](?: |$)|[-=]+$)|\d{1,9}(?=[.)](?: |$)))", re.MULTILINE)
_UNSAFE_IN_LINK = re.compile(r"[\s()<>\\|]")
_DEEPEST = 120  # Below it, only the text is kept: Python's stack is limited.
_WIDEST_SPAN = 100
_MOST_FILLED_CELLS = 200_000  # A few cells with spans could otherwise make a table of any size.


def to_markdown(element: Element, base: str) -> str:
    """Return an element as Markdown. Links are made absolute from `base`."""
    writer = _Writer(base)
    if element.tag in BLOCKS - {"li"}:
        return "\n\n".join(writer.block(element, 0))
    if element.tag in _CODE and "\n" in _code_text(element).strip():
        return _fenced(element)
    if element.tag in (*_CODE, "a", "img"):
        return _paragraph(writer.inline(element, 0))
    return "\n\n".join(writer.blocks(element, 0))


def is_unseen(element: Element) -> bool:
    """Tell whether an element is no part of the text that a visitor reads."""
    if element.tag in _UNSEEN:
        return True
    if element.tag == "button":  # One in a heading opens a section, and holds its name.
        return element.getparent().tag not in HEADINGS and element.get("aria-expanded") is None
    if not element.keys():
        return False
    if not _ORNAMENTS.isdisjoint(element.get("class", "").split()):
        return element.tag != "div" or not any(map(str.isalpha, element.text_content()))
    is_hidden = element.get("hidden") not in (None, "until-found") or HIDING_STYLE.search(element.get("style", ""))
    return bool(is_hidden) and element.get("role") != "tabpanel"  # Each tab of an example is part of the text.


class _Writer:
    def __init__(self, base: str) -> None:
        self._base = base
        self._open_marks: set[str] = set()
        self._cells_left = _MOST_FILLED_CELLS

    def blocks(self, parent: Element, depth: int) -> list[str]:
        """Return the paragraphs, lists and other blocks within an element."""
        if depth > _DEEPEST:
            return list(filter(None, [_paragraph(escaped(" ".join(parent.itertext())))]))
        blocks, line = [], [escaped(parent.text)]
        for child in parent:
            if is_unseen(child):
                pass
            elif child.tag in BLOCKS or _wraps_blocks(child):
                blocks += [_paragraph("".join(line)), *self.block(child, depth + 1)]
                line = []
            else:
                line.append(self.inline(child, depth + 1))
            line.append(escaped(child.tail))
        return list(filter(None, [*blocks, _paragraph("".join(line))]))

    def block(self, element: Element, depth: int) -> list[str]:
        tag = element.tag
        if tag in HEADINGS:
            text = " ".join(self._within(element, depth).split())
            return [f"{'#' * int(tag[1])} {text}"] if text else []
        if tag == "pre" and element.find(".//pre") is None:
            return list(filter(None, [_fenced(element)]))
        if tag in ("ul", "ol", "menu"):
            return self._list(element, depth)
        if tag == "table" and not _is_layout(element):
            return self._table(element, depth)
        if tag == "hr":
            return ["---"]
        blocks = self.blocks(element, depth)
        if tag == "blockquote" and blocks:
            return ["\n".join(f"> {line}" if line else ">" for line in "\n\n".join(blocks).split("\n"))]
        return blocks

    def inline(self, element: Element, depth: int) -> str:
        tag = element.tag
        if tag == "br":
            return "\n"
        if tag in _CODE or tag == "pre":
            lines = _code_text(element).split("\n") if tag == "pre" else [_code_text(element)]
            return "\n".join(_around(_SPACES.sub(" ", line), *_ticks(line)) for line in lines)
        if tag == "img":
            address = self._address(element.get("data-src") or element.get("src"))
            return f"![{_label(escaped(element.get('alt')).strip())}]({address})" if address else ""
        if (mark := _EMPHASIS.get(tag)) and mark not in self._open_marks:
            self._open_marks.add(mark)
            text = self._within(element, depth)
            self._open_marks.remove(mark)
            return "\n".join(_around(line, mark, mark) for line in text.split("\n"))
        text = self._within(element, depth)
        if tag == "a":
            return self._link(element, text)
        if tag == "sup" and text.strip().isalnum():  # Or 10 to the power of 3 would read 103.
            return f"^{text}"
        return f"\n{'• ' * (tag == 'li')}{text}\n" if tag in BLOCKS else text

    def _within(self, parent: Element, depth: int) -> str:
        if depth > _DEEPEST:
            return escaped(" ".join(parent.itertext()))
        parts = [escaped(parent.text)]
        for child in parent:
            parts += ["" if is_unseen(child) else self.inline(child, depth + 1), escaped(child.tail)]
        return "".join(parts)

    def _link(self, element: Element, text: str) -> str:
        href = element.get("href", "").strip()
        if href.startswith("#"):
            if text.strip(" \u200b") in ("", "#", "¶", "§", "🔗"):
                return ""
            if element.getparent().tag in HEADINGS:
                return text
        address = self._address(href)
        if not address:
            return text
        label = text if element.find(".//img") is not None or "`" in text else _label(text)
        return _around(label.replace("\n", " "), "[", f"]({address})")

    def _address(self, written: str | None) -> str | None:
        link = written if written and written.startswith("mailto:") else web_link(written or "", self._base)
        return link and _UNSAFE_IN_LINK.sub(lambda found: quote(found[0]), link)

    def _list(self, element: Element, depth: int) -> list[str]:
        if (element.text or "").strip() or any((child.tail or "").strip() for child in element):
            return self.blocks(element, depth)
        number, items, indent = _number(element.get("start"), 1), list[str](), ""
        for child in element:
            if is_unseen(child):
                continue
            blocks = self.blocks(child, depth + 1) if child.tag == "li" else self.block(child, depth + 1)
            if not blocks:
                continue
            if child.tag in ("ul", "ol") and items:  # It belongs to the item before it.
                marker = indent
            else:
                marker, number = f"{number}. " if element.tag == "ol" else "- ", number + 1
            indent = " " * len(marker)
            text = blocks[0] + "".join(("\n" if b.startswith(("- ", "1. ")) else "\n\n") + b for b in blocks[1:])
            items.append(marker + re.sub(r"\n(?=[^\n])", "\n" + indent, text))
        return ["\n".join(items)] if items else []

    def _table(self, table: Element, depth: int) -> list[str]:
        rows: list[list[str]] = []
        hanging: dict[int, tuple[str, int]] = {}  # By column: a cell from above, and the last row that it spans.
        for number, cells in enumerate(_rows(table)):
            row = {column: text for column, (text, last) in hanging.items() if last >= number}
            hanging = {column: hanging[column] for column in row}
            column = 0
            for cell in cells:
                lines = (" ".join(line.split()) for line in self._within(cell, depth + 1).split("\n"))
                text = "<br>".join(filter(None, lines)).replace("• <br>", "• ").replace("|", "\\|")
                wide, tall = (min(_number(cell.get(span), 1), _WIDEST_SPAN) or 1 for span in ("colspan", "rowspan"))
                if wide * tall > 1:
                    self._cells_left -= wide * tall * (1 + len(text) // 50)
                    wide, tall = (wide, tall) if self._cells_left > 0 else (1, 1)
                for part in [text] + [""] * (wide - 1):
                    while column in row:
                        column += 1
                    row[column], hanging[column] = part, (part, number + tall - 1)
            if any(row.values()):
                rows.append([row.get(column, "") for column in range(max(row) + 1)])
        captions = [block for caption in table.iterfind("caption") for block in self.blocks(caption, depth + 1)]
        if not rows:
            return captions
        width = max(map(len, rows))
        rows.insert(1, ["---"] * width)
        # A reader of Markdown fills short rows itself, so only the header must be whole in a very ragged table.
        is_ragged = width * len(rows) - sum(map(len, rows)) > _MOST_FILLED_CELLS
        for cells in rows[:1] if is_ragged else rows:
            cells += [""] * (width - len(cells))
        return [*captions, "\n".join(f"| {' | '.join(cells)} |" for cells in rows)]


def _wraps_blocks(element: Element) -> bool:
    """Tell whether an inline or custom element holds blocks. A link around a card stays one link."""
    if not len(element) or element.tag in _CODE:
        return False
    tags = ("pre", "table") if element.tag == "a" and element.get("href") else BLOCKS
    return any(inner.tag in tags for inner in element.iterdescendants())


def _rows(table: Element) -> Iterator[list[Element]]:
    for row in [*table.xpath("thead/tr"), *table.xpath("tr | *[not(self::thead or self::table)]/tr")]:
        if not is_unseen(row):
            yield [cell for cell in row if cell.tag in ("td", "th") and not is_unseen(cell)]


def _is_layout(table: Element) -> bool:
    """Tell whether a table only places things on the page, such as code beside its line numbers."""
    rows = list(_rows(table))
    if any(cell.tag == "th" for cells in rows for cell in cells):
        return False
    holds_blocks = next(table.iterdescendants("table", "pre", *HEADINGS), None) is not None
    return holds_blocks or table.get("role") == "presentation" or all(len(cells) < 2 for cells in rows)


def _fenced(element: Element) -> str:
    code = _code_text(element).replace("\r\n", "\n").replace("\xa0", " ").strip("\n")
    if not code.strip():
        return ""
    language = ""
    for each in [*element.findall("code")[:1], element, *list(element.iterancestors())[:2]]:
        if found := _LANGUAGE.search(f"{each.get('class', '')} lang-{each.get('data-lang', '')}"):
            language = "" if found[1] in ("default", "none") else found[1]
            break
    fence = "`" * max(3, _longest_ticks(code) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def _code_text(code: Element) -> str:
    """Return code with its own white space. Highlighters end a line with `<br>`, or give each line a block."""
    if not len(code):
        return code.text or ""
    parts: list[str] = []
    waiting = [code]
    while waiting:
        node = waiting.pop()
        if node is None:
            following = next((each for each in reversed(waiting[-2:]) if each != ""), None)
            if parts and not parts[-1].endswith("\n") and not (isinstance(following, str) and following[0] == "\n"):
                parts.append("\n")
        elif isinstance(node, str):
            parts += [node] if node else []
        elif node.tag == "br":
            parts.append("\n")
        elif node is code or not (is_unseen(node) or _LINE_NUMBERS.intersection(node.get("class", "").split())):
            if node is not code and node.tag in ("div", "p", "li", "tr"):
                waiting.append(None if len(node) or node.text or (node.tail or "")[:1] == "\n" else "\n")
            for child in reversed(node):
                waiting += [child.tail or "", child]
            waiting.append(node.text or "")
    return "".join(parts)


def _longest_ticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)


def _ticks(code: str) -> tuple[str, str]:
    count = _longest_ticks(code)
    return ("`" * (count + 1) + " ", " " + "`" * (count + 1)) if count else ("`", "`")


def _around(text: str, before: str, after: str) -> str:
    """Put marks around a text. White space at its ends stays outside, where Markdown needs it."""
    core = text.strip()
    return f"{' ' * text[0].isspace()}{before}{core}{after}{' ' * text[-1].isspace()}" if core else text


def escaped(text: str | None) -> str:
    if not text:
        return ""
    if "\n" in text and not text.isascii():
        text = _WRAPPED_CHINESE.sub("", text)
    return _MARKUP.sub(r"\\\g<0>", _SPACES.sub(" ", text))


def _label(text: str) -> str:
    return re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", text)


def _paragraph(text: str) -> str:
    if not text or text.isspace():
        return ""
    text = "\n".join(re.sub("  +", " ", line).strip() for line in text.split("\n"))
    parts = re.split(r"\n\n+", _LINE_START.sub(r"\g<0>\\", text.strip()))
    return "\n\n".join(part.replace("\n", "  \n") for part in parts)


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,9}\s*", text) else default
