"""Repairs stored rows that hold a secret, or stars in the place of a harmless value. No story becomes new by it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from peewee import chunked

from browser_crawler.pipeline.links import canonical, story_id
from browser_crawler.redaction import Redactor
from browser_crawler.store.database import writing
from browser_crawler.store.deliveries import Outgoing
from browser_crawler.store.job_models import Company, JobRecord, StoredJob
from browser_crawler.store.models import CachedReply, Run, SourceState, StoredEdition, StoredItem

_BATCH = 500
_TEXTS: dict[Any, tuple[str, ...]] = {
    StoredItem: ("native_id", "title", "url", "summary", "author", "discussion", "extra"),
    StoredJob: ("fields", "listed", "title", "description"),
    Company: ("fields",),
    JobRecord: ("content",),
    Outgoing: ("message",),
    StoredEdition: ("headline",),
    Run: ("message", "warning", "drift", "phrases"),
    SourceState: ("message", "phrases"),
}


def scrub_rows(redactor_of: Callable[[str | None], Redactor]) -> None:
    """Removes secrets from stored rows. `redactor_of` is given a row's source, or None if it has none."""
    for table, names in _TEXTS.items():
        key = table._meta.primary_key
        for row in _rows(table):
            redact = redactor_of(row.get("source"))
            changes = {name: clean for name in names if (clean := redact.data(row[name])) != row[name]}
            if not changes:
                continue
            if table is StoredItem:
                changes |= _item_keys(row, changes.get("url", row["url"]), redact)
            elif table is StoredJob and "fields" in changes:
                if changes["fields"]["id"] != row["fields"]["id"]:
                    # The back end and the archive know the job by its file name, and this id gives the same one.
                    changes["fields"]["id"] = row["file_name"].rpartition("_")[2]
                changes["link"] = story_id(changes["fields"]["url"])
            table.update(changes).where(key == row[key.name]).execute()
    for row in _rows(CachedReply, 20):
        if redactor_of(None).finds(bytes(row["body"])):
            CachedReply.delete().where(CachedReply.key == row["key"]).execute()


def relink_items(source: str, links: Mapping[str, str], redact: Redactor) -> None:
    """Moves the source's items from each old link to its new one."""
    with writing():
        for batch in chunked(links, _BATCH):
            at_old_link = StoredItem.link.in_([story_id(link) for link in batch]) & StoredItem.url.in_(batch)
            rows: Any = StoredItem.select().where(StoredItem.source == source, at_old_link).dicts()
            for row in list(rows):
                url = links[row["url"]]
                StoredItem.update(url=url, **_item_keys(row, url, redact)).where(StoredItem.id == row["id"]).execute()


def relink_jobs(source: str, links: Mapping[str, str]) -> dict[str, str]:
    """Moves the source's jobs to their new links. Returns, by the new link, each id that was made from a link."""
    found = {}
    for batch in chunked(links, _BATCH):
        new = {story_id(link): links[link] for link in batch}
        for job in list(StoredJob.select().where(StoredJob.source == source, StoredJob.link.in_(list(new)))):
            url = new[job.link]
            if job.fields["id"].startswith(("http", "h-")):
                found[url] = job.fields["id"]
            if job.link != story_id(url):
                moved = {"fields": job.fields | {"url": url}, "link": story_id(url)}
                StoredJob.update(**moved).where(StoredJob.id == job.id).execute()
    return found


def _item_keys(row: Mapping[str, Any], url: str, redact: Redactor) -> dict[str, str]:
    """Works out an item's keys for its new link.

    An id that was made from the link is made from the new one, as the next crawl will make it.
    """
    key = redact.data(row["native_id"].replace(canonical(row["url"]), canonical(url)))
    same = (StoredItem.source == row["source"], StoredItem.native_id == key, StoredItem.id != row["id"])
    is_taken = StoredItem.select().where(*same).exists()  # As when each session stored the item again.
    return {"link": story_id(url), "native_id": f"{key}~{row['id']}" if is_taken else key}


def _rows(table: Any, batch: int = _BATCH) -> Iterator[dict[str, Any]]:
    key = table._meta.primary_key
    query = table.select().order_by(key).limit(batch).dicts()
    rows = list(query.clone())
    while rows:
        yield from rows
        rows = list(query.where(key > rows[-1][key.name]))
