"""Whether two quotations give different answers to one question."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from core.answer import values
from core.answer.evidence import Evidence, is_as_likely
from core.answer.names import missing_names
from core.documents.passage import Passage
from core.language.cues import has_denial
from core.language.terms import terms, words
from core.language.text import sentences
from core.models.model_set import ModelSet
from core.search.query import Query
from core.search.retriever import Retrieval
from core.search.versions import subject_of, word_overlap

_AS_LIKELY = 0.15
_COMPARED = 4
_SAME_SENTENCE = 0.6
_SAME_WORDS = 0.4
_SAME_MATTER = 0.2


def rival_of(
    models: ModelSet,
    retrieval: Retrieval,
    best: Evidence,
    gathered: Sequence[Evidence],
    read: Callable[[Passage], list[Evidence]],
    language: str,
) -> Evidence | None:
    """Return the evidence from another document that also seems to answer, and disagrees with the best.

    `read` gives the evidence of a passage that was not likely enough to be gathered.
    """

    def lacking(evidence: Evidence) -> set[str]:
        return set(missing_names(retrieval, evidence.passage.in_context(), models.vocabulary, language))

    others = [other for other in gathered if is_as_likely(other.passage, best.passage, _AS_LIKELY)]
    # The reranker puts a passage that has the question's own words far above one that says the same in others.
    for passage in retrieval.passages[1:2]:
        if models.calibration.is_related(passage.relevance) and _restates_amount(passage, best, language):
            others += read(passage)
    for other in others:
        is_candidate = other.passage.document != best.passage.document
        if is_candidate and _disagree(best, other, language) and lacking(other) <= lacking(best):
            return other
    return None


def _restates_amount(passage: Passage, best: Evidence, language: str) -> bool:
    """Tell whether another document's passage rephrases the sentence that answers, with another amount."""
    if passage.outdated or passage.ruled_out or passage.document == best.passage.document or not _answer_in(best):
        return False
    answer = best.pieces[best.best].text
    return any(
        _rephrases(sentence, answer, language) and values.measure_differently(answer, sentence)
        for line in passage.text.splitlines()
        for sentence in sentences(line, language)
    )


def _rephrases(one: str, other: str, language: str) -> bool:
    """Tell whether two sentences have most words in common, numbers aside, and neither swaps one for another.

    A swap, as of "interns" for "staff", makes it the rule for something else.
    """
    ours, theirs = ([word for word in words(text, language) if not word.isdigit()] for text in (one, other))
    return word_overlap(one, other, language) >= _SAME_SENTENCE and all(
        edit != "replace" for edit, *_ in SequenceMatcher(None, ours, theirs).get_opcodes()
    )


def _disagree(first: Evidence, second: Evidence, language: str) -> bool:
    """Tell whether two passages' best sentences state different values for one thing, or one denies the other."""
    first_text, second_text = (each.pieces[each.best].text for each in (first, second))
    one, other = (_answer_in(first), first_text), (_answer_in(second), second_text)
    same_subject = subject_of(first.passage.document) == subject_of(second.passage.document)
    # The versions for two years are both found only if the question names both.
    if (same_subject and first.passage.document.title != second.passage.document.title) or _are_siblings(
        first.passage, second.passage
    ):
        return False
    overlap = word_overlap(first_text, second_text, language)
    one_denies = has_denial(first_text) != has_denial(second_text)
    if overlap >= _SAME_SENTENCE and (one_denies or _values_differ(first_text, second_text)):
        return True
    if _differ_only_by_name(one, other, language):
        return True
    if not (one[0] and other[0]):
        return (overlap >= _SAME_WORDS or same_subject) and values.measure_differently(first_text, second_text)
    is_one_matter = overlap >= _SAME_MATTER or same_subject
    return is_one_matter and _values_differ(one[0], other[0]) and _same_unit(one[0], other[0], language)


def _answer_in(evidence: Evidence) -> str:
    """Return the words that the span extractor takes for the answer, or "" if it sees none."""
    return evidence.span if evidence.span_margin > 0 else ""


def without_wrong_siblings(passages: list[Passage], query: Query, language: str) -> list[Passage]:
    """Drop the passages of pages such as "Berlin office" if the question, or else its thread, names a sibling."""
    for text in filter(None, (query.asked, query.in_thread(language))):
        rivals = passages[:_COMPARED]
        meant = [one for one in passages if not any(_is_passed_over(one, other, text, language) for other in rivals)]
        if 0 < len(meant) < len(passages):
            return meant
    return passages


def _is_passed_over(one: Passage, other: Passage, question: str, language: str) -> bool:
    """Tell whether the two are on sibling pages, and the question names the other's page but not this one's."""
    if not _are_siblings(one, other):
        return False
    asked, own, other_title = (
        set(terms(text, language)) for text in (question, one.in_context(), other.document.title)
    )
    only_own = set(terms(one.document.title, language)) - other_title
    return bool(asked & other_title - own) and not asked & only_own


def _are_siblings(one: Passage, other: Passage) -> bool:
    """Tell whether two passages stand under the same heading of pages such as "Berlin office" and "London office".

    Such pages say different things, and rightly.
    """
    if not one.section or one.section != other.section:
        return False
    ours, theirs = (set(subject_of(each.document).split()) for each in (one, other))
    return all((ours & theirs, ours - theirs, theirs - ours))


def _differ_only_by_name(one: tuple[str, str], other: tuple[str, str], language: str) -> bool:
    """Tell whether two texts, each given after its answer, have the same sentence but for the name that answers."""

    def sentences_around(name: str, text: str) -> set[str]:
        parts = (sentence for line in text.splitlines() for sentence in sentences(line, language))
        return {sentence.replace(name, "") for sentence in parts if name in sentence}

    ours, theirs = one[0], other[0]
    are_two_names = ours.istitle() and theirs.istitle() and set(ours.split()).isdisjoint(theirs.split())
    return are_two_names and not sentences_around(ours, one[1]).isdisjoint(sentences_around(theirs, other[1]))


def _values_differ(one: str, other: str) -> bool:
    """Tell whether each text has a value that the other lacks. One that only says more does not disagree."""
    return bool(values.claimed(one) - values.stated(other) and values.claimed(other) - values.stated(one))


def _same_unit(one: str, other: str, language: str) -> bool:
    """Tell whether two spans share a word besides their numbers, or either has no such word."""
    ours, theirs = (set(terms(re.sub(r"\S*\d\S*", "", span), language)) for span in (one, other))
    return not (ours and theirs) or bool(ours & theirs)
