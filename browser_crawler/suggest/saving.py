"""Changes a file that the user keeps."""

from pathlib import Path

from browser_crawler.errors import CrawlerError
from browser_crawler.files import read_bytes, read_text, write_atomic


def rewrite(path: Path, before: str, after: str) -> None:
    """Replaces a file's text and keeps its line endings and permissions.

    It refuses if the file changed since `before` was read.
    """
    if read_text(path) != before:
        raise CrawlerError(f"{path} was changed meanwhile, and is left as it is. Run the command again.")
    if after != before:
        ending = "\r\n" if b"\r\n" in read_bytes(path) else "\n"
        write_atomic(path.resolve(), after.replace("\n", ending), path.stat().st_mode & 0o777)
