"""Noticing that the user has saved a source's file, and finding in it the route that is on show."""

from contextlib import suppress
from pathlib import Path

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.sources.catalog import load_source, source_files
from browser_crawler.sources.format import PageSpec, RequestSpec, Route, Source

_OF_THE_LOAD = (*RequestSpec.model_fields, "via", "token", "scroll", "click", "steps", "frame")


class SourceWatcher:
    """Notices changes to a source's file. It compares contents, because editors often replace the file."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace, self._name = workspace, name
        self._taken = self._last = self._contents()

    def saved(self) -> bool:
        """Returns True once for each change.

        The change must last from one call to the next, since a file may be half written.
        """
        before, self._last = self._last, self._contents()
        if self._last != before or self._last == self._taken:
            return False
        self._taken = self._last
        return True

    def load(self) -> Source:
        """Loads the source as it was last saved. Raises UsageError."""
        return load_source(Workspace(self._workspace.home), self._name)

    def _contents(self) -> dict[Path, bytes]:
        file = source_files(self._workspace).get(self._name)
        contents = {}
        for path in (self._workspace.settings_file, *((file, file.with_suffix(".py")) if file else ())):
            with suppress(OSError):
                contents[path] = path.read_bytes()
        return contents


def route_number(source: Source, page_spec: PageSpec) -> int | None:
    return next(
        (n for n, route in enumerate(source.routes, 1) if page_spec is route or page_spec is route.detail), None
    )


def counterpart(source: Source, page_spec: PageSpec, edited: Source) -> PageSpec:
    """Finds the route with the same address, since routes may have moved; else the one in the same place."""
    number = route_number(source, page_spec)
    if number is None:
        raise UsageError("This page belongs to no route, so an edit shows only in the next crawl.")
    old = source.routes[number - 1]
    in_place = edited.routes[number - 1 : number]
    alike = [route for route in (*in_place, *edited.routes) if (route.url, route.via) == (old.url, old.via)]
    route = next(iter([*alike, *in_place]), None)
    found = route if route is None or isinstance(page_spec, Route) else route.detail
    if found is None:
        raise UsageError(f"{edited.path} no longer has the route that is on show (it was number {number}).")
    return found


def unapplied(source: Source, page_spec: PageSpec, edited: Source, new: PageSpec) -> list[str]:
    """Returns the changed keys that say how to load the page, which is not loaded again."""
    keys = [key.rstrip("_") for key in _OF_THE_LOAD if getattr(page_spec, key, None) != getattr(new, key, None)]
    return keys + [key for key in ("vars", "proxy") if getattr(source, key) != getattr(edited, key)]
