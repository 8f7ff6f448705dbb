"""Renders pages with Jinja. A file in the workspace's templates/ takes the place of ours of the same name."""

import traceback
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError
from jinja2.loaders import split_template_path

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import read_text
from browser_crawler.invocation import own_command
from browser_crawler.pipeline.links import host_of
from browser_crawler.text import HAN
from browser_crawler.views.filters import page_name, shorten

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


class Templates:
    """Renders templates. Each is given `words`, and any Phrase that it prints is translated.

    Each file is read once, so make a new instance for each round of pages.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._own = workspace.templates
        self._loaded: set[str] = set()
        words = workspace.translator()
        self._jinja = Environment(
            loader=FunctionLoader(self._load),
            autoescape=True,
            finalize=words.text,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.globals.update(words=words, own_command=own_command)
        self._jinja.filters.update(host=host_of, shorten=shorten, page=page_name)
        self._jinja.tests["chinese"] = HAN.search

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._jinja.get_template(name).render(values)
        except TemplateSyntaxError as error:
            raise _broken(error.filename, error.lineno, error.message) from None
        except UsageError:
            raise
        except Exception as error:
            # Jinja rewrites tracebacks so that they name each template's own file and line.
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self._loaded]
            if not frames:
                raise
            own = [frame for frame in frames if Path(frame.filename).is_relative_to(self._own)]
            frame = (own or frames)[-1]
            raise _broken(frame.filename, frame.lineno, _cause(error)) from None

    def _load(self, name: str) -> tuple[str, str, None] | None:
        """Reads a template. `builtin/NAME` is always ours, so that a user's can extend the one that it replaces."""
        parts = split_template_path(name)
        paths = [self._own.joinpath(*parts), BUILT_IN.joinpath(*parts)]
        if parts[:1] == ["builtin"]:
            paths = [BUILT_IN.joinpath(*parts[1:])]
        for path in filter(Path.is_file, paths):
            self._loaded.add(str(path))
            text = read_text(path)
            # Jinja would take the `{#` of `@media print{#top{...}}` for a comment.
            literal = path.suffix in (".css", ".js")
            return "{% raw %}" + text + "{% endraw %}" if literal else text, str(path), None
        return None


def _cause(error: Exception) -> str:
    if isinstance(error, TemplateNotFound):
        return f"there is no template {error.name!r}"
    if isinstance(error, RecursionError):
        return 'the template uses itself; to build on the one it replaces, extend "builtin/NAME"'
    return f"unknown name {error}" if isinstance(error, KeyError) else str(error)


def _broken(file: str | None, line: int | None, cause: str | None) -> UsageError:
    ours = Path(file or "").is_relative_to(BUILT_IN)
    advice = "Fix the template." if ours else "Fix the template, or remove it to use the built-in one."
    return UsageError(f"{file}, line {line}: {str(cause).rstrip('.')}. {advice}")
