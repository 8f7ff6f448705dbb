"""Measures the grouping of reports into events: its speed, and with a labelled day also its accuracy.

    .venv/bin/python bench/events.py [DAY.jsonl]

Each line of DAY.jsonl is an item with an `event` (or null) and a list of `related` tags. Items with one event should be
joined, those that share a tag may be, and any other joined pair is wrong.
"""

import json
import random
import resource
import string
import subprocess
import sys
from collections.abc import Sequence
from itertools import accumulate, combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Row = dict[str, Any]


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def digest_of(batches: Sequence[Sequence[Row]]) -> tuple[list[Row], float]:
    """Imports each batch and reads the digest after it. Returns the last one's stories, and its seconds of CPU."""
    with TemporaryDirectory() as home:
        command, file = [sys.executable, "-m", "browser_crawler", "--home", home], Path(home, "items.jsonl")
        for batch in batches:
            file.write_text("\n".join(map(json.dumps, batch)), encoding="utf-8")
            subprocess.run([*command, "import", file], check=True, capture_output=True)
            start = cpu_seconds()
            printed = subprocess.check_output([*command, "digest", "--format", "json"])
        return json.loads(printed)["stories"], cpu_seconds() - start


def accuracy(batches: Sequence[Sequence[Row]]) -> str:
    stories = {(at["source"], at["title"]): story["id"] for story in digest_of(batches)[0] for at in story["listings"]}
    rows = [(stories[row["source"], " ".join(row["title"].split())], row) for batch in batches for row in batch]
    pairs = joined = wrong = 0
    for (ours, one), (theirs, other) in combinations(rows, 2):
        if one["event"] and one["event"] == other["event"]:
            pairs, joined = pairs + 1, joined + (ours == theirs)
        elif ours == theirs and not set(one["related"]) & set(other["related"]):
            wrong += 1
    return f"{joined} of {pairs} pairs joined, {wrong} wrong"


def made_up_day(size: int) -> list[Row]:
    """Makes items whose words are as unevenly common as a language's. Every fifth one rewords the one before."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(30_000)]
    weights = list(accumulate(1 / place for place in range(20, len(words) + 20)))
    rows: list[Row] = []
    for number in range(size):
        text = chance.choices(words, cum_weights=weights, k=40)
        if number % 5 == 4:
            text[:6] = rows[-1]["title"].split()[:6]
        url = f"https://site{number % 50}.example/{number}/{'-'.join(text[:6])}"
        rows.append(
            {"source": f"s{number % 50}", "title": " ".join(text[:9]), "summary": " ".join(text[9:]), "url": url}
        )
    return rows


def main() -> None:
    for path in sys.argv[1:]:
        rows = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
        print("At once:", accuracy([rows]))
        random.Random(1).shuffle(rows)
        print("Shuffled, in 8 imports:", accuracy([rows[start::8] for start in range(8)]))
        print("Titles and links only:", accuracy([[row | {"summary": None} for row in rows]]))
    for size in (2_500, 10_000, 20_000):
        stories, seconds = digest_of([made_up_day(size)])
        print(f"{size:,} items: {len(stories):,} stories in {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
