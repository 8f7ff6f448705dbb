import asyncio
import os
import threading
from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import SMTP, AuthResult
from bs4 import BeautifulSoup

from browser_crawler.notify.outbox import Entry, queue
from tests.digest.stock import item
from tests.notify.services import configure, edition, push
from tests.notify.test_alerts import PICTURE, crawl

PASSWORD = "p@ss/w#rd?&+ 100%"


class MailServer:
    def __init__(self):
        self.mails, self.unknown = [], set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def session(self):
        def check(server, session, envelope, mechanism, login):
            return AuthResult(success=login.password.decode() == PASSWORD, handled=False)

        return SMTP(self, hostname="localhost", authenticator=check, auth_require_tls=False)

    def home(self, workspace, to="me@example.com", password=PASSWORD, language="en"):
        (workspace.home / ".env").write_text(f"SMTP_PASSWORD='{password}'\n")
        url = f"mailto://me:${{SMTP_PASSWORD}}@127.0.0.1:{self.port}?from=bc@example.com&to={to}"
        return configure(workspace, f'[push.team]\nurl = "{url}"', language)


@pytest.fixture
def smtp(database):
    mail, loop = MailServer(), asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(mail.session, "127.0.0.1", 0))
    mail.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield mail
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()


def test_an_edition_arrives_as_html_and_text_with_literal_titles(workspace, smtp):
    home, titles = smtp.home(workspace, language="zh"), ['Why <script type="module">?', "Vec<T> 😀 中文"]
    edition(home, *(item(title, summary="<b>plain</b>") for title in titles))
    assert push(home) == []
    ((_, mail),) = smtp.mails
    page, text = BeautifulSoup(mail.get_body("html").get_content(), "lxml"), mail.get_body("plain").get_content()
    assert mail["Subject"] == "技术日报 · 2026年3月5日"
    assert [link.text for link in page.find_all("a")][::2] == titles and not page.select("script, b")
    assert all(title in text for title in titles) and all(link["href"] in text for link in page.find_all("a"))


def test_a_title_adds_no_header(workspace, smtp):
    home = smtp.home(workspace)
    queue(home, "team", "Jobs\r\nBcc: other@example.com =?utf-8?b?Cg==?=", [Entry("1", "One")])
    assert push(home) == []
    ((recipients, mail),) = smtp.mails
    assert recipients == ["me@example.com"] and "Bcc" not in mail and mail["Subject"].startswith("Jobs Bcc: other")


def test_an_alert_has_the_screenshot_attached(workspace, smtp):
    crawl(home := smtp.home(workspace), times=3, picture=PICTURE)
    assert push(home) == []
    ((_, mail),) = smtp.mails
    assert [part.get_content() for part in mail.iter_attachments()] == [PICTURE]


def test_an_address_that_bounces_is_alone_in_being_tried_again(workspace, smtp):
    home, smtp.unknown = smtp.home(workspace, "a@example.com,b@example.com"), {"a@example.com"}
    queue(home, "team", "Jobs", [Entry("1", "One")])
    assert "No such user" in push(home)[0]
    smtp.unknown = ()
    assert push(home) == [] and [to for to, _ in smtp.mails] == [["b@example.com"], ["a@example.com"]]


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(workspace, smtp):
    home = smtp.home(workspace, password="wr@ng-one")
    queue(home, "team", "Jobs", [Entry("1", "One")])
    (failure,) = push(home)
    assert "535" in failure and "ng-one" not in failure and not smtp.mails


@pytest.mark.parametrize("full_name", ["'小明的电脑.lan'", "'小明的电脑'", "'小明'.encode('gbk').decode()"])
def test_a_chinese_computer_name_does_not_break_the_greeting(workspace, smtp, tmp_path, monkeypatch, full_name):
    start_up = f"import socket\nsocket.gethostname = lambda: 'pc'\nsocket.getfqdn = lambda name='': {full_name}\n"
    (tmp_path / "sitecustomize.py").write_text(start_up, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    queue(home := smtp.home(workspace), "team", "Jobs", [Entry("1", "One")])
    assert push(home) == [] and len(smtp.mails) == 1
