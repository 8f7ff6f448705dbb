"""Tells a link to an employer from a link to one of its jobs."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from browser_crawler.pipeline.links import canonical, web_link

_FRONT_PAGE = re.compile(
    r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?"  # A language.
    r"(?:/(?:careers?|jobs?|vacancies|openings|positions|join(?:-us)?|zhaopin))?(?:/(?:index|home))?(?:\.[a-z]+)?/?",
    re.IGNORECASE,
)


def is_employers_link(link: str, employer: Iterable[Any]) -> bool:
    """Tells whether a link is a site's home page or careers page, or one of the employer's own addresses."""
    parts = urlsplit(canonical(link))
    if _FRONT_PAGE.fullmatch(parts.path) and not (parts.query or parts.fragment):
        return True
    addresses = (web_link(each) for each in employer if isinstance(each, str))
    return canonical(link) in map(canonical, filter(None, addresses))
