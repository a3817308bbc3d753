"""Choosing the passages that the language model reads first."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from core.answer.finding import Finding
from core.documents.passage import Passage
from core.language.question import Need
from core.language.terms import terms, words
from core.models.model_set import ModelSet
from core.search.scoped import ScopedIndex

_FIRST = 8
_WITH_NEIGHBOURS = 4
_NEIGHBOURS = 2
_NEIGHBOURS_OF_A_LONG_ANSWER = {Need.STEPS: 4, Need.LIST: 4, Need.SUMMARY: 10}


def passages_to_read(findings: Sequence[Finding], index: ScopedIndex, limit: int) -> list[Passage]:
    """Return the best passages for all parts of a question and the text around the very best, the most needed first.

    `limit` counts the passages that the search found, and not their neighbours.
    """
    rankings = [_ranking(finding) for finding in findings]
    found = _in_turns(rankings)[:limit]
    neighbours: list[Passage] = []
    for finding, ranking in zip(findings, rankings, strict=True):
        if best := [passage for passage in ranking[: _WITH_NEIGHBOURS // len(findings) or 1] if passage in found]:
            count = _NEIGHBOURS_OF_A_LONG_ANSWER.get(finding.need, _NEIGHBOURS)
            neighbours += chain(*index.around(best[:1], count), *index.around(best[1:], _NEIGHBOURS))
    needed: dict[int, Passage] = {}
    for passage in (*found[:_FIRST], *neighbours, *found[_FIRST:]):
        needed.setdefault(passage.id, passage)
    return list(needed.values())


def best_passages(findings: Sequence[Finding], models: ModelSet, limit: int) -> list[Passage]:
    """Return only the passages that are about as good as the best, for a small model, which poor ones mislead."""
    rankings = []
    for finding in findings:
        best = max((passage.relevance for passage in finding.retrieval.passages), default=0)
        least = best - models.calibration.reading_range
        rankings.append([passage for passage in _ranking(finding) if passage.relevance >= least])
    return _in_turns(rankings)[:limit]


def _ranking(finding: Finding) -> list[Passage]:
    return [passage for passage in finding.retrieval.passages if not passage.outdated and not passage.ruled_out]


def _in_turns(rankings: Sequence[list[Passage]]) -> list[Passage]:
    """Return the first passage of each ranking, then the second of each, and so on, each once."""
    return list({passage.id: passage for passage in chain(*zip_longest(*rankings)) if passage}.values())


def is_worth_a_call(findings: Sequence[Finding], models: ModelSet, language: str) -> bool:
    """Tell whether anything that was found is even related to the question, as far as the local models can tell."""
    for finding in findings:
        passages = finding.retrieval.passages
        if any(passage.relevance >= models.calibration.reading_score for passage in passages):
            return True
        if passages and _is_in_another_language(finding, models, language):
            return True
    return False


def _is_in_another_language(finding: Finding, models: ModelSet, language: str) -> bool:
    """Tell whether most of the question's words are in no document, and several are no everyday words either.

    The local models then see no relation where there is one.
    """
    asked = words(finding.asked, language)
    absent = [word for word in asked if finding.retrieval.normalized_idf.keys().isdisjoint(terms(word, language))]
    return 2 * len(absent) > len(asked) and not all(map(models.vocabulary.is_common_word, absent))
