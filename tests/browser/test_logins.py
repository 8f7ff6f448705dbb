import pytest

from browser_crawler.browser.logins import load_login, login_values, refreshed
from browser_crawler.errors import UsageError
from browser_crawler.redaction import secrets_of


def cookie(name, value, expires=-1):
    return {"name": name, "value": value, "domain": "example.com", "path": "/", "expires": expires}


def storage(token):
    pairs = [{"name": "token", "value": token}]
    stores = [{"name": "keys", "records": [{"key": "token", "value": token}] if token else []}]
    origin = {"origin": "https://example.com", "localStorage": pairs, "sessionStorage": pairs}
    return {"cookies": [], "origins": [{**origin, "indexedDB": [{"name": "auth", "stores": stores}]}]}


def test_new_cookies_replace_old_ones_and_cleared_ones_stay():
    saved = [cookie("turning", "1"), cookie("emptied", "1"), cookie("gone", "1"), cookie("expired", "1", 5)]
    fresh = [cookie("turning", "2"), cookie("emptied", ""), cookie("new", "2")]
    kept = refreshed({"cookies": saved, "origins": []}, {"cookies": fresh, "origins": []})["cookies"]
    assert {c["name"]: c["value"] for c in kept} == {"turning": "2", "emptied": "1", "gone": "1", "new": "2"}


def test_new_storage_replaces_old_and_cleared_storage_stays():
    assert refreshed(storage("old"), storage("new")) == storage("new")
    assert refreshed(storage("old"), storage("")) == storage("old")


def test_a_cookie_is_a_secret_as_the_server_reads_it_too():
    state = {"cookies": [cookie("sid", '"abc%3Adefgh"'), cookie("theme", "dark")], "origins": []}
    assert secrets_of(login_values(state)) == ['"abc%3Adefgh"', "abc:defgh"]


def test_an_http_only_cookie_is_a_secret_unless_it_is_a_preference_or_a_name():
    values = {"z": "member-of-the-club", "view": "dark-mode", "dotcom_user": "alice-in-wonderland"}
    state = {"cookies": [cookie(*pair) | {"httpOnly": True} for pair in values.items()], "origins": []}
    assert secrets_of(login_values(state)) == ["member-of-the-club"]


@pytest.mark.parametrize("text", ["", "[]", '{"cookies": [{}]}', '{"cookies": [], "origins": [1]}'])
def test_a_damaged_login_says_how_to_make_another(tmp_path, text):
    (tmp_path / "club.json").write_text(text)
    with pytest.raises(UsageError, match="bc login club"):
        load_login(tmp_path / "club.json")
