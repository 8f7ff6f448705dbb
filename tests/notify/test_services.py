import json
import logging
import re
from datetime import timedelta
from itertools import accumulate
from urllib.parse import parse_qs

import pytest

from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.network.profiles import DIRECT
from browser_crawler.notify import tasks as chore
from browser_crawler.notify.delivery import send_test
from browser_crawler.notify.http import PushClient
from browser_crawler.notify.messages import Message
from browser_crawler.notify.outbox import Entry, queue
from browser_crawler.notify.recipient import Refused, SlowDown
from browser_crawler.notify.services import webhooks
from tests.digest.stock import NOW, item
from tests.notify.services import SECRET, TOKEN, DingTalk, Feishu, Slack, Telegram, WeCom, configure, edition, push
from tests.proxies import HttpProxy, SocksProxy, closed_port
from tests.website import Answer

CHINESE = [f"第{n:03}篇：大模型推理服务在生产环境中的性能优化与成本控制实践经验总结😀" for n in range(200)]


def entries(titles):
    return [Entry(title, title, f"https://example.com/{n}", "掘金") for n, title in enumerate(titles)]


def test_200_chinese_titles_are_split_between_items_and_only_a_failed_part_is_sent_again(workspace, service):
    home = configure(workspace, '[digest]\nurl = "https://example.com/d/"\n' + service.table("limit = 200"), "zh")
    edition(home, *map(item, CHINESE), item("闲聊", category="general"))
    service.answers[2] = service.refusal
    (failure,) = push(home)
    assert "refused" in failure and TOKEN not in failure and len(service.texts) == 1
    for minutes in (5, 10):
        assert push(home, NOW + timedelta(minutes=minutes)) == []
    assert [service.text.count(title) for title in CHINESE] == [1] * 200
    total = len(service.texts)
    assert [text.split("\n")[0] for text in service.texts] == [
        f"技术日报 · 2026年3月5日 ({n}/{total})" for n in range(1, total + 1)
    ]
    assert len(service.site.hits) == total + 1 and not chore.due(home, NOW + timedelta(hours=1))
    assert service.links[-1] == "https://example.com/d/2026-03-05.html" and "查看本期全部 201 条" in service.texts[-1]


def test_titles_stay_literal_and_mention_nobody(workspace, service):
    literal = ['Why <script type="module">?', "Vec<T> &amp; *b* _i_ `c`", "=1+1", "[x](https://e.example) </a>"]
    mentions = ["<!channel> hi", "<@all> hi", '<at user_id="all">x</at>', "@all @everyone @所有人"]
    home = configure(workspace, service.table())
    odd = [
        Entry("js", "a\x08b\uffff\ud800\r\nc", "javascript:alert(1)"),
        Entry("cn", "cn", 'https://u:p@例子.cn/文 "x'),
    ]
    queue(home, "team", "List", [*entries(literal + mentions), *odd])
    assert push(home) == []
    assert all(title in service.text for title in [*literal, "ab c"])
    assert all(title in service.text.replace("\u200b", "") for title in mentions)
    raw = b"".join(hit.body for hit in service.site.hits).decode()
    assert not re.search(r"<!channel|<@|<at |@all|@everyone|javascript", raw)
    assert service.links[-1] == "https://xn--fsqu00a.cn/%E6%96%87%20%22x"


def test_a_page_that_is_not_the_services_reply_is_a_failure(workspace, service):
    service.answers[1] = Answer("<h1>Sign in to the Wi-Fi</h1>")
    with pytest.raises(CrawlerError, match="not the service's own"):
        send_test(configure(workspace, service.table()), "team", NOW)


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        (Feishu, f"feishu://{TOKEN}"),
        (Feishu, f"lark://{TOKEN}"),
        (DingTalk, f"dingtalk://{SECRET}@{TOKEN}"),
        (WeCom, f"wecombot://{TOKEN}"),
        (Slack, f"slack://T012/B034/{TOKEN}"),
    ],
)
def test_apprise_urls_use_our_own_channels(workspace, site, database, kind, url):
    service = kind(site)
    (workspace.home / ".env").write_text(f"HOOK={url}\n")
    secret = service.keys if kind is Feishu else ""
    home = configure(workspace, f'[push.team]\nurl = "${{HOOK}}"\nserver = "{site.origin}"\n{secret}')
    assert send_test(home, "team", NOW) == kind.__name__
    assert "The destination team works." in service.text


