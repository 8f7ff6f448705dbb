"""Types, numbers, dates and field names."""

import json
import random
from decimal import Decimal

import pytest

from browser_crawler.errors import UsageError
from browser_crawler.pipeline.numbers import parse_number, to_json_number
from browser_crawler.sources.diagnosis import Unreadable
from tests.records.shop import URL, extracted, one_route, shop, source_of

NUMBERS = {
    "$1,299.50": "1299.5", "1.299,50 €": "1299.5", "¥1.2万": "12000", "-$5.00": "-5", "$-5": "-5", "−5,5 €": "-5.5",
    "1,234,567.890": "1234567.89", "1’299.50": "1299.5", "CHF 1'299.–": "1299", ",89": "0.89", "$.99": "0.99",
    "0.125": "0.125", "0,125": "0.125", "1 299,50 zł": "1299.5", "1\u202f299\xa0€": "1299", "2 for $349": "349",
    "3件 99元": "99", "Pack of 2, 19,90 €": "19.9", "2 $349": "349", "349 € 2 left": "349", "₹1,23,456": "123456",
    "１２．５": "12.5", "3.5亿": "350000000", "1.2k": "1200", "$4.5 million": "4500000", "5 kg": "5", "5千克": "5",
    "($5.00)": "-5", "(12)": "12", "12%": "12", "1.299 €": "1299", "$1,299": "1299", "1.234.567": "1234567",
    "Rs.499": "499", "R$ 1.299,00": "1299", "-US$5": "-5", "Price - $5": "5", "$19⁹⁹": "19.99", "85 m²": "85",
    "1.5e3": "1500", "+3.2": "3.2", "$5.00 ($5)": "5", "0": "0", "12345678901234567.89": "12345678901234567.89",
    "2 x 4TB for 349 €": "349", "1万2千": "12000", "3万5": "35000",
    "1万2000円": "12000", "9块9": "9.9", "5,00 €-": "5", "- 5 €": "-5", "降价-5元": "-5",
    "Call us": None, "": None, "$10 - $20": None, "10-20元": None, "1.2.3": None, "2024-03-05": None, "4 of 5": None,
    "$59.99 $9.99": None, "1,2,3": None, "9" * 400: None,
}  # fmt: skip


@pytest.mark.parametrize(("text", "number"), NUMBERS.items(), ids=lambda value: str(value)[:20])
def test_numbers(text, number):
    assert parse_number(text) == (number and Decimal(number))


def test_a_stated_decimal_mark_decides():
    assert [parse_number("3.350", mark) for mark in ".,"] == [Decimal("3.35"), 3350]
    assert parse_number("1,299.50", ",") is None


def test_any_formatted_amount_is_read_back_and_printed_exactly():
    rng = random.Random(16)
    for _ in range(500):
        amount = Decimal(rng.randrange(-(10 ** rng.randint(1, 22)), 10 ** rng.randint(1, 22))).scaleb(-2)
        group, mark = rng.choice([",.", ".,", " ,", "’.", ("", ".")])
        digits = f"{abs(amount):,.2f}".translate({44: group, 46: mark})
        text = rng.choice(["{}${}", "{}{} €", "2 for {}£{}", "{}{}元"]).format("-" * (amount < 0), digits)
        assert parse_number(text) == amount, text
        assert Decimal(json.dumps(to_json_number(amount)).strip('"')) == amount
        parse_number("".join(rng.choices("0123456789.,' -$€万eEk(", k=12)))


def column(cells, rule, top="", language=""):
    source = one_route(f'items = "li"\nfields = {{ n = "@id", v = {{ select = "b", {rule} }} }}', top)
    rows = "".join(f'<li id="{n}"><b>{cell}</b></li>' for n, cell in enumerate(cells))
    page = extracted(source, f'<html lang="{language}">{rows}')
    return [record.get("v") for record in page.records]


def test_a_number_is_what_a_visitor_sees():
    cells = ["<del>$59.99</del> $9.99", "$19<sup>99</sup>", "<i hidden>0001</i>7<sup>3</sup>", "<s>$5</s>"]
    assert column(cells, 'type = "number"') == [9.99, 19.99, 7, 5]


