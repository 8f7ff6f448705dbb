"""Packs what is needed to fix a source into one file that its user can post in public."""

import getpass
import json
import platform
import re
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from browser_crawler import __version__
from browser_crawler.browser.logins import load_login, login_values
from browser_crawler.clock import iso, utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import replacing
from browser_crawler.network.guard import known_addresses
from browser_crawler.network.profiles import load_profile
from browser_crawler.redaction import (
    HIDDEN,
    Redactor,
    hide_named_secrets,
    is_secret_name,
    secrets_of,
    secrets_of_environment,
    strip_credentials,
)
from browser_crawler.sources.catalog import BUILTIN, load_source
from browser_crawler.sources.format import Source
from browser_crawler.sources.placeholders import secrets_in
from browser_crawler.sources.secrets import secrets_of_source
from browser_crawler.status.failures import recent_failures
from browser_crawler.status.health import Health, health_of

_RUN_KEYS = ("seconds", "outcome", "route", "found", "new", "message", "warning")
# They name nobody, and hiding them would spoil the pages.
_COMMON_NAMES = frozenset({"root", "user", "admin", "administrator", "home", "app", "data", "localhost", "www"})
_HOME_FOLDER = re.compile(r"((?:(?<![\w.])/home|(?<![\w.])/Users|\\Users)[\\/]+)[^\\/\"'<>\s]+")
_TAG = re.compile(r"<(?:input|meta)\b[^<>]*>", re.IGNORECASE)
_TAG_NAME = re.compile(r"""\b(?:name|id)\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_TAG_VALUE = re.compile(r"""\b((?:value|content)\s*=\s*)(?:"[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_PARAMETER = re.compile(r"""(?<![\w-])([\w-]{1,64})(=["']?|\s?[:=]\s?["'])([^\s&;"'<>\\]{8,})""")
_HEADER = re.compile(r"\b((?:cookie|authorization): )[^\n\"<]+", re.IGNORECASE)
# Pages that refuse a visitor often show the visitor's address.
_IP_ADDRESS = re.compile(
    r"(?:(?<=//)|(?<![\w./]))(?!127\.)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"
    r"|\b[23][\da-f]{3}(?:(?::[\da-f]{1,4}){7}|(?::[\da-f]{1,4}){1,6}::[\da-f:]*)",
    re.ASCII | re.IGNORECASE,  # Chinese text has no space around an address.
)


@dataclass
class BugReport:
    summary: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # Files that may show the user, and can't be scrubbed of that.

    def write(self, path: Path) -> None:
        with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
            for name, content in self.files.items():
                archive.writestr(name, content)


def bug_report(workspace: Workspace, name: str, *, with_private: bool = False) -> BugReport:
    """Collects a source's settings, its latest crawls, and the evidence of its latest failure.

    Screenshots, and pages that were read with a login or a token, are included only `with_private`.
    """
    (health,) = health_of(workspace, [name], now := utc_now())
    if not (health.runs or health.file_error):
        raise UsageError(f"{health.source} has not been crawled yet. Run `bc crawl {health.source}` first.")
    source = None
    with suppress(UsageError):  # The summary has the error.
        source = load_source(workspace, name)
    scrub = _Scrubber(workspace, health.source, source)
    report = BugReport(scrub.data(_summary(workspace, health, source)))
    report.files["summary.json"] = _json(report.summary)
    if source:
        report.files["source.json"] = _json(scrub.data(_settings(source)))
    for failure in recent_failures(workspace, [health], now)[:1]:
        for number, evidence in enumerate(failure.evidence, 1):
            report.files[f"evidence-{number}/report.json"] = _json(scrub.data(_without_proxy(evidence.report)))
            is_private = _is_private(evidence.report, source, workspace.env)
            for path in filter(None, map(evidence.file, ("page.html", "body.txt", "screenshot.png"))):
                inside, is_picture = f"evidence-{number}/{path.name}", path.suffix == ".png"
                if (is_private or is_picture) and not with_private:
                    report.left_out.append(inside)
                else:
                    content = path.read_bytes()
                    report.files[inside] = content if is_picture else scrub(content.decode(errors="replace")).encode()
    return report


def _summary(workspace: Workspace, health: Health, source: Source | None) -> dict[str, Any]:
    proxy = None
    with suppress(UsageError):
        profile = load_profile(workspace.profiles, source.proxy if source else None, workspace.env)
        proxy = profile.name if profile.name in ("none", "environment", "system") else "a profile"
    return {
        "source": health.source,
        "built_in": bool(source and source.path.parent == BUILTIN),
        "health": health.word,
        "message": health.message,
        "versions": {
            "browser-crawler": __version__,
            "python": platform.python_version(),
            "playwright": version("playwright"),
            "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        },
        "proxy": proxy,
        "has_login": workspace.login_file(health.source).exists(),
        "crawls": [
            {"started": iso(run.started), **{key: getattr(run, key) for key in _RUN_KEYS}} for run in health.runs[::-1]
        ],
    }


def _settings(source: Source) -> dict[str, Any]:
    """Returns a source's keys as they are in force. The file's comments and the login's steps may name the user."""
    private = {"path": True, "script": True, "proxy": True, "login": {"steps"}}
    return source.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude=private)  # type: ignore[arg-type]


def _without_proxy(report: Mapping[str, Any]) -> dict[str, Any]:
    """Hides the proxy that a crawl used. It may no longer be in force, and then the scrubber does not know it."""
    return {**report, "proxy": "direct" if report.get("proxy") == "direct" else HIDDEN}


def _is_private(report: Mapping[str, Any], source: Source | None, env: Mapping[str, str]) -> bool:
    """Tells whether a page may be one that only this user can see. If that is unknown, it may."""
    if source is None or report.get("logged_in", True):
        return True
    number = report.get("route")
    routes = source.routes[number - 1 : number] if isinstance(number, int) else ()
    asked = source.model_copy(update={"routes": routes or source.routes})
    keys = [route.model_dump() for route in asked.routes]
    return bool(
        secrets_of_source(asked, {}) or secrets_in(keys).keys() & env.keys() or any(k["basic_auth"] for k in keys)
    )


def _json(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode(errors="replace")


class _Scrubber:
    """Hides secrets, logins, and the names of the user, their folders and their machines.

    Evidence has lost the secrets that its crawl knew of, but it was written for the user's own eyes.
    """

    def __init__(self, workspace: Workspace, name: str, source: Source | None) -> None:
        self._redact = Redactor(_secrets(workspace, name, source))
        folders = {
            workspace.home: "WORKSPACE",
            BUILTIN.parents[2]: "PROGRAM",
            Path(sys.prefix): "PYTHON",
            Path.home(): "~",
        }
        self._folders = [
            (re.compile(r"(?<![\w.])" + r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(folder)))) + r"\b"), word)
            for folder, word in sorted(folders.items(), reverse=True)  # A folder comes before those that hold it.
            if folder.name
        ]
        names = [Path.home().name, socket.gethostname(), socket.gethostname().partition(".")[0]]
        with suppress(OSError, KeyError):  # A container's user may have no name.
            names.append(getpass.getuser())
        own = sorted({each for each in names if len(each.encode()) > 2 and each.lower() not in _COMMON_NAMES}, key=len)
        self._names = own and re.compile(f"(?i)(?<![a-z0-9])(?:{'|'.join(map(re.escape, own[::-1]))})(?![a-z0-9])")

    def __call__(self, text: str) -> str:
        for folder, word in self._folders:
            text = folder.sub(word, text)
        text = hide_named_secrets(self._redact(strip_credentials(text)))
        text = _TAG.sub(_without_token, _HEADER.sub(rf"\1{HIDDEN}", text))
        text = _PARAMETER.sub(lambda at: at[1] + at[2] + HIDDEN if is_secret_name(at[1]) else at[0], text)
        text = _IP_ADDRESS.sub(HIDDEN, _HOME_FOLDER.sub(rf"\1{HIDDEN}", text))
        return self._names.sub(HIDDEN, text) if self._names else text

    def data(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.data(part, key) for key, part in value.items()}
        if isinstance(value, list):
            return [self.data(part, name) for part in value]
        if not isinstance(value, str):
            return value
        is_named = name == "basic_auth" or (name != "key" and is_secret_name(name))
        return HIDDEN if is_named and not re.fullmatch(r"(?:\w+ )?\$?\{\w+\??\}", value) else self(str(value))


