"""Writes the manual's tables of members: `python -m browser_crawler.render.lua.reference docs/lua.md`."""

import inspect
import json
import re
import sys
from pathlib import Path

from browser_crawler.render.lua.binding import ANY_NAME, MEMBERS, Member
from browser_crawler.render.lua.catalog import MODULES

_TABLE = re.compile(r"(<!-- members of (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def updated(manual: str) -> str:
    return _TABLE.sub(lambda found: f"{found[1]}{_table(found[2])}\n{found[3]}", manual)


def _table(kind: str) -> str:
    members = list({id(member): member for member in MEMBERS[kind].values()}.values())
    members.sort(key=lambda member: MODULES.index(sys.modules[member.owner.__module__]))
    members.sort(key=lambda member: member.role == "attribute")
    rows = (f"| {_heading(member)} | {' '.join((member.function.__doc__ or '').split())} |" for member in members)
    return "\n".join(["| Member | Meaning |", "|---|---|", *rows])


def _heading(member: Member) -> str:
    names = list(member.names or [member.function.__name__])
    if member.role == "attribute":
        listed = ", ".join("Any other name" if name == ANY_NAME else f"`.{name}`" for name in names)
        return f"{listed} ✎" if member.setter else listed
    names[-1] += f"({', '.join(map(_parameter, member.parameters))})"
    return ", ".join(f"`:{name}`" for name in names) + (" †" if member.role == "suspends" else "")


def _parameter(parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return "..."
    if parameter.default is parameter.empty:
        return parameter.name
    return f"{parameter.name}={'nil' if parameter.default is None else json.dumps(parameter.default)}"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
