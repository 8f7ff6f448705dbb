import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def project_name(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_packages():
    for file in (ROOT / "browser_crawler").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {project_name(requirement) for group in groups for requirement in group}
    imported = set(imported_packages()) - sys.stdlib_module_names - {"browser_crawler"}
    assert {"playwright", "psycopg"} <= imported
    providers = packages_distributions()
    assert {name for name in imported if declared.isdisjoint(map(project_name, providers.get(name, [name])))} == set()
