"""Defines a recipient of pushes, and the errors that sending to one raises."""

from pathlib import Path
from typing import Literal

from browser_crawler.errors import CrawlerError
from browser_crawler.notify.messages import Message


class Refused(CrawlerError):
    """Raised when the service refuses a message. The fault may lie in the account or in this one message."""


class SlowDown(CrawlerError):
    """Raised when the service asks us to wait before sending again."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the service asks us to wait {seconds:.0f} s.")
        self.seconds = seconds


class Recipient:
    """One chat, Slack channel or e-mail address on one service. A destination's URL may name several."""

    service: str
    name = ""  # Tells it from the destination's other recipients. It is stored, and never a secret.
    # At most so many messages in so many seconds.
    pace: tuple[tuple[int, float], ...] = ((1, 1),)
    # Whether a picture goes with its text, in a message of its own, or not at all.
    pictures: Literal["along", "apart", "never"] = "never"

    def fits(self, message: Message) -> bool:
        """Returns whether the service takes a message of this size."""
        raise NotImplementedError

    def send(self, message: Message, picture: Path | None) -> None:
        """Sends a message, and raises unless the service accepted it."""
        raise NotImplementedError
