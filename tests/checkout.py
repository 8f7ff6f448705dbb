"""A copy of the project, for tests that build or install it."""

import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def copy_checkout(target):
    for folder in ("browser_crawler", "templates"):
        shutil.copytree(ROOT / folder, target / folder, ignore=shutil.ignore_patterns("__pycache__", "custom.css"))
    for file in ("pyproject.toml", "uv.lock", "install.sh", "install.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, target)
    return target
