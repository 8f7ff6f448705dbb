"""Stores messages so that they can be translated when they are read.

A message's own column holds its English text. The row's `phrases` column holds its key and values.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import peewee

from browser_crawler.i18n import Phrase, phrase_from_json, phrase_to_json


class _PhraseAccessor(peewee.FieldAccessor):
    def __get__(self, instance: Any, instance_type: Any = None) -> Any:
        text = super().__get__(instance, instance_type)  # type: ignore[no-untyped-call]
        if instance is not None and text and instance.phrases:
            # The English text is right whenever the two differ, as after a release that rewords the phrase.
            with suppress(KeyError, TypeError, ValueError):
                if (phrase := phrase_from_json(instance.phrases[self.name])) == text:
                    return phrase
        return text


class _PhraseField(peewee.TextField):
    """A text column that is read as a Phrase, if the row has one for it."""

    accessor_class = _PhraseAccessor


if TYPE_CHECKING:
    PhraseField = peewee.TextField
else:
    PhraseField = _PhraseField


def with_phrases(**messages: str | None) -> dict[str, Any]:
    """Returns the columns to write for a row's messages. Give all of them, since they share one column."""
    phrases = {name: phrase_to_json(text) for name, text in messages.items() if isinstance(text, Phrase)}
    return {**messages, "phrases": phrases or None}
