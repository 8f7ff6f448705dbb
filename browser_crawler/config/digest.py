"""The [digest] table of bc.toml."""

import re
import unicodedata
from datetime import time
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from browser_crawler.model.items import clean_text
from browser_crawler.pipeline.terms import Terms
from browser_crawler.tomlfile import Table


def _time_of_day(value: object) -> time:
    spelled = unicodedata.normalize("NFKC", str(value)).strip().lower()
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", spelled):
        return time(int(found[1]), int(found[2]), int(found[3] or 0))
    if found := re.fullmatch(r"(0?[1-9]|1[0-2])(?::([0-5]\d))? ?([ap])m", spelled):
        return time(int(found[1]) % 12 + 12 * (found[3] == "p"), int(found[2] or 0))
    raise ValueError('should be a time of day from "00:00" to "23:59", such as "08:00"')


def _folder_address(url: str) -> str:
    address = urlsplit(clean_text(url))
    if address.scheme not in ("http", "https") or not address.hostname or address.query or address.fragment:
        raise ValueError('should be the address of the published folder, such as "https://example.com/digest/"')
    if "@" in address.netloc:
        raise ValueError("is published in the feeds, so it must not hold a user name or password")
    return address.geturl().removesuffix("/index.html").rstrip("/") + "/"


class DigestSettings(Table):
    title: Annotated[str, AfterValidator(clean_text)] | None = None
    edition_at: Annotated[time, BeforeValidator(_time_of_day)] = time(8)
    top: int = Field(default=7, ge=0, le=100)
    per_category: int = Field(default=3, ge=1, le=100)
    favour: Terms = ()
    # Where the site is published, always with a final slash.
    url: Annotated[str, AfterValidator(_folder_address)] | None = None
