"""What the documents say on one question, or on one part of it, and how sure that is."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from core.answer.confidence import confidence_features, highest_confidence
from core.answer.conflict import rival_of, without_wrong_siblings
from core.answer.evidence import Evidence, gather_evidence
from core.answer.excerpt import Excerpt
from core.answer.selection import choose_excerpts
from core.answer.summary import section_named, summarise
from core.documents.passage import Passage
from core.language.question import Need, need_of, tidy
from core.models.calibration import Features
from core.models.model_set import ModelSet
from core.models.network import Output
from core.search.query import Query
from core.search.retriever import Retrieval
from core.search.scoped import ScopedIndex
from core.search.versions import wording_of

SHORT_REPLY_WORDS, LONG_REPLY_WORDS = 120, 220


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The best excerpts for a question. The documents' sources have not yet confirmed them."""

    asked: str
    """The question in the asker's own words, tidied."""
    need: Need
    budget: int
    """The most words that a reply to it may have."""
    retrieval: Retrieval
    evidence: list[Evidence] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)
    conflict: bool = False
    """Whether the excerpts are two that disagree."""
    is_summary: bool = False
    """Whether the excerpt stands for a whole page or section."""
    features: Features = field(default_factory=dict)
    states: Output | None = field(default=None, compare=False)
    """The reranker's hidden states for the best sentence. With the features, they decide the confidence."""
    confidence: float = 0.0

    def reworded(self, quoted: Collection[str] = (), *, unsure: bool = False) -> list[Excerpt]:
        """Return the excerpts without what is `quoted` already, or shorter for an unsure reply."""
        if not self.excerpts or self.conflict or self.is_summary:
            return self.excerpts
        if self.excerpts[0].likeliest.text in quoted:
            return []
        return choose_excerpts(self.evidence, self.need, self.budget, quoted, unsure=unsure)


def find(
    models: ModelSet, query: Query, retrieval: Retrieval, index: ScopedIndex, language: str, parts: int
) -> Finding:
    """Read around the best passages for one of so many parts of a question, and choose what to quote."""
    asked = tidy(query.asked, language)
    need = need_of(asked)
    budget = LONG_REPLY_WORDS // parts if need.is_long or parts > 1 else SHORT_REPLY_WORDS
    retrieval = _with_usable_passages(retrieval, language)
    finding = Finding(asked=asked, need=need, budget=budget, retrieval=retrieval)
    if retrieval.query.is_about_nothing(language):
        return finding
    if not (evidence := gather_evidence(models, retrieval, index, need, language)):
        return finding
    if need is Need.SUMMARY and (section := section_named(evidence[0], retrieval.query, language)) is not None:
        finding, excerpts = replace(finding, is_summary=True), [summarise(evidence[0], section, budget)]
    else:
        excerpts = choose_excerpts(evidence, need, budget)
    first = excerpts[0].evidence
    features, states = confidence_features(models, retrieval, excerpts, need, language), first.states[first.best]
    highest = highest_confidence(models, retrieval, first, language)
    confidence = min(models.calibration.confidence(features, states), highest)
    finding = replace(
        finding, evidence=evidence, excerpts=excerpts, features=features, states=states, confidence=confidence
    )

    def read(passage: Passage) -> list[Evidence]:
        return gather_evidence(models, replace(retrieval, passages=[passage]), index, need, language)

    is_compared = need not in (Need.STEPS, Need.SUMMARY)
    if is_compared and (rival := rival_of(models, retrieval, first, evidence, read, language)):
        # Each quotation must show the sentence that was compared.
        compared = [replace(each, chances=each.chances | {each.best: 1}) for each in (first, rival)]
        both = [choose_excerpts([each], need, budget // 2)[0] for each in compared]
        both.sort(key=lambda excerpt: excerpt.evidence.passage.document.date or "", reverse=True)
        return replace(finding, excerpts=both, conflict=True)
    return finding


def without(retrieval: Retrieval, dropped: Collection[Passage]) -> Retrieval:
    """Return a retrieval without some passages. The others share the likelihood that those had."""
    left = max(1 - sum(passage.likelihood for passage in dropped), 1e-9)
    kept = [passage for passage in retrieval.passages if passage not in dropped]
    return replace(retrieval, passages=[replace(each, likelihood=min(each.likelihood / left, 1)) for each in kept])


def _with_usable_passages(retrieval: Retrieval, language: str) -> Retrieval:
    """Drop the passages that repeat an earlier one, or are on the wrong one of sibling pages."""
    distinct: dict[tuple[str, ...], Passage] = {}
    for passage in retrieval.passages:
        distinct.setdefault(wording_of(passage, language), passage)
    usable = without_wrong_siblings(list(distinct.values()), retrieval.query, language)
    return without(retrieval, [passage for passage in retrieval.passages if passage not in usable])
