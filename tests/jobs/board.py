"""A job board on loopback, and ways to look at what a crawl of it left."""

import json
import threading
from datetime import UTC

from browser_crawler.clock import utc_now
from browser_crawler.config.workspace import Workspace
from browser_crawler.model.job import job_of
from browser_crawler.sources.catalog import load_source
from browser_crawler.store import jobs
from browser_crawler.store.job_models import JobRecord
from browser_crawler.store.job_search import JobQuery, find_jobs
from examples.jobs_backend import Records, Server
from tests.crawling import write_source

SOURCE = """
kind = "jobs"
channel = 7
delay = 0
timeout = 3
%(top)s

[signs]
closed = ".closed"
blocked = "#slider"
empty = { json = "jobs == `[]`" }

[[routes]]
url = "%(origin)s/search?q={keyword}&city={city}&page={page}"
via = "request"
format = "json"
pages = 500
items = "jobs"

[routes.fields]
id = "id"
title = "title"
url = "url"
company = "company"
city = "city"
salary = "salary"
published = "published"
recruiter = "recruiter"

[detail]
via = "request"
fields = { title = "h1", description = ".text", company = ".company" }
"""


def job(number, **fields):
    usual = {"title": f"Engineer {number}", "company": f"Company {number % 3}", "city": "北京", "salary": "15-30k"}
    return {"id": number, "url": f"/job/{number}", **usual, **fields}


def job_page(fields):
    text = fields.get("text", f"About job {fields['id']}")
    return f"<title>Job</title><h1>{fields['title']}</h1><p class=text>{text}</p>"


class Board:
    """`board.show(jobs)` lists them for every keyword, or for the one given, and serves their pages."""

    def __init__(self, site, per_page=3):
        self.site, self.per_page, self.lists = site, per_page, {}
        site["/search"] = self.search

    def show(self, listed, keyword=None):
        self.lists[keyword] = listed = [job(each) if isinstance(each, int) else each for each in listed]
        for each in listed:
            self.site[each["url"]] = job_page(each)

    def search(self, hit):
        start = (int(hit.query["page"]) - 1) * self.per_page
        return {"jobs": self.lists.get(hit.query.get("q"), self.lists.get(None, []))[start : start + self.per_page]}

    def source(self, top='keywords = "python"'):
        return SOURCE % {"origin": self.site.origin, "top": top}

    def fetched(self):
        """The jobs whose pages were asked for, in order."""
        return [hit.path.rpartition("/")[2] for hit in self.site.hits if hit.path.startswith("/job/")]

    def searched(self):
        return [(hit.query.get("q"), int(hit.query["page"])) for hit in self.site.hits_on("/search")]

    def stock(self, workspace, listed, now=None):
        """Stores jobs as a crawl would have, and returns the board's source."""
        self.show(listed)
        write_source(workspace, self.source(), "board")
        source = load_source(Workspace(workspace.home), "board")
        for each in self.lists[None]:
            record = each | {"id": str(each["id"]), "url": self.site.url(each["url"])}
            jobs.save_job(job_of(source, record), 7, "python", now or utc_now(), whole=True, company_known=False)
        return source


def start_backend(**options):
    server = Server(Records(), **options)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server


def configure(workspace, backend_url=None, backend="", jobs=""):
    """Writes bc.toml, and returns the workspace as a new process would see it."""
    table = f'[jobs.backend]\nurl = "{backend_url}"\nretry_pause = 0\n{backend}' if backend_url else ""
    workspace.settings_file.write_text(f'timezone = "UTC"\n[jobs]\n{jobs}\n{table}\n', "utf-8")
    return Workspace(workspace.home)


def stored_jobs():
    return {each["id"]: each for each in find_jobs(JobQuery())}


def states(kind="job"):
    return {row.file_name.rpartition("_")[2]: row.state for row in JobRecord.select().where(JobRecord.kind == kind)}


def tree(workspace):
    root = workspace.data / "jobs"
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def disagreements(workspace):
    """Between the database and the archive of a workspace whose zone is UTC, worked out apart from the product."""
    wanted, logged = {}, set()
    for row in JobRecord.select().where(JobRecord.kind != "expiry"):
        how = {"pending": "", "delivered": "success"}.get(row.state, "failed")
        day = f"{row.source}/{how}/{row.settled.astimezone(UTC):%Y%m%d}" if how else row.source
        wanted[f"{day}/{row.kind}/{row.file_name}.json"] = row.content
        if row.kind == "job":
            wanted[f"{row.source}/company/{row.after or 'unknown'}/{how or 'job'}/{row.file_name}.json"] = row.content
        if how:
            logged.add((f"{day}/{row.kind}{'success' if how == 'success' else 'error'}.txt", row.file_name))
    files = {path: data for path, data in tree(workspace).items() if path.split("/")[1] not in ("progress", "clean")}
    logs = {path: data.decode() for path, data in files.items() if path.endswith(".txt")}
    lines = {(path, line.split("\t")[1]) for path, text in logs.items() for line in text.splitlines()}
    found = {path: json.loads(data) for path, data in files.items() if path not in logs}
    return [path for path in wanted.keys() | found.keys() if wanted.get(path) != found.get(path)] + [*(lines ^ logged)]
