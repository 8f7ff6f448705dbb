"""Sample sites on loopback, one port for each, to be reached through the `mirrors` setting."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from browser_crawler.model.replies import origin_of


@dataclass(frozen=True)
class SampleRequest:
    query: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class SampleResponse:
    text: str
    kind: str = "text/html"
    status: int = 200

    @classmethod
    def of_json(cls, value: object) -> "SampleResponse":
        return cls(json.dumps(value, ensure_ascii=False), "application/json")


# By the real address, without its query. A page that depends on the request is a function.
Pages = Mapping[str, SampleResponse | Callable[[SampleRequest], SampleResponse]]


@contextmanager
def serving(pages: Pages) -> Iterator[dict[str, str]]:
    """Serve the sample sites, and yield the `mirrors` table that maps each real address to its sample."""
    with ExitStack() as stack:
        sites = [stack.enter_context(_Site(origin, pages)) for origin in dict.fromkeys(map(origin_of, pages))]
        for site in sites:
            threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield {site.origin: f"http://127.0.0.1:{site.server_address[1]}" for site in sites}
        finally:
            with ThreadPoolExecutor(len(sites)) as together:  # Each takes up to its polling interval to stop.
                together.map(_Site.shutdown, sites)


class _Site(ThreadingTCPServer):
    """Serves one sample site.

    It is no HTTPServer, which looks up its own host name: that can take seconds on a machine with no network.
    """

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, origin: str, pages: Pages) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin, self.pages = origin, pages


class _Handler(BaseHTTPRequestHandler):
    server: _Site

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser drops the connections that it no longer needs.
            super().handle()

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        request = SampleRequest(
            dict(parse_qsl(address.query)), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        )
        page = self.server.pages.get(self.server.origin + address.path, SampleResponse("Not found", status=404))
        answer = page if isinstance(page, SampleResponse) else page(request)
        body = answer.text.encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", f"{answer.kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        """Log nothing, so that the terminal shows only the crawl's progress."""
