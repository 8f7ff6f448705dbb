"""A shop's list, and a data source that reads it."""

import json
from datetime import UTC, datetime
from pathlib import Path

from browser_crawler.i18n import joined
from browser_crawler.model.replies import Reply
from browser_crawler.model.results import Result
from browser_crawler.records.export import exported_records
from browser_crawler.records.reading import Coverage, Reading
from browser_crawler.sources.catalog import parse_source
from browser_crawler.sources.diagnosis import read_replies
from browser_crawler.store.records import all_changes

URL, NOW = "https://shop.example/disks", datetime(2026, 3, 20, 12, tzinfo=UTC)
FIELDS = 'fields = { sku = "@data-sku", name = ".name", price = { select = ".price", type = "number" } }'


def shelf(prices, extra=""):
    """`prices` is a dict or pairs, by SKU. A price of None has no cell."""
    rows = "".join(
        f'<tr class="product" data-sku="{sku}"><td class="name">Disk {sku}</td>'
        + ("" if price is None else f'<td class="price">{price}</td>')
        for sku, price in (prices.items() if isinstance(prices, dict) else prices)
    )
    return f"<!doctype html><title>Disks</title><table>{rows}</table>{extra}"


def shop(url=URL, top="", more="", via="request", fields=FIELDS):
    route = f'[[routes]]\nurl = "{url}"\nvia = "{via}"\nitems = "tr.product"\n{fields}\n{more}\n'
    return f'kind = "data"\nkey = "sku"\n{top}\n{route}'


def prices(name="news"):
    return {row["sku"]: row["price"] for row in exported_records(name)}


def changes(name="news"):
    """The history, in brief."""
    return [
        (row.key, row.field, row.old, row.new) if row.change == "changed" else (row.key, row.change)
        for row in all_changes(name)
    ]


def source_of(text):
    return parse_source(text, Path("news.toml"))


def one_route(keys, top=""):
    return source_of(f'kind = "data"\n{top}\n[[routes]]\nurl = "{URL}"\n{keys}')


def extracted(source, body, now=NOW, url=URL):
    reply = Reply(url, (body if isinstance(body, str) else json.dumps(body)).encode(), fetched=now)
    return read_replies([reply], source.routes[0], source, UTC, logged_in=False)


def read(source, *pages, coverage=Coverage.COMPLETE, now=NOW):
    """Store one read without a browser, and return its result."""
    source = source_of(source) if isinstance(source, str) else source
    reading, result = Reading.begin(source, source.routes[0]), Result(source.name)
    for page in pages:
        result.new += reading.save_page(extracted(source, page, now), now).new
    reading.end(coverage, now)
    result.message = joined(reading.report(result))
    return result
