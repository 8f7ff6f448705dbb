"""Only stand-ins are on PATH and HOME is a scratch folder, so nothing reaches this machine's own schedulers."""

import plistlib
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import CrawlerError, UsageError
from browser_crawler.scheduler.system import cron
from browser_crawler.scheduler.system.entry import ScheduleEntry
from browser_crawler.scheduler.system.registration import find_entries, install_entry, plan_entry, remove_entries
from tests.command import bc
from tests.crawling import api, write_source
from tests.scheduler.conftest import configure

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

ODD = '我的 news 100% $HOME ${x} it\'s "a" & <b> \\\\ \\%h #1'
ANALYZE, REAL_CRONTAB = shutil.which("systemd-analyze"), shutil.which("crontab")
STAND_INS = {
    "crontab": """case $1 in
        -l) [ -f "$HOME/table" ] && exec cat "$HOME/table"; echo "no crontab for you" >&2; exit 1;;
        -) cat > "$HOME/table";; esac""",
    "systemctl": "",
    "loginctl": "echo Linger=no",
    "launchctl": "",
    "schtasks": """case $1 in
        /Create) cp "$6" "$HOME/$4";; /Query) test -f "$HOME/$3";; /Delete) rm "$HOME/$4";; esac""",
}


def stand_in(name, script):
    path = Path.home() / "bin" / name
    path.write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin\necho {name} "$@" >> "$HOME/calls"\n{script}\n')
    path.chmod(0o755)
    return path


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    (tmp_path / "user" / "bin").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("PATH", str(tmp_path / "user" / "bin"))
    for name in ("XDG_CONFIG_HOME", "BC_CHROMIUM"):
        monkeypatch.delenv(name, raising=False)
    for name, script in STAND_INS.items():
        stand_in(name, script)


@pytest.fixture
def odd(tmp_path):
    (tmp_path / ODD).mkdir()
    configure(workspace := Workspace(tmp_path / ODD))
    return workspace


def run_as_cron(line):
    command = line.split(None, 5)[5].replace(">/dev/null 2>&1", "")
    assert not re.search(r"(?<!\\)%|\\\\", command)
    return subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env={}, capture_output=True, check=True)


def test_the_commands_install_a_cron_line_that_runs_and_keep_the_users_own(odd):
    table, own = Path.home() / "table", b"# caf\xe9\r\nMAILTO=me\n\n0 3 * * * backup # browser-crawler-0123456789\n"
    table.write_bytes(own)
    assert "every 30m" in bc(odd, "schedule", "install", "--with", "CRON", "--every", "45m").stdout
    [line] = table.read_bytes().removeprefix(own).decode().splitlines()
    assert line.startswith("*/30 * * * * ")
    run_as_cron(line)
    shown = bc(odd, "schedule", "status").stdout
    assert ("Installed in cron" in shown, "bc.log" in shown) == (True, True)
    assert bc(odd, "schedule", "remove").stdout == "Removed from cron.\n"
    assert table.read_bytes() == own


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(word=st.text("a 中%$'\"\\#;`*", min_size=1))
def test_any_path_passes_through_cron_and_the_shell(word):
    entry = ScheduleEntry(Path("/", word), Path("/bin/sh"), 5, {"WORD": word})
    line = cron.text(entry).replace("/bin/sh", "printf '\\%s\\n'")
    assert run_as_cron(line).stdout.decode().splitlines() == entry.arguments


@pytest.mark.skipif(not REAL_CRONTAB or not Path("/etc/debian_version").exists(), reason="needs Debian's `crontab -n`")
def test_crontab_accepts_the_line(odd, tmp_path):
    (tmp_path / "line").write_text(plan_entry(odd, "cron", None).text + plan_entry(odd, "cron", "2h").text, "utf-8")
    subprocess.run([REAL_CRONTAB, "-n", tmp_path / "line"], check=True)


def test_a_crontab_that_cannot_be_read_is_not_replaced(odd):
    stand_in("crontab", 'echo "Permission denied" >&2; exit 1')
    with pytest.raises(CrawlerError, match="Permission denied"):
        install_entry(plan_entry(odd, "cron", None))
    assert (Path.home() / "calls").read_text() == "crontab -l\n"


