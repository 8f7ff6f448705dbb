"""Folders and rsync."""

import os
import socket
import sys

import pytest

from browser_crawler.digest.editions import make_due_edition
from browser_crawler.digest.site import write_site
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.publish import tasks as chore
from browser_crawler.publish.due import site_written
from browser_crawler.publish.targets import publish
from browser_crawler.store.locks import try_lock
from tests.command import bc
from tests.digest.stock import DAY, NOW, configured, item, store

SITE = ["2026-03-05.html", "archive.html", "feed.json", "feed.xml", "index.html", "week.html"]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(params=["folder", "rsync"])
def aim(request, home):
    """Gives the workspace a target `www` of either kind."""
    if request.param == "folder":
        return lambda path: configured(home, f"[publish.www]\nfolder = '''{path}'''")
    sshd = request.getfixturevalue("sshd")
    return lambda path: configured(home, f"[publish.www]\nrsync = '''{sshd.login}:{path}'''\n{sshd.keys}")


@pytest.mark.skipif(sys.platform == "win32", reason="modes and links")
def test_finished_files_reach_an_odd_path_readable_by_all(aim, tmp_path, strict_umask):
    there = tmp_path / "-my 站点 $(id); 'a' \"b\" [c]*"
    home = aim(there)
    write_site(home, NOW)
    (home.site / "linked.html").symlink_to(home.settings_file)
    assert chore.due(home, NOW) and chore.run(home, NOW) == [] and not chore.due(home, NOW)
    assert names(there) == SITE and (there / "index.html").read_bytes() == (home.site / "index.html").read_bytes()
    assert {path.stat().st_mode & 0o777 for path in there.iterdir()} == {0o644}
    assert there.stat().st_mode & 0o777 == 0o755


def test_only_our_own_files_are_ever_replaced(aim, tmp_path):
    there = tmp_path / "www"
    there.mkdir(0o750)
    mode = there.stat().st_mode
    for name in ("index.html", "about.html"):
        (there / name).write_text("mine")
    home = aim(there)
    assert "already has index.html" in chore.run(home, NOW)[0] and names(there) == ["about.html", "index.html"]
    assert "6 of 6 files" in publish(home, "www", NOW, replace=True)
    store(item("Second story"), at=NOW + DAY)
    make_due_edition(home, NOW + DAY)
    assert chore.run(home, NOW + DAY) == [] and "Second story" in (there / "index.html").read_text("utf-8")
    assert (there / "about.html").read_text() == "mine" and there.stat().st_mode == mode


def test_a_failure_is_tried_again_on_the_next_tick_and_stops_no_other_target(home, tmp_path):
    (tmp_path / "disk").write_text("not mounted")
    home = configured(home, "[publish.a]\nfolder = '../disk/www'\n[publish.b]\nfolder = '-b'")
    (failure,) = chore.run(home, NOW)
    assert failure.startswith("Publishing to a failed") and names(home.home / "-b") == SITE
    (tmp_path / "disk").unlink()
    assert chore.due(home, NOW) and chore.run(home, NOW) == [] and names(tmp_path / "disk" / "www") == SITE


@pytest.mark.parametrize("after", ["edition", "Crawl"])
def test_a_refreshed_index_is_published_only_if_asked(home, after):
    home = configured(home, f"[publish.www]\nfolder = 'www'\nafter = '{after}'")
    chore.run(home, NOW)
    os.utime(home.site / "index.html", (0, site_written(home) + 60))
    assert chore.due(home, NOW) == (after == "Crawl")


def test_a_second_run_leaves_publishing_to_the_first(home):
    home = configured(home, "[publish.www]\nfolder = 'www'")
    with try_lock(chore.LOCK):
        assert chore.run(home, NOW) == [] and not (home.home / "www").exists()
    assert chore.due(home, NOW)


@pytest.mark.parametrize(
    ("old", "new", "said"), [("/known'", "/user.pub'", "accept it"), ("/user'", "/stranger'", "without a passphrase")]
)
def test_an_unknown_host_or_key_fails_without_a_prompt(home, sshd, tmp_path, old, new, said):
    home = configured(home, f"[publish.www]\nrsync = '{sshd.login}:{tmp_path}/www'\n{sshd.keys.replace(old, new)}")
    assert said in chore.run(home, NOW)[0] and not (tmp_path / "www").exists()


def test_a_silent_server_runs_out_of_time(home, sshd):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        target = f"rsync = '{sshd.login}:www'\nport = {silent.getsockname()[1]}\ntimeout = '0.3s'"
        with pytest.raises(CrawlerError, match="ran out of time"):
            publish(configured(home, f"[publish.www]\n{target}"), "www", NOW)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("rsync = '-oPort=1:www'", "user@host:/path"),
        ("rsync = '/var/www'", "user@host:/path"),
        ("git = '--version'", "address or path"),
        ("git = 'x.git'\nbranch = '--force'", "name of a branch"),
        ("git = '${NOT_THERE}'", "NOT_THERE is not set"),
        ("git = 'x.git'\nfolder = 'x'", "exactly one"),
        ("folder = 'data/site/copy'", "in the site itself"),
    ],
)
def test_a_bad_target_is_explained(home, keys, said):
    with pytest.raises(UsageError, match=said):
        publish(configured(home, f"[publish.www]\n{keys}"), "www", NOW)


def test_the_command(home):
    assert bc(home, "publish").returncode == 2
    (home.home / "file").write_text("")
    done = bc(configured(home, "[publish.bad]\nfolder = 'file/x'\n[publish.www]\nfolder = 'www'"), "publish")
    assert (done.returncode, done.stdout) == (1, f"www: 6 of 6 files changed in {home.home.resolve() / 'www'}\n")
    assert "Publishing to bad failed" in done.stderr
