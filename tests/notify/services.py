"""Mock push services that keep their real limits, replies and signatures, and read a message as a client shows it."""

import hashlib
import hmac
import json
from base64 import b64encode

from bs4 import BeautifulSoup

from browser_crawler.config.workspace import Workspace
from browser_crawler.digest.editions import make_due_edition
from browser_crawler.notify.delivery import deliver
from tests.digest.stock import HOUR, NOW, store
from tests.website import Answer

TOKEN, SECRET = "t0kenT0kenT0kenT0ken", "SEC5ecret5ecret"


def configure(workspace, text, language="en"):
    workspace.settings_file.write_text(f'language = "{language}"\ntimezone = "UTC"\n{text}\n', encoding="utf-8")
    return Workspace(workspace.home)


def edition(workspace, *items, at=NOW):
    store(*items, at=at - 2 * HOUR)
    assert make_due_edition(workspace, at)


def push(workspace, now=NOW, name="team", sleeps=None):
    """A round in which waiting takes no time."""
    return deliver(workspace, name, now, sleep=([] if sleeps is None else sleeps).append)


def signed(key, text):
    return b64encode(hmac.new(key.encode(), text.encode(), hashlib.sha256).digest()).decode()


class Service:
    """`answers` maps a request's number, from 1, to the answer that it gets instead of being accepted."""

    def __init__(self, site):
        self.site, self.texts, self.links, self.pictures, self.answers = site, [], [], [], {}
        self.down = False
        site[self.path] = self._serve

    def table(self, more="", name="team"):
        return f'[push.{name}]\nurl = "{self.site.url(self.path)}{self.query}"\n{self.keys}\n{more}\n'

    query = keys = ""

    @property
    def text(self):
        return "\n".join(self.texts)

    def _serve(self, hit):
        if self.down:
            return Answer("down", 502)
        if len(self.site.hits) in self.answers:
            return self.answers[len(self.site.hits)]
        if not self.allows(hit, sent := json.loads(hit.body)):
            return self.refusal
        self.read(sent)
        return self.ok

    def read(self, sent):
        if sent["msgtype"] == "image":
            self.pictures.append(sent["image"])
        else:
            self.texts.append(sent["text"]["content"])
            self.links += [line for line in self.texts[-1].split("\n") if line.startswith("http")]


class WeCom(Service):
    path, query = "/cgi-bin/webhook/send", f"?key={TOKEN}"
    ok, refusal = Answer({"errcode": 0, "errmsg": "ok"}), Answer({"errcode": 40058, "errmsg": f"refused {TOKEN}"})

    def allows(self, hit, sent):
        return hit.query["key"] == TOKEN and ("image" in sent or len(sent["text"]["content"].encode()) <= 2048)


class DingTalk(Service):
    path, query, keys = "/robot/send", f"?access_token={TOKEN}", f'secret = "{SECRET}"'
    ok, refusal = Answer({"errcode": 0, "errmsg": "ok"}), Answer({"errcode": 310000, "errmsg": f"refused {TOKEN}"})

    def allows(self, hit, sent):
        stamp = hit.query["timestamp"]
        fresh = abs(int(stamp) / 1000 - hit.at) < 3600
        return fresh and hit.query["sign"] == signed(SECRET, f"{stamp}\n{SECRET}") and len(hit.body) <= 20_000


class Feishu(Service):
    path, keys = f"/open-apis/bot/v2/hook/{TOKEN}", f'secret = "{SECRET}"'
    ok, refusal = Answer({"code": 0, "msg": "success"}), Answer({"code": 19021, "msg": f"refused {TOKEN}"})

    def allows(self, hit, sent):
        fresh = abs(int(sent["timestamp"]) - hit.at) < 3600
        return fresh and sent["sign"] == signed(f"{sent['timestamp']}\n{SECRET}", "") and len(hit.body) <= 20_000

    def read(self, sent):
        post = sent["content"]["post"]["zh_cn"]
        self.texts.append("\n".join([post["title"], *("".join(s["text"] for s in line) for line in post["content"])]))
        self.links += [span["href"] for line in post["content"] for span in line if span["tag"] == "a"]


class Slack(Service):
    path = f"/services/T012/B034/{TOKEN}"
    ok, refusal = Answer("ok"), Answer({"ok": False, "error": "refused"})

    def allows(self, hit, sent):
        return len(json.dumps(sent["blocks"], ensure_ascii=False)) <= 13_000

    def read(self, sent):
        spans = sent["blocks"][0]["elements"][0]["elements"]
        self.texts.append("".join(span["text"] for span in spans))
        self.links += [span["url"] for span in spans if span["type"] == "link"]


class Telegram(Service):
    path = f"/bot123456:{TOKEN}/sendMessage"
    ok, refusal = Answer({"ok": True}), Answer({"ok": False, "description": f"refused {TOKEN}"}, 400)

    def __init__(self, site):
        super().__init__(site)
        self.chats, self.blocked = [], ()
        site[f"/bot123456:{TOKEN}/sendPhoto"] = lambda hit: self.pictures.append(hit.body) or self.ok

    def table(self, more="", name="team", chats="42"):
        return f'[push.{name}]\nurl = "tgram://123456:{TOKEN}/{chats}"\nserver = "{self.site.origin}"\n{more}\n'

    def allows(self, hit, sent):
        page = BeautifulSoup(sent["text"], "html.parser")
        tags = [tag.name for tag in page.find_all()]
        small = len(page.text.encode("utf-16-le")) <= 2 * 4096 and len(tags) <= 100
        return small and set(tags) <= {"a", "b"} and sent["chat_id"] not in self.blocked

    def read(self, sent):
        page = BeautifulSoup(sent["text"], "html.parser")
        self.chats.append(sent["chat_id"])
        self.texts.append(page.text)
        self.links += [link["href"] for link in page.find_all("a")]


SERVICES = [WeCom, DingTalk, Feishu, Slack, Telegram]
