"""Borrows a Playwright page that is already logged in, and reads the orders on it.

Run it with `python examples/use_a_page.py`. It uses a sample shop and a temporary workspace.
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

import sample_shop

import browser_crawler


async def main(shop, home):
    source = {
        "name": "orders",
        "delay": 0,  # The shop is our own, so it needs no pause between requests.
        "login": {
            "url": f"{shop}/signin",
            "check": ".account",
            "steps": [
                {"fill": "[name=user]", "value": "${SHOP_USER}"},
                {"fill": "[name=password]", "value": "${SHOP_PASSWORD}"},
                {"press": "Enter"},
            ],
        },
        "routes": [{"url": f"{shop}/orders", "items": "li", "fields": {"title": "a", "url": "a@href"}}],
    }
    async with browser_crawler.Crawler(home=home) as crawler, crawler.page(source) as page:
        await page.goto(f"{shop}/orders")
        print("Logged in as", await page.inner_text(".account"))
        for order in await page.locator("li").all_inner_texts():
            print(order)


with sample_shop.running() as shop, TemporaryDirectory() as home:
    Path(home, ".env").write_text(f"SHOP_USER={sample_shop.USER}\nSHOP_PASSWORD={sample_shop.PASSWORD}\n")
    asyncio.run(main(shop, home))
