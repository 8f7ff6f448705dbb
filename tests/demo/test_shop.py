from tests.command import bc, json_lines


def test_the_shop_shows_a_price_that_falls_and_a_page_that_changes(workspace):
    workspace.settings_file.write_text('language = "zh"\n')
    done = bc(workspace, "demo", "--shop", "--json")
    assert [(each["source"], each["outcome"], each["found"]) for each in json_lines(done)] == [
        ("shop", "ok", 6),
        ("guide", "ok", 3),
    ]
    assert "硬盘 A" in done.stderr
    assert "59.99 → 9.99" in done.stderr
    assert "保修 3 年" in done.stderr
