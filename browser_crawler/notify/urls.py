"""Reads the URL of Telegram, Slack, Feishu, DingTalk or WeCom: a webhook's address, or the short form of Apprise."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from browser_crawler.network.guard import endpoint
from browser_crawler.notify.http import PushClient
from browser_crawler.notify.recipient import Recipient
from browser_crawler.notify.services.slack import BOT_API, Slack
from browser_crawler.notify.services.telegram import Telegram
from browser_crawler.notify.services.webhooks import DingTalk, Feishu, WeCom

_FEISHU_PATH = "/open-apis/bot/v2/hook/"
_SLACK_HOOKS = "hooks.slack.com/services/"
_YES = ("1", "t", "y", "tr", "ye", "on", "en", "al")  # By their first two letters: true, yes, on, enable, always.


@dataclass(frozen=True)
class _ShortUrl:
    """The parts of `scheme://user@host/step/step?option=value`. The host is often a token, so its case is kept."""

    user: str
    host: str
    steps: list[str]
    options: dict[str, str]

    @classmethod
    def parse(cls, after_scheme: str) -> "_ShortUrl":
        # Split by hand: a `#` starts a Slack channel here, and a `+` is no space.
        place, _, query = after_scheme.lstrip("/").partition("?")
        authority, _, path = place.partition("/")
        login, _, host = authority.rpartition("@")
        pairs = (pair.partition("=") for pair in re.split("[&;]", query))
        options = {unquote(name).strip().lower(): unquote(value).strip() for name, _, value in pairs}
        steps = [unquote(step) for step in re.findall(r"[^\s,\\/]+", path)]
        return cls(unquote(login.partition(":")[0]), unquote(re.sub(r":\d+$", "", host)), steps, options)

    def token(self, option: str) -> str:
        return _checked(self.options.get(option) or self.host)


def chat_recipients(client: PushClient, url: str, secret: str | None) -> list[Recipient] | None:
    """Returns the recipients that a URL names, or None if it is another service's. Raises ValueError if it is bad."""
    scheme, _, rest = url.strip().partition("://")
    short = _ShortUrl.parse(rest)
    match scheme.lower():
        case "http" | "https":
            return _webhook(client, url, secret)
        case "tgram" | "telegram":
            return _telegram(client, rest)
        case "slack":
            return _slack(client, short)
        case "feishu":
            return [Feishu(client, f"https://open.feishu.cn{_FEISHU_PATH}{short.token('token')}", secret)]
        case "lark":
            return [Feishu(client, f"https://open.larksuite.com{_FEISHU_PATH}{short.token('token')}", secret)]
        case "dingtalk":
            address = f"https://oapi.dingtalk.com/robot/send?access_token={short.token('token')}"
            return [DingTalk(client, address, secret or short.options.get("secret") or short.user or None)]
        case "wecombot":
            return [_wecom(client, short.token("key"))]
    return None


def _webhook(client: PushClient, url: str, secret: str | None) -> list[Recipient] | None:
    """Recognises a webhook by its path, so that Lark, a company's own installation and a relay all work."""
    host, _ = endpoint(url)
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if _FEISHU_PATH in parts.path:
        return [Feishu(client, url, secret)]
    if parts.path.endswith("/robot/send") and "access_token" in query:
        # A signature that was pasted along has expired.
        unsigned = parts._replace(query=urlencode({"access_token": query["access_token"]}))
        return [DingTalk(client, unsigned.geturl(), secret)]
    if parts.path.endswith("/cgi-bin/webhook/send"):
        return [WeCom(client, url)]
    if host == "qyapi.weixin.qq.com" and parts.path == "/cgi-bin/webhook/send/":
        return [_wecom(client, _checked(query.get("key", "").rstrip("/")))]
    if re.search(r"/services/T\w*/B\w*/\w+/?$", parts.path):
        return [Slack(client, url)]
    if found := re.fullmatch(rf"(?i)https?://{re.escape(_SLACK_HOOKS)}(.+)", url):
        return _slack(client, _ShortUrl.parse(found[1]))
    return None


def _wecom(client: PushClient, key: str) -> Recipient:
    return WeCom(client, f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={key}")


def _telegram(client: PushClient, after_scheme: str) -> list[Recipient]:
    found = re.fullmatch(r"(?is)(?:bot)?(?:[\w:-]+@)?(\d+)(?::|%3A)+(.+)", after_scheme)
    if not found:
        raise ValueError("no bot token")
    url = _ShortUrl.parse(f"{found[1]}/{found[2]}")
    token, *chats = url.steps or [""]
    token = f"{url.host}:{_checked(token)}"
    default_topic = url.options.get("topic") or url.options.get("thread")
    silent = url.options.get("silent", "").lower()[:2] in _YES
    recipients: list[Recipient] = []
    for target in _targets([*chats, unquote(url.options.get("to", ""))]):
        if chat := re.fullmatch(r"(?i)(?:(-?\d{1,32})|@?([a-z_-][a-z\d_-]+))(?::(\d+))?", target):
            topic = chat[3] or default_topic
            chat_id = int(chat[1]) if chat[1] else f"@{chat[2]}"
            recipients.append(Telegram(client, token, chat_id, int(topic) if topic else None, silent))
    return recipients


def _slack(client: PushClient, url: _ShortUrl) -> list[Recipient] | None:
    mode = url.options.get("mode", "").lower()
    if not ("hook".startswith(mode) or "bot".startswith(mode)):
        return None  # Apprise sends to workflows and to GovSlack.
    is_bot = url.host.startswith("xo")
    tokens, channels = ([url.host], url.steps) if is_bot else ([url.host, *url.steps[:2]], url.steps[2:])
    tokens = _slack_list(url.options.get("token", "")) or tokens
    channels = _targets([*channels, *_slack_list(url.options.get("to", ""))])
    if tokens[0].startswith("xo"):
        return [Slack(client, BOT_API, _checked(tokens[0]), each.lstrip("+")) for each in channels or ["#general"]]
    team, bot, key = map(_checked, tokens[:3])
    return [Slack(client, f"https://{_SLACK_HOOKS}{team}/{bot}/{key}", None, each) for each in channels or [""]]


def _slack_list(text: str) -> list[str]:
    return re.findall(r"[^\s,#\\/]+", unquote(text))


def _targets(lists: list[str]) -> list[str]:
    """Returns the chats or channels in some comma-separated lists, sorted and each once."""
    return sorted(set(re.findall(r"[^\s,;\[\]]+", " ".join(lists))))


def _checked(token: str) -> str:
    if not re.fullmatch(r"[\w.-]+", token := token.strip(), re.ASCII):
        raise ValueError("not a token")
    return token
