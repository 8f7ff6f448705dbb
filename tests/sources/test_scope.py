"""Which links a crawl of a site follows, and which are the same page."""

import pytest

from browser_crawler.sources.scope import Scope, Skip, folder_of, page_key, without_anchor

SITE = "https://docs.example"


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        ("/guide/a/b.html?page=2", None),
        ("/guide", None),
        ("http://WWW.docs.example:80/guide/", None),
        ("/guide/node.js", None),
        ("/guide/how-logout-works", None),
        ("/guide/1/1/1/1/1", None),
        ("/guidebook/", Skip.OUTSIDE),
        ("/guide/../admin", Skip.OUTSIDE),
        ("/guide/%2e%2e/admin", Skip.OUTSIDE),
        ("https://docs.example:8443/guide/", Skip.OUTSIDE),
        ("https://docs.example.other.example/guide/", Skip.OUTSIDE),
        ("https://docs.example@other.example/guide/", Skip.OUTSIDE),
        ("/guide/%E6%97%A7/a", Skip.UNWANTED),
        ("/guide/Manual.PDF?v=2", Skip.FILE),
        ("/guide/logout", Skip.SIGN_OUT),
        ("/guide/users/sign_out/?next=/", Skip.SIGN_OUT),
        ("/guide/member.php?action=LogOff&x=1", Skip.SIGN_OUT),
        ("/guide/" + "a/b/" * 4, Skip.ENDLESS),
        ("/guide/?q=" + "a" * 2000, Skip.ENDLESS),
    ],
)
def test_links_are_judged_by_their_address(link, reason):
    scope = Scope([folder_of(f"{SITE}/guide/start.html?a=/b/")], ["/旧/"])
    assert scope.reason_to_skip(SITE + link if link[0] == "/" else link) == reason


def test_with_a_login_more_is_taken_for_signing_out():
    scope = Scope([SITE], logged_in=True)
    for path, text in [("/bye", " Log out "), ("/bye", "退出登录"), ("/auth/logoutAll", ""), ("/session/destroy", "")]:
        assert scope.reason_to_skip(SITE + path, text) is Skip.SIGN_OUT
    for path in ("/blog-outline", "/catalog/offers", "/design-office", "/blog-out"):
        assert scope.reason_to_skip(SITE + path) is None


def test_spellings_of_one_page_share_a_key():
    same = ["/中/?a=1&b=2", "/%E4%B8%AD/index.html?b=2&a=1&utm_source=x", "/x/../%e4%b8%ad/;jsessionid=9?a=1&b=2"]
    assert len({page_key(SITE + path) for path in same}) == 1
    different = ["/a", "/a/", "/A", "/a?p=1", "/a?p=2", "/a#/one", "/a#/two", "/a%2Fb", "/a/b", "/%D6%D0", "/%CE%C4"]
    assert len({page_key(SITE + path) for path in different}) == len(different)


def test_only_a_tab_keeps_the_routes_of_an_app():
    links = [f"{SITE}/#{fragment}" for fragment in ("/a", "!a", "top", "/")]
    assert [without_anchor(link, in_tab=True) for link in links] == [*links[:2], f"{SITE}/", f"{SITE}/"]
    assert {without_anchor(link, in_tab=False) for link in links} == {f"{SITE}/"}
