import re
import subprocess
import sys
import tomllib

import pytest

from browser_crawler.config.settings import Settings
from browser_crawler.config.workspace import Workspace
from browser_crawler.setup.listing import source_text
from browser_crawler.setup.starter import make_workspace
from browser_crawler.sources.catalog import BUILTIN, ON_BY_DEFAULT, load_sources
from tests.command import bc, json_lines

posix = pytest.mark.skipif(sys.platform == "win32", reason="file modes")


def write(path, text, mode=0o600):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(mode)


def test_help_imports_no_browser_or_database_library():
    command = [sys.executable, "-X", "importtime", "-m", "browser_crawler", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in imported
    assert not imported & {"playwright", "playwright_stealth", "peewee", "playhouse", "sqlite3", "psycopg", "bs4"}
    assert "pydantic" not in imported  # With the settings, it would take longer than all the rest.
    assert all(f"  {name} " in done.stdout for name in ("demo", "sources", "init", "doctor"))


def test_sources_are_listed_around_a_bad_file(workspace):
    write(workspace.sources / "bad.toml", "limt = 3")
    write(workspace.profiles / "office.ini", "[proxy]\nhost=127.0.0.1\nport=3128\nusername=u\npassword=hunter22")
    write(workspace.settings_file, 'sources = ["v2ex", "bad"]\n[source.v2ex]\nlimit = 5\nproxy = "office"')

    table, lines = bc(workspace, "sources"), bc(workspace, "sources", "--json")

    assert table.returncode == lines.returncode == 2
    assert re.search(r"bad\.toml: limt: .*'limit'", table.stderr)
    assert re.search(r"v2ex +yes +8m +5 +html, json, page +office .* built in", table.stdout)
    assert "hunter22" not in table.stdout + lines.stdout
    rows = {row["name"]: row for row in json_lines(lines)}
    assert [name for name, row in rows.items() if row["enabled"]] == ["v2ex", "bad"]
    assert [name for name, row in rows.items() if row["error"]] == ["bad"]
    assert [rows[name]["every"] for name in ON_BY_DEFAULT] == ["15m", "15m", "30m", "8m", "30m", "10m", "30m"]


def test_a_source_can_be_copied_by_redirection(workspace):
    write(workspace.sources / "zhihu.toml", "")
    done = bc(workspace, "sources", "Zhihu", env={"PYTHONIOENCODING": "gbk"})
    assert done.stdout == (BUILTIN / "zhihu.toml").read_text(encoding="utf-8")
    write(workspace.sources / "zhihu.toml", "# mine")
    assert source_text(workspace, "zhihu") == "# mine"


@posix
def test_init_adds_only_what_is_missing(workspace, tmp_path):
    new = Workspace(tmp_path / "a new" / "folder")
    assert bc(workspace, "init", new.home).stdout.strip() == str(new.home)
    assert new.settings == Settings()
    assert (new.home / ".env").stat().st_mode & 0o777 == 0o600
    assert (new.home / "storage_state").stat().st_mode & 0o777 == 0o700
    assert not list(workspace.home.iterdir())

    write(new.settings_file, "not even TOML")
    new.sources.rmdir()
    assert make_workspace(new) == ["sources/"]
    assert new.settings_file.read_text() == "not even TOML"


def test_every_commented_setting_works(workspace):
    make_workspace(workspace)
    text = re.sub(r"(?m)^# ", "", workspace.settings_file.read_text(encoding="utf-8"))
    write(workspace.settings_file, text)
    assert workspace.settings.model_fields_set == set(tomllib.loads(text)) >= {"sources", "browser", "filter"}
    assert {source.name: source.vars for source in load_sources(workspace)}["v2ex"] == {"tab": "tech"}


def findings(done, status):
    return {each["check"]: each["message"] for each in json_lines(done) if each["status"] == status}


def test_doctor_passes_an_empty_workspace_and_writes_nothing(workspace):
    done = bc(workspace, "doctor", "--json")
    assert (done.returncode, findings(done, "fail")) == (0, {})
    assert re.match(r"\d+\.\d+.* starts", findings(done, "ok")["chromium"])
    assert "bc login reddit" in findings(done, "note")["sources"]
    assert not list(workspace.home.iterdir())


@posix
def test_doctor_names_every_fault_with_its_fix(workspace):
    write(workspace.home / "not-a-browser", "#!/bin/sh\nexit 1", 0o700)
    write(workspace.settings_file, f"[browser]\npath = '{workspace.home / 'not-a-browser'}'")
    write(workspace.home / ".env", "GITHUB_TOKEN=hunter22", 0o644)
    write(workspace.sources / "bad.toml", "limt = 3")
    write(workspace.rules_file, "[aii]")
    write(workspace.profiles / "office.ini", "[proxy]\nhost=127.0.0.1")
    write(workspace.login_file("zhihu"), "{}")
    write(workspace.data / "bc.db", "not a database" * 100)

    done = bc(workspace, "doctor", "--json")

    fixes = {
        "sources": "Did you mean 'limit'",
        "profiles": "port: missing",
        "database": "bc.db",
        "rules": "Did you mean 'ai'",
        "logins": "bc login zhihu",
        "permissions": "chmod 600",
        "chromium": "browser.path",
    }
    failed = findings(done, "fail")
    assert (done.returncode, failed.keys()) == (1, fixes.keys())
    assert all(fix in failed[check] for check, fix in fixes.items()), failed
    assert "hunter22" not in done.stdout + done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="fontconfig")
def test_doctor_goes_on_after_bad_settings_and_notices_missing_fonts(workspace, tmp_path):
    latin = subprocess.run(["fc-match", "-f", "%{file}", "sans:lang=en"], capture_output=True, text=True).stdout
    if not latin or "CJK" in latin:
        pytest.skip("no font without Chinese")
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts" / "latin.ttf").symlink_to(latin)
    write(
        tmp_path / "fonts.conf", f"<fontconfig><dir>{tmp_path}/fonts</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    write(workspace.settings_file, 'langauge = "zh"')

    done = bc(workspace, "doctor", env={"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")})

    assert done.returncode == 1
    assert re.search(r"fail +settings .*Did you mean 'language'", done.stdout)
    assert re.search(r"note +fonts .*Noto Sans CJK", done.stdout)
