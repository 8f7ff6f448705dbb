"""The [evidence] table of bc.toml."""

from datetime import timedelta

from pydantic import Field

from browser_crawler.tomlfile import Duration, Table


class EvidenceSettings(Table):
    keep: Duration = timedelta(days=14)
    max_mb: int = Field(default=200, ge=1)
