import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from browser_crawler.model.items import Item
from browser_crawler.store.items import save_items
from browser_crawler.store.models import Score, Story
from tests.command import bc_command
from tests.crawling import stored

NOW = datetime(2026, 3, 5, tzinfo=UTC)
ITEM = Item("hn", "1", "First title", "https://example.com/a?utm_source=x", category="ai")
pytestmark = pytest.mark.usefixtures("database")


def save(*items, days=0):
    return sum(save_items([(item, 1) for item in items], NOW + timedelta(days=days)))


def test_seeing_an_item_again_updates_it_and_keeps_its_story():
    assert save(ITEM._replace(summary="From the API", score=5, extra={"a": 1})) == 1
    [before] = stored()
    assert save(ITEM._replace(title="Edited", url="https://example.com/moved", extra={"b": 2}), days=400) == 0
    assert stored() == [before._replace(title="Edited", url="https://example.com/moved", extra={"a": 1, "b": 2})]

    save(ITEM._replace(source="reddit"), ITEM._replace(source="v2ex", url="http://example.com/moved/"), days=401)
    assert {item.story for item in stored()} == {before.story}
    assert Story.get().first_seen == NOW


def test_one_title_under_two_links_is_two_stories():
    assert save(ITEM, ITEM._replace(id="2", url="https://example.com/A"), ITEM) == 2
    assert len({item.story for item in stored()}) == 2


def test_scores_are_recorded_when_they_change():
    for day, score in enumerate([5, 5, None, 9]):
        save(ITEM._replace(score=score), days=day)
    assert [(row.seen - NOW).days for row in Score.select().order_by(Score.seen)] == [0, 3]


def test_several_processes_store_the_same_items_at_once(workspace, tmp_path):
    file = tmp_path / "items.jsonl"
    lines = (json.dumps({"source": "s", "title": f"T{n}", "url": f"https://example.com/{n}"}) for n in range(500))
    file.write_text("\n".join(lines))
    imports = [
        subprocess.Popen(bc_command(workspace, "import", file), stderr=subprocess.PIPE, text=True) for _ in "abc"
    ]
    said = [process.communicate()[1] for process in imports]
    assert [process.returncode for process in imports] == [0, 0, 0], said
    assert sum(int(line.split()[3]) for line in said) == len(stored()) == 500
