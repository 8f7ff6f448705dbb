"""HTML tables, read by their headers."""

import random

from tests.records.shop import extracted, one_route


def rows(html, fields=""):
    return extracted(one_route(f'table = "#t"\n{fields}'), f'<table id="t">{html}</table>').records


def test_spans_are_repeated_and_stacked_headers_joined():
    html = """<caption>Disks</caption><thead>
        <tr><th rowspan="5">Maker<th colspan="2;">Price<th rowspan=2>Note<th rowspan=2>Note<th rowspan=2>
        <tr><th>New<th>Used</thead>
        <tr><td rowspan=0>Acme<td colspan=" 2 ">10<td colspan="x">a<td>b<td>c
        <tr><td>20<td>15
        <tfoot><tr><td>Total<td>30</tfoot>"""
    assert rows(html) == [
        {"Maker": "Acme", "Price New": "10", "Price Used": "10", "Note": "a", "Note 2": "b", "column 6": "c"},
        {"Maker": "Acme", "Price New": "20", "Price Used": "15"},
    ]


def test_headings_among_the_rows_hidden_keys_and_inner_tables_are_no_data():
    head = "<tr><td><th>价格<sup class=reference>[1]</sup>"
    html = f"""<tr><th colspan=2>Title{head}<tr><td colspan=2>Group
        <tr><th>A<td><span style="DISPLAY: none">0005</span>5 元{head}
        <tr><th>B<td><table><tr><td>7</td></tr></table>"""
    assert rows(html) == [{"column 1": "A", "价格": "5 元"}, {"column 1": "B", "价格": "7"}]


def test_fields_name_columns_wherever_they_stand():
    fields = """[routes.fields]
        name = "Product"
        link = { column = "product", type = "link" }
        "Price ($)" = { type = "number" }
        sku = { select = "@id" }"""
    product, price = '<td><a href="/a">Disk</a></td>', "<td>1,299.50</td>"
    wanted = [{"name": "Disk", "link": "https://shop.example/a", "Price ($)": 1299.5, "sku": "A"}]
    assert rows(f"<tr><td>Product<td>Price<br>($)<tr id=A>{product}{price}", fields) == wanted
    assert rows(f"<tr><th>Price ($)<th>PRODUCT<tr id=A>{price}{product}", fields) == wanted


def test_any_tiling_is_read_back():
    rng = random.Random(16)
    for _ in range(60):
        height, width, grid, html = rng.randint(1, 5), rng.randint(1, 5), {}, ""
        for y in range(height):
            html += f"<tr><td>{y}"
            for x in range(width):
                if (y, x) not in grid:
                    free = next((n for n in range(width - x) if (y, x + n) in grid), width - x)
                    down, across = rng.randint(1, height - y), rng.randint(1, free)
                    grid |= {(y + i, x + j): f"{y}.{x}" for i in range(down) for j in range(across)}
                    html += f"<td rowspan={down} colspan={across}>{y}.{x}"
        head = "<tr><th>n" + "".join(f"<th>{x}" for x in range(width))
        assert rows(head + html) == [{"n": str(y)} | {str(x): grid[y, x] for x in range(width)} for y in range(height)]