def _without_token(tag: re.Match[str]) -> str:
    """Empties a hidden field, or a tag that has a secret's name. Even a guest's page has such tokens."""
    is_token = re.search(r"(?i)type\s*=\s*\W?(hidden|password)", tag[0]) or any(
        map(is_secret_name, _TAG_NAME.findall(tag[0]))
    )
    return _TAG_VALUE.sub(rf'\1"{HIDDEN}"', tag[0]) if is_token else tag[0]


def _secrets(workspace: Workspace, name: str, source: Source | None) -> Iterator[str]:
    env = workspace.env
    yield from secrets_of_environment(env, doubtful=True)
    with suppress(UsageError):
        if login := load_login(workspace.login_file(name)):
            yield from secrets_of(login_values(login), doubtful=True)
            yield from (cookie["value"] for cookie in login["cookies"] if len(cookie["value"]) >= 8)
    with suppress(UsageError):
        profile = load_profile(workspace.profiles, source.proxy if source else None, env)
        yield from profile.secrets
        for proxy in profile.proxies:
            yield proxy.username or ""
            if not any(address.is_loopback for address in known_addresses(proxy.host)):
                yield proxy.host
    if source:
        yield from secrets_of_source(source, env, doubtful=True)
        yield from (env[variable] for variable in secrets_in(source.model_dump()) if variable in env)  # User names too.
        yield from (text for step in source.login.steps for text in step.value or ())
        yield from (text for route in source.routes for text in route.basic_auth or () if "${" not in text)
