"""Checks a step's selectors and key names without a browser, so that a mistake shows when the file is read."""

import re

from browser_crawler.errors import nearest, suggest
from browser_crawler.sources.selectors import check_css

_ENGINES = ("css", "xpath", "text", "role", "label", "id", "nth", "visible", "data-testid", "data-test-id", "data-test")
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
_ENGINE = re.compile(r"\*?([\w:-]+)\s*=(.*)", re.DOTALL)
# Playwright's additions to CSS. Each is checked as if it were one that takes the same arguments.
_OWN_CSS = re.compile(r":(?:has-text|text(?:-is|-matches)?|nth-match|near|above|below|left-of|right-of|light)\(")
_MODIFIERS = ("Shift", "Control", "Alt", "Meta", "ControlOrMeta")
_KEYS = (
    *_MODIFIERS,
    *("Enter", "Tab", "Escape", "Space", "Backspace", "Delete", "Insert", "Home", "End", "PageUp", "PageDown"),
    *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "NumpadEnter", *(f"F{n}" for n in range(1, 13))),
)
_KEY_NAMES = {key.lower(): key for key in _KEYS} | {
    **{"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter"},
    **{way.lower(): f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")},
}


def check_step_selector(selector: str) -> str:
    """Returns a selector in Playwright's syntax. Raises ValueError."""
    if "${" in selector:
        raise ValueError("a ${SECRET} can't be part of a selector")
    bare = _QUOTED.sub(lambda found: "x" if found[0][0] == "\\" else '"x"', selector)
    for part in re.sub(r"\{\w+\}", "1" if "nth" in bare else "x", bare).split(">>"):
        if fault := _fault(part.strip()):
            raise ValueError(f"`{selector}` is not a selector: {fault}")
    return selector


def _fault(part: str) -> str | None:
    engine, body = found.groups() if (found := _ENGINE.fullmatch(part)) else ("css", part)
    if not found and part.lstrip("(").startswith(("//", "..")):
        engine = "xpath"
    if engine not in _ENGINES and not engine.startswith("internal:"):
        return f"Playwright has no `{engine}=`. {suggest(engine, _ENGINES)}"
    if not body.strip():
        return "a part of it is empty"
    if engine in ("css", "xpath", "role") and any(body.count(a) != body.count(b) for a, b in ("()", "[]")):
        return "a bracket is not closed"
    if engine == "css" and body != '"x"':
        try:
            check_css(f":scope {body}" if body.startswith((">", "+", "~")) else _standard_css(body))
        except ValueError:
            return "write CSS, or start it with text=, label=, role= or xpath="
    return None


def _standard_css(css: str) -> str:
    while found := _OWN_CSS.search(css):
        depth, end = 1, found.end()
        while depth and end < len(css):
            depth, end = depth + {"(": 1, ")": -1}.get(css[end], 0), end + 1
        css = f"{css[: found.start()]}:empty{css[end:]}"
    # Playwright takes any attribute value without quotes.
    return re.sub(r"=[^\]\"]+\]", "=x]", css.replace(":visible", ":empty"))


def check_keys(text: str) -> str:
    """Returns a key, or a combination such as `Control+a`, as Playwright spells it. Raises ValueError."""
    keys = []
    for key in re.split(r"(?<=[^+])\+", text.strip() or "Space" * len(text[:1])):
        key = key.strip()
        if not (re.fullmatch(r"[!-~]|Key[A-Z]|Digit\d", key) or key.lower() in _KEY_NAMES):
            near = nearest(key, _KEY_NAMES)
            hint = f"Did you mean {_KEY_NAMES[near]!r}?" if near else "Name one such as Enter; for text, use `fill`."
            raise ValueError(f"not a key. {hint}")
        keys.append(_KEY_NAMES.get(key.lower(), key))
    return "+".join(keys)
