"""Declares the objects that scripts see, and checks the arguments of their methods.

A subclass of `LuaObject` names its kind, and marks its members with `method` and `attribute`. A method's signature
gives its parameters' names, order, defaults and types. Its docstring is its row in the manual. A tuple is several
results.
"""

import inspect
import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, ClassVar, NewType, TypeVar, Union, cast, get_args, get_origin

from browser_crawler.render.lua import wire
from browser_crawler.render.lua.bridge import PageBridge
from browser_crawler.render.lua.processes import script_failure
from browser_crawler.render.lua.threads import Threads
from browser_crawler.render.lua.values import Binary, Callback, Fault, Handle, bytes_of
from browser_crawler.render.options import Options
from browser_crawler.render.render_tab import RenderTab

Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part", bound="LuaObject")
# A parameter of type `float` or `int` also takes a number written as text, as in a query string. This does not.
Number = NewType("Number", float)

ANY_NAME = "*"
MAX_OBJECTS = 200_000
MEMBERS: defaultdict[str, dict[str, "Member"]] = defaultdict(dict)

_EXPECTED = {str: "a string", bytes: "a string", Callback: "a function", dict: "a table", int: "a whole number"}


@dataclass
class Member:
    role: str  # method, suspends or attribute.
    function: Callable[..., Any]
    named: bool = False  # One table may stand for its arguments.
    names: tuple[str, ...] = ()  # It serves all of these, and is given the name first.
    complaints: dict[str, str] = field(default_factory=dict)
    setter: "Member | None" = None
    owner: type["LuaObject"] = field(init=False)

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.function).parameters.values())[2 if self.names else 1 :]

    def call(self, target: "LuaObject", name: str, values: list[Any]) -> Any:
        return self.function(target, *([name] if self.names else []), *self._arguments(name, values))

    def _arguments(self, name: str, values: list[Any]) -> list[Any]:
        parameters, by_name = self.parameters, {}
        if parameters and parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
            return values
        if self.named and len(values) == 1 and type(values[0]) is dict:
            by_name = values[0]
            values = [by_name.pop(place, None) for place in range(1, len(parameters) + 1)]
        if any(value is not None for value in values[len(parameters) :]):
            raise Fault(f"{name}() takes at most {len(parameters)} arguments")
        given = {parameter.name: value for parameter, value in zip(parameters, values, strict=False)}
        for key, value in by_name.items():
            if key not in given or given[key] is not None:
                raise Fault(f"{name}() got an unexpected or repeated argument {key!r}", argument=key)
            given[key] = value
        return [self._checked(name, parameter, given.get(parameter.name)) for parameter in parameters]

    def _checked(self, name: str, parameter: inspect.Parameter, value: Any) -> Any:
        if value is None and parameter.default is not parameter.empty:
            return parameter.default
        declared = parameter.annotation
        kinds = get_args(declared) if get_origin(declared) in (Union, UnionType) else (declared,)
        kinds = tuple(get_origin(kind) or kind for kind in kinds)
        for kind in kinds:
            with suppress(TypeError, ValueError, OverflowError):
                return _convert(value, kind)
        expected = _EXPECTED.get(kinds[0], "a number")
        usual = f"{name}() argument must be {expected}: {parameter.name!r} is {'nil' if value is None else 'not'}"
        raise Fault(self.complaints.get(parameter.name, usual), argument=parameter.name)


class LuaObject:
    """The base class of the objects that scripts see.

    Several classes may share the kind `splash`. A script gets one instance of each, when it first needs it.
    """

    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        for name, function in vars(cls).items():
            if member := getattr(function, "member", None):
                member.owner = cls
                MEMBERS[kind].update(dict.fromkeys(member.names or [name], member))

    def __init__(self, script: "ScriptState") -> None:
        self.script, self.tab = script, script.tab


class ScriptState:
    """Holds what the objects of one script share: its tab, its threads and the objects themselves."""

    def __init__(self, tab: RenderTab, options: Options, threads: Threads) -> None:
        self.tab, self.options, self.threads = tab, options, threads
        self.page = PageBridge(tab)
        self.objects: dict[int, LuaObject] = {}
        self._parts: dict[type[LuaObject], LuaObject] = {}

    def part(self, owner: type[Part]) -> Part:
        if owner not in self._parts:
            self._parts[owner] = owner(self)
        return cast(Part, self._parts[owner])

    def export(self, value: Any) -> Any:
        """Gives each object in a result a number, by which the script knows it."""
        if isinstance(value, list):
            return list(map(self.export, value))
        if not isinstance(value, LuaObject):
            return value
        if len(self.objects) >= MAX_OBJECTS:
            self.threads.fail(script_failure(f"{wire.TOO_MUCH_MEMORY}: it has made over {MAX_OBJECTS:,} objects"))
        self.objects[len(self.objects) + 1] = value
        return Handle(value.kind, len(self.objects))


def method(
    suspends: bool = False, named: bool = True, names: str = "", **complaints: str
) -> Callable[[Function], Function]:
    """Marks a method that scripts can call.

    `complaints` has the message for a parameter of the wrong type, where clients match one.
    """
    role = "suspends" if suspends else "method"
    return _marker(lambda function: Member(role, function, named, tuple(names.split()), complaints))


def attribute(names: str = "") -> Callable[[Function], Function]:
    return _marker(lambda function: Member("attribute", function, names=tuple(names.split())))


def setter(getter: Any) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        getter.member.setter = Member("attribute", function, names=getter.member.names)
        return function

    return mark


def at_least_zero(value: float, argument: str) -> float:
    if value < 0:
        raise Fault(f"{argument} must be >= 0: it can't be negative", argument=argument)
    return value


def members_of(table: dict[Any, Any] | list[Any]) -> list[Any]:
    """Returns the table's values as `ipairs` would."""
    if isinstance(table, list):
        return table
    return [table[place] for place in range(1, len(table) + 1) if place in table]


def _marker(make: Callable[[Callable[..., Any]], Member]) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        vars(function)["member"] = make(function)
        return function

    return mark


def _convert(value: Any, kind: Any) -> Any:
    if kind is Any:
        return value
    if kind is bool:
        return bool(value) and value != "0"  # A flag from a query string is text.
    if kind is bytes and isinstance(value, str | Binary):
        return bytes_of(value)
    if kind in (int, float, Number):
        if type(value) not in ((int, float) if kind is Number else (int, float, str)):
            raise TypeError
        if not math.isfinite(number := float(value)):
            raise ValueError
        return int(number) if kind is int else number
    if not isinstance(value, NoneType if kind is None else kind):
        raise TypeError
    return value
