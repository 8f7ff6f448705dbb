"""Dates and encodings that only a whole column, or the source's file, can settle."""

import json
from datetime import UTC
from pathlib import Path

import pytest

from browser_crawler.errors import UsageError
from browser_crawler.model.replies import Reply
from browser_crawler.sources.catalog import parse_source
from browser_crawler.sources.diagnosis import read_replies
from tests.crawling import api, entries
from tests.sources.test_extract import LIST, NOW, URL, read

DATED = 'format = "json"\nitems = "@"\nfields = { title = "title", url = "url", published = "date" }'


def dated(*dates):
    return json.dumps([{"title": f"On {date}", "url": f"/{n}/{date}", "date": date} for n, date in enumerate(dates)])


@pytest.mark.parametrize(
    ("top", "dates", "expected"),
    [
        ("", ["01/02/2024", "25/02/2024"], ["2024-02-01T00:00", "2024-02-25T00:00"]),
        ("", ["01/02/2024", "02/25/2024"], ["2024-01-02T00:00", "2024-02-25T00:00"]),
        ("", ["01/02/2024", "02/25/2024", "25/02/2024"], ["", "2024-02-25T00:00", "2024-02-25T00:00"]),
        ("", ["01/02/2024", "Feb 25, 2024"], ["", "2024-02-25T00:00"]),
        ("", ["01-02", "25-02"], ["2026-02-01T00:00", "2026-02-25T00:00"]),
        ("", ["03-12-2014 06:13 PM"], ["2014-03-12T18:13"]),
        ("", ["03-12-2014 06:13 PM", "13-12-2014 06:13 AM"], ["2014-12-03T18:13", "2014-12-13T06:13"]),
        ("", ["2099-01-01", "2026-03-06"], ["", "2026-03-06T00:00"]),
        ('date_format = "%d/%m/%y"', ["01/02/24", "2h ago"], ["2024-02-01T00:00", "2026-03-05T10:00"]),
        ('date_format = "%d/%m/%Y"', ["Posted 01/02/2024 10:30"], ["2024-02-01T10:30"]),
        ('date_format = ["%Y|%m|%d", "%d.%m."]', ["2024|2|1", "24.12."], ["2024-02-01T00:00", "2025-12-24T00:00"]),
        ('date_format = "%d%m%Y %H%M"\ntimezone = "Asia/Tokyo"', ["01022024 1000"], ["2024-02-01T01:00"]),
    ],
)
def test_a_column_of_dates(top, dates, expected):
    assert [record.get("published", "")[:16] for record in read(dated(*dates), DATED, top)] == expected


def test_rows_that_scrolling_brought_belong_to_the_column():
    source = parse_source(f'[[routes]]\nurl = "{URL}"\n{DATED}', Path("mine.toml"))
    replies = [Reply(URL, dated(date).encode(), fetched=NOW) for date in ("01/02/2024", "25/01/2024")]
    records = read_replies(replies, source.routes[0], source, UTC, False).records
    assert [record["published"][:10] for record in records] == ["2024-02-01", "2024-01-25"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('date_format = "DD/MM/YYYY"', "date_format.*%d/%m/%Y"),
        ('date_format = "%d/%m/%Q"', "date_format"),
        ('date_format = "%d %m %d"', "date_format"),
        ('encoding = "klingon"', "encoding.*gbk"),
        ('encoding = "base64"', "encoding"),
    ],
)
def test_a_key_that_cannot_work_is_refused(line, said):
    with pytest.raises(UsageError, match=said):
        read("[]", DATED, line)


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ('<meta charset="utf-8"><li class="item"><a class="title" href="/a">港口镕</a>', LIST),
        ('[{"title": "港口镕", "url": "/a"}]', DATED),
        ("<rss><channel><item><title>港口镕</title><link>/a</link></item></channel></rss>", 'format = "feed"'),
    ],
)
def test_the_encoding_key_overrules_the_site(body, more):
    headers = {"content-type": "text/html; charset=iso-8859-1"}
    assert read(body.encode("gbk"), more, 'encoding = "GB2312"', headers=headers)[0]["title"] == "港口镕"


@pytest.mark.parametrize("wrapping", ["cb(%s)", "/**/ jQuery1_2.done (\n%s\n);\n", "typeof f === 'function' && f(%s);"])
def test_jsonp_is_read_as_json(wrapping):
    records = read(wrapping % json.dumps(entries(note="a) (b")), api(URL).split("\n", 2)[2])
    assert [record["title"] for record in records] == ["Story 1", "Story 2", "Story 3"]
