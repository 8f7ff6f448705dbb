"""Builds a tab's exchanges from DevTools events.

The Network and Fetch domains each report a request, in either order, and the headers as they were on the wire come in
events of their own. All hops of a redirect share one id.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from browser_crawler.browser.cdp import Event, TargetSession
from browser_crawler.render.egress import Egress
from browser_crawler.render.exchange import Exchange, Response, address_of, split_headers


@dataclass
class _Hop:
    exchange: Exchange
    asked: str  # A hook may change the exchange's URL, and the page is not told.
    reporters: set[str] = field(default_factory=set)
    on_wire: bool = False


@dataclass
class _Chain:
    hops: list[_Hop] = field(default_factory=list)
    current: _Hop | None = None
    sent: list[Event] = field(default_factory=list)
    received: list[Event] = field(default_factory=list)


class Recorder:
    def __init__(self, session: TargetSession, egress: Egress) -> None:
        self.exchanges: list[Exchange] = []
        self.running: set[Exchange] = set()
        self.on_end: list[Callable[[Exchange], None]] = []
        self._session, self._egress = session, egress
        self._chains: dict[str, _Chain] = {}
        self._enabled = False
        self._epoch = 0.0  # The wall-clock time at which the browser's clock read zero.
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.requestWillBeSentExtraInfo", self._on_sent)
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.responseReceivedExtraInfo", self._on_received)
        session.on("Network.requestServedFromCache", self._on_cached)
        session.on("Network.dataReceived", self._on_data)
        session.on("Network.loadingFinished", self._on_finished)
        session.on("Network.loadingFailed", self._on_finished)

    async def enable(self) -> None:
        """Starts to record. Each request then costs several messages, so this is called only when needed."""
        if not self._enabled:
            self._enabled = True
            await self._session.send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0)

    def paused(self, event: Event) -> Exchange:
        """Returns the exchange that a Fetch event is about."""
        chain = self._chain(event.get("networkId") or event["requestId"])
        exchange = self._hop(chain, "Fetch", event, event["resourceType"]).exchange
        # This report is the fuller one: it has the cookies.
        exchange.headers = split_headers(event["request"]["headers"])
        return exchange

    def end(self, exchange: Exchange, when: float) -> None:
        exchange.ended = exchange.ended or when
        self.running.discard(exchange)
        for listener in self.on_end:
            listener(exchange)

    def destination(self, url: str) -> str:
        """Returns where the top frame's request for this address went, which differs if a hook changed it."""
        asked = url.partition("#")[0]
        hops = (hop for chain in reversed(self._chains.values()) for hop in reversed(chain.hops))
        return next((hop.exchange.url for hop in hops if hop.exchange.main and hop.asked == asked), url)

    def _chain(self, name: str) -> _Chain:
        return self._chains.setdefault(name, _Chain())

    def _hop(self, chain: _Chain, reporter: str, event: Event, kind: str) -> _Hop:
        url = address_of(event["request"]).partition("#")[0]
        hop = next((hop for hop in chain.hops if hop.asked == url and reporter not in hop.reporters), None)
        if hop is None:
            main = kind == "Document" and event.get("frameId") == self._session.frame
            hop = _Hop(Exchange.from_devtools(event["request"], kind, main), url)
            chain.hops.append(hop)
            self.exchanges.append(hop.exchange)
        hop.reporters.add(reporter)
        return hop

    def _on_request(self, event: Event) -> None:
        kind, chain = event.get("type", "Other"), self._chain(event["requestId"])
        self._epoch = event["wallTime"] - event["timestamp"]
        if chain.current and "redirectResponse" in event:
            self._answer(chain, event["redirectResponse"], event["redirectHasExtraInfo"], event["wallTime"])
            self.end(chain.current.exchange, event["wallTime"])
        chain.current = self._hop(chain, "Network", event, kind)
        exchange = chain.current.exchange
        exchange.started = event["wallTime"]
        # A worker's script is asked for here, and ends in the worker's own session.
        if event["loaderId"] or kind == "Preflight":
            self.running.add(exchange)

    def _on_response(self, event: Event) -> None:
        when = self._epoch + event["timestamp"]
        self._answer(self._chain(event["requestId"]), event["response"], event["hasExtraInfo"], when)

    def _answer(self, chain: _Chain, reported: Event, on_wire: bool, when: float) -> None:
        if hop := chain.current:
            hop.on_wire = on_wire
            if not hop.exchange.response:
                hop.exchange.response = Response(
                    reported["status"], reported["statusText"], split_headers(reported["headers"]), when
                )
            _use_wire_headers(chain)

    def _on_sent(self, event: Event) -> None:
        chain = self._chain(event["requestId"])
        chain.sent.append(event)
        _use_wire_headers(chain)

    def _on_received(self, event: Event) -> None:
        chain = self._chain(event["requestId"])
        chain.received.append(event)
        _use_wire_headers(chain)

    def _on_cached(self, event: Event) -> None:
        if hop := self._chain(event["requestId"]).current:
            hop.exchange.cached = not hop.exchange.main

    def _on_data(self, event: Event) -> None:
        hop = self._chain(event["requestId"]).current
        if hop and (response := hop.exchange.response) and response.body is None:
            response.size += event["dataLength"]

    def _on_finished(self, event: Event) -> None:
        hop = self._chain(event["requestId"]).current
        if hop and hop.exchange in self.running:
            exchange = hop.exchange
            # Chromium reports a reply that has no content as aborted.
            if "errorText" in event and not (exchange.response and exchange.response.status in (204, 205)):
                exchange.abort(self._egress.explain(exchange.url, event["errorText"]))
            self.end(exchange, min(self._epoch + event["timestamp"], time.time()))


def _use_wire_headers(chain: _Chain) -> None:
    exchanges = [hop.exchange for hop in chain.hops if hop.on_wire]
    for exchange, sent in zip(exchanges, chain.sent, strict=False):
        # HTTP/2's pseudo-headers have no place in a log that always says HTTP/1.1.
        exchange.headers = split_headers({name: value for name, value in sent["headers"].items() if name[0] != ":"})
    for exchange, received in zip(exchanges, chain.received, strict=False):
        if exchange.response and exchange.response.status == received["statusCode"]:
            exchange.response.headers = split_headers(received["headers"])
