import subprocess
import sys
from pathlib import Path

from tests.skips import SHARED_IS_ABSENT

TESTS = f"""
import pytest
def test_passes(): pass
def test_needs_recordings(): pytest.skip({SHARED_IS_ABSENT!r})
def test_needs_a_server(): pytest.skip("no server")
@pytest.mark.skipif(True, reason="another system")
def test_marked(): pass
"""


def test_every_kind_of_skip_fails_except_for_lack_of_recordings(tmp_path):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('not_installed')")
    options = ["-p", "tests.skips", "--fail-on-skip", "--continue-on-collection-errors", "--rootdir", tmp_path]
    command = [sys.executable, "-m", "pytest", *options, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 1
    assert "1 failed, 1 passed, 1 skipped, 2 errors" in done.stdout
    assert "Unexpected skip: no server" in done.stdout
