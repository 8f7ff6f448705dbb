"""A data source through `bc`, as a user meets it."""

import csv
import io
from pathlib import Path

from browser_crawler.records.export import write_records_csv
from browser_crawler.records.markdown_files import write_markdown_files
from tests.command import bc, json_lines
from tests.crawling import write_source
from tests.notify.services import Feishu, configure
from tests.records.shop import one_route, read, shelf, shop


def test_a_price_that_falls_is_pushed_listed_and_exported(site, make_site, workspace, tmp_path):
    chat = Feishu(make_site())
    configure(workspace, chat.table('send = "alerts"'))
    write_source(workspace, shop(site.url("/"), '[changes]\nto = "team"'), "shop")
    for price in ("$59.99", "$9.99"):
        site["/"] = shelf({"A": price, "007": "-$5.00"})
        crawl = bc(workspace, "crawl", "shop")
    assert "Disk A: 59.99 → 9.99" in chat.text
    assert Path(crawl.stdout.splitlines()[-1]) == workspace.data / "records" / "shop.html"
    assert not any("Disk A" in path.read_text("utf-8") for path in (workspace.data / "site").rglob("*.*"))

    [change] = json_lines(bc(workspace, "changes", "Shop", "--json"))
    assert change == {
        "key": "A",
        "change": "changed",
        "field": "price",
        "old": 59.99,
        "new": 9.99,
        "seen": change["seen"],
    }
    bc(workspace, "export", "--source", "shop", "-o", tmp_path / "shop.csv")
    assert (
        "\ufeffsku,name,price,first_seen,last_seen\r\nA,Disk A,9.99," in (tmp_path / "shop.csv").read_bytes().decode()
    )


def test_cells_are_what_a_spreadsheet_needs():
    out, values = io.StringIO(), [-5, 1e-7, 10**16 + 1, "=1+1", "007", None, ["a", 2], "x" * 40_000]
    assert write_records_csv(out, ["=cmd"], ({"=cmd": value} for value in values)) == 1
    cells = [row[0] for row in csv.reader(io.StringIO(out.getvalue()[1:]))]
    assert cells[:-1] == ["'=cmd", "-5", "0.0000001", "'10000000000000001", "'=1+1", "'007", "", "a, 2"]


def test_each_record_has_a_file_of_its_own_inside_the_folder(database, tmp_path):
    folder, keys = tmp_path / "out", ["../up", "UP", "up", "con", "指南", "mine", "长" * 300]
    source = one_route('items = "li"\nfields = { id = "@id", text = { type = "markdown" } }', 'key = "id"')
    folder.mkdir()
    (folder / "mine.md").write_text("My notes")
    for kept in (keys, keys[1:]):
        read(source, "".join(f'<li id="{key}"><h2>Title</h2><p>Text</p></li>' for key in kept))
        assert write_markdown_files("news", folder, ["text"], with_removed=False, new_since=None) == len(kept)
        assert len(list(folder.iterdir())) == len(kept) + 1
    assert (folder / "mine.md").read_text() == "My notes"
    text = (folder / "指南.md").read_text("utf-8")
    assert text.startswith('---\nkey: "指南"\nid: "指南"\n')
    assert text.endswith("---\n\n## Title\n\nText\n")
