"""What a filter list of EasyList's size costs: `python bench/render_filters.py`."""

import tempfile
import time
from pathlib import Path

from browser_crawler.render.adblock_lists import AdblockLists
from browser_crawler.render.exchange import Exchange

RULES, REQUESTS = 80_000, 20_000
SHAPES = ("||ads{n}.test^", "||cdn{n}.test^$third-party", "/banner{n}/*$image", "site{n}.test##.advert")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "big.txt").write_text("\n".join(SHAPES[n % len(SHAPES)].format(n=n) for n in range(RULES)))
        started = time.process_time()
        filters = AdblockLists(Path(folder))
        reading = time.process_time() - started
    requests = [Exchange(f"https://ads{n}.test/static/{n}/app.js?v=2", kind="Script") for n in range(REQUESTS)]
    started = time.process_time()
    blocked = sum(bool(filters.blocker(("big",), request, "https://shop.test/")) for request in requests)
    each = (time.process_time() - started) / REQUESTS
    print(f"{RULES:,} rules: read in {reading:.2f} s; {each * 1e6:.0f} µs a request; {blocked:,} blocked")
