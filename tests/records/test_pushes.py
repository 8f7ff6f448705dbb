"""Pushes of changes, to mocks of the chat services."""

import random

import pytest

from browser_crawler.records.diffs import passages
from browser_crawler.records.pushes import queue_changes
from browser_crawler.store.deliveries import outgoing
from tests.notify.services import SERVICES, Feishu, configure, push
from tests.records.shop import one_route, read, shelf, shop, source_of

TO = '[changes]\nto = "Team"\n'


@pytest.mark.parametrize(
    ("settings", "pushed"),
    [
        ("", "ABDEC"),
        ("below = 10", "AD"),
        ("above = 100", "BE"),
        ("below = 10\nabove = 102", "ADE"),
        ("above = 10\nbelow = 102", "B"),
        ("percent = 2", "A"),
        ("percent = 1", "AB"),
        ('percent = 2\non = ["changed", "removed"]', "AC"),
        ('on = "added"', "DE"),
    ],
)
def test_thresholds_choose_what_is_pushed(site, database, workspace, settings, pushed):
    workspace, source = configure(workspace, Feishu(site).table()), source_of(shop(top=TO + settings))
    read(source, shelf({"A": 59.99, "B": 100, "C": 1}))
    assert queue_changes(workspace, source) == []
    read(source, shelf({"A": 9.99, "B": 101, "D": 5, "E": 500}))
    assert (queue_changes(workspace, source), queue_changes(workspace, source)) == (["team"], [])
    [waiting] = outgoing("team")
    assert "".join(entry["title"].partition("Disk ")[2][0] for entry in waiting.message["entries"]) == pushed


def test_a_new_destination_gets_no_history_and_a_price_that_returns_is_pushed_again(site, database, workspace):
    chat, source = Feishu(site), source_of(shop(top=TO))
    workspace = configure(workspace, chat.table())
    for price, each in (
        (1, source_of(shop())),
        (59.99, source_of(shop())),
        (9.99, source),
        (59.99, source),
        (9.99, source),
    ):
        read(each, shelf({"A": price}))
        queue_changes(workspace, each)
    assert push(workspace) == []
    assert (chat.text.count("Disk A: 59.99 → 9.99"), chat.text.count("→")) == (2, 3)


@pytest.mark.parametrize("kind", SERVICES)
def test_a_long_diff_is_shortened_with_the_new_text_first(site, database, workspace, kind):
    chat, source = kind(site), one_route('fields = { text = { select = "div", type = "markdown" } }', TO)
    workspace = configure(workspace, chat.table())
    for word in ("旧的条款", "新的规定"):
        read(source, "<div>" + "".join(f"<p>{word * 20}{n}</p>" for n in range(50)))
    queue_changes(workspace, source)
    assert push(workspace) == []
    assert "+ 新的规定" in chat.text
    assert "diff shortened" in chat.text


def test_a_diff_shows_the_words_around_each_change():
    old = "# Terms\n\n" + "Filler. " * 50 + "The fee is 5 dollars a month.\n\n运费由买家承担，七天内可以退货。\n\nGone."
    new = old.replace("is 5", "is 9").replace("七天", "三天").replace("\n\nGone.", "").replace("Terms", "Terms\n\nNew.")
    found = list(passages(old, new))
    assert found[0].new.startswith("New.")
    assert "The fee is 5 dollars" in found[1].old
    assert "三天内可以退" in found[-1].new
    assert sum(len(each.old) for each in found) < 160


def test_a_diff_misses_no_new_word():
    rng = random.Random(16)
    for size in (1, 5, 40, 4000):
        words = [rng.choice(["a ", "b ", "字", "c\n"]) for _ in range(size)]
        changed = [f"new{n} " if rng.random() < 0.1 else word for n, word in enumerate(words)]
        shown = " ".join(each.new for each in passages("".join(words), "".join(changed)))
        assert all(word.strip() in shown for word in changed if word.startswith("new"))
