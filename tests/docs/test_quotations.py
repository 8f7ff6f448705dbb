"""What the manual quotes from elsewhere is still there: the program's messages, and the READMEs' figures."""

import re

import pytest

from tests.docs.pages import ROOT, prose


def test_troubleshooting_quotes_real_messages():
    files = [*ROOT.glob("browser_crawler/**/*.py"), *ROOT.glob("browser_crawler/**/*.toml")]
    program = "\n".join(file.read_text(encoding="utf-8") for file in files)
    tables = re.findall(
        r"^\| Message .*?\n\n", prose(ROOT / "docs/troubleshooting.md") + "\n", re.MULTILINE | re.DOTALL
    )
    cells = [row.split("|")[1] for table in tables for row in table.strip().splitlines()]
    parts = [part.strip() for cell in cells for quoted in re.findall("`(.+?)`", cell) for part in quoted.split("…")]
    assert parts
    assert [part for part in parts if part not in program] == []


@pytest.mark.parametrize(("readme", "heading"), [("README.md", "Speed and accuracy"), ("README.zh.md", "速度和准确率")])
def test_the_readme_has_the_figures_of_the_benchmarks(readme, heading):
    number = re.compile(r"\d+(?:\.\d+)?")
    section = prose(ROOT / readme).split(f"## {heading}\n")[1].split("\n## ")[0]
    quoted = set(number.findall(section))
    assert quoted
    assert quoted <= set(number.findall(prose(ROOT / "docs/benchmarks.md")))
