"""Each shortcut gives what the long way gives."""

import json
import random
import re

from browser_crawler.digest import ranking
from browser_crawler.digest.outlets import Outlets
from browser_crawler.pipeline import headlines, links
from browser_crawler.pipeline.words import Words
from browser_crawler.store.stories import StoryItem
from tests.digest.stock import NOW

STARTS = (
    "https://example.com",
    "http://www.a.b:80",
    "http://127.0.0.1:65535",
    "http://a:65536",
    "HTTP://A",
    "",
    "",
    "/",
)
PARTS = (*"///?#&=.;:@\\ %[]\"'~-_", "..", "a", "index.html", "utm_source=x", "%7e", "%2F", "中", "8080", "\n")


def labelled(shared, name):
    return [json.loads(line) for line in (shared / "labels" / name).read_text("utf-8").splitlines()]


def readings(pairs):
    links.canonical.cache_clear()
    return [(links.web_link(link, base), links.host_of(link), links.canonical(link)) for link, base in pairs]


def test_plain_links(shared, monkeypatch):
    rng = random.Random(1)
    made = [rng.choice(STARTS) + "".join(rng.choices(PARTS, k=rng.randrange(6))) for _ in range(10_000)]
    pairs = [(link, rng.choice(made)) for link in made + [row["url"] for row in labelled(shared, "events.jsonl")]]
    quick = readings(pairs)
    monkeypatch.setattr(links, "_PLAIN", re.compile("(?!)"))
    assert quick == readings(pairs)


def test_the_hints_of_an_offer(shared):
    titles = [row["title"].casefold() for name in ("events.jsonl", "titles.jsonl") for row in labelled(shared, name)]
    titles += re.findall(r"[\u3400-\u9fff]+", headlines._OFFER.pattern)
    offers = [title for title in titles if headlines._OFFER.search(title)]
    assert len(offers) > 20
    assert all(map(headlines.is_offer, offers))


def test_the_story_of_one_item(shared):
    rng, preferences = random.Random(1), ranking.Preferences(favoured=Words(["AI"]))
    for row in labelled(shared, "events.jsonl"):
        texts = row["source"], row["title"], row["url"], rng.choice([row.get("summary"), row["title"], ""])
        about = rng.choice(["ai", "general"]), row.get("score"), 3, rng.choice([None, "https://u:p@a.example/1"])
        entry = StoryItem(NOW, {}, rng.choice(["e", None]), "s", *texts, *about, 1, None, None)
        placed = ranking._Placed(rng.choice([0, rng.random()]), rng.random() < 0.5, entry)
        joint = ranking._joint_story("e", [placed], {}, Outlets({}), preferences)
        assert ranking._lone_story("e", placed, {}, preferences) == joint
