"""Baselines, and more facts about each crawl. The models are frozen copies: this file never changes."""

from collections import defaultdict, deque
from typing import Any

from peewee import CompositeKey, IntegerField, Model, TextField

from browser_crawler.store.columns import JsonField


def up(migrator: Any, db: Any) -> None:
    class Baseline(Model):
        source = TextField()
        part = TextField()
        route = IntegerField()
        shapes = JsonField()
        odd = JsonField(null=True)
        reason = TextField(null=True)
        step = TextField(null=True)

        class Meta:
            primary_key = CompositeKey("source", "part", "route")

    db.execute_sql("ALTER TABLE source_state ADD COLUMN drifts INTEGER")
    for column in ("drift TEXT", "step TEXT", "failed_route INTEGER"):
        db.execute_sql(f"ALTER TABLE run ADD COLUMN {column}")
    sound = "shape IS NOT NULL AND route IS NOT NULL AND warning IS NULL"
    latest: dict[tuple[str, int], deque[str]] = defaultdict(lambda: deque(maxlen=9))
    for source, route, shape in db.execute_sql(f"SELECT source, route, shape FROM run WHERE {sound} ORDER BY id"):
        latest[source, route].append(shape)
    with db.bind_ctx([Baseline]):
        db.create_tables([Baseline])
        for (source, route), shapes in latest.items():
            values = [JsonField().python_value(shape) for shape in shapes]
            Baseline.insert(source=source, part="", route=route, shapes=values).execute()
