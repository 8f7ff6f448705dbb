import pytest

from browser_crawler.notify.messages import _safe_link
from browser_crawler.pipeline.domains import site_of
from browser_crawler.suggest.adding import name_for


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("api.news.sina.com.cn", "sina.com.cn"),
        ("WWW.BBC.co.uk.", "bbc.co.uk"),
        ("alice.github.io", "alice.github.io"),
        ("api.club.test:8080", "club.test"),
        ("127.0.0.1:80", "127.0.0.1"),
        ("[::1]", "::1"),
        ("localhost", "localhost"),
    ],
)
def test_a_site_is_a_registrable_domain(host, site):
    assert site_of(f"https://{host}/a") == site


def test_a_source_is_named_after_its_site():
    assert [name_for(f"https://{host}/") for host in ("www.nhk.or.jp", "alice.github.io")] == ["nhk", "alice"]


def test_a_pushed_link_keeps_its_host():
    assert _safe_link("https://faß.de:8443/x") == "https://xn--fa-hia.de:8443/x"
    assert _safe_link("http://[::1]:81/x") == "http://[::1]:81/x"
