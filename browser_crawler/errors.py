"""Expected errors. Each is shown as one message with the cause and the next step, never as a traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum

from browser_crawler.i18n import Phrase


class CrawlerError(Exception):
    """Raised when some work has failed."""

    exit_status = 1


class UsageError(CrawlerError):
    """Raised when the user has to fix an argument, a setting or a file."""

    exit_status = 2


class Outcome(StrEnum):
    OK = "ok"
    UNREACHABLE = "unreachable"
    LIMITED = "limited"
    LOGIN = "login"
    BLOCKED = "blocked"
    BROKEN = "broken"
    SKIPPED = "skipped"

    @property
    def failed(self) -> bool:
        return self not in (Outcome.OK, Outcome.SKIPPED)


def explain_expected(error: BaseException) -> str | None:
    """Returns the message for an error of ours or of the disk, also inside a task group. Returns None for any other."""
    if isinstance(error, BaseExceptionGroup):
        messages = [explain_expected(inner) for inner in error.exceptions]
        return messages[0] if all(messages) else None
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return f"{cause}. Free some space on the disk."
        if error.filename or error.errno in (errno.EROFS, errno.EIO, errno.EFBIG):
            return f"{cause}. Check the path, its permissions and the disk."
        if "No usable temporary directory" in str(cause):
            return f"{cause}. Free some space on the disk, or name another folder as TMPDIR."
    return str(error) if isinstance(error, CrawlerError) else None


def nearest(word: str, known: Iterable[str]) -> str | None:
    """Finds the known word that was probably meant."""
    return next(iter(get_close_matches(word.lower(), sorted(known), n=1)), None)


def suggest(word: str, known: Iterable[str]) -> str:
    """Returns a sentence that offers the nearest known word, or else lists them all."""
    choices = sorted(known)
    if near := nearest(word, choices):
        return Phrase("file.did_you_mean", word=near)
    return Phrase("file.choices", choices=", ".join(choices)) if choices else ""
