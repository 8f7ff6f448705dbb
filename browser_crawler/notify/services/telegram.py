"""Sends a Telegram bot's messages to one chat."""

import re
from html import escape
from pathlib import Path
from typing import Any

from browser_crawler.notify.http import PushClient, json_of, refusal
from browser_crawler.notify.messages import ZERO_WIDTH_SPACE, Entry, Message
from browser_crawler.notify.recipient import Recipient

_LINKS = 90  # Past 100 entities in a message, Telegram drops the formatting.
_ADVICE = {
    400: "Check the chat's id, and that you have sent the bot a message or added it to the chat.",
    401: "Check the bot's token.",
    403: "Send the bot a message, or add it to the chat.",
    404: "Check the bot's token.",
}


class Telegram(Recipient):
    service = "Telegram"
    pace = ((1, 1), (20, 61))
    pictures = "apart"

    def __init__(self, client: PushClient, token: str, chat: int | str, topic: int | None, silent: bool) -> None:
        self._client, self._api = client, f"https://api.telegram.org/bot{token}"
        self._chat: dict[str, Any] = {"chat_id": chat, "disable_notification": silent}
        self.name = f"{chat}:{topic}" if topic else str(chat)
        if topic:
            self._chat["message_thread_id"] = topic

    def fits(self, message: Message) -> bool:
        # Telegram counts only what is shown, but has an unstated limit on the links too.
        return len(message.entries) <= _LINKS and len(_html(message).encode("utf-16-le")) // 2 <= 4096

    def send(self, message: Message, picture: Path | None) -> None:
        if picture:
            fields = self._chat | {"caption": _unmentioned(message.title), "disable_notification": "true"}
            reply = self._client.post_png(f"{self._api}/sendPhoto", fields, "photo", picture.name, picture.read_bytes())
        else:
            text = {"text": _html(message), "parse_mode": "HTML", "link_preview_options": {"is_disabled": True}}
            reply = self._client.post_json(f"{self._api}/sendMessage", self._chat | text)
        if (said := json_of(reply)).get("ok") is not True:
            raise refusal(reply, None, said.get("description"), _ADVICE.get(reply.status))


def _html(message: Message) -> str:
    blocks = [f"<b>{_text(message.title)}</b>", "\n".join(map(_text, message.paragraphs))]
    blocks += ["\n".join([f"• {_linked(each)}", *map(_text, each.details)]) for each in message.entries]
    return "\n\n".join(filter(None, [*blocks, _linked(message.more) if message.more else None]))


def _linked(entry: Entry) -> str:
    return f'<a href="{escape(entry.link)}">{_text(entry.title)}</a>' if entry.link else _text(entry.title)


def _text(text: str) -> str:
    return escape(_unmentioned(text), quote=False)


def _unmentioned(text: str) -> str:
    """Breaks each @name, which would notify the member of that name."""
    return re.sub(r"(?<![A-Za-z0-9])@(?=[A-Za-z])", f"@{ZERO_WIDTH_SPACE}", text)
