import json

import pytest

from browser_crawler.clock import utc_now
from browser_crawler.digest.editions import make_due_edition
from browser_crawler.digest.trends import rising_terms
from tests.command import bc
from tests.digest.stock import DAY, NOW, item, page, store, titles

USUAL = [
    "Rust macros",
    "Rust in kernels",
    "Async Rust",
    "前端性能",
    "学前端",
    "前端面试",
    *(f"Note {n}" for n in range(20)),
]
NEW = [
    "Moss Engine benchmarks",
    "Porting to Moss Engine",
    "Is moss engine safe?",
    "固态电池量产",
    "谁在造固态电池",
    "聊聊固态电池的成本",
]


def terms(now, earlier):
    return {each.term: each.count for each in rising_terms(enumerate(now), enumerate(earlier), 1)}


def test_whole_terms_rise_in_both_languages_and_usual_ones_do_not():
    assert terms(USUAL + NEW, USUAL) == {"Moss Engine": 3, "固态电池": 3}
    assert terms(USUAL * 4, USUAL) == terms(USUAL + NEW, []) == {}


def test_the_week_in_each_format(home):
    now = utc_now()
    store(*map(item, USUAL), at=now - 9 * DAY)
    store(
        *(item(title, "other", url=f"https://b.example/{n}") for n, title in enumerate(USUAL + NEW)), at=now - 5 * DAY
    )
    found = json.loads(bc(home, "digest", "--last", "7d", "--format", "json").stdout)
    assert {each["term"] for each in found["terms"]} == {"Moss Engine", "固态电池"}
    assert (len(found["stories"]), len(found["top"])) == (32, 10)
    assert "**固态电池** — 3 stories" in bc(home, "digest", "--last", "7d", "--format", "markdown").stdout
    assert bc(home, "digest", "--last", "7d").stdout == f"{home.site / 'week.html'}\n"
    assert {a.text for a in page(home, "week.html").select("#terms a")} == set(NEW)


def test_each_edition_refreshes_the_weeks_page(home):
    for days, title in enumerate(["first", "second"]):
        store(item(title), at=NOW + days * DAY)
        make_due_edition(home, NOW + days * DAY)
    assert sorted(titles(page(home, "week.html"))) == ["first", "second"]
    assert page(home).select_one('a[href="week.html"]')


@pytest.mark.parametrize("more", [["7"], ["9999d"], ["7d", "--date", "today"]])
def test_a_wrong_period_is_refused(home, more):
    done = bc(home, "digest", "--last", *more)
    assert done.returncode == 2 and "--last" in done.stderr


def test_a_broad_word_rises_only_in_a_phrase():
    things = ["glasses"] * 3 + ["locks", "bricks", "rings", "ovens"]
    now = [(f"e{n}", f"Maker{n}: smart {thing}") for n, thing in enumerate(things)]
    earlier = [(f"o{n}", f"Note{n}") for n in range(40)]
    assert [each.term for each in rising_terms(now, earlier, 4)] == ["smart glasses"]
