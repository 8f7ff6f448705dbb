"""Defines the endpoints `/execute` and `/run`."""

from browser_crawler.render.api_response import ApiResponse
from browser_crawler.render.arguments import Arguments
from browser_crawler.render.endpoints import Endpoint, RenderTask
from browser_crawler.render.lua.processes import ProcessPool, has_lua, script_failure
from browser_crawler.render.lua.script import Script
from browser_crawler.render.options import Options
from browser_crawler.render.render_tab import RenderTab

_NO_LUA = (
    "scripts need the package lupa, which the server lacks. Install browser-crawler with Python 3.11 to 3.14, "
    "or run `pip install lupa` in its environment, which may need a C compiler."
)


def lua_endpoints(processes: ProcessPool) -> dict[str, Endpoint]:
    def endpoint(before: str, after: str) -> Endpoint:
        def check(arguments: Arguments, options: Options) -> RenderTask:
            if not has_lua():
                raise script_failure(_NO_LUA)
            source = before + arguments.required("lua_source").removeprefix("\ufeff") + after

            async def render(tab: RenderTab) -> ApiResponse:
                async with processes.process() as process:
                    return await Script(tab, process, options).run(source, arguments.values)

            return render

        return check

    # The body starts on the first line, so that errors give the caller's line numbers.
    return {"execute": endpoint("", ""), "run": endpoint("function main(splash, args) ", "\nend")}
