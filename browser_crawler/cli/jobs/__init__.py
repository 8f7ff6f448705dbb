"""`bc jobs ...`."""

import typer

from browser_crawler.cli.jobs import crawl, delivery, stored

commands = typer.Typer()
_jobs = typer.Typer(help="Collect jobs from boards, deliver them, and expire the closed ones.", no_args_is_help=True)
for _module in (crawl, stored, delivery):
    _jobs.add_typer(_module.commands)
commands.add_typer(_jobs, name="jobs")
