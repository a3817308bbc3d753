"""Answering with a language model, which decides whether the passages answer. The quotation stands in if it fails."""

import hashlib
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.answer import values
from core.answer.answerer import Criteria
from core.answer.finding import Finding
from core.answer.generation import Deadline, is_small, question_for_prompt, room_for_passages
from core.answer.numbered import NumberedPassages, fitting_in
from core.answer.quoting import QuotingAnswerer
from core.answer.reading import best_passages, is_worth_a_call, passages_to_read
from core.answer.rewriting import rewrite_follow_up
from core.answer.types import Answer
from core.answer.writer import Writer, Written
from core.documents.passage import Passage
from core.language.terms import terms
from core.llm.client import LanguageModel, tokens_in
from core.llm.ledger import Ledger
from core.search.query import Query
from core.search.scoped import ScopedIndex
from core.settings.schema import LlmSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WritingAnswerer:
    """Has a language model answer from the passages, and falls back on the quotation."""

    quoting: QuotingAnswerer
    llm: LlmSettings
    ledger: Ledger
    _rewritten: dict[Query, Query] = field(default_factory=dict)
    """The last follow-up, since a channel's question is answered twice: in the open, and in private."""

    def answer(self, query: Query, index: ScopedIndex, criteria: Criteria) -> Answer:
        model = LanguageModel(self.llm, self.ledger)
        writer = Writer(model, self.quoting.models, self._language, query, Deadline.after(self.llm.timeout))
        answer = self._from_library(writer, index, criteria) or self._from_search(writer, index, criteria)
        # The model took seconds, and could carry anything that it read into its answer.
        if model.usage.calls and not index.still_has([*writer.shown.passages, *_shown_in(answer, index)]):
            answer = self.quoting.answer(query, index, criteria)
        return replace(answer, usage=model.usage)

    @property
    def _language(self) -> str:
        return self.quoting.settings.search.language

    @property
    def _checks_access(self) -> bool:
        return any(source.check_access for source in self.quoting.settings.sources.values())

    def _from_search(self, writer: Writer, index: ScopedIndex, criteria: Criteria) -> Answer:
        """Search, and have the model answer from the best passages and whatever it then looks up."""
        query = self._rewritten.get(writer.query) or rewrite_follow_up(writer.model, writer.query, self._language)
        self._rewritten.clear()
        self._rewritten[writer.query] = query
        findings = self.quoting.findings(query, index, criteria)
        quoted = self.quoting.reply_from(findings, index, criteria)
        confidence = max(finding.confidence for finding in findings)
        if (criteria.unprompted and not quoted.answered) or confidence <= criteria.to_beat:
            return quoted
        if not is_worth_a_call(findings, self.quoting.models, self._language):
            return quoted
        question = question_for_prompt(writer.query, self._searched_as(writer.query, findings))
        if is_small(self.llm):
            passages = best_passages(findings, self.quoting.models, self.llm.passages)
        else:
            passages = passages_to_read(findings, index, self.llm.passages)
        if not (passages := fitting_in(passages, room_for_passages(self.llm, question))):
            log.warning("No passage fits into llm.window, so the answer is quoted.")
        if not (passages := index.confirm(passages)):
            return quoted
        written = writer.write(writer.shown.add(passages) + question, index)
        if written.statements and not written.declines and not self._gives_way(written, quoted, findings):
            # A whole answer is a sure one, which a doubtful private page must not be able to beat.
            is_whole = written.cites and not written.unanswered
            return written.as_answer(max(confidence, self.quoting.models.calibration.threshold if is_whole else 0))
        return self._instead_of(written, quoted, findings, index, criteria)

    def _from_library(self, writer: Writer, index: ScopedIndex, criteria: Criteria) -> Answer | None:
        """Have the model answer from all that the audience may read. Return None if that needs a search instead.

        Only a search gives the confidence that an unprompted or a better answer needs. And confirming a whole
        library with its source for each question would take too many calls.
        """
        question = question_for_prompt(writer.query)
        budget = min(self.llm.library_tokens, room_for_passages(self.llm, question))
        if budget <= 0 or criteria.unprompted or criteria.to_beat > -math.inf or self._checks_access:
            return None
        shown = NumberedPassages()
        library = shown.add(index.everything(terms=budget))
        if not library or tokens_in(library) > budget:
            return None
        writer.shown.blocks += shown.blocks
        index.record(shown.passages)
        # Providers cache by a prompt's first words, so two libraries must differ from their start.
        digest = hashlib.sha256(library.encode()).hexdigest()[:16]
        written = writer.write(question, None, library=f'<library version="{digest}">\n{library}</library>\n')
        if written.statements and written.cites:
            return written.as_answer(self.quoting.models.calibration.threshold)
        findings = self.quoting.findings(writer.query, index, criteria)
        return self._instead_of(written, self.quoting.reply_from(findings, index, criteria), findings, index, criteria)

    def _searched_as(self, query: Query, findings: Sequence[Finding]) -> str:
        """Return the question as it was searched for, if the search added a word, such as an abbreviation's meaning.

        Those words come from documents, so they stay out wherever documents must be confirmed.
        """
        searched = " ".join(finding.retrieval.query.asked for finding in findings)
        is_new = set(terms(searched, self._language)) - set(terms(query.text, self._language))
        return searched if is_new and not self._checks_access else ""

    def _instead_of(
        self, written: Written, quoted: Answer, findings: Sequence[Finding], index: ScopedIndex, criteria: Criteria
    ) -> Answer:
        """Return the quotation in place of a draft. If the model found no answer, it is only offered as the closest."""
        if not written.declines:
            return replace(quoted, checked=written.checked, dropped=written.dropped)
        closest = () if criteria.unprompted else quoted.statements[:2]
        return replace(self.quoting.refusal(findings, index, criteria), closest=closest)

    def _gives_way(self, written: Written, quoted: Answer, findings: Sequence[Finding]) -> bool:
        """Tell whether the reply without the model is the safer one, although what the model wrote is supported."""
        if quoted.conflict:
            # One side alone would hide that the sources disagree.
            cited = {page for statement in written.statements for page in statement.pages}
            return len(cited & {statement.document for statement in quoted.statements}) == 1
        if written.cites:
            return False
        # A model that does not even cite is too small to judge what answers.
        return not quoted.answered or len(findings) > 1 or _misses_the_point(written, findings[0], self._language)


def _misses_the_point(written: Written, finding: Finding, language: str) -> bool:
    """Tell whether a written answer has nothing of the extracted span. Small models pick the wrong name from a list."""
    text = "\n".join(statement.text for statement in written.statements)
    span = finding.evidence[0].span if finding.evidence[0].span_margin > 0 else ""
    wanted = set(terms(span, language)) - set(terms(finding.asked, language))
    has_a_value = values.claimed(span) & values.stated(text)
    return bool(wanted) and wanted.isdisjoint(terms(text, language)) and not has_a_value


def _shown_in(answer: Answer, index: ScopedIndex) -> list[Passage]:
    """Return the passages that an answer quotes, and those for which it names a related document."""
    quoted = [passage for statement in (*answer.statements, *answer.closest) for passage in statement.passages]
    return quoted + [passage for passage in index.retrieved if passage.document in answer.related]
