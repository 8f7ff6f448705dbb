"""Sends to the group bots of Feishu, DingTalk and WeCom. Each puts its refusals inside an HTTP 200.

Their Markdown has no dependable escapes, so titles go as plain text or as Feishu's rich text, which parse nothing.
"""

import hmac
import time
from base64 import b64encode
from hashlib import md5
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlencode

from browser_crawler.notify.http import PushClient, json_bytes, json_of, refusal
from browser_crawler.notify.messages import Entry, Message
from browser_crawler.notify.recipient import Recipient, SlowDown

_SIGNATURE = "Set `secret` to the robot's signing secret, and check this machine's clock."
_KEYWORD = "Give the robot a keyword that every message has, such as the digest's title, or use signing."
_ALLOW_LIST = "Add this machine's address to the robot's allow list."


class _ChatBot(Recipient):
    # The codes that mean too fast, with the seconds for which the robot is then shut; and advice for other codes.
    too_fast: ClassVar[dict[int, int]]
    advice: ClassVar[dict[int, str]] = {}

    def __init__(self, client: PushClient, url: str, secret: str | None = None) -> None:
        self._client, self._url, self._secret = client, url, secret

    def _post(self, url: str, payload: dict[str, Any]) -> None:
        reply = self._client.post_json(url, payload)
        said = json_of(reply)
        code = next((said[key] for key in ("errcode", "code", "StatusCode") if isinstance(said.get(key), int)), None)
        reason = said.get("errmsg") or said.get("msg")
        if code in self.too_fast:
            raise SlowDown(self.too_fast[code])
        if "too many request" in str(reason).lower():  # Feishu's 9499, a code that it also gives to a bad request.
            raise SlowDown(60)
        if code != 0 or not reply.ok:
            raise refusal(reply, code, reason, self.advice.get(code or 0))


class Feishu(_ChatBot):
    service = "Feishu"
    pace = ((5, 1), (100, 60))
    too_fast: ClassVar = {11232: 20}
    advice: ClassVar = {19021: _SIGNATURE, 19022: _ALLOW_LIST, 19024: _KEYWORD}

    def fits(self, message: Message) -> bool:
        return len(json_bytes(self._payload(message))) <= 20_000

    def send(self, message: Message, picture: Path | None) -> None:
        self._post(self._url, self._payload(message))

    def _payload(self, message: Message) -> dict[str, Any]:
        message = message.without_mentions()
        lines = [[{"tag": "text", "text": paragraph}] for paragraph in message.paragraphs]
        for entry in message.entries:
            note = [{"tag": "text", "text": f" — {line}"} for line in entry.details]
            lines.append([{"tag": "text", "text": "• "}, self._linked(entry), *note])
        if message.more:
            lines.append([self._linked(message.more)])
        # A reader whose language has no version is shown this one.
        payload = {"msg_type": "post", "content": {"post": {"zh_cn": {"title": message.title, "content": lines}}}}
        if not self._secret:
            return payload
        stamp = str(int(time.time()))
        return {"timestamp": stamp, "sign": _signed(f"{stamp}\n{self._secret}", ""), **payload}

    @staticmethod
    def _linked(entry: Entry) -> dict[str, str]:
        return {"text": entry.title} | ({"tag": "a", "href": entry.link} if entry.link else {"tag": "text"})


class DingTalk(_ChatBot):
    service = "DingTalk"
    pace = ((20, 61),)
    too_fast: ClassVar = {130101: 600, 410100: 600, 660026: 600}
    advice: ClassVar = {310000: f"Check the robot's security settings. {_SIGNATURE} {_KEYWORD}"}

    def fits(self, message: Message) -> bool:
        return len(json_bytes(_text_payload(message))) <= 20_000

    def send(self, message: Message, picture: Path | None) -> None:
        url = self._url
        if self._secret:
            stamp = str(int(time.time() * 1000))
            url += "&" + urlencode({"timestamp": stamp, "sign": _signed(self._secret, f"{stamp}\n{self._secret}")})
        self._post(url, _text_payload(message))


class WeCom(_ChatBot):
    service = "WeCom"
    pace = ((20, 61),)
    pictures = "apart"
    too_fast: ClassVar = {45009: 60}

    def fits(self, message: Message) -> bool:
        return len(_text_payload(message)["text"]["content"].encode()) <= 2048

    def send(self, message: Message, picture: Path | None) -> None:
        if not picture:
            self._post(self._url, _text_payload(message))
            return
        data = _at_most(picture, 2_000_000)
        image = {"base64": b64encode(data).decode(), "md5": md5(data, usedforsecurity=False).hexdigest()}
        self._post(self._url, {"msgtype": "image", "image": image})


def _text_payload(message: Message) -> dict[str, Any]:
    return {"msgtype": "text", "text": {"content": message.without_mentions().plain_text()}}


def _signed(key: str, text: str) -> str:
    return b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def _at_most(picture: Path, size: int) -> bytes:
    """Returns the picture, cropped and compressed if it has more than `size` bytes."""
    if len(data := picture.read_bytes()) <= size:
        return data
    from PIL import Image

    smaller = BytesIO()
    with Image.open(BytesIO(data)) as image:
        # The top of a page says what went wrong, and that much fits as JPEG whatever it shows.
        image.crop((0, 0, min(image.width, 1280), min(image.height, 1600))).convert("RGB").save(smaller, "JPEG")
    return smaller.getvalue()
