"""`bc repair` for data sources: the stored values are found again in the new markup."""

import json
from datetime import UTC

import pytest

from browser_crawler.model.replies import Reply
from browser_crawler.sources.document import Document
from browser_crawler.suggest.inference.record_repair import repair_record_selectors
from browser_crawler.suggest.repairing import plan_repair, save_repair
from browser_crawler.suggest.writing import repaired_text
from tests.crawling import write_source
from tests.records.shop import URL, changes, extracted, prices, shelf, shop, source_of

OLD, NEW = {"A1": 59.99, "B2": 120, "C3": 35}, {"B2": 110, "A1": 49.99, "C3": 36, "D4": 7}
CARDS = "<body><nav><a>Disk A1</a></nav><main>" + "".join(
    f'<div class="card" data-code="{sku}"><h3>Disk {sku}</h3><i class="stars">4</i><p class="cost">${price}</p></div>'
    for sku, price in NEW.items()
)
HEAD = f'kind = "data"\nkey = "sku"\n[[routes]]\nurl = "{URL}"\n'
NUMBER = 'type = "number" }'


def table(name, heads, rows):
    return f'<table id="{name}"><tr><th>{"<th>".join(heads)}' + "".join(f"<tr><td>{k}<td>{v}" for k, v in rows.items())


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        (shop(), shelf(OLD), CARDS),
        (shop(), shelf(OLD), shelf(NEW).replace('"price"', '"cost"')),
        (
            f'{HEAD}table = "#a"\nfields = {{ sku = "SKU", price = {{ column = "Price", {NUMBER} }}',
            table("a", ["SKU", "Price"], OLD),
            table("b", ["Code", "Cost"], NEW),
        ),
        (
            f'{HEAD}format = "json"\nitems = "all"\nfields = {{ sku = "sku", price = {{ select = "p", {NUMBER} }}',
            json.dumps({"all": [{"sku": k, "p": v} for k, v in OLD.items()]}),
            json.dumps({"data": {"商品": [{"id": k, "cost": {"now": v}} for k, v in NEW.items()]}}),
        ),
    ],
    ids=["cards", "one class", "table", "json"],
)
def test_a_redesigned_list_is_read_again(text, before, after):
    assert {row["sku"]: row["price"] for row in repaired(text, before, after)} == NEW


def test_a_redesigned_page_is_read_again():
    text = HEAD.replace('key = "sku"', "") + f'fields = {{ name = "h1", price = {{ select = ".price", {NUMBER} }}'
    after = '<h1>Disk 50 TB fast</h1><p class="box"><b class="cost">$49.99</b></p><p>Shipping $4</p>'
    assert repaired(text, '<h1>Disk</h1><b class="price">$59.99</b>', after)[0]["price"] == 49.99


def repaired(text, before, after):
    source = source_of(text)
    stored, page = extracted(source, before).records, Document(Reply(URL, after.encode()))
    repair = repair_record_selectors(page, source.routes[0], source, stored, UTC)
    assert (repair.lost, repair.renewed) == ([], 0)
    return extracted(source_of(repaired_text(text, {1: repair})), after).records


async def test_a_broken_source_is_repaired_from_its_evidence(site, crawler, workspace):
    site["/"] = shelf(OLD)
    await crawler(shop(site.url("/")))
    site["/"] = CARDS
    assert "bc repair" in (await crawler(shop(site.url("/")))).message
    plan = await plan_repair(workspace, write_source(workspace, shop(site.url("/"))))
    assert [finding.trouble for finding in plan.findings] == [None]
    save_repair(plan)
    assert (await crawler(plan.after)).new == 1
    assert (prices(), changes()) == (NEW, [])


async def test_a_site_is_repaired_on_a_page_that_its_sitemap_lists(site, crawler, workspace):
    text = f'kind = "data"\n[[routes]]\nurl = "{site.url("/map.txt")}"\nvia = "request"\nformat = "sitemap"\n'
    text += 'fields = { title = ".old", text = { type = "markdown" } }'
    site["/map.txt"] = site.url("/a")
    for name in ("old", "new"):
        site["/a"] = f'<title>Docs</title><main><h1 class="{name}">Install</h1><p>Some words.</p></main>'
        await crawler(text)
    plan = await plan_repair(workspace, write_source(workspace, text))
    assert list(plan.findings[0].repair.fields) == ["title"]
    assert ((await crawler(plan.after)).message, changes()) == ("1 page read", [])
