"""A shop's list, and a data source that reads it."""

from browser_crawler.records.export import exported_records
from browser_crawler.store.records import all_changes

FIELDS = 'fields = { sku = "@data-sku", name = ".name", price = { select = ".price", type = "number" } }'


def shelf(prices, extra=""):
    """`prices` is a dict or pairs, by SKU. A price of None has no cell."""
    rows = "".join(
        f'<tr class="product" data-sku="{sku}"><td class="name">Disk {sku}</td>'
        + ("" if price is None else f'<td class="price">{price}</td>')
        for sku, price in (prices.items() if isinstance(prices, dict) else prices)
    )
    return f"<!doctype html><title>Disks</title><table>{rows}</table>{extra}"


def shop(url, top="", more="", via="request", fields=FIELDS):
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
