"""Procrastinate's way to the database: our own connection.

Its own connectors end a worker when the server restarts, and need an event loop that on Windows can't run a browser.
"""

from contextlib import suppress
from typing import Any

from procrastinate.connector import BaseAsyncConnector, BaseConnector
from psycopg.errors import RaiseException
from psycopg.types.json import Jsonb

from browser_crawler.store.database import db, run_in_db_thread


class Connector(BaseAsyncConnector):
    """Runs Procrastinate's queries on our connection."""

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query_all(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return db.execute_named(query, {name: _adapted(value) for name, value in arguments.items()})  # type: ignore[no-any-return]

    def execute_query_one(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    def execute_query(self, query: str, **arguments: Any) -> None:
        with suppress(RaiseException):  # Finishing a task that has been taken over, and finished, meanwhile.
            self.execute_query_all(query, **arguments)

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return await run_in_db_thread(self.execute_query_all, query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return await run_in_db_thread(self.execute_query_one, query, **arguments)

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        await run_in_db_thread(self.execute_query, query, **arguments)


def _adapted(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_adapted, value))
    return Jsonb(value) if isinstance(value, dict) else value
