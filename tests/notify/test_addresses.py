from urllib.parse import unquote, urlsplit

from hypothesis import given, settings
from hypothesis import strategies as st

from browser_crawler.config.addresses import expand_address
from browser_crawler.redaction import secrets_of_address


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("ab1@:/?#&=%+ ${}密", min_size=1))
def test_any_password_survives_and_is_known_as_a_secret(password):
    address = expand_address("https://me:${PASSWORD}@example.com/a?to=b@example.org", {"PASSWORD": password})
    assert (urlsplit(address).hostname, unquote(urlsplit(address).password)) == ("example.com", password)
    secrets = secrets_of_address(address, doubtful=True)
    assert password in secrets and "example.com" not in secrets


def test_other_variables_are_taken_as_they_are():
    assert expand_address("tgram://${TOKEN}/${CHATS}", {"TOKEN": "12:ab", "CHATS": "1/2"}) == "tgram://12:ab/1/2"


def test_a_user_name_may_be_a_mail_address():
    address = expand_address("mailtos://${ME}:${PASSWORD}@smtp.example.com", {"ME": "me@example.com", "PASSWORD": "@"})
    assert address == "mailtos://me%40example.com:%40@smtp.example.com"
