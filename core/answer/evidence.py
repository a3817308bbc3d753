"""How likely it is that a passage answers the question. `docs/quality.md` says how the weights were fitted."""

import math
import re
from dataclasses import dataclass

from core import models
from core.identifiers import fit
from core.passage import Passage
from core.search import Found
from core.settings import Settings
from core.terms import terms, words
from core.text import sentences

_JUDGED = 3
_RELEVANCE, _MARGIN, _LEAD, _MISSING_NAME = 0.26, 0.07, 2.9, -2.6
_MAX_MARGIN = 12.0
_USUAL_LEAD = 0.3
_LONG_NAME = 7
# With a third of a follow-up's words in the passage, the thread counts in full.
_ENOUGH_WORDS = 1 / 3
_NAME = re.compile(r"(?<=\w)\W+([A-Z][^\W\d_]+|\d{4})\b")
_NAMES_ARE_NOT_MARKED = ("de", "lb")


@dataclass(frozen=True, kw_only=True)
class Evidence:
    passage: Passage
    asked: str
    """The question, after the one before it if the passage fits the two better."""
    confidence: float
    missing_name: float
    """How rare the rarest name is that the question has and the passage lacks."""
    span: str
    """The words that the reader takes for the answer. Empty if it sees none."""
    offset: int
    """Where they start in the passage."""


def weigh(settings: Settings, found: Found) -> list[Evidence]:
    """For the few best passages, the likeliest first."""
    question, chosen, language = found.question, settings.models, settings.search.language
    thread = question.in_thread(language)
    own = set(terms(re.sub(r"\b[Ii]t\b", "", question.asked), language))
    # "When is it?" is about nothing, however well a passage seems to fit.
    if not (own or thread):
        return []
    passages = _shortlist(found)
    texts = [passage.in_context() for passage in passages]
    spans = models.read(chosen, question.asked, texts) if chosen.reader else [None] * len(texts)
    in_thread = models.rerank(chosen, thread, texts) if thread else [passage.relevance for passage in passages]
    names = _names(question.asked, language)
    weighed = []
    for passage, text, span, relevance in zip(passages, texts, spans, in_thread, strict=True):
        present = set(terms(text, language))
        covered = _rarity(found, own & present) / _rarity(found, own) if own else 1
        # Without the follow-up's words, a passage that fits the thread only answers the earlier question again.
        gain = max(relevance - passage.relevance, 0) * min(covered / _ENOUGH_WORDS, 1)
        absent = (name for name in names if not _is_written_otherwise(found, name, text, language))
        missing = max(
            (_rarity(found, {term}) for name in absent for term in set(terms(name, language)) - present), default=0
        )
        odds = _RELEVANCE * (max(passage.relevance, -20) + gain) + _MISSING_NAME * missing
        odds += _MARGIN * min(max(span.margin, -_MAX_MARGIN), _MAX_MARGIN) if span else 0
        odds += _LEAD * (_USUAL_LEAD if passage.lead is None else passage.lead) if covered else 0
        start = span.start - (len(text) - len(passage.text)) if span and span.margin > 0 else -1
        weighed.append(
            Evidence(
                passage=passage,
                asked=thread if thread and gain and not own & present else question.asked,
                confidence=0 if _is_about_another(question.asked, text) else 1 / (1 + math.exp(-odds)),
                missing_name=missing,
                span=text[span.start : span.end] if span and start >= 0 else "",
                offset=start,
            )
        )
    return sorted(weighed, key=lambda evidence: -evidence.confidence)


def _shortlist(found: Found) -> list[Passage]:
    # A page with no text is indexed by its title, which answers nothing.
    usable = [p for p in found.passages if not p.outdated and p.text != p.document.title]
    fitting = [p for p in usable if not _is_about_another(found.question.asked, p.in_context())] or usable
    most_relevant = sorted(fitting, key=lambda passage: -passage.relevance)[:1]
    return list(dict.fromkeys([*fitting[:1], *most_relevant, *fitting[1:]]))[:_JUDGED]


def _is_about_another(question: str, text: str) -> bool:
    return fit(question, text) == -1


def _names(question: str, language: str) -> list[str]:
    """Capitals inside a sentence, and years. A name with another in brackets after it may be missing."""
    question = re.sub(r"(?:[A-Z][\w&-]* )+\([^()]*\)|\([^()]*\)", "", question)
    found = [name for sentence in sentences(question, language) for name in _NAME.findall(sentence)]
    if language in _NAMES_ARE_NOT_MARKED or question.isupper() or question.istitle():
        found = [name for name in found if name.isdigit()]
    return found


def _is_written_otherwise(found: Found, name: str, text: str, language: str) -> bool:
    """The text spells out these initials, or has the word that a name which no document has is one slip away from."""
    if name.isupper() and len(name) > 2 and re.search(r"\w+ (?:of |and |for )?".join(name), text):
        return True
    if len(name) < _LONG_NAME or any(term in found.rarity for term in terms(name, language)):
        return False
    typed = _with_one_letter_less(name.casefold())
    return any(word[0] == name[0].casefold() and typed & _with_one_letter_less(word) for word in words(text, language))


def _with_one_letter_less(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}


def _rarity(found: Found, among: set[int]) -> float:
    """A term that is nowhere in scope is as rare as can be."""
    return sum(found.rarity.get(term, 1.0) for term in among)
