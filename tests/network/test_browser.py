"""The gateway under real Chromium and Playwright's own HTTP client."""

import time
from contextlib import ExitStack

import pytest
import pytest_asyncio
from aiohttp import web
from playwright.async_api import Error, async_playwright

from browser_crawler.browser.find import find_chromium
from browser_crawler.network.gateway import DialFault, Gateway
from browser_crawler.network.guard import AddressRule
from browser_crawler.network.proxy import Proxy
from tests.network.conftest import no_dns
from tests.proxies import HttpProxy, SocksProxy
from tests.website import Answer, redirect

pytestmark = pytest.mark.asyncio(loop_scope="module")
either_front = pytest.mark.parametrize("ask_os", [True, False], ids=["socks-front", "password-front"])

LOGIN = ("me", "p@ss:w/rd")
ECHO = """url => new Promise(done => {
    const socket = new WebSocket(url);
    socket.onopen = () => socket.send("ping");
    socket.onmessage = event => done(event.data);
    socket.onerror = () => done("failed");
})"""
WORKER = """onmessage = event => event.waitUntil(
    fetch(event.data, {mode: "no-cors"}).then(() => "fetched", () => "failed")
        .then(it => event.source.postMessage(it)))"""
ASK_WORKER = """async url => {
    await navigator.serviceWorker.register("/worker.js");
    (await navigator.serviceWorker.ready).active.postMessage(url);
    return new Promise(done => navigator.serviceWorker.onmessage = event => done(event.data));
}"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_chromium(None, headed=False))
        yield browser
        await browser.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def echo_port():
    async def echo(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            await socket.send_str(f"echo {message.data}")
        return socket

    app = web.Application()
    app.router.add_get("/", echo)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield runner.addresses[0][1]
    await runner.cleanup()


@pytest_asyncio.fixture(loop_scope="module")
async def open_tab(browser):
    opened = []

    async def make(ports, proxy, ask_os):
        rule = AddressRule(frozenset(("127.0.0.1", port) for port in ports))
        gateway = Gateway(rule, lambda *_: proxy, password=True, ask_os=ask_os, resolve=no_dns)
        await gateway.start()
        context = await browser.new_context(proxy=gateway.playwright_proxy, ignore_https_errors=True)
        opened.append((context, gateway))
        return await context.new_page(), gateway

    yield make
    for context, gateway in opened:
        await context.close()
        await gateway.close()


@either_front
@pytest.mark.parametrize("kind", [None, HttpProxy, SocksProxy])
async def test_tabs_requests_redirects_and_websockets_take_the_same_way(
    kind, ask_os, open_tab, make_site, tls, echo_port
):
    site, secure = make_site(), make_site(tls=tls)
    ports = {"site.test": site.port, "secure.test": secure.port, "echo.test": echo_port}
    with ExitStack() as stack:
        mock = kind and stack.enter_context(kind({name: ("127.0.0.1", port) for name, port in ports.items()}, LOGIN))
        page, gateway = await open_tab([] if mock else ports.values(), mock and mock.proxy, ask_os)
        plain_at, secure_at, echo_at = ports if mock else (f"127.0.0.1:{port}" for port in ports.values())
        site["/"] = "<p>plain"
        site["/echo"] = lambda hit: hit.body
        site["/hop"] = redirect(f"https://{secure_at}/")
        secure["/"] = "<p>secure"

        await page.goto(f"http://{plain_at}/")
        assert await page.evaluate("fetch('/echo', {method: 'POST', body: '中文'}).then(it => it.text())") == "中文"
        assert await page.evaluate(ECHO, f"ws://{echo_at}/") == "echo ping"
        await page.goto(f"http://{plain_at}/hop")
        assert await page.evaluate("document.body.innerText") == "secure"
        # Behind any proxy, Node now and then drops a TLS connection whose server answers as fast as one on loopback.
        assert await (await page.request.get(f"http://{plain_at}/hop", max_retries=4)).text() == "<p>secure"
        assert await (await page.request.post(f"http://{plain_at}/echo", data="sent")).text() == "sent"

    assert gateway.reached
    assert not [name for hit in site.hits + secure.hits for name in hit.headers if name.lower().startswith("proxy-")]
    if kind is HttpProxy:
        assert {(ask.host, ask.port) for ask in mock.asked if ask.method == "CONNECT"} == {("secure.test", 443)}
    if mock:
        assert {ask.host for ask in mock.asked} == set(ports)


@either_front
async def test_nothing_that_a_page_does_reaches_a_refused_server(ask_os, open_tab, make_site):
    site, refused = make_site(), make_site()
    site["/"] = f'<img src="{refused.url()}"><iframe src="http://localhost:{refused.port}/"></iframe>'
    site["/worker.js"] = Answer(WORKER, headers={"Content-Type": "text/javascript"})
    site["/hop"] = redirect(f"http://2130706433:{refused.port}/")
    page, gateway = await open_tab([site.port], None, ask_os)

    await page.goto(site.url())
    assert await page.evaluate(ECHO, f"ws://127.0.0.1:{refused.port}/") == "failed"
    assert await page.evaluate(ASK_WORKER, site.url("/from-worker")) == "fetched"
    assert await page.evaluate(ASK_WORKER, refused.url()) == "failed"
    for fetch in (page.request.get, page.goto):
        since = time.monotonic()
        with pytest.raises(Error):
            await fetch(site.url("/hop"))
        assert gateway.failure("127.0.0.1", refused.port, since).kind is DialFault.FORBIDDEN
    assert refused.hits == []


@either_front
async def test_a_refused_password_never_looks_like_the_sites_reply(ask_os, open_tab, site):
    with HttpProxy(login=LOGIN) as mock:
        page, gateway = await open_tab([site.port], Proxy("http", "127.0.0.1", mock.port, "me", "wrong"), ask_os)
        for fetch in (page.request.get, page.goto):
            for scheme in ("http", "https"):
                since = time.monotonic()
                with pytest.raises(Error, match=r"ERR_|ECONNRESET|socket|Socket"):
                    await fetch(f"{scheme}://127.0.0.1:{site.port}/")
                assert gateway.failure("127.0.0.1", site.port, since).kind is DialFault.PROXY_AUTH
    assert site.hits == []


async def test_a_context_follows_a_new_upstream_once_its_connections_are_dropped(open_tab, site):
    site["/"] = "<p>hello"
    with SocksProxy() as first, HttpProxy() as second:
        page, gateway = await open_tab([site.port], first.proxy, True)
        await page.goto(site.url())
        gateway.upstream = lambda *_: second.proxy
        gateway.drop_connections()
        await page.goto(site.url("/?again"))
    assert "/?again" in [ask.path for ask in second.asked]
