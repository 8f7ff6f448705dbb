"""Links and labels near a list that are not its items or their fields."""

import pytest

from browser_crawler.suggest.inference.css import rows_selector
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from tests.suggest.test_html import document, read, route_for

TITLES = [f"Harbour report number {n} is out this morning" for n in range(12)]


def link(n):
    return f'<a href="/news/report-{n}">{TITLES[n]}</a>'


def rows(numbers, extra=lambda n: ""):
    return "".join(f'<li class="story"><h3>{link(n)}</h3>{extra(n)}</li>' for n in numbers)


def values(body, field="title"):
    html = f"<html><body>{body}</body></html>"
    return [record.get(field) for record in read(route_for(html), html).records]


def test_the_names_of_sections_are_no_items():
    sections = "".join(
        f'<div class="section"><div class="name"><h2><a href="/news/group-{n}">Boats and moorings, part {n}</a></h2>'
        f"</div><ul>{rows(range(n, n + 4))}</ul></div>"
        for n in (0, 4, 8)
    )
    assert values(f"<div>{sections}</div>") == TITLES


def test_the_linked_heading_of_a_list_is_no_item():
    heading = '<h2><a href="/news/everything">All the latest harbour reports</a></h2>'
    stories = rows(range(12)).replace("/news/report-", "/news/harbour-report-")
    assert values(f"<div>{heading}<ul>{stories}</ul></div>") == TITLES


def test_a_chart_between_the_stories_is_no_part_of_them():
    def chart(start):
        places = "".join(
            f'<div class="place"><h4><a href="/shop/boat/{n}">Dinghy of the year, model {n}</a></h4></div>'
            for n in (start, start + 1)
        )
        return f'<div class="chart"><div class="places">{places}</div></div>'

    assert values(f"<ul>{rows(range(4))}{chart(1)}{rows(range(4, 8))}{chart(3)}{rows(range(8, 12))}</ul>") == TITLES


def test_a_selector_by_position_reaches_rows_at_different_depths():
    def box(n):
        return f"<div><article><h2>{link(n)}</h2></article></div>"

    wanted_boxes = f"<div><div>{box(0)}</div>{box(1)}{box(2)}</div>"
    page = ParsedPage(document(f"<body>{wanted_boxes}<div><div>{box(3)}</div>{box(4)}</div></body>"))
    wanted = page.root.select("article")[:3]
    assert page.root.select(rows_selector(page, wanted, lambda _: True)) == wanted


def test_one_label_repeated_is_no_list():
    boxes = "".join(
        f'<div class="box"><h3><a href="/edit?box={n}">Change this part of the page</a></h3>'
        f"<p>Written on 2026-03-0{n + 1}</p></div>"
        for n in range(3)
    )
    assert route_for(f"<html><body>{boxes}</body></html>") is None


@pytest.mark.parametrize(
    ("byline", "author"),
    [
        ('<span class="prep-author">Escrito el</span>', None),
        ('<span class="author">por <span class="fn">Ana</span></span>', "Ana"),
    ],
)
def test_the_words_before_an_author_are_no_name(byline, author):
    assert set(values(f"<ul>{rows(range(12), lambda _: byline)}</ul>", "author")) == {author}


def test_running_times_are_no_dates():
    lengths = ["104:10", "09:30", "08:15", "04:05", "02:45"]
    body = rows(range(5), lambda n: f'<em class="time">{lengths[n]}</em>')
    assert set(values(f"<ul>{body}</ul>", "published")) == {None}
