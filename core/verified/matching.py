"""Whether an asked question is a stored one in other words, or only a near miss.

Embedders and rerankers put "my bike" as close to "my dog" as any rewording. An entailment model tells them apart,
together with a look at the words that differ.
"""

import logging
import math
from dataclasses import dataclass
from difflib import SequenceMatcher

from core.errors import RefdeskError
from core.language.question import focus_of, parts_of, shortened, tidy
from core.language.terms import words
from core.models.calibration import Features, weighted_sum
from core.models.model_set import ModelSet
from core.models.reranker import LocalReranker
from core.settings.schema import Settings
from core.verified.differences import (
    asks_for_other_kind,
    has_other_direction,
    has_other_name,
    has_other_number,
    subject_words,
    unmatched,
)
from core.verified.respelling import respelled
from core.verified.vectors import unit_of_distance

# `bench/verified.py --fit` gives these.
WEIGHTS = {
    "distance": -3.11,
    "entailed": 0.258,
    "entailed_both_ways": 0.278,
    "contradicted": -0.197,
    "relevance": 0.206,
    "relevance_without_story": 0.119,
    "relevance_to_its_own": -0.464,
    "has_story": 1.491,
    "span_margin": 0.077,
    "same_frame": -5.572,
    "added_in_same_frame": -2.436,
    "added": 0.271,
    "dropped": -0.877,
    "dropped_share": 4.999,
    "other_kind": -0.941,
}
THRESHOLD = -6.51
_ANSWER_READ = 300
_MAX_SPAN_MARGIN = 12.0
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Matcher:
    settings: Settings
    models: ModelSet

    def fits(self, question: str, wording: str, answer: str, distance: float) -> bool:
        """Tell whether the answer to a stored wording answers a tidied question, which is at this distance from it."""
        if question == tidy(wording, self.settings.search.language):
            return True
        try:
            features = self.features(question, wording, answer, distance)
        except RefdeskError as error:
            log.warning("%s Until then, a verified answer fits only its own wordings.", error)
            return False
        return features is not None and weighted_sum(WEIGHTS, features) >= THRESHOLD

    def features(self, question: str, wording: str, answer: str, distance: float) -> Features | None:
        """Return the signs of whether a tidied question asks what a wording does, or None if it plainly does not."""
        language, vocabulary = self.settings.search.language, self.models.vocabulary
        # The answer would leave the other part of a question unanswered, and documents may answer both.
        if len(parts_of(question, language)) > len(parts_of(wording, language)):
            return None
        stored, answer = shortened(tidy(wording, language)), answer[:_ANSWER_READ]
        asked = respelled(shortened(question), stored, language, vocabulary)
        if has_other_number(question, tidy(wording, language)):
            return None
        if language == "en" and (has_other_direction(asked, stored) or has_other_name(asked, wording, vocabulary)):
            return None
        judge = self.models.entailment.judge
        verdicts = [judge(f"{stored}?", f"{asked}?"), judge(f"{asked}?", f"{stored}?")]
        added, dropped = self._distances_of_differing_words(asked, stored, answer)
        same_frame = SequenceMatcher(None, asked.split(), stored.split()).ratio()
        return {
            "distance": distance,
            # A rewording often adds or drops a detail, so that only one question follows from the other.
            "entailed": _logit(max(verdict.entailed for verdict in verdicts)),
            "entailed_both_ways": _logit(min(verdict.entailed for verdict in verdicts)),
            "contradicted": _logit(max(verdict.contradicted for verdict in verdicts)),
            **self._signs_of_an_answer(asked, stored, f"{wording} {answer}"),
            # Shared words alone make two questions look alike. The more they share, the more a new word matters.
            "same_frame": same_frame,
            "added_in_same_frame": max(added, default=0) * same_frame,
            "added": sum(added),
            "dropped": sum(dropped),
            "dropped_share": sum(dropped) / max(len(subject_words(stored, language)), 1),
            "other_kind": float(language == "en" and asks_for_other_kind(asked, stored)),
        }

    def _signs_of_an_answer(self, asked: str, stored: str, text: str) -> Features:
        """Return how well the stored question with its answer fits the asked one, as a passage would be judged."""
        # The weights are fitted to the local reranker, so a rerank server is not asked.
        reranker, extractor = LocalReranker(self.settings.models), self.models.span_extractor
        focus = focus_of(asked, self.settings.search.language)
        relevance = {question: reranker.score(question, [text])[0] for question in {asked, focus, stored}}
        margin = extractor.extract(f"{asked.capitalize()}?", [text])[0].margin if extractor else 0
        return {
            "relevance": relevance[asked],
            "relevance_without_story": relevance[focus],
            "relevance_to_its_own": relevance[stored],
            "has_story": float(focus != asked),
            "span_margin": min(max(margin, -_MAX_SPAN_MARGIN), _MAX_SPAN_MARGIN),
        }

    def _distances_of_differing_words(self, asked: str, stored: str, answer: str) -> tuple[list[float], list[float]]:
        """Return how far each added word, and each dropped one, is from the nearest word of the other question.

        A word that the answer has does not count as added. Unrelated words are about 1 apart.
        """
        language, name = self.settings.search.language, self.settings.models.embedder
        added, dropped = unmatched(asked, f"{stored} {answer}", language), unmatched(stored, asked, language)
        ours, theirs = words(asked, language), words(stored, language)
        if not (needed := [*dict.fromkeys([*added, *dropped, *(theirs if added else ()), *(ours if dropped else ())])]):
            return [], []
        if not (embedder := self.models.embedder_named(name)):
            raise RefdeskError(f'The model "{name}" (models.embedder) cannot be loaded.')
        vectors = dict(zip(needed, embedder.embed_queries(needed), strict=True))
        unit = unit_of_distance(name, embedder)

        def distance(word: str, others: list[str]) -> float:
            return min((float(1 - vectors[word] @ vectors[other]) / unit for other in others), default=1.0)

        return [distance(word, theirs) for word in added], [distance(word, ours) for word in dropped]


def _logit(probability: float) -> float:
    """Return the log odds, kept within about ±7 so that no one verdict outweighs all else."""
    return math.log((probability + 0.001) / (1.001 - probability))
