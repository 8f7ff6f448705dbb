"""Reads one list for each value of a source's variables, and reports them as one crawl."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from browser_crawler.crawling.context import CrawlContext
from browser_crawler.errors import Outcome
from browser_crawler.i18n import Phrase, joined
from browser_crawler.model.results import NextStep, Result
from browser_crawler.sources.format import Route
from browser_crawler.sources.placeholders import names_in

Routes = Sequence[tuple[int, Route]]
# One refusal may be a private list. So many in a row are a ban, and going on would put the user's account at risk.
_BLOCKS_IN_A_ROW = 3


async def crawl_variants(
    context: CrawlContext, routes: Routes, crawl_list: Callable[[Routes, Mapping[str, str]], Awaitable[Result]]
) -> Result:
    """Crawl each variant of the source. A list that fails is named, and the others are still read.

    A route that uses none of the lists' variables can't give a value's list. It is tried once, if no list gave a row.
    """
    source = context.source
    varying = [each for each in routes if names_in(each[1].model_dump()) & source.var_lists.keys()]
    fixed = [each for each in routes if each not in varying]
    results: list[tuple[str, Result]] = []
    blocks = 0
    for variant in source.variants() if varying else ():
        with context.reading(variant):
            if blocks >= _BLOCKS_IN_A_ROW and context.session.logged_in:
                result = Result(source.name, Outcome.BLOCKED, message=Phrase("lists.not_tried"))
            else:
                result = await crawl_list(varying, {name: variant.vars[name] for name in source.var_lists})
            results.append((context.list_name, result))
        blocks = blocks + 1 if result.outcome is Outcome.BLOCKED else 0
        if context.drift and result.outcome is Outcome.OK:
            context.drift.note_whole_list()
    is_banned = blocks and context.session.logged_in
    if fixed and not is_banned and not any(each.found or each.outcome is Outcome.OK for _, each in results):
        with context.reading(source.model_copy(update={"var_lists": {}})):
            results.append(("", await crawl_list(fixed, {})))
    return _merged(results)


def _merged(named: Sequence[tuple[str, Result]]) -> Result:
    """Add up the lists' results. The first failure gives the outcome."""
    results = [result for _, result in named]
    decisive = min(results, key=lambda each: (not each.outcome.failed, each.outcome is Outcome.OK))
    merged = replace(
        decisive,
        found=sum(each.found for each in results),
        new=sum(each.new for each in results),
        message=_by_list([(name, each.message) for name, each in named]),
        warning=_by_list([(name, each.warning) for name, each in named]) or None,
        evidence=next(filter(None, (each.evidence for each in [decisive, *results])), None),
        failed_route=next(filter(None, (each.failed_route for each in [decisive, *results])), None),
        left_out=sum((each.left_out for each in results[1:]), results[0].left_out),
    )
    if merged.outcome is Outcome.SKIPPED and merged.found:  # The source does work, so this list is missed.
        merged.outcome, merged.step = Outcome.LOGIN, NextStep.LOGIN
    return merged


def _by_list(texts: Sequence[tuple[str, str | None]]) -> str:
    """Join the lists' texts, each after the names of the lists that share it."""
    names = defaultdict(list)
    for name, text in texts:
        if text:
            names[text].append(name)
    return joined(joined([joined(each, by="common.comma"), text], by="common.colon") for text, each in names.items())
