"""The arguments and options that several `bc jobs` commands take."""

from enum import StrEnum
from typing import Annotated

import typer


class JobStatusChoice(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    ALL = "all"


WHEN_HELP = '"2024-07-03 19:31", 2024-07-03, or 3 for midnight three days ago.'
Boards = Annotated[list[str] | None, typer.Argument(metavar="[BOARD]...", help="Default: all enabled.")]
Stored = Annotated[list[str] | None, typer.Argument(metavar="[BOARD]...", help="Default: all.")]
Sources = Annotated[list[str] | None, typer.Option("--source", metavar="BOARD", help="Repeatable.")]
Keywords = Annotated[list[str] | None, typer.Option("--keyword", "-k", metavar="WORDS", help="Repeatable.")]
Cities = Annotated[list[str] | None, typer.Option("--city", "-c", metavar="NAME", help="Repeatable.")]
Company = Annotated[str | None, typer.Option(metavar="TEXT", help="Part of the company's name.")]
MinSalary = Annotated[
    str | None, typer.Option(metavar="PAY", help='What the pay must reach: 20k (a month), "150k USD/year".')
]
Remote = Annotated[bool | None, typer.Option("--remote/--no-remote", help="Only remote jobs, or none of them.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="WORD", help="Leave out jobs with this word; repeatable.")]
Seen = Annotated[str | None, typer.Option("--since", metavar="WHEN", help=f"First seen since {WHEN_HELP}")]
OfStatus = Annotated[JobStatusChoice, typer.Option(case_sensitive=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
