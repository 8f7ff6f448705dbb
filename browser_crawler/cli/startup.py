"""Process-wide settings that suit the `bc` command. A program that imports the library gets none of them."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _DriverFilter:
    """An import hook that hides the PostgreSQL drivers from peewee while it loads.

    peewee imports every driver that is installed, which each command on SQLite would wait for. Our own PostgreSQL
    class imports psycopg itself.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        peewee = sys.modules.get("peewee")
        if name in ("psycopg", "psycopg2") and peewee and not hasattr(peewee, "Model"):
            raise ModuleNotFoundError(name=name)


def configure_process() -> None:
    """Tune imports, the garbage collector and the standard streams."""
    sys.meta_path.insert(0, _DriverFilter())
    # At the default of 700 the collector takes a tenth of a crawl, going over modules and parsed pages again and again.
    gc.set_threshold(20_000, 10, 10)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # An emoji on a GBK console.


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector. It would go over a digest's many objects again and again, and find next to none."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
