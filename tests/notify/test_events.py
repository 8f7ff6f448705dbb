from browser_crawler.notify import tasks
from browser_crawler.store.deliveries import claim_keys, story_key
from browser_crawler.store.items import all_items
from tests.digest.stock import DAY, HOUR, NOW, item, store
from tests.digest.test_events import HEADLINES, report
from tests.notify.services import configure, edition


def test_a_push_has_the_event_once_with_a_summary_and_its_outlets(workspace, service):
    home = configure(workspace, service.table())
    edition(home, report("alpha", summary="Owners get a refund"), report("beta"))
    assert tasks.run(home, NOW) == []
    edition(home, report("gamma"), at=NOW + DAY)
    assert tasks.run(home, NOW + DAY) == []
    assert (
        service.text.count("Widgetron") == 1 and "Owners get a refund" in service.text and "2 outlets" in service.text
    )


def test_a_watch_list_sends_an_event_once(workspace, chat):
    home = configure(workspace, chat.table('watch = "widgetron"'))
    store(report("alpha"), report("beta"), at=NOW - HOUR / 2)
    tasks.run(home, NOW - HOUR / 4)
    edition(home, report("gamma"))
    tasks.run(home, NOW)
    assert chat.text.count(HEADLINES["alpha"]) == len(chat.texts) == 1 and "2 outlets" in chat.text


def test_an_event_is_not_sent_if_one_of_its_pages_was(workspace, chat):
    home = configure(workspace, chat.table())
    store(report("alpha", published=NOW - DAY), report("beta"))
    claim_keys(*home.settings.push, [story_key(list(all_items())[1].story)])
    edition(home)
    assert tasks.run(home, NOW) == [] and not chat.texts


def test_the_week_is_pushed_once_with_its_first_edition(workspace, chat):
    home = configure(workspace, '[digest]\nurl = "https://example.com/d"\n' + chat.table('send = "weekly"'))
    store(*(item(f"Note {n}") for n in range(30)), at=NOW - 10 * DAY)
    store(*(item(f"Moss {word}") for word in ("benchmarks", "ports", "risks")), *map(report, HEADLINES))
    sent = []
    for days in range(6):  # From a Thursday.
        edition(home, at=NOW + days * DAY)
        assert tasks.run(home, NOW + days * DAY) == [] and not tasks.due(home, NOW + days * DAY)
        sent.append(len(chat.texts))
    assert sent == [1, 1, 1, 1, 2, 2]
    assert all(part in chat.texts[1] for part in ("2 March 2026 to 9 March 2026", "terms: Moss", "3 outlets"))
