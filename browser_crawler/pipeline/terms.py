"""The types of the words and domains that users list in settings and rules."""

from typing import Annotated

from pydantic import AfterValidator

from browser_crawler.pipeline.links import domain_of
from browser_crawler.pipeline.words import checked_term
from browser_crawler.tomlfile import OneOrMany

Term = Annotated[str, AfterValidator(checked_term)]
Domain = Annotated[str, AfterValidator(domain_of)]
Terms = Annotated[tuple[Term, ...], OneOrMany]
Domains = Annotated[tuple[Domain, ...], OneOrMany]
