"""Items that are no news, and finding items by title. This file never changes."""

from typing import Any


def up(migrator: Any, db: Any) -> None:
    db.execute_sql('ALTER TABLE item ADD COLUMN "old" BOOLEAN NOT NULL DEFAULT FALSE')
    # Only the title's start: PostgreSQL cannot index a long text.
    db.execute_sql("CREATE INDEX item_source_title ON item (source, substr(title, 1, 100))")
