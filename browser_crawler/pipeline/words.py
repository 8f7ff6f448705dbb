"""Finding terms in text: whole words in scripts that use spaces, substrings in Chinese.

Case and character width don't matter. A word also matches its plural (`LLMs`) and itself with a version (`Vue3`,
`C++26`), and a space, hyphen, dot, slash or underscore inside a term stands for any of them.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKEN = re.compile(
    rf"""{_LETTER}{{2,}}
    | [a-z](?:\+\+|\#)                                            # C++ and C# are not C
    | \d+(?={_LETTER}{{2}})                                       # 2026AI
    | [^\W_{_UNSPACED}]+                                          # k8s, S3, 3D
    | (?:(?<![a-z0-9]) | (?<=asp|ado)(?<![a-z]...) | (?<=vb|ml)(?<![a-z]..))
      \.net(?![a-z])                                              # .NET and ASP.NET, but not example.net
    | [^\s\-_./]                                                  # a Chinese character, or a mark that ends a phrase
    | (?<=[{_UNSPACED}])[\s\-_./]+(?=[{_UNSPACED}])               # 北京 东城 has no 京东 in it
    """,
    re.VERBOSE,
)
_LOOKALIKES = re.compile("[\u2010-\u2013\u2019\u00ad\u200b\u2060\ufe0f]")
_PLAIN = {"\u2010": "-", "\u2011": "-", "\u2012": "-", "\u2013": "-", "\u2019": "'"}
_NOT_PLURALS = frozenset({"news", "https", "windows", "means"})

Tokens = tuple[str, ...]


def tokens_of(text: str) -> Tokens:
    """Splits text into tokens. Two terms with the same tokens are the same term."""
    if not text.isascii():
        text = _LOOKALIKES.sub(lambda mark: _PLAIN.get(mark[0], ""), unicodedata.normalize("NFKC", text))
    return tuple(_TOKEN.findall(text.casefold()))


def checked_term(term: str) -> str:
    """Checks a term that a user wrote. Raises ValueError if it could never match what they meant."""
    if not term.strip(" \t\n\u3000-_./"):
        raise ValueError("is empty. Write a word or remove it")
    if re.search(r"\w\s*[,;，；、]\s*[^\W\d]", term):
        raise ValueError('holds several words. Give each its own quotes: ["one", "two"]')
    return term.strip()


class Words:
    """A set of terms. Searching costs the same however many there are."""

    def __init__(self, terms: Iterable[str]) -> None:
        exact = {tokens: term for term in terms if (tokens := tokens_of(term))}
        plurals = {(*tokens[:-1], plural): term for tokens, term in exact.items() if (plural := _plural(tokens[-1]))}
        self._terms = plurals | exact
        self._first_tokens = {tokens[0] for tokens in self._terms}
        self._openings = {tokens[:size] for tokens in exact for size in range(1, len(tokens))}

    def found_in(self, text: str) -> list[str]:
        """Returns the terms in the text, spelled as they were given, each once, in order of appearance."""
        return list(dict.fromkeys(term for _, _, term in self._matches(text))) if self._terms else []

    def longest_in(self, text: str) -> list[str]:
        """Returns the terms in the text that are not part of a longer one: `React Native`, but not its `React`."""
        longest = {start: (end, term) for start, end, term in self._matches(text)}
        found, reached = {}, 0
        for end, term in longest.values():
            if end > reached:
                found[term] = reached = end
        return list(found)

    def _matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        tokens = tokens_of(text) if self._terms else ()
        for start in [at for at, token in enumerate(tokens) if token in self._first_tokens]:
            for end in range(start + 1, len(tokens) + 1):
                phrase = tokens[start:end]
                if phrase in self._terms:
                    yield start, end, self._terms[phrase]
                if phrase not in self._openings:
                    break


def _plural(word: str) -> str | None:
    """Returns a word's plural.

    Very short words get None, because theirs is usually another word: `IO`, `iOS`; `CS`, `CSS`.
    """
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return None
    if word.endswith("y") and word[-2] not in "aeiou":
        return f"{word[:-1]}ies"
    plural = f"{word}es" if word.endswith(("s", "x", "ch", "sh")) else f"{word}s"
    return None if plural in _NOT_PLURALS else plural
