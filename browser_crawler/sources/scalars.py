"""Single values of a source's file that people write in more than one way."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from browser_crawler.clock import parse_duration


def _seconds(value: Any) -> Any:
    return parse_duration(value).total_seconds() if isinstance(value, str) and value[-1:].isalpha() else value


def _text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Text = Annotated[str, BeforeValidator(_text)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=3600)]
