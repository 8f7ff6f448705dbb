"""The event of each story. This file never changes."""

from typing import Any


def up(migrator: Any, db: Any) -> None:
    db.execute_sql("ALTER TABLE story ADD COLUMN event TEXT")
    db.execute_sql("CREATE INDEX story_event ON story (event)")
