"""`bc shot`."""

from pathlib import Path
from typing import Annotated

import typer

from browser_crawler.cli.common import opened, say

commands = typer.Typer()


@commands.command()
def shot(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .png, .jpg or .pdf file.")],
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Default: the page of the source's route.")] = None,
    element: Annotated[str | None, typer.Option(metavar="CSS", help="Capture only this element.")] = None,
    width: Annotated[int | None, typer.Option(metavar="PIXELS", help="The window's width. Default: 1366.")] = None,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="Wait this long after the page has loaded.")] = 0,
    wait_for: Annotated[str | None, typer.Option(metavar="CSS", help="Wait until this appears.")] = None,
    print_styles: Annotated[bool, typer.Option("--print", help="Lay a PDF out for A4 paper, not the screen.")] = False,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Use this source's proxy and login.")] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Do the steps of the source's route first.")] = False,
    route: Annotated[int | None, typer.Option(metavar="N", help="Use this route, counted from 1.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="For the load. Default: 30.")] = None,
) -> None:
    """Save a whole page, or one element, as a picture or a PDF."""
    from browser_crawler.api.crawler import Crawler
    from browser_crawler.api.shot import Shot
    from browser_crawler.signals import run_until_stopped

    workspace = opened(context)

    async def work() -> Shot:
        async with Crawler.within(workspace) as crawler:
            return await crawler.shot(
                url,
                output,
                element=element,
                width=width,
                wait=wait,
                wait_for=wait_for,
                print_styles=print_styles,
                source=source,
                steps=steps,
                route=route,
                timeout=timeout,
            )

    made = run_until_stopped(work())
    for warning in made.warnings:
        say(f"Warning: {warning}")
    print(made.path)
