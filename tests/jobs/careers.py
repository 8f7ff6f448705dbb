"""Imitates the five career systems on a loopback site. All the samples are made up."""

import json
from html import escape

from browser_crawler.config.workspace import Workspace
from browser_crawler.sources.catalog import load_source
from tests.website import Answer

BOARDS = ("greenhouse", "lever", "ashby", "workday", "workable")
WORKDAY = "https://acme.wd5.myworkdayjobs.com"
HOSTS = (
    *("https://boards-api.greenhouse.io", "https://api.lever.co", "https://api.eu.lever.co"),
    *("https://api.ashbyhq.com", "https://apply.workable.com", WORKDAY, "https://wd3.myworkdaysite.com"),
)
TEXT = "<p>Write List&lt;T&gt; &amp; more.</p><ul><li>Tea</li></ul>"


def greenhouse_job(n, **more):
    return {
        "id": n,
        "internal_job_id": n + 500,
        "title": f"Engineer {n}",
        "absolute_url": f"https://acme.example/jobs?gh_jid={n}",
        "company_name": "Acme",
        "location": {"name": "Leeds; Remote (UK or Ireland)"},
        "offices": [{"name": "Head office", "location": "York"}],
        "departments": [{"name": "Tools"}],
        "first_published": "2024-03-04T10:00:00Z",
        "content": escape(TEXT),
        "pay_input_ranges": [{"min_cents": 5000000, "max_cents": 6000000, "currency_type": "GBP", "title": "Annual"}],
    } | more


def lever_job(n, **more):
    return {
        "id": f"id-{n}",
        "text": f"Engineer {n}",
        "hostedUrl": f"https://jobs.lever.co/acme/id-{n}",
        "categories": {"location": "Leeds", "allLocations": ["Leeds", "Remote"], "department": "Tools"},
        "workplaceType": "remote",
        "createdAt": 1709546400000,
        "description": "<div>Write List&lt;T&gt;</div>",
        "lists": [{"text": "&", "content": "<li>more.</li>"}],
        "additional": "<div>Tea</div>",
        "salaryRange": {"min": 50000, "max": 60000, "currency": "GBP", "interval": "per-year-salary"},
    } | more


def ashby_job(n, **more):
    pay = {"interval": "1 YEAR", "currencyCode": "GBP", "minValue": 50000, "maxValue": 60000}
    parts = [pay | {"compensationType": "Bonus", "minValue": 5}, pay | {"compensationType": "Salary"}]
    return {
        "id": f"id-{n}",
        "title": f" Engineer {n} ",
        "jobUrl": f"https://jobs.ashbyhq.com/acme/id-{n}",
        "location": "Leeds",
        "secondaryLocations": [{"location": "Remote"}],
        "department": "Tools",
        "isListed": True,
        "isRemote": True,
        "workplaceType": None,
        "publishedAt": "2024-03-04T10:00:00.000+00:00",
        "descriptionHtml": TEXT,
        "compensation": {"summaryComponents": parts},
    } | more


def workable_job(n, city="Leeds", **more):
    return {
        "shortcode": f"AB{n}",
        "title": f"Engineer {n}",
        "url": f"https://apply.workable.com/j/AB{n}",
        "city": city,
        "state": "",
        "country": None,
        "locations": [{"city": city, "region": None, "country": "", "hidden": False}],
        "telecommuting": True,
        "department": "Tools",
        "published_on": "2024-03-04",
        "description": TEXT,
    } | more


def workday_job(n, **more):
    return {
        "title": f"Engineer {n}",
        "externalPath": f"/job/Leeds/Engineer-{n}_R_{n}",
        "locationsText": "2 Locations",
        "postedOn": "Posted 3 Days Ago",
        "bulletFields": [f"R_{n}"],
    } | more


class Systems:
    def __init__(self, site, workspace):
        self.site, self.workspace = site, workspace

    def settings(self, more="", **companies):
        """Writes bc.toml. Every host of every system is the loopback site."""
        tables = [f"[source.{name}]\ndelay = 0\ncompanies = {json.dumps(each)}" for name, each in companies.items()]
        mirrors = [f'"{host}" = "{self.site.origin}"' for host in HOSTS]
        lines = ['timezone = "UTC"', "[mirrors]", *mirrors, *tables, more]
        self.workspace.settings_file.write_text("\n".join(lines) + "\n", "utf-8")

    def board(self, name, **keys):
        return load_source(Workspace(self.workspace.home), name).model_copy(update=keys)

    def show(self, board, numbers, account="acme"):
        if board == "greenhouse":
            jobs = [greenhouse_job(n) for n in numbers]
            self.site[f"/v1/boards/{account}/jobs"] = {"jobs": jobs, "meta": {"total": len(jobs)}}
        elif board == "lever":
            self.site[f"/v0/postings/{account}"] = [lever_job(n) for n in numbers]
        elif board == "ashby":
            jobs = [*map(ashby_job, numbers), ashby_job(999, isListed=False)]
            self.site[f"/posting-api/job-board/{account}"] = {"jobs": jobs}
        elif board == "workable":
            jobs = [workable_job(n, city) for city in ("Leeds", "Remote") for n in numbers]
            self.site[f"/api/v1/widget/accounts/{account}"] = {"name": "Acme", "jobs": jobs}
        else:
            self.show_workday(numbers, account)

    def show_workday(self, numbers, account="acme", cap=None, faults=None):
        """Past `cap` it repeats page one. `faults` are the answers for some offsets."""
        base = f"/wday/cxs/{account}/Careers"

        def page(hit):
            asked = json.loads(hit.body)
            if asked["limit"] > 20:
                return Answer({"errorCode": "HTTP_400"}, 400)
            if asked["offset"] in (faults or {}):
                return faults[asked["offset"]]
            groups = asked["appliedFacets"].get("jobFamilyGroup", ["0", "1"])
            wanted = [n for n in numbers if str(n % 2) in groups and asked["searchText"] in f"Engineer {n}"]
            given = wanted[:cap]
            offset = asked["offset"] if asked["offset"] < len(given) else 0
            facets = [
                {"facetParameter": "timeType", "values": [{"id": "full", "count": len(wanted)}]},
                {"facetParameter": "jobFamilyGroup", "values": [{"id": "0"}, {"id": "1"}]},
            ]
            rows = [workday_job(n) for n in given[offset : offset + 20]]
            return {"total": 0 if asked["offset"] else len(given), "jobPostings": rows, "facets": facets}

        self.site[f"{base}/jobs"] = page
        for n in numbers:
            info = {"title": f"Engineer {n}", "location": "Leeds", "additionalLocations": ["Remote"]}
            self.site[base + workday_job(n)["externalPath"]] = {
                "jobPostingInfo": info | {"jobDescription": TEXT, "startDate": "2024-03-04"},
                "hiringOrganization": {"name": "0042 Acme Holdings Ltd"},
            }
