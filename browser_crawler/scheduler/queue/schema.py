"""Creating and upgrading Procrastinate's tables. It ships the SQL, and keeps no record of what has been applied."""

from pathlib import Path

import psycopg
from procrastinate.schema import SchemaManager

from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.store.database import db, writing
from browser_crawler.store.outages import retry_transaction

MIGRATIONS = Path(SchemaManager.get_migrations_path())


def prepare_queue(migrations: Path = MIGRATIONS) -> None:
    """Create or upgrade the queue's tables. Several processes may do it at once."""
    shipped = {file.name: file for file in migrations.glob("*.sql")}
    try:
        while _applied() != shipped.keys():
            retry_transaction(_apply_next, shipped)
    except psycopg.Error as error:
        raise CrawlerError(
            f"The queue's tables cannot be set up in {db.database}: {db.server.cause(error)}. "
            "Use a database of its own, owned by the user in the URL."
        ) from None


def _apply_next(shipped: dict[str, Path]) -> None:
    """Apply one migration in a transaction of its own: it may add an enum value, which that transaction can't use."""
    with writing():
        applied = _applied()
        if applied - shipped.keys():
            raise UsageError(f"The queue in {db.database} was set up by a newer Procrastinate. Upgrade to use it.")
        names = sorted(shipped.keys() - applied)
        if not applied:
            db.execute_named(f"{SchemaManager.get_schema()}; CREATE TABLE queue_migration (name text PRIMARY KEY)")
        elif names := names[:1]:
            db.execute_named(shipped[names[0]].read_text("utf-8"))
        db.execute_sql("INSERT INTO queue_migration SELECT unnest(%s::text[])", [names])


def _applied() -> set[str]:
    if not db.table_exists("queue_migration"):
        return set()
    return {name for (name,) in db.execute_sql("SELECT name FROM queue_migration")}
