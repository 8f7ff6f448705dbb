"""Implements the element object, and the style and event objects that belong to it."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

from browser_crawler.render.lua.api.events import EventHandlers
from browser_crawler.render.lua.api.input import COORDINATES, InputMethods, key_events, text_events
from browser_crawler.render.lua.api.pictures import PictureMethods, picture_of
from browser_crawler.render.lua.binding import ANY_NAME, LuaObject, Number, ScriptState, attribute, method, setter
from browser_crawler.render.lua.bridge import GONE, DocumentGone, PageException, PageRef
from browser_crawler.render.lua.values import Binary, Callback, Fault, Handle, as_json

_WRITABLE = """accessKey className contentEditable dir draggable hidden id innerHTML lang nodeValue outerHTML scrollLeft
scrollTop spellcheck tabIndex tabStop textContent title translate"""
_READ_ONLY = """accessKeyLabel attributes baseURI childNodes classList clientHeight clientLeft clientTop clientWidth
dataset firstChild isContentEditable lastChild localeName namespaceURI nextElementSibling nextSibling nodeName
nodeType offsetHeight offsetLeft offsetParent offsetTop offsetWidth ownerDocument parentElement parentNode prefix
previousElementSibling previousSibling rootNode scrollHeight scrollWidth tagName"""
_DOM_METHODS = """appendChild blur click cloneNode compareDocumentPosition contains focus getAttribute getAttributeNS
getBoundingClientRect getClientRects getElementsByClassName getElementsByTagName getElementsByTagNameNS hasAttribute
hasAttributeNS hasAttributes hasChildNodes insertBefore isDefaultNamespace isEqualNode isSameNode lookupNamespaceURI
lookupPrefix normalize querySelector querySelectorAll releasePointerCapture remove removeAttribute removeAttributeNS
removeChild replaceChild requestFullscreen requestPointerLock scrollIntoView scrollIntoViewIfNeeded setAttribute
setAttributeNS setPointerCapture"""
_SHAPES = "element:form_values values can only be 'auto', 'first' or 'list'"


def _ok_or_reason(action: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    @wraps(action)
    async def attempt(element: "LuaElement", *arguments: Any) -> Any:
        if not await element.exists():
            return False, GONE
        try:
            result = await action(element, *arguments)
        except (DocumentGone, PageException) as error:
            return False, error.info.get("js_error_message", GONE)
        return True if result is None else result

    return attempt


class LuaElement(LuaObject, kind="element"):
    def __init__(self, script: ScriptState, node: PageRef) -> None:
        super().__init__(script)
        self.kept = node

    async def ask(self, name: str, *arguments: Any) -> Any:
        return from_page(self.script, await self.script.page.call(name, *arguments, on=self.kept))

    @method()
    async def exists(self) -> bool:
        """Whether it is still in the page"""
        try:
            return bool(await self.ask("exists"))
        except DocumentGone:
            return False

    @method(names="visible focused text styles bounds info")
    async def look(self, name: str) -> Any:
        """Two booleans; trimmed text; computed styles; its rectangle; its tag, attributes, HTML, text and place"""
        return await self.ask(name)

    @method()
    async def png(self, width: int | None = None, scale_method: str = "raster", pad: Any = 0) -> Binary | None:
        """Its picture, or nil if it is hidden. `pad` is one number, or left, top, right and bottom"""
        return await self.script.part(PictureMethods).of_node(
            "png", self.kept, picture_of(width, None, scale_method), pad
        )

    @method()
    async def jpeg(
        self, width: int | None = None, scale_method: str = "raster", quality: int = 75, pad: Any = 0
    ) -> Binary | None:
        """The same as JPEG"""
        picture = picture_of(width, None, scale_method, quality)
        return await self.script.part(PictureMethods).of_node("jpeg", self.kept, picture, pad)

    @method(suspends=True, names="mouse_click mouse_hover", **COORDINATES)
    @_ok_or_reason
    async def mouse(self, name: str, x: Number | None = None, y: Number | None = None) -> None:
        """Scrolls to it and acts at once, at its centre or at x, y from its corner; ok, reason"""
        mouse = self.script.part(InputMethods)
        mouse.mouse(name, *await self.ask("aim", x, y))
        await mouse.deliver()

    @method(names="send_keys send_text")
    @_ok_or_reason
    async def send(self, name: str, text: str) -> None:
        """Clicks it unless it has the focus, then types as `splash` does; ok, reason"""
        events = key_events(text) if name == "send_keys" else text_events(text)
        await self.script.part(InputMethods).deliver()
        if not await self.ask("focused"):
            await self.mouse("mouse_click")
        await self.script.part(InputMethods).type(events)

    @method()
    @_ok_or_reason
    async def field_value(self) -> tuple[bool, Any]:
        """True and a field's value: a boolean for a checkbox, an array for a multiple select"""
        return True, await self.ask("fieldValue")

    @method(values=_SHAPES)
    @_ok_or_reason
    async def form_values(self, values: str = "auto") -> Any:
        """A form's values by name. Unticked boxes are left out. With `first` none is an array, with `list` all are"""
        if values not in ("auto", "first", "list"):
            raise Fault(_SHAPES, argument="values")
        return await self.ask("formValues", values)

    @method(named=False, values="element:fill values is not a table")
    @_ok_or_reason
    async def fill(self, values: dict[Any, Any] | list[Any]) -> None:
        """Sets a form's fields by name; ok, reason"""
        await self.ask("fill", as_json(values))

    @method()
    @_ok_or_reason
    async def submit(self) -> None:
        """Submits a form; ok, reason"""
        await self.ask("submit")

    @method(
        named=False,
        names="addEventListener removeEventListener",
        event_name="event_name must be specified",
        handler="handler is not a function",
    )
    async def listen(self, name: str, event_name: str, handler: Callback, options: Any = None) -> None:
        """The handler is a Lua function that takes an [event](#event)"""
        if not event_name:
            raise Fault("event_name must be specified", argument="event_name")
        if not isinstance(options, bool | dict | None):
            raise Fault("options must be a boolean or a table", argument="options")
        await self.script.part(EventHandlers).watch(self.kept, LuaEvent)
        await self.ask("listen", name, event_name, handler.number, as_json(options))

    @method(named=False, names=_DOM_METHODS)
    async def invoke(self, name: str, *values: Any) -> Any:
        """As in the DOM"""
        return await self.ask("invoke", name, to_page(self.script, list(values)))

    @attribute(names=_WRITABLE)
    async def writable(self, name: str) -> Any:
        """As in the DOM. An empty string reads as nil"""
        return await self.read_only(name)

    @setter(writable)
    async def write(self, name: str, value: Any) -> None:
        await self.ask("set", name, to_page(self.script, value))

    @attribute(names=_READ_ONLY)
    async def read_only(self, name: str) -> Any:
        """The same"""
        return None if (value := await self.ask("get", name)) == "" else value

    @attribute()
    def style(self) -> "LuaStyle":
        """Its inline style, whose properties can be read and set: `element.style.display = "none"`"""
        return LuaStyle(self)

    @attribute()
    def inner_id(self) -> str:
        """Text that is the same for the same node"""
        return f"{self.kept.bridge}.{self.kept.place}"

    @attribute()
    def node(self) -> "LuaElement":
        """The element itself"""
        return self

    @attribute(names=ANY_NAME)
    def other(self, name: str) -> None:
        """Reads as nil. `onclick` and similar properties can be set to a Lua function, or to nil"""

    @setter(other)
    async def set_handler(self, name: str, handler: Any) -> bool:
        if name == "on":
            raise Fault("'on' must be followed by the name of an event", argument="event_name")
        if name.startswith("on"):
            if not isinstance(handler, Callback | None):
                raise Fault(f"{name} handler is not a function", argument="handler")
            await self.script.part(EventHandlers).watch(self.kept, LuaEvent)
            await self.ask("setHandler", name, handler and handler.number)
        return name.startswith("on")


