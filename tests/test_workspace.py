import os
import sys

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import replacing, write_atomic
from tests.command import bc


@pytest.mark.skipif(sys.platform != "linux", reason="the data folder differs")
def test_where_the_workspace_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    assert Workspace.find().home == tmp_path / "share" / "browser-crawler"
    (tmp_path / "bc.toml").touch()
    assert Workspace.find().home == tmp_path
    with monkeypatch.context() as as_another_user:
        as_another_user.setattr(os, "geteuid", lambda: 54321)
        assert Workspace.find().home == tmp_path / "share" / "browser-crawler"
    monkeypatch.setenv("BC_HOME", "named")
    assert Workspace.find().home == tmp_path / "named"
    assert Workspace.find(tmp_path / "given").home == tmp_path / "given"


def test_the_environment_lies_over_dot_env(workspace, monkeypatch):
    (workspace.home / ".env").write_bytes(b"\xef\xbb\xbfA_KEY=pa$${x}\r\nexport B_KEY = 'two'\r\nC_KEY=\r\nD_KEY=file")
    monkeypatch.setenv("D_KEY", "process")
    assert [workspace.env.get(f"{name}_KEY") for name in "ABCD"] == ["pa$${x}", "two", None, "process"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('langauge = "zh"', "langauge: unknown key. Did you mean 'language'?"),
        ("[filter]\nblocked = []", "filter.blocked: unknown key. Did you mean 'blocked_words'?"),
        ('timezone = "Asia/Shangai"', "timezone: unknown time zone. Did you mean 'Asia/Shanghai'?"),
        ('language = "fr"', "language: should be 'en' or 'zh'"),
    ],
)
def test_bad_settings_name_file_key_and_suggestion(workspace, text, told):
    workspace.settings_file.write_text(text)
    with pytest.raises(UsageError) as error:
        _ = workspace.settings
    assert str(error.value) == f"{workspace.settings_file}: {told}"


def test_a_system_time_zone_with_no_name_is_explained(workspace):
    done = bc(workspace, "search", "x", env={"TZ": "CST-8"})
    assert done.returncode == 2
    assert 'timezone = "Asia/Shanghai"' in done.stderr


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "file"
    write_atomic(path, "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("file", "old")]
