"""Reads the main product of a page from its schema.org data, in JSON-LD or microdata."""

import html
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from bs4 import Tag

from browser_crawler.pipeline.numbers import parse_number
from browser_crawler.sources.html_text import parse_html, text_of
from browser_crawler.sources.schema_org import DEEPEST, linked_data, nodes_in, properties_of, values_in
from browser_crawler.text import folded

Node = dict[str, Any]
_PRODUCT = re.compile(r"\b(?:Product(?:Group|Model)?|IndividualProduct|Book|Car|Vehicle)\b")
_OTHER_GOODS = frozenset(
    {"isRelatedTo", "isSimilarTo", "isAccessoryOrSparePartFor", "isConsumableFor", "itemListElement", "itemReviewed"}
    | {"hasVariant", "isVariantOf", "itemOffered", "hasOfferCatalog"}
)
_NOT_THE_PRICE = re.compile("ListPrice|Strikethrough|MSRP|SRP|MinimumAdvertised|InvoicePrice")


def product_of(page: Tag, url: str = "") -> dict[str, Any]:
    """Return the fields of the main product in a page or a part of one, or nothing. The first call's answer is kept."""
    if "_product" not in vars(page):
        vars(page)["_product"] = _read(page, url)
    found: dict[str, Any] = vars(page)["_product"]
    return found


def _read(page: Tag, url: str) -> dict[str, Any]:
    scopes = [each for each in (page, *page.find_all(itemscope=True)) if each.has_attr("itemscope")]
    outermost = [each for each in scopes if each is page or not each.has_attr("itemprop")]
    data = [linked_data(page), [_microdata(scope, 0) for scope in outermost]]
    by_id: dict[str, Node] = {}
    for node in nodes_in(data):
        if isinstance(node.get("@id"), str):
            by_id[node["@id"]] = node | by_id.get(node["@id"], {})
    reader = _Reader(by_id, url)
    products = [reader.whole(node) for node in nodes_in(data, _OTHER_GOODS) if _PRODUCT.search(str(node.get("@type")))]
    if not products:
        return {}
    heading = folded(text_of(page.h1)) if page.h1 else ""

    def rank(node: Node) -> tuple[bool, ...]:
        name = folded(_words(node, "name") or "")
        is_named = bool(name and heading) and (name in heading or heading in name)
        return bool(name) and name == heading, reader.is_here(node), is_named, "offers" in node or "hasVariant" in node

    main = max(products, key=rank)
    # Themes and plug-ins each describe the same product, and each gives only some of its fields.
    same = [node for node in products if node is not main and _words(node, "name") == _words(main, "name")]
    fields: dict[str, Any] = {}
    for node in (main, *same):
        fields = {name: value for name, value in reader.fields(node).items() if value is not None} | fields
    return fields


class _Reader:
    def __init__(self, by_id: dict[str, Node], url: str) -> None:
        self._by_id, self._url = by_id, url

    def whole(self, node: Node) -> Node:
        return self._by_id.get(str(node.get("@id")), {}) | node

    def is_here(self, node: Node) -> bool:
        """Tell whether a product or an offer has this page's address."""
        link = (_words(node, "url", "@id") or "").partition("#")[0].rstrip("/")
        return bool(link) and self._url.partition("#")[0].rstrip("/").endswith(link)

    def fields(self, product: Node) -> dict[str, Any]:
        variants = [product | variant for variant in self._parts(product, "hasVariant")]
        offers = [(owner, offer) for owner in (product, *variants) for offer in self._offers(owner)]
        priced = [(owner, offer, price) for owner, offer in offers if (price := self._price(offer)) is not None]
        currency = self._currency(priced[0][1]) if priced else None
        # The variant that the address names, or else the cheapest new one. Their order on the page decides nothing.
        owner, offer, price = min(
            priced,
            key=lambda each: (
                not (self.is_here(each[1]) or (each[0] is not product and self.is_here(each[0]))),
                self._currency(each[1]) != currency,
                bool(re.search("Used|Refurbished|Damaged", str(each[1].get("itemCondition")))),
                each[2],
            ),
            default=(product, offers[0][1] if offers else {}, None),
        )
        rating = next(iter(self._parts(owner, "aggregateRating")), {})
        description, availability = _words(owner, "description"), _words(offer, "availability")
        return {
            "name": _words(product, "name"),
            "sku": _words(product, "sku", "productGroupID") or _words(owner, "sku", "mpn") or _words(offer, "sku"),
            "gtin": _words(owner, "gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"),
            "brand": next((_words(brand, "name") for brand in self._parts(owner, "brand")), None),
            "price": price,
            "currency": self._currency(offer),
            "availability": availability and availability.rstrip("/").rpartition("/")[2],
            "rating": _number(rating, "ratingValue"),
            "reviews": _number(rating, "reviewCount", "ratingCount"),
            "image": next((_words(each, "url", "contentUrl", "name") for each in self._parts(owner, "image")), None),
            "description": description and text_of(parse_html(description)),
        }

    def _parts(self, node: Node, name: str) -> list[Node]:
        values = (each for each in values_in(node.get(name)) if each is not None)
        return [self.whole(value) if isinstance(value, dict) else {"name": value} for value in values]

    def _offers(self, product: Node) -> Iterator[Node]:
        for offer in self._parts(product, "offers"):
            yield from [offer | inner for inner in self._parts(offer, "offers")] or [offer]

    def _prices(self, offer: Node) -> list[Node]:
        stated = self._parts(offer, "priceSpecification")
        return [offer, *(each for each in stated if not _NOT_THE_PRICE.search(str(each.get("priceType"))))]

    def _price(self, offer: Node) -> Decimal | None:
        amounts = (_number(each, "price", "lowPrice", "minPrice") for each in self._prices(offer))
        return next((amount for amount in amounts if amount is not None), None)

    def _currency(self, offer: Node) -> str | None:
        return next(filter(None, (_words(each, "priceCurrency") for each in self._prices(offer))), None)


def _microdata(scope: Tag, depth: int) -> Node:
    node: Node = {"@type": scope.get("itemtype")}
    for name, element in properties_of(scope):
        is_link = element.name in ("link", "img") or name in ("url", "image")
        stated = element.get("content") or (is_link and (element.get("href") or element.get("src")))
        is_node = element.has_attr("itemscope") and depth < DEEPEST
        value = _microdata(element, depth + 1) if is_node else stated or text_of(element)
        node.setdefault(name, []).append(value)
    return node


def _number(node: Node, *names: str) -> Decimal | None:
    values = (value for name in names for value in values_in(node.get(name)))
    return next((number for value in values if (number := parse_number(value)) is not None), None)


def _words(node: Node, *names: str) -> str | None:
    values = (value for name in names for value in values_in(node.get(name)))
    return next(filter(None, (html.unescape(str(v)).strip() for v in values if type(v) in (str, int, float))), None)
