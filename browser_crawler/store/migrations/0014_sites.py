"""The frontier of whole sites. The models are frozen copies: this file never changes."""

from typing import Any

from peewee import BigIntegerField, BlobField, BooleanField, CompositeKey, IntegerField, Model, TextField

from browser_crawler.store.columns import JsonField


def up(migrator: Any, db: Any) -> None:
    class Base(Model):
        class Meta:
            legacy_table_names = False

    class SiteCrawl(Base):
        source = TextField()
        route = IntegerField()
        number = IntegerField(default=0)
        read = IntegerField(default=0)
        fingerprint = TextField(default="")
        folders = JsonField(default=list)
        is_finished = BooleanField(default=True)
        found = IntegerField(default=0)

        class Meta:
            primary_key = CompositeKey("source", "route")

    class SitePage(Base):
        source = TextField()
        route = IntegerField()
        key = TextField()
        state = TextField()
        crawl = IntegerField()
        position = BigIntegerField()
        url = TextField()
        depth = IntegerField()
        is_sitemap = BooleanField()
        is_baseline = BooleanField()
        address = TextField(null=True)
        etag = TextField(null=True)
        modified = TextField(null=True)
        records = IntegerField(null=True)
        links = BlobField(null=True)

        class Meta:
            primary_key = CompositeKey("source", "route", "key")
            indexes = ((("source", "route", "state", "is_sitemap", "depth", "position"), False),)

    with db.bind_ctx([SiteCrawl, SitePage]):
        db.create_tables([SiteCrawl, SitePage])
