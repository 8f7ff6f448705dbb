"""The [housekeeping] table of bc.toml: how long each kind of leftover is kept."""

from datetime import timedelta

from browser_crawler.tomlfile import Duration, Table


class HousekeepingSettings(Table):
    raw: Duration = timedelta(days=30)
    scores: Duration = timedelta(days=30)
    runs: Duration = timedelta(days=90)
    cache: Duration = timedelta(days=7)
