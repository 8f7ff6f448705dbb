"""The settings in bc.toml. Every key has a working default, and each large table has its own module in this package."""

import re
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from browser_crawler.config.digest import DigestSettings
from browser_crawler.config.evidence import EvidenceSettings
from browser_crawler.config.filter import FilterRules
from browser_crawler.config.housekeeping import HousekeepingSettings
from browser_crawler.config.jobs import JobsSettings
from browser_crawler.config.publish import Target
from browser_crawler.config.push import AlertSettings, Destination
from browser_crawler.errors import UsageError, nearest
from browser_crawler.i18n import Translator
from browser_crawler.tomlfile import OneOrMany, Table


def _zone_name(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in zones:
        return zones[name.lower()]
    near = nearest(name, zones.values())
    raise ValueError(f"unknown time zone. {f'Did you mean {near!r}?' if near else 'Write one such as Asia/Shanghai.'}")


def _origin(url: str) -> str:
    if not re.fullmatch(r"https?://(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?/?", url, re.IGNORECASE):
        raise ValueError("should be a site's address without a path, such as https://www.example.com")
    return url


Origin = Annotated[str, AfterValidator(_origin)]
ZoneName = Annotated[str, AfterValidator(_zone_name)]
# `zh_CN.UTF-8`, `zh-Hans` and `EN` all name a language that we have.
Language = Annotated[Literal["en", "zh"], BeforeValidator(lambda value: str(value).strip().lower()[:2])]


class BrowserSettings(Table):
    path: str | None = None
    sandbox: bool = True
    locale: Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*$")] | None = None
    max_memory_mb: int = Field(default=2048, ge=200)


class Settings(Table):
    sources: Annotated[tuple[str, ...], OneOrMany] | None = None
    database: str | None = Field(default=None, repr=False)
    language: Language | None = None
    timezone: ZoneName | None = None
    parallel: int = Field(default=8, ge=1, le=256)
    mirrors: dict[Origin, Origin] = Field(default_factory=dict)
    # [source.NAME] lays keys over that source's file; the source format checks them.
    source: dict[str, dict[str, Any]] = Field(default_factory=dict)
    browser: BrowserSettings = Field(default_factory=BrowserSettings)
    filter: FilterRules = Field(default_factory=FilterRules)
    digest: DigestSettings = Field(default_factory=DigestSettings)
    publish: dict[str, Target] = Field(default_factory=dict)
    push: dict[str, Destination] = Field(default_factory=dict)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    jobs: JobsSettings = Field(default_factory=JobsSettings)
    evidence: EvidenceSettings = Field(default_factory=EvidenceSettings)
    housekeeping: HousekeepingSettings = Field(default_factory=HousekeepingSettings)

    @property
    def zone(self) -> ZoneInfo:
        from tzlocal import get_localzone

        try:
            return ZoneInfo(self.timezone) if self.timezone else get_localzone()
        except (KeyError, ValueError):  # TZ=CST-8, for one.
            hint = 'Name it in bc.toml, such as timezone = "Asia/Shanghai".'
            raise UsageError(f"The system's time zone has no name that can be looked up. {hint}") from None

    @property
    def reading_language(self) -> str:
        from browser_crawler.config.language import system_language

        return self.language or system_language()

    def translator(self, area: str = "digest") -> Translator:
        """Makes the reader's translator. `area` is the locale file in which it looks for short keys first."""
        return Translator(self.reading_language, self.zone, self.digest.title, area)