def test_other_rows_or_the_file_give_the_decimal_mark():
    assert column(["3.350", "12,50"], 'type = "number"') == [3350, 12.5]
    assert column(["$1,299", "12,50 €"], 'type = "number"') == [1299, 12.5]
    assert column(["3.350"], 'type = "number", decimal = ","') == column(["3.350"], 'type = "Number"', 'decimal = ","')


def test_the_pages_language_gives_the_mark_where_nothing_else_does():
    cells = ["3.350", "1,250 kg", "$1,299", "R$ 2.500", "4.5 stars"]
    assert column(cells, 'type = "number"', language="de-DE") == [3350, 1.25, 1299, 2500, 4.5]
    assert [column(["3.350"], 'type = "number"', language=each) for each in ("en", "de-CH")] == [[3.35]] * 2


def test_a_main_text_loses_only_the_heading_that_its_title_repeats():
    def text(fields, body):
        source = one_route(f'fields = {{ {fields} text = {{ type = "markdown" }} }}')
        return extracted(source, f"<main>{body}</main>").records[0]["text"]

    body = "<h1>Use <code>x</code></h1><p>One.</p><h1>Again</h1>"
    assert text('title = "h1",', body) == "One.\n\n# Again"
    assert text("", body) == "# Use `x`\n\nOne.\n\n# Again"
    assert text('title = "h1",', "<h1>Alone</h1>") == "# Alone"


def test_a_date_field_has_one_order():
    dates = ["03/04/2026", "25/04/2026", "26/04/2026", "04/27/2026", "2031-01-02", "2026-03-01 08:30"]
    assert column(dates, 'type = "date"') == [
        "2026-04-03", "2026-04-25", "2026-04-26", None, "2031-01-02", "2026-03-01T08:30:00Z"
    ]  # fmt: skip
    assert column(dates[:1], 'type = "date"') == [None]
    assert column(dates[:2], 'type = "date", date_format = "%m/%d/%Y"') == ["2026-03-04", None]


def test_a_fields_name_gives_it_no_type():
    names = ["id", "score", "url", "published", "next", "source", "价格", "unit price", "_id", "first_seen", "items"]
    source = one_route('items = "li"\n[routes.fields]\n' + "".join(f'"{name}" = "a"\n' for name in names))
    assert extracted(source, '<li><a href="/x">1.5k soon</a>').records == [dict.fromkeys(names, "1.5k soon")]


def test_links_lists_markdown_and_json():
    fields = """
        at = { select = "a", type = "link" }
        sizes = { select = "i", all = true, type = "number" }
        about = { select = "div", type = "markdown" }"""
    html = '<li><a href="/x">X</a><i>1</i><i>2 TB</i><div><p>Very <b>fast</b></p><p>Quiet</p></div>'
    assert extracted(one_route(f'items = "li"\n[routes.fields]{fields}'), html).records == [
        {"at": "https://shop.example/x", "sizes": [1, 2], "about": "Very **fast**\n\nQuiet"}
    ]
    api = one_route('format = "json"\nfields = { id = "id", n = { select = "n", type = "number" }, on = "on" }')
    assert extracted(api, {"id": 7456789012345678901, "n": 0, "on": False}).records == [
        {"id": "7456789012345678901", "n": 0, "on": False, "url": URL}
    ]


@pytest.mark.parametrize(
    ("page", "outcome"),
    [
        ("", "broken"),
        ("<title>Just a moment...</title><h1>shop.example</h1><p>Checking your browser</p>", "blocked"),
    ],
)
def test_a_blank_page_or_a_wall_is_no_record(page, outcome):
    with pytest.raises(Unreadable) as failure:
        extracted(one_route('fields = { title = "h1", text = { type = "markdown" } }'), page)
    assert failure.value.outcome == outcome


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (shop().replace('key = "sku"', 'key = "skus"'), "no field 'skus'. Did you mean"),
        (shop(top='[changes]\nfields = "prize"'), "there is no field 'prize'"),
        (shop(top='[changes]\nfields = "name"\nbelow = 5'), 'need a field with type = "number"'),
        (shop().replace('"number"', '"money"'), "fields.price[1].type"),
        (shop().replace('kind = "data"\nkey = "sku"', ""), "price.type: only a data source has it"),
        (shop(more='table = "table"'), "either `table` or `items`"),
        (shop(fields=""), "fields: missing"),
    ],
)
def test_a_faulty_file_is_explained(text, said):
    with pytest.raises(UsageError) as error:
        source_of(text)
    assert said in str(error.value)
