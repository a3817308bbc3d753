"""Whether two quotations give different answers to one question."""

import re

from core.answer import values
from core.answer.evidence import Evidence
from core.terms import terms
from core.versions import likeness, subject_of

_SAME_SENTENCE = 0.6
_SAME_MATTER = 0.2
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|forbidden|prohibited|banned)\b|n['\u2019]t\b", re.IGNORECASE)


def disagree(one: tuple[Evidence, str], other: tuple[Evidence, str], language: str) -> bool:
    """They state different values for the same thing, or one denies what the other says."""
    (first, said), (second, also_said) = one, other
    if first.passage.document == second.passage.document or second.missing_name > first.missing_name:
        return False
    # The versions for two years are both found only if the question names both.
    if first.passage.document.title != second.passage.document.title and subject_of(
        first.passage.document
    ) == subject_of(second.passage.document):
        return False
    alike = likeness(said, also_said, language)
    if alike >= _SAME_SENTENCE:
        return _differ(said, also_said) or bool(_DENIAL.search(said)) != bool(_DENIAL.search(also_said))
    return alike >= _SAME_MATTER and _differ(first.span, second.span) and _same_unit(first.span, second.span, language)


def _differ(one: str, other: str) -> bool:
    """Each has a value that the other lacks. One that only says more does not disagree."""
    return bool(values.claimed(one) - values.stated(other) and values.claimed(other) - values.stated(one))


def _same_unit(one: str, other: str, language: str) -> bool:
    ours, theirs = (set(terms(re.sub(r"\S*\d\S*", "", span), language)) for span in (one, other))
    return not (ours and theirs) or bool(ours & theirs)
