"""What is a change, and what is not. These run on both databases."""

from datetime import timedelta

from browser_crawler.records.export import exported_columns, exported_records
from browser_crawler.records.page import write_page
from browser_crawler.records.reading import Coverage, Reading
from browser_crawler.store import baselines
from tests.records.shop import NOW, URL, changes, extracted, one_route, prices, read, shelf, shop, source_of

ABC = {"A": 1, "B": 2, "C": 3}


def test_only_a_change_on_the_site_is_a_change(database):
    read(shop(), shelf({"A": 1}), coverage=Coverage.BROKEN_OFF)
    read(shop(), shelf(ABC))
    read(shop(), shelf({"C": "3.00", "B": "$2", "A": 1}))
    assert "2 records gave no price" in read(shop(), shelf({"A": None, "B": "soon", "C": 3})).message
    assert prices() == ABC
    read(shop(), shelf(ABC))
    assert changes() == []

    edited = shop().replace('name = ".name"', 'name = "@data-sku", size = ".name"')
    read(edited, shelf(ABC | {"A": 9}))
    assert changes() == [("A", "price", 1, 9)]
    assert read(shop().replace('key = "sku"', 'key = ["name", "sku"]'), shelf(ABC)).new == 3
    assert (len(changes()), len(list(exported_records("news")))) == (1, 3)
    assert exported_columns("news") == ["sku", "name", "price", "first_seen", "last_seen"]


def test_removed_needs_a_complete_read(database):
    read(shop(), shelf(ABC))
    read(shop(), shelf({"A": 1}), coverage=Coverage.BROKEN_OFF)
    assert "2 stored records were not seen" in read(shop(), shelf({"A": 1}), coverage=Coverage.PARTIAL).message
    read(shop(), shelf(ABC).replace('data-sku="B"', ""))
    read(shop(), shelf({"A": 1, "B": 2}), coverage=Coverage.LIKELY_COMPLETE)
    assert changes() == []
    read(shop(), shelf({"A": 1, "B": 2}), coverage=Coverage.LIKELY_COMPLETE)
    assert [row["removed"] for row in exported_records("news", with_removed=True)] == [
        None,
        None,
        "2026-03-20T12:00:00Z",
    ]
    read(shop(), shelf(ABC), now=NOW + timedelta(days=1))
    assert changes() == [("C", "removed"), ("C", "added")]
    assert {(row["first_seen"][:10], row["last_seen"][:10]) for row in exported_records("news")} == {
        ("2026-03-20", "2026-03-21")
    }


def test_a_collapsed_count_removes_nothing_until_it_is_accepted(database):
    read(shop(), shelf(dict.fromkeys(range(12), 5)))
    for _ in range(3):
        read(shop(), shelf({0: 5}))
    assert changes() == []
    baselines.accept("news")
    read(shop(), shelf({0: 5}))
    assert len(changes()) == 11


def test_a_value_that_stays_missing_is_drift_unless_it_is_optional(database):
    read(shop(), shelf(ABC))
    for _ in range(3):
        assert baselines.drifted("news") == []
        read(shop(), shelf(ABC | {"A": None}))
    assert "has given no price" in baselines.accept("news")[0].reason
    read(shop(), shelf(ABC | {"A": None}))
    assert baselines.drifted("news") == changes() == []

    optional = shop().replace('"number"', '"number", optional = true')
    for price in (1, None, 4):
        read(optional, shelf(ABC | {"A": price}))
    assert changes() == [("A", "price", 1, None), ("A", "price", None, 4)]


def test_confirm_ignores_what_lasts_one_read(database):
    source = shop(top='[changes]\nconfirm = true\nfields = "price"')
    for page in (ABC, {"A": 9, "B": 2, "D": 4}, ABC, ABC):
        read(source, shelf(page))
    assert changes() == []
    for page in ({"A": 8, "B": 2}, {"A": 7, "B": 2, "E": 5}, {"A": 7, "B": 2, "E": 5}):
        read(source, shelf(page).replace("Disk", "Drive"))
    assert changes() == [("C", "removed"), ("A", "price", 1, 7), ("E", "added")]


def test_rows_with_one_key_are_reported(database):
    result = read(shop(), shelf([("A", 1), ("A", 2), ("B", 3)]), shelf({"B": 3}))
    assert "1 row has a duplicate key (A)" in result.warning
    assert "1 row is a duplicate of another (B)" in result.message
    assert prices() == {"A": 1, "B": 3}


def test_dates_keep_their_order_and_an_age_is_no_change(database):
    source = one_route('items = "li"\nfields = { id = "@id", at = { type = "date" } }', 'key = "id"')
    read(source, "<li id=a>25/04/2026<li id=b>3 hours ago")
    read(source, "<li id=a>03/04/2026<li id=b>3 hours ago", now=NOW + timedelta(minutes=40))
    assert changes() == [("a", "at", "2026-04-25", "2026-04-03")]


def test_an_unchanged_page_keeps_its_records_in_a_resumed_read(database):
    source = source_of(shop())
    read(source, shelf(ABC))
    assert Reading.begin(source, source.routes[0]).keep_page(URL, NOW) == 3
    resumed = Reading.begin(source, source.routes[0], resume=True)
    resumed.save_page(extracted(source, shelf({"D": 4}), url=f"{URL}/2"), NOW)
    resumed.end(Coverage.COMPLETE, NOW)
    assert changes() == [("D", "added")]


def test_fields_keep_their_names_and_the_page_shows_them_as_text(database, workspace):
    fields = 'fields = { key = "@id", first_seen = "b", "<价格>" = { select = "i", type = "number" } }'
    source = one_route(f'items = "li"\n{fields}', 'key = "key"')
    for day, price in enumerate((60, 9.99)):
        read(source, f"<li id={'长' * 3000}><b>&lt;script>x</b><i>{price}</i>", now=NOW + timedelta(days=day))
    [row] = exported_records("news")
    assert (row["first_seen"], row["_first_seen"], row["<价格>"]) == ("<script>x", "2026-03-20T12:00:00Z", 9.99)
    page = write_page(workspace, "news", NOW).read_text("utf-8")
    assert "<script" not in page
    assert all(part in page for part in ("&lt;价格&gt;", "60 → <b>9.99</b>", "−83%", "Lowest 9.99, highest 60"))