def test_a_slack_bot_sends_its_token_in_a_header(workspace, site, database):
    site["/api/chat.postMessage"] = {"ok": True}
    home = configure(workspace, f'[push.team]\nurl = "slack://xoxb-1-{TOKEN}/#news"\nserver = "{site.origin}"')
    send_test(home, "team", NOW)
    (hit,) = site.hits
    assert hit.headers["Authorization"] == f"Bearer xoxb-1-{TOKEN}" and json.loads(hit.body)["channel"] == "#news"


def test_the_pace_is_kept_across_runs(workspace, site, database):
    service, sleeps = WeCom(site), []
    home = configure(workspace, service.table())
    for n in range(21):
        queue(home, "team", "List", entries([f"title {n}"]))
        push(home, sleeps=sleeps)
        assert len(sleeps) == (n == 20)
    assert 30 < sleeps[0] <= 61 and len(service.texts) == 21


def test_a_long_push_leaves_the_rest_to_a_later_tick(workspace, site, database):
    service, sleeps = WeCom(site), []
    home = configure(workspace, service.table())
    queue(home, "team", "List", entries(f"{n} {'长' * 500}" for n in range(70)))
    assert push(home, sleeps=sleeps) == []
    assert 20 < len(service.texts) < 70 and max(accumulate(sleeps)) <= 180 and chore.due(home, NOW)


def test_a_short_retry_after_is_waited_out_and_a_long_one_is_kept_across_runs(workspace, site, database):
    service, sleeps = Telegram(site), []
    home = configure(workspace, service.table())
    service.answers[1] = Answer({"ok": False, "parameters": {"retry_after": 40}}, 429)
    service.answers[2] = Answer("", 429, {"Retry-After": "900"})
    queue(home, "team", "List", entries(["one"]))
    assert "wait 900 s" in push(home, sleeps=sleeps)[0]
    assert len(sleeps) == 1 and 30 < sleeps[0] <= 40
    queue(home, "team", "List", entries(["two"]))
    assert not chore.due(home, NOW + timedelta(minutes=10))
    assert push(home, NOW + timedelta(minutes=10)) == [] and len(site.hits) == 2
    assert chore.run(home, NOW + timedelta(minutes=20)) == []
    assert len(service.texts) == 1 and "one" in service.text and "two" in service.text


def test_dingtalk_is_left_alone_for_ten_minutes_when_it_says_too_fast(workspace, site, database):
    service = DingTalk(site)
    home = configure(workspace, service.table())
    service.answers[1] = Answer({"errcode": 410100, "errmsg": "send too fast"})
    queue(home, "team", "List", entries(["one"]))
    assert push(home)
    assert [chore.due(home, NOW + timedelta(minutes=minutes)) for minutes in (9, 12)] == [False, True]


def test_one_chat_that_fails_neither_holds_up_nor_repeats_for_the_others(workspace, site, database):
    service = Telegram(site)
    home, service.blocked = configure(workspace, service.table(chats="41/42")), (41,)
    for title in ("one", "two"):
        queue(home, "team", "List", entries([title]))
        assert "Telegram 41" in push(home)[0]
    service.blocked = ()
    assert push(home) == [] and service.chats == [42, 42, 41, 41]


@pytest.mark.parametrize("kind", [HttpProxy, SocksProxy])
@pytest.mark.parametrize("own", [True, False])
def test_a_destination_uses_its_proxy(workspace, site, database, kind, own):
    service = Telegram(site)
    site["/hook"] = "fine"
    with kind(login=("me", "p@ss/word")) as proxy:
        proxy.write_profile(workspace, "abroad")
        table = service.table() if own else f'[push.team]\nurl = "json://127.0.0.1:{site.port}/hook"\n'
        send_test(configure(workspace, table + 'proxy = "abroad"'), "team", NOW)
        assert [ask.port for ask in proxy.asked] == [site.port] and len(site.hits) == 1


def test_the_proxy_variables_apply_unless_the_proxy_is_none(workspace, chat):
    (workspace.home / ".env").write_text(f"HTTP_PROXY=http://me:hunter22@127.0.0.1:{closed_port()}\n")
    with pytest.raises(CrawlerError, match=r"through the proxy http://127\.0\.0\.1") as failure:
        send_test(configure(workspace, chat.table()), "team", NOW)
    assert "hunter22" not in str(failure.value) and TOKEN not in str(failure.value) and not chat.texts
    send_test(configure(workspace, chat.table('proxy = "none"')), "team", NOW)
    assert chat.texts


