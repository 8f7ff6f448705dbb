import os
import subprocess
from base64 import b64encode
from urllib.parse import urlencode

import pytest

from browser_crawler.publish import tasks as chore
from browser_crawler.publish.branch import Branch
from browser_crawler.publish.targets import publish
from tests.digest.stock import NOW, configured
from tests.publish.test_copies import SITE
from tests.website import Answer

TOKEN = "ghp_s3cret/with@odd:marks"


def git(folder, *arguments):
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com", "-c", "commit.gpgSign=false"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, text=True, check=True)
    return done.stdout.split("\n")[:-1]


def files(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "gh-pages")


def owner_pushes(remote, name):
    clone = remote.with_name("clone")
    clone.mkdir(exist_ok=True)
    git(clone, "init")
    if git(remote, "branch", "--list", "gh-pages"):
        git(clone, "pull", remote, "gh-pages")
    (clone / name).write_text("mine")
    git(clone, "add", name)
    git(clone, "commit", "-m", f"Add {name}")
    git(clone, "push", remote, "HEAD:refs/heads/gh-pages")


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "my 站点.git")
    return tmp_path / "my 站点.git"


def test_a_new_branch_is_made_and_the_checkout_around_the_workspace_is_untouched(home, remote, monkeypatch):
    git(home.home, "init")
    before = sorted(path.name for path in (home.home / ".git").rglob("*"))
    home = configured(home, "[publish.pages]\ngit = '../my 站点.git'")
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(home.home / ".git"))
        hook.setenv("GIT_INDEX_FILE", str(home.home / ".git" / "index"))
        assert chore.run(home, NOW) == [] and "0 of 6" in publish(home, "pages", NOW)
    assert files(remote) == [".nojekyll", *SITE] and len(git(remote, "log", "--oneline", "gh-pages")) == 1
    assert sorted(path.name for path in (home.home / ".git").rglob("*")) == before


def test_other_peoples_files_and_commits_stay(home, remote):
    owner_pushes(remote, "CNAME")
    home = configured(home, f"[publish.pages]\ngit = '{remote}'")
    publish(home, "pages", NOW)
    owner_pushes(remote, "about.html")
    (home.site / "index.html").write_bytes(b"new\r\n")
    (next((home.data / "publish").iterdir()) / "index.lock").touch()
    assert "1 of 6" in publish(home, "pages", NOW)
    assert set(files(remote)) == {".nojekyll", "CNAME", "about.html", *SITE}
    assert git(remote, "log", "--format=%an", "gh-pages") == ["browser-crawler", "Owner"] * 2


def test_a_push_between_our_fetch_and_our_push_is_built_upon(home, remote, tmp_path):
    branch = Branch(home.site, tmp_path / "store", str(remote), "gh-pages", [], deadline=1e9)
    owner_pushes(remote, "CNAME")
    branch.upload(SITE)
    assert git(remote, "log", "--format=%an", "gh-pages") == ["browser-crawler", "Owner"] and "CNAME" in files(remote)


def test_somebody_elses_index_is_not_overwritten(home, remote):
    owner_pushes(remote, "index.html")
    assert "already has index.html" in chore.run(configured(home, f"[publish.pages]\ngit = '{remote}'"), NOW)[0]
    assert files(remote) == ["index.html"]


def test_over_ssh(home, remote, sshd):
    assert chore.run(configured(home, f"[publish.pages]\ngit = '{sshd.login}:{remote}'\n{sshd.keys}"), NOW) == []
    assert "index.html" in files(remote)


def test_a_token_opens_an_http_remote_and_is_in_no_message_or_file(home, remote, site, tmp_path):
    login = b64encode(f"bot:{TOKEN}".encode()).decode()

    def backend(hit):
        if hit.headers["Authorization"] != f"Basic {login}":
            return Answer(f"Bad login {hit.headers['Authorization']}", 401, {"WWW-Authenticate": "Basic"})
        env = {
            "GIT_PROJECT_ROOT": str(remote),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "bot",
            "REQUEST_METHOD": hit.method,
            "PATH_INFO": hit.path.removeprefix("/site.git"),
            "QUERY_STRING": urlencode(hit.query),
            "CONTENT_TYPE": hit.headers.get("Content-Type", ""),
        }
        said = subprocess.run(["git", "http-backend"], input=hit.body, env=os.environ | env, capture_output=True)
        head, _, body = said.stdout.partition(b"\r\n\r\n")
        return Answer(body, headers=dict(line.split(": ") for line in head.decode().split("\r\n")))

    for path in ("info/refs", "git-upload-pack", "git-receive-pack"):
        site[f"/site.git/{path}"] = backend
    (tmp_path / "gitconfig").write_text(f"[credential]\nhelper = store --file {tmp_path.as_posix()}/stored\n")
    table = f"[publish.pages]\ngit = 'http://bot:${{PAGES}}@127.0.0.1:{site.port}/site.git'"
    (home.home / ".env").write_text(f"PAGES={TOKEN}-expired")
    (failure,) = chore.run(configured(home, table), NOW)
    assert "s3cret" not in failure and login[:20] not in failure
    (home.home / ".env").write_text(f"PAGES={TOKEN}")
    assert "s3cret" not in publish(configured(home, table), "pages", NOW) and "index.html" in files(remote)
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != ".env"]
    assert not any(b"s3cret" in data or login.encode() in data for data in written)
