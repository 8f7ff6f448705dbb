"""The inference behind `bc add --as`, without a browser."""

import random

import pytest

from browser_crawler.model.replies import Reply
from browser_crawler.sources.document import Document
from browser_crawler.suggest.analyser import SiteAnalysis, VerifiedRoute
from browser_crawler.suggest.inference.cards import page_price
from browser_crawler.suggest.inference.column_types import key_for, type_of
from browser_crawler.suggest.inference.parsed_page import ParsedPage
from browser_crawler.suggest.inference.record_lists import record_list
from browser_crawler.suggest.writing import source_text
from tests.records.shop import URL, extracted, source_of

MENU = "".join(f'<li><a href="/c/{n}"><b>Aisle {n}</b> <i>({n}7)</i></a></li>' for n in range(25))


def framed(body):
    top = f'<header><span class="cart-price">$0.00</span><nav><ul>{MENU}</ul></nav></header>'
    return f"<!doctype html><title>Shop</title>{top}<div id=content>{body}</div><footer><ul>{MENU}</ul></footer>"


def parsed(html):
    return ParsedPage(Document(Reply(URL, html.encode())))


def read_with(keys, html):
    found = SiteAnalysis("", [VerifiedRoute("it", {"url": URL, **keys}, [])], more={"kind": "data"})
    source = source_of(source_text("shop", found, None))
    return extracted(source, html).records, {name: rules[0].type for name, rules in source.routes[0].fields.items()}


def inferred(body, like=""):
    records, types = read_with(record_list(parsed(framed(body)), like).keys, framed(body))
    return records, key_for(records, types)


def table(head, *rows, cell="th"):
    lines = ["".join(f"<{cell}>{name}</{cell}>" for name in head.split("|"))] * bool(head)
    lines += ["".join(f"<td>{value}</td>" for value in row.split("|")) for row in rows]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("Preis", "1.299,50 €|3.350 €|auf Anfrage", {"type": "number", "decimal": ","}),
        ("销量", "1.2万|3500|—", {"type": "number", "decimal": "."}),
        ("Change", "-5%|+12%", {"type": "number"}),
        ("面积", "89平米|120平米", {"type": "number"}),
        ("Size", "500 GB|2 TB", {}),
        ("Agent", "007|123", {}),
        ("Version", "3.10|3.9", {}),
        ("Build", "1.2.3|2.10.11", {}),
        ("商品编号", "1001|1002", {}),
        ("Disk", "Disk 1|Disk 2", {}),
        ("Street", "12 High St|9 Low Rd", {}),
        ("日期", "2026年3月5日|2026-03-06", {"type": "date"}),
        ("Due", "25/04/2026|03/04/2026", {"type": "date", "date_format": "%d/%m/%Y"}),
        ("Due", "05/04/2026|03/04/2026", {}),
    ],
)
def test_a_column_gets_a_type_only_if_nothing_is_lost(name, values, expected):
    assert type_of(name, values.split("|")) == expected


def test_the_key_is_neither_a_rank_nor_a_price():
    rows = "1|甲|红|¥10|好", "2|甲|蓝|¥11|很好", "3|乙|红|¥12|一般"
    records, key = inferred(table("序号|品名|颜色|单价|备注", *rows))
    assert (key, records[2]) == (["品名", "颜色"], {"序号": 3, "品名": "乙", "颜色": "红", "单价": 12, "备注": "一般"})
    assert inferred(table("Year|Total", "2024|5", "2025|6"))[1] == ["Year"]
    assert inferred(table("Name|Price", "A|5", "A|6"))[1] == []


def test_tables_in_a_layout_under_headings_and_without_a_header():
    parts = table("Name|Price", "A|$1", "B|$2") + "<h2>More</h2>" + table("Name|Price", "C|$3")
    body = f"<table><tr><td>Left<td>Top<tr><td>Side<td>{parts}{table('Day|Hours', 'Monday|9 to 5')}</table>"
    assert [record["Name"] for record in inferred(body)[0]] == ["A", "B", "C"]
    assert inferred(body, "monday")[0] == [{"Day": "Monday", "Hours": "9 to 5"}]
    assert inferred(table("", "A|1", "B|2"))[0] == [{"column 1": "A", "column 2": 1}, {"column 1": "B", "column 2": 2}]
    assert inferred(table("城市|气温", "北京|3", "上海|9", cell="td"))[0][0] == {"城市": "北京", "气温": 3}
    assert inferred(table("Name|Price") + table("", "A|1", "B|2"))[0][0] == {"Name": "A", "Price": 1}


