"""The server's log: a line of JSON for each render."""

import json
import logging
import os
import re
import sys
from collections.abc import Mapping
from typing import Any

from browser_crawler.redaction import Redactor, is_secret_name, secrets_of_address, strip_credentials
from browser_crawler.render.options import Options

logger = logging.getLogger("browser_crawler.render")

# These carry logins in ordinary use, so they are hidden without being asked.
_PRIVATE = ("headers", "body", "lua_source")
_LONGEST = 500


def open_log(options: Options) -> None:
    stream = sys.stderr
    if options.logfile:
        stream = open(  # noqa: SIM115 (open for as long as the server runs)
            options.logfile, "a", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        )
    logging.basicConfig(stream=stream, format="%(asctime)s %(message)s")
    logger.setLevel(logging.INFO if options.verbosity else logging.WARNING)
    # It would quote a malformed request whole, password and all.
    logging.getLogger("aiohttp.server").setLevel(logging.CRITICAL)


def log_render(arguments: Mapping[str, Any], unlogged: tuple[str, ...], **facts: Any) -> None:
    if logger.isEnabledFor(logging.INFO):
        shown = {
            name: "***" if name in unlogged or name.lower() in _PRIVATE or is_secret_name(name) else _shown(name, value)
            for name, value in arguments.items()
        }
        logger.info("%s", json.dumps({**facts, "args": shown}))


def shown_address(url: str) -> str:
    """Return an address with its login and tokens hidden, cut to a length that suits a log."""
    text = strip_credentials(url, "***@")[: 4 * _LONGEST]
    return Redactor(secrets_of_address(text))(text)[:_LONGEST]


def _shown(name: str, value: Any) -> Any:
    if isinstance(value, dict | list):
        return "..."
    if not isinstance(value, str):
        return value
    if name == "proxy":  # Sellers write a login before the address or after it, and any character may be in it.
        return value if re.fullmatch(r"(\w+://)?[\w.-]*(:\d+)?/?", value) else "***"
    return shown_address(value)
