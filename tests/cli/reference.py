"""Writes docs/commands.md from the commands' own help. Run it as `python -m tests.cli.reference`."""

from pathlib import Path

from typer.main import get_command

from browser_crawler.cli import app

PAGE = Path(__file__).resolve().parents[2] / "docs" / "commands.md"
REGENERATE = "python -m tests.cli.reference"
_INTRODUCTION = f"""# Commands

<!-- Generated from the commands' help. To update it, run: {REGENERATE} -->

This page lists every `bc` command with its options. `bc COMMAND --help` prints the same text. For example, this crawls
one source and prints the outcome as JSON:

```sh
bc crawl hackernews --json
```

Data goes to standard output. Progress and errors go to standard error. The exit status is 0 for success, 1 if some work
failed, and 2 if you have to fix an argument, a setting or a file.

| Option | Meaning |
|---|---|
| `--home DIR` | Use this workspace. Every command takes it, and `$BC_HOME` does the same |
| `-h`, `--help` | Show the help of `bc` or of a command |
| `--version` | Show the version, as `bc --version` |
"""


def commands_under(command, name="bc", parent=None):
    """Yield the context of each command that can be run, in the order of `bc --help`."""
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100, max_content_width=100)
    if not hasattr(command, "commands"):
        yield context
    for child_name, child in getattr(command, "commands", {}).items():
        yield from commands_under(child, child_name, context)


def reference():
    index, sections = ["| Command | What it does |", "|---|---|"], []
    for context in commands_under(get_command(app)):
        name, summary = context.command_path, " ".join(context.command.help.split("\n\n")[0].split())
        index.append(f"| [`{name}`](#{name.replace(' ', '-')}) | {summary} |")
        sections.append(f"## {name}\n\n```text\n{context.get_help()}\n```\n")
    return "\n".join([_INTRODUCTION, *index, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
