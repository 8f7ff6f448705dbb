"""Reading the text files that users write, and writing files so that a crash never leaves half of one."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from time import sleep
from typing import BinaryIO

from w3lib.encoding import read_bom

from browser_crawler.errors import UsageError

MEGABYTE = 1024 * 1024
_RENAME_PAUSES = (0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)


def read_bytes(path: Path, limit: int = 16 * MEGABYTE) -> bytes:
    try:
        with path.open("rb") as file:
            # In pieces, since one read of `limit` bytes asks for that much memory however small the file is.
            data = b"".join(islice(iter(partial(file.read, MEGABYTE), b""), limit // MEGABYTE + 1))
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise UsageError(f"{path}: larger than the limit of {limit // MEGABYTE} MB.")
    return data


def read_text(path: Path, limit: int = 16 * MEGABYTE) -> str:
    """Reads a user's text file: UTF-8, or what its byte order mark says, with any line ending."""
    data = read_bytes(path, limit)
    encoding, mark = read_bom(data)
    try:
        text = data.removeprefix(mark or b"").decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` once it is whole. The umask applies to `mode`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        rename_over(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def rename_over(source: Path, target: Path) -> None:
    """Renames a file over another. On Windows it waits a little for a reader, such as a virus scanner."""
    for pause in _RENAME_PAUSES if sys.platform == "win32" else ():
        try:
            source.replace(target)
            return
        except PermissionError:
            sleep(pause)
    source.replace(target)


def write_atomic(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
