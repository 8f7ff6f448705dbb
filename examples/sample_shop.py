"""A small shop on this computer, so that the examples run without the internet."""

import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

USER, PASSWORD = "demo", "sample-shop-1"
PRICES = {"D-1": ("Disk 1 TB", "49.90"), "D-4": ("Disk 4 TB", "109.00"), "K-1": ("Keyboard", "25.50")}
SESSION = f"session={secrets.token_hex(16)}"
FORM = '<form method="post"><input name="user"><input name="password" type="password"><button>Log in</button></form>'


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/products":
            row = '<tr data-sku="{}"><td class="name">{}<td class="price">${}'
            self.answer(f"<table>{''.join(row.format(sku, *product) for sku, product in PRICES.items())}</table>")
        elif self.path == "/signin":
            self.answer(FORM)
        elif SESSION in self.headers.get("Cookie", ""):
            self.answer('<b class="account">demo</b><ul><li><a href="/orders/1001">Order 1001: Disk 4 TB</a></ul>')
        else:
            self.answer("", 302, {"Location": "/signin"})

    def do_POST(self):
        sent = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if sent == {"user": [USER], "password": [PASSWORD]}:
            self.answer("", 303, {"Location": "/orders", "Set-Cookie": f"{SESSION}; HttpOnly"})
        else:
            self.answer(f"Wrong password. {FORM}")

    def answer(self, html, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(html.encode())

    def log_message(self, *_):
        pass


@contextmanager
def running():
    """Serve the shop during a block, and yield its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
