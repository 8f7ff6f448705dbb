"""A PostgreSQL server's address, and connecting to it. Its password is in no message."""

from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from browser_crawler.errors import UsageError
from browser_crawler.redaction import Redactor
from browser_crawler.store.outages import DatabaseAway

Connection = psycopg.Connection[Any]

_OLDEST_VERSION = 14
# Either end notices within 30 s that the other's machine has gone. The URL may say otherwise for ours.
_OUR_END = {
    "application_name": "browser-crawler",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_THEIR_END = """
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 25000; SET idle_in_transaction_session_timeout = '30s';
    SET default_transaction_isolation = 'read committed'"""


class PostgresServer:
    def __init__(self, url: str) -> None:
        self._given = _parse(url)
        self._redact = Redactor([self._given.get("password", "")])
        place = ":".join(self._given[part] for part in ("host", "port") if part in self._given)
        self.label = f"{place or 'localhost'}/{self._given.get('dbname', '')}"

    def connect(self) -> Connection:
        """Tries once to connect. Raises DatabaseAway."""
        options: dict[str, Any] = {**_OUR_END, **self._given, "client_encoding": "utf8"}
        try:
            connection = psycopg.connect(**options, autocommit=True)
            connection.execute(_THEIR_END)
        except psycopg.Error as error:
            raise self.away(error) from None
        if fault := _unfitness(connection):
            connection.close()
            raise UsageError(f"The database {self.label} {fault}")
        return connection

    def away(self, error: Exception) -> DatabaseAway:
        return DatabaseAway(
            f"The database {self.label} cannot be reached: {self.cause(error)}. "
            "Check that its server is running, and `database` in bc.toml or BC_DATABASE."
        )

    def cause(self, error: Exception) -> str:
        line = str(error).strip().partition("\n")[0].rpartition("failed: ")[2]
        return self._redact(" ".join(line.removeprefix("FATAL:").split()).rstrip("."))


def _parse(url: str) -> dict[str, str]:
    rest = url.partition("://")[2]
    # libpq would take a part of such a password for the host, and quote it in its errors, as it does a bad URL.
    if not set(rest.rpartition("@")[0]) & set("@/"):
        try:
            given = {key: str(value) for key, value in conninfo_to_dict(f"postgresql://{rest}").items()}
        except (psycopg.Error, UnicodeError):
            pass
        else:
            if all(port.isdigit() for port in given.get("port", "").split(",") if port):
                return given
    raise UsageError(
        "The database's URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:5432/NAME; "
        "in the password, write @ as %40, / as %2F, % as %25 and a space as %20."
    )


def _unfitness(connection: Connection) -> str | None:
    version, encoding = connection.info.server_version // 10_000, connection.info.parameter_status("server_encoding")
    if version < _OLDEST_VERSION:
        return f"is on PostgreSQL {version}. Use {_OLDEST_VERSION} or later."
    if encoding != "UTF8":
        return f"has the encoding {encoding}. Make one in UTF-8: createdb --encoding=UTF8 --template=template0 NAME"
    return None
