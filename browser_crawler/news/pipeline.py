"""Filters, classifies and stores items, crawled and imported alike."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from browser_crawler.config.filter import FilterRules
from browser_crawler.config.workspace import Workspace
from browser_crawler.model.items import Item
from browser_crawler.pipeline.classify import load_classifier
from browser_crawler.store.items import Entry, save_items
from browser_crawler.store.runs import last_success

NEWS_FOR = timedelta(days=14)
_ROWS_TO_SHOW_AN_ORDER = 10


class Processed(NamedTuple):
    kept: int  # Passed the filter.
    new: int
    old: int  # Kept, but too old to be news.


class ItemPipeline:
    def __init__(self, workspace: Workspace) -> None:
        self._filter = workspace.settings.filter
        self._classifier = load_classifier(workspace.rules_file)

    def process(
        self,
        pages: Iterable[Sequence[Entry]],
        now: datetime,
        min_score: int | None = None,
        ranked: bool | None = None,
        category: str | None = None,
    ) -> list[Processed]:
        """Store pages of one source's items together, and count each page's. The last three are the source's keys."""
        rules = self._filter if min_score is None else self._filter.model_copy(update={"min_score": min_score})
        judged = [self._judge(entries, now, rules, ranked, category) for entries in pages]
        entries = [entry for kept, _ in judged for entry in kept]
        is_new = iter(save_items(entries, now, {key for _, old in judged for key in old}))
        return [Processed(len(kept), sum(islice(is_new, len(kept))), len(old)) for kept, old in judged]

    def _judge(
        self, entries: Sequence[Entry], now: datetime, rules: FilterRules, ranked: bool | None, category: str | None
    ) -> tuple[list[Entry], set[tuple[str, str]]]:
        """Return the classified entries of a page that pass the filter, and the source and id of the old ones."""
        items = [item for item, _ in entries]
        has_places = ranked or not (ranked is False or _is_newest_first(items))
        kept = [
            (item._replace(category=category or self._category(item)), position if has_places else None)
            for item, position in entries
            if not rules.rejects(item)
        ]
        is_ranked = _looks_ranked(items) if ranked is None else ranked
        return kept, set() if is_ranked else _old([item for item, _ in kept], now)

    def _category(self, item: Item) -> str:
        return self._classifier.classify(item.title, item.summary, item.url).category


def _looks_ranked(items: Sequence[Item]) -> bool:
    """Tell whether a list shows what is popular now. One in order of date does not, even if it counts likes."""
    scores = [item.score for item in items if item.score is not None]
    dates = [item.published for item in items if item.published]
    is_archive = len(set(dates)) >= _ROWS_TO_SHOW_AN_ORDER and _descends(dates) and not _descends(scores)
    return bool(scores) and not is_archive


def _is_newest_first(items: Sequence[Item]) -> bool:
    dates = [item.published for item in items if item.published]
    return len(set(dates)) > 2 and _descends(dates)


def _descends(values: Sequence[int] | Sequence[datetime]) -> bool:
    return all(earlier >= later for earlier, later in pairwise(values))  # type: ignore[operator]


def _old(items: Sequence[Item], now: datetime) -> set[tuple[str, str]]:
    old = [item for item in items if item.published and item.published < (item.first_seen or now) - NEWS_FOR]
    # What came out while the source was not being read is still news to its reader.
    read = last_success(old[0].source) if old else None
    return {(item.source, item.id) for item in old if not (read and item.published and item.published > read)}
