"""Infers the type of a column from its values, and the key of a list from its records."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from browser_crawler.pipeline.numbers import CURRENCY, decimal_mark, parse_number
from browser_crawler.sources.records import Record
from browser_crawler.sources.typed import key_of
from browser_crawler.suggest.inference.dates import day_order
from browser_crawler.suggest.inference.names import words_in
from browser_crawler.suggest.inference.texts import is_date

PRICE_NAME = re.compile(r"\b(?:prices?|cost|preis|prix|precio)\b|价|金额")
ID_NAME = re.compile(r"\b(?:id|sku|code|isbn|ean|gtin|upc|asin|symbol|ticker|pid)\b|编号|编码|代码|货号|学号|单号")
NAME_NAME = re.compile(r"\b(?:name|title|product|model|item)\b|名称|名字|姓名|标题|商品|品名|产品|型号")
_SPELLED_NAME = re.compile(
    r"\b(?:version|release|phone|tel|fax|zip|postcode|model|part|since)\b|版本|电话|手机|邮编|型号|区号"
)
_RANK_NAME = re.compile(r"(?:rank|ranking|no|nr|pos|position|row|index|序号|排名|名次|排行)?")
_CHANGING_NAME = re.compile(
    rf"{PRICE_NAME.pattern}|\b(?:stock|availability|status|state|updated?|modified|change|rating|reviews?|score|qty"
    r"|quantity|image|total|amount)\b|库存|状态|更新|涨|跌|销量|评分|数量"
)
_NOTHING = re.compile(r"(?i)[-–—−/?.…*\s]*|n/?a|none|null|tb[ad]|unknown|暂无|无|未知|待定")
_MONEY = rf"(?:[A-Z]{{0,2}}(?:{CURRENCY})|￥|[美欧港日]?[元円块])"
_AMOUNT = re.compile(
    rf"(?:(?i:from|ab|about|ca\.) |约|[~≈])?[-+−–(]? ?{_MONEY}? ?[-+−(]?(?P<digits>[.,]?\d[\d.,'’ ]*)"
    rf"(?:万亿|[万亿kKMB](?![A-Za-z]))?\+? ?{_MONEY}?\)?起?(?P<unit>\D{{0,14}})"
)


def is_price(text: str) -> bool:
    """Tells whether a text is an amount of money, with few other words."""
    return len(text) <= 40 and bool(re.search(_MONEY, text)) and parse_number(text) is not None


def type_of(name: str, values: Sequence[str]) -> dict[str, Any]:
    """Returns the keys that give a field its type. They are empty for text, which loses nothing."""
    words, texts = words_in(name), [text for text in values if not _NOTHING.fullmatch(text)]
    if not texts or ID_NAME.search(words):
        return {}
    dates = [text for text in texts if re.search(r"(?:19|20)\d\d", text) and not _is_amount(text) and is_date(text)]
    if len(dates) >= 0.8 * len(texts):
        order = day_order(dates)
        return {} if order == "" else {"type": "date", **({"date_format": order} if order else {})}
    amounts = [found for text in texts if (found := _is_amount(text))]
    if PRICE_NAME.search(words):
        is_number = 2 * sum(is_price(text) or bool(_is_amount(text)) for text in texts) >= len(texts)
    else:
        # 500 GB and 2 TB are not 500 and 2. A leading zero, or a long run of digits, belongs to a code.
        units = {found["unit"].strip(" *†").lower().removesuffix("s") for found in amounts}
        is_code = _SPELLED_NAME.search(words) or any(re.match(r"0\d|\d{13}", found["digits"]) for found in amounts)
        has_money = 2 * sum(map(is_price, texts)) > len(texts)
        is_number = len(amounts) >= (0.6 if has_money else 0.8) * len(texts) and len(units) == 1 and not is_code
    marks = {mark for text in texts if (mark := decimal_mark(text))}
    return {"type": "number", **({"decimal": marks.pop()} if len(marks) == 1 else {})} if is_number else {}


def _is_amount(text: str) -> re.Match[str] | None:
    return _AMOUNT.fullmatch(text) if len(text) <= 60 and parse_number(text) is not None else None


def key_for(records: Sequence[Record], types: Mapping[str, str | None]) -> list[str]:
    """Returns the fields that tell the records apart and are likeliest to stay the same, or none."""
    distinct = list({key_of(record, ()): record for record in records}.values())
    for names in _possible_keys(distinct, types):
        keys = {key_of(record, names) for record in distinct}
        if None not in keys and len(keys) == len(distinct):
            return list(names)
    return []


def _possible_keys(records: Sequence[Record], types: Mapping[str, str | None]) -> Iterator[Sequence[str]]:
    def is_steady(name: str) -> bool:
        values, words = [record.get(name) for record in records], words_in(name)
        if ID_NAME.search(words):
            return True
        is_rank = types[name] == "number" and (_RANK_NAME.fullmatch(words) or values[:3] == [1, 2, 3][: len(values)])
        is_fraction = any(isinstance(value, float) for value in values)
        return not (is_rank or is_fraction or _CHANGING_NAME.search(words)) and any(values)

    steady = [name for name in types if is_steady(name)]
    texts = [name for name in steady if types[name] in (None, "text")]
    yield from ([name] for name in texts if ID_NAME.search(words_in(name)))
    yield from ([name] for name in steady if name == "url")
    yield from ([name] for name in texts if NAME_NAME.search(words_in(name)))
    # A table begins with what its rows are about. Past that, a number is a measure that merely happens to differ.
    leading = [name for place, name in enumerate(steady) if place == 0 or types[name] not in ("number", "link")]
    yield from (leading[:length] for length in (1, 2, 3) if leading)
    for length in (1, 2):
        yield from combinations(texts[:8], length)
    yield from ([leading[0], name] for name in steady[1:2] if types[name] == "number")
