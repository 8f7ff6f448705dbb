"""Names the categories. Besides the built-in ones, each new table in the user's rules.toml is one."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator

CATEGORIES = (
    "ai",
    "frontend",
    "languages",
    "backend",
    "devops",
    "security",
    "mobile",
    "tools",
    "hardware",
    "career",
    "general",
)


def category_name(text: str) -> str:
    """Returns the name under which a category is stored: `Home Lab` is `home-lab`."""
    if not (name := "-".join(unicodedata.normalize("NFKC", text).lower().split())):
        raise ValueError("a category needs a name")
    return name


CategoryName = Annotated[str, AfterValidator(category_name)]
