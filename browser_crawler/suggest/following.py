"""Adds a company, or a page of job postings, to its board in bc.toml, and keeps the file's comments."""

from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from browser_crawler.config.workspace import Workspace
from browser_crawler.files import read_text, write_atomic
from browser_crawler.sources.catalog import enabled_names
from browser_crawler.sources.companies import company_of
from browser_crawler.suggest.careers import CareersPage
from browser_crawler.suggest.saving import rewrite
from browser_crawler.suggest.writing import enabled_text
from browser_crawler.tomlfile import parse_toml


def is_followed(workspace: Workspace, page: CareersPage) -> bool:
    return _is_listed(page) and page.board.name in enabled_names(workspace)


def follow(workspace: Workspace, page: CareersPage, proxy: str | None) -> None:
    path, name = workspace.settings_file, page.board.name
    before = read_text(path) if path.exists() else ""
    document: Any = tomlkit.parse(before)
    key, listed = ("companies", page.board.companies) if page.company else ("addresses", page.board.addresses)
    table = _table_of(document, name)
    added = [] if _is_listed(page) else [page.entry]
    if isinstance(table.get(key), list):
        table[key].extend(added)
    else:
        table[key] = [*listed, *added]
    if proxy:
        table["proxy"] = proxy
    if "sources" not in document and not page.company and name not in enabled_names(workspace):
        document["sources"] = enabled_names(workspace)  # Only `companies` enables a board by itself.
    after = enabled_text(document.as_string(), name)
    parse_toml(after, path)
    if path.exists():
        rewrite(path, before, after)
    else:
        write_atomic(path, after)


def _is_listed(page: CareersPage) -> bool:
    if page.company is None:
        return page.entry in page.board.addresses
    known = (company_of(page.board, entry) for entry in page.board.companies)
    return any(each and each.key == page.company.key for each in known)


def _table_of(document: Any, name: str) -> Any:
    """Return the board's table, which is made if it is missing."""
    if "source" not in document:
        document["source"] = tomlkit.table(is_super_table=True)
    tables = document["source"]
    written = next((key for key in tables if key.lower() == name), name)
    if written not in tables:
        tables[written] = tomlkit.inline_table() if isinstance(tables, InlineTable) else tomlkit.table()
    return document["source"][written]
