"""The [publish.NAME] tables of bc.toml."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from browser_crawler.tomlfile import AnyCase, Duration, Table

Place = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$")]


def _branch(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", name) or ".." in name or name.endswith((".", ".lock")):
        raise ValueError('should be the name of a branch, such as "gh-pages"')
    return name


class Target(Table):
    folder: Place | None = None
    rsync: Place | None = None
    git: Place | None = Field(default=None, repr=False)
    branch: Annotated[str, AfterValidator(_branch)] = "gh-pages"
    port: int | None = Field(default=None, ge=1, le=65535)
    key: Place | None = None
    known_hosts: Place | None = None
    after: Annotated[Literal["edition", "crawl"], AnyCase] = "edition"
    timeout: Duration = timedelta(minutes=10)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(place is not None for place in (self.folder, self.rsync, self.git)) != 1:
            raise ValueError("needs exactly one of folder, rsync and git. Give each target its own [publish.NAME]")
        if "branch" in self.model_fields_set and not self.git:
            raise ValueError("branch goes only with git")
        if self.folder and (self.port or self.key or self.known_hosts):
            raise ValueError("port, key and known_hosts go only with rsync or git")
        return self
