"""The install scripts, with stand-ins for the programs that would download something or change the system."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkout import ROOT, copy_checkout

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins imitate Linux")

TOOLS = ("bash", "sh", "cat", "cksum", "dirname", "readlink", "mkdir", "rm", "sed", "tail", "grep", "cp", "uname")
STAND_INS = {
    "uv": """case "$*" in
        venv*) mkdir -p .venv/bin; cp "$STAND_INS/venv-python" .venv/bin/python ;;
        *--require-hashes*) echo "index $UV_DEFAULT_INDEX" >>"$LOG"; [ -z "$OFFLINE" ] ;;
        *--editable*) cp "$STAND_INS/venv-bc" .venv/bin/bc ;;
    esac""",
    "venv-python": f'[ "$2" = pytest ] || [ "$2" = compileall ] || exec "{sys.executable}" "$@"',
    "venv-bc": 'if [ "$1" = init ]; then : >"$2/bc.toml"; else printf "%s\\n" "$PWD" "$BC_HOME" "$@"; cat; exit 7; fi',
    "python3": f'exec "{sys.executable}" "$@"',
    "id": 'echo "${FAKE_UID:-1000}"',
    "sudo": 'echo "sudo ran" >&2; "$@"',
    "apt-get": 'echo "apt-get talks"',
    "getconf": "echo 64",
    "fc-list": "echo a Chinese font",
    "chromium": "",
}


class Machine:
    def __init__(self, folder):
        self.checkout = copy_checkout(folder / "my checkout")
        self.bin, self.log, self.cwd = folder / "bin", folder / "log", folder / "else where"
        self.bin.mkdir()
        self.cwd.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        for name, script in STAND_INS.items():
            (self.bin / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"$LOG"\n{script}\n')
            (self.bin / name).chmod(0o755)

    def run(self, *arguments, windows=False, **variables):
        """Returns the finished process, and the stand-ins' calls."""
        self.log.write_text("")
        env = {"PATH": self.bin, "STAND_INS": self.bin, "LOG": self.log, "HOME": self.cwd, **variables}
        command = [self.bin / "bash", os.path.relpath(self.checkout / "install.sh", self.cwd), *arguments]
        if windows:  # What install.cmd starts.
            command = [sys.executable, self.checkout / "install.py", *arguments]
        done = subprocess.run(command, cwd=self.cwd, env=env, input="typed\n", capture_output=True, text=True)
        return done, self.log.read_text()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve())


def test_arguments_folder_streams_and_status_are_the_commands_own(machine):
    done, calls = machine.run("import", "a file.jsonl", "", PIP_INDEX_URL="https://mirror.example/simple")
    assert done.stdout.splitlines() == [str(machine.cwd), str(machine.checkout), "import", "a file.jsonl", "", "typed"]
    assert done.returncode == 7
    assert (machine.checkout / "bc.toml").exists()
    assert "index https://mirror.example/simple" in calls
    assert "apt-get" not in calls
    assert "--group dev" not in calls

    again, calls = machine.run("crawl", BC_HOME="/my/own")
    assert (calls, again.stderr) == ("venv-bc crawl\n", "")
    assert again.stdout.splitlines()[1] == "/my/own"

    (machine.cwd / "bc.toml").touch()
    assert machine.run("crawl")[0].stdout.splitlines()[1] == ""


def test_a_failed_or_outdated_install_is_done_again(machine):
    failed, _ = machine.run("crawl", OFFLINE="1")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "Check the network" in failed.stderr
    assert machine.run("crawl")[0].returncode == 7

    with (machine.checkout / "uv.lock").open("a") as lock:
        lock.write("\n")
    assert "--require-hashes" in machine.run("crawl")[1]


def test_tests_bring_their_programs_but_no_daemon_and_sudo_is_announced(machine):
    done, calls = machine.run("test", "-k", "two words")
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr.index("About to use sudo") < done.stderr.index("sudo ran")
    assert "--group dev" in calls
    assert "--no-install-recommends git rsync xauth xvfb\n" in calls
    assert calls.endswith("-m pytest -n 4 -k two words\n")


def test_the_windows_script_installs_once_makes_a_workspace_and_passes_the_command_on(machine):
    assert machine.run("crawl", windows=True, OFFLINE="1")[0].returncode == 1
    done, calls = machine.run("import", "a file.jsonl", windows=True)
    assert done.stdout.splitlines() == [str(machine.cwd), str(machine.checkout), "import", "a file.jsonl", "typed"]
    assert (done.returncode, "--require-hashes" in calls, (machine.checkout / "bc.toml").exists()) == (7, True, True)
    assert machine.run("crawl", windows=True)[1] == "venv-bc crawl\n"
    calls = machine.run("test", "-k", "two words", windows=True)[1]
    assert ("--group dev" in calls, calls.endswith(" -k two words\n")) == (True, True)


@pytest.mark.parametrize(
    ("windows", "here", "chosen"),
    [
        (False, {"python3": "3.15", "python3.12": "3.12"}, "3.12"),
        (True, {"python": "3.15", "py -3.13": "3.13"}, "3.13"),
        (True, {"python": "3.15"}, "3.15"),
        (False, {"mine": "3.15", "python3": "3.13"}, "3.15"),
    ],
)
def test_a_python_that_has_every_wheel_is_preferred(monkeypatch, windows, here, chosen):
    def answer_of(*command):
        version = here.get(" ".join(command[:-2]))
        return version and f"{version} /a b/python{version}"

    monkeypatch.setenv("PYTHON", "mine")
    choose = runpy.run_path(ROOT / "install.py")["choose_python"]
    choose.__globals__.update(WINDOWS=windows, answer_of=answer_of)
    assert choose() == f"/a b/python{chosen}"


@pytest.mark.parametrize("folder", ["Lib/site-packages", "lib/python3.11/site-packages"])
def test_a_clone_in_a_chinese_folder_is_found_whatever_the_code_page(tmp_path, folder):
    clone = tmp_path / "小明 的"
    (packages := clone / ".venv" / folder).mkdir(parents=True)
    (packages / "_editable_impl_browser_crawler.pth").write_bytes(str(clone).encode())
    (clone / "ours.py").touch()
    shutil.copy(ROOT / "install.py", clone)
    runpy.run_path(clone / "install.py")["make_pth_relative"]()
    command = [sys.executable, "-S", "-c", "import site, sys; site.addsitedir(sys.argv[1]); import ours", packages]
    subprocess.run(command, env={"LC_ALL": "C", "PYTHONUTF8": "1"}, check=True)


def test_root_gets_debians_chromium_and_fonts_without_sudo(machine):
    if "\nID=debian\n" not in Path("/etc/os-release").read_text() or Path("/opt/google/chrome").exists():
        pytest.skip("needs Debian without Chrome")
    for name in ("chromium", "fc-list", "sudo"):
        (machine.bin / name).unlink()
    done, calls = machine.run(FAKE_UID="0")
    assert (done.returncode, done.stdout) == (0, "")
    assert "chromium chromium-headless-shell chromium-sandbox\n" in calls
    assert "fonts-noto-cjk\n" in calls
