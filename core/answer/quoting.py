"""Answering by quotation. The reply is sure, unsure with the closest passages, or a refusal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.answer.answerer import Criteria
from core.answer.excerpt import Excerpt
from core.answer.finding import Finding, find, without
from core.answer.types import CONFLICT, Answer, Statement
from core.documents.document import Document
from core.documents.passage import Passage
from core.language.question import focus_of
from core.language.terms import terms
from core.language.text import one_line
from core.llm.prompts import inert
from core.models.model_set import ModelSet
from core.search.query import Query
from core.search.scoped import ScopedIndex
from core.search.versions import subject_of
from core.settings.schema import Settings

_CLOSEST = 2
_RELATED = 3
_NUMBER = re.compile(r"(?<![\w-])\d+\b")
_WORTH_A_GUESS = 0.4
"""Beside a sure answer to one part, another part is quoted with a warning from this share of the threshold on."""


@dataclass(frozen=True)
class QuotingAnswerer:
    """Answers with the documents' own words, and needs no language model."""

    settings: Settings
    models: ModelSet

    def answer(self, query: Query, index: ScopedIndex, criteria: Criteria) -> Answer:
        return self.reply_from(self.findings(query, index, criteria), index, criteria)

    def findings(self, query: Query, index: ScopedIndex, criteria: Criteria) -> list[Finding]:
        """Search for each part of the question, and return what was found in documents that are confirmed."""
        parts = query.parts(self.settings.search.language)
        findings: list[Finding] = []
        for part in parts:
            before = findings[-1].retrieval.passages if findings else ()
            findings.append(self._confirmed_finding(part.after(before), len(parts), index, criteria))
        return findings

    def reply_from(self, findings: Sequence[Finding], index: ScopedIndex, criteria: Criteria) -> Answer:
        """Return the answer if any part of the question has a sure one, and otherwise a refusal."""
        needed = self.models.calibration.needed_confidence(unprompted=criteria.unprompted)
        confidence = max(finding.confidence for finding in findings)
        if confidence < needed or confidence <= criteria.to_beat or not confidence:
            return replace(self.refusal(findings, index, criteria), closest=self._closest(findings, index, criteria))
        statements: list[Statement] = []
        quoted: set[str] = set()
        unanswered = []
        for finding in findings:
            asked = focus_of(finding.asked, self.settings.search.language)
            if not finding.confidence or finding.confidence < (1 if criteria.unprompted else _WORTH_A_GUESS) * needed:
                unanswered.append(asked)
                continue
            excerpts = _if_confirmed(finding.reworded(quoted), finding, index) if quoted else finding.excerpts
            own = [excerpt.statement() for excerpt in excerpts]
            if finding.conflict and len(findings) > 1:
                own[-1] = _with_note(own[-1], CONFLICT)
            if own and finding.confidence < needed:
                own[-1] = _with_note(own[-1], f'I am not sure that this answers "{inert(one_line(asked))}".')
            elif finding.confidence < needed:
                # Its best text is quoted already, as the answer to another part.
                unanswered.append(asked)
            statements += own
            quoted.update(piece.text for excerpt in excerpts for piece in excerpt.pieces)
        conflict = len(findings) == 1 and findings[0].conflict
        return Answer(
            statements=tuple(statements), confidence=confidence, unanswered=tuple(unanswered), conflict=conflict
        )

    def refusal(self, findings: Sequence[Finding], index: ScopedIndex, criteria: Criteria) -> Answer:
        """Return a refusal, which names the confirmed documents near the question if the criteria allow."""
        if not criteria.suggest_related:
            return Answer()
        passages = [passage for finding in findings for passage in finding.retrieval.passages]
        while withheld := index.withheld(related := self._related(passages)):
            passages = [passage for passage in passages if passage.document not in withheld]
        return Answer(related=related)

    def _confirmed_finding(self, query: Query, parts: int, index: ScopedIndex, criteria: Criteria) -> Finding:
        """Return the finding for one part. If a source withholds a quoted document, choose again among the others."""
        retrieval = index.search(query)
        while True:
            finding = find(self.models, query, retrieval, index, self.settings.search.language, parts)
            is_shown = finding.confidence >= self._least_shown(criteria)
            documents = [excerpt.evidence.passage.document for excerpt in finding.excerpts if is_shown]
            if not (withheld := index.withheld(documents)):
                return finding
            retrieval = without(retrieval, [passage for passage in retrieval.passages if passage.document in withheld])

    def _least_shown(self, criteria: Criteria) -> float:
        """Return the confidence below which nothing of a finding is shown."""
        calibration = self.models.calibration
        needed = calibration.needed_confidence(unprompted=criteria.unprompted)
        return needed if criteria.unprompted else min(calibration.least_confidence, _WORTH_A_GUESS * needed)

    def _closest(self, findings: Sequence[Finding], index: ScopedIndex, criteria: Criteria) -> tuple[Statement, ...]:
        """Return the quotations of an unsure reply: the best for each part, or the best two for a single one."""
        closest: list[Statement] = []
        for finding in findings:
            if finding.confidence >= self._least_shown(criteria) and not criteria.unprompted:
                excerpts = _if_confirmed(finding.reworded(unsure=True), finding, index)
                near = [excerpt for excerpt in excerpts if self._bears_on(excerpt, finding.retrieval.query)]
                closest += [excerpt.statement() for excerpt in near[: _CLOSEST if len(findings) == 1 else 1]]
        return tuple(dict.fromkeys(closest))[:_CLOSEST]

    def _bears_on(self, excerpt: Excerpt, query: Query) -> bool:
        """Tell whether an excerpt has anything to do with the question. In a small library, any text can lead."""
        passage, language = excerpt.evidence.passage, self.settings.search.language
        # A year or an amount in common is no sign of a common subject.
        text = _NUMBER.sub("", query.in_own_words(passage.in_context(excerpt.text)))
        shared = query.subject(language).intersection(terms(text, language))
        # Only in English are words such as "the" known to mean nothing.
        return bool(shared and language == "en") or self.models.calibration.is_related(passage.relevance)

    def _related(self, passages: list[Passage]) -> tuple[Document, ...]:
        """Return a few documents about the question's subject. An old version stands for the one that replaces it."""
        near = [passage for passage in passages if self.models.calibration.is_related(passage.relevance)]
        replaced = {subject_of(passage.document) for passage in near if passage.outdated}
        related: dict[Document, None] = {}
        for passage in passages:
            if not passage.outdated and (passage in near or subject_of(passage.document) in replaced):
                related[passage.document] = None
        return tuple(related)[:_RELATED]


def _if_confirmed(reworded: list[Excerpt], finding: Finding, index: ScopedIndex) -> list[Excerpt]:
    """Return a finding's reworded excerpts, or its own if a source withholds one of their documents."""
    withheld = index.withheld([excerpt.evidence.passage.document for excerpt in reworded])
    return finding.excerpts if withheld else reworded


def _with_note(statement: Statement, note: str) -> Statement:
    return replace(statement, note=f"{statement.note} {note}".strip())