CARDS = {
    "sale": lambda n, name, price: (
        f'<li class="product post-{n}"><a href="/p/{n}"><img src="/{n}.jpg"><h2>{name}</h2>'
        + ('<span class="onsale">Sale!</span>' * (n % 2))
        + f'<span class="price">{"<del><bdi>$999.00</bdi></del> " * (n % 2)}<bdi><span>$</span>{price}</bdi></span></a>'
        + f'<a class="button" href="?add={n}">Add to cart</a></li>'
    ),
    "cut": lambda n, name, price: (
        f'<li><article><h3><a href="/p/{n}" title="{name}">{name[:4]}...</a></h3><div class="product_price">'
        f'<p class="price_color">£{price}</p><p class="availability">In stock</p></div></article></li>'
    ),
    "chinese": lambda n, name, price: (
        f'<li class="gl-item" data-sku="{n}0"><div class="p-price"><strong><em>￥</em><i>{price}</i></strong></div>'
        f'<div class="p-name"><a href="/p/{n}"><em>{name}</em></a></div><div class="p-commit">{n}万+条评价</div></li>'
    ),
    "utility classes": lambda n, name, price: (
        f'<div class="p-4"><span class="text-xs">Brand {n % 2}</span><div class="font-bold">{name}</div>'
        f'<div><span class="line-through">$999.00</span><span class="text-lg">${price}</span></div></div>'
    ),
    "two kinds of price": lambda n, name, price: (
        f'<div class="card"><h3>{name}</h3>'
        + (f'<b class="old-price">$999</b><b class="deal">${price}</b>' if n % 3 else f'<p class="price">${price}</p>')
        + "</div>"
    ),
    "raised cents": lambda n, name, price: (
        f'<div class="card"><a href="/p/{n}">{name}</a><div class="price"><span>$</span>'
        f"<span>{price[:-3]}</span><sup>{price[-2:]}</sup></div></div>"
    ),
}


@pytest.mark.parametrize("kind", CARDS)
def test_a_grid_gives_names_and_current_prices(kind):
    dice = random.Random(kind)
    goods = [(f"硬盘 Disk {dice.random():.4f}", f"{dice.uniform(1, 900):.2f}") for _ in range(9)]
    cards = [CARDS[kind](n, *good) for n, good in enumerate(goods, 1)]
    records, key = inferred("".join(f'<div class="row">{"".join(cards[n : n + 3])}</div>' for n in (0, 3, 6)))
    assert [(record["name"], record.get("price")) for record in records] == [(n, float(p)) for n, p in goods]
    assert key in (["sku"], ["url"], ["name"])
    assert "Add to cart" not in str(records)


def test_the_price_of_a_page_is_that_of_its_own_product():
    others = "".join(CARDS["sale"](n, f"Other {n}", "5.00") for n in range(4))
    body = f'<h1>Disk</h1><p class="old-price">1.499,00 €</p><p class="price">1.299,50 €</p><ul>{others}</ul>'
    [record], _ = read_with({"fields": {"price": page_price(parsed(framed(body)))}}, framed(body))
    assert record["price"] == 1299.5
    parts = "<div class=top><a>家</a><a>¥0</a></div><h1>盘</h1><div class=buy><a>售价</a><a class=price>¥9</a></div>"
    assert page_price(parsed(parts))["select"] == "a.price"
    assert page_price(parsed("<span>购物车 ¥0.00</span><h1>硬盘</h1><button>加入购物车</button>")) is None
    assert page_price(parsed(framed(f"<h1>Terms</h1><p>A late fee is <b>$5</b>.</p><ul>{others}</ul>"))) is None
