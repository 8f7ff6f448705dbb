import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest

from browser_crawler.digest import site
from browser_crawler.digest.editions import edition_due, latest_edition, make_due_edition
from browser_crawler.digest.stories import stories_of_editions
from browser_crawler.errors import UsageError
from browser_crawler.store.stories import claim_edition
from tests.digest.stock import DAY, HOUR, NOW, configured, item, page, source_state, store, titles

TODAY, MINUTE = NOW.date(), timedelta(minutes=1)
TICK = """
import sys
from datetime import datetime
from pathlib import Path
from browser_crawler.digest.editions import make_due_edition
from browser_crawler.store.database import open_database
from browser_crawler.config.workspace import Workspace
workspace = Workspace(Path(sys.argv[1]))
open_database(workspace)
print("ready", flush=True)
print(make_due_edition(workspace, datetime.fromisoformat(input())), "jinja2" in sys.modules)
"""


def ticks_at_once(home, now, count):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    runs = [subprocess.Popen([sys.executable, "-c", TICK, str(home.home)], **options) for _ in range(count)]
    assert [run.stdout.readline() for run in runs] == ["ready\n"] * count
    for run in runs:
        print(now, file=run.stdin, flush=True)
    return [run.communicate()[0].split() for run in runs]


def test_an_edition_is_made_once_when_its_time_has_come(home):
    eight = NOW - HOUR
    store(item("early"), at=eight - HOUR)
    assert not edition_due(home, eight - MINUTE)
    assert (make_due_edition(home, eight - MINUTE), latest_edition()) == (None, None)
    assert edition_due(home, eight)
    assert (make_due_edition(home, eight), latest_edition()) == (TODAY, TODAY)
    store(item("late"), at=NOW)
    assert not edition_due(home, NOW)
    assert make_due_edition(home, NOW) is None
    assert titles(page(home, "2026-03-05.html")) == ["early"]
    assert "early" in page(home, "archive.html").select_one("a[href='2026-03-05.html']").text


@pytest.mark.parametrize(
    ("zone", "at", "start", "expected"),
    [
        ("America/New_York", "02:30", "03-07 05:00", ["03-07 07:30", "03-08 07:30", "03-09 06:30"]),
        ("America/New_York", "01:30", "10-31 04:00", ["10-31 05:30", "11-01 05:30", "11-02 06:30"]),
        ("Asia/Shanghai", "08:00", "03-04 16:00", ["03-05 00:00", "03-06 00:00", "03-07 00:00"]),
        # No tick falls between 23:50 and midnight.
        ("UTC", "23:50", "03-05 01:00", ["03-06 00:00", "03-07 00:00", "03-08 00:00"]),
    ],
)
def test_one_edition_for_each_local_date(home, zone, at, start, expected):
    home = configured(home, f'edition_at = "{at}"', zone=zone)
    start, made = datetime.fromisoformat(f"2026-{start}Z"), {}
    for step in range(144):
        now = start + step * 30 * MINUTE
        if step % 12 == 0:
            store(item(str(step)), at=now)
        if day := make_due_edition(home, now):
            made[f"{now:%m-%d %H:%M}"] = day
    assert list(made) == expected
    first = start.astimezone(home.settings.zone).date()
    assert list(made.values()) == [first, first + DAY, first + 2 * DAY]


@pytest.mark.parametrize("gap", [0, 3])
def test_one_catch_up_edition_covers_a_gap(home, gap):
    make_due_edition(home, NOW - DAY)
    store(item("before the gap"), at=NOW - 70 * MINUTE)
    back = NOW.replace(hour=11, minute=20) + gap * DAY
    assert make_due_edition(home, back.replace(hour=6)) is None
    store(item("after it"), at=back)
    assert [make_due_edition(home, back), make_due_edition(home, back + MINUTE)] == [back.date(), None]
    assert sorted(titles(page(home, f"{back.date()}.html"))) == ["after it", "before the gap"]
    assert len(list(home.site.glob("2026-*.html"))) == 2


