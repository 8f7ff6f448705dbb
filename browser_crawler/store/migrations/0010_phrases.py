"""Keeps messages as phrases too, beside their English text. This file never changes."""

from typing import Any


def up(migrator: Any, db: Any) -> None:
    for table in ("run", "source_state", "baseline", "rest", "job_sweep"):
        db.execute_sql(f"ALTER TABLE {table} ADD COLUMN phrases TEXT")
