"""Taking the secrets out of a Playwright trace: a zip of JSON Lines, and of the bodies that they refer to.

A value is blanked where its place marks it as a secret, and then wherever else it turns up.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile

from browser_crawler.files import replacing
from browser_crawler.redaction import Redactor, is_secret_name
from browser_crawler.sources.document import parse_json
from browser_crawler.sources.selectors import search_json

_EVENTS = (".trace", ".network", ".stacks")
# Lists of names and values in which every value is private.
_STORES = ("cookies", "localStorage", "sessionStorage")
# Parts of the calls to Playwright that hold a login whole, or a body in an encoding in which no secret can be found.
_DROPPED = {"storageState", "indexedDB", "httpCredentials", "proxy", "postData", "jsonData", "formData", "body"}
_LOGGED_HEADER = re.compile(r"^(\s*([\w-]+): )(.+)")
# Shorter cookies are flags and preferences, and hiding them everywhere would shred the pages.
_SHORTEST = 8


def scrub_trace(parts: Sequence[Path], path: Path, secrets: Iterable[str], token_paths: Sequence[str]) -> list[str]:
    """Writes the parts as one trace, and returns the tokens found at `token_paths`, the JMESPaths into JSON replies."""
    scrubber = _Scrubber(secrets)
    events = {}
    for name, text in _files(parts):
        if name.endswith(_EVENTS) and "/" not in name:
            events[name] = [scrubber.blank(json.loads(line)) for line in text.split("\n") if line]
        elif isinstance(data := parse_json(text), dict | list):
            scrubber.learn_from_body(data, token_paths)
    with replacing(path, 0o600) as file, ZipFile(file, "w", ZIP_DEFLATED) as trace:
        for name, text in _files(parts):
            if name in events:
                clean = "".join(json.dumps(scrubber.hide(event)) + "\n" for event in events[name])
            else:
                clean = scrubber.hide(text)
            trace.writestr(name, clean.encode(errors="surrogateescape"))
    return scrubber.tokens


def _files(parts: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """Yields the files of the joined trace.

    The viewer reads each set of events that has a prefix of its own. Bodies are named by their hash, and shared.
    """
    met = set()
    for number, part in enumerate(parts):
        with ZipFile(part) as archive:
            for name in archive.namelist():
                own = f"{number}-{name}" if number and "/" not in name else name
                if own not in met:
                    met.add(own)
                    yield own, archive.read(name).decode(errors="surrogateescape")


class _Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._redact = Redactor(secrets)
        self.tokens: list[str] = []

    def blank(self, event: dict[str, Any]) -> dict[str, Any]:
        if event.get("type") == "log" and (logged := _LOGGED_HEADER.match(event["message"])):
            event["message"] = logged[1] + self._value(logged[2], logged[3])
        if event.get("type") == "resource-snapshot":
            self._blank(event["snapshot"], dropping=False)
        elif event.get("type") != "frame-snapshot":
            self._blank(event, dropping=True)
        return event

    def learn_from_body(self, data: Any, token_paths: Sequence[str]) -> None:
        tokens = [token for path in token_paths if isinstance(token := search_json(path, data), str)]
        self.tokens += tokens
        self._redact.add(*tokens)
        waiting = [data]
        while waiting:
            node = waiting.pop()
            for key, value in node.items() if isinstance(node, dict) else enumerate(node):
                if isinstance(value, dict | list):
                    waiting.append(value)
                elif isinstance(value, str):
                    self._value(str(key), value)

    def hide(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.hide(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self.hide(part) for part in value]
        return self._redact(value) if isinstance(value, str) else value

    def _blank(self, node: Any, *, dropping: bool, within: str = "") -> None:
        if isinstance(node, list):
            for part in node:
                self._blank(part, dropping=dropping, within=within)
        elif isinstance(node, dict):
            if isinstance(node.get("name"), str) and isinstance(node.get("value"), str):
                node["value"] = self._value("secret" if within in _STORES else node["name"], node["value"])
            for key, part in list(node.items()):
                self._blank(part, dropping=dropping, within=key)
                if dropping and key in _DROPPED:
                    del node[key]

    def _value(self, name: str, value: str) -> str:
        if not is_secret_name(name):
            return value
        parts = [value]
        if name.lower() in ("cookie", "set-cookie"):
            pairs = value.split(";") if name.lower() == "cookie" else [line.split(";")[0] for line in value.split("\n")]
            parts = [pair.partition("=")[2].strip('" ') for pair in pairs]
        elif "authoriz" in name.lower():
            parts.append(value.rpartition(" ")[2])
        self._redact.add(*(form for part in parts if len(part) >= _SHORTEST for form in (part, unquote(part))))
        return "***"
