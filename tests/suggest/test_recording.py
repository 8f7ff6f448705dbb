"""`bc add --recording`, and `bc repair` for the source that it writes."""

import json
from urllib.parse import parse_qs

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.observer import Observer
from browser_crawler.errors import UsageError
from browser_crawler.records.export import exported_records
from browser_crawler.suggest.recorded_selectors import translate
from browser_crawler.suggest.recording import read_recording
from browser_crawler.suggest.replaying import draft_from_recording, plan_source
from tests.command import bc, json_lines
from tests.website import Answer, redirect

PASSWORD = "it's {a} \\ $ecret#1"


def on(kind, *selectors, **more):
    return {"type": kind, "target": "main", "selectors": [[each] for each in selectors], "offsetX": 3, **more}


def key(name, *held):
    return [{"type": "keyDown", "key": k} for k in (*held, name)] + [{"type": "keyUp", "key": k} for k in (name, *held)]


def to(url):
    return {"assertedEvents": [{"type": "navigation", "url": url, "title": ""}]}


def saved(folder, url, *steps):
    start = [{"type": "setViewport", "width": 900, "height": 700}, {"type": "navigate", "url": url, **to(url)}]
    (folder / "flow.json").write_text(json.dumps({"title": "Flow", "steps": [*start, *steps]}), "utf-8-sig")
    return folder / "flow.json"


def planned(folder, *steps):
    return plan_source(read_recording(saved(folder, "https://shop.example/", *steps)), "my-shop")


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        (
            [["#ember412"], ['xpath///*[@id="ember412"]'], ['aria/Go [role="button"]'], ["text/Go"]],
            ['role=button[name="Go"]', "text=Go"],
        ),
        ([["#\\:r1\\:"], ["aria/E-mail"], ["pierce/#\\:r1\\:"]], ['label="E-mail"']),
        (
            [["div:nth-of-type(2) > a"], ["x-menu", "#open"], "pierce/#open"],
            ["x-menu >> #open", "#open", "div:nth-of-type(2) > a"],
        ),
        ([["aria/Search", 'aria/[role="image"]'], ["button.css-1q2w3e"]], ['label="Search"']),
        ([["#input-17"]], ["#input-17"]),
        ([["text/hunter"], ["#p"]], ["#p"]),
    ],
)
def test_lasting_selectors_come_first(recorded, expected):
    assert translate(recorded, {"hunter2"}) == expected


def test_keys_frames_and_edits_are_carried_over_and_the_rest_is_named(tmp_path):
    plan = planned(
        tmp_path,
        on("click", "#cookie-ok", frame=[1, 0]),
        on("click", "#q"),
        on("change", "#q", value="s"),
        {"type": "keyUp", "key": "s"},
        *key("Backspace"),
        on("change", "#q", value="{ssd}"),
        *key("Enter", "Control"),
        on("click", "#row", button="secondary"),
        {"type": "customStep", "name": "x"},
        on("waitForElement", ".spinner", visible=False),
    )
    assert plan.start.steps == [
        {"click": "#cookie-ok", "optional": True, "frame": [1, 0]},
        {"fill": "#q", "value": "{text9}"},
        {"press": "ControlOrMeta+Enter"},
        {"wait_gone": ".spinner"},
    ]
    assert plan.start.vars == {"text9": "{ssd}"}
    assert [note.split(" is left")[0] for note in plan.start.notes] == [
        "Step 14 of the recording (click)",
        "Step 15 of the recording (customStep)",
    ]


def test_a_sign_in_at_another_host_with_a_code_becomes_the_login(tmp_path):
    plan = planned(
        tmp_path,
        on("click", "text/Sign in", **to("https://sso.example/form?state=1")),
        on("change", "#user", value="ann@example.org"),
        on("change", "aria/密码", value=PASSWORD),
        on("click", "#keep-me-logged-in"),
        on("click", "#go", **to("https://sso.example/code")),
        *(on("change", f"#d{n}", value=str(n)) for n in range(6)),
        on("click", "#verify", **to("https://shop.example/home?token=a1b2c3d4e5f6")),
        on("click", "aria/ann@example.org", "#account"),
    )
    assert (plan.url, plan.start.steps, plan.start.hosts) == (
        "https://shop.example/home",
        [{"click": "#account"}],
        ["sso.example"],
    )
    assert [step.get("value") or step.get("totp") for step in plan.start.login["steps"]] == [
        *(None, "${MY_SHOP_USER}", "${MY_SHOP_PASSWORD}", None, None, "${MY_SHOP_TOTP}", None)
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("const puppeteer = 1", "not JSON"),
        ("[]", "not a recording"),
        ('{"steps": []}', "does not start by opening"),
        ('{"steps": [{"type": "navigate", "url": "file:///x"}]}', "does not start by opening"),
        ('{"steps": [{"type": "click", "selectors": 3}]}', r"steps\[1\].selectors"),
    ],
)
def test_a_file_that_is_no_recording_is_refused(tmp_path, text, said):
    (tmp_path / "flow.json").write_text(text)
    with pytest.raises(UsageError, match=said):
        read_recording(tmp_path / "flow.json")


