"""Turns a destination's settings into the recipients that its messages go to."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from browser_crawler.config.addresses import expand_address
from browser_crawler.config.env import expand
from browser_crawler.config.push import Destination
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.network.profiles import Profile, ambient_profile, load_profile
from browser_crawler.notify.http import PushClient
from browser_crawler.notify.messages import Message
from browser_crawler.notify.recipient import Recipient
from browser_crawler.notify.services.apprise import AppriseProcess
from browser_crawler.notify.services.webhooks import DingTalk, Feishu
from browser_crawler.notify.urls import chat_recipients
from browser_crawler.redaction import Redactor, secrets_of_address


@contextmanager
def open_recipients(workspace: Workspace, destination: Destination, redact: Redactor) -> Iterator[list[Recipient]]:
    """Yields the destination's recipients, ready to send. `redact` learns the destination's secrets."""
    try:
        url = expand_address(destination.url, workspace.env)
        secret = expand(destination.secret or "", workspace.env).strip() or None
    except ValueError as error:
        raise UsageError(str(error)) from None
    profile = _profile(workspace, destination.proxy)
    redact.add(url, *secrets_of_address(url, doubtful=True), secret or "", *profile.secrets)
    client = PushClient(profile, destination.server)
    try:
        recipients = chat_recipients(client, url, secret)
    except ValueError:
        raise UsageError("url is not a valid address. Copy it again from the service.") from None
    with ExitStack() as stack:
        if recipients is None:
            recipients = stack.enter_context(closing(AppriseProcess(client))).recipients(url, _mail_writer(workspace))
        if recipients is None:
            raise UsageError(
                "url is neither a Slack, Feishu, DingTalk or WeCom webhook nor a valid Apprise URL, "
                "such as tgram://TOKEN/CHAT_ID or mailtos://USER:PASSWORD@example.com."
            )
        if not recipients:
            raise UsageError(
                "url names nobody to send to. Add the chat, channel or address, as in tgram://TOKEN/CHAT_ID."
            )
        if secret and not isinstance(recipients[0], Feishu | DingTalk):
            raise UsageError(f"only Feishu and DingTalk robots take a secret, and this is {recipients[0].service}.")
        yield recipients


def _profile(workspace: Workspace, name: str | None) -> Profile:
    """Loads the named proxy profile, or else the proxy variables or the system's proxy.

    default.ini is not the default here: a proxy that was bought for crawling should not carry tokens unasked.
    """
    if name is None:
        return ambient_profile(workspace.env)
    profile = load_profile(workspace.profiles, name, workspace.env)
    if profile.pool:
        raise UsageError(f"the proxy profile {profile.name} is a pool. Name one with a [proxy] section.")
    return profile


def _mail_writer(workspace: Workspace) -> Callable[[Message], str]:
    from browser_crawler.views.templates import Templates

    templates = Templates(workspace)
    return lambda message: templates.render("push.html", message=message)
