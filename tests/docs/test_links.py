"""Links between the pages of the manual lead to files and headings that exist."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, name_of, prose


def links(page):
    """The file and the anchor of each link that stays within the repository."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        link = urlsplit(target)
        if not link.scheme:
            yield (page.parent / unquote(link.path)).resolve() if link.path else page, unquote(link.fragment)


def anchors(page):
    """The anchors that GitHub gives to the headings."""
    headings = re.findall(r"^#+ +(.+)$", prose(page), re.MULTILINE)
    slugs = Counter(re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings)
    return {f"{slug}-{repeat}" if repeat else slug for slug, count in slugs.items() for repeat in range(count)}


def dead_links(page):
    return [
        f"{file.name}#{anchor}" if anchor else file.name
        for file, anchor in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_link_is_dead(page):
    assert dead_links(page) == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    listed = {file for file, _ in links(ROOT / readme)}
    assert [page.name for page in ROOT.glob("docs/*.md") if page.resolve() not in listed] == []


def test_a_dead_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    text = "# The `bc.toml` file\n```sh\n# comment\n```\n[a](#the-bctoml-file) [b](page.md#comment) [c](gone.md)"
    page.write_text(text, encoding="utf-8")
    assert dead_links(page) == ["page.md#comment", "gone.md"]
