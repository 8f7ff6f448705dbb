"""How a tab presents itself. Headed and headless runs share it, or debugging in a window would mislead."""

import sys
from dataclasses import dataclass
from typing import Any

from playwright.async_api import BrowserContext, CDPSession

from browser_crawler import __version__
from browser_crawler.config.settings import Settings

# Requests made without a tab say who we are.
HONEST_AGENT = f"browser-crawler/{__version__}"
WIDTH, HEIGHT = 1366, 900
SCREEN = {"width": 1920, "height": 1080}

# The hints are those that Playwright derives from the user agent, for the frames and workers that only it can reach.
_SYSTEM, _PLATFORM, _PLATFORM_VERSION = {
    "win32": ("Windows NT 10.0; Win64; x64", "Windows", "10.0"),
    "darwin": ("Macintosh; Intel Mac OS X 10_15_7", "macOS", "10_15_7"),
}.get(sys.platform, ("X11; Linux x86_64", "Linux", ""))


@dataclass(frozen=True)
class Identity:
    version: str
    locale: str
    timezone: str | None

    @classmethod
    def of(cls, settings: Settings, browser_version: str) -> "Identity":
        locale = settings.browser.locale or {"zh": "zh-CN", "en": "en-US"}[settings.reading_language]
        return cls(browser_version, locale, settings.timezone)

    @property
    def user_agent(self) -> str:
        major = self.version.partition(".")[0]
        return f"Mozilla/5.0 ({_SYSTEM}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0 Safari/537.36"

    @property
    def brands(self) -> list[dict[str, str]]:
        """Chromium's own list, which a frame in another process shows. Its decoy brand changes with each release."""
        major, marks = int(self.version.partition(".")[0]), " (:-./);=?_"
        decoy = {
            "brand": f"Not{marks[major % len(marks)]}A{marks[(major + 1) % len(marks)]}Brand",
            "version": f"{(8, 99, 24)[major % 3]}.0.0.0",
        }
        real = {"brand": "Chromium", "version": self.version}
        return [real, decoy] if major % 2 else [decoy, real]

    @property
    def context_options(self) -> dict[str, Any]:
        return {
            "user_agent": self.user_agent,
            "locale": self.locale,
            "timezone_id": self.timezone,
            "viewport": {"width": WIDTH, "height": HEIGHT},
            "screen": SCREEN,
        }

    async def apply_stealth(self, context: BrowserContext) -> None:
        from playwright_stealth import Stealth

        # The patches left off would contradict the real values set here, or break frames that scripts make.
        stealth = Stealth(
            navigator_languages_override=(self.locale,),
            navigator_platform=False,
            navigator_platform_override=None,
            navigator_user_agent=False,
            navigator_user_agent_data=False,
            webgl_vendor=False,
            iframe_content_window=False,
        )
        await stealth.apply_stealth_async(context)

    async def set_client_hints(self, devtools: CDPSession) -> None:
        """Sets a tab's client hints. Playwright's `user_agent` leaves `HeadlessChrome` in the client hints."""
        hints = {
            "brands": [{**brand, "version": brand["version"].partition(".")[0]} for brand in self.brands],
            "fullVersionList": self.brands,
            "platform": _PLATFORM,
            "platformVersion": _PLATFORM_VERSION,
            "architecture": "x86",
            "model": "",
            "mobile": False,
        }
        override = {"userAgent": self.user_agent, "acceptLanguage": self.locale, "userAgentMetadata": hints}
        await devtools.send("Emulation.setUserAgentOverride", override)
