"""Chromium keeps only the last use of a flag, so where we give one that Playwright gives too, ours must repeat it."""

from collections import defaultdict
from contextlib import suppress

import psutil

from tests.render.server import LOOPBACK, RenderServer


def repeated_flags(processes):
    """The members of each use of a flag that the browser among `processes` was given more than once."""
    for process in processes:
        with suppress(psutil.Error):
            words = " ".join(process.cmdline()).split()
            if "--remote-debugging-pipe" in words and not any(word.startswith("--type=") for word in words):
                uses = defaultdict(list)
                for name, _, value in (word.partition("=") for word in words if word.startswith("--")):
                    uses[name].append(set(value.split(",")))
                return {name: members for name, members in uses.items() if len(members) > 1}
    raise AssertionError("no browser is running")


def lost(flags):
    """What Playwright asked for and the browser does not get."""
    return {(name, member) for name, (*theirs, ours) in flags.items() for member in theirs[-1] - ours}


async def test_a_crawls_browser_keeps_playwrights_settings(crawler):
    before = set(psutil.Process().children(recursive=True))
    await crawler.engine.prepare()
    flags = repeated_flags(set(psutil.Process().children(recursive=True)) - before)
    assert {"--disable-features", "--blink-settings"} <= flags.keys()
    assert lost(flags) == set()


def test_the_render_servers_browser_keeps_playwrights_settings(workspace, site):
    site["/"] = "<p>Started"
    with RenderServer(workspace, LOOPBACK) as server:
        assert "Started" in server.html(site.url()).text
        flags = repeated_flags(psutil.Process(server.process.pid).children(recursive=True))
    assert {"--enable-features", "--blink-settings"} <= flags.keys()
    assert lost(flags) == set()
