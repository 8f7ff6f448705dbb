"""What a page says besides its stories: other editions, failed sources, and the command to run."""

import sys

import pytest

from browser_crawler.digest.editions import make_due_edition
from browser_crawler.errors import Outcome
from browser_crawler.invocation import own_command
from browser_crawler.model.results import Result
from browser_crawler.store.runs import record_run
from tests.digest.stock import DAY, NOW, item, page, store, titles


def test_editions_link_both_ways_and_keep_their_stories(home):
    store(item("First", score=9), item("Second", score=1))
    make_due_edition(home, NOW)
    store(item("Second", score=99), at=NOW + DAY / 2)
    make_due_edition(home, NOW + DAY)  # An empty one.
    store(item("Third"), at=NOW + 2 * DAY)
    make_due_edition(home, NOW + 3 * DAY)
    names = [f"2026-03-0{day}.html" for day in (5, 6, 8)]
    links = [[link["href"] for link in page(home, name).select("a[rel]")] for name in names]
    assert links == [[names[1]], [names[0], names[2]], [names[1]]]
    assert titles(page(home, names[0])) == ["First", "Second"]


def test_a_source_that_gave_items_is_not_called_unreadable(home):
    store(item("First"))
    record_run(Result("news", Outcome.UNREACHABLE, found=1), "News", NOW, 1)
    record_run(Result("forum", Outcome.BLOCKED), "Forum", NOW, 1)
    make_due_edition(home, NOW)
    for name in ("index.html", "2026-03-05.html"):
        notice = page(home, name).select_one(".failures").text
        assert notice == "Could not be read: Forum (blocked). Read only in part: News (unreachable)."


def test_many_failed_sources_are_counted(home):
    for number in range(40):
        record_run(Result(f"feed-{number:02}", Outcome.BROKEN), f"Feed {number}", NOW, 1)
    make_due_edition(home, NOW)
    assert page(home).select_one(".failures").text.endswith("Feed 9 (broken), 30 more.")


@pytest.mark.parametrize(
    ("started", "script", "spelled", "public"),
    [
        ("{}/bc", "", "bc", "bc"),
        (".venv/bin/bc", "", ".venv/bin/bc", "browser-crawler"),
        (".venv/bin/bc", "install.sh", "./install.sh", "./install.sh"),
        (".venv/bin/bc", "/home/a b/install.sh", "'/home/a b/install.sh'", "./install.sh"),
        ("__main__.py", "", "/opt/bin/python -m browser_crawler", "python -m browser_crawler"),
    ],
)
def test_the_command_is_spelled_as_it_was_started(monkeypatch, tmp_path, started, script, spelled, public):
    (tmp_path / "bc").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("BC_STARTED_AS", script)
    monkeypatch.setattr(sys, "argv", [started.format(tmp_path)])
    monkeypatch.setattr(sys, "executable", "/opt/bin/python")
    assert (own_command(), own_command(public=True)) == (spelled, public)
