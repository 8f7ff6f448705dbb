"""How commands are spelled in messages, --output, and files in a folder that is not the workspace."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from typer.main import get_command

from browser_crawler import invocation
from browser_crawler.cli import app
from browser_crawler.i18n import Phrase, Translator, shown
from tests.cli.reference import commands_under

SCRIPT = "/opt/my {crawler}/install.sh"
SPELLED = f"'{SCRIPT}'" if sys.platform != "win32" else f'"{SCRIPT}"'


@pytest.fixture
def bc(workspace, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "browser_crawler", "--home", workspace.home, *arguments]
        env = os.environ | {"BC_STARTED_AS": SCRIPT, "PYTHONIOENCODING": "gbk"}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="gbk")

    return run


@pytest.mark.parametrize("language", ["en", "zh"])
def test_our_words_are_respelled_but_not_a_sites_nor_what_is_stored(monkeypatch, language):
    monkeypatch.setenv("BC_STARTED_AS", SCRIPT)
    words, quoted = Translator(language), "the site says `bc login x`"
    phrase = Phrase("cause.run_doctor", cause=quoted)
    assert phrase == f"{quoted}. `bc doctor` checks the set-up."
    for text in (words.text(phrase), shown(phrase)):
        assert quoted in text
        assert f"`{SPELLED} doctor`" in text
    assert words.text(quoted) == quoted
    assert words("push.withheld").endswith(f"{SPELLED} status --open")
    assert shown("Wrote bc.toml for bc now. Next: bc crawl bc") == f"Wrote bc.toml for bc now. Next: {SPELLED} crawl bc"


def test_a_scheduled_run_on_windows_names_a_python_that_prints(monkeypatch):
    monkeypatch.delenv("BC_STARTED_AS")
    started = SimpleNamespace(platform="win32", argv=["__main__.py"], executable="C:/bc/Scripts/pythonw.exe")
    monkeypatch.setattr(invocation, "sys", started)
    assert invocation.own_command() == "C:/bc/Scripts/python.exe -m browser_crawler"


def test_errors_and_scheduled_runs_spell_the_command_as_the_user_does(bc, tmp_path):
    assert f"`{SPELLED} export`" in bc("digest", "--last", "999d").stderr
    assert f"Usage: {SPELLED} crawl" in bc("crawl", "--nonsense").stderr
    assert bc("schedule", "install", "--with", "launchd", "--print", "-o", "entry").returncode == 0
    assert f"<string>--started-as={SCRIPT}</string>" in (tmp_path / "entry").read_text()
    assert "`./mine export`" in bc("--started-as=./mine", "digest", "--last", "999d").stderr


def test_every_command_with_json_or_a_format_takes_output():
    for context in commands_under(get_command(app)):
        options = {name for parameter in context.command.params for name in parameter.opts}
        assert "--output" in options or not options & {"--json", "--format"}, context.command_path


def test_output_is_utf8_and_a_refused_command_leaves_the_file_alone(bc, tmp_path, workspace):
    item = {"source": "v2ex", "title": "数据库 🚀", "url": "https://example.com/1"}
    (tmp_path / "in.jsonl").write_text(json.dumps(item))
    bc("import", "in.jsonl")
    for *command, file, start in (("digest", "d.MD", "# "), ("digest", "d.html", "<!"), ("search", "数据", "s", "20")):
        done = bc(*command, "--output", file)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        text = (tmp_path / file).read_text(encoding="utf-8")
        assert text.startswith(start)
        assert item["title"] in text
    assert bc("search", " ", "-o", "s").returncode == 2
    assert item["title"] in (tmp_path / "s").read_text(encoding="utf-8")

    assert bc("sources", "zhihu", "-o", workspace.sources / "zhihu.toml").returncode == 0
    assert "知乎" in (workspace.sources / "zhihu.toml").read_text(encoding="utf-8")
    (workspace.sources / "bad.toml").write_text("[")
    assert bc("sources", "--json", "-o", "s").returncode == 2
    assert '"bad"' in (tmp_path / "s").read_text(encoding="utf-8")


def test_settings_that_are_not_being_read_are_pointed_out(bc, tmp_path, workspace):
    (tmp_path / ".env").write_text("HTTPS_PROXY=http://127.0.0.1:7890")
    (tmp_path / "sources").mkdir()
    (tmp_path / "sources" / "mine.toml").touch()
    (workspace.home / ".env.txt").touch()
    said = bc("classify", "Rust").stderr
    assert f"Not read: .env and sources/ in this folder. The workspace is {workspace.home}." in said
    assert "Rename it to .env" in said
    (tmp_path / "bc.toml").touch()  # Another workspace, which has a use for them.
    (workspace.home / ".env.txt").unlink()
    assert bc("classify", "Rust").stderr == ""
