"""Installs the packages of uv.lock into .venv/ beside this file. Use install.sh or install.cmd, which find a Python.

install.sh asks only for the packages, with `--packages [test]`. For install.cmd, this also makes the workspace and
runs the command. It works on Python 3.8, since the Python that starts it need not be the one that it installs for.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
KEPT = VENV / "installer"  # Our own uv, and a stamp for each finished step.
WINDOWS = sys.platform == "win32"
WITH_EVERY_WHEEL = ("3.14", "3.13", "3.12", "3.11")  # Later ones lack lupa, and so Lua scripts.
TRY_A_MIRROR = "Check the network, or set PIP_INDEX_URL to a mirror, and run this again."


def say(message: str) -> None:
    print(f"install: {message}", file=sys.stderr, flush=True)


def program_in(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if WINDOWS else environment / "bin" / name


def answer_of(*command: str | Path) -> str | None:
    """Runs a command quietly. Returns what it printed, or None if it is missing or failed."""
    try:
        env = {**os.environ, "PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace").strip()


def must_run(failure: str, *command: str | Path, **variables: str) -> None:
    """Runs a step. Standard input and output are left to the user's command."""
    env = {**os.environ, **variables}
    if subprocess.call(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        say(failure)
        sys.exit(1)


def share_index_settings() -> None:
    """Gives pip's mirror to uv, or uv's to pip. Neither reads the other's settings."""
    env, listed = os.environ, answer_of(sys.executable, "-m", "pip", "config", "list") or ""
    pip = dict(re.findall(r"(?m)^(?:global|install)\.([\w-]+)='(.*)'", listed))
    if cert := env.get("PIP_CERT") or pip.get("cert"):
        env.setdefault("SSL_CERT_FILE", cert)
    elif sys.platform in ("win32", "darwin"):  # As pip does. An office proxy's certificate is in the system's store.
        env.setdefault("UV_SYSTEM_CERTS", "true")
    index, uv_index = (
        env.get("PIP_INDEX_URL") or pip.get("index-url"),
        env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL"),
    )
    folder = Path(env.get("APPDATA" if WINDOWS else "XDG_CONFIG_HOME") or Path.home() / ".config")
    files = (Path(env.get("UV_CONFIG_FILE") or folder / "uv" / "uv.toml"), Path("/etc/uv/uv.toml"))
    in_file = any(re.search(rb"(?m)^[^#\n]*index", file.read_bytes()) for file in files if os.access(file, os.R_OK))
    if uv_index and not index:
        env["PIP_INDEX_URL"] = uv_index
    elif index and not uv_index and not in_file:
        env["UV_DEFAULT_INDEX"] = index


def fetch_uv() -> None:
    say("Fetching uv, which installs the rest.")
    python = Path(sys.executable)
    if not find_spec("pip"):
        must_run(
            "This Python has neither pip nor venv. Install one, or uv.", python, "-m", "venv", "--clear", KEPT / "pip"
        )
        python = program_in(KEPT / "pip", "python")
    packages = (ROOT / "uv.lock").read_text(encoding="utf-8").split("[[package]]\n")
    entry = next(package for package in packages if package.startswith('name = "uv"\n'))
    version, hashes = re.findall(r'(?m)^version = "(.*)"', entry)[0], re.findall(r"sha256:\w+", entry)
    (KEPT / "uv.txt").write_text(" --hash=".join([f"uv=={version}", *hashes]))
    shutil.rmtree(KEPT / "uv", ignore_errors=True)
    # --target leaves the system's packages alone, so an "externally managed" Python allows it.
    options = ("--quiet", "--disable-pip-version-check", "--only-binary", ":all:", "--require-hashes")
    install = (python, "-m", "pip", "install", *options, "--target", KEPT / "uv", "-r", KEPT / "uv.txt")
    quiet = {"PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}
    must_run(f"uv could not be fetched. {TRY_A_MIRROR}", *install, **quiet)
    shutil.rmtree(KEPT / "pip", ignore_errors=True)


def own_uv() -> Path:
    return next((KEPT / "uv").glob("*/uv.exe"), KEPT / "uv" / "bin" / "uv")


def export_lock(*, for_tests: bool) -> str | Path:
    """Writes the lock file as requirements, and returns the uv that could read it. The user's may be too old.

    `uv sync` would download from the addresses in the lock file, whatever mirror the user has set.
    """
    export = ["export", "--quiet", "--frozen", "--extra", "postgres", "--no-emit-project", "--no-default-groups"]
    export += ["--group", "build", *(["--group", "dev"] if for_tests else [])]
    export += ["--output-file", str(KEPT / "requirements.txt")]
    for uv in ("uv", own_uv()):
        if answer_of(uv, *export) is not None:
            return uv
    fetch_uv()
    with_error = "uv.lock could not be read. Restore it with `git checkout uv.lock`."
    if answer_of(own_uv(), *export) is None:
        must_run(with_error, own_uv(), *export)
    return own_uv()


def choose_python() -> str:
    """Returns $PYTHON, or else the best Python here, or else a version for uv to fetch."""
    named = os.environ.get("PYTHON")
    if WINDOWS:
        others = [("py", f"-{version}") for version in WITH_EVERY_WHEEL]
    else:
        others = [(f"python{version}",) for version in (*WITH_EVERY_WHEEL, "3.15")]
        others += [(f"{folder}/bin/python3",) for folder in ("/opt/homebrew", "/usr/local", "/usr")]
    probe = "import sys; assert sys.version_info >= (3, 11); print('%d.%d' % sys.version_info[:2], sys.executable)"
    later = []
    for command in [*([(named,)] if named else []), ("python3",), (sys.executable,), *others, ("python",)]:
        if answer := answer_of(*command, "-c", probe):
            version, _, path = answer.partition(" ")
            if version in WITH_EVERY_WHEEL or command == (named,):
                return path
            later.append(path)
    if later:
        say(f"Lua scripts need Python {WITH_EVERY_WHEEL[-1]} to {WITH_EVERY_WHEEL[0]}. All else works with {later[0]}.")
        return later[0]
    say("No Python 3.11 or later was found; uv will fetch one.")
    return "3.13"


def install_packages(*, for_tests: bool) -> None:
    KEPT.mkdir(parents=True, exist_ok=True)
    for stamp in KEPT.glob("*.stamp"):
        stamp.unlink()
    share_index_settings()
    uv, python = export_lock(for_tests=for_tests), program_in(VENV, "python")
    if (
        answer_of(python, "-c", "import sys; assert sys.version_info >= (3, 11) and sys.prefix != sys.base_prefix")
        is None
    ):
        for folder in ("bin", "lib", "Scripts"):
            shutil.rmtree(VENV / folder, ignore_errors=True)
        failure = f"{VENV} could not be made. Install Python 3.11 or later, and run this again."
        must_run(failure, uv, "venv", "--quiet", "--allow-existing", "--python", choose_python(), VENV)
    say(f"Installing Python packages into {VENV}.")
    # --reinstall, because an interrupted run may have left half of a package.
    install = (uv, "pip", "install", "--quiet", "--python", python, "--reinstall")
    failure = f"The packages could not be installed. {TRY_A_MIRROR}"
    must_run(failure, *install, "--compile-bytecode", "--require-hashes", "-r", KEPT / "requirements.txt")
    failure = "browser-crawler could not be installed. Stop it if it is running, and run this again."
    must_run(failure, *install, "--no-deps", "--no-build-isolation", "--editable", ".")
    make_pth_relative()
    # Compiled now, since a scheduled run may be unable to, and would then do it at every start.
    must_run(failure, python, "-m", "compileall", "-q", "browser_crawler")
    if for_tests:
        install_newest_scrapy(uv, python)


def make_pth_relative() -> None:
    """Names the clone by a relative path in the .pth file that makes it importable, if its path is not ASCII.

    The file is in UTF-8, but Python 3.11 and early 3.12 read it in Windows' code page, and may then fail to start.
    """
    for pattern in ("Lib/site-packages", "lib/*/site-packages"):
        for file in VENV.glob(f"{pattern}/*browser_crawler.pth"):
            if not file.read_bytes().isascii():
                file.write_bytes(os.fsencode(os.path.relpath(ROOT, file.parent)))


def install_newest_scrapy(uv: str | Path, python: Path) -> None:
    """Installs a second Scrapy into a folder of its own. The tests need two versions, and an environment holds one."""
    folder, requirements = VENV / "newest-scrapy", KEPT / "newest-scrapy.txt"
    shutil.rmtree(folder, ignore_errors=True)
    failure = f"Scrapy could not be installed. {TRY_A_MIRROR}"
    must_run(failure, uv, "export", "--quiet", "--frozen", "--only-group", folder.name, "--output-file", requirements)
    install = (uv, "pip", "install", "--quiet", "--python", python, "--target", folder)
    must_run(failure, *install, "--require-hashes", "-r", requirements)


def install_and_run(arguments: list[str]) -> int:
    """Does for Windows what the end of install.sh does. There is no browser to install, since Windows has Edge."""
    for_tests, python, bc = arguments[:1] == ["test"], program_in(VENV, "python"), program_in(VENV, "bc")
    contents = b"".join((ROOT / name).read_bytes() for name in ("install.py", "pyproject.toml", "uv.lock"))
    version = hashlib.sha256(contents + os.fsencode(ROOT)).hexdigest()
    stamps = [KEPT / f"{step}-{version}.stamp" for step in (("packages", "test") if for_tests else ("packages",))]
    if not all(path.exists() for path in (python, bc, *stamps)):
        install_packages(for_tests=for_tests)
        for stamp in stamps:
            stamp.touch()
    if not (ROOT / "bc.toml").exists():
        must_run("The workspace could not be made.", bc, "init", ROOT, BC_HOME=str(ROOT))
    # As for `bc` itself, --home, $BC_HOME and a workspace in the current folder come first.
    if not os.environ.get("BC_HOME") and not Path("bc.toml").is_file():
        os.environ["BC_HOME"] = str(ROOT)
    script = os.environ["BC_STARTED_AS"] = (
        r".\install.cmd" if Path.cwd().resolve() == ROOT else str(ROOT / "install.cmd")
    )
    if not arguments:
        say(f"Installed. Next: {script} demo, or {script} crawl.")
        return 0
    signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl-C too, and needs time to stop in order.
    if for_tests:
        workers = str(min((os.cpu_count() or 1) + 1, 4))
        env = {**os.environ, "PYTHONUTF8": "1"}  # The tests write Chinese files without naming an encoding.
        return subprocess.call([python, "-m", "pytest", "-n", workers, *arguments[1:]], cwd=ROOT, env=env)
    return subprocess.call([bc, *arguments])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--packages"]:
        install_packages(for_tests="test" in sys.argv[2:])
    else:
        sys.exit(install_and_run(sys.argv[1:]))
