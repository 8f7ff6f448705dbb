"""Which site a link belongs to."""

import re
from functools import cache
from typing import Any

from browser_crawler.pipeline.links import host_of


def site_of(url: str) -> str:
    """Returns the registrable domain, such as `example.com.cn`.

    An IP address, or a host that has none, is its own site.
    """
    host = host_of(url)
    if ":" in host or re.fullmatch(r"[\d.]*", host):
        return host
    return str(_suffixes().privatesuffix(host) or host)


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList  # Late, since most runs never compare sites.

    return PublicSuffixList()
