"""The recipe for GitHub Actions, on empty runners that share only a bare repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkout import ROOT
from tests.crawling import api, write_source

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gpg"), reason="needs Linux and gpg")

KEY = "0123456789abcdef" * 4
SETTINGS = """sources = ["news"]
[digest]
edition_at = "00:00"
[publish.pages]
git = "${PAGES}"
[push.me]
url = "${PUSH_URL}"
"""


def git(folder, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def test_a_second_empty_runner_sends_nothing_again_and_may_publish(workspace, tmp_path, site):
    site["/"], site["/hook-s3cret-token"] = {"items": [{"id": 1, "title": "Rust compiler 2.0", "url": "/1"}]}, "ok"
    write_source(workspace, api(site.url()))
    workspace.settings_file.write_text(SETTINGS)
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", "--initial-branch=main", remote)
    for command in (["init"], ["add", "."], ["commit", "-m", "Settings"], ["push", remote, "HEAD:refs/heads/main"]):
        git(workspace.home, *command)
    bc = Path(sys.executable).with_name("bc")
    env = os.environ | {"BC": str(bc), "PAGES": str(remote)}
    env["PUSH_URL"] = site.url("/hook-s3cret-token").replace("http:", "json:")

    def run(name, key=KEY):
        git(tmp_path, "clone", "--depth=1", remote.as_uri(), name)
        script = ROOT / "examples" / "github-actions" / "run.sh"
        done = subprocess.run(
            [script], cwd=tmp_path / name, env=env | {"STATE_KEY": key}, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr, len(site.hits_on("/hook-s3cret-token"))

    assert run("first") == (0, "", 1)
    assert run("second") == (0, "", 1)
    (tmp_path / "second" / "data" / "site" / "index.html").write_text("The next edition")
    subprocess.run([bc, "publish"], cwd=tmp_path / "second", env=env, check=True)
    assert git(remote, "show", "gh-pages:index.html") == b"The next edition"

    state = git(remote, "rev-parse", "crawler-state")
    for name, key, cause in (("wrong", "x" * 32, "could not be decrypted"), ("short", "", "Set STATE_KEY")):
        status, said, pushes = run(name, key)
        assert (status, cause in said, pushes) == (1, True, 1)
    assert git(remote, "rev-parse", "crawler-state") == state
    assert git(remote, "rev-list", "--count", "crawler-state") == b"1\n"
    assert git(remote, "ls-tree", "--name-only", "crawler-state") == b"state.aa\n"
    assert git(remote, "show", "crawler-state:state.aa").startswith(b"\x8c\x0d\x04\x09")  # OpenPGP, AES-256.
    everything = git(remote, "cat-file", "--batch-all-objects", "--batch")
    assert not [text for text in (b"s3cret", KEY.encode(), b"SQLite format") if text in everything]
