"""Import files that are cut short, or whose dates need care."""

import json
import os
from datetime import UTC, datetime, timedelta

from browser_crawler.crawling.snapshot import Snapshot
from browser_crawler.model.items import Item
from browser_crawler.news.importing import ItemFile
from browser_crawler.scheduler import housekeeping
from tests.command import bc, json_lines

NOW = datetime(2026, 3, 5, 12, tzinfo=UTC)
ITEMS = [Item("s", str(n), f"潮汐 {n}", f"https://example.com/{n}", extra={"of": {"source": "x"}}) for n in range(3)]
# As version 0.1.0 wrote it.
LINES = [json.dumps(item.to_json(), ensure_ascii=False).encode() for item in ITEMS]
WHOLE = b'{"source": "s", "crawled": "2026-03-01T08:00:00Z", "items": [\n' + b",\n".join(LINES) + b"\n]}\n"


def imported(tmp_path, content):
    (tmp_path / "in.json").write_bytes(content)
    file = ItemFile(tmp_path / "in.json", NOW, UTC)
    return list(file), file


def test_a_snapshot_is_whole_on_disk_after_each_page(tmp_path):
    snapshot = Snapshot(tmp_path, "s", NOW, UTC)
    for count, item in enumerate(ITEMS, 1):
        snapshot.add([item])
        assert len(json.loads((tmp_path / "2026-03-05-1200-s.json").read_bytes())["items"]) == count
    snapshot.close()


def test_a_snapshot_cut_at_any_byte_gives_its_whole_items(tmp_path):
    later = json.dumps({"source": "t", "id": "9", "title": "Later", "url": "https://example.com/9"}).encode()
    for cut in range(WHOLE.index(b"\n"), len(WHOLE)):
        whole = [item.id for item, line in zip(ITEMS, LINES, strict=True) if line in WHOLE[:cut]]
        for added, more in ((b"", []), (later + b"\n", ["9"]), (b"\n" + later, ["9"]), (WHOLE, ["0", "1", "2"])):
            items, file = imported(tmp_path, WHOLE[:cut] + added)
            assert ([item.id for item in items], file.faults) == (whole + more, []), (cut, added)
            assert {item.first_seen.day for item in items if item.source == "s"} <= {1}
            assert file.notes or cut >= len(WHOLE) - 1


def test_housekeeping_names_the_draft_of_a_killed_crawl(workspace, database):
    draft = workspace.raw / ".0123456789abcdef.tmp"
    workspace.raw.mkdir(parents=True, exist_ok=True)
    workspace.settings_file.write_text('timezone = "UTC"')
    draft.write_bytes(WHOLE[:-20])
    os.utime(draft, ((NOW - timedelta(days=4)).timestamp(),) * 2)
    housekeeping.run(workspace, NOW)
    assert [path.name for path in workspace.raw.iterdir()] == ["2026-03-01-0800-s.json"]


def test_an_import_reads_dates_as_a_column_and_names_the_unread(workspace, tmp_path):
    workspace.settings_file.write_text('timezone = "UTC"')
    rows = [("a", "01/02/2024"), ("b", "01/02/2024"), ("c", "01/02/2024"), ("a", "25/02/2024"), ("b", "02/25/2024")]
    rows += [("a", "soon"), ("a", "2099-01-01")]
    file = tmp_path / "in.jsonl"
    with file.open("w") as out:
        for n, (source, date) in enumerate(rows):
            item = {"source": source, "title": f"T{n}", "url": f"https://example.com/{n}", "published": date}
            print(json.dumps(item | ({"first_seen": date} if source == "a" and "/" in date else {})), file=out)
    done = bc(workspace, "import", file)
    items = sorted(json_lines(bc(workspace, "export")), key=lambda item: item["title"])
    assert [item.get("published", "")[5:10] for item in items] == ["02-01", "01-02", "", "02-25", "02-25", "", ""]
    assert items[0]["first_seen"] == "2024-02-01T00:00:00Z"
    assert done.returncode == 0
    for said in ("line 3: `published` '01/02/2024' may", "line 6: `published` 'soon'", "line 7: `published` '2099"):
        assert said in done.stderr
