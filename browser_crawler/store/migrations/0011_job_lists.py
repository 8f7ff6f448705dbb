"""Which of its board's complete lists a job is on. This file never changes."""

from typing import Any

from peewee import TextField


def up(migrator: Any, db: Any) -> None:
    migrator.migrate(migrator.add_column("job", "list_key", TextField(null=True)))
