"""The system's proxy and certificates. Windows' registry and macOS's scutil are mocks."""

import socket
import ssl
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import trustme

from browser_crawler.errors import UsageError
from browser_crawler.network import client, profiles, system_proxy
from browser_crawler.network.check import check_profiles
from browser_crawler.network.profiles import DIRECT, load_profile
from browser_crawler.notify.outbox import Entry, queue
from tests.crawling import api, entries
from tests.notify.services import configure, push
from tests.proxies import HttpProxy, closed_port

SCUTIL = """<dictionary> {
  ExceptionsList : <array> {
    0 : *.local
    1 : 169.254/16
    2 : 10.0.0.0/8, Bank.example
  }
  ExcludeSimpleHostnames : 1
  HTTPEnable : 0
  HTTPPort : 1
  HTTPProxy : off.test
  HTTPSEnable : 1
  HTTPSPort : 7890
  HTTPSProxy : 127.0.0.1
  SOCKSEnable : 1
  SOCKSPort : 7891
  SOCKSProxy : 127.0.0.1
  __SCOPED__ : <dictionary> {
    en1 : <dictionary> {
      HTTPSEnable : 0
    }
  }
}
"""


@pytest.fixture
def windows(monkeypatch):
    """The values of Internet Settings."""
    values = {"ProxyEnable": 1}

    def query(key, name):
        if name not in values:
            raise FileNotFoundError
        return values[name], 1

    registry = SimpleNamespace(HKEY_CURRENT_USER=0, OpenKey=lambda *_: nullcontext(), QueryValueEx=query)
    monkeypatch.setattr(system_proxy, "import_module", lambda name: registry)
    monkeypatch.setattr(profiles, "system_proxy", lambda: system_proxy.read_system_proxy("win32"))
    return values


def ways(profile, *hosts):
    return [str(profile.upstream(host, 443, False) or "direct") for host in hosts]


@pytest.mark.parametrize(
    ("server", "secure", "plain"),
    [
        ("127.0.0.1:7890", "http://127.0.0.1:7890", "http://127.0.0.1:7890"),
        ("http://Proxy.corp/", "http://proxy.corp:80", "http://proxy.corp:80"),
        ("http=a:1;https=b:2;ftp=c:3;socks=d:4", "http://b:2", "http://a:1"),
        ("HTTP=http://a:1 https=https://b:2;", "http://b:2", "http://a:1"),
        ("socks=127.0.0.1:10808", "socks5://127.0.0.1:10808", "socks5://127.0.0.1:10808"),
        ("https=[::1]:2;http=", "http://[::1]:2", "None"),
    ],
)
def test_each_form_of_windows_setting_is_read(windows, tmp_path, server, secure, plain):
    windows["ProxyServer"] = server
    profile = load_profile(tmp_path, None, {})
    assert [str(profile.upstream("site.test", 443, each)) for each in (False, True)] == [secure, plain]
    assert profile.label.endswith("(the system's proxy)")


def test_windows_bypass_list_and_no_proxy_go_direct(windows, tmp_path):
    bypass = "10.*; *.Corp.test;<local>;https://tls.test;http://plain.test;port.test:8443;[fd00::1];*zhihu.com;["
    windows.update(ProxyServer="p:1", ProxyOverride=bypass)
    profile = load_profile(tmp_path, None, {"NO_PROXY": "mine.test"})
    direct = "10.1.2.3", "a.corp.test", "wiki", "tls.test", "fd00::1", "api.zhihu.com", "127.0.0.1", "a.mine.test"
    assert set(ways(profile, *direct)) == {"direct"}
    assert set(ways(profile, "10.site.test", "110.1.2.3", "plain.test", "port.test", "fd00::2")) == {"http://p:1"}


def test_it_is_used_only_if_it_is_on_and_nothing_else_is_named(windows, tmp_path):
    windows["ProxyServer"] = "gopher://me:hunter22@p:1"
    with pytest.raises(UsageError, match="system's proxy") as raised:
        load_profile(tmp_path, None, {})
    assert "hunter22" not in str(raised.value)
    assert load_profile(tmp_path, "none", {}) is load_profile(tmp_path, None, {"no_proxy": "*"}) is DIRECT
    assert ways(load_profile(tmp_path, None, {"HTTPS_PROXY": "v:2"}), "site.test") == ["http://v:2"]
    windows["ProxyEnable"] = 0
    assert load_profile(tmp_path, None, {}) is DIRECT
    windows["AutoConfigURL"] = "http://127.0.0.1:10811/pac"
    assert "PAC" in load_profile(tmp_path, None, {}).label


