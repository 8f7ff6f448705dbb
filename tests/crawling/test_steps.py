"""Steps in a real Chromium. Their mistakes in a file are in tests/sources/test_steps.py."""

import io
import json
from pathlib import Path

import pytest
from PIL import Image

from browser_crawler.crawling.steps import runner, windows
from tests.crawling import JSON_FIELDS, entries, listing, report_of, route, rows, stored
from tests.website import Answer

SECRET = "hunter2 & <co>"
FORM = """<!doctype html><form action=/found><input name=q><button disabled id=go>Go</button>
<select name=kind hidden><option value=a>All<option value=d>Disks</select>
<input type=checkbox name=new style="display:none"><input type=checkbox name=old checked>
<div id=menu>Menu <label><input type=radio name=sort value=price>Price</label></div>
<input name=a maxlength=1 oninput="form.b.focus()"><input name=b maxlength=1><input name=by type=hidden></form>
<style>#menu:not(:hover) label { display: none }</style>
<script>document.forms[0].q.onkeyup = () => go.disabled = false;
setTimeout(() => document.body.insertAdjacentHTML("beforeend",
  "<div style='position:fixed;inset:0'><button id=ok onclick='this.parentNode.remove()'>OK</button></div>"), 500)
</script>"""


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(runner, "_SECOND_BEST", 0.2)
    monkeypatch.setattr(windows, "_MOMENT", 0.05)
    monkeypatch.setattr(windows, "_LAST_MOMENT", 0.1)


@pytest.fixture
def other(make_site, workspace):
    """Another site, which the browser may reach though no source names it."""
    made = make_site(host="127.0.0.2")
    workspace.settings_file.write_text(f'mirrors = {{ "https://other.example" = "{made.origin}" }}\n')
    return made


def ids():
    return sorted(int(item.url.rpartition("/")[2]) for item in stored())


async def test_a_form_is_filled_once_and_its_results_are_paged(crawler, site):
    site["/"], site["/2"] = FORM, listing([3])
    site["/found"] = listing([1, 2], "<a id=next href=/2>Next</a>")
    site["/story/1"] = site["/story/2"] = site["/story/3"] = (
        "<input><button onclick=\"this.outerHTML = `<p>About ${document.querySelector('input').value}</p>`\">x</button>"
    )
    steps = """next = "#next"
    steps = [
      { click = "#ok", optional = true },
      { click = "#survey", optional = true, timeout = 0.2 },
      { select = "[name=kind]", value = "Disks" },
      { check = "[name=new]" }, { uncheck = "[name=old]" },
      { hover = "#menu" }, { click = ["#gone", "text=Price"] },
      { type = "[name=a]", value = 42 },
      { script = "v => document.forms[0].by.value = `${v}!`", value = "{query}" },
      { scroll = "bottom" }, { pause = 0.01 },
      { type = "[name=q]", value = "{query}" }, { wait_gone = "#go:disabled" },
      { press = "enter" },
    ]
    [routes.detail]
    fields = { summary = "p" }
    steps = [{ fill = "input", value = "{title}" }, { click = "button" }]"""
    result = await crawler("concurrency = 3\nvars = { query = 'ssd' }\n" + route(site.url(), steps))
    assert (result.outcome, ids()) == ("ok", [1, 2, 3]), result.message
    assert [hit.query for hit in site.hits_on("/found")] == [
        {"q": "ssd", "kind": "d", "new": "on", "sort": "price", "a": "4", "b": "2", "by": "ssd!"}
    ]
    assert {item.summary for item in stored()} == {f"About Story {n}" for n in (1, 2, 3)}


async def test_steps_and_reading_follow_pop_ups_into_frames_and_shadow_roots(crawler, site, other):
    site["/"] = "<b id=ask onclick=\"window.open('/ask')\">Ask</b><a target=_blank href=/window hidden>Open</a>"
    site["/ask"] = '<button onclick="opener.document.links[0].hidden = false; window.close()">Agree</button>'
    site["/window"] = "<button onclick=\"window.open('/inner')\">On</button>"
    site["/inner"] = f"<iframe src='{site.url('/shop/list')}'></iframe><iframe src='{other.url()}'></iframe>"
    site["/shop/list"] = f"""<x-list></x-list><script>
        const root = document.querySelector("x-list").attachShadow({{mode: "open"}});
        root.innerHTML = "<button id=show>Show</button><button id=more>More</button><ul></ul>";
        const ul = root.querySelector("ul");
        root.getElementById("show").onclick = () => setTimeout(() => ul.innerHTML = `{rows([1, 2])}`, 300);
        root.getElementById("more").onclick = () => ul.innerHTML = `{rows([3])}`;</script>"""
    steps = """click = "#more"\npages = 2
    steps = [{click = "#ask"}, {click = "text=Agree"}, {click = "a"}, {click = "text=On"}, {click = "#show"}]"""
    result = await crawler(route(site.url(), steps))
    assert (result.outcome, ids()) == ("ok", [1, 2, 3]), result.message


async def test_rows_are_read_from_a_frame_with_no_steps_but_not_from_an_advertisement(crawler, site, other):
    other["/"], site["/list"] = listing([7, 8]), listing([1])
    site["/"] = f"<iframe id=ad src='{other.url()}'></iframe><iframe src=/list></iframe>"
    assert (await crawler(route(site.url()))).outcome == "ok" and ids() == [1]
    assert (await crawler(route(site.url(), "frame = '#ad'"))).outcome == "ok" and ids() == [1, 7, 8]


async def test_fields_are_read_from_a_rows_shadow_root(crawler, site):
    site["/"] = """<x-row class=item data-id=5><template shadowrootmode=open><style>a{}</style>
        <a class=title href=/story/5><slot></slot></a></template>Slotted</x-row>"""
    assert (await crawler(route(site.url()))).outcome == "ok"
    assert [item.title for item in stored()] == ["Slotted"]


