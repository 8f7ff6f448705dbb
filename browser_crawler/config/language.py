"""The language that the user's system is set to."""

import locale
import os
import subprocess
import sys
from functools import cache


def system_language() -> str:
    """Returns the system's language: `zh` or `en`."""
    named = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG", "LANGUAGE"))), None)
    return "zh" if (named or _desktop_language()).lower().startswith(("zh", "chinese")) else "en"


@cache
def _desktop_language() -> str:
    if sys.platform == "darwin":  # launchd sets no LANG, and a scheduled digest must not change language.
        command = ["defaults", "read", "-g", "AppleLocale"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return locale.getlocale()[0] or ""
