"""Sends to Slack, by incoming webhook or as a bot.

Titles go as rich text, since mrkdwn has no escape for * _ ~ or `.
"""

import re
from html import escape
from pathlib import Path
from typing import Any

from browser_crawler.notify.http import PushClient, json_bytes, json_of, refusal
from browser_crawler.notify.messages import Entry, Message
from browser_crawler.notify.recipient import Recipient

BOT_API = "https://slack.com/api/chat.postMessage"
_BYTES = 10_000  # Slack states no limit for rich text, and has been seen to refuse blocks of 13,000 characters.


class Slack(Recipient):
    service = "Slack"

    def __init__(self, client: PushClient, url: str, bot_token: str | None = None, channel: str | None = None) -> None:
        self._client, self._url, self.name = client, url, channel or ""
        self._headers = {"Authorization": f"Bearer {bot_token}"} if bot_token else {}

    def fits(self, message: Message) -> bool:
        return len(json_bytes(self._payload(message))) <= _BYTES

    def send(self, message: Message, picture: Path | None) -> None:
        reply = self._client.post_json(self._url, self._payload(message), self._headers)
        said, word = json_of(reply), reply.text.strip()
        if not (reply.ok and (word == "ok" or said.get("ok") is True)):
            reason = said.get("error") or (word if re.fullmatch(r"\w+", word) else None)
            raise refusal(reply, None, reason, "Check the url, and that the app is in the channel.")

    def _payload(self, message: Message) -> dict[str, Any]:
        message = message.without_mentions()
        spans: list[dict[str, Any]] = [_text(message.title) | {"style": {"bold": True}}]
        spans += [_text(f"\n{paragraph}") for paragraph in message.paragraphs]
        for entry in message.entries:
            spans += [_text("\n• "), _linked(entry), *(_text(f" — {line}") for line in entry.details)]
        if message.more:
            spans += [_text("\n"), _linked(message.more)]
        return {
            **({"channel": self.name} if self.name else {}),
            "text": escape(message.title, quote=False),  # For the notification.
            "blocks": [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": spans}]}],
            "unfurl_links": False,
            "unfurl_media": False,
        }


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _linked(entry: Entry) -> dict[str, Any]:
    return {"type": "link", "text": entry.title, "url": entry.link} if entry.link else _text(entry.title)
