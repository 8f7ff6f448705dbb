"""Reads ranked stories from the database, best first. Each call ranks its stories against one another."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from browser_crawler.config.filter import FilterRules
from browser_crawler.digest.ranking import RankedStory, rank_stories
from browser_crawler.store.stories import (
    StoryItem,
    entries_first_seen,
    entries_listed,
    entries_of_editions,
    source_titles,
)

DAY = timedelta(hours=24)
_NO_RULES = FilterRules()


def stories_between(
    since: datetime, until: datetime, rules: FilterRules = _NO_RULES, *, limit: int | None = None
) -> list[RankedStory]:
    """Returns the stories first seen after `since` and up to `until`. `limit` keeps the newest."""
    return _ranked(entries_first_seen(since, until, limit), rules)


def stories_of_editions(days: Iterable[date], rules: FilterRules = _NO_RULES) -> list[RankedStory]:
    return _ranked(entries_of_editions(days), rules)


def stories_of_last_day(now: datetime, rules: FilterRules = _NO_RULES) -> list[RankedStory]:
    """Returns the last 24 hours' stories, including an older one that has just reached another site."""
    # The window runs past `now` because the clock of another machine that crawls may be ahead of ours.
    return _ranked(entries_listed(now - DAY, now + DAY, now), rules)


def _ranked(entries: Iterable[StoryItem], rules: FilterRules) -> list[RankedStory]:
    # A word or a domain may have been blocked since the items were stored.
    wanted = (each for each in entries if not rules.blocks(each.title, each.summary, each.url))
    return rank_stories(wanted, source_titles())
