"""`bc add` with a company's careers page."""

import tomllib

import pytest

from browser_crawler.config.workspace import Workspace
from browser_crawler.crawling.observer import Observer
from browser_crawler.errors import CrawlerError
from browser_crawler.sources.catalog import ON_BY_DEFAULT, enabled_names, load_source
from browser_crawler.sources.companies import company_of
from browser_crawler.suggest.careers import CareersPage, find_careers
from browser_crawler.suggest.following import follow, is_followed
from tests.command import bc, json_lines
from tests.jobs.careers import BOARDS, WORKDAY, Systems
from tests.jobs.test_boards import posting

POSTS = "".join(
    f'<li class="post"><a href="/post/{n}">What we learned in week {n} of the year</a></li>' for n in range(9)
)
BLOG = f'<title>Blog</title><body><ul>{POSTS}</ul><footer><a href="https://jobs.lever.co/acme">Jobs</a></footer>'
PAGES = {
    "/a": ('<iframe src="https://boards.greenhouse.io/embed/job_board?for=acme"></iframe>', ("greenhouse", "acme")),
    "/jobs/b": ("<script>window.leverJobsOptions = {accountName: 'acme'}</script>", ("lever", "acme")),
    "/jobs/c": (r'<script>__ashbyBaseJobBoardUrl = "https:\/\/jobs.ashbyhq.com\/acme"</script>', ("ashby", "acme")),
    "/jobs/d": ("<script>whr(document).ready(() => whr_embed(42, {}))</script>", ("workable", "42")),
    "/e": (f'<a href="{WORKDAY}/Careers/job/Leeds/A_1">Apply</a>', ("workday", f"{WORKDAY}/Careers")),
    "/cook": (posting("Cook"), ("jobposting", "/cook")),
    "/careers": ('<a href="/job/1">Cook</a>', ("jobposting", "/careers")),
    "/jobs": ("<body><script>document.body.append('jobs.lever' + '.co/acme')</script>", ("lever", "acme")),
    "/blog": (BLOG, None),
    "/drawn": (f"<body><script>document.body.innerHTML = `{BLOG}`</script>", None),
}


async def test_recognising(workspace, database, site):
    systems = Systems(site, workspace)
    systems.settings()
    for board in BOARDS:
        systems.show(board, [1], "42" if board == "workable" else "acme")
    site["/job/1"], site["/robots.txt"] = posting("Cook"), f"Sitemap: {WORKDAY}/Careers/siteMap.xml"

    async def recognised(url):
        page = await find_careers(Workspace(workspace.home), url, None, None, Observer())
        assert not (page and page.note)
        return page and (page.board.name, page.entry.removeprefix(site.origin))

    for path, (page, expected) in PAGES.items():
        site[path] = page
        assert await recognised(site.url(path)) == expected, path
    assert await recognised(WORKDAY) == ("workday", f"{WORKDAY}/Careers")
    with pytest.raises(CrawlerError, match="Ashby has no company 'acem'"):
        await recognised("jobs.ashbyhq.com/acem")


@pytest.mark.parametrize(
    "before",
    [
        None,
        "# Mine\n",
        'sources = ["github"] # Mine\n[source.v2ex]\ntab = "go"\n[jobs]\nwindow = "1d"\n[source.reddit]\nlimit = 3',
        '[source.Lever]\r\ncompanies = [\r\n  "old", # Mine\r\n]\r\n',
        '\ufeffsource.lever.companies = "old" # Mine\n',
        "source.v2ex.limit = 3 # Mine\n[jobs]\n",
        "source = { v2ex = { limit = 3 } } # Mine\n",
    ],
)
def test_the_settings_keep_their_comments(workspace, before):
    if before:
        workspace.settings_file.write_bytes(before.encode())

    def page():
        board = load_source(Workspace(workspace.home), "lever")
        return CareersPage(board, "acme", company_of(board, "acme"))

    for _ in range(2):
        follow(Workspace(workspace.home), page(), None)
    assert is_followed(Workspace(workspace.home), page())
    assert page().board.companies == (("old", "acme") if before and "old" in before else ("acme",))
    text = workspace.settings_file.read_text("utf-8-sig")
    assert not before or "# Mine" in text
    assert tomllib.loads(text).keys() == {"source", *tomllib.loads((before or "").lstrip("\ufeff"))}


def test_a_page_of_postings_enables_its_board_beside_the_others(workspace):
    workspace.settings_file.write_text("# Mine\n[jobs]\n")
    follow(Workspace(workspace.home), CareersPage(load_source(workspace, "jobposting"), "https://a.example/"), None)
    after = Workspace(workspace.home)
    assert enabled_names(after) == [*ON_BY_DEFAULT, "jobposting"]
    assert load_source(after, "jobposting").addresses == ("https://a.example/",)


def test_the_first_day(workspace, site):
    systems = Systems(site, workspace)
    systems.settings()
    systems.show("greenhouse", [1, 2])
    assert "Engineer 1" in bc(workspace, "add", "job-boards.greenhouse.io/acme", "--yes").stdout
    assert bc(workspace, "jobs", "crawl").returncode == 0
    assert [job["title"] for job in json_lines(bc(workspace, "jobs", "list", "--json"))] == ["Engineer 2", "Engineer 1"]
