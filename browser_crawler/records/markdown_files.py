"""Exports a data source as a folder with one Markdown file for each record."""

import json
import re
import unicodedata
from collections.abc import Collection
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from browser_crawler.clock import iso
from browser_crawler.errors import UsageError
from browser_crawler.files import write_atomic
from browser_crawler.sources.data_format import free_name
from browser_crawler.sources.markdown import escaped
from browser_crawler.store.records import StoredRecord, all_records, columns_of

_LONGEST_NAME = 120  # Bytes.
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[^\W\d]\w*", re.IGNORECASE)


def write_markdown_files(
    source: str, folder: Path, texts: Collection[str], *, with_removed: bool, new_since: datetime | None
) -> int:
    """Write the files, and return their number. The fields in `texts` make the body, and the others the front matter.

    An earlier export's file of a record that has been removed is deleted. No other file is replaced or deleted.
    """
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. With --format markdown, --output names a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    key_name, count = free_name("key", columns_of(source) or ()), 0
    for record in all_records(source, with_removed=True, new_since=new_since):
        opening = f"---\n{_line(key_name, record.key)}\n"
        path = _path_for(folder, record.key, opening)
        if record.removed and not with_removed:
            path.unlink(missing_ok=True)
        else:
            write_atomic(path, opening + _rest(record, texts))
            count += 1
    return count


def _rest(record: StoredRecord, texts: Collection[str]) -> str:
    bodies = {n: v for n, v in record.fields.items() if isinstance(v, str) and (n in texts or "\n" in v)}
    facts = {name: value for name, value in record.fields.items() if name not in bodies}
    title, parts = facts.get("title"), list(bodies.values())
    if parts and isinstance(title, str) and not parts[0].startswith("# "):  # A viewer may not show the front matter.
        parts.insert(0, f"# {escaped(title)}")
    for name in ("first_seen", "last_seen", "removed"):
        if moment := getattr(record, name):
            facts[free_name(name, record.fields)] = iso(moment)
    return "\n".join([*(_line(*fact) for fact in facts.items()), "---", *(f"\n{body}" for body in parts), ""])


def _line(name: str, value: Any) -> str:
    """Write one line of YAML, of which JSON is a part."""
    spelled = name if _PLAIN_NAME.fullmatch(name) else json.dumps(name, ensure_ascii=False)
    return f"{spelled}: {json.dumps(value, ensure_ascii=False)}"


def _path_for(folder: Path, key: str, opening: str) -> Path:
    """Name a file after its key, or after the path of a page's address. A name that is taken gets a suffix."""
    words = re.sub(r"\.(?:html?|php|md)$", "", unquote(re.sub(r"^https?://[^/?#]*", "", key)))
    # In lower case, so that the folder can be copied to a system that does not tell the cases apart.
    name = "-".join(re.findall(r"\w+", unicodedata.normalize("NFKC", words).lower())) or "index"
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    plain, suffixed = folder / f"{name}.md", folder / f"{name}-{sha256(key.encode()).hexdigest()[:12]}.md"
    if _WINDOWS_DEVICE.fullmatch(name) or suffixed.exists():
        return suffixed
    if not plain.exists():
        return plain
    with plain.open("rb") as file:
        return plain if file.read(len(opening.encode())) == opening.encode() else suffixed