def test_a_recording_becomes_a_source_that_crawls_and_can_be_repaired(workspace, site, tmp_path):
    row = ["hit"]

    def sign_in(hit):
        if hit.method == "GET":
            return "<form method=post><label>Name <input name=n></label><input id=f2 name=w type=password></form>" + (
                "<button onclick='document.forms[0].submit()'>Enter</button>"
            )
        assert parse_qs(hit.body.decode()) == {"n": ["annabel"], "w": [PASSWORD]}
        return Answer(status=302, headers={"Location": "/home", "Set-Cookie": "session=0a1b2c3d4e5f6789"})

    def members(page):
        return lambda hit: page(hit) if "session=" in hit.headers.get("Cookie", "") else redirect("/signin")

    def found(hit):
        titles = (f"A review of the {hit.query['kind']} disk number {n}" for n in range(8))
        return "".join(f"<div class={row[0]}><h2><a href=/d/{n}>{t}</a></h2></div>" for n, t in enumerate(titles))

    site["/signin"], site["/found"] = sign_in, members(found)
    site["/home"] = members(
        lambda hit: (
            """<style>nav:not(:hover) button { display: none }</style><form action=/found target=out>
        <select name=kind aria-label=Kind><option>any<option value=ssd>Solid</select>
        <nav>Actions <button class=find>Find</button></nav></form><iframe name=out></iframe>"""
        )
    )
    file = saved(
        tmp_path,
        site.url("/signin"),
        on("change", "aria/Name", "#mui-31", value="annabel"),
        on("change", "#f2", "text/it's {a}", value=PASSWORD),  # Only the page tells that this is a password.
        on("click", 'aria/Enter[role="button"]', **to(site.url("/home"))),
        on("change", "aria/Kind", value="ssd"),
        on("click", "aria/Find", "button.find"),  # The Recorder misses the hover.
    )
    added = bc(workspace, "add", "--recording", file, "--name", "shop", "--yes")
    assert added.returncode == 0, added.stderr
    path = workspace.sources / "shop.toml"
    text = path.read_text("utf-8")
    assert "[login]" in text and "${SHOP_PASSWORD}" in text and "ecret#" not in text + added.stdout + added.stderr
    assert Workspace(workspace.home).env["SHOP_PASSWORD"] == PASSWORD
    path.write_text("delay = 0\ntimeout = 8\n" + text, "utf-8")
    row[0] = "entry"
    repaired = bc(workspace, "repair", "shop", "--yes")
    assert "entry" in path.read_text("utf-8"), repaired.stdout + repaired.stderr
    [result] = json_lines(bc(workspace, "crawl", "shop", "--json"))
    assert (result["outcome"], result["found"]) == ("ok", 8), result
    assert [hit.method for hit in site.hits_on("/signin")].count("POST") == 1


async def test_a_recording_that_ends_at_a_table_becomes_a_data_source(site, crawler, tmp_path):
    def stock(hit):
        at = int(hit.query.get("p", 1))
        row = '<tr><td>Disk</td><th><a href="/d/{0}?from={1}">D{0}</a></th><td>${0}.50</td></tr>'
        rows = "".join(row.format(10 * at + n, at) for n in range(5))
        onward = '<a rel="next" href="?p=2">Next</a>' * (at == 1)
        return f"<table><tr><th>Kind</th><th>Model</th><th>Price</th></tr>{rows}</table>{onward}"

    site["/"], site["/stock"] = '<a id="go" href="/stock">Stock</a>', stock
    file = saved(tmp_path, site.url(), on("click", "#go", **to(site.url("/stock"))))
    draft = await draft_from_recording(
        crawler.workspace, file, "stock", proxy=None, like="", link=None, observer=Observer()
    )
    result = await crawler(draft.text)
    assert (result.outcome, result.found, 'kind = "data"' in draft.text) == ("ok", 10, True)
    assert next(exported_records("news"))["url"] == site.url("/d/10")
