"""Reads ranked stories from the database, best first. Each call ranks its stories against one another."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta

from browser_crawler.config.filter import FilterRules
from browser_crawler.digest.ranking import Preferences, RankedStory, rank_stories
from browser_crawler.store.events import group_new_stories
from browser_crawler.store.stories import (
    StoryItem,
    entries_first_seen,
    entries_listed,
    entries_of_editions,
    events_carried_before,
    leading_entries,
    source_titles,
)

DAY = timedelta(hours=24)
_NO_RULES, _NO_PREFERENCES = FilterRules(), Preferences()


def stories_between(
    since: datetime,
    until: datetime,
    rules: FilterRules = _NO_RULES,
    preferences: Preferences = _NO_PREFERENCES,
) -> list[RankedStory]:
    """Returns the stories first seen after `since` and up to `until`."""
    group_new_stories()
    stories = _ranked(entries_first_seen(since, until), rules, preferences)
    return [story for story in stories if story.first_seen > since]


def leading_stories(
    since: datetime, until: datetime, rules: FilterRules, preferences: Preferences, *, each_source: int, newest: int
) -> list[RankedStory]:
    """Returns those of `stories_between` that can lead it, and the newest. Only they are read and ranked."""
    stories = _ranked(leading_entries(since, until, each_source, newest), rules, preferences)
    return [story for story in stories if story.first_seen > since]


def stories_of_editions(
    days: Collection[date], rules: FilterRules = _NO_RULES, preferences: Preferences = _NO_PREFERENCES
) -> list[RankedStory]:
    """Returns the stories that the editions carry: those whose event no earlier edition had."""
    return stories_and_follow_ups(days, rules, preferences)[0]


def stories_and_follow_ups(
    days: Collection[date], rules: FilterRules, preferences: Preferences
) -> tuple[list[RankedStory], list[RankedStory]]:
    """Returns the editions' stories, and apart from them their later reports of events in earlier editions."""
    stories = _ranked(entries_of_editions(days), rules, preferences)
    carried = events_carried_before(min(days), {story.id for story in stories}) if stories else set()
    return [each for each in stories if each.id not in carried], [each for each in stories if each.id in carried]


def stories_listed(now: datetime, period: timedelta, rules: FilterRules, preferences: Preferences) -> list[RankedStory]:
    """Returns the stories of the period up to `now`, including an older one that has just reached another site."""
    group_new_stories()
    # The window runs past `now` because the clock of another machine that crawls may be ahead of ours.
    return _ranked(entries_listed(now - period, now + DAY, now), rules, preferences)


def stories_of_last_day(
    now: datetime, rules: FilterRules = _NO_RULES, preferences: Preferences = _NO_PREFERENCES
) -> list[RankedStory]:
    return stories_listed(now, DAY, rules, preferences)


def _ranked(entries: Iterable[StoryItem], rules: FilterRules, preferences: Preferences) -> list[RankedStory]:
    # A word or a domain may have been blocked since the items were stored.
    wanted = (each for each in entries if not rules.blocks(each.title, each.summary, each.url))
    return rank_stories(wanted, source_titles(), preferences)
