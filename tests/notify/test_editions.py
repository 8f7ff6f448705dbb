from datetime import timedelta

import pytest

from browser_crawler.errors import UsageError
from browser_crawler.notify import tasks as chore
from browser_crawler.notify.delivery import send_waiting
from browser_crawler.notify.outbox import Entry, queue
from browser_crawler.store.database import close_database
from browser_crawler.store.locks import try_lock
from tests.command import bc
from tests.digest.stock import DAY, HOUR, NOW, item, store
from tests.notify.services import TOKEN, Feishu, configure, edition, push


def listed(text):
    return sorted(line[2:].split(" — ")[0] for line in text.split("\n") if line.startswith("• "))


def test_nothing_configured_needs_no_database(workspace):
    close_database()
    assert not chore.due(workspace, NOW) and chore.run(workspace, NOW) == []


def test_by_default_the_top_stories_come_once_without_general(workspace, chat):
    home = configure(workspace, '[digest]\nurl = "https://example.com/d"\n' + chat.table())
    assert chore.run(home, NOW - HOUR) == [] and not chore.due(home, NOW - HOUR)
    edition(home, item("gossip", category="general", score=999), *(item(f"s{n}", score=n) for n in range(10)))
    assert chore.due(home, NOW) and chore.run(home, NOW) == []
    assert not chore.due(home, NOW) and push(home) == []
    assert listed(chat.text) == [f"s{n}" for n in range(3, 10)]
    assert chat.text.startswith("Tech Digest · 5 March 2026\n") and chat.text.endswith("The whole edition: 11 stories")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('categories = "Security"', ["Rust CVE", "Zero day"]),
        ('keywords = ["rust", "大模型"]', ["Rust CVE", "Rust jokes", "国产大模型"]),
        ('keywords = "rust"\ncategories = ["security"]', ["Rust CVE"]),
        ('categories = "security"\nlimit = 1', ["Zero day"]),
        ('categories = "mobile"', []),
        ('send = "alerts"', []),
    ],
)
def test_each_destination_has_its_own_filter(workspace, chat, make_site, keys, expected):
    other = Feishu(make_site())
    home = configure(workspace, chat.table(keys) + other.table(name="all"))
    security = item("Zero day", category="security"), item("Rust CVE", category="security")
    edition(home, *security, item("Rust jokes", category="general"), item("国产大模型"), item("Trust"))
    assert chore.run(home, NOW) == [] and not chore.due(home, NOW)
    assert listed(chat.text) == expected and len(chat.texts) == bool(expected) and len(listed(other.text)) == 4


def test_a_new_destination_gets_only_the_latest_edition(workspace, chat):
    home = configure(workspace, chat.table())
    for days in range(3):
        edition(home, item(f"day {days}"), at=NOW + days * DAY)
    chore.run(home, NOW + 2 * DAY + HOUR)
    assert listed(chat.text) == ["day 2"]


def test_after_three_days_down_one_push_covers_the_gap(workspace, chat, make_site):
    other = Feishu(make_site())
    home = configure(workspace, '[digest]\nurl = "https://example.com/"\n' + chat.table() + other.table(name="well"))
    for days in range(5):
        chat.down = days in (1, 2, 3)
        edition(home, item(f"day {days}"), at=NOW + days * DAY)
        assert len(chore.run(home, NOW + days * DAY)) == chat.down
    assert list(map(listed, chat.texts)) == [["day 0"], ["day 1", "day 2", "day 3", "day 4"]]
    assert "6 March 2026 to 9 March 2026" in chat.texts[1] and chat.links[-1] == "https://example.com/archive.html"
    assert list(map(listed, other.texts)) == [[f"day {days}"] for days in range(5)]


def test_the_rest_of_a_push_that_has_begun_outlives_the_next_edition(workspace, chat):
    home, titles = configure(workspace, chat.table("limit = 20")), [f"{n:02}{'长' * 500}" for n in range(20)]
    edition(home, *(item(title, url=f"https://example.com/{title[:2]}") for title in titles))
    chat.answers[2] = chat.refusal
    assert push(home)
    edition(home, item("next"), at=NOW + DAY)
    assert push(home, NOW + DAY) == []
    assert listed(chat.text) == [*titles, "next"] and listed(chat.texts[-1]) == ["next"]


