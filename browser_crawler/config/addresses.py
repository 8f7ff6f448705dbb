"""Addresses in bc.toml that hold secrets, written out or as `${NAME}`."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from browser_crawler.config.env import REFERENCE, expand
from browser_crawler.redaction import PASSWORD_IN_ADDRESS


def expand_address(address: str, env: Mapping[str, str]) -> str:
    """Expands each `${NAME}` in an address. A password is percent-encoded. Raises ValueError for an unset variable."""

    def encoded(found: re.Match[str]) -> str:
        if not REFERENCE.fullmatch(found[1]):
            return found[0]
        return found[0].removesuffix(found[1]) + quote(expand(found[1], env), safe="")

    expanded = expand(PASSWORD_IN_ADDRESS.sub(encoded, address), env).strip()
    # A mail account's name is often its address, and that @ would be taken for the end of the login.
    return re.sub(r"(://[^/:@]*)@(?=[^/:]*:[^/]*@)", r"\1%40", expanded)
