"""Every TOML example in the manual is loaded as the file that it stands for.

An example may name its file in a comment on its first line: `# bc.toml`, `# rules.toml` or `# sources/NAME.toml`.
Otherwise its first key decides. An example that is only a part of a source is completed with a minimal route.
"""

import re
import tomllib

import pytest
import tomlkit

from browser_crawler.config.settings import Settings
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.pipeline.classify import CATEGORIES, load_classifier
from browser_crawler.sources.catalog import load_source, source_files
from tests.docs.pages import PAGES, code_blocks, name_of

EXAMPLES = {f"{name_of(page)}:{line}": code for page in PAGES for line, code in code_blocks(page, "toml")}
ROUTE = {"url": "https://example.com/", "items": ".item", "fields": {"title": "a", "url": "a@href"}}


def file_of(example):
    if named := re.match(r"\s*# (bc\.toml|rules\.toml|sources/)", example):
        return named[1]
    first_key = next(iter(tomllib.loads(example)))
    if first_key in Settings.model_fields:
        return "bc.toml"
    return "rules.toml" if first_key in ("off", *CATEGORIES) else "sources/"


def write_source(workspace, name, example=""):
    table = tomllib.loads(example)
    route = table.get("routes", {})
    if isinstance(route, dict):  # No [[routes]], though perhaps a [routes.fields].
        fields = ROUTE["fields"] | route.get("fields", {})
        example = tomlkit.dumps(table | {"routes": [ROUTE | route | {"fields": fields}]})
    workspace.sources.mkdir(exist_ok=True)
    (workspace.sources / f"{name}.toml").write_text(example, encoding="utf-8")


def load(example, workspace):
    match file_of(example):
        case "bc.toml":
            workspace.settings_file.write_text(example, encoding="utf-8")
            for name in (*(workspace.settings.sources or ()), *workspace.settings.source):
                if name not in source_files(workspace):  # It stands for a source of the reader's own.
                    write_source(workspace, name)
                load_source(workspace, name)
        case "rules.toml":
            workspace.rules_file.write_text(example, encoding="utf-8")
            load_classifier(workspace.rules_file)
        case _:
            write_source(workspace, "example", example)
            load_source(workspace, "example")


@pytest.mark.parametrize("place", EXAMPLES)
def test_an_example_loads(place, tmp_path):
    load(EXAMPLES[place], Workspace(tmp_path))


def test_examples_of_every_file_are_found():
    assert {file_of(example) for example in EXAMPLES.values()} >= {"bc.toml", "rules.toml", "sources/"}


@pytest.mark.parametrize(
    ("example", "key"),
    [
        ("[digest]\ntops = 3", "tops"),
        ('[source.v2ex]\ntabs = "tech"', "tabs"),
        ("# bc.toml\nlimit = 3", "limit"),
        ('[hardware]\nstrongest = ["x"]', "strongest"),
        ('[routes.fields]\nid = { selects = "a" }', "selects"),
        ('[login]\nchecks = "a"', "checks"),
    ],
)
def test_a_wrong_example_is_noticed(example, key, tmp_path):
    with pytest.raises(UsageError, match=f"{key}: unknown key"):
        load(example, Workspace(tmp_path))
