"""Makes a source of each feed in an OPML file, and lists the feeds of the sources. Neither contacts a site."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from urllib.parse import unquote, urlsplit

import tomlkit

from browser_crawler.config.workspace import Workspace
from browser_crawler.errors import UsageError
from browser_crawler.files import read_text, write_atomic
from browser_crawler.i18n import Translator
from browser_crawler.network.guard import AddressRule, endpoint
from browser_crawler.pipeline.categories import CATEGORIES, category_name
from browser_crawler.pipeline.classify import load_rules, parse_rules
from browser_crawler.pipeline.links import host_of, web_link
from browser_crawler.redaction import secrets_of_address, strip_credentials
from browser_crawler.sources.catalog import BUILTIN, load_source, load_sources, parse_source, source_files
from browser_crawler.sources.format import Route, Source
from browser_crawler.sources.opml import Subscription, opml_text, read_opml
from browser_crawler.sources.placeholders import Unset, fill_text, secrets_in
from browser_crawler.suggest.inference.templates import literal
from browser_crawler.suggest.saving import rewrite
from browser_crawler.suggest.writing import enabled_text
from browser_crawler.text import truncate

_LONGEST_NAME, _LONGEST_TITLE = 40, 100
_DEVICES = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")  # No file can have such a name on Windows.
# What readers call the folder that holds everything, or the feeds that are in no folder.
_NO_TOPIC = re.compile(
    r"(?:all|(?:all-|my-|rss-)?(?:feeds|subscriptions)|(?:global\.)?uncategori[sz]ed|unsorted|no-folder|default|root|rss"
    r"|未分类|未分组|默认(?:分组|分类)?|全部|(?:我的|全部|所有)?订阅源?)"
)


@dataclass(frozen=True)
class NewFeed:
    name: str
    host: str
    category: str | None
    is_private: bool  # Its host is on this machine or its network.
    has_secret: bool
    text: str = field(repr=False)


@dataclass
class ImportPlan:
    feeds: list[NewFeed] = field(default_factory=list)
    categories: dict[str, str] = field(default_factory=dict)  # The new ones, with their titles.
    known: int = 0  # Feeds that a source reads already, or that the file lists twice.
    left_out: list[str] = field(default_factory=list)  # The titles of those with no web address.
    scraped: list[str] = field(default_factory=list)  # The titles of those whose address is no feed.


@dataclass
class Export:
    text: str
    with_secret: list[str]  # Sources whose address, as it is exported, holds a password or a token.
    left_out: list[str]  # Sources whose address needs a secret from .env, or changes with each crawl.


def is_opml_file(argument: str) -> bool:
    """Tells whether the argument of `bc add` names a file rather than a site."""
    if re.match(r"\s*https?:", argument, re.IGNORECASE):
        return False
    with suppress(OSError):  # A long address is too long for a file's name.
        return argument.lower().endswith(".opml") or Path(argument).is_file()
    return False


def plan_import(workspace: Workspace, path: Path, *, folders: bool = True, proxy: str | None = None) -> ImportPlan:
    """Reads an OPML file and says what importing it would write. `folders` makes each folder a category."""
    plan, files = ImportPlan(), source_files(workspace)
    addresses = set(map(_comparable, _addresses_in_use(workspace)))
    # A new source must not inherit the script, login or settings that a deleted one has left behind.
    leftovers = chain(workspace.sources.glob("*.py"), workspace.login_file("any").parent.glob("*.json"))
    names = {*files, *(each.stem.lower() for each in leftovers), *map(str.lower, workspace.settings.source)}
    categories = _categories_by_title(workspace)
    for feed in read_opml(path):
        address = _web_address(feed.address)
        # A feed with no title is often listed under its address, which may hold a key. Titles are published.
        title = "" if "://" in feed.title or feed.title == feed.address else truncate(feed.title, _LONGEST_TITLE)
        if address is None:
            plan.left_out.append(title or "(no title)")
            continue
        if feed.is_scraped:
            plan.scraped.append(title or host_of(address))
            continue
        if _comparable(address) in addresses:
            plan.known += 1
            continue
        addresses.add(_comparable(address))
        host, category = host_of(address), None
        if folders and (folder := _folder_of(feed)):
            if (key := category_name(_without_emoji(folder))) not in categories:
                categories[key] = "off-topic" if key == "off" else key  # rules.toml has a key `off`.
                plan.categories[categories[key]] = folder
            category = categories[key]
        name = _free_name(_slug(title) or _slug(host) or "feed", names)
        names.add(name)
        keys = {"title": title or host, "category": category, "proxy": proxy}
        route = {"url": address, "via": "request", "format": "feed"}
        text = tomlkit.dumps({key: value for key, value in keys.items() if value} | {"routes": [route]})
        parse_source(text, workspace.sources / f"{name}.toml")
        is_private = not AddressRule().allows_host(*endpoint(address))
        plan.feeds.append(NewFeed(name, host, category, is_private, _has_secret(address), text))
    return plan


def save_import(workspace: Workspace, plan: ImportPlan) -> None:
    """Writes the categories and then the sources that name them, and enables the sources."""
    if plan.categories:
        rules = workspace.rules_file
        before = read_text(rules) if rules.exists() else ""
        tables = tomlkit.dumps({name: {"title": title} for name, title in plan.categories.items()})
        after = f"{before.rstrip()}\n\n{tables}".lstrip()
        parse_rules(after, rules)
        if rules.exists():
            rewrite(rules, before, after)
        else:
            write_atomic(rules, after)
    written = []
    try:
        for feed in plan.feeds:
            write_atomic(workspace.sources / f"{feed.name}.toml", feed.text, 0o600 if feed.has_secret else 0o666)
            written.append(feed.name)
    finally:  # Also after a failure, since a second import passes over these.
        if workspace.settings_file.exists():
            before = read_text(workspace.settings_file)
            rewrite(workspace.settings_file, before, enabled_text(before, *written))


def export_feeds(workspace: Workspace) -> Export:
    """Lists the feeds of the user's own enabled sources as OPML, with their categories as folders."""
    words, feeds, with_secret, left_out = workspace.translator(), [], [], []
    for source in load_sources(workspace):
        route = next((route for route in source.routes if route.format == "feed"), None)
        if route is None or source.path.parent == BUILTIN:
            continue
        folders = (words.category(source.category),) if source.category else ()
        addresses = {} if secrets_in(route.model_dump()) else _addresses(source, route, workspace)
        for address, values in addresses.items():
            title = f"{source.title} ({values})" if len(addresses) > 1 else source.title
            feeds.append(Subscription(title, address, folders))
        with_secret += [source.name] if any(map(_has_secret, addresses)) else []
        left_out += [] if addresses else [source.name]
    return Export(opml_text(words.title, feeds), with_secret, left_out)


