"""What counts as a secret, and taking secrets out of text and links.

A value is a secret by its name or by its look. Crawled items lose only those, since hiding a harmless value would
damage them. Logs and evidence also lose the `doubtful` ones: long values that nothing shows to be harmless.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from html.entities import html5
from typing import Any
from urllib.parse import unquote

from browser_crawler.i18n import Phrase

HIDDEN = "***"
# Anything shorter is no secret, and hiding it would shred the text around it.
_SHORTEST = 4
_LONGEST_ENCODED = 4096  # No link carries more, and a pattern for it would be slow to build.

_ALWAYS_SECRET = re.compile(
    r"token(?!iz)|secret|passw|passphrase|credential|bearer|authoriz|(?:api|access|private|pass) ?key"
)
# These also name harmless things: `key=python`, `DESKTOP_SESSION=ubuntu`.
_OFTEN_SECRET = re.compile(
    r"session|sess ?id|cookie|[cx]srf|nonce|signature|ticket|authentic|remember|(?:app|auth|feed)key"
    r"|\b(?:o?auth|sig|sign|jwt|sid|sess|pwd?|pass|pat|key|uuid|device)\b"
)
# By the last word: TOKEN_URL is no token.
_DESCRIBES = re.compile(
    r"\b(?:url|uri|host|domain|endpoint|file|path|dir|sock|type|user|username|name|consent|(?:sort|order|search) key)$"
)
_PUBLIC = re.compile(
    r"\b(?:id|login|list|playlist|channel|user|org|repo|board|company|group|topic|tag|category|collection|q|query"
    r"|commit|tree|blob|version|cursor|hash|lang|language|locale|theme|tz|timezone|city)s?$"
)
_ADDRESS = re.compile(r"[a-z][a-z\d+.-]*://", re.IGNORECASE)
_HOST = re.compile(r"(?:[\w.+-]+@)?(?:(?:[a-z\d-]+\.)+(?:[a-z]{2,12}|\d{1,3})|localhost)(?::\d+)?")
# What ordinary text could hold by chance.
_WORD = re.compile(r"[A-Za-z][a-z]{0,11}|[^\x00-\x7f]+|(?:/[a-z._-]+)+|[^\W\d]+(?: [^\W\d]+)+")
_WORDLIKE_KEY = re.compile(r"[A-Za-z]{8,}|(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d]{6,7}")
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
# Only in a text that is one address may the login hold a space.
_CREDENTIALS = re.compile(r"(^\s*[\w+.-]+://)[^/?#\\]*@|(://)[^/?#\\\s]*@")
PASSWORD_IN_ADDRESS = re.compile(r"(?:://[^/:]*:(?=[^/]*@)|[?&]pass(?:word)?=)([^/&]*?)(?=@[^@]*?(?:[/?]|$)|&|$)")
_HIDDEN_PARAMETER = re.compile(r"(?:[^=]*=)?\*\*\*(?:=|%3[dD])*")


def is_secret_name(name: str) -> bool:
    """Tells whether a header, parameter, cookie or variable of this name may hold a secret."""
    words = _words(name)
    return bool(_ALWAYS_SECRET.search(words) or _OFTEN_SECRET.search(words)) and not _DESCRIBES.search(words)


def looks_like_token(value: str) -> bool:
    """Tells whether the value seems made by a machine: no word, slug, date or host name looks like this."""
    if len(value) < 12 or not re.fullmatch(r"[!-~]+", value) or _HOST.fullmatch(value):
        return False
    runs = re.findall(r"[A-Za-z\d+=]+", value)
    # Keys often come in parts, as in sk-live-abcdef123456.
    is_numbered = len(value) >= 16 and re.search(r"\d{5}", value) and re.search("[A-Za-z]{2}", value)
    return bool(_UUID.search(value) or is_numbered) or _changes(value) >= 6 or any(map(_is_random, runs))


def is_secret(name: str, value: str, *, doubtful: bool = False) -> bool:
    words = _words(name)
    if is_secret_name(name):
        if _ALWAYS_SECRET.search(words):
            return len(value) >= 6 or (len(value) >= _SHORTEST and not value.isalpha() and not value.isdigit())
        return len(value) >= 8 and (doubtful or not _WORD.fullmatch(value))
    if _DESCRIBES.search(words) or _HOST.fullmatch(value):
        return False
    if _PUBLIC.search(words):
        return doubtful and looks_like_token(value)
    return looks_like_token(value) or (doubtful and len(value) >= 8)


def secrets_of(pairs: Iterable[tuple[str, str]], *, doubtful: bool = False) -> list[str]:
    """Returns the secrets in named values, such as variables, headers or cookies.

    A value may be an address, or JSON.
    """
    return list(dict.fromkeys(secret for name, value in pairs for secret in _secrets(name, value, doubtful)))


def secrets_of_address(address: str, *, doubtful: bool = False) -> list[str]:
    """Returns an address's password and tokens.

    Ask for the `doubtful` parts of a webhook, whose token may be anywhere.
    """
    place, _, query = address.partition("://")[2].partition("#")[0].partition("?")
    authority, *steps = place.split("/")
    found = PASSWORD_IN_ADDRESS.findall(address)
    found += [part for part in re.split("[:@]", authority) if looks_like_token(part)]
    # A step of the path is named by the one before it: /channel/ID, /token/VALUE.
    for name, step in zip(["", *steps], steps, strict=False):
        stem = re.sub(r"\.[a-z]{3,4}$", "", step.partition(";")[0])
        # A slug may hold a number or a product's name, so only a long random part counts here.
        is_random = _UUID.search(stem) or any(map(_is_random, re.findall(r"[A-Za-z\d+=]{12,}", stem)))
        if len(stem) >= 16 and (is_random or is_secret_name(name)) and is_secret(name, stem):
            found.append(stem)
    for pair in [*query.split("&"), *place.split(";")[1:]]:
        name, value = pair.split("=", 1) if "=" in pair else ("", pair)
        if is_secret(name, unquote(value)) and not _ADDRESS.match(unquote(value)):
            found.append(value)
        elif is_secret_name(name) and _WORDLIKE_KEY.fullmatch(value):
            found.append(pair)  # It may also be a search term, so the word alone stays in titles and paths.
    if doubtful:
        parts = re.split(r"[/:@?&=#,]", address.partition("://")[2])
        long = (part for part in parts if len(part) >= 16 or (len(part) >= 6 and re.search(r"\d", part)))
        found += [part for part in long if not _HOST.fullmatch(part)]
    return list(dict.fromkeys(filter(None, [*found, *map(unquote, found)])))


def secrets_of_environment(env: Mapping[str, str], *, doubtful: bool = False) -> list[str]:
    """Returns the secrets in `.env`, and in those shell variables that have a secret's name or hold a login."""
    pairs = [
        (name, value)
        for name, value in env.items()
        if name not in os.environ or (is_secret_name(name) and name != "PWD") or _CREDENTIALS.search(value)
    ]
    # With POSTGRES_PASSWORD=postgres, hiding the word in every headline would damage them and give it away.
    return [secret for secret in secrets_of(pairs, doubtful=doubtful) if doubtful or not _WORD.fullmatch(secret)]


