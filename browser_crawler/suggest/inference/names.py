"""Reads the words in a page's classes and ids, and rates them for use in a selector."""

import re
from functools import lru_cache

from bs4 import Tag

PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,60}")  # Needs no escape in CSS.
NAMING_ATTRIBUTES = ("itemprop", "data-testid", "data-test", "data-test-id", "data-cy", "data-qa", "slot", "role")
SUMMARY_NAME = re.compile(
    r"\b(?:summary|excerpt|desc|description|abstract|intro\w*|brief|teaser|snippet|dek|lede|lead|blurb|tagline"
    r"|sub ?title|standfirst|digest|preview)\b|摘要|简介"
)

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[\u3400-\u9fff]+")
_GENERATED = re.compile(r"(?:css|sc|jsx|svelte|astro|emotion|styled|tw|ng|data-v)-|jss\d")
# The part that a CSS-module build keeps: `Card_title__`, `_title_`, `title___`, `Card__Title-sc-`.
_MODULE = re.compile(
    r"([A-Za-z][A-Za-z0-9-]*_[A-Za-z][A-Za-z0-9-]*__)[\w-]{5}|(_[A-Za-z][A-Za-z-]+_)[a-z0-9]{5}_\d+"
    r"|([A-Za-z][\w-]*[a-z]___)[\w-]{5}|([A-Za-z]\w+-sc-)[\w-]+"
)
_SUFFIXED = re.compile(r"(.*?[A-Za-z]{3}(?:--|__|[-_]))(_?[A-Za-z0-9]{4,})")
_STYLE_CLASS = re.compile(
    r"(?:tmp-)?(?:[mp][trblxyse]?|[whzdf]|gap|space|col|cols|order|top|left|right|bottom|inset|min|max|size|span|fs|fw|lh"
    r"|text|font|bg|color|fc|border|rounded|shadow|flex|grid|items|justify|align|self|float|pull|overflow|leading"
    r"|tracking|line|opacity|cursor|transition|duration|divide|ring|whitespace|break|object|position|shrink|grow|v)-.+"
    r"|[a-z]{1,4}-?\d+|flex|grid|block|inline(?:-\w+)?|relative|absolute|hidden|truncate|border|rounded|shadow|group"
    r"|underline|no-underline|uppercase|italic|transition|container|clearfix|clear|cf|f[lr]|left|right|small|bold|grow"
    r"|red|blue|gr[ae]y|fade|muted|col"
)
_STATES = re.compile(
    r"odd|even|alt|first|last|active|current|selected|new|hot|sticky|pinned|featured|visited|unread|read|on|top"
    r"|(?:is|has|no|tag|category|status|format|author)[-_](?!name|link).+|.+--.+"
)
_MEANINGFUL = re.compile(
    r"\b(?:title|headline|subject|score|points?|votes?|likes?|stars?|comments?|repl(?:y|ies)|date|time|age|summary"
    r"|excerpt|desc|description|author|user|item|post|story|entry|article|topic|thread|card|list|next|more)\b"
)


def words_in(name: str) -> str:
    """Splits a name into lower-case words. `postTitle`, `post-title` and `post_title` are all `post title`."""
    return " ".join(_WORDS.findall(name)).lower()


def classes_of(element: Tag) -> list[str]:
    return [name for name in element.get_attribute_list("class") if name]


def label_of(element: Tag) -> str:
    """Returns the words in an element's tag, classes and naming attributes."""
    given = [str(element.get(attribute) or "") for attribute in ("id", "rel", *NAMING_ATTRIBUTES)]
    return " ".join(filter(None, map(_meaningful_words, [element.name, *classes_of(element), *given])))


@lru_cache(maxsize=8192)
def _meaningful_words(name: str) -> str:
    return "" if _STYLE_CLASS.fullmatch(name) and not _MEANINGFUL.search(name) and len(name) > 2 else words_in(name)


@lru_cache(maxsize=8192)
def class_step(name: str) -> tuple[str, float] | None:
    """Returns the selector for a class, and its cost.

    The lower the cost, the likelier it outlasts the site's next build.
    """
    if not PLAIN.fullmatch(name) or _GENERATED.match(name):
        return None
    if module := _MODULE.fullmatch(name):
        return f'[class*="{module[module.lastindex or 0]}"]', 1.8
    if is_hashed(name):
        stem = _SUFFIXED.match(name)
        if not stem or is_hashed(stem[1]) or not is_hashed(stem[2]):
            return None
        return (f'[class*="{stem[1]}"]', 4.2 if stem[2].isdigit() else 2.2)
    if _STYLE_CLASS.fullmatch(name) or _STATES.fullmatch(name) or re.search(r"\d", name):
        return f".{name}", 5.0
    if name.lower() in ("link", "text", "btn", "box", "inner", "wrap", "wrapper", "icon"):
        return f".{name}", 2.9
    return f".{name}", 1.0 if _MEANINGFUL.search(words_in(name)) else 1.4


def is_hashed(name: str) -> bool:
    """Tells whether a name was made by a build or a database rather than by a person."""
    return any(map(_is_random, re.split(r"[-_]+", name)))


def _is_random(part: str) -> bool:
    if re.search(r"\d{3}", part) or (len(part) >= 4 and re.search(r"\d[A-Za-z]", part)):
        return True
    if len(part) < 5:
        return False
    if not re.search(r"[aeiouy]", part, re.IGNORECASE):
        return True
    humps = _WORDS.findall(part)
    if len(humps) < 2:
        return False
    odd_start = len(part) <= 7 and len(humps[0]) <= 2 and humps[0] not in ("my", "is", "no", "on", "to", "js", "ui")
    return odd_start or len(part) / len(humps) < 3 or (len(part) <= 7 and len(humps[-1]) == 1)
