"""Writes a whole digest as Markdown or JSON."""

import re
from typing import Any
from urllib.parse import quote

from browser_crawler.clock import iso
from browser_crawler.digest.contents import Digest
from browser_crawler.digest.ranking import Listing, RankedStory
from browser_crawler.digest.trends import RisingTerm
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
    when = words.day(digest.day) if digest.terms is None else period_of(digest, words)
    blocks = [f"# {markdown_text(words.title)} · {when}"]
    if digest.failures:
        blocks.append(f"> {markdown_text(words.failures(digest.failures))}")
    if not digest.stories and digest.terms is not None:
        blocks.append(words("events.empty"))
    elif not digest.stories:
        blocks.append(words("empty_edition" if digest.is_edition else "empty_day"))
    if digest.terms:
        terms = (f"- **{markdown_text(each.term)}** — {growth_of(each, words)}" for each in digest.terms)
        blocks += [f"## {words('events.terms')}", "\n".join(terms)]
    groups = [(words("top"), digest.top)]
    groups += [(words.category(each.category), each.shown + each.folded) for each in digest.sections]
    groups.append((words("events.follow_ups"), list(digest.follow_ups)))
    for heading, stories in groups:
        if stories:
            blocks += [f"## {markdown_text(heading)}", "\n".join(_bullet(story, words) for story in stories)]
    return "\n\n".join(blocks)


def _bullet(story: RankedStory, words: Translator) -> str:
    lines = [markdown_link(story.title, story.url) + (f" ↑ {words('rising')}" if story.rising else "")]
    if story.summary:
        lines.append(markdown_text(shorten(story.summary)))
    lines.append(" / ".join(markdown_link(words.listing(each), each.discussion) for each in story.own_listings))
    return "\n  - ".join(["- " + " — ".join(lines), *(_report(each, words) for each in story.other_reports)])


def _report(listing: Listing, words: Translator) -> str:
    return f"{markdown_link(listing.title, listing.url)} — {markdown_link(words.listing(listing), listing.discussion)}"


def period_of(digest: Digest, words: Translator) -> str:
    return words("period", since=words.day(digest.day - (digest.until - digest.since)), until=words.day(digest.day))


def growth_of(term: RisingTerm, words: Translator) -> str:
    return words("events.growth", n=term.count, before=f"{round(term.before, 1):g}")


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
        "follow_ups": [story.to_json() for story in digest.follow_ups],
        **({} if digest.terms is None else {"terms": [_term(each) for each in digest.terms]}),
    }


def _term(term: RisingTerm) -> dict[str, Any]:
    return {"term": term.term, "count": term.count, "before": round(term.before, 2), "stories": sorted(term.events)}