def _addresses(source: Source, route: Route, workspace: Workspace) -> dict[str, str]:
    """Returns the addresses of a route's first page, each with the values of the variables that give it."""
    found = {}
    for variant in source.variants():
        with suppress(Unset):
            values = {"page": route.first_page, "cursor": route.first_cursor, **variant.vars}
            if address := web_link(fill_text(route.url, values, workspace.env, url=True)):
                found[address] = " ".join(variant.vars[name] for name in source.var_lists)
    return found


def _addresses_in_use(workspace: Workspace) -> Iterator[str]:
    files = source_files(workspace)
    for name in (name for name, path in files.items() if path.parent != BUILTIN):
        with suppress(UsageError):  # `bc sources` reports it.
            source = load_source(workspace, name, files)
            for route in source.routes:
                yield from _addresses(source, route, workspace)


def _web_address(written: str) -> str | None:
    """Returns a feed's address as a source file must spell it. `feed:` is an old way to mark one."""
    address = re.sub(r"^feed:(?://)?(?=https?:)", "", written, flags=re.IGNORECASE)
    address = re.sub(r"^feed://", "http://", address, flags=re.IGNORECASE)
    if re.match(r"(?://)?[\w-]+(?:\.[\w-]+)+(?::\d+)?/", address):
        address = f"https://{address.removeprefix('//')}"
    if not (link := web_link(address)):
        return None
    try:
        endpoint(link)
    except ValueError:
        return None
    return literal(link)  # Or a `${NAME}` in somebody else's file would send them a secret from .env.


def _comparable(address: str) -> tuple[str, ...]:
    parts = urlsplit(address)
    return parts.netloc.lower(), unquote(parts.path).rstrip("/"), unquote(parts.query)


def _has_secret(address: str) -> bool:
    return bool(secrets_of_address(address)) or strip_credentials(address) != address


def _folder_of(feed: Subscription) -> str | None:
    """Returns the innermost folder that names a topic. Thunderbird gives each feed a folder of its own name."""
    topics = (name for name in reversed(feed.folders) if not _NO_TOPIC.fullmatch(category_name(name)))
    return next((truncate(name, _LONGEST_NAME) for name in topics if name != feed.title), None)


def _without_emoji(folder: str) -> str:
    """Returns a folder's name without the pictures that people put in it, unless it has nothing else."""
    plain = "".join(each for each in folder if unicodedata.category(each) != "So" and each not in "\ufe0f\u200d")
    return plain.strip() or folder


def _categories_by_title(workspace: Workspace) -> dict[str, str]:
    """Maps the names and titles of the existing categories to their names, so that a folder 安全 is `security`."""
    own = load_rules(workspace.rules_file).titles()
    titles = [(Translator(language).category(name), name) for name in CATEGORIES for language in ("en", "zh")]
    titles += [(title, name) for name, title in own.items() if title.strip()]
    return {category_name(title): name for title, name in titles} | {name: name for name in (*CATEGORIES, *own)}


def _slug(text: str) -> str:
    """Returns the text's words as a name, with only the letters that this system's file names can hold."""
    encoding = sys.getfilesystemencoding()
    plain = unicodedata.normalize("NFKC", text).lower().encode(encoding, "ignore").decode(encoding)
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", plain))
    return "-".join(words)[:_LONGEST_NAME].strip("-")


def _free_name(wanted: str, taken: set[str]) -> str:
    names = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken and not _DEVICES.fullmatch(name))
