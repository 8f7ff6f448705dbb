"""Implements the attributes of `splash` that switch features on and off."""

import inspect
import json
from typing import Any

from browser_crawler.render.lua.binding import MEMBERS, LuaObject, ScriptState, at_least_zero, attribute, method, setter
from browser_crawler.render.lua.bridge import SCRIPTS
from browser_crawler.render.page_load import blank_image

_SWITCHES = "js images private_mode webgl media_source indexeddb request_body response_body plugins html5_media http2"


class SwitchAttributes(LuaObject, kind="splash"):
    def __init__(self, script: ScriptState) -> None:
        super().__init__(script)
        self._on = dict.fromkeys(("js_enabled", "images_enabled", "webgl_enabled", "media_source_enabled"), True)
        self._on["private_mode_enabled"] = script.options.private_mode
        self._script: str | None = None

    @attribute()
    def js_enabled(self) -> bool:
        """True. It switches the page's own scripts; `evaljs` and elements work without them"""
        return self._on["js_enabled"]

    @setter(js_enabled)
    async def set_js_enabled(self, value: bool) -> None:
        self._on["js_enabled"] = value
        await self.script.page.reach()
        await self.tab.session.send("Emulation.setScriptExecutionDisabled", value=not value)

    @attribute()
    def images_enabled(self) -> bool:
        """True. While false, each image is empty. Setting it to nil changes nothing"""
        return self._on["images_enabled"]

    @setter(images_enabled)
    async def set_images_enabled(self, value: bool | None = None) -> None:
        if value is None:
            return
        self._on["images_enabled"] = value
        others = [hook for hook in self.tab.interceptor.request_hooks if hook is not blank_image]
        self.tab.interceptor.request_hooks[:] = others if value else [blank_image, *others]
        await self.tab.interceptor.refresh()

    @attribute(names="private_mode_enabled webgl_enabled media_source_enabled indexeddb_enabled")
    def feature(self, name: str) -> bool:
        """True, except the last; they hold for later pages. In private mode `localStorage` is null"""
        return self._on.get(name, False)

    @setter(feature)
    async def set_feature(self, name: str, value: bool) -> None:
        self._on[name] = value
        await self.apply()

    @attribute(names="request_body_enabled response_body_enabled")
    def bodies(self, name: str) -> bool:
        """False. Whether HAR and callbacks get bodies"""
        return self.tab.har.request_bodies if name.startswith("request") else self.tab.interceptor.keep_bodies

    @setter(bodies)
    async def set_bodies(self, name: str, value: bool) -> None:
        if name.startswith("request"):
            self.tab.har.request_bodies = value
        else:
            self.tab.interceptor.keep_bodies = value
            await self.tab.interceptor.refresh()

    @attribute(names="plugins_enabled html5_media_enabled http2_enabled")
    def without_effect(self, name: str) -> bool:
        """False. No effect"""
        return self._on.get(name, False)

    @setter(without_effect)
    def set_without_effect(self, name: str, value: bool) -> None:
        self._on[name] = value

    @attribute()
    def resource_timeout(self) -> float:
        """0, for none. Seconds for each request"""
        return self.tab.interceptor.resource_timeout

    @method()
    @setter(resource_timeout)
    async def set_resource_timeout(self, timeout: float = 0) -> None:
        """The same as setting `resource_timeout`"""
        self.tab.interceptor.resource_timeout = at_least_zero(timeout, "resource_timeout")
        await self.tab.interceptor.refresh()

    @method(names=" ".join(f"set_{switch}_enabled" for switch in _SWITCHES.split()))
    async def set_switch(self, name: str, enabled: Any = None) -> None:
        """The same as setting that property. For all of these, `0` and `"0"` mean false"""
        switch = name.removeprefix("set_")
        assign = MEMBERS["splash"][switch].setter
        assert assign
        if inspect.isawaitable(work := assign.call(self, switch, [enabled])):
            await work

    async def apply(self) -> None:
        await self.script.page.reach()
        if self._script:
            await self.tab.document.remove_script(self._script)
        self._script = await self.tab.document.add_script(f"({SCRIPTS['switches']})({json.dumps(self._on)})")
