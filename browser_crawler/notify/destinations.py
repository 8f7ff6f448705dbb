"""From a destination's settings to the channels that reach it."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from browser_crawler.config.addresses import expand_address
from browser_crawler.config.env import expand
from browser_crawler.config.push import Destination
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.network.guard import endpoint
from browser_crawler.network.profiles import Profile, load_profile
from browser_crawler.network.variables import ProxyVariables
from browser_crawler.notify.channel import Channel
from browser_crawler.notify.channels.slack import BOT_API, Slack
from browser_crawler.notify.channels.telegram import Telegram
from browser_crawler.notify.channels.webhooks import DingTalk, Feishu, WeCom
from browser_crawler.notify.http import Web
from browser_crawler.notify.messages import Message
from browser_crawler.redaction import Redactor, secrets_of_address

_FEISHU_PATH = "/open-apis/bot/v2/hook/"


def channels_of(workspace: Workspace, destination: Destination, redact: Redactor) -> list[Channel]:
    """One for each recipient. `redact` learns the destination's secrets."""
    try:
        url = expand_address(destination.url, workspace.env)
        secret = expand(destination.secret or "", workspace.env).strip() or None
    except ValueError as error:
        raise UsageError(str(error)) from None
    profile = _profile(workspace, destination.proxy)
    redact.add(url, *secrets_of_address(url, doubtful=True), secret or "", *profile.secrets)
    web = Web(profile, destination.server)
    try:
        webhook = _webhook(web, url, secret)
    except ValueError:
        raise UsageError("url is not a valid address. Copy it again from the service.") from None
    channels = [webhook] if webhook else _by_apprise(workspace, web, url, secret)
    if not channels:
        raise UsageError("url names nobody to send to. Add the chat, channel or address, as in tgram://TOKEN/CHAT_ID.")
    if secret and not isinstance(channels[0], Feishu | DingTalk):
        raise UsageError(f"only Feishu and DingTalk robots take a secret, and this is {channels[0].service}.")
    return channels


def _profile(workspace: Workspace, name: str | None) -> Profile:
    """default.ini is not the default here: a proxy that was bought for crawling should not carry tokens unasked."""
    if name is None:
        variables = ProxyVariables(workspace.env)
        return Profile("environment", "environment", variables, variables.proxies)
    profile = load_profile(workspace.profiles, name, workspace.env)
    if profile.pool:
        raise UsageError(f"the proxy profile {profile.name} is a pool. Name one with a [proxy] section.")
    return profile


def _webhook(web: Web, url: str, secret: str | None) -> Channel | None:
    """Known by its path, so that Lark, a company's own installation and a relay all work."""
    if not re.match(r"https?://", url, re.IGNORECASE):
        return None
    endpoint(url)
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if _FEISHU_PATH in parts.path:
        return Feishu(web, url, secret)
    if parts.path.endswith("/robot/send") and "access_token" in query:
        # A signature that was pasted along has expired.
        return DingTalk(web, parts._replace(query=urlencode({"access_token": query["access_token"]})).geturl(), secret)
    if parts.path.endswith("/cgi-bin/webhook/send"):
        return WeCom(web, url)
    if re.search(r"/services/T\w*/B\w*/\w+/?$", parts.path):
        return Slack(web, url)
    return None


def _by_apprise(workspace: Workspace, web: Web, url: str, secret: str | None) -> list[Channel]:
    """Apprise reads every URL of its own. It sends only for the services that we have no channel for."""
    from apprise import Apprise

    from browser_crawler.notify.channels.apprise import Mail, Other

    plugin: Any = Apprise.instantiate(url)
    if plugin is None:
        raise UsageError(
            "url is neither a Slack, Feishu, DingTalk or WeCom webhook nor a valid Apprise URL, "
            "such as tgram://TOKEN/CHAT_ID or mailtos://USER:PASSWORD@example.com."
        )
    match type(plugin).__name__.removeprefix("Notify"):
        case "Telegram":
            return [Telegram(web, plugin.bot_token, chat, topic, plugin.silent) for chat, topic in plugin.targets]
        case "Slack" if plugin.mode == "hook":
            hook = f"{plugin.webhook_url}/{plugin.token_a}/{plugin.token_b}/{plugin.token_c}"
            return [Slack(web, hook, None, channel) for channel in plugin.channels]
        case "Slack" if plugin.mode == "bot":
            return [Slack(web, BOT_API, plugin.access_token, each.lstrip("+")) for each in plugin.channels if each]
        case "Feishu":
            return [Feishu(web, f"https://open.feishu.cn{_FEISHU_PATH}{plugin.token}", secret)]
        case "Lark":
            return [Feishu(web, plugin.webhook_url, secret)]
        case "DingTalk":
            return [DingTalk(web, plugin.notify_url.format(token=plugin.token), secret or plugin.secret)]
        case "WeComBot":
            return [WeCom(web, plugin.api_url)]
        case "Email":
            return [Mail(web, Apprise.instantiate(url), each, _mail_writer(workspace)) for each in plugin.targets]
    return [Other(web, plugin)]


def _mail_writer(workspace: Workspace) -> Callable[[Message], str]:
    from browser_crawler.views.templates import Templates

    templates = Templates(workspace)
    return lambda message: templates.render("push.html", message=message)
