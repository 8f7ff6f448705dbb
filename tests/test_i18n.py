import ast
import copy
import json
import re
import tomllib
from string import Formatter

import pytest

from browser_crawler.i18n import LOCALES, Phrase, Translator, joined, parts_of, phrase_from_json, phrase_to_json
from browser_crawler.views.templates import BUILT_IN


def placeholders(entry):
    forms = [entry] if isinstance(entry, str) else entry
    return {name for form in forms for _, name, _, _ in Formatter().parse(form) if name}


def catalog(language):
    return {
        f"{path.stem}.{name}": placeholders(entry)
        for path in (LOCALES / language).glob("*.toml")
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


ENGLISH = catalog("en")


def test_both_languages_have_the_same_keys_and_placeholders():
    assert catalog("zh") == ENGLISH


def test_every_key_in_the_code_exists_and_is_given_its_values():
    checked = 0
    for path in LOCALES.parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = isinstance(call, ast.Call) and getattr(call.func, "id", None)
            if name not in ("Phrase", "words", "joined") or not call.args:
                continue
            given = call.args[-1]
            for key in [given.body, given.orelse] if isinstance(given, ast.IfExp) else [given]:
                if isinstance(key, ast.Constant):
                    full = key.value if name != "words" or "." in key.value else f"digest.{key.value}"
                    assert full in ENGLISH, f"{path}:{call.lineno}"
                    values = {keyword.arg for keyword in call.keywords}
                    assert None in values or ENGLISH[full] <= values, f"{path}:{call.lineno}"
                    checked += 1
    assert checked


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.html")), ids=lambda path: path.name)
def test_every_key_in_a_template_exists(path):
    for key in re.findall(r"""\b(?:words|say)\(["']([^"']+)["']""", path.read_text(encoding="utf-8")):
        assert {key, f"{path.stem}.{key}", f"digest.{key}"} & ENGLISH.keys(), key


def test_a_phrase_is_english_until_it_is_shown_and_survives_storage():
    phrase = joined([Phrase("common.labelled", label="{x}", text=Phrase("digest.stories", n=1)), None, "as it is"])
    assert phrase == "{x}: 1 story; as it is"
    stored = phrase_from_json(json.loads(json.dumps(phrase_to_json(phrase))))
    for each in (phrase, stored, copy.deepcopy(phrase), str(ValueError(phrase))):
        assert Translator("zh").text(each) == "{x}：1 条；as it is"


def test_joined_parts_can_be_taken_apart_whatever_they_hold():
    assert parts_of(joined([joined(["a; b", "c"]), "d"])) == ["a; b", "c", "d"]
    assert joined([None, ""]) == ""
