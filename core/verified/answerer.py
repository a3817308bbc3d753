"""Finding the verified answer that fits a question."""

from bisect import bisect_right
from dataclasses import dataclass

from core.search.query import Query
from core.search.scoped import ScopedIndex
from core.search.verified import ReviewReason, VerifiedAnswer
from core.verified.matching import Matcher
from core.verified.reply import VerifiedReply
from core.verified.vectors import Near, QuestionVectors

MARKED = 1.0
"""An answer with the mark has more confidence than this, and no other answer has."""
# Judging a wording is slow, and one that is much further away than the nearest hardly ever fits.
_JUDGED = 3
_FURTHER = 0.1
_READ_AT_FIRST = 16


@dataclass(frozen=True)
class VerifiedAnswerer:
    vectors: QuestionVectors
    matcher: Matcher

    def answer(self, query: Query, index: ScopedIndex) -> VerifiedReply | None:
        """Return the verified answer in the index that best fits the question, or None if none fits.

        One that is overdue is returned only if none with the mark fits. One whose source has changed never is.
        """
        question = query.tidied(self.vectors.settings.search.language).asked
        overdue = None
        for distance, answer, wording in _nearest_readable(self.vectors.near(question), index):
            if self.matcher.fits(question, wording, answer.text, distance) and not index.withheld(answer.sources):
                if not answer.review:
                    return _reply(answer, MARKED + 1 / (1 + distance))
                overdue = overdue or _reply(answer, self.vectors.models.calibration.threshold)
        return overdue


def _nearest_readable(near: list[Near], index: ScopedIndex) -> list[tuple[float, VerifiedAnswer, str]]:
    """Return the wordings to judge, with their distances and answers: the nearest few that the audience may read.

    Thousands may be near, so they are read in growing batches, until the rest can change nothing.
    """
    found: list[tuple[float, VerifiedAnswer, str]] = []
    start = 0
    while start < len(near) and len(found) < _JUDGED and not (found and near[start].distance > found[0][0] + _FURTHER):
        last = near[min(len(near), 4 * start + _READ_AT_FIRST) - 1]
        # Wordings that are equally near stay in one batch.
        end = bisect_right(near, last.distance, key=lambda each: each.distance)
        readable = {each.reference: each for each in index.verified({each.reference for each in near[start:end]})}
        for distance, reference, position in near[start:end]:
            answer = readable.get(reference)
            # An answer that is being edited may have fewer wordings than its vectors say.
            if answer and answer.review in (None, ReviewReason.OVERDUE) and position < len(answer.wordings):
                found.append((distance, answer, answer.wordings[position]))
        start = end
    # Of two answers to the same question, the one that was verified later wins.
    found.sort(key=lambda each: (each[0], bool(each[1].review), -each[1].verified.timestamp()))
    return [each for each in found[:_JUDGED] if each[0] <= found[0][0] + _FURTHER]


def _reply(answer: VerifiedAnswer, confidence: float) -> VerifiedReply:
    return VerifiedReply(verified=answer, confidence=confidence, retrieved=(answer.as_document, *answer.sources))
