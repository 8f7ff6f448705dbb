"""The tables of job boards. A change here needs a new file in migrations/."""

from peewee import BigAutoField, BigIntegerField, BooleanField, CompositeKey, DoubleField, IntegerField, TextField

from browser_crawler.store.columns import JsonField, MomentField
from browser_crawler.store.database import StoreModel
from browser_crawler.store.phrases import PhraseField


class Company(StoreModel):
    file_name = TextField(primary_key=True)
    source = TextField()
    native_id = TextField(null=True, index=True)
    # The hash of its name; null for a masked one, which says nothing of who it is.
    name_key = TextField(null=True, index=True)
    fields = JsonField()


class StoredJob(StoreModel):
    id = BigAutoField()
    file_name = TextField(unique=True)
    source = TextField()
    link = TextField(index=True)  # The hash of its canonical link.
    likeness = TextField(index=True)  # The hash of company, title and city: all that a back end tells jobs apart by.
    company = TextField(null=True)  # Its company's file name.
    fields = JsonField()
    keywords = JsonField()  # Of the searches that listed it.
    # Copies of what is in `fields`, to filter by.
    title = TextField()
    company_name = TextField(null=True)
    city = TextField(null=True)
    description = TextField(null=True)
    status = TextField()
    monthly_top = DoubleField(null=True)
    first_seen = MomentField(index=True)
    last_seen = MomentField()
    done = MomentField(null=True)  # When it was last read whole; null while its own page is still to be read.
    closed = MomentField(null=True)
    listed = JsonField(null=True)  # Its row in the list, when it was last read. Null if an earlier release read it.
    list_key = TextField(null=True)  # The complete list that showed it last, such as one company's.

    class Meta:
        table_name = "job"


class JobRecord(StoreModel):
    """The outbox: a company, a job or a report of expiry, on its way to the back end."""

    file_name = TextField(primary_key=True)
    source = TextField()
    channel = BigIntegerField()
    kind = TextField()
    after = TextField(null=True, index=True)  # The record that must arrive first.
    content = JsonField()
    # Epoch seconds that rise with each change of `content`. Its files in the archive are dated so.
    stamp = BigIntegerField()
    state = TextField(index=True)
    tries = IntegerField(default=0)
    offered = MomentField(null=True)  # Since when there has been a back end to take it.
    tried = MomentField(null=True)
    next_try = MomentField(null=True)
    settled = MomentField(null=True)
    reason = TextField(null=True)
    reply = TextField(null=True)
    remote_id = TextField(null=True)  # The back end's own id for it, if it gave one.


class JobSearch(StoreModel):
    """How far one search of a board has come."""

    source = TextField()
    key = TextField()
    search = JsonField()
    state = TextField()
    route = IntegerField()
    place = JsonField()
    since = MomentField(null=True)
    updated = MomentField()

    class Meta:
        primary_key = CompositeKey("source", "key")


class JobSweep(StoreModel):
    """How far a sweep has come: the id of the last job that it dealt with."""

    source = TextField()
    suffix = TextField()
    remote = BooleanField()  # Whether the ids are the back end's.
    last_id = TextField()
    finished = BooleanField()
    stopped = PhraseField(null=True)  # Why the last sweep had to stop.
    phrases = JsonField(null=True)
    updated = MomentField()

    class Meta:
        primary_key = CompositeKey("source", "suffix", "remote")


class JobClosure(StoreModel):
    """A job that a sweep found closed."""

    source = TextField()
    suffix = TextField()
    job = TextField()  # The back end's id, or else our file name.
    url = TextField()
    closed = MomentField()

    class Meta:
        primary_key = CompositeKey("source", "suffix", "job")
