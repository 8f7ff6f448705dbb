import json
import random
from itertools import combinations

import pytest

from browser_crawler.pipeline.events import Report, group_reports
from browser_crawler.pipeline.headlines import is_offer
from browser_crawler.pipeline.links import story_id
from tests.digest.stock import DAY, NOW


def report(title, source, **fields):
    url = f"https://{source}.example/1"
    return Report(f"{source} {title}", None, NOW, frozenset([source]), (title,), "", url)._replace(**fields)


def joined(*reports):
    return len(set(group_reports(reports).values())) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Python 3.13 released", "Python 3.13.0 is out"),
        ("Python 3.13 released", "Ｐｙｔｈｏｎ 3.13 正式发布"),
        ("Acme buys Widgetron for $2 billion", "Widgetron to be acquired by Acme in $2 billion deal"),
        ("Cloudflare outage takes down Discord and Shopify", "Discord, Shopify hit by major Cloudflare outage"),
        ("星河科技完成对蓝鲸机器人的收购", "如何看待星河科技收购蓝鲸机器人？"),
    ],
)
def test_reports_of_one_event_are_joined(one, other):
    assert joined(report(one, "a"), report(other, "b"))
    assert not joined(report(one, "a"), report(other, "b", time=NOW + 3 * DAY))


@pytest.mark.parametrize("source", "ab")
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Python 3.13 released", "Python 3.14 released"),
        ("Python 3.13 released with a faster garbage collector", "3.14 released with a faster garbage collector"),
        ("Pixel 9 camera teardown shows bigger sensor", "Pixel 10 camera teardown shows bigger sensor"),
        ("Acme hires Backend Platform Engineer I", "Acme hires Backend Platform Engineer II"),
        ("招聘高级C++开发工程师", "招聘高级C#开发工程师"),
        ("科技爱好者周刊第 301 期", "科技爱好者周刊第 302 期"),
        ("Rust 1.80 released", "Zig 1.80 released"),
        ("Google announces new Maps", "Google announces new Wallet"),
        ("ann/awesome-agent-skills", "bob/awesome-agent-skills"),
        ("!!!", "???"),
    ],
)
def test_titles_that_only_look_alike_stay_apart(one, other, source):
    assert not joined(report(one, "a"), report(other, source))


@pytest.mark.parametrize("order", [1, -1])
def test_two_repositories_stay_apart_whichever_source_listed_one_first(order):
    titles = ("sample_lab/pocket-llm", "Show HN: Pocket LLM, a language model in a 9 MB binary")[::order]
    pocket = report("pocket", "a", titles=titles, url="https://github.com/sample_lab/pocket-llm")
    ledger = report("sample_lab/pocket-ledger", "b", url="https://github.com/sample_lab/pocket-ledger")
    assert not joined(pocket, ledger)


def test_a_title_without_a_version_does_not_join_two_versions():
    titles = [f"Python {version} released with faster garbage collector" for version in ("3.13", "", "3.14")]
    first, _, last = (
        group_reports(list(map(report, titles, "abc")))[f"{s} {t}"] for s, t in zip("abc", titles, strict=True)
    )
    assert first != last


def test_existing_events_gain_reports_but_are_not_joined():
    title = "Acme recalls exploding Widgetron batteries"
    found = group_reports(
        [report(title, "a", event="x"), report(title, "b", event="y"), report(title, "c", time=NOW - DAY)]
    )
    assert found in ({f"c {title}": "x"}, {f"c {title}": "y"})


def test_a_real_day_in_any_order_and_in_parts(shared):
    rows = [json.loads(line) for line in (shared / "labels/events.jsonl").read_text("utf-8").splitlines()]
    pages = {}
    for row in rows:
        row["page"] = story_id(row["url"])
        pages[row["page"]] = report(
            row["title"], row["source"], id=row["page"], summary=row.get("summary", ""), url=row["url"]
        )
    reports = list(pages.values())
    at_once, in_parts = group_reports(reports), {}
    random.Random(1).shuffle(reports)
    assert group_reports(reports) == at_once
    for end in (150, 300, None):
        in_parts |= group_reports([each._replace(event=in_parts.get(each.id)) for each in reports[:end]])
    for events, most_wrong in ((at_once, 4), (in_parts, 8)):
        pairs = [(a, b) for a, b in combinations(rows, 2) if events[a["page"]] == events[b["page"]]]
        others = [(a, b) for a, b in pairs if not a["event"] or a["event"] != b["event"]]
        assert len(pairs) - len(others) >= 58
        assert sum(not set(a["related"]) & set(b["related"]) for a, b in others) <= most_wrong


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("These earbuds are $40 off today", True),
        ("Giveaway: win a keyboard", True),
        ("The best laptop deals this week", True),
        ("This monitor is now only $199", True),
        ("新应用上线，送 ３０ 个兑换码", True),
        ("评论区抽奖：机械键盘", True),
        ("[推广] 云服务器", True),
        ("A pack of trackers is only $65 right now", True),
        ("Win a free laptop", True),
        ("新年福利，送 T 恤", True),
        ("How to win a hackathon", False),
        ("Acme signs a $2 billion deal", False),
        ("Acme laid off 20% of its staff", False),
        ("How caching can save $3 million", False),
        ("A lock-free queue", False),
        ("股价跌至历史低点", False),
        ("如何设计抽奖系统", False),
        ("平台向用户推送会员涨价通知", False),
    ],
)
def test_offers(title, expected):
    assert is_offer(title) == expected


@pytest.mark.parametrize(("sources", "sites"), [(20, 20), (1, 20), (1, 1)])
def test_leaving_out_light_terms_finds_the_same_events(monkeypatch, sources, sites):
    rng, titles = random.Random(1), []
    words = ["".join(rng.choices("bcdfghkmnprtvw", k=6)) for _ in range(3000)]
    for _ in range(1200):
        title = rng.choices(words, [1 / place for place in range(5, len(words) + 5)], k=rng.randint(4, 14))
        titles.append(rng.choice(titles)[: rng.randint(3, 8)] + title[:5] if titles and rng.random() < 0.3 else title)
    reports = [
        report(" ".join(title), f"s{n % sources}", id=str(n), url=f"https://site{n % sites}.example/{n}")
        for n, title in enumerate(titles)
    ]
    quick = group_reports(reports)
    monkeypatch.setattr("browser_crawler.pipeline.events._least_cosine", lambda texts: 0)
    assert group_reports(reports) == quick and len(set(quick.values())) < len(reports)
