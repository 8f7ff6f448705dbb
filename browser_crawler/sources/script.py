"""`NAME.py` beside `NAME.toml`: Python for what the format can't say."""

import ast
import runpy
import traceback
from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from browser_crawler.errors import Outcome, UsageError
from browser_crawler.i18n import Phrase
from browser_crawler.model.replies import PageFailure, Reply
from browser_crawler.sources.format import PageSpec

_STEP_FUNCTIONS = {"steps", "detail_steps"}


def run_script(path: Path, reply: Reply, rows: list[dict[str, Any]], page_spec: PageSpec) -> list[dict[str, Any]]:
    """Calls the script's `read(reply, rows, route)`, which gets what the selectors found and returns rows to keep."""
    try:
        if (read := _load(path, path.stat().st_mtime_ns).get("read")) is None:
            raise LookupError("it must define read(reply, rows, route), or steps(page)")
        return [{str(name): value for name, value in row.items()} for row in read(reply, rows, page_spec)]
    except Exception as error:
        raise PageFailure(Outcome.BROKEN, describe_error(path, error)) from None


def steps_function(path: Path, name: str) -> Callable[[Any], Awaitable[object]]:
    """Returns a function that loads the script and awaits one of its own, so that any error comes from the call."""

    async def call(page: Any) -> None:
        await _load(path, path.stat().st_mtime_ns)[name](page)

    return call


def describe_error(path: Path, error: Exception, *, first_line_only: bool = False) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = Phrase("cause.script_line", path=str(path), line=lines[-1]) if lines else str(path)
    text = str(error).partition("\n")[0] if first_line_only else str(error)
    return Phrase("cause.script", place=place, error=f"{type(error).__name__}: {text}")


def script_keys(path: Path) -> dict[str, Any]:
    """Returns a source's `script` and `step_functions`. Raises UsageError."""
    if not path.is_file():
        return {}
    functions = _functions(path)
    return {"script": path if "read" in functions or not functions else None, "step_functions": functions - {"read"}}


def _functions(path: Path) -> frozenset[str]:
    """Returns the functions that we call, of those that a script has. It is not run for that."""
    try:
        nodes = ast.parse(path.read_bytes()).body
    except (SyntaxError, ValueError, OSError):
        return frozenset()  # The crawl reports it, with its line.
    names = set()
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.ImportFrom):
            names |= {each.asname or each.name for each in node.names}
        elif isinstance(node, ast.Assign):
            names |= {each.id for each in node.targets if isinstance(each, ast.Name) and each.id == "read"}
    plain = {node.name for node in nodes if isinstance(node, ast.FunctionDef)} & _STEP_FUNCTIONS
    if plain and "read" not in names:  # Beside `read`, it may be a function of its own.
        raise UsageError(f"{path}: write `async def {min(plain)}(page)`, and `await` each call to the page.")
    return frozenset(names & {"read", *_STEP_FUNCTIONS} - plain)


@lru_cache(maxsize=256)
def _load(path: Path, version: int) -> dict[str, Any]:
    return runpy.run_path(str(path))
