"""Builds and compares candidate routes, in the form of a source file's tables."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from browser_crawler.errors import UsageError, suggest
from browser_crawler.pipeline.links import canonical, web_link
from browser_crawler.sources.document import Document, parse_json
from browser_crawler.sources.format import Rule
from browser_crawler.sources.placeholders import names_in
from browser_crawler.sources.records import Record, identity
from browser_crawler.suggest.inference.columns import ListTable
from browser_crawler.suggest.inference.json_table import json_table
from browser_crawler.suggest.inference.known import KnownItems
from browser_crawler.suggest.inference.names import PLAIN, is_hashed

RouteKeys = dict[str, Any]

_SAME = 0.8  # A busy list moves a little between two requests.


def table_keys(table: ListTable) -> RouteKeys:
    return {"items": table.items, "fields": {name: rules_as_toml(rules) for name, rules in table.fields.items()}}


def rules_as_toml(rules: Sequence[Rule]) -> Any:
    """Returns the rules in the shortest form that the format allows."""
    tables = [rule.model_dump(mode="json", by_alias=True, exclude_defaults=True) for rule in rules]
    forms = [table["select"] if table.keys() == {"select"} else table for table in tables]
    return forms[0] if len(forms) == 1 else forms


def declared_feeds(document: Document) -> list[str]:
    found = [
        web_link(str(link["href"]), document.base)
        for link in document.soup.select("link[rel~=alternate i][href]")
        if re.search(r"rss|atom|rdf|feed\+json", str(link.get("type")), re.IGNORECASE)
        and not re.search(r"(?i)\bcomments\b|评论", f"{link.get('title')} {link['href']}")
    ]
    return list(dict.fromkeys(filter(None, found)))[:3]


def embedded_tables(document: Document, known: KnownItems) -> Iterator[tuple[str, ListTable]]:
    """Yields the lists in a page's JSON scripts, such as `__NEXT_DATA__`, each with its script's selector."""
    for script in document.soup.select("script[type*=json]")[:20]:
        name, kind = str(script.get("id") or ""), str(script["type"])
        if not re.fullmatch(r"[\w/+-]+", kind) or (data := parse_json(script.get_text())) is None:
            continue
        if table := json_table(data, document.reply.url, known):
            yield f"script#{name}" if PLAIN.fullmatch(name) and not is_hashed(name) else f'script[type="{kind}"]', table


def link_by_template(table: ListTable, template: str) -> None:
    """Sets the `url` field from the user's template, which names keys of the rows: `https://example.com/post/{id}`."""
    by_key = {(c.rule.select or "").rpartition(".")[2]: c for c in sorted(table.columns, key=lambda c: -c.cost)}
    for name in sorted(names_in(template)):
        if name not in by_key:
            raise UsageError(f"--link: the list's rows have no key {name!r}. {suggest(name, by_key)}")
        table.fields[f"_{name}"] = (by_key[name].rule,)
        template = template.replace(f"{{{name}}}", f"{{_{name}}}")
    table.fields["url"] = (Rule(template=template),)


def has_changing_queries(one: Sequence[Record], other: Sequence[Record]) -> bool:
    """Tells whether two loads of a list put different tracking queries on links that are told apart without them."""
    known = KnownItems(other)
    pairs = [(record["url"], earlier["url"]) for record in one if (earlier := known.by_title(record["title"]))]
    moved = sum(canonical(a) != canonical(b) and a.partition("?")[0] == b.partition("?")[0] for a, b in pairs)
    return 2 * moved > len(one) and len({r["url"].partition("?")[0] for r in one}) == len({r["url"] for r in one})


def same_items(found: Sequence[Record], wanted: Sequence[Record]) -> bool:
    """Tells whether a route gives the wanted items, under the same ids and not lost among the rest of the site."""
    ours, theirs = (list(dict.fromkeys(map(identity, records))) for records in (found, wanted))
    # A page may be in another order than its feed, or show only the top of it.
    top = ours if len(ours) * _SAME <= len(theirs) else ours[: len(theirs)]
    titles = KnownItems(wanted)
    renamed = any(
        (earlier := titles.by_title(record["title"]))
        and identity(record) not in theirs
        and identity(earlier) not in ours
        for record in found
    )
    return bool(theirs) and not renamed and len({*top} & {*theirs}) >= _SAME * len(theirs)
