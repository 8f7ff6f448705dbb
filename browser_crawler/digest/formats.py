"""Writes a whole digest as Markdown or JSON."""

import re
from typing import Any
from urllib.parse import quote

from browser_crawler.clock import iso
from browser_crawler.digest.contents import Digest
from browser_crawler.digest.ranking import RankedStory
from browser_crawler.i18n import Translator
from browser_crawler.views.filters import shorten

_MARKUP = re.compile(r"[\\`*_\[\]<>|~#$]|&(?=#?\w+;)|^[-+]|^\d+[.)](?= |$)")


def markdown_text(text: str) -> str:
    """Escapes text as one line that a Markdown renderer shows as it is."""
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def markdown_link(text: str, url: str | None) -> str:
    if not url:
        return markdown_text(text)
    address = re.sub(r"[\s()<>\\`|]", lambda found: quote(found[0]), url)
    address = re.sub(r"&(?=#?\w+;)", "&amp;", address)
    return f"[{markdown_text(text)}]({address})"


def as_markdown(digest: Digest, words: Translator) -> str:
    blocks = [f"# {markdown_text(words.title)} · {words.day(digest.day)}"]
    if digest.failures:
        blocks.append(f"> {markdown_text(words.failures(digest.failures))}")
    if not digest.stories:
        blocks.append(words("empty_edition" if digest.is_edition else "empty_day"))
    groups = [(words("top"), digest.top)]
    groups += [(words.category(each.category), each.shown + each.folded) for each in digest.sections]
    for heading, stories in groups:
        if stories:
            blocks += [f"## {markdown_text(heading)}", "\n".join(_bullet(story, words) for story in stories)]
    return "\n\n".join(blocks)


def _bullet(story: RankedStory, words: Translator) -> str:
    lines = [markdown_link(story.title, story.url) + (f" ↑ {words('rising')}" if story.rising else "")]
    if story.summary:
        lines.append(markdown_text(shorten(story.summary)))
    lines.append(" / ".join(markdown_link(words.listing(each), each.discussion) for each in story.listings))
    return "- " + " — ".join(lines)


def as_json(digest: Digest, words: Translator) -> dict[str, Any]:
    return {
        "title": words.title,
        "date": digest.day.isoformat(),
        "edition": digest.is_edition,
        "since": iso(digest.since),
        "until": iso(digest.until),
        "failed": [failure._asdict() for failure in digest.failures],
        "top": [story.id for story in digest.top],
        "stories": [story.to_json() for story in digest.stories],
    }
