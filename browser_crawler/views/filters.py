"""Formats values in the same way for templates, feeds and pushes."""

from datetime import date

from browser_crawler.text import truncate

SUMMARY_LENGTH = 240
WEEK_PAGE = "week.html"


def page_name(day: date, part: int = 1) -> str:
    """Names the file of one page of an edition."""
    return f"{day}.html" if part == 1 else f"{day}-{part}.html"


def shorten(text: str) -> str:
    return truncate(text, SUMMARY_LENGTH)
