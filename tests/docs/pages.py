"""The pages of the manual, split into prose and code blocks."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
_BLOCK = re.compile(r"^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def code_blocks(page, language):
    """Each block in that language, with the number of the line on which it opens."""
    text = page.read_text(encoding="utf-8")
    for block in _BLOCK.finditer(text):
        if block["language"] == language:
            yield text.count("\n", 0, block.start()) + 1, block["code"]