def test_macos_setting_is_read_with_its_exceptions(monkeypatch):
    monkeypatch.setattr(system_proxy, "_scutil_output", lambda: SCUTIL)
    setting = system_proxy.read_system_proxy("darwin")
    assert list(map(str, setting.proxies)) == ["http://127.0.0.1:7890", "socks5://127.0.0.1:7891"]
    hosts = "nas.local", "169.254.1.1", "10.9.9.9", "bank.example", "wiki", "www.v2ex.com", "169.25.1.1"
    assert [setting(host, 443, False) is None for host in hosts] == [True] * 5 + [False] * 2
    assert not system_proxy.read_system_proxy("linux").proxies


async def test_a_crawl_goes_through_it_and_names_one_that_has_stopped(windows, crawler, site, workspace):
    site["/"] = entries()
    with HttpProxy({"site.test": ("127.0.0.1", site.port)}) as clash:
        windows["ProxyServer"] = clash.url
        assert (await crawler(api("http://site.test/"))).found == 3
    windows["ProxyServer"] = f"127.0.0.1:{closed_port()}"
    result = await crawler(api("http://site.test/"))
    (check,), _ = await check_profiles(workspace.profiles, None, {}, None, None)
    assert (result.outcome, check.profile, check.state) == ("unreachable", "system", "down")
    assert all("left its setting behind" in message for message in (result.message, check.message))


def test_a_push_goes_through_it(windows, workspace, database, site):
    site["/hook"] = {}
    home = configure(workspace, '[push.team]\nurl = "json://service.test/hook"')
    queue(home, "team", "Jobs", [Entry("1", "One")])
    windows["ProxyServer"] = f"127.0.0.1:{closed_port()}"
    assert "left its setting behind" in push(home)[0]
    with HttpProxy({"service.test": ("127.0.0.1", site.port)}) as clash:
        windows["ProxyServer"] = clash.url
        assert push(home) == [] and site.hits


@pytest.fixture
def office(make_site, tmp_path, monkeypatch):
    """A site whose certificate only the system trusts, and one that nobody trusts. OpenSSL's variable is the store."""
    for name in ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    sites = []
    for authority in (known := trustme.CA(), trustme.CA()):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        sites.append(make_site(tls=tls))
        sites[-1]["/"] = entries()
    known.cert_pem.write_to_path(tmp_path / "system.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    client._context_trusting.cache_clear()
    yield sites
    client._context_trusting.cache_clear()


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux's certificates can be set by a variable")


@on_linux
async def test_a_request_route_trusts_the_systems_certificates(office, crawler):
    assert [(await crawler(api(site.url()))).outcome for site in office] == ["ok", "unreachable"]


@on_linux
@pytest.mark.parametrize("platform", ["linux", "darwin"])
async def test_our_client_trusts_them(office, platform):
    tls = client.tls_context(platform)
    assert (await client.request("GET", office[0].url(), timeout=20, ssl=tls)).ok
    with pytest.raises(client.HttpError) as raised:
        await client.request("GET", office[1].url(), timeout=20, ssl=tls)
    assert raised.value.fault is client.HttpFault.TLS


@on_linux
def test_apprise_trusts_them_and_this_process_is_unchanged(office, workspace, database):
    before = ssl.SSLContext, socket.getfqdn
    home = configure(workspace, "".join(f'[push.p{s.port}]\nurl = "jsons://127.0.0.1:{s.port}/"\n' for s in office))
    for site in office:
        queue(home, f"p{site.port}", "Jobs", [Entry("1", "One")])
    (failure,) = [each for site in office for each in push(home, name=f"p{site.port}")]
    assert "no trusted TLS" in failure and [len(site.hits) for site in office] == [1, 0]
    assert (ssl.SSLContext, socket.getfqdn) == before
