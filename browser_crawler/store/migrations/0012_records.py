"""The records of data sources, and their changes. The models are frozen copies: this file never changes."""

from typing import Any

from peewee import BigAutoField, BooleanField, IntegerField, Model, TextField

from browser_crawler.store.columns import JsonField, MomentField


def up(migrator: Any, db: Any) -> None:
    class Base(Model):
        class Meta:
            legacy_table_names = False

    class Record(Base):
        id = BigAutoField()
        source = TextField()
        key = TextField()
        fields = JsonField()
        watch = JsonField()
        scope = TextField()
        page = TextField()
        read = IntegerField()
        first_seen = MomentField()
        last_seen = MomentField()
        removed = MomentField(null=True)

        class Meta:
            indexes = ((("source", "key"), True), (("source", "page"), False), (("source", "id"), False))

    class RecordChange(Base):
        id = BigAutoField()
        source = TextField()
        key = TextField()
        change = TextField()
        field = TextField(null=True)
        old = JsonField(null=True)
        new = JsonField(null=True)
        seen = MomentField()
        label = TextField()
        link = TextField(null=True)
        queued = BooleanField()

        class Meta:
            indexes = ((("source", "id"), False), (("source", "queued"), False))

    class RecordSet(Base):
        source = TextField(primary_key=True)
        read = IntegerField()
        scopes = JsonField()
        day_first = JsonField()
        columns = JsonField()

    tables = [Record, RecordChange, RecordSet]
    with db.bind_ctx(tables):
        db.create_tables(tables)
