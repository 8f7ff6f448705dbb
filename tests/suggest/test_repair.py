import json
import random
import tomllib

import pytest

from browser_crawler.model.replies import Reply
from browser_crawler.sources.catalog import BUILTIN, load_source, parse_source
from browser_crawler.sources.document import Document
from browser_crawler.sources.extract import extract
from browser_crawler.sources.format import Route
from browser_crawler.sources.records import identity
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.selector_repair import repair_selectors
from browser_crawler.suggest.repairing import plan_repair, save_repair
from browser_crawler.suggest.writing import repaired_text
from tests.command import bc, json_lines
from tests.suggest import pages
from tests.suggest.conftest import crawls
from tests.suggest.pages import LAYOUTS, stories
from tests.suggest.test_html import SITE, UTC, assert_reads, document, read, route_for, source_of
from tests.website import Answer

SOURCE = """# My own notes.
title = "Gazette"

[[routes]]
url = "%s"
via = "request"
items   = "li.story"   # One story.

[routes.fields]
id = { select = "a.u-url@href", regex = '/posts/(\\d+)' }  # The number.
title = 'a.u-url'
url = "a.u-url@href"
# Votes, not views.
score = "a.upvoter"
tag = "a.tag"
"""
ENGLISH = [name for name, (_, _, chinese) in LAYOUTS.items() if not chinese]


def stored(route, html):
    return KnownItems({**record, "id": identity(record)} for record in read(route, html).records)


def repaired(route, before, after):
    return repair_selectors(document(after), route, source_of(route), stored(route, before))


def lobsters_route():
    return Route.model_validate(tomllib.loads(SOURCE % SITE)["routes"][0])


@pytest.mark.parametrize("new", ENGLISH[::3])
def test_any_redesign(new):
    old = random.Random(new).choice(ENGLISH)
    before, items = LAYOUTS[old][0](stories()), stories(12, random.Random(old + new).choice([4, 12]))
    result = repaired(route_for(before), before, LAYOUTS[new][0](items))
    assert_reads(result.records, items, {*LAYOUTS[old][1]} & {*LAYOUTS[new][1]} - {"author"})
    assert not result.renewed


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ('class="story"', 'class="entry"', {"items"}),
        ("u-url", "headline", {"id", "title", "url"}),
        ("upvoter", "tally", {"score"}),
        ('class="tag"', 'class="chip"', {"tag"}),
        ("byline", "credits", set()),
    ],
)
def test_only_what_broke_is_changed(old, new, changed):
    route, before = lobsters_route(), pages.lobsters(stories())
    after = pages.lobsters(stories(12, 3))
    result = repaired(route, before, after.replace(old, new))
    assert {*result.fields, *["items"] * bool(result.items)} == changed
    assert result.records == read(route, after).records


def test_a_list_that_collapsed_to_its_pinned_rows():
    after = pages.lobsters(stories()).replace('class="story"', 'class="entry"').replace('"entry"', '"story"', 2)
    assert len(repaired(lobsters_route(), pages.lobsters(stories()), after).records) == 12


def test_links_that_moved_keep_their_ids():
    before = pages.rank_prefixes(stories()).replace("/posts/", "/old/")
    for story in stories():
        before = before.replace(f"/{story.slug}", "")
    route = route_for(before)
    result = repaired(route, before, pages.wordpress(stories(12, 2)))
    assert [identity(record) for record in result.records] == [f"{SITE}/old/{story.id}" for story in stories(12, 2)]


@pytest.mark.parametrize("start", [3, 12], ids=["some known", "none known"])
def test_json_that_was_reshaped(start):
    fields = {"id": "id", "title": "title", "url": {"template": SITE + "/p/{id}"}, "score": "likeCount"}
    route = Route(url=SITE, format="json", items="posts", fields=fields)
    rows = [{"post": {"postId": s.id, "headline": s.title}, "stats": {"votes": s.score}} for s in stories(12, start)]
    result = repaired(route, json.dumps({"posts": pages.objects(stories())}), json.dumps({"data": {"list": rows}}))
    assert result.records == read(route, json.dumps({"posts": pages.objects(stories(12, start))})).records
    assert "url" not in result.fields


@pytest.mark.parametrize("backwards", [False, True])
def test_the_real_redesign_of_github_trending(shared, backwards):
    files = ["trending_2021-04_old_layout.html", "trending_2026-05-07.html"][:: -1 if backwards else 1]
    old, new = (
        Document(Reply("https://github.com/trending", (shared / "captures/github" / f).read_bytes())) for f in files
    )
    text = (BUILTIN / "github.toml").read_text().replace("h2 a", "h2 a" if backwards else "h1 a")
    source = parse_source(text, BUILTIN / "github.toml")
    known = KnownItems(extract(old, source.routes[1], source, UTC).records)
    result = repair_selectors(new, source.routes[1], source, known)
    assert (result.items, set(result.fields)) == (None, {"id", "title", "url", "author"})
    assert result.records[0]["id"] == result.records[0]["title"] == ("vlang/v" if backwards else "warpdotdev/warp")
    assert repaired_text(text, {2: result}).count("#") == text.count("#")


async def test_from_evidence_to_a_working_source(home, site):
    path = home.sources / "gazette.toml"
    home.sources.mkdir()
    path.write_bytes((SOURCE % site.url()).replace("\n", "\r\n").encode())
    site["/"] = pages.lobsters(stories())
    assert await crawls(home) == [(12, 12)]
    site["/"] = pages.css_modules(stories(12, 2))
    assert await crawls(home) == [(0, 0)]

    asked = len(site.hits)
    repair = await plan_repair(home, load_source(home, "gazette"))
    assert len(site.hits) == asked
    save_repair(repair)
    lines = path.read_bytes().decode().split("\r\n")
    assert [line.partition("#")[2] for line in lines] == [line.partition("#")[2] for line in SOURCE.split("\n")]
    assert lines[6].startswith("items   = ")
    assert await crawls(home) == [(12, 2)]

    [sound] = (await plan_repair(home, load_source(home, "gazette"))).findings
    assert (sound.origin, sound.trouble, sound.repair.changes) == ("the site", None, False)
    site["/"] = Answer(pages.WALL, 403)
    walled = await plan_repair(home, load_source(home, "gazette"), fresh=True)
    assert (walled.findings[0].trouble[:7], walled.diff) == ("blocked", [])


def test_the_command_overrides_a_built_in_source_only_when_told_to(workspace, tmp_path):
    saved = tmp_path / "saved.html"
    saved.write_text(pages.wordpress(stories()).replace("/posts/", "/t/"))
    done = bc(workspace, "repair", "v2ex", "--file", saved)
    assert (done.returncode, workspace.sources.exists()) == (1, False)
    assert '+items = "article' in done.stdout
    assert bc(workspace, "repair", "v2ex", "--file", saved, "--yes").returncode == 0
    assert [item["id"] for item in json_lines(bc(workspace, "extract", "v2ex", saved))] == [
        str(s.id) for s in stories()
    ]
