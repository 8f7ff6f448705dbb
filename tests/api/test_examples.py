"""The programs in examples/ run as a user runs them."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("watch_prices", "Found 3 products.\nDisk 1 TB: 49.90\nDisk 4 TB: 109.00\n"),
        ("use_a_page", "Logged in as demo\nOrder 1001: Disk 4 TB\n"),
    ],
)
def test_an_example_runs(name, output, tmp_path):
    command = [sys.executable, "-B", ROOT / "examples" / f"{name}.py"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=200)
    assert (done.stdout, done.stderr) == (output, "")
