"""Saved logins: Playwright's storage state, plus `sessionStorage` beside each origin's `localStorage`."""

import json
import time
from pathlib import Path
from typing import Any, cast

from playwright.async_api import BrowserContext, Page
from playwright.async_api import Error as PlaywrightError

from browser_crawler.errors import UsageError
from browser_crawler.files import MEGABYTE, read_text, write_atomic
from browser_crawler.i18n import Phrase
from browser_crawler.redaction import secrets_of

State = dict[str, Any]
SessionStorage = dict[str, dict[str, str]]  # By origin, then by key.

_SHORTEST_SESSION = 14  # Preferences and user numbers are shorter.
# Only an empty store is filled: what the site has written since is newer.
_RESTORE = """(saved => { try {
  if (!sessionStorage.length) for (const pair of Object.entries(saved[location.origin] ?? {}))
    sessionStorage.setItem(...pair);
} catch {} })(%s)"""


class UnreadableLogin(UsageError):
    """Raised when the file exists but is not a saved login."""


def load_login(path: Path) -> State | None:
    if not path.exists():
        return None
    try:
        state = json.loads(read_text(path, 64 * MEGABYTE))
        state = {"cookies": list(state["cookies"]), "origins": list(state.get("origins", []))}
        secrets_of(login_values(state)), session_storage_of(state)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise UnreadableLogin(Phrase("cause.bad_login_file", path=str(path), source=path.stem)) from None
    return dict(state)


def save_login(path: Path, state: State) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomic(path, json.dumps(state, indent=1), mode=0o600)


def replace_login(path: Path, state: State) -> None:
    """Saves a login, and keeps the one before beside it."""
    if path.exists():
        write_atomic(path.with_name(f"{path.name}.0"), path.read_bytes(), mode=0o600)
    save_login(path, state)


def login_values(state: State) -> list[tuple[str, str]]:
    """Lists a login's cookies and web storage by name. A long HttpOnly cookie is named as a session too."""
    stores = [origin.get(kind, []) for origin in state["origins"] for kind in ("localStorage", "sessionStorage")]
    entries = [entry for store in (state["cookies"], *stores) for entry in store]
    values = [(entry["name"], entry["value"]) for entry in entries]
    hidden = (entry for entry in entries if entry.get("httpOnly") and len(entry["value"]) >= _SHORTEST_SESSION)
    return values + [(f"session {entry['name']}", entry["value"]) for entry in hidden]


def session_storage_of(state: State) -> SessionStorage:
    return {
        origin["origin"]: {entry["name"]: entry["value"] for entry in origin["sessionStorage"]}
        for origin in state["origins"]
        if origin.get("sessionStorage")
    }


def for_playwright(state: State) -> State:
    origins = [{"localStorage": [], **origin} for origin in state["origins"]]
    return {**state, "origins": [{k: v for k, v in origin.items() if k != "sessionStorage"} for origin in origins]}


async def put_cookies(context: BrowserContext, cookies: list[State]) -> None:
    """Adds the cookies that Chromium accepts. It refuses a whole batch for one bad cookie, and doesn't say which."""
    try:
        if cookies:
            await context.add_cookies(cast(Any, cookies))
    except PlaywrightError:
        if half := len(cookies) // 2:
            await put_cookies(context, cookies[:half])
            await put_cookies(context, cookies[half:])


async def restore_session_storage(page: Page, saved: SessionStorage) -> None:
    if saved:
        await page.add_init_script(_RESTORE % json.dumps(saved))


async def read_session_storage(page: Page) -> SessionStorage:
    found: SessionStorage = await page.evaluate(
        "() => { try { return {[location.origin]: {...sessionStorage}} } catch { return {} } }"
    )
    return found


async def capture_state(context: BrowserContext, session_storage: SessionStorage) -> State:
    return with_session_storage(dict(await context.storage_state(indexed_db=True)), session_storage)


def with_session_storage(state: State, session_storage: SessionStorage) -> State:
    origins = {origin["origin"]: origin for origin in state["origins"]}
    for name, store in session_storage.items():
        if store:
            origin = origins.setdefault(name, {"origin": name, "localStorage": []})
            origin["sessionStorage"] = [{"name": key, "value": value} for key, value in store.items()]
    return {"cookies": state["cookies"], "origins": list(origins.values())}


def refreshed(saved: State, fresh: State) -> State:
    """Merges the fresh state over the saved one.

    A site that logs us out may still serve its list, so what it cleared is kept: a stale cookie is harmless, and a
    lost one is the user's login.
    """
    now = time.time()

    def lay(old: list[State], new: list[State], *identity: str) -> list[State]:
        entries = [entry for entry in old if not 0 < entry.get("expires", -1) < now]
        entries += [entry for entry in new if not _is_cleared(entry)]
        return list({tuple(entry.get(key) for key in identity): entry for entry in entries}.values())

    origins = {origin["origin"]: dict(origin) for origin in saved["origins"]}
    for origin in fresh["origins"]:
        kept = origins.setdefault(origin["origin"], {"origin": origin["origin"]})
        for kind in ("localStorage", "sessionStorage", "indexedDB"):
            if kind in origin:
                kept[kind] = lay(kept.get(kind, []), origin[kind], "name")
    cookies = lay(saved["cookies"], fresh["cookies"], "name", "domain", "path", "partitionKey")
    return {"cookies": cookies, "origins": list(origins.values())}


def _is_cleared(entry: State) -> bool:
    """Tells whether a cookie or a storage key has no value, or an IndexedDB database has no records."""
    return not (entry.get("value") or any(store.get("records") for store in entry.get("stores", ())))
