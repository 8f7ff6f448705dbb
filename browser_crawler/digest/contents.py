"""Chooses what a digest holds and in what order, whichever format it is written in."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from math import ceil

from browser_crawler.config.digest import DigestSettings
from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.preferences import preferences_of
from browser_crawler.digest.ranking import RankedStory, top_stories
from browser_crawler.digest.stories import DAY, stories_and_follow_ups, stories_listed, stories_of_last_day
from browser_crawler.digest.trends import RisingTerm, rising_terms
from browser_crawler.pipeline.categories import CATEGORIES
from browser_crawler.store.stories import Edition, FailedSource, failed_sources, titles_first_seen

WEEK = timedelta(days=7)
PERIODS_COMPARED = 4
_LEAST_TOP_OF_PERIOD = 10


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
    follow_ups: Sequence[RankedStory] = ()  # An edition's new reports of the events in earlier ones.
    terms: Sequence[RisingTerm] | None = None  # Only in the digest of a period.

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

    def examples(self, term: RisingTerm) -> list[RankedStory]:
        """Returns the best few stories that have a rising term."""
        return [story for story in self.stories if story.id in term.events][:3]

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
    settings = workspace.settings
    day, stories = (
        now.astimezone(settings.zone).date(),
        stories_of_last_day(now, settings.filter, preferences_of(workspace)),
    )
    return Digest(settings.digest, day, False, now - DAY, now, stories, failed_sources(sources))


def period_digest(workspace: Workspace, now: datetime, period: timedelta = WEEK) -> Digest:
    """Makes the digest of a period up to now, with the terms that rose against the periods before."""
    settings, since = workspace.settings, now - period
    stories = stories_listed(now, period, settings.filter, preferences_of(workspace))
    earlier = [
        (event, seen, title)
        for event, seen, title, summary, url in titles_first_seen(since - period * PERIODS_COMPARED, since)
        if not settings.filter.blocks(title, summary, url)
    ]
    periods = max(1, (since - min((seen for _, seen, _ in earlier), default=since)) / period)
    titles = [(story.id, at.title) for story in stories if not story.is_offer for at in story.listings]
    terms = rising_terms(titles, [(event, title) for event, _, title in earlier], ceil(periods))
    top = settings.digest.top and max(settings.digest.top, _LEAST_TOP_OF_PERIOD)
    day = now.astimezone(settings.zone).date()
    return Digest(settings.digest.model_copy(update={"top": top}), day, False, since, now, stories, (), terms=terms)


def edition_digest(workspace: Workspace, edition: Edition) -> Digest:
    settings = workspace.settings
    stories, follow_ups = stories_and_follow_ups([edition.day], settings.filter, preferences_of(workspace))
    since = min([edition.made, *(story.first_seen for story in stories)])
    return Digest(settings.digest, edition.day, True, since, edition.made, stories, edition.failures, follow_ups)
