import asyncio
import ssl

import pytest
import trustme

from browser_crawler.network.client import USER_AGENT, HttpError, HttpFault, request, request_blocking
from browser_crawler.network.proxy import Proxy
from tests.proxies import SocksProxy, closed_port
from tests.website import Answer


async def test_a_blocking_request_works_inside_an_event_loop_and_follows_no_redirect(site):
    site["/hook"], loop = Answer("", 302, {"Location": "/login"}), asyncio.get_running_loop()
    assert request_blocking("POST", site.url("/hook"), timeout=20).status == 302
    assert [hit.headers["User-Agent"] for hit in site.hits] == [USER_AGENT]
    assert asyncio.get_event_loop() is loop


async def test_errors_name_the_fault_and_never_the_address(site):
    site["/s3cret"] = "x" * 1_100_000
    for url, fault in [
        (site.url("/s3cret"), HttpFault.TOO_LARGE),
        (f"http://127.0.0.1:{closed_port()}/s3cret", HttpFault.CONNECTION),
        (site.url("/s3cret").replace("http:", "https:"), HttpFault.TLS),
        ("http://[bad/s3cret", HttpFault.INVALID),
    ]:
        with pytest.raises(HttpError) as failure:
            await request("GET", url, timeout=20)
        assert failure.value.fault is fault
        assert "s3cret" not in str(failure.value)


async def test_a_certificate_is_trusted_only_through_the_bundle(make_site, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    site = make_site(tls=tls, host="127.0.0.1")
    site["/"] = "fine"
    with pytest.raises(HttpError):
        await request("GET", site.url("/"), timeout=20)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with SocksProxy() as proxy:
        through = Proxy("socks5", "127.0.0.1", proxy.port)
        assert "fine" in (await request("GET", site.url("/"), timeout=20, proxy=through)).text
        assert len(proxy.asked) == 1
