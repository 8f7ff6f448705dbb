"""Product pages, read by their schema.org data."""

import json

import pytest

from browser_crawler.sources.diagnosis import Unreadable
from tests.records.shop import URL, extracted, one_route


def product(*blocks, html="<h1>Disk A</h1>", fields=""):
    texts = (block if isinstance(block, str) else json.dumps(block) for block in blocks)
    page = "".join(f'<script type="application/ld+json">{text}</script>' for text in texts) + html
    [record] = extracted(one_route(f"product = true\n{fields}"), page).records
    return record


def disk(name="Disk A", **more):
    return {"@type": "Product", "name": name, "offers": {"price": "59.99", "priceCurrency": "USD"}, **more}


def test_untidy_blocks_are_read_and_a_bad_one_hides_no_other():
    block = """/* theme */ <!-- x --> {"@graph": [
        {"@type": ["Thing", "Product"], "name": "Disk A", "sku": 7, "description": "Two
        lines &amp; <b>more</b>", "brand": {"@id": "#b"}, "image": ["/a.jpg"],
        "offers": [{"price": 1299.5, "priceCurrency": "EUR", "availability": "https://schema.org/InStock",}]},
        {"@id": "#b", "@type": "Brand", "name": "Acme"}]}"""
    assert product("{broken", block) == {
        "name": "Disk A", "sku": "7", "brand": "Acme", "price": 1299.5, "currency": "EUR", "availability": "InStock",
        "image": "https://shop.example/a.jpg", "description": "Two lines & more", "url": URL,
    }  # fmt: skip


def test_the_main_products_offer_is_taken():
    other = disk("Cable", offers={"price": 3})
    listed = {"@type": "ItemList", "itemListElement": [other]}
    assert product(other, listed, disk(isRelatedTo=other))["price"] == 59.99
    offers = [{"price": "70"}, {"price": "1,299.00"}, {"price": 5, "itemCondition": "UsedCondition"}]
    assert product(disk(offers=offers))["price"] == product(disk(offers=offers[::-1]))["price"] == 70
    assert product(disk(offers=[*offers, {"price": 80, "url": "/disks"}]))["price"] == 80
    assert product(disk(offers={"@type": "AggregateOffer", "lowPrice": "9.5", "highPrice": 20}))["price"] == 9.5
    stated = [{"price": 99, "priceType": "https://schema.org/ListPrice"}, {"price": 49}]
    assert product(disk(offers={"priceSpecification": stated}))["price"] == 49
    group = {"@type": "ProductGroup", "name": "Disk A", "hasVariant": [disk("2 TB"), other | {"name": "1 TB"}]}
    assert product(group)["name"] == "Disk A"


def test_microdata_is_read():
    html = """<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Disk A</h1>
        <p itemprop="offers" itemscope><b itemprop="price" content="1299.500">1.299,50 €</b>
        <link itemprop="availability" href="https://schema.org/OutOfStock"></div>"""
    assert product(html=html) == {"name": "Disk A", "price": 1299.5, "availability": "OutOfStock", "url": URL}


def test_a_selector_overrules_the_data():
    found = product(disk(), html='<b class="sale">$9.99</b>', fields='fields = { price = ".sale" }')
    assert (found["name"], found["price"]) == ("Disk A", 9.99)


def test_a_page_with_no_product_says_so():
    with pytest.raises(Unreadable, match="no schema"):
        product()
