"""The sites, chat service and back end that the recorded workspaces use, and `bc` with its clock stopped."""

import os
import subprocess
import sys
from urllib.parse import parse_qsl

from tests.website import Answer

COOKIE = "member-7f3a9c1d"
FORUM = {
    1: "Rust 2.0 compiler released",
    2: "开源大模型发布：支持百万上下文",
    3: 'Why "O\'Reilly" & <b> break a SQL parser; a back\\slash 🐘',
    4: "OpenSSL fixes a critical vulnerability",
    5: "PostgreSQL 19 database performance",
    6: "Linux kernel scheduler rewritten",
}
JOBS = {1: "Delivered", 2: "Refused", 3: "Abandoned", 4: "Closed", 5: "Pending"}
# The name is bound before any other module imports it.
_STOPPED_CLOCK = """
import datetime, sys, browser_crawler.clock as clock
moment = datetime.datetime.fromisoformat(sys.argv.pop(1)).astimezone(datetime.UTC)
clock.utc_now = lambda: moment
from browser_crawler.cli import main
main()
"""


def bc_at(moment, home, *arguments, python=sys.executable, status=0):
    """Runs a command as if it were `moment` in Shanghai, and returns what it printed."""
    command = [python, "-c", _STOPPED_CLOCK, f"{moment}+08:00", "--home", home, *arguments]
    env = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, encoding="utf-8", timeout=200)
    assert done.returncode == status and "Traceback" not in done.stderr, (arguments, done.stdout, done.stderr)
    return done.stdout


class Sites:
    """They show more on each `day`. `failing` names the chats, and the jobs, that cannot be delivered."""

    def __init__(self, site, day, failing=()):
        self.site, self.day, self.failing = site, day, failing
        self.pushes, self.records = [], []
        site["/forum"], site["/club"], site["/search"] = self.forum, self.club, self.search
        for number in JOBS:
            site[f"/job/{number}"] = self.job_page
        for chat in ("team", "phone"):
            site[f"/open-apis/bot/v2/hook/{chat}"] = self.chat
        for call in ("company", "job", "jobToExpired"):
            site[f"/backend/{call}"] = self.backend
        site["/backend/comExist"] = site["/backend/jobExist"] = {"code": 200, "data": 0}

    def forum(self, hit):
        shown = list(FORUM)[: {1: 3, 2: 5, 3: 6}[self.day]]
        return [
            {"id": n, "title": FORUM[n], "url": f"https://news.example/{n}?utm_source=forum", "score": n * self.day}
            | {"author": "ada", "summary": f"Summary {n}", "published": "2026-03-02T20:00:00Z", "tag": "标签"}
            for n in shown
        ]

    def club(self, hit):
        if COOKIE not in hit.headers.get("Cookie", ""):
            return Answer("Log in", 401)
        # These rows have no id, so they are known by their links. The first is also on the forum.
        links = {
            "http://www.news.example/1/": FORUM[1],
            "https://club.example/文章?b=2&a=1#top": "会员专区：Python 性能优化",
        }
        rows = "".join(f'<li><a href="{url}">{title}</a></li>' for url, title in links.items())
        return Answer(f"<title>Club</title><ul>{rows}</ul>", headers={"ETag": '"1"'})

    def search(self, hit):
        return [
            {"id": n, "title": f"{JOBS[n]} Python 工程师", "url": f"/job/{n}", "company": f"示例科技{n % 2}"}
            | {"city": "北京-海淀区", "salary": "15-30k·14薪"}
            for n in ((1, 2, 3, 4) if self.day == 1 else (1, 2, 3, 5))
        ]

    def job_page(self, hit):
        if hit.path == "/job/4" and self.day > 1:
            return Answer("Gone", 410)
        return f"<title>Job</title><h1>Job</h1><p>职位描述 {hit.path}</p>"

    def chat(self, hit):
        chat = hit.path.rpartition("/")[2]
        if chat in self.failing:
            return Answer("Down", 503)
        self.pushes.append((chat, hit.body.decode()))
        return {"code": 0}

    def backend(self, hit):
        form = dict(parse_qsl(hit.body.decode()))
        name = form.get("fileName") or form["jobid"]
        self.records.append(name)
        return {"code": 400 if name == "board_job_2" else 501 if name in self.failing else 200}
