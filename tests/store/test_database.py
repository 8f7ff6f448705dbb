import importlib
import pkgutil
import sqlite3
import subprocess
from contextlib import closing

from browser_crawler import store
from browser_crawler.store.database import StoreModel, db
from tests.command import bc, bc_command


def test_the_migrations_make_the_tables_that_the_models_describe(database):
    for module in pkgutil.iter_modules(store.__path__):
        importlib.import_module(f"{store.__name__}.{module.name}")
    kinds = [
        *StoreModel.__subclasses__(),
        *(model for base in StoreModel.__subclasses__() for model in base.__subclasses__()),
    ]
    for model in (kind for kind in kinds if not kind.__subclasses__()):
        table = model._meta.table_name
        assert {(column.name, column.null) for column in db.get_columns(table) if not column.primary_key} == {
            (field.column_name, field.null)
            for field in model._meta.sorted_fields
            if field.name not in [key.name for key in model._meta.get_primary_keys()]
        }
        wanted = {tuple(field.column_name for field in index._expressions) for index in model._meta.fields_to_index()}
        assert wanted <= {tuple(index.columns) for index in db.get_indexes(table)}


def test_several_processes_may_be_the_first(workspace):
    starts = [subprocess.Popen(bc_command(workspace, "export"), stderr=subprocess.PIPE) for _ in range(4)]
    assert [(process.communicate()[1], process.returncode) for process in starts] == [(b"", 0)] * 4


def test_a_newer_or_damaged_database_is_refused_and_left_alone(workspace):
    bc(workspace, "export")
    path = workspace.data / "bc.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO schema_migration (name, applied) VALUES ('9999_future', '2030-01-01')")
    assert "newer" in bc(workspace, "export").stderr
    path.write_bytes(b"not a database" * 100)
    assert "cannot be opened" in bc(workspace, "export").stderr
    assert path.read_bytes() == b"not a database" * 100
