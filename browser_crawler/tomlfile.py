"""TOML files that users write, checked against a model. An error names the file, the key and a suggestion."""

import tomllib
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from browser_crawler.clock import parse_duration
from browser_crawler.errors import UsageError, suggest
from browser_crawler.files import read_text
from browser_crawler.i18n import Phrase, joined

Duration = Annotated[timedelta, BeforeValidator(lambda v: v if isinstance(v, timedelta) else parse_duration(str(v)))]
# For a choice among fixed words, which people type in any case: Annotated[Literal["a", "b"], AnyCase].
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
# For a list that people often write as its only member: Annotated[tuple[str, ...], OneOrMany].
OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class Table(BaseModel):
    """A TOML table: frozen, and refusing keys that it doesn't know."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in known:
                    context = {"key": key, "hint": suggest(key, known)}
                    raise PydanticCustomError("unknown_key", "unknown key. {hint}", context)
        return table


T = TypeVar("T", bound=BaseModel)


def parse_toml(text: str, origin: Path | str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(Phrase("file.not_toml", file=str(origin), error=str(error))) from None


def check(model: type[T], table: Mapping[str, Any], origin: Path | str) -> T:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        lines = (Phrase("common.labelled", label=str(origin), text=_explain(fault)) for fault in error.errors()[:5])
        raise UsageError(joined(lines, by="common.newline")) from None


def load_toml(model: type[T], path: Path) -> T:
    return check(model, parse_toml(read_text(path), path), path)


def _explain(fault: ErrorDetails) -> str:
    """Describes a validation error. It never quotes the value, which may be a secret."""
    place, reason = list(fault["loc"]), fault["msg"].replace("Input should", "should")
    match fault["type"]:
        case "unknown_key":
            place.append(fault["ctx"]["key"])
            reason = Phrase("file.unknown_key", hint=fault["ctx"]["hint"])
        case "value_error":
            reason = str(fault["ctx"]["error"])
        case "missing":
            reason = Phrase("file.missing")
        case "model_type" | "dict_type":
            reason = Phrase("file.not_a_table")
        case "tuple_type" | "list_type":
            reason = Phrase("file.not_a_list")
        case "string_type":
            reason = Phrase("file.not_text")
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    return Phrase("common.labelled", label=key, text=reason) if key else reason
