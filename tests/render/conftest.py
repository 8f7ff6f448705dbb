import ssl

import pytest
import trustme

from browser_crawler.config.workspace import Workspace
from tests.render.server import LOOPBACK, RenderServer

_FILES = {
    "js/tools/a.js": "function greet() { return 'héllo' }; console.log('from the profile')",
    "js/tools/b.js": "var greeting = greet() + '!'",
    "js/tools/notes.txt": "greeting = 'not a script'",
    "filters/trackers.txt": "/tracker.js",
    "filters/ads.txt": "[Adblock Plus 2.0]\n! A comment\n/ads/*\n@@/ads/fine.js\n/page$document\n##p\n",
    "filters/windows.txt": "\ufeff/ads/fine.js\r\n",
    "filters/options.txt": "/a.js$domain=localhost\n/b.js$domain=other.test\n/c.js$image\n/d.js$script\n",
}


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that need no flags of their own."""
    workspace = Workspace(tmp_path_factory.mktemp("render"))
    for name, text in _FILES.items():
        (workspace.profiles / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace.profiles / name).write_bytes(text.encode())
    with RenderServer(workspace, LOOPBACK, "--ignore-tls-errors", "--dont-log-args", "note,pin") as running:
        yield running


@pytest.fixture
def tls():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture
def tls_site(make_site, tls):
    return make_site(tls=tls)
