"""A site with members, and sources that read it."""

from http.cookies import SimpleCookie

from browser_crawler.browser.logins import save_login
from browser_crawler.sources.catalog import load_source
from tests.website import Answer

TOKEN = "member-token-0001"
LIST = '<p class="item"><a href="/story">A story</a></p>'
MEMBERS_LIST = f'<b class="avatar">Me</b>{LIST}'
FORM = '<form method="post"><input name="user"><input type="password" name="word"><button>Log in</button></form>'
ROUTE = '[[routes]]\nurl = "{}"\nvia = "{}"\nitems = ".item"\nfields = {{ title = "a", url = "a@href" }}\n'
# Runs `then` on a store of IndexedDB.
IN_DATABASE = """const inDatabase = (then) => new Promise((done) => {
  const opening = indexedDB.open("auth");
  opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
  opening.onsuccess = () => {
    const deal = opening.result.transaction("keys", "readwrite"), asked = then(deal.objectStore("keys"));
    deal.oncomplete = () => done(asked.result);
  };
});"""


def sid(hit):
    return getattr(SimpleCookie(hit.headers["Cookie"] or "").get("sid"), "value", None)


def members_only(hit):
    return MEMBERS_LIST if sid(hit) == TOKEN else Answer(FORM, 401)


def cookie(value=TOKEN, **more):
    return {"name": "sid", "value": value, "domain": "127.0.0.1", "path": "/", "expires": -1, **more}


def write_source(workspace, url, more="", *, name="club", via="request"):
    workspace.sources.mkdir(exist_ok=True)
    (workspace.sources / f"{name}.toml").write_text(f"delay = 0\n{more}\n{ROUTE.format(url, via)}")
    return load_source(workspace, name)


def give_login(workspace, value=TOKEN, name="club"):
    """Returns the file's bytes."""
    save_login(workspace.login_file(name), {"cookies": [cookie(value)], "origins": []})
    return workspace.login_file(name).read_bytes()
