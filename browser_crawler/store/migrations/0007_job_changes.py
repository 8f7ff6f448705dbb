"""What a job's list last showed, and why a sweep stopped. This file never changes."""

from typing import Any

from peewee import TextField

from browser_crawler.store.columns import JsonField


def up(migrator: Any, db: Any) -> None:
    migrator.migrate(
        migrator.add_column("job", "listed", JsonField(null=True)),
        migrator.add_column("job_sweep", "stopped", TextField(null=True)),
    )