def named_values(data: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yields each string in JSON-like data, with the nearest key above it."""
    waiting = [(name, data)]
    while waiting:
        name, node = waiting.pop()
        if isinstance(node, str):
            yield name, node
        elif isinstance(node, dict):
            waiting += [(str(key), value) for key, value in node.items()]
        elif isinstance(node, list | tuple):
            waiting += [(name, value) for value in node]


def strip_credentials(text: str, mark: str = "") -> str:
    """Puts `mark` in the place of each address's `user:password@`."""
    return _CREDENTIALS.sub(rf"\g<1>\g<2>{mark}", text) if "@" in text else text


def hide_named_secrets(text: str) -> str:
    """Hides the values that JSON in the text calls secrets, for those that no Redactor has learnt."""
    pair = r'("([\w-]{1,64})"\s*:\s*")([^"]{8,})'
    return re.sub(pair, lambda found: found[1] + HIDDEN if is_secret_name(found[2]) else found[0], text)


class Redactor:
    """Hides the secrets that it was given, also where they are percent-encoded or escaped for JSON or HTML."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # Each with its longest part that no encoding changes. Few texts hold that, so few are searched.
        self._secrets: dict[str, str] = {}
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        new = {
            secret: max(re.split("[^A-Za-z0-9]", secret), key=len)
            for secret in secrets
            if len(secret) >= _SHORTEST and secret not in self._secrets
        }
        if new:
            # Longest first, so that a secret that contains another is hidden whole.
            self._secrets = dict(sorted((self._secrets | new).items(), key=lambda entry: -len(entry[0])))

    def __call__(self, text: str) -> str:
        """Hides the secrets. A Phrase stays one, unless a secret reaches beyond one of its values."""
        if isinstance(text, Phrase) and self:
            text = text.map_text(self)
        hidden = self._hide(text)
        return text if hidden == text else hidden

    def _hide(self, text: str) -> str:
        for secret, plain_part in self._secrets.items():
            if plain_part in text:
                text = text.replace(secret, HIDDEN)
                if plain_part in text and len(secret) <= _LONGEST_ENCODED:
                    text = _pattern(secret).sub(HIDDEN, text)
        return text

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def finds(self, body: bytes) -> bool:
        return bool(self) and self(text := body.decode(errors="replace")) != text

    def link(self, url: str) -> str:
        """Returns the link without its login and secret parameters, so that it still opens wherever it can."""
        url = self(strip_credentials(url))
        if HIDDEN not in url:
            return url
        page, _, fragment = re.sub(r";[\w.-]+=\*\*\*", "", url).partition("#")
        fragment = _without_hidden(fragment.partition("?")[0], "?", fragment.partition("?")[2])
        return _without_hidden(_without_hidden(*page.partition("?")), "#", fragment)

    def data(self, value: Any) -> Any:
        """Returns jSON-like data without secrets. A string that is one web address is treated as a link."""
        if isinstance(value, str):
            return self.link(value) if re.fullmatch(r"https?://\S+", value) else self(value)
        if isinstance(value, dict):
            return {self(key): self.data(part) for key, part in value.items()}
        return [self.data(part) for part in value] if isinstance(value, list) else value


def _without_hidden(start: str, mark: str, parameters: str) -> str:
    kept = "&".join(pair for pair in parameters.split("&") if not _HIDDEN_PARAMETER.fullmatch(pair))
    return f"{start}{mark}{kept}" if kept else start


def _words(name: str) -> str:
    return " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_random(run: str) -> bool:
    if len(run) >= 16 and re.search(r"\d", run) and re.search("[A-Za-z]", run):
        return not re.fullmatch(r"[A-Za-z]+\d{1,4}", run)
    if len(run) >= 24 or (len(run) >= 8 and _changes(run) >= 3):
        return not run.isdigit()
    return len(run) >= 16 and len(re.findall("[a-z][A-Z]", run)) >= 5


def _changes(text: str) -> int:
    """Counts how often a digit follows a letter, or a letter a digit."""
    return len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", text))


def _secrets(name: str, value: str, doubtful: bool) -> Iterator[str]:
    # A page that repeats a cookie shows it as the server read it: decoded, and without its quotes.
    decoded = unquote(value).strip('"')
    if _ADDRESS.match(decoded):
        yield from secrets_of_address(value if _ADDRESS.match(value) else decoded, doubtful=doubtful)
        return
    if decoded.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            # A site's stored data holds its articles' ids too, so here only a name makes a secret.
            yield from secrets_of(pair for pair in named_values(json.loads(decoded), name) if is_secret_name(pair[0]))
            yield from [value, decoded] if doubtful and len(value) >= 8 else []
            return
    if _words(name).endswith("cookie") and "=" in value.rstrip("="):
        cookies = (pair.strip().partition("=") for pair in value.split(";"))
        yield from secrets_of(((key, content) for key, _, content in cookies), doubtful=doubtful)
    elif scheme := re.match(r"(?i)(?:bearer|basic|token) +", value):
        yield from secrets_of([("token", value[scheme.end() :])])
    elif is_secret(name, decoded, doubtful=doubtful):
        yield from (value, decoded)


@lru_cache(maxsize=256)
def _pattern(secret: str) -> re.Pattern[str]:
    # A server reads `+` in a query as a space, and writes a space as `+`.
    return re.compile("".join(_spellings("+ " if letter in "+ " else letter, 2) for letter in secret))


@lru_cache(maxsize=1024)
def _spellings(letters: str, depth: int) -> str:
    """Returns a pattern for any one of the letters, under as many as `depth` encodings."""
    if not depth or (letters.isascii() and letters.isalnum()):
        return f"[{re.escape(letters)}]"
    percent, slash, amp, hash_, end = (_spellings(mark, depth - 1) for mark in "%\\&#;")
    forms = []
    for letter in letters:
        units = re.findall("....", letter.encode("utf-16-be", "surrogatepass").hex())
        names = [name[:-1] for name, meant in html5.items() if meant == letter and name.endswith(";")]
        number = f"{hash_}(?:0*{ord(letter)}|(?i:x0*{ord(letter):x}))"
        forms += [
            "".join(f"{percent}(?:25)?(?i:{byte:02x})" for byte in letter.encode(errors="surrogatepass")),
            "".join(f"{slash}u(?i:{unit})" for unit in units),
            f"{amp}(?:{'|'.join([number, *names])}){end}",
            *([slash + _spellings(letter, depth - 1)] if letter in "/\\\"'" else []),
            *([f"{slash}n"] if letter == "\n" else []),
        ]
    return f"(?:{'|'.join([*forms, f'[{re.escape(letters)}]'])})"
