import html
import json
import random
import re
from urllib.parse import quote, quote_plus

import pytest

from browser_crawler.redaction import Redactor, is_secret_name, secrets_of, secrets_of_address, strip_credentials

ENCODINGS = [
    quote,
    quote_plus,
    lambda text: re.sub("%..", lambda found: found[0].lower(), quote(text, safe="")),
    html.escape,
    lambda text: re.sub(r"[^\w ]", lambda found: f"&#{ord(found[0])};", text),
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
]


def test_a_secret_is_hidden_under_any_two_encodings():
    chance = random.Random(1)
    for _ in range(40):
        secret = "k" + "".join(chance.choices("ab19+/= &\"'<é中😀%\\", k=10)) + "z"
        redact = Redactor([secret])
        for first in (str, *ENCODINGS):
            for second in (str, *ENCODINGS):
                assert redact(f"( {second(first(secret))} )") == "( *** )", (secret, second(first(secret)))


def test_names():
    secret = "authorization session_id signature api-key csrf X-Api-Key accessToken GITHUB_TOKEN PHPSESSID sid pwd"
    assert [name for name in secret.split() if not is_secret_name(name)] == []
    assert not any(map(is_secret_name, ["author", "keyword", "LOGIN", "TOKEN_URL", "design", "width"]))


@pytest.mark.parametrize(
    "pair",
    [
        *("LOGIN=alice", "HOST=k8s-n0de1.a1b2c3.example.com", "X=news.example.com", "X=127.0.0.1:8080", "theme=dark"),
        *("X=machine-learning", "tz=Asia/Shanghai", "AUTH_USER=alice1990", "SORT_KEY=published", "MAX_TOKENS=4096"),
        *("TOKEN_URL=https://example.com/token", "PWD=/home/alice/news", "seen=2026-03-05T08:00:00Z", "X=a@b2.org"),
        *("channel_id=UC_x5XG1OV2P6uZZ5FSM9Ttw", "cookie_consent=accepted", "key=机器学习工程师招聘信息", "n=12345678"),
    ],
)
def test_harmless_values(pair):
    assert secrets_of([pair.split("=", 1)]) == []


@pytest.mark.parametrize(
    ("pair", "secret"),
    [
        ("PASSWORD=hunter2", "hunter2"),
        ("X=sk-live-abcdef123456", "sk-live-abcdef123456"),
        ("X=ghp_abcdefghijklmnopqrstuvwxyz", "ghp_abcdefghijklmnopqrstuvwxyz"),
        ("remember_me=member-0001", "member-0001"),
        ("FEED_KEY=ab+cd/ef==", "ab+cd/ef=="),
        ("X=9f8e7d6c5b4a3928", "9f8e7d6c5b4a3928"),
        ("Authorization=Bearer abc-123-def", "abc-123-def"),
        ("Cookie=theme=dark; sid=member-0001", "member-0001"),
        ('state={"user": {"accessToken": "abc-123-def"}}', "abc-123-def"),
        ("BC_DATABASE=postgresql://bc:p%40ss-1@db/bc", "p@ss-1"),
        (
            "PUSH_URL=https://a.test/hook/550e8400-e29b-41d4-a716-446655440000",
            "550e8400-e29b-41d4-a716-446655440000",
        ),
    ],
)
def test_secret_values(pair, secret):
    assert secret in secrets_of([pair.split("=", 1)])


def test_only_the_tokens_of_an_address_are_secrets():
    assert secrets_of_address("https://a.test/top-10-k8s-tips-2026/rss?q=python&token=abc123&page=2") == ["abc123"]
    assert secrets_of_address("https://a.test/channel/UCx5XG1OV2P6uZZ5FSM9Ttw?key=python") == []
    assert secrets_of_address("https://a.test/Win11x64-Release-Notes-123456?sort_key=created_at") == []


@pytest.mark.parametrize(
    ("link", "clean"),
    [
        ("https://a.test/p?key=s3%2Bcret#top", "https://a.test/p#top"),
        ("https://a.test/p?key=s3%2bcret&id=1&s3+cret", "https://a.test/p?id=1"),
        ("https://me:word@a.test/p;jsessionid=s3+cret?id=1", "https://a.test/p?id=1"),
        ("https://a.test/#/p/1?key=s3+cret", "https://a.test/#/p/1"),
        ("https://a.test/s3+cret/1", "https://a.test/***/1"),
        ("https://a.test/@me/p?a=&&b#", "https://a.test/@me/p?a=&&b#"),
    ],
)
def test_a_link_loses_its_secret_and_nothing_else(link, clean):
    assert Redactor(["s3+cret"]).link(link) == clean


def test_credentials():
    assert strip_credentials("see socks5://me:p@ss@host/a@b", "***@") == "see socks5://***@host/a@b"


def test_a_word_that_is_sent_as_a_key_is_hidden_only_as_that_parameter():
    redact = Redactor(secrets_of_address("https://a.test/rss?key=supersecret&tag=kubernetes"))
    assert redact.link("https://a.test/rss?key=supersecret&tag=kubernetes#a") == "https://a.test/rss?tag=kubernetes#a"
    assert redact("/login?next=%2Frss%3Fkey%3Dsupersecret") == "/login?next=%2Frss%3F***"
    assert redact("A supersecret plan") == "A supersecret plan"
