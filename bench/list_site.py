"""The benchmark's site: articles, and 30-item lists (drawn by script, server-rendered or JSON). Prints its port."""

import asyncio
import random
import socket
import string
import struct
import zlib
from html import escape
from itertools import accumulate

import docs_site
from aiohttp import web

ITEMS, LATENCY = 30, 0.02
_TOPICS = (
    "Rust compiler", "PostgreSQL replication", "React server components", "LLM agents", "Kubernetes operators",
    "Android 17", "a zero-day exploit", "RISC-V boards", "Neovim plugins", "分布式数据库", "前端性能优化", "大模型推理",
)  # fmt: skip
_WORDS = ["".join(random.Random(n).choices(string.ascii_lowercase, k=7)) for n in range(30_000)]
_COMMONNESS = list(accumulate(1 / place for place in range(20, len(_WORDS) + 20)))
_KEPT = {"Cache-Control": "max-age=3600"}
_STYLE = """@font-face {font-family: Site; src: url(/font.woff2)} body {font-family: Site, sans-serif; margin: 2em}
.item {display: flex; gap: 1em; padding: .5em; border-bottom: 1px solid #ddd} img {width: 64px; height: 64px}
""" + "".join(f".u{n} {{margin: {n % 9}px; color: #{n:03x}}}\n" for n in range(800))
_SHELL = """<!doctype html><html><head><meta charset="utf-8"><title>List</title><link rel="stylesheet" href="/site.css">
<script src="/framework.js"></script></head><body><h1>List</h1><main id="list">{}</main>{}</body></html>"""
_DRAW = """<script>fetch("/api" + location.search).then((reply) => reply.json()).then(({items}) => list.append(
  ...items.map((it) => h("div", {class: "item", "data-id": it.id}, h("img", {src: it.image}),
    h("a", {class: "title", href: it.url}, it.title), h("span", {class: "score"}, it.score + " points")))))</script>"""


def framework():
    """About the size of React with its DOM renderer (140 kB), and like it, all run at start-up."""
    modules = (
        f"m.push((function(){{var s={{id:{n},deps:[{n % 7},{n % 11}]}};function f{n}(a,b){{return a&&a.key==={n}?"
        f"Object.assign({{}},a,b):s}}return f{n}({{key:{n}}},s)}})());"
        for n in range(950)
    )
    return f"""var m=[];{"".join(modules)}
function h(tag, attributes, ...children) {{ const node = document.createElement(tag);
  for (const name in attributes) node.setAttribute(name, attributes[name]); node.append(...children); return node }}"""


def picture():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + random.Random(line).randbytes(64) for line in range(64))
    header = struct.pack(">IIBBBBB", 64, 64, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def items(request):
    first = int(request.query["page"]) * ITEMS
    return [
        {
            "id": n,
            "title": f"What we learnt about {_TOPICS[n % len(_TOPICS)]}, part {n}",
            "url": f"https://example.com/posts/{n}?utm_source=list",
            "score": n * 7919 % 1000,
            "image": f"/images/{n}.png",
        }
        for n in range(first, first + ITEMS)
    ]


def varied(request):
    """Each title has nine words, which are as unevenly common as a language's."""
    chance = random.Random(request.query["page"])
    found = [it | {"title": " ".join(chance.choices(_WORDS, cum_weights=_COMMONNESS, k=9))} for it in items(request)]
    return web.json_response({"items": found})


def rendered(request):
    rows = (
        f'<div class="item" data-id="{it["id"]}"><img src="{it["image"]}"><a class="title" href="{it["url"]}">'
        f'{escape(it["title"])}</a><span class="score">{it["score"]} points</span></div>'
        for it in items(request)
    )
    return web.Response(text=_SHELL.format("".join(rows), ""), content_type="text/html")


def article(request):
    text = docs_site.page(int(request.match_info["number"]), int(request.match_info["pages"]))
    return web.Response(text=text, content_type="text/html")


def asset(body, kind):
    return lambda _: web.Response(body=body, content_type=kind, headers=_KEPT)


def slowed(respond):
    async def handle(request):
        await asyncio.sleep(LATENCY)
        return respond(request)

    return handle


def main():
    pages = {
        "/script": lambda _: web.Response(text=_SHELL.format("", _DRAW), content_type="text/html"),
        "/html": rendered,
        "/api": lambda request: web.json_response({"items": items(request)}),
        "/varied": varied,
        "/docs/{pages}/{number}": article,
        "/site.css": asset(_STYLE.encode(), "text/css"),
        "/framework.js": asset(framework().encode(), "text/javascript"),
        "/font.woff2": asset(random.Random(0).randbytes(30_000), "font/woff2"),  # A font's weight, not its glyphs.
        "/images/{name}": asset(picture(), "image/png"),
    }
    app = web.Application()
    app.add_routes(web.get(path, slowed(respond)) for path, respond in pages.items())
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    main()
