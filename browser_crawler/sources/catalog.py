"""Which sources a workspace has: the built-in ones, and the user's files, which replace them by name."""

import json
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError, suggest
from browser_crawler.files import read_text
from browser_crawler.pipeline.classify import check_category
from browser_crawler.sources.format import Source
from browser_crawler.sources.script import script_keys
from browser_crawler.tomlfile import check, parse_toml

BUILTIN = Path(__file__).with_name("builtin")
ON_BY_DEFAULT = ("github", "hackernews", "reddit", "v2ex", "juejin", "zhihu", "producthunt")
# A name becomes part of file names.
NAME = re.compile(r"\w[\w-]{0,63}")

SourceRef = str | Mapping[str, Any]  # A source's name, or what its file would hold.


def source_files(workspace: Workspace) -> dict[str, Path]:
    return _files_in(BUILTIN) | _files_in(workspace.sources)


def enabled_names(workspace: Workspace) -> list[str]:
    """Returns the enabled sources' names.

    Those whose file is gone are included, so that a scheduled run can report them.
    """
    named = workspace.settings.sources
    followed = (name for name, keys in workspace.settings.source.items() if keys.get("companies"))
    names = (*ON_BY_DEFAULT, *_files_in(workspace.sources), *followed) if named is None else named
    return list(dict.fromkeys(name.lower() for name in names))


def checked_source_files(workspace: Workspace) -> dict[str, Path]:
    """Finds the sources' files. Raises UsageError if bc.toml names a source that has no file."""
    settings, files = workspace.settings, source_files(workspace)
    pushed = [(f"push.{name}.sources", destination.sources) for name, destination in settings.push.items()]
    for key, names in (("sources", settings.sources or ()), ("source", settings.source), *pushed):
        for name in names:
            if name.lower() not in files:
                raise UsageError(f"{workspace.settings_file}: {key}: no source {name!r}. {suggest(name, files)}")
    return files


def news_names(workspace: Workspace) -> list[str]:
    """Returns the enabled sources of news. One whose file can't be read counts as news."""
    files = source_files(workspace)
    return [name for name in enabled_names(workspace) if name not in files or _kind_of(files[name]) == "news"]


def load_boards(workspace: Workspace, names: Sequence[str] = ()) -> list[Source]:
    """Loads the job boards named, or else the enabled ones."""
    files = checked_source_files(workspace)
    wanted = names or [name for name in enabled_names(workspace) if _is_board(files[name], strict=True)]
    if not wanted:
        raise UsageError(
            f"No job board is enabled. Name one, such as liepin, or add it to `sources` in {workspace.settings_file}."
        )
    boards = load_sources(workspace, wanted)
    for board in boards:
        if board.kind != "jobs":
            raise UsageError(f'{board.name} is not a job board: its file has no kind = "jobs".')
    return boards


def load_sources(workspace: Workspace, names: Sequence[str] = ()) -> list[Source]:
    """Loads the sources named, or else the enabled ones."""
    files = checked_source_files(workspace)
    wanted = dict.fromkeys(name.lower() for name in names) or enabled_names(workspace)
    return [load_source(workspace, name, files) for name in wanted]


def load_source(workspace: Workspace, name: str, files: dict[str, Path] | None = None) -> Source:
    files = files or source_files(workspace)
    if name.lower() not in files:
        raise UsageError(f"There is no source {name!r} in {workspace.sources} or built in. {suggest(name, files)}")
    name = name.lower()
    laid_over = next((keys for key, keys in workspace.settings.source.items() if key.lower() == name), {})
    source = parse_source(read_text(files[name]), files[name], laid_over)
    if source.category:
        check_category(source.category, workspace.rules_file, f"{name}: category")
    destinations = [each.lower() for each in workspace.settings.push]
    for each in source.changes.to:
        if each.lower() not in destinations:
            hint = suggest(each, destinations) or f"Add a [push.{each}] table with its url to bc.toml."
            raise UsageError(f"{source.path}: changes.to: there is no destination {each!r}. {hint}")
    return source


def source_of(workspace: Workspace, source: SourceRef, *, needs_routes: bool = True) -> Source:
    """Loads the source with this name, or checks one that a program gives as a dict."""
    if isinstance(source, str):
        return load_sources(workspace, [source])[0]
    if not isinstance(source, Mapping):
        kind = type(source).__name__
        raise UsageError(f'Give the name of one source, such as "hackernews", or a dict, not a {kind}.')
    for key in source.keys() & {"path", "script", "step_functions"}:
        raise UsageError(f"The source: {key}: unknown key.")
    name = source.get("name", "unnamed")
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise UsageError("The source: name: may have only letters, digits, - and _.")
    table = {"title": name, **source, "name": name.lower(), "path": workspace.sources / f"{name.lower()}.toml"}
    if needs_routes or table.get("routes"):
        checked = check(Source, table, "The source")
    else:
        stand_in = {"url": "https://example.invalid/", "format": "feed"}
        checked = check(Source, table | {"routes": stand_in}, "The source").model_copy(update={"routes": ()})
    if "name" in source:
        return checked
    # The same addresses give the same name, so that a later call finds the items and the login of this one.
    place = [checked.kind, checked.login.url, [route.url for route in checked.routes], checked.vars]
    name = f"source-{sha256(json.dumps(place, sort_keys=True).encode()).hexdigest()[:10]}"
    named = {"name": name, "title": source.get("title", name), "path": checked.path.with_stem(name)}
    return checked.model_copy(update=named)


def parse_source(text: str, path: Path, laid_over: dict[str, Any] | None = None) -> Source:
    """Reads and checks a source's file.

    `laid_over` is the source's table in bc.toml, where a variable may be set as if it were a key.
    """
    name = path.stem.lower()
    if not NAME.fullmatch(name):
        raise UsageError(f"{path}: a source's name may have only letters, digits, - and _. Rename the file.")
    table = parse_toml(text, path)
    for key in ("name", "path", "script", "step_functions", "var_lists"):
        if key in table:
            raise UsageError(f"{path}: {key}: unknown key. A source is named by its file; `title` is what is shown.")
    table = {"title": path.stem, **table, "name": name, "path": path, **script_keys(path.with_suffix(".py"))}
    source = check(Source, table, path)
    if not laid_over:
        return source
    own = set(source.vars)
    # A site may number its own categories, as Juejin does. A name then means one of the digest's.
    if source.vars.get("category", "").isdigit() and re.search(r"[^\W\d]", str(laid_over.get("category"))):
        own.remove("category")
    keys = {key: value for key, value in laid_over.items() if key not in own}
    more_vars = keys.pop("vars", {})
    variables = {**source.vars, **source.var_lists}
    variables |= {key: value for key, value in laid_over.items() if key in own}
    variables = variables | more_vars if isinstance(more_vars, dict) else more_vars
    if isinstance(keys.get("city_codes"), dict):
        keys["city_codes"] = source.city_codes | keys["city_codes"]
    return check(Source, table | keys | {"vars": variables}, f"bc.toml: [source.{name}]")


def _is_board(path: Path, *, strict: bool = False) -> bool:
    # A mistyped kind counts, so that loading the file says what is wrong with it.
    return _kind_of(path, strict=strict) not in ("news", "data")


def _kind_of(path: Path, *, strict: bool = False) -> str:
    try:
        return str(parse_toml(read_text(path), path).get("kind", "news")).strip().lower()
    except UsageError:
        if strict:
            raise
        return "news"


def _files_in(folder: Path) -> dict[str, Path]:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return {file.stem.lower(): file for file in files if file.suffix.lower() == ".toml" and file.name[0] != "."}
