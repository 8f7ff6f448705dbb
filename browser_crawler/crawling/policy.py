"""Says how the replies and records of a kind of source may be stored."""

from collections.abc import Mapping, Sequence

from browser_crawler.redaction import Redactor
from browser_crawler.sources.records import Record


class StoragePolicy:
    """Answers the questions that fetching has for a kind. The defaults suit pages that hold nothing personal."""

    caches_lists = True  # Whether a list's reply may be kept whole, for conditional requests.

    def scrub_evidence(self, text: str, records: Sequence[Record]) -> str:
        """Remove from a failed page what must not be saved, other than secrets. `records` were found on it."""
        return text

    async def relink(self, source: str, records: Sequence[Record], moved: Mapping[str, str], secrets: Redactor) -> None:
        """Keep stored records from becoming new when secrets leave their links. `moved` maps old links to new."""
