"""Expands `${NAME}`, the reference to an environment variable, in settings and proxy profiles."""

import re
from collections.abc import Mapping

# Sources use this pattern too. Only they may write `${NAME?}`, for a variable that need not be set.
REFERENCE = re.compile(r"\$\{(?P<variable>\w+)(?P<optional>\?)?\}")


def expand(text: str, env: Mapping[str, str]) -> str:
    """Replaces each `${NAME}` with its value. Raises ValueError for a variable that is empty or not set."""

    def value(reference: re.Match[str]) -> str:
        name = reference["variable"]
        if reference["optional"] or not (name.isascii() and name.isidentifier()):
            return reference[0]
        if not env.get(name):
            raise ValueError(f"{name} is not set. Add it to .env or to the environment.")
        return env[name]

    return REFERENCE.sub(value, text)