async def test_only_the_calls_of_the_last_search_are_read(crawler, site):
    site["/"] = "<input oninput='fetch(`/api?q=${value}`)'><script>fetch('/api?q=')</script>"
    site["/api"] = lambda hit: entries([len(hit.query.get("q", ""))])
    steps = 'xhr = "/api"\nsteps = [{ type = "input", value = "abc" }]'
    assert (await crawler(route(site.url(), steps, fields=JSON_FIELDS))).outcome == "ok"
    assert ids() == [3]


async def test_a_failed_step_is_named_and_its_evidence_has_no_secret(crawler, site, workspace):
    (workspace.home / ".env").write_text(f'WORD="{SECRET}"\nPIN=917\n')
    site["/"] = listing(extra="""<input id=a oninput="setAttribute('value', value); echo.textContent = value">
        <input id=b oninput="setAttribute('value', value)">
        <p id=echo style="font-size:60px;color:red;margin:0"></p>""")  # fmt: skip
    steps = """steps = [{ fill = "#a", value = "${WORD}" }, { type = "#b", value = "${PIN}" },
        { click = "#missing", timeout = 0.2 }]"""
    result = await crawler(route(site.url(), steps))
    assert result.outcome == "broken" and "step 3 (click `#missing`)" in result.message and not stored()
    assert report_of(result)["step"] == 3
    page = (Path(result.evidence) / "page.html").read_text("utf-8")
    assert "hunter2" not in page and 'value="917"' not in page and ">***</p>" in page
    picture = Image.open(io.BytesIO((Path(result.evidence) / "screenshot.png").read_bytes())).convert("RGB")
    red = [at % picture.width for at, pixel in enumerate(picture.get_flattened_data()) if pixel == (255, 0, 0)]
    assert red and max(red) < 130  # Three stars, and not the secret.


async def test_a_secret_goes_to_no_host_that_the_file_does_not_name(crawler, site, other, workspace):
    (workspace.home / ".env").write_text("PASSWORD=hunter22\n")
    other["/"] = "<input id=p oninput='fetch(`/got?${value}`)'><script>onmessage = () => p.focus()</script>"
    site["/"] = f"<input id=own oninput='frames[0].focus()'><iframe src='{other.url()}'></iframe>"
    for step in ('fill = "#p"', 'type = "#own"'):
        result = await crawler(route(site.url(), f'steps = [{{ {step}, value = "${{PASSWORD}}", optional = true }}]'))
        assert result.outcome == "broken" and f"not given to 127.0.0.2:{other.port}" in result.message
    assert not other.hits_on("/got")
    named = f'hosts = ["127.0.0.2:{other.port}"]\n'
    await crawler(named + route(site.url(), 'allow_empty = true\nsteps = [{ fill = "#p", value = "${PASSWORD}" }]'))
    assert other.hits_on("/got")


@pytest.mark.parametrize(("method", "tries"), [("post", 1), ("get", 3)])
async def test_a_submitted_form_is_not_sent_again(crawler, site, method, tries):
    site["/"], site["/do"] = f"<form method={method} action=/do><button>Go</button></form>", Answer("Oops", 500)
    result = await crawler(route(site.url(), 'steps = [{ click = "button" }]'))
    assert (result.outcome, len(site.hits_on("/do"))) == ("unreachable", tries)


async def test_the_page_may_explain_a_failed_step(crawler, site):
    site["/wall"], site["/none"] = "<form><input type=password></form>", "<p class=none>No results"
    steps = 'signs.empty = ".none"\nsteps = [{ wait_for = ".item", timeout = 0.2 }]'
    assert (await crawler(route(site.url("/wall"), steps))).outcome == "login"
    assert (await crawler(route(site.url("/none"), steps))).outcome == "ok"
    site["/"] = lambda hit: listing([1] if hit.query["p"] == "1" else [])
    assert (await crawler(route(site.url("/?p={page}"), f"pages = 3\n{steps}"))).outcome == "ok"


async def test_a_python_function_does_the_rest(crawler, site, workspace):
    site["/"] = f"<button onclick='document.body.innerHTML = `{rows([4])}`'>Go</button>"
    workspace.sources.mkdir()
    script = workspace.sources / "news.py"
    script.write_text("async def steps(page):\n    await page.get_by_role('button').click()\n")
    assert (await crawler(route(site.url()))).outcome == "ok" and ids() == [4]
    script.write_text("async def steps(page):\n    await page.click('#none', timeout=50)\n")
    result = await crawler(route(site.url()))
    assert result.outcome == "broken" and "news.py, line 2" in result.message and result.evidence


async def test_a_search_is_not_typed_into_a_login_form(crawler, site, workspace):
    site["/"] = "<form method=post><input><input type=password><button>Go</button></form>"
    cookie = {"name": "session", "value": "expired1", "domain": "127.0.0.1", "path": "/"}
    workspace.login_file("news").parent.mkdir(exist_ok=True)
    workspace.login_file("news").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    result = await crawler(route(site.url(), 'steps = [{ fill = "input", value = "ssd" }, { press = "Enter" }]'))
    assert result.outcome == "login" and {hit.method for hit in site.hits} == {"GET"}


async def test_a_typed_secret_is_not_stored(crawler, site, workspace):
    (workspace.home / ".env").write_text("WORD=swordfish9\n")
    site["/"] = listing([1], """<input oninput="document.links[0].search = `k=${value}`">""")
    await crawler(route(site.url(), 'steps = [{ fill = "input", value = "${WORD}" }]'))
    assert [item.url for item in stored()] == [site.url("/story/1")]
