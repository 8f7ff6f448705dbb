"""Telling a login page from a redesigned list that has a sign-in box."""

from datetime import UTC
from pathlib import Path

import pytest

from browser_crawler.model.replies import Reply
from browser_crawler.sources.catalog import parse_source
from browser_crawler.sources.diagnosis import Unreadable, read_replies
from tests.crawling import route

BOX = "<form><input name=user><input type=password><a href=/reset>Forgot your password?</a></form>"


def links(pairs, row="<div class=card><a href='{}'>{}</a></div>"):
    return "".join(row.format(*pair) for pair in pairs)


REDESIGNED = {
    "numbered": links((f"/t/{n}", f"Story {n}") for n in range(3)),
    "headlines": links((f"https://{x}.example/", f"How we sign releases at {x}") for x in "abcd"),
    "chinese": links((f"/{x}", f"如何评价新发布的{x}语言") for x in "abc"),
    "short": links(((f"/posts/{x}", x) for x in "abcde"), "<article><header><a href='{}'>{}</a></header></article>"),
}
NOTICES = links((f"/notice/{n}", f"Planned maintenance on the {n}th of May") for n in range(4, 9))
REDESIGNED["about logins"] = f"<title>Why passkeys make it easy to log in</title><h2>Sign in</h2>{NOTICES}"
WALLS = {
    "notices": f"<title>Sign in | Harbour</title>{NOTICES * 9}",
    "heading": f"<title>Harbour</title><h1>Log in to Harbour</h1>{NOTICES}",
    "chinese notices": f"<title>用户登录-港务局</title>{NOTICES}",
    "alone": "",
    "providers": links((f"/go/{x}", f"Continue with {x}") for x in ("Google", "Facebook", "GitHub")),
    "oauth": links((f"/oauth2/{x}", f"Use your {x} identity") for x in ("Google", "Facebook", "GitHub")),
    "menu": links((f"/{x}", x) for x in ("About", "Help", "Blog", "Jobs", "API", "Press")),
    "legal": links(enumerate(("用户协议", "隐私政策", "京ICP备123号", "忘记密码"))),
    "footer": f"<div class=site-footer>{links((f'/help/{n}', f'Help article number {n}') for n in range(5))}</div>",
}


@pytest.mark.parametrize("name", REDESIGNED | WALLS)
def test_a_password_box_beside_a_list_is_no_login_page(name):
    source = parse_source(route("https://news.example/"), Path("news.toml"))
    reply = Reply("https://news.example/", (BOX + (REDESIGNED | WALLS)[name]).encode())
    with pytest.raises(Unreadable) as caught:
        read_replies([reply], source.routes[0], source, UTC, False)
    assert caught.value.outcome == ("broken" if name in REDESIGNED else "login")
