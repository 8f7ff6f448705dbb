"""The parts of a source file that only the kind `data` has. docs/records.md is their manual."""

from collections.abc import Container
from typing import Annotated, Any, Literal

from pydantic import Field

from browser_crawler.errors import suggest
from browser_crawler.model.items import clean_text
from browser_crawler.tomlfile import AnyCase, OneOrMany, Table

FieldType = Literal["text", "number", "date", "link", "markdown"]
Names = Annotated[tuple[str, ...], OneOrMany]
ChangeName = Annotated[Literal["added", "changed", "removed"], AnyCase]
_OF_RULES = {"column", "schema_", "type", "decimal", "date_format", "optional"}

# What `product = true` reads of a page's schema.org data.
PRODUCT_FIELDS: dict[str, FieldType] = {
    "name": "text",
    "sku": "text",
    "gtin": "text",
    "brand": "text",
    "price": "number",
    "currency": "text",
    "availability": "text",
    "rating": "number",
    "reviews": "number",
    "image": "link",
    "description": "text",
}


class Changes(Table):
    """Which changes are recorded, and which of them are pushed."""

    fields: Names = ()
    confirm: bool = False  # A change counts only when a second read shows it too.
    to: Names = ()
    on: Annotated[tuple[ChangeName, ...], OneOrMany] = ()
    below: float | None = None
    above: float | None = None
    percent: float | None = Field(default=None, gt=0)

    @property
    def has_threshold(self) -> bool:
        return (self.below, self.above, self.percent) != (None, None, None)


def free_name(name: str, taken: Container[str]) -> str:
    """Return a name for something of ours beside the user's fields, which may have any name."""
    while name in taken:
        name = f"_{name}"
    return name


def with_columns(spec: Any) -> Any:
    """Complete the fields of a route that reads a `table`: a bare string is a column, and so is the field's name."""
    if not (isinstance(spec, dict) and spec.get("table") and isinstance(spec.get("fields"), dict)):
        return spec

    def completed(name: str, rule: Any) -> Any:
        if isinstance(rule, list):
            return [completed(name, each) for each in rule]
        if isinstance(rule, dict) and not rule.keys() & {"select", "column", "schema", "template"}:
            return {"column": name, **rule}
        return {"column": rule} if isinstance(rule, str) else rule

    return spec | {"fields": {name: completed(name, rule) for name, rule in spec["fields"].items()}}


def data_fault(source: Any) -> str | None:
    """Say what is wrong with a `Source`'s use of the keys of the kind `data`."""
    specs = {f"routes[{number}]": route for number, route in enumerate(source.routes, 1)}
    specs |= {f"{place}.detail": route.detail for place, route in specs.items() if route.detail}
    if source.kind != "data":
        used = [*source.model_fields_set & {"key", "decimal", "changes"}]
        for place, spec in specs.items():
            used += [f"{place}.{key}" for key in ("table", "product") if getattr(spec, key)]
            rules = [(name, rule) for name, each in spec.fields.items() for rule in each]
            used += [
                f"{place}.fields.{n}.{key.rstrip('_')}"
                for n, rule in rules
                for key in _OF_RULES & rule.model_fields_set
            ]
        return f'{used[0]}: only a data source has it. Add kind = "data", or remove it' if used else None
    for key in source.model_fields_set & {"min_score", "ranked", "category"}:
        return f"{key}: only a source of news has it. Remove it"
    for place, spec in specs.items():
        if fault := _spec_fault(spec, has_script=bool(source.script)):
            return f"{place}.{fault}"
    return None if source.script else _unknown_field(source)


def _spec_fault(spec: Any, *, has_script: bool) -> str | None:
    is_html = spec.format not in ("json", "feed", "jobposting")
    if spec.table and spec.items:
        return "table: give either `table` or `items`, not both"
    if spec.table and not is_html:
        return 'table: needs format = "html"'
    if is_html and not (spec.fields or spec.table or has_script):
        return 'fields: missing. Add at least one, such as fields = { text = { type = "markdown" } }'
    for name, rules in spec.fields.items():
        if not rules or not name or clean_text(name) != name:
            return f"fields.{name}: needs a selector, and a name with no spaces at its ends and no line breaks"
        for rule in rules:
            if (rule.column or rule.schema_) and not is_html:
                return f'fields.{name}: column, schema and product need format = "html"'
            if rule.schema_ not in (None, *PRODUCT_FIELDS):
                return f"fields.{name}.schema: unknown. {suggest(rule.schema_, PRODUCT_FIELDS)}"
    return None


def _unknown_field(source: Any) -> str | None:
    named: dict[str, Any] = {}
    for number, route in enumerate(source.routes, 1):
        if not route.fields or route.format in ("feed", "jobposting"):
            return None  # The page names the fields.
        own = [*route.fields, *([free_name("url", route.fields)] if route.is_one_record else [])]
        for name in source.key:
            if name not in own:
                return f"key: routes[{number}] has no field {name!r}. {suggest(name, own)}"
        named |= route.fields | (route.detail.fields if route.detail else {})
    changes = source.changes
    for name in changes.fields:
        if name not in named:
            return f"changes.fields: there is no field {name!r}. {suggest(name, named)}"
    if changes.has_threshold and not any(named[name][0].type == "number" for name in changes.fields or named):
        return 'changes: below, above and percent need a field with type = "number"'
    return None