def test_a_watched_story_comes_at_once_and_not_again_in_the_morning(workspace, chat):
    home = configure(workspace, chat.table('watch = ["OpenSSL", "漏洞"]'))
    store(item("Old OpenSSL news"), at=NOW - 3 * DAY)
    store(item("OpenSSL 4 is out"), item("Something else"), at=NOW - 5 * HOUR)
    assert chore.run(home, NOW - 5 * HOUR) == [] and not chore.due(home, NOW - 5 * HOUR)
    assert chat.text == "Tech Digest · Watch list\n• OpenSSL 4 is out — news · OpenSSL"
    store(item("OpenSSL 4 is out", "other"), item("内核", summary="一个新漏洞"), at=NOW - 4 * HOUR)
    assert chore.due(home, NOW - 4 * HOUR) and chore.run(home, NOW - 4 * HOUR) == []
    edition(home)
    chore.run(home, NOW)
    assert list(map(listed, chat.texts[1:])) == [["内核"], ["Old OpenSSL news", "Something else"]]


def test_a_second_run_leaves_a_destination_to_the_first(workspace, chat):
    home = configure(workspace, chat.table())
    edition(home, item("one"))
    with try_lock("push:team"):
        assert chore.run(home, NOW) == [] and not chat.texts
    assert chore.run(home, NOW) == [] and len(chat.texts) == 1


def test_a_lasting_failure_is_tried_less_often(workspace, chat):
    home, chat.down = configure(workspace, chat.table()), True
    edition(home, item("one"))
    assert [len(push(home)) for _ in range(5)] == [1] * 5 and chore.due(home, NOW)
    push(home)
    assert not chore.due(home, NOW + timedelta(minutes=1)) and chore.due(home, NOW + timedelta(minutes=2))


def test_a_message_that_is_always_refused_does_not_block_the_rest(workspace, chat):
    home = configure(workspace, chat.table())
    chat.allows = lambda hit, sent: b"forbidden" not in hit.body
    queue(home, "team", "First", [Entry("1", "forbidden")])
    queue(home, "team", "Second", [Entry("2", "fine")])
    assert all(push(home) for _ in range(3)) and not chat.texts
    assert "gave up on 'First'" in push(home)[0]
    assert listed(chat.text) == ["fine"] and not chore.due(home, NOW)


def test_the_outbox_sends_each_key_once(workspace, chat):
    home = configure(workspace, chat.table("send = []"))
    one, two = Entry("job:1", "One", "https://example.com/1", "Acme"), Entry("job:2", "Two")
    assert [queue(home, "Team", "Jobs", jobs) for jobs in ([one, one], [one, two], [])] == [1, 1, 0]
    assert send_waiting(home, NOW) == [] and chat.texts == ["Jobs\n• One — Acme\n• Two"]
    assert queue(home, "team", "Jobs", [one, two]) == 0
    with pytest.raises(UsageError, match="Did you mean 'team'"):
        queue(home, "tem", "Jobs", [one])


def test_commands(workspace, chat, make_site):
    broken = Feishu(make_site())
    home, broken.down = configure(workspace, broken.table(name="broken") + chat.table()), True
    done = bc(home, "notify", "test")
    assert (done.returncode, done.stdout) == (1, "team: sent by Feishu\n")
    assert "broken" in done.stderr and "HTTP 502" in done.stderr and TOKEN not in done.stderr
    for name in ("team", "broken"):
        queue(home, name, "Jobs", [Entry("1", "One")])
    assert bc(home, "notify", "send").returncode == 1 and listed(chat.text) == ["One"]
    shown = bc(home, "notify", "pending").stdout
    assert "broken: 1 waiting, never sent\n  Jobs [1]\n  Push to broken failed" in shown
    assert "team: nothing waiting, last sent 20" in shown
    assert bc(home, "notify", "drop", "broken").stdout == "broken: 1 dropped\n" and not chore.due(home, NOW)


def test_a_destination_can_choose_sources(workspace, chat):
    home = configure(workspace, chat.table('sources = "V2EX"\nwatch = "OpenSSL"'))
    edition(home, item("Gossip", "v2ex", category="general"), item("Model", "github"), item("OpenSSL 4", "github"))
    assert chore.run(home, NOW) == []
    assert (listed(chat.text), len(chat.texts)) == (["Gossip"], 1)
