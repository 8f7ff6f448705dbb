"""Implements the request and response objects."""

from dataclasses import replace
from typing import Any

from w3lib.url import safe_url_string

from browser_crawler.network.faults import DialError, DialFault
from browser_crawler.network.proxy import Proxy
from browser_crawler.render.egress import checked_proxy, endpoint_of
from browser_crawler.render.exchange import Exchange, Headers
from browser_crawler.render.har import har_request, har_response
from browser_crawler.render.load_failures import PROXY_NOT_FOUND, LoadFailure, dropped, from_gateway
from browser_crawler.render.lua.binding import LuaObject, ScriptState, at_least_zero, attribute, method
from browser_crawler.render.lua.values import AnyCase, Binary, Fault, bytes_of
from browser_crawler.render.page_load import read_headers


class LuaRequest(LuaObject, kind="request"):
    def __init__(self, script: ScriptState, exchange: Exchange, is_open: bool = False) -> None:
        super().__init__(script)
        self.exchange, self.is_open = exchange, is_open
        self._proxy: Proxy | None = None

    @attribute(names="url method")
    def line(self, name: str) -> str:
        """Text"""
        return self.exchange.url if name == "url" else self.exchange.method

    @attribute()
    def headers(self) -> AnyCase:
        """A table whose keys can be written in any case"""
        return _table(self.exchange.headers)

    @attribute()
    def info(self) -> dict[str, Any]:
        """The HAR request"""
        return har_request(self.exchange, self.tab.har.request_bodies)

    @method()
    def abort(self) -> None:
        """Drops it"""
        _changeable(self).abort(dropped("the script aborted the request"))

    @method()
    def set_url(self, url: str) -> None:
        """Sends it to another http or https address. The page is not told"""
        exchange = _changeable(self)
        try:
            exchange.url = safe_url_string(bytes_of(url).decode(errors="replace"), quote_path=False)
        except ValueError:
            exchange.url = ""
        if not (exchange.url.startswith(("http:", "https:")) and endpoint_of(exchange.url)):
            exchange.abort(dropped("set_url was not given a web address"))

    @method()
    def set_header(self, name: str, value: Any) -> None:
        """For this request only"""
        _changeable(self).headers.update(read_headers({name: value}))

    @method()
    def set_timeout(self, timeout: float) -> None:
        """Seconds, in place of `splash.resource_timeout`"""
        _changeable(self).timeout = at_least_zero(timeout, "timeout")

    @method()
    def set_proxy(
        self, host: str, port: int, username: str | None = None, password: str | None = None, type: str = "HTTP"
    ) -> None:
        """In place of any other proxy. `type` is `HTTP` or `SOCKS5`"""
        _changeable(self)
        try:
            self._proxy = Proxy(type.lower(), host, port, username, password)
        except ValueError as error:
            raise Fault(f"Invalid proxy: {error}") from None

    @method()
    def enable_response_body(self) -> None:
        """Keeps its response's body, for HAR and `on_response`"""
        _changeable(self).keep_body = True

    @method()
    def set_http2_enabled(self, value: bool) -> None:
        """No effect"""
        _changeable(self)

    async def choose_proxy(self) -> None:
        """Sets the proxy that the script asked for, once its address has passed the address rule."""
        try:
            self.exchange.proxy = self._proxy and await checked_proxy(self._proxy, self.tab.egress.gateway.rule)
        except DialError as error:
            failure = from_gateway(error.failure, self.exchange.url)
            forbidden = error.failure.kind is DialFault.FORBIDDEN
            self.exchange.abort(failure if forbidden else replace(failure, code=PROXY_NOT_FOUND))


class LuaResponse(LuaObject, kind="response"):
    def __init__(self, script: ScriptState, exchange: Exchange, is_open: bool = False, with_body: bool = False) -> None:
        super().__init__(script)
        self.exchange, self.is_open, self._with_body = exchange, is_open, with_body

    @attribute(names="url status ok")
    def summary(self, name: str) -> Any:
        """`status` is 0 if none came; `ok` is false then, and for 4xx and 5xx"""
        return har_response(replace(self.exchange, keep_body=False))[name]

    @attribute()
    def headers(self) -> AnyCase:
        """A table whose keys can be written in any case"""
        return _table(self.exchange.response.headers) if self.exchange.response else AnyCase()

    @attribute()
    def info(self) -> dict[str, Any]:
        """The HAR response"""
        return har_response(replace(self.exchange, keep_body=self._with_body or self.exchange.keep_body))

    @attribute()
    def request(self) -> LuaRequest:
        """Its request, which can no longer be changed"""
        return LuaRequest(self.script, self.exchange)

    @attribute()
    def body(self) -> Binary | None:
        """A binary object. In `on_response` it is nil unless bodies are enabled"""
        response = self.exchange.response
        if not (self._with_body or (self.exchange.keep_body and response and response.body is not None)):
            return None
        kind = response.headers.get("Content-Type") if response else None
        return Binary((response.body if response else None) or b"", kind or "application/octet-stream")

    @method()
    def abort(self) -> None:
        """Drops it before the body is read; only in `on_response_headers`"""
        exchange = _changeable(self)
        exchange.abort(LoadFailure("HTTP", self.summary("status"), "The script aborted the response", exchange.url))


def _changeable(subject: LuaRequest | LuaResponse) -> Exchange:
    if not subject.is_open:
        raise Fault(f"{subject.kind} is used outside a callback")
    return subject.exchange


def _table(headers: Headers) -> AnyCase:
    spellings = {name.lower(): str(name) for name in headers}
    return AnyCase(
        {name: ("\n" if key == "set-cookie" else ", ").join(headers.getall(key)) for key, name in spellings.items()}
    )
