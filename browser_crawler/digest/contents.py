"""Chooses what a digest holds and in what order, whichever format it is written in."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from browser_crawler.config.digest import DigestSettings
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.ranking import RankedStory, top_stories
from browser_crawler.digest.stories import DAY, stories_of_editions, stories_of_last_day
from browser_crawler.pipeline.categories import CATEGORIES
from browser_crawler.store.stories import Edition, FailedSource, failed_sources


@dataclass(frozen=True)
class Section:
    category: str
    shown: list[RankedStory]
    folded: list[RankedStory]


@dataclass(frozen=True)
class Digest:
    """Holds one digest's stories, best first. Each is in `top` or in one section, never both."""

    settings: DigestSettings
    day: date
    is_edition: bool
    since: datetime
    until: datetime
    stories: Sequence[RankedStory]
    failures: tuple[FailedSource, ...]

    @cached_property
    def top(self) -> list[RankedStory]:
        return top_stories(self.stories, self.settings.top)

    @property
    def headline(self) -> str | None:
        return next((story.title for story in self.top or self.stories), None)

    @cached_property
    def categories(self) -> dict[str, list[RankedStory]]:
        """Groups the stories by category, in the same order every day so that readers know where to look."""
        found = defaultdict(list)
        for story in self.stories:
            found[story.category].append(story)
        known = [name for name in CATEGORIES if name != "general"]
        order = [*known, *sorted(found.keys() - set(CATEGORIES)), "general"]
        return {name: found[name] for name in order if name in found}

    @cached_property
    def sources(self) -> dict[str, str]:
        """Maps each source's name to its title."""
        return dict(sorted({(at.source, at.source_title) for story in self.stories for at in story.listings}))

    @cached_property
    def sections(self) -> list[Section]:
        sections = []
        for category, stories in self.categories.items():
            if rest := _without(stories, self.top):
                shown = top_stories(rest, self.settings.per_category)
                sections.append(Section(category, shown, _without(rest, shown)))
        return sections


def _without(stories: Sequence[RankedStory], taken: Sequence[RankedStory]) -> list[RankedStory]:
    ids = {story.id for story in taken}
    return [story for story in stories if story.id not in ids]


def latest_digest(workspace: Workspace, now: datetime, sources: Collection[str] | None = None) -> Digest:
    """Makes the digest of the last 24 hours."""
    day, stories = now.astimezone(workspace.settings.zone).date(), stories_of_last_day(now, workspace.settings.filter)
    return Digest(workspace.settings.digest, day, False, now - DAY, now, stories, failed_sources(sources))


def edition_digest(workspace: Workspace, edition: Edition) -> Digest:
    stories = stories_of_editions([edition.day], workspace.settings.filter)
    since = min([edition.made, *(story.first_seen for story in stories)])
    return Digest(workspace.settings.digest, edition.day, True, since, edition.made, stories, edition.failures)
