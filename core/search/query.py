"""A question, and how much each turn of its conversation counts in a search."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from core.documents.passage import Passage
from core.language.identifiers import named_in
from core.language.question import (
    after_change_of_subject,
    is_whole_question,
    parts_of,
    shortened,
    tidy,
    without_request_for_summary,
)
from core.language.synonyms import Synonym, in_askers_words
from core.language.terms import terms, words
from core.language.text import one_line
from core.settings.schema import MAX_QUESTION

QUESTIONS_KEPT, ANSWERS_KEPT = 4, 3
_WORDS_IN_A_WHOLE_QUESTION = 2
_FULL_WEIGHT_WORDS = 4
_WEIGHT_WITHOUT_SUBJECT = 0.1
_WEIGHT_OF_EARLIER_QUESTION, _WEIGHT_IF_LEANING, _WEIGHT_OF_EARLIER_PART = 0.15, 0.35, 0.6
_WORDS_IN_A_FRAGMENT = 2
_POINTS_BACK = re.compile(
    r"\b(?:it|its|this|that|these|those|they|them|their|one|he|she|(?:what|how) about|what if)\b|^(?:and|or|but|then)\b"
)
_POINTS_AT_SOMETHING = re.compile(r"^(?:how|what|when|where|who|why|can|is)\b.* (?:this|that|these|those)(?: mean)?$")
_ABOUT_THE_ASKER = re.compile(r"(?:am|are|can|could|do|may|must|should|will) (?:i|we)\b", re.IGNORECASE)
_FILLER_WORDS = re.compile(
    r"\b(?:it|tell|give|provide|show|explain|elaborate|find|know|more|else|examples?|details?|information)\b"
)
_MAX_READ = 10 * MAX_QUESTION
_IN_BRACKETS = re.compile(r" \(([^()]*)\)")
_ADDRESS = re.compile(r"\]\(\S+\)")


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One earlier message of a conversation."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Query:
    """A question, with the conversation that led to it."""

    text: str
    earlier: tuple[str, ...] = ()
    """The questions before it, oldest first."""
    answers: tuple[str, ...] = ()
    """What they were answered with, oldest first."""
    is_later_part: bool = False
    """Whether the last of `earlier` was asked in the same message."""
    synonyms: tuple[Synonym, ...] = ()
    """Other ways of saying what it says. The search adds them."""
    earlier_found: tuple[Passage, ...] = field(default=(), compare=False, repr=False)
    """The ranked passages for the part before it, if it is a later part."""

    @property
    def asked(self) -> str:
        """Return the question on one line, cut to the greatest length that is searched."""
        return _truncated(self.text)

    def tidied(self, language: str) -> "Query":
        """Return the query as it is searched for, so that letter case, greetings and the like change nothing."""
        question = tidy(self.text[:_MAX_READ], language)
        if new_subject := after_change_of_subject(question):
            return Query(without_request_for_summary(new_subject))
        earlier = tuple(tidy(text[:_MAX_READ], language) for text in self.earlier[-QUESTIONS_KEPT:])
        answers = tuple(_ADDRESS.sub("]", text[:_MAX_READ]) for text in self.answers[-ANSWERS_KEPT:])
        return replace(self, text=without_request_for_summary(question), earlier=earlier, answers=answers, synonyms=())

    def parts(self, language: str) -> list["Query"]:
        """Return a query for each thing that is asked. A later part is a follow-up of those before it."""
        parts = parts_of(self.text[:_MAX_READ], language)
        if len(parts) == 1:
            return [self]
        thread = Query(self.text) if after_change_of_subject(parts[0]) else self
        return [
            Query(part, (*thread.earlier, *parts[:place]), thread.answers, is_later_part=place > 0)
            for place, part in enumerate(parts)
        ]

    def after(self, found: Sequence[Passage]) -> "Query":
        """Return this part with the ranked passages for the part before it. Often the same page answers both."""
        return replace(self, earlier_found=tuple(found))

    def turns(self, language: str) -> list[tuple[str, float]]:
        """Return the question, then the turns before it, with their weights.

        A whole question outweighs all of the thread, so a change of subject escapes it. A mere "Why?" does not.
        """
        turns = [(self.text, 1.0 if self.subject(language) or not self.earlier else _WEIGHT_WITHOUT_SUBJECT)]
        last = _WEIGHT_IF_LEANING if self.leans_on_thread(language) else _WEIGHT_OF_EARLIER_QUESTION
        last = _WEIGHT_OF_EARLIER_PART if self.is_later_part else last
        turns += [(text, last * 0.7**age) for age, text in enumerate(self.earlier[::-1][:QUESTIONS_KEPT])]
        turns += [(text, 0.25 * 0.6**age) for age, text in enumerate(self.answers[::-1][:ANSWERS_KEPT])]
        weighted = []
        for text, weight in turns:
            distinct = len(set(words(_truncated(text), language)))
            weighted.append((_truncated(text), weight * min(1, (distinct + 0.5) / _FULL_WEIGHT_WORDS)))
        return weighted

    def subject(self, language: str) -> set[int]:
        """Return the terms that say what the question is about. "When is it?" and "Give me an example" have none."""
        return set(terms(_FILLER_WORDS.sub("", self.asked), language))

    def is_about_nothing(self, language: str) -> bool:
        """Tell whether neither the question nor a thread names a subject, as in "How do I fix this?" by itself."""
        own = len(self.subject(language))
        return not self.earlier and (not own or (own == 1 and _POINTS_AT_SOMETHING.search(self.asked) is not None))

    def leans_on_thread(self, language: str) -> bool:
        """Tell whether this is a follow-up that cannot stand alone: it is very short, or has a word such as "it".

        "What is the sales bonus?" is short too, but it is a whole question with a subject of its own.
        """
        is_short = len(self.subject(language)) <= _WORDS_IN_A_FRAGMENT - is_whole_question(self.asked)
        return bool(self.earlier) and (is_short or _POINTS_BACK.search(self.asked) is not None)

    def may_change_subject(self, language: str) -> bool:
        """Tell whether a follow-up could stand alone however short it is, as "Can I bring my dog?" could."""
        is_whole = _ABOUT_THE_ASKER.match(self.asked) and not _POINTS_BACK.search(self.asked)
        return bool(self.earlier and is_whole) and len(self.subject(language)) >= _WORDS_IN_A_WHOLE_QUESTION

    def about(self, language: str) -> str:
        """Return the text whose identifiers are asked about. For "How do I fix it?" that is the thread."""
        return self.asked if named_in(self.asked) else self.for_reading(language)

    def for_reading(self, language: str) -> str:
        """Return the question as the models read it beside a text: in its thread if it leans on that."""
        thread = self.in_thread(language)
        return thread if thread and self.leans_on_thread(language) else self.alone

    @property
    def alone(self) -> str:
        """Return the question as the models read it without its thread: shortened, and with no synonym in brackets."""
        others = {synonym.other.casefold() for synonym in self.synonyms}
        typed = _IN_BRACKETS.sub(
            lambda found: "" if {*found[1].casefold().split(", ")} <= others else found[0], self.asked
        )
        return shortened(typed)

    def in_own_words(self, text: str) -> str:
        """Return a document's text as the models read it beside this question."""
        return in_askers_words(text, self.synonyms)

    def in_thread(self, language: str) -> str | None:
        """Return a follow-up joined to the last question that stood on its own, or None if it is no follow-up."""
        if not (earlier := [_truncated(text) for text in self.earlier[::-1][:QUESTIONS_KEPT]]):
            return None
        whole = (text for text in earlier if len(words(text, language)) >= _WORDS_IN_A_WHOLE_QUESTION)
        before = shortened(next(whole, earlier[0]))
        # "Can you give an example?" would fit any page that speaks of examples.
        return f"{before}? {self.alone}" if self.subject(language) else before


def query_after(history: Sequence[Turn], text: str) -> Query:
    """Return the query for a question that follows these turns."""
    earlier, answers = (tuple(turn.text for turn in history if turn.role == role) for role in ("user", "assistant"))
    return Query(text, earlier, answers)


def _truncated(text: str) -> str:
    return one_line(text[: 4 * MAX_QUESTION])[:MAX_QUESTION]
