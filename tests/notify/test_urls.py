"""The short URLs of the chat services, which must keep the meaning that Apprise gives them."""

import subprocess
import sys

import pytest
from apprise import Apprise

from browser_crawler.notify.urls import chat_recipients
from tests.notify.services import TOKEN, configure


@pytest.mark.parametrize(
    "url",
    [
        "tgram://123:aB_c-1/42/-1007:5/@news/room,007",
        "telegram://bot123%3AaBc/42/?Topic=9&silent=Yes",
        "TGRAM://me@123:aBc?to=42,%40news,43:2&thread=3&silent=off",
        "tgram://123:aBc/42/no!such/42?format=markdown",
        "tgram://123:aBc",
    ],
)
def test_telegram(url):
    plugin, ours = Apprise.instantiate(url), chat_recipients(None, url, None)
    assert [(each._chat["chat_id"], each._chat.get("message_thread_id")) for each in ours] == plugin.targets
    for each in ours:
        assert (each._api, each._chat["disable_notification"]) == (plugin.notify_url + plugin.bot_token, plugin.silent)


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1/B2/aBc",
        "slack://name@T1/B2/aBc/#news/%23dev/@me/+C12?to=#ops,b",
        "slack://?token=T1/B2/aBc&to=news&mode=hook",
        "slack://#news?token=xoxb-1-aB",
        "slack://xoxe.xoxb-1-aB/+C12/#news/?mode=bot",
        "slack://name@xoxb-1-aB",
        "https://hooks.slack.com/services/E1/B2/aBc/?to=news",
    ],
)
def test_slack(url):
    plugin, ours = Apprise.instantiate(url), chat_recipients(None, url, None)
    if plugin.access_token:
        expected = [({"Authorization": f"Bearer {plugin.access_token}"}, each.lstrip("+")) for each in plugin.channels]
        assert [(each._headers, each.name) for each in ours] == expected
    else:
        hook = f"{plugin.webhook_url}/{plugin.token_a}/{plugin.token_b}/{plugin.token_c}"
        assert [(each._url, each.name) for each in ours] == [(hook, each or "") for each in plugin.channels]


@pytest.mark.parametrize(
    ("url", "ending", "secret"),
    [
        ("feishu://aB-1/", "feishu.cn/open-apis/bot/v2/hook/aB-1", None),
        ("lark://?token=aB-1", "larksuite.com/open-apis/bot/v2/hook/aB-1", None),
        ("dingtalk://SECaB@aB1/13800000000", "access_token=aB1", "SECaB"),
        ("dingtalk://x?token=aB1&secret=SECaB", "access_token=aB1", "SECaB"),
        ("wecombot://?key=aB-1", "send?key=aB-1", None),
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send/?key=aB-1/", "send?key=aB-1", None),
    ],
)
def test_group_bots(url, ending, secret):
    (ours,) = chat_recipients(None, url, None)
    assert ours._url.endswith(ending)
    assert ours._secret == secret


@pytest.mark.parametrize("url", ["slack://T1/B2/c?mode=gov-hook", "slack://T1/2/c?mode=trigger", "ntfy://topic"])
def test_other_urls_are_left_to_apprise(url):
    assert chat_recipients(None, url, None) is None


@pytest.mark.parametrize("url", ["tgram://abc/1", "tgram://1:a/2?topic=x", "slack://T1/B2", "slack://", "feishu://"])
def test_a_url_without_its_token_is_refused(url):
    with pytest.raises(ValueError):
        chat_recipients(None, url, None)


def test_a_push_through_apprise_leaves_the_host_program_alone(workspace, site):
    site[f"/{TOKEN}"] = "fine"
    configure(workspace, f'[push.team]\nurl = "json://127.0.0.1:{site.port}/{TOKEN}"')
    program = f"""
import sys, pathlib, psutil, requests
from browser_crawler.config.workspace import Workspace
from browser_crawler.notify.destinations import open_recipients
from browser_crawler.notify.messages import Message
from browser_crawler.redaction import Redactor

requests.Session.send = None  # A push that went through it would fail.
home = Workspace(pathlib.Path(sys.argv[1]))
with open_recipients(home, home.settings.push["team"], Redactor()) as (recipient,):
    recipient.send(Message("Title", ("Text",)), None)
    (child,) = psutil.Process().children()
    assert {TOKEN!r} not in str([child.cmdline(), child.environ()])
assert requests.Session.send is None and "apprise" not in sys.modules and not psutil.Process().children()
"""
    subprocess.run([sys.executable, "-c", program, workspace.home], check=True)
    assert len(site.hits) == 1
