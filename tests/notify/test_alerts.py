import random
from base64 import b64decode
from hashlib import md5
from io import BytesIO

import pytest
from PIL import Image

from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase
from browser_crawler.model.results import Result
from browser_crawler.notify import tasks as chore
from browser_crawler.store.baselines import accept
from browser_crawler.store.runs import record_run
from tests.digest.stock import DAY, HOUR, NOW
from tests.notify.services import Telegram, WeCom, configure, push

PICTURE = b"\x89PNG a screenshot"


def crawl(workspace, outcome=Outcome.BROKEN, at=NOW, times=1, picture=None):
    folder = workspace.failures / f"{at:%Y-%m-%d-%H%M%S}-v2ex"
    if picture:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "screenshot.png").write_bytes(picture)
    message = "" if outcome is Outcome.OK else "the selector `.cell <a>` found nothing"
    for _ in range(times):
        record_run(Result("v2ex", outcome, message=message, evidence=picture and str(folder)), "V2EX", at, 1)


def subjects(service):
    return [text.split("\n")[0].removeprefix("Tech Digest · ") for text in service.texts]


def test_one_alert_then_a_daily_reminder_then_a_note_of_recovery(workspace, chat):
    home, counts = configure(workspace, chat.table()), []
    for hours in range(30):
        crawl(home, Outcome.OK if hours in (0, 28, 29) else Outcome.BROKEN, NOW + hours * HOUR)
        assert chore.run(home, NOW + hours * HOUR) == [] and not chore.due(home, NOW + hours * HOUR)
        counts.append(len(chat.texts))
    assert [counts.index(count) for count in (1, 2, 3)] == [3, 27, 28]
    assert subjects(chat) == ["V2EX is failing", "V2EX is still failing", "V2EX works again"]
    assert chat.texts[0].split("\n")[1:] == [
        "Failed crawls of v2ex in a row: 3.",
        "Last success: 5 Mar 09:00.",
        "Cause (broken): the selector `.cell <a>` found nothing",
        "Next step: bc repair v2ex, or bc crawl v2ex --headed",
    ]


def test_the_threshold_and_the_language_are_settings(workspace, chat):
    home = configure(workspace, "[alerts]\nafter = 1\n" + chat.table(), "zh")
    crawl(home, Outcome.LIMITED)
    chore.run(home, NOW)
    assert "V2EX 抓取失败" in chat.text and "原因（被限流）" in chat.text and "下一步：bc status v2ex" in chat.text


@pytest.mark.parametrize(("outcome", "keys"), [(Outcome.SKIPPED, ""), (Outcome.BROKEN, 'send = "editions"')])
def test_no_alert_for_a_skipped_source_or_where_none_is_wanted(workspace, chat, outcome, keys):
    home = configure(workspace, chat.table(keys))
    crawl(home, outcome, times=5)
    assert chore.run(home, NOW) == [] and not chat.texts


def test_a_disabled_source_stops_reminding(workspace, chat):
    crawl(workspace, times=3)
    chore.run(configure(workspace, chat.table()), NOW)
    home = configure(workspace, 'sources = ["github"]\n' + chat.table())
    assert chore.run(home, NOW + 2 * DAY) == [] and not chore.due(home, NOW + 3 * DAY)
    assert subjects(chat) == ["V2EX is failing"]


@pytest.mark.parametrize(("recovers", "expected"), [(False, ["V2EX is failing"]), (True, [])])
def test_a_failed_alert_is_tried_again_while_it_is_true(workspace, chat, recovers, expected):
    home, chat.down = configure(workspace, chat.table()), True
    crawl(home, times=3)
    assert chore.run(home, NOW) and chore.run(home, NOW + HOUR) and chore.run(home, NOW + DAY)
    crawl(home, Outcome.OK if recovers else Outcome.BROKEN, NOW + DAY)
    chat.down = False
    assert chore.run(home, NOW + DAY + HOUR) == [] and subjects(chat) == expected


@pytest.mark.parametrize(
    ("keys", "logged_in", "sent"),
    [
        ("", False, True),
        ("", True, False),
        ('screenshots = "always"', True, True),
        ('screenshots = "never"', False, False),
    ],
)
def test_a_logged_in_page_is_not_shown_unless_asked_for(workspace, site, database, keys, logged_in, sent):
    service = Telegram(site)
    home = configure(workspace, service.table(keys))
    if logged_in:
        home.login_file("v2ex").parent.mkdir()
        home.login_file("v2ex").write_text("{}")
    crawl(home, times=3, picture=PICTURE)
    assert push(home) == [] and len(service.texts) == 1
    assert [PICTURE in body for body in service.pictures] == [True] * sent
    assert ("may show a logged-in page" in service.text) == (logged_in and not sent)


def test_a_large_screenshot_is_made_to_fit_and_is_alone_in_being_sent_again(workspace, site, database):
    service, noise = WeCom(site), BytesIO()
    Image.frombytes("RGB", (1280, 1700), random.Random(1).randbytes(1280 * 1700 * 3)).save(
        noise, "PNG", compress_level=0
    )
    home = configure(workspace, service.table())
    crawl(home, times=3, picture=noise.getvalue())
    service.answers[2] = service.refusal
    assert push(home) and push(home) == []
    (picture,) = service.pictures
    data = b64decode(picture["base64"])
    assert len(data) <= 2_000_000 and md5(data).hexdigest() == picture["md5"] and len(service.texts) == 1


def test_a_service_without_pictures_gets_the_text(workspace, chat):
    home = configure(workspace, chat.table())
    crawl(home, times=3, picture=PICTURE)
    assert push(home) == [] and len(chat.site.hits) == 1


def test_a_lasting_warning_alerts_and_a_failure_that_becomes_one_is_no_recovery(workspace, chat):
    home, drift = configure(workspace, chat.table()), "field score went empty"
    for hours in range(30):
        at = NOW + hours * HOUR
        if hours == 5:
            crawl(home, at=at)
        else:
            record_run(Result("v2ex", found=9, message=drift, warning=drift, drift=drift), "V2EX", at, 1)
        chore.run(home, at)
    assert subjects(chat) == ["V2EX gives less than usual"] * 2
    assert drift in chat.texts[0] and "bc accept v2ex" in chat.texts[0]
    accept("v2ex")
    chore.run(home, at + 2 * DAY)
    assert len(chat.texts) == 2


def test_an_alert_gives_its_cause_in_the_reader_s_language(workspace, chat):
    home = configure(workspace, chat.table(), "zh")
    for _ in range(3):
        record_run(Result("v2ex", Outcome.BROKEN, message=Phrase("cause.no_entries")), "V2EX", NOW, 1)
    push(home)
    assert "原因（解析失败）：响应中没有条目" in chat.texts[0]


def test_a_default_source_that_was_never_reached_has_no_reminders(workspace, chat):
    home = configure(workspace, chat.table())
    for days in range(3):
        crawl(home, Outcome.UNREACHABLE, NOW + days * DAY, times=3)
        chore.run(home, NOW + days * DAY)
    assert subjects(chat) == ["V2EX is failing"]
