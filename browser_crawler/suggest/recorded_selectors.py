"""Translates the selectors of a DevTools recording into Playwright's, with those that will last longest first."""

import json
import re
from collections.abc import Collection, Sequence

from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.step_selectors import check_step_selector

_MOST = 3
_ARIA = re.compile(r"""(?P<name>.*?)(?:\[role=["'](?P<role>\w+)["']\])?""", re.DOTALL)
# Names that a framework makes anew at each build or visit: ember123, :r1:, css-1x2y3z, a hash.
_GENERATED = re.compile(
    r"""(?:[#.]|id=["'])[\w-]*?(?:\d{3}|\\?:[rR]\w{1,5}\\?:|«|_r_\w+_|\\3\d|(?:[a-zA-Z]+\d+){2}[a-zA-Z]|\b(?:css|sc|jsx)-\w"""
    r"|(?:ember|mui|react-select|radix|headlessui|rc_select|mat-[a-z]+|el-id|ext-gen|input|yui)[-_]?\d)"
)
_NO_ROLE = ("generic", "none", "StaticText", "LabelText")


def translate(alternatives: Sequence[str | Sequence[str]], typed: Collection[str]) -> list[str]:
    """Returns the best few. An inner list is a path through ancestors or shadow hosts.

    A box is also recorded by the text in it, so selectors that quote something `typed` are left out.
    """
    ranked = []
    for alternative in alternatives:
        path = [alternative] if isinstance(alternative, str) else list(alternative)
        if len(path) > 1 and re.fullmatch(r"aria/\[role=.*", path[-1]) and path[-2].startswith("aria/"):
            path.pop()  # The nameless icon in a named button.
        parts = [_part(part, typed) for part in path]
        if parts and all(parts) and _is_valid(selector := " >> ".join(filter(None, parts))):
            ranked.append((_rank(path), selector))
    ranked.sort(key=lambda entry: entry[0])
    lasting = [selector for rank, selector in ranked if rank < 9]
    return list(dict.fromkeys(lasting or [selector for _, selector in ranked]))[:_MOST]


def _part(recorded: str, typed: Collection[str]) -> str | None:
    prefix, _, body = recorded.partition("/")
    words = " ".join(body.split())
    if prefix == "text":
        is_typed = any(words in text for text in typed)
        return f"text={words}" if words and not is_typed and not re.search(r""">>|^/|["'`]""", words) else None
    if prefix == "aria" and (aria := _ARIA.fullmatch(words)):
        name = json.dumps(aria["name"].strip(), ensure_ascii=False)
        if name == '""':
            return None
        role = {"image": "img"}.get(aria["role"], aria["role"])
        return f"role={role}[name={name}]" if role and role not in _NO_ROLE else f"label={name}"
    if prefix == "xpath":
        return f"xpath={body}"
    return body if prefix == "pierce" else recorded


def _rank(path: Sequence[str]) -> int:
    whole, prefix = " ".join(path), path[-1].partition("/")[0]
    if any(_GENERATED.search(part) for part in path if not part.startswith(("aria/", "text/"))):
        return 9
    if prefix == "aria":
        return 1
    if prefix in ("text", "xpath"):
        return 3 if prefix == "text" else 6
    if ":nth-" in whole:
        return 5
    return 0 if "[data-test" in whole or "[data-qa" in whole else 2 if re.search(r"#|\[name", path[-1]) else 4


def _is_valid(selector: str) -> bool:
    try:
        return not names_in(check_step_selector(selector))
    except ValueError:
        return False
