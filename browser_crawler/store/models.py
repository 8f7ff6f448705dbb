"""The tables of items, editions and crawls. A change here needs a new file in migrations/."""

from peewee import (
    BigAutoField,
    BigIntegerField,
    BlobField,
    BooleanField,
    CompositeKey,
    DoubleField,
    IntegerField,
    TextField,
)

from browser_crawler.store.columns import JsonField, MomentField
from browser_crawler.store.database import StoreModel
from browser_crawler.store.phrases import PhraseField


class Story(StoreModel):
    """One linked page, however many sources list it. A story whose items are all old has no row."""

    id = TextField(primary_key=True)
    first_seen = MomentField(index=True)
    # The local date, YYYY-MM-DD, of the one edition that carries it; null until that edition is made.
    edition = TextField(null=True, index=True)
    # What it reports: the id of the story that began that event. Null until it is grouped.
    event = TextField(null=True, index=True)


class StoredEdition(StoreModel):
    day = TextField(primary_key=True)
    made = MomentField()
    # The sources that were failing then, as the fields of FailedSource.
    failures = JsonField()
    # For the archive; null until the page is written.
    stories = IntegerField(null=True)
    headline = TextField(null=True)
    # Set last of all, so that the next run can tell a crash at any point after the claim.
    finished = BooleanField(default=False)

    class Meta:
        table_name = "edition"


class StoredItem(StoreModel):
    id = BigAutoField()
    source = TextField()
    native_id = TextField()
    story = TextField(index=True)
    # The hash of the item's present canonical link; the story keeps the hash of the first.
    link = TextField(index=True)
    title = TextField()
    url = TextField()
    summary = TextField(null=True)
    author = TextField(null=True)
    score = BigIntegerField(null=True)
    comments = BigIntegerField(null=True)
    published = MomentField(null=True)
    discussion = TextField(null=True)
    extra = JsonField(null=True)
    category = TextField()
    # The best place, from 1, that it has held in its source's list: the only ranking that some sources give.
    position = IntegerField(null=True)
    first_seen = MomentField(index=True)
    last_seen = MomentField()
    # Published long before it was first seen: kept and searchable, but in no edition, feed or push.
    old = BooleanField(default=False)

    class Meta:
        table_name = "item"
        indexes = ((("source", "native_id"), True),)


class Score(StoreModel):
    """An item's counts, written when it is first seen and whenever they change."""

    item = BigIntegerField()
    seen = MomentField(index=True)
    score = BigIntegerField(null=True)
    comments = BigIntegerField(null=True)

    class Meta:
        primary_key = CompositeKey("item", "seen")


class SourceState(StoreModel):
    """How a source's latest crawl ended."""

    name = TextField(primary_key=True)
    title = TextField()
    outcome = TextField()
    message = PhraseField()
    evidence = TextField(null=True)
    last_attempt = MomentField()
    last_success = MomentField(null=True)
    errors = IntegerField(default=0)  # Failed crawls in a row.
    drifts = IntegerField(null=True)  # Crawls that warned of drift since it was last healthy.
    phrases = JsonField(null=True)


class Run(StoreModel):
    """One crawl of one source."""

    id = BigAutoField()
    source = TextField()
    started = MomentField(index=True)
    seconds = DoubleField()
    machine = TextField()
    outcome = TextField()
    route = IntegerField(null=True)
    found = IntegerField()
    new = IntegerField()
    message = PhraseField()
    evidence = TextField(null=True)
    # Why a crawl that gave items still looks wrong: its count collapsed, or a field went empty.
    warning = PhraseField(null=True)
    shape = JsonField(null=True)  # Only in crawls from before there were baselines.
    # These three are as in `Result`.
    drift = PhraseField(null=True)
    step = TextField(null=True)
    failed_route = IntegerField(null=True)
    phrases = JsonField(null=True)

    class Meta:
        indexes = ((("source", "id"), False),)


class Baseline(StoreModel):
    """What a part of a source usually looks like, and how it differs now."""

    source = TextField()
    part = TextField()  # A search's words, or the name for detail pages; empty for a source's only list.
    route = IntegerField()
    shapes = JsonField()  # Of the latest healthy crawls.
    # While the part looks wrong: its shape, the reason, and what the user can do.
    odd = JsonField(null=True)
    reason = PhraseField(null=True)
    step = TextField(null=True)
    phrases = JsonField(null=True)

    class Meta:
        primary_key = CompositeKey("source", "part", "route")


class Cooldown(StoreModel):
    """A host or a route that is left alone until a time."""

    key = TextField(primary_key=True)
    until = MomentField()
    reason = PhraseField()
    phrases = JsonField(null=True)

    class Meta:
        table_name = "rest"


class NextRequest(StoreModel):
    """When the next request to a host may start, in epoch seconds."""

    host = TextField(primary_key=True)
    next_at = DoubleField()

    class Meta:
        table_name = "turn"


class CachedReply(StoreModel):
    """Something fetched earlier: a list to read again when its site answers 304, a robots.txt, an item's details."""

    key = TextField(primary_key=True)
    etag = TextField(null=True)
    modified = TextField(null=True)
    content_type = TextField()
    body = BlobField()
    fetched = MomentField()
