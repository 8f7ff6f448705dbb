"""Implements the mouse and keyboard methods of `splash`."""

import asyncio
import re
from typing import Any

from browser_crawler.browser.cdp import Event
from browser_crawler.render.lua.api.events import EventHandlers
from browser_crawler.render.lua.binding import LuaObject, Number, ScriptState, method
from browser_crawler.render.lua.values import Fault

COORDINATES: dict[str, Any] = {axis: f"{axis} coordinate must be a number" for axis in "xy"}
MAX_KEYS = 100_000

_MOVES = {
    "mouse_hover": ["mouseMoved"],
    "mouse_press": ["mousePressed"],
    "mouse_release": ["mouseReleased"],
    "mouse_click": ["mousePressed", "mouseReleased"],
}
# By Qt's name: the DOM's name and code.
_KEYS = {
    **{"Return": ("Enter", 13), "Backtab": ("Tab", 9), "Print": ("PrintScreen", 44), "Menu": ("ContextMenu", 93)},
    **{name: (f"Arrow{name}", code) for code, name in enumerate(("Left", "Up", "Right", "Down"), 37)},
    **{name: (name, code) for code, name in enumerate(("PageUp", "PageDown", "End", "Home"), 33)},
    **{name: (name, code) for code, name in enumerate(("Shift", "Control", "Alt", "Pause", "CapsLock"), 16)},
    **{name: (name, code) for code, name in enumerate(("Insert", "Delete", "Help"), 45)},
    **{name: (name, code) for code, name in enumerate(("Backspace", "Tab"), 8)},
    **{name: (name, code) for code, name in enumerate(("Clear", "Enter"), 12)},
    **{name: (name, code) for code, name in enumerate(("NumLock", "ScrollLock"), 144)},
    **{"Escape": ("Escape", 27), "Meta": ("Meta", 91)},
    **{f"F{number}": (f"F{number}", 111 + number) for number in range(1, 25)},
}
_SIGN_NAMES = """Space Exclam QuoteDbl NumberSign Dollar Percent Ampersand Apostrophe ParenLeft ParenRight Asterisk
Plus Comma Minus Period Slash Colon Semicolon Less Equal Greater Question At BracketLeft Backslash BracketRight
AsciiCircum Underscore QuoteLeft BraceLeft Bar BraceRight AsciiTilde"""
_SIGNS = dict(zip(_SIGN_NAMES.split(), " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", strict=True))
_BATCH = 100


class InputMethods(LuaObject, kind="splash"):
    def __init__(self, script: ScriptState) -> None:
        super().__init__(script)
        self._queue: list[Event] = []
        self._pressed = False
        self._in_order = asyncio.Lock()

    @method(names=" ".join(_MOVES), **COORDINATES)
    def mouse(self, name: str, x: Number, y: Number) -> None:
        """The left button, at a point of the viewport. The page gets it when the script next suspends or types"""
        for move in _MOVES[name]:
            moved = move == "mouseMoved"
            self._pressed = self._pressed if moved else move == "mousePressed"
            button = "none" if moved and not self._pressed else "left"
            state = {"button": button, "buttons": int(self._pressed), "clickCount": int(not moved)}
            self._queue.append({"type": move, "x": x, "y": y, **state})

    @method()
    async def send_text(self, text: str) -> None:
        """Types it, letter by letter"""
        await self.type(text_events(text))

    @method()
    async def send_keys(self, text: str) -> None:
        """Types words and keys by their Qt names, and drops the spaces between: `a <Space> b <Return>`"""
        await self.type(key_events(text))

    async def deliver(self) -> None:
        queue, self._queue = self._queue, []
        await self._dispatch("Input.dispatchMouseEvent", queue, 1)

    async def type(self, events: list[Event]) -> None:
        await self.deliver()
        await self._dispatch(
            "Input.dispatchKeyEvent", events, 1 if self.script.part(EventHandlers).watching else _BATCH
        )

    async def _dispatch(self, command: str, events: list[Event], at_once: int) -> None:
        handlers = self.script.part(EventHandlers)

        async def send() -> None:
            async with self._in_order:
                await self.script.page.reach()
                await handlers.until_running()
                for start in range(0, len(events), at_once):
                    batch = events[start : start + at_once]
                    await asyncio.gather(*(self.tab.session.send(command, **event) for event in batch))
                    await handlers.until_running()

        if events and handlers.inside_handler:
            self.tab.session.spawn(send())
        elif events:
            await send()


def text_events(text: str) -> list[Event]:
    return [event for letter in _short(text).replace("\r\n", "\n") for event in _letter(letter)]


def key_events(text: str) -> list[Event]:
    events = []
    for token in _short(text).split():
        name = found[1] if (found := re.fullmatch(r"<(.+)>", token)) else None
        if name in _KEYS:
            events += _stroke(*_KEYS[name], shift=name == "Backtab")
        elif name is None or name in _SIGNS or re.fullmatch("[A-Z0-9]", name):
            events += text_events(token if name is None else _SIGNS.get(name, name.lower()))
        else:
            raise Fault(f"Unknown key: {token}", argument="text")
    return events


def _short(text: str) -> str:
    if len(text) > MAX_KEYS:
        raise Fault(f"at most {MAX_KEYS:,} letters can be typed at once", argument="text")
    return text


def _letter(letter: str) -> list[Event]:
    if letter in "\r\n\t":
        return _stroke(*_KEYS["Tab" if letter == "\t" else "Enter"])
    return _stroke(letter, ord(letter.upper()) if re.fullmatch("[A-Za-z0-9 ]", letter) else 0)


def _stroke(key: str, code: int, shift: bool = False) -> list[Event]:
    text = "\r" if key == "Enter" else key if len(key) == 1 else ""
    place = f"Key{key.upper()}" if key.isalpha() else f"Digit{key}" if key.isdigit() else "Space"
    event = {"key": key, "code": key if len(key) > 1 else place if code else "", "windowsVirtualKeyCode": code}
    event["modifiers"] = 8 * shift
    return [{"type": "keyDown" if text else "rawKeyDown", "text": text, **event}, {"type": "keyUp", **event}]
