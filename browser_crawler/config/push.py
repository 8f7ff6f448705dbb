"""The [push.NAME] and [alerts] tables of bc.toml."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from browser_crawler.pipeline.categories import CategoryName
from browser_crawler.pipeline.terms import Terms
from browser_crawler.tomlfile import AnyCase, OneOrMany, Table


def _server(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise ValueError('should be an address such as "http://127.0.0.1:8081"')
    return url.rstrip("/")


Kind = Annotated[Literal["editions", "weekly", "alerts"], AnyCase]


class Destination(Table):
    url: str = Field(repr=False)
    secret: str | None = Field(default=None, repr=False)
    server: Annotated[str, AfterValidator(_server)] | None = None
    proxy: str | None = Field(default=None, repr=False)
    send: Annotated[tuple[Kind, ...], OneOrMany] = ("editions", "alerts")
    categories: Annotated[tuple[CategoryName, ...], OneOrMany] = ()
    sources: Annotated[tuple[Annotated[str, AnyCase], ...], OneOrMany] = ()
    keywords: Terms = ()
    limit: int | None = Field(default=None, ge=1, le=1000)
    watch: Terms = ()
    screenshots: Annotated[Literal["logged-out", "always", "never"], AnyCase] = "logged-out"


class AlertSettings(Table):
    after: int = Field(default=3, ge=1)