class LuaStyle(LuaObject, kind="style"):
    def __init__(self, element: LuaElement) -> None:
        super().__init__(element.script)
        self._element = element

    @attribute(names=ANY_NAME)
    async def read(self, name: str) -> Any:
        return await self._element.ask("getStyle", name)

    @setter(read)
    async def write(self, name: str, value: Any) -> None:
        await self._element.ask("setStyle", name, as_json(value))


class LuaEvent(LuaObject, kind="event"):
    def __init__(self, script: ScriptState, event: PageRef) -> None:
        super().__init__(script)
        self._holder = LuaElement(script, event)

    @method(names="preventDefault stopPropagation stopImmediatePropagation")
    async def invoke(self, name: str) -> None:
        """As in the DOM, until the handler first suspends"""
        await self._holder.ask("invoke", name, [])

    @attribute(names=ANY_NAME)
    async def read(self, name: str) -> Any:
        """The DOM event's property, such as `type`, `target` or `clientX`"""
        return await self._holder.ask("get", name)


def from_page(script: ScriptState, value: Any) -> Any:
    if isinstance(value, list):
        return [LuaElement(script, member) if isinstance(member, PageRef) else member for member in value]
    return LuaElement(script, value) if isinstance(value, PageRef) else value


def to_page(script: ScriptState, value: Any) -> Any:
    def node(handle: Handle) -> PageRef:
        element = script.objects.get(handle.number)
        return element.kept if isinstance(element, LuaElement) else as_json(handle)

    return as_json(value, node)
