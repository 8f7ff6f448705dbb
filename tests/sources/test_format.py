import codecs
import random
from datetime import timedelta
from pathlib import Path

import pytest

from browser_crawler.clock import format_duration, parse_duration
from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.sources.catalog import ON_BY_DEFAULT, enabled_names, load_source, load_sources, parse_source
from browser_crawler.sources.placeholders import fill_text
from browser_crawler.sources.requests import build_request, written_endpoints
from browser_crawler.sources.selectors import split_attribute
from tests.crawling import route, write_source

GOOD = route("https://example.com/")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('titel = "x"\n' + GOOD, "titel: unknown key. Did you mean 'title'?"),
        (GOOD + 'Format = "json"', "routes[1].Format: unknown key. Did you mean 'format'?"),
        ("every = 15\n" + GOOD, "every: '15' is not a length of time; write it with a unit, such as \"30s\""),
        ("limit = 0\n" + GOOD, "limit: should be greater than or equal to 1"),
        ('title = "x"', "routes: missing"),
        (GOOD.replace("title =", "titel ="), "routes[1].fields.title: missing. Is 'titel' meant to be it?"),
        (GOOD.replace('".item"', '"li["'), "routes[1]: items: `li[` is not a CSS selector"),
        (GOOD.replace("a.title@href", "a::attr(href)"), "For an attribute write `a@href`"),
        (GOOD + 'format = "json"', "is not a JMESPath"),
        (GOOD.replace('"page"', '"tab"'), "routes[1].via: should be 'page' or 'request'"),
        (GOOD.replace('".score"', "{ regex = '(' }"), "not a regular expression"),
        (GOOD + "pages = 3", "Put {page} in the url"),
        (route("https://example.com/{pgae}"), "{pgae} is not set. Did you mean 'page'?"),
        (GOOD + "url = 1", "not valid TOML"),
        *[(route(url), "must start with http://") for url in ("file:/etc/passwd", "FILE:///x", "view-source:http://a")],
    ],
)
def test_a_bad_file_is_refused_with_file_key_and_suggestion(text, told):
    with pytest.raises(UsageError) as error:
        parse_source(text, Path("mine.toml"))
    assert str(error.value).startswith("mine.toml: ")
    assert told in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(workspace, encoding):
    text = 'title = "新闻"\nevery = "1 Hour"\n' + GOOD.replace('"page"', '"Page"')
    clean = write_source(workspace, text)
    clean.path.write_bytes(codecs.encode(("delay = 0\n" + text).replace("\n", "\r\n"), encoding))
    assert load_source(workspace, "NEWS") == clean


def test_which_sources_are_enabled(workspace):
    write_source(workspace, GOOD)
    assert write_source(workspace, GOOD, "github").routes[0].url == "https://example.com/"
    assert enabled_names(workspace) == [*ON_BY_DEFAULT, "news"]
    workspace.settings_file.write_text('sources = ["News", "gihtub"]')
    with pytest.raises(UsageError, match=r"bc\.toml: sources: no source 'gihtub'\. Did you mean 'github'\?"):
        load_sources(Workspace(workspace.home))


def test_bc_toml_lays_keys_and_variables_over_a_source(workspace):
    workspace.settings_file.write_text('[source.v2ex]\ntab = "技术 & more"\nlimit = 5')
    source = load_source(workspace, "v2ex")
    assert source.limit == 5
    assert build_request(source.routes[0], source.vars, {}).url.endswith("?tab=%E6%8A%80%E6%9C%AF%20%26%20more")
    workspace.settings_file.write_text("[source.v2ex]\nlimt = 5")
    with pytest.raises(UsageError, match=r"bc\.toml: \[source\.v2ex\]: limt: unknown key\. Did you mean 'limit'"):
        load_source(Workspace(workspace.home), "v2ex")


def test_a_source_may_reach_the_hosts_written_in_its_file():
    text = 'hosts = "cdn.lan:81"\nvars.base = "http://10.0.0.5:8080"\n' + route("{base}/x") + route("https://${HOST}/")
    source = parse_source(text, Path("mine.toml"))
    assert written_endpoints(source, {"HOST": "wiki.lan"}) == {("cdn.lan", 81), ("10.0.0.5", 8080), ("wiki.lan", 443)}


@pytest.mark.parametrize(
    ("selector", "parts"),
    [
        ("a.title@href", ("a.title", "href")),
        ("@data-id", ("", "data-id")),
        ('a[href^="mailto:a@b"]', ('a[href^="mailto:a@b"]', None)),
        (r".\@container", (r".\@container", None)),
        ("> p @Title", (":scope > p", "title")),
    ],
)
def test_attributes_in_selectors(selector, parts):
    assert split_attribute(selector) == parts


def test_any_value_survives_a_query_and_is_never_read_as_a_placeholder():
    from urllib.parse import parse_qs, urlsplit

    chance = random.Random(1)
    for _ in range(500):
        value = "".join(chance.choices(["{q}", "${KEY}", "&", "=", "#", "%41", "+", " ", "中", "/", "?", "\n"], k=6))
        url = fill_text("https://example.com/s?q={q}&end=1", {"q": value}, {"KEY": "secret"}, url=True)
        assert parse_qs(urlsplit(url).query) == {"q": [value], "end": ["1"]}
        assert fill_text("{q}", {"q": value}, {"KEY": "secret"}) == value


def test_durations_round_trip_and_junk_is_refused_cleanly():
    chance = random.Random(2)
    for _ in range(500):
        length = timedelta(hours=chance.randrange(24), minutes=chance.randrange(1, 60))
        assert parse_duration(format_duration(length)) == length
    for junk in ("", "m", "1x", "-5m", "0s", "1e9d", "99999999d", "5 months"):
        with pytest.raises(ValueError, match=r"length of time|more than zero"):
            parse_duration(junk)


def test_a_mutated_file_is_read_or_refused_and_never_crashes():
    chance = random.Random(3)
    lines = (Path(__file__).parents[2] / "browser_crawler/sources/builtin/reddit.toml").read_text("utf-8").splitlines()
    outcomes = set()
    for _ in range(300):
        mutated, at = list(lines), chance.randrange(len(lines))
        value = chance.choice(["1", "-1", '""', "[]", "[[]]", "{}", "true", "nan", '"{"', "2020-01-01", "{ a = 1 }"])
        mutated[at] = f"{lines[at].partition('=')[0]}= {value}"
        try:
            outcomes.add(parse_source("\n".join(mutated), Path("mine.toml")).name)
        except UsageError:
            outcomes.add("refused")
    assert outcomes == {"mine", "refused"}
