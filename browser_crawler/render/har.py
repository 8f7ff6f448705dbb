"""Writes a tab's exchanges as HAR 1.2, with the fields that Splash adds."""

import time
from base64 import b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import responses
from typing import Any
from urllib.parse import parse_qsl

from multidict import CIMultiDict

from browser_crawler import __version__
from browser_crawler.browser.cdp import Event, TargetSession
from browser_crawler.render import SPLASH_VERSION
from browser_crawler.render.cookies import received_cookies, sent_cookies
from browser_crawler.render.exchange import Exchange, Headers, Response, address_of, header_list
from browser_crawler.render.recorder import Recorder
from browser_crawler.render.tab_document import TabDocument

Json = dict[str, Any]


@dataclass
class _Page:
    first: int  # The index of its first exchange.
    started: float
    url: str | None = None
    title: str = ""
    timings: dict[str, int] = field(default_factory=lambda: {"onContentLoad": -1, "onLoad": -1})


class Har:
    def __init__(self, session: TargetSession, recorder: Recorder, document: TabDocument, browser_version: str) -> None:
        self.request_bodies = False
        self._session, self._recorder, self._document = session, recorder, document
        self._browser = {"name": "Chromium", "version": browser_version, "comment": f"browser-crawler {__version__}"}
        self._pages = [_Page(0, time.time())]
        self._departure = 0, time.time()

    async def start(self) -> None:
        """Starts to record. Nothing is recorded before this."""
        self._pages = [_Page(0, time.time())]
        self._session.on("Page.frameStartedNavigating", self._on_departure)
        self._session.on("Page.frameNavigated", self._on_arrival)
        self._session.on("Page.navigatedWithinDocument", self._on_move)
        self._session.on("Page.domContentEventFired", self._on_parsed)
        self._session.on("Page.loadEventFired", lambda _: self.mark("onLoad"))
        await self._recorder.enable()

    def mark(self, timing: str) -> None:
        page = self._pages[-1]
        page.timings[timing] = _milliseconds(page.started, time.time())

    def reset(self) -> None:
        """Empties the log, and keeps the history."""
        self._pages = [_Page(len(self._recorder.exchanges), time.time())]

    async def log(self, with_title: bool = True) -> Json:
        if with_title:
            await self._read_title()
        pages = [
            {
                "id": str(number),
                "title": page.title,
                "startedDateTime": _iso(page.started),
                "pageTimings": {**page.timings},
            }
            for number, page in enumerate(self._pages, 1)
        ]
        entries = [self._entry(*numbered) for numbered in self._listed() if numbered[0] >= self._pages[0].first]
        creator = {"name": "Splash", "version": SPLASH_VERSION}
        return {
            "log": {"version": "1.2", "creator": creator, "browser": self._browser, "pages": pages, "entries": entries}
        }

    def history(self) -> list[Json]:
        return [
            self._entry(index, exchange)
            for index, exchange in self._listed()
            if exchange.main and exchange.response and not exchange.response.is_redirect
        ]

    def _listed(self) -> list[tuple[int, Exchange]]:
        return [(index, exchange) for index, exchange in enumerate(self._recorder.exchanges) if exchange.listed]

    def _entry(self, index: int, exchange: Exchange) -> Json:
        response, ended = exchange.response, exchange.ended or time.time()
        arrived = min(response.arrived, ended) if response else ended
        wait, receive = _milliseconds(exchange.started, arrived), _milliseconds(arrived, ended)
        state = "finished" if exchange.ended or exchange.failure else "headers_received" if response else "created"
        return {
            "pageref": str(max(1, sum(page.first <= index for page in self._pages))),
            "startedDateTime": _iso(exchange.started),
            "time": wait + receive,
            "request": har_request(exchange, self.request_bodies),
            "response": har_response(exchange),
            "cache": {},
            "timings": {
                "blocked": -1,
                "dns": -1,
                "connect": -1,
                "ssl": -1,
                "send": 0,
                "wait": wait,
                "receive": receive,
            },
            "_splash_processing_state": state,
        } | ({"comment": exchange.failure.text} if exchange.failure else {})

    def _on_departure(self, event: Event) -> None:
        if event["frameId"] == self._session.frame:
            self._departure = len(self._recorder.exchanges), time.time()

    def _on_arrival(self, event: Event) -> None:
        if event["frame"]["id"] == self._session.frame:
            self._turn(address_of(event["frame"]), *self._departure)

    def _on_move(self, event: Event) -> None:
        if event["frameId"] == self._session.frame and event["url"] != self._pages[-1].url:
            self._turn(event["url"], len(self._recorder.exchanges), time.time())

    def _turn(self, url: str, first: int, started: float) -> None:
        if self._pages[-1].url is not None:
            self._pages.append(_Page(first, started))
        self._pages[-1].url = url

    def _on_parsed(self, event: Event) -> None:
        self.mark("onContentLoad")
        self._session.spawn(self._read_title())

    async def _read_title(self) -> None:
        page, about = self._pages[-1], await self._document.about()
        if page is self._pages[-1] or about["url"] == page.url:
            page.title = about["title"]


def har_request(exchange: Exchange, with_body: bool) -> Json:
    query = exchange.url.partition("#")[0].partition("?")[2]
    request: Json = {
        "method": exchange.method,
        "url": exchange.url,
        "httpVersion": "HTTP/1.1",
        "cookies": sent_cookies(exchange.headers),
        "queryString": [{"name": name, "value": value} for name, value in parse_qsl(query, keep_blank_values=True)],
        "headers": header_list(exchange.headers),
        "headersSize": _size(exchange.headers),
        "bodySize": -1 if exchange.body is None else len(exchange.body),
    }
    if with_body and exchange.body is not None:
        kind = exchange.headers.get("Content-Type", "application/octet-stream")
        is_form = kind.lower().startswith("application/x-www-form-urlencoded") and exchange.body.isascii()
        request["postData"] = {"mimeType": kind} | (
            {"text": exchange.body.decode()} if is_form else _base64(exchange.body)
        )
    return request


def har_response(exchange: Exchange) -> Json:
    failure = exchange.failure
    response = exchange.response or Response(0, failure.word if failure else "", CIMultiDict())
    content = {"size": response.size, "mimeType": response.headers.get("Content-Type", "")}
    if exchange.keep_body and response.body is not None:
        content |= _base64(response.body)
    return {
        "status": response.status,
        "statusText": response.reason or responses.get(response.status, ""),  # HTTP/2 sends none.
        "ok": not failure and 0 < response.status < 400,
        "url": exchange.url,
        "httpVersion": "HTTP/1.1",
        "cookies": received_cookies(response.headers),
        "headers": header_list(response.headers),
        "redirectURL": response.headers.get("Location", ""),
        "headersSize": _size(response.headers),
        "bodySize": response.size if exchange.response else -1,
        "content": content,
    }


def _base64(body: bytes) -> Json:
    return {"text": b64encode(body).decode(), "encoding": "base64"}


def _size(headers: Headers) -> int:
    return sum(len(f"{name}: {value}\r\n") for name, value in headers.items())


def _milliseconds(start: float, end: float) -> int:
    return max(0, round((end - start) * 1000))


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
