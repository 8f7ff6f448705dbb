import os
import subprocess
import sys
import tarfile
import zipfile

from tests.checkout import copy_checkout

SECRETS = (
    ".env",
    "bc.toml",
    "profiles/x.ini",
    "storage_state/x.json",
    "templates/custom.css",
    "sources/mine.toml",
    "data/bc.db",
    "browser_crawler/.env",
)


def build(project, *targets):
    command = [sys.executable, "-m", "hatchling", "build", *(f"--target={target}" for target in targets)]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    return project / "dist"


def test_packages_hold_no_secret_and_the_wheel_runs_the_demo(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    shipped = {path.relative_to(checkout).as_posix() for path in checkout.glob("*/**/*") if path.is_file()}
    for name in SECRETS:
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text("the-users-secret")
    # Hatchling sets .gitignore aside when it matches the checkout's own path, as it does in /data.
    with (checkout / ".gitignore").open("a") as ignore:
        ignore.write("checkout\n")

    dist = build(checkout, "sdist", "wheel")
    unpacked, installed = tmp_path / "sdist", tmp_path / "installed"
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        contents = {member.name.partition("/")[2]: sdist.extractfile(member).read() for member in sdist}
    for name, content in contents.items():
        (unpacked / name).parent.mkdir(parents=True, exist_ok=True)
        (unpacked / name).write_bytes(content)
    assert not [name for name, content in contents.items() if content == b"the-users-secret"]
    for folder in (dist, build(unpacked, "wheel")):
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            assert {name for name in wheel.namelist() if ".dist-info/" not in name} == {
                f"browser_crawler/{name.removeprefix('browser_crawler/')}" for name in shipped
            }
            assert any(name.endswith("licenses/LICENSE") for name in wheel.namelist())
            assert "browser_crawler/py.typed" in wheel.namelist()
            wheel.extractall(installed)

    code = "import browser_crawler.cli as cli; print(cli.__file__); cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "--home", "home", "demo"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    module, page = done.stdout.splitlines()
    assert module.startswith(str(installed))
    assert "These stories are samples" in (tmp_path / page).read_text(encoding="utf-8")