def test_every_story_is_in_exactly_one_edition(home):
    chance, now, days, stored = random.Random(5), NOW, [], set()
    for _ in range(25):
        now += chance.choice([MINUTE, HOUR, 5 * HOUR, 30 * HOUR])
        # Some are seen again, on another site, or are imported with a time that an edition has already covered.
        names = {str(chance.randrange(60)) for _ in range(4)}
        store(*(item(name, chance.choice("ab"), first_seen=chance.choice([None, NOW - DAY])) for name in names), at=now)
        stored |= names
        days.append(make_due_edition(home, now))
    days = list(filter(None, [*days, make_due_edition(home, now.replace(hour=9) + DAY)]))
    assert sorted(title for day in days for title in titles(page(home, f"{day}.html"))) == sorted(stored)
    assert sorted(story.title for story in stories_of_editions(days)) == sorted(stored)


def test_two_processes_make_one_edition_and_an_idle_tick_loads_no_templates(home):
    store(*(item(str(n)) for n in range(50)))
    assert sorted(made for made, _ in ticks_at_once(home, NOW, 2)) == ["2026-03-05", "None"]
    assert len(titles(page(home, "2026-03-05.html"))) == 50
    assert ticks_at_once(home, NOW, 1) == [["None", "False"]]


def test_a_crash_after_the_claim_is_healed_and_reported_once(home):
    store(item("claimed"))
    claim_edition(TODAY, NOW, [])
    store(item("later"), at=NOW + MINUTE)
    assert latest_edition() is None
    assert [make_due_edition(home, NOW + HOUR) for _ in range(2)] == [TODAY, None]
    assert titles(page(home, "2026-03-05.html")) == ["claimed"]


def test_a_deleted_page_comes_back_the_same_and_is_not_announced_again(home):
    source_state("forum", "Forum", "blocked")
    store(item("kept"))
    make_due_edition(home, NOW)
    path = home.site / "2026-03-05.html"
    before = path.read_text(encoding="utf-8")
    path.unlink()
    source_state("forum", "Forum", "ok")
    assert make_due_edition(home, NOW + HOUR) is None
    assert path.read_text(encoding="utf-8") == before
    assert "Forum (blocked)" in before


def test_a_broken_template_only_delays_the_edition(home):
    store(item("patient"))
    home.templates.mkdir()
    (home.templates / "story.html").write_text("{% if %}")
    with pytest.raises(UsageError):
        make_due_edition(home, NOW)
    (home.templates / "story.html").unlink()
    assert make_due_edition(home, NOW + HOUR) == TODAY
    assert titles(page(home, "2026-03-05.html")) == ["patient"]


def test_a_broken_archive_template_does_not_swallow_the_announcement(home):
    home.templates.mkdir()
    (home.templates / "archive.html").write_text("{{ nothing }}")
    with pytest.raises(UsageError):
        make_due_edition(home, NOW)
    (home.templates / "archive.html").unlink()
    assert make_due_edition(home, NOW + HOUR) == TODAY


def test_a_long_edition_continues_on_further_pages(home, monkeypatch):
    monkeypatch.setattr(site, "EDITION_PAGE_STORIES", 20)
    store(*(item(str(n)) for n in range(45)))
    make_due_edition(home, NOW)
    names = [link["href"] for link in page(home, "2026-03-05.html").select(".parts a")]
    assert names == ["2026-03-05.html", "2026-03-05-2.html", "2026-03-05-3.html"]
    assert sorted(int(title) for name in names for title in titles(page(home, name))) == list(range(45))


def test_a_first_run_makes_no_edition_for_yesterday(home):
    home = configured(home, 'edition_at = "9 PM"')
    store(item("fresh"))
    assert make_due_edition(home, NOW) is None
    assert make_due_edition(home, datetime(2026, 3, 5, 21, tzinfo=UTC)) == date(2026, 3, 5)
