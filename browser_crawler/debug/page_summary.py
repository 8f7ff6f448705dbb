"""Summarises what was extracted from a page, for the panel and the terminal."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import cycle
from typing import Any

from browser_crawler.i18n import Phrase
from browser_crawler.model.items import clean_text
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.model.results import Shape
from browser_crawler.sources.diagnosis import Unreadable, read_replies
from browser_crawler.sources.extract import ExtractResult, fields_of
from browser_crawler.sources.format import PageSpec, Source

# Green is for rows and red for what is wrong. Each is dark enough for white text.
_COLOURS = ("#2563eb", "#9333ea", "#0e7490", "#c2410c", "#be185d", "#a16207", "#4f46e5", "#0f766e", "#64748b")
_ITEMS_IN_PANEL, _ITEMS_IN_TERMINAL, _LONGEST_VALUE = 100, 5, 200


@dataclass(frozen=True)
class PageSummary:
    page_spec: PageSpec
    extracted: ExtractResult
    failure: PageFailure | None = None
    warning: str | None = None

    @property
    def healthy(self) -> bool:
        return not (self.failure or self.warning)

    @property
    def tone(self) -> str:
        return "bad" if self.failure else "warning" if self.warning else "good"

    @property
    def headline(self) -> str:
        if self.failure:
            # An address's query may hold a token.
            cause = self.failure.message
            short = cause.map_text(_without_queries) if isinstance(cause, Phrase) else _without_queries(cause)
            return f"{self.failure.outcome}: {short}"
        count, unusable = len(self.extracted.records), self.extracted.rows - len(self.extracted.records)
        parts = [f"{count} item{'s' * (count != 1)}"]
        parts += [f"{unusable} unusable row{'s' * (unusable != 1)}"] if unusable > 0 else []
        return ", ".join(parts) + (f", but {self.warning}" if self.warning else "")

    def counts(self) -> list[dict[str, str]]:
        rows, counts = self.extracted.rows, []
        for name, count in self.extracted.counts(self.page_spec).items():
            matched = count["matches"]
            if name == "items":
                text, tone = str(rows), "" if rows else "bad"
            elif not rows:
                text, tone = "-", ""
            else:
                filled = matched if name.startswith("_") else self.extracted.filled[name]
                text = f"{filled}/{rows}" + (f", {matched - filled} unreadable" if matched > filled else "")
                tone = "" if filled == rows else "warning" if filled else "bad"
            counts.append({"name": name, "selector": count["selector"] or "", "text": text, "tone": tone})
        return counts

    def panel(self, places: Sequence[int], redact: Callable[[str], str]) -> dict[str, Any]:
        """Returns the panel's content. `places` gives each record's row."""
        items = []
        for at, record in enumerate(self.extracted.records[:_ITEMS_IN_PANEL]):
            values = {name: redact(str(value))[:_LONGEST_VALUE] for name, value in record.items()}
            row = places[at] if at < len(places) else None
            items.append({"title": values.pop("title", ""), "values": list(values.items()), "row": row})
        colours = dict(zip(dict.fromkeys(["title", *fields_of(self.page_spec), "next", "cursor"]), cycle(_COLOURS)))
        return {"tone": self.tone, "counts": self.counts(), "items": items, "colours": colours}

    def lines(self) -> list[str]:
        counts, records = self.counts()[: None if self.extracted.rows else 1], self.extracted.records
        width = max(len(count["name"]) for count in counts)
        lines = [f"  {count['name']:<{width}}  {count['text']:>7}  {clean_text(count['selector'])}" for count in counts]
        for number, record in enumerate(records[:_ITEMS_IN_TERMINAL], 1):
            shown = [record[name] for name in ("title", "url") if name in record] or record.values()
            lines.append(f"  {number}. " + "  ".join(clean_text(str(value)) for value in shown))
        return lines + [f"  … and {len(records) - _ITEMS_IN_TERMINAL} more"] * (len(records) > _ITEMS_IN_TERMINAL)


def summarise(
    replies: Sequence[Reply], page_spec: PageSpec, source: Source, zone: tzinfo, logged_in: bool, usual: Shape | None
) -> PageSummary:
    try:
        extracted = read_replies(replies, page_spec, source, zone, logged_in)
    except PageFailure as failure:
        return PageSummary(
            page_spec, failure.extracted if isinstance(failure, Unreadable) else ExtractResult(), failure
        )
    warning = extracted.shape(page_spec).falls_short_of(usual) if usual and extracted.records else None
    return PageSummary(page_spec, extracted, extracted.cut_short, warning)


def _without_queries(text: str) -> str:
    return re.sub(r"(https?://[^\s?]+)\?\S*", r"\1", text)
