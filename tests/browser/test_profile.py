"""The browser's profile. With a fresh one, Chrome tries an empty Windows password, and ten tries lock the account."""

import json
import os
from pathlib import Path

import pytest

from browser_crawler.browser.chromium import Chromium, Launch
from browser_crawler.browser.find import find_chromium
from browser_crawler.config.settings import BrowserSettings
from browser_crawler.errors import CrawlerError
from tests.display import display  # noqa: F401

SPY = """#!/bin/sh
for word; do case "$word" in --user-data-dir=*) profile="${word#*=}";; esac; done
printf %%s "$profile" > "$0.profile"
cp "$profile/Local State" "$0.state"
exec "%s" "$@"
"""


def spy_on(program, folder):
    """A browser that first copies what its profile holds."""
    spy = folder / "browser"
    spy.write_text(SPY % program)
    spy.chmod(0o700)
    return BrowserSettings(path=str(spy))


@pytest.mark.parametrize("headed", [False, True])
async def test_the_password_check_is_answered_before_the_browser_starts(tmp_path, request, headed):
    if headed:
        request.getfixturevalue("display")
    settings = spy_on(find_chromium(None, headed=headed), tmp_path)
    before = os.getenv("NODE_OPTIONS")
    async with Chromium(Launch(settings, headed=headed)) as chromium:
        browser = (await chromium.hold()).browser
        for _ in range(2):  # The browser outlives the windows that we open.
            page = await browser.new_page()
            assert await page.evaluate("6 * 7") == 42
            await page.close()
    assert json.loads((tmp_path / "browser.state").read_text())["password_manager"] == {
        "os_password_blank": False,
        "os_password_last_changed": "9223372036854775807",
    }
    assert not Path((tmp_path / "browser.profile").read_text()).parent.exists()
    assert os.getenv("NODE_OPTIONS") == before


async def test_a_browser_that_does_not_start_leaves_no_profile(tmp_path):
    with pytest.raises(CrawlerError, match="did not start"):
        await Chromium(Launch(spy_on("false", tmp_path))).start()
    assert not Path((tmp_path / "browser.profile").read_text()).exists()
