"""Small pages that each mislead in one way, as a real page did."""

import json
from pathlib import Path

import pytest

from browser_crawler.sources.format import Route
from browser_crawler.suggest.inference.paging import html_paging
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from tests.suggest.test_html import SITE, document, read, route_for

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_bytes())


def values(name, field):
    html = (CASES / name).read_bytes()
    return [record.get(field) for record in read(route_for(html), html).records]


@pytest.mark.parametrize("name", EXPECTED)
def test_every_title_is_found(name):
    assert values(name, "title") == EXPECTED[name]["titles"]


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("page-count-as-score.html", "score"),
        ("page-count-as-score.html", "comments"),
        ("body-link-as-author.html", "author"),
        ("time-without-its-day.html", "published"),
    ],
)
def test_a_field_that_the_page_lacks_stays_empty(name, field):
    assert set(values(name, field)) == {None}


def test_a_date_keeps_its_year_and_its_afternoon():
    found = [str(moment)[:16] for moment in values("year-dropped.html", "published")]
    assert found == [f"2014-03-{day:02}T18:13" for day in (2, 4, 5, 8, 9, 11, 12, 14, 20, 28)]


def test_a_topic_is_dated_by_its_start():
    found = [str(moment)[:10] for moment in values("last-reply-as-date.html", "published")]
    assert found == [f"2026-{3 if day < 6 else 2:02}-0{day}" for day in range(1, 9)]


def test_a_title_with_an_empty_link_takes_the_permalink():
    links = values("date-link-as-title.html", "url")
    assert links[0] == "https://site0.example/harbour-dredging-starts-in-spring"
    assert links[4] == f"{SITE}/link/2026/03/lifeboat-open-day-draws-a-crowd/"


def test_a_row_of_another_kind_never_takes_its_neighbours_summary():
    summaries = values("second-row-kind-missed.html", "summary")
    assert summaries[2] == "A short remark on link number 2, worth a read."
    assert summaries[3] in (None, "A long piece of our own, set between the short links.")


def test_a_pager_of_offsets():
    html = (CASES / "offset-pager.html").read_bytes()
    route = route_for(html)
    guess = next(html_paging(ParsedPage(document(html)), route.items, f"{SITE}/index.php?board=7.0"))
    paged = Route.model_validate(route.model_dump(exclude_defaults=True) | guess)
    assert read(paged, html).next.endswith("?board=7.10")
