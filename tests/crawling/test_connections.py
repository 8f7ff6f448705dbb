"""Requests without a tab share connections."""

import threading

from tests.crawling import api, entries


async def test_a_connection_is_kept_and_one_that_the_site_drops_costs_no_try(crawler, site):
    served = []

    def page(hit):
        served.append(threading.current_thread())  # The server has one for each connection.
        if len(served) == 4:
            raise ConnectionResetError
        return entries([hit.query["p"]])

    site["/"], reports = page, []
    crawler.engine.observer.progress = lambda source, text: reports.append(text)
    result = await crawler("concurrency = 1\n" + api(site.url("/?p={page}"), "pages = 6"))
    assert (result.outcome, result.found, len(served), len(set(served))) == ("ok", 6, 7, 2)
    assert not [text for text in reports if "try" in text]

    served.clear()
    result = await crawler("concurrency = 1\n" + api(site.url("/?p={page}"), 'pages = 3\nmethod = "POST"'))
    assert (result.found, len(set(served))) == (3, 3)