def test_other_services_go_through_apprise_within_their_limit(workspace, site, database):
    site["/push"] = {"code": 200}
    home = configure(workspace, f'[push.team]\nurl = "bark://127.0.0.1:{site.port}/{TOKEN}"')
    queue(home, "team", "List", entries(CHINESE[:50]))
    assert push(home) == []
    bodies = [json.loads(hit.body)["body"] for hit in site.hits]
    assert len(bodies) > 1 and all(len(body.encode()) <= 3000 for body in bodies)
    assert all("".join(bodies).count(title) == 1 for title in CHINESE[:50])


def test_ntfy_works_although_its_pace_cannot_be_set(workspace, site, database):
    site["/"] = {"id": "1"}
    url = f"ntfy://127.0.0.1:{site.port}/news?mode=private"
    assert send_test(configure(workspace, f'[push.team]\nurl = "{url}"'), "team", NOW) == "ntfy"
    assert [json.loads(hit.body)["topic"] for hit in site.hits] == ["news"]


def test_a_refusal_that_apprise_would_count_as_sent_is_a_failure(workspace, site, database):
    site["/message/push"] = {"code": 80403, "error": "wrong key"}
    home = configure(workspace, f'[push.team]\nurl = "pushdeer://127.0.0.1:{site.port}/{TOKEN}"')
    with pytest.raises(CrawlerError, match="80403 wrong key"):
        send_test(home, "team", NOW)


@pytest.mark.parametrize("reachable", [True, False])
def test_apprise_leaks_no_address_into_logs_or_errors(workspace, site, database, reachable):
    records = []
    handler = logging.Handler()
    handler.emit = records.append
    logging.root.addHandler(handler)
    home = configure(
        workspace, f'[push.team]\nurl = "json://127.0.0.1:{site.port if reachable else closed_port()}/{TOKEN}"'
    )
    try:
        with pytest.raises(CrawlerError, match="404" if reachable else "could not be reached") as failure:
            send_test(home, "team", NOW)
    finally:
        logging.root.removeHandler(handler)
    assert (
        TOKEN not in str(failure.value) + repr(home.settings)
        and [r for r in records if r.name.startswith("apprise")] == []
    )


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('url = "${NOT_THERE}"', "NOT_THERE is not set"),
        (f'url = "nosuch://{TOKEN}"', "valid Apprise URL"),
        (f'url = "http://[bad/robot/send?access_token={TOKEN}"', "not a valid address"),
        (f'url = "tgram://123456:{TOKEN}"', "names nobody"),
        (f'url = "http://127.0.0.1:9/cgi-bin/webhook/send?key={TOKEN}"\nsecret = "abc"', "only Feishu and DingTalk"),
        ('url = "x"\ncategories = ["securty"]', "Did you mean 'security'"),
    ],
)
def test_a_bad_destination_is_explained(workspace, database, keys, said):
    with pytest.raises(UsageError, match=said) as failure:
        send_test(configure(workspace, f"[push.team]\n{keys}"), "team", NOW)
    assert TOKEN not in str(failure.value)


def test_titles_are_escaped_where_apprise_would_let_markdown_through(workspace, site, database):
    site[f"/SCT{TOKEN}.send"] = {"code": 0}
    home = configure(workspace, f'[push.team]\nurl = "schan://SCT{TOKEN}"\nserver = "{site.origin}"\nproxy = "none"')
    queue(home, "team", "List", entries(["*Vec<T>*"]))
    assert push(home) == [] and r"\*Vec\<T\>\*" in parse_qs(site.hits[0].body.decode())["desp"][0]


@pytest.mark.parametrize(
    ("bot", "answer", "error"),
    [
        (webhooks.DingTalk, Answer({"errcode": 660026, "errmsg": "sending too many messages per minute"}), SlowDown),
        (webhooks.Feishu, Answer({"code": 9499, "msg": "too many request"}, 400), SlowDown),
        (webhooks.Feishu, Answer({"code": 9499, "msg": "Bad Request"}, 400), Refused),
    ],
)
def test_a_rate_limit_is_told_from_a_refusal(site, bot, answer, error):
    site["/hook"] = answer
    with pytest.raises(error):
        bot(PushClient(DIRECT, None), site.url("/hook")).send(Message("Title"), None)
