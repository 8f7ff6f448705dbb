import subprocess
import sysconfig
from pathlib import Path


def test_imports_point_one_way():
    command = [Path(sysconfig.get_path("scripts"), "lint-imports"), "--no-cache"]
    checked = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, encoding="utf-8")
    assert checked.returncode == 0, checked.stdout + checked.stderr