@pytest.mark.skipif(not ANALYZE, reason="systemd is not installed")
@pytest.mark.parametrize(("every", "folder"), [("5m", "我的 100%"), ("45m", ODD), ("2h", "plain")])
def test_systemd_accepts_the_units(odd, tmp_path, every, folder):
    python = tmp_path / folder / "python"
    python.parent.mkdir(exist_ok=True)
    python.symlink_to(sys.executable)
    plan = plan_entry(odd, "systemd", every)
    assert "enable-linger" in install_entry(replace(plan, entry=replace(plan.entry, python=python)))[0]
    units = list((Path.home() / ".config/systemd/user").iterdir())
    done = subprocess.run([ANALYZE, "verify", "--man=no", *units], capture_output=True, text=True)
    assert (done.returncode, plan.entry.name in done.stderr, len(units)) == (0, False, 2), done.stderr
    assert '100%% $$HOME $${x} it\'s \\"a\\"' in plan.text


def test_launchd_and_windows_get_the_paths_as_they_are(odd):
    plan = plan_entry(odd, "launchd", "30m")
    agent = plistlib.loads(plan.text.encode())
    assert (agent["ProgramArguments"][-3], agent["StartInterval"]) == (str(odd.home), 1800)

    install_entry(plan := plan_entry(odd, "windows", "90m"))
    sent = (Path.home() / plan.entry.name).read_bytes()
    assert sent.startswith(b"\xff\xfe")
    for document in (sent, plan.text):
        task = {node.tag.partition("}")[2]: node.text for node in ElementTree.fromstring(document).iter()}
        assert task["Command"].strip('"').endswith("pythonw.exe")
        assert '--home "' + str(odd.home).replace('"', '\\"') + '" run --once' in task["Arguments"]
        wanted = {"Interval": "PT90M", "StartWhenAvailable": "true", "DisallowStartIfOnBatteries": "false"}
        assert wanted.items() <= task.items()


def test_a_workspace_has_one_entry_and_leaves_other_workspaces_alone(odd, workspace):
    install_entry(plan_entry(workspace, "cron", None))
    for scheduler in ("cron", "cron", "systemd", "launchd", "windows"):
        install_entry(plan_entry(odd, scheduler, None))
        assert list(find_entries(odd.home)) == [scheduler]
        assert len((Path.home() / "table").read_text().splitlines()) == 1 + (scheduler == "cron")
    assert (remove_entries(odd.home), remove_entries(odd.home)) == (["windows"], [])
    assert list(find_entries(workspace.home)) == ["cron"]


def test_an_entry_has_the_browser_and_the_language_but_no_secret(workspace, monkeypatch):
    write_source(workspace, 'every = "3m30s"\n' + api("http://127.0.0.1:1/?a=${SHELL_ONLY}&b=${SAVED}"))
    (workspace.home / ".env").write_text("SAVED=hush-1")
    variables = {"SHELL_ONLY": "hush-2", "SAVED": "hush-1", "UNUSED_TOKEN": "hush-3", "https_proxy": "hush:1"}
    for name, value in {**variables, "BC_DATABASE": "sqlite:///hush", "LANG": "zh_CN.UTF-8"}.items():
        monkeypatch.setenv(name, value)
    browser = stand_in("chromium", "")
    for scheduler in ("systemd", "cron", "launchd"):
        plan = plan_entry(workspace, scheduler, None)
        assert (plan.every, f"{browser.parent}:" in plan.text, "zh_CN" in plan.text) == ("3m", True, True)
        assert "shell's BC_DATABASE, SHELL_ONLY, https_proxy." in plan.notes[0]
        assert "hush" not in plan.text + plan.notes[0]


@pytest.mark.parametrize(
    ("folder", "every", "fault"),
    [
        ("a", "30", "with a unit"),
        ("a", "90s", "whole minutes"),
        ("a", "1d", "to 12h"),
        ("a\nb", "5m", "line break"),
        ("%home%", "5m", "would replace %HOME%"),
    ],
)
def test_what_cannot_be_scheduled_is_refused(tmp_path, folder, every, fault):
    with pytest.raises(UsageError, match=fault):
        install_entry(plan_entry(Workspace(tmp_path / folder), "windows", every))
