"""The sample shop and its guide: made-up goods and pages, which change a little on each day of the demo."""

from collections.abc import Callable
from pathlib import Path

from browser_crawler.demo.server import Pages, SampleRequest, SampleResponse

SHOP_FILES = {name: Path(__file__).with_name(f"{name}.toml") for name in ("shop", "guide")}
_SHOP, _GUIDE, _PER_PAGE = "https://shop.example/disks", "https://docs.example/guide/", 4
_PRICES = {"A": 59.99, "B": 89.5, "C": 129, "D": 249, "E": 1299.5, "F": 19.9, "G": 74}
_PRICES_OF_A = (59.99, 9.99, 39.99, 49.99, 29.99)
# By page: its title and its text, in English and then in Chinese.
_PAGES = {
    "": (
        ("Guide", "<p>This guide explains how to install a sample disk, and how long its warranty lasts.</p>"),
        ("使用指南", "<p>本指南介绍如何安装示例硬盘，以及硬盘的保修期限。</p>"),
    ),
    "install": (
        ("Installing", "<p>Connect the disk, and check that the system lists it.</p><pre><code>lsblk -d</code></pre>"),
        ("安装", "<p>接好硬盘，然后确认系统已经识别到它。</p><pre><code>lsblk -d</code></pre>"),
    ),
    "warranty": (
        ("Warranty", "<p>Keep your receipt.</p><h2>Length</h2><p>Each disk is covered for {years} years.</p>"),
        ("保修", "<p>请保留购买凭证。</p><h2>期限</h2><p>每块硬盘保修 {years} 年。</p>"),
    ),
}


def shop_pages(chinese: bool, day: Callable[[], int]) -> Pages:
    """Return the pages of both sites. `day` counts the crawls so far."""

    def shelf(request: SampleRequest) -> SampleResponse:
        prices = _PRICES | {"A": _PRICES_OF_A[day() % len(_PRICES_OF_A)]}
        del prices["F" if day() % 2 else "G"]
        number = int(request.query.get("page", 1))
        cards = "".join(
            f'<li class="product" data-sku="{sku}"><h2>{("Disk", "硬盘")[chinese]} {sku}</h2>'
            f'<b class="price">{"$¥"[chinese]}{price:,.2f}</b> '
            f'<i class="stock">{("In stock", "有货")[chinese]}</i></li>'
            for sku, price in list(prices.items())[(number - 1) * _PER_PAGE : number * _PER_PAGE]
        )
        more = f'<a class="next" href="?page={number + 1}">{("Next", "下一页")[chinese]}</a>'
        return _page(
            ("Sample shop", "示例商店")[chinese], f"<ul>{cards}</ul>{more * (number * _PER_PAGE < len(prices))}"
        )

    def guide(name: str) -> Callable[[SampleRequest], SampleResponse]:
        menu = "".join(f'<a href="/guide/{other}">{texts[chinese][0]}</a> ' for other, texts in _PAGES.items())
        title, text = _PAGES[name][chinese]
        return lambda _: _page(title, text.format(years=2 + day() % 2), menu)

    return {_SHOP: shelf, **{_GUIDE + name: guide(name) for name in _PAGES}}


def _page(title: str, body: str, menu: str = "") -> SampleResponse:
    head = f'<!doctype html><meta charset="utf-8"><title>{title}</title>'
    return SampleResponse(f"{head}<nav>{menu}</nav><main><h1>{title}</h1>{body}</main>")
