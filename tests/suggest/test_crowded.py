from urllib.parse import urljoin

import pytest

from browser_crawler.sources.records import identity
from browser_crawler.suggest.inference.paging import html_paging
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from tests.suggest.crowded import PAGES
from tests.suggest.test_html import SITE, document, read, route_for
from tests.suggest.test_repair import repaired


def assert_gives(records, page):
    numbers = range(page.count)
    assert [(r["title"], r["url"]) for r in records] == [(page.title(n), SITE + page.url.format(n)) for n in numbers]
    assert len({*map(identity, records)}) == page.count
    for name, value in page.fields.items():
        wanted, found = [value and value(n) for n in numbers], [record.get(name) for record in records]
        if name == "published":
            found = [str(moment)[: len(day)] for moment, day in zip(found, wanted, strict=True)]
        assert found == wanted, name


@pytest.mark.parametrize("name", PAGES)
def test_the_list_and_its_next_page(name):
    page = PAGES[name]
    route = route_for(page.html)
    assert_gives(read(route, page.html).records, page)
    if page.next:
        css = next(html_paging(ParsedPage(markup := document(page.html)), route.items, SITE))["next"]
        assert urljoin(SITE, markup.soup.select_one(css.removesuffix("@href"))["href"]) == urljoin(SITE, page.next)


@pytest.mark.parametrize(("old", "new"), [("portal", "university"), ("calendar_en", "magazine")])
def test_a_redesign_that_splits_or_joins_the_date(old, new):
    before, after = PAGES[old], PAGES[new]
    records = repaired(route_for(before.html), before.html, after.html).records
    assert [str(r["published"])[:10] for r in records] == list(map(after.fields["published"], range(after.count)))
