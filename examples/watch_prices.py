"""Crawls a price list that is described by a dict, and then queries what was stored.

Run it with `python examples/watch_prices.py`. It uses a sample shop and a temporary workspace.
"""

from tempfile import TemporaryDirectory

import sample_shop

import browser_crawler

with sample_shop.running() as shop, TemporaryDirectory() as home:
    source = {
        "name": "prices",
        "kind": "data",
        "key": "sku",
        "routes": [
            {
                "url": f"{shop}/products",
                "items": "tr",
                "fields": {"sku": "@data-sku", "name": ".name", "price": {"select": ".price", "type": "number"}},
            }
        ],
    }
    result = browser_crawler.crawl(source, home=home)
    if result.outcome.failed:
        raise SystemExit(result.message)
    print(f"Found {result.found} products.")

    for item in browser_crawler.items("prices", home=home, search="disk"):
        print(f"{item['name']}: {item['price']:.2f}")
