"""Whether a written sentence is supported by its passages. `docs/quality.md` says how the limits were chosen."""

import math
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from core.answer import values
from core.answer.copied import has_code, keeps_its_meaning, lead_in_of_copy, plain_words
from core.answer.draft import Sentence
from core.answer.generation import Deadline
from core.answer.links import is_harmless
from core.answer.names import names_in
from core.answer.numbered import NumberedPassages
from core.documents.passage import Passage
from core.language.cues import has_denial
from core.language.identifiers import is_about_others
from core.language.terms import terms
from core.language.text import one_line, sentences, with_context
from core.models.model_set import ModelSet
from core.models.threads import model_threads

Test = Literal["values", "wording", "entailment"]
_EVIDENCE_SENTENCES = 3
_BETWEEN_CLAUSES = re.compile(r"[,;:()|]|\b(?:but|and|because|so|if|unless|when|that|which)\b")
_COUNT_OF_SOURCES = re.compile(r"\b(?:two|three) (?=(?:pages|sources|documents) (?:dis|give|say|name|differ))", re.I)
_YES_OR_NO = re.compile(r"(?:Yes|No)[,.!:;]")
_NEUTRAL_OPENING = re.compile(r"(?:To|How to|Steps)\b")
_MAX_TRIED = 100
"""Of more passages than this, as in a whole library, only the cited pages are tried."""
_MIN_ENTAILMENT_LOGIT = -5.0
_LOGIT_PER_NEW_WORD = 0.7
_MAX_ENTAILMENT_LOGIT = 4.0
_CLEAR_BY, _NEW_WORDS_IF_CLEAR = 5.0, 3
_MAX_CONTRADICTED = 0.9
_SURELY_CONTRADICTED = 0.995
_NEW_SHARE_OF_A_TRANSLATION = 0.6
_KNOWN_SHARE_OF_ENGLISH = 0.8


@dataclass(frozen=True)
class Support:
    """What the check says of one claim."""

    passages: tuple[Passage, ...] = ()
    """Those that it rests on. Empty if they lack one of its values, which no judge can overrule."""
    holds: bool = False
    is_doubtful: bool = False
    """Whether a second judge should read it."""


@dataclass(frozen=True)
class Check:
    """Checks the claims of one answer against the passages that the model was shown."""

    models: ModelSet
    language: str
    shown: NumberedPassages
    question: str
    without: frozenset[Test] = frozenset()
    """The tests that an evaluation switches off."""
    deadline: Deadline | None = None

    def support_for(self, claims: Sequence[Sentence]) -> list[Support]:
        """Return each claim's support, or raise `LlmError` if the time for the answer runs out."""
        # The model takes one core for each claim.
        with ThreadPoolExecutor(model_threads()) as threads:
            return list(threads.map(self._support, claims, [claims[:at] for at in range(len(claims))]))

    def _support(self, claim: Sentence, before: Sequence[Sentence]) -> Support:
        """Try the passages that the claim cites, then their pages, then all. Small models cite wrong ones or none."""
        cited, everything = self.shown.cited(claim.cited), self.shown.passages
        pages = {passage.document for passage in cited}
        of_pages = [passage for passage in everything if passage.document in pages]
        support = self._support_in(claim, before, cited) if cited else Support()
        if not support.passages and len(of_pages) > len(cited):
            support = self._support_in(claim, before, of_pages)
        if not support.holds and len(cited) < len(everything) and len(everything) <= _MAX_TRIED:
            anywhere = self._support_in(claim, before, everything)
            if not cited or (anywhere.holds and not (support.passages and anywhere.is_doubtful)):
                support = anywhere
        if support.passages and _depends_on_context(claim, before, support.passages):
            return replace(support, is_doubtful=True)
        return support

    def _support_in(self, claim: Sentence, before: Sequence[Sentence], passages: Sequence[Passage]) -> Support:
        """Compare the claim's values with the passages, and unless it is a copy, have the entailment model read it."""
        if self.deadline:
            self.deadline.left()
        if claim.is_code:
            holding = tuple(passage for passage in passages if has_code([passage], claim.text))[:1]
            holding = holding or (tuple(passages) if has_code(passages, claim.text) else ())
            return Support(holding, bool(holding))
        is_moved = False
        for passage in passages:
            lead_in = lead_in_of_copy(claim, passage, self.language)
            if lead_in is not None and self._has_values(claim, passage.in_context(), [passage]):
                if keeps_its_meaning(claim, lead_in, before):
                    return Support((passage,), holds=True)
                is_moved = True
        text = f"{claim.lead_in} {claim.text}".strip() if claim.is_bare or is_moved else claim.text
        # The row for TS-998 says nothing about TS-999, but the model would take it to.
        lines = {p: [line for line in p.text.split("\n") if not is_about_others(text, line)] for p in passages}
        evidence = _closest_sentences(set(terms(text, self.language)), lines, self.language)
        close = " ;\n".join(passage.in_context("\n".join(lines[passage])) for passage in evidence)
        if evidence and self._has_values(claim, close, evidence):
            new = set(terms(text, self.language)) - set(terms(close, self.language))
            margin = self._margin(claim, text, new, evidence, close)
            is_clear = margin >= _CLEAR_BY and len(new) <= _NEW_WORDS_IF_CLEAR and not is_moved
            return Support(tuple(evidence), holds=margin >= 0, is_doubtful=not is_clear)
        # Only a judge can tell whether a value from the question or from further off is rightly used.
        texts = [passage.in_context("\n".join(own)) for passage, own in lines.items()]
        whole = " ;\n".join([self.question, *texts, *(passage.document.date or "" for passage in passages)])
        return Support(tuple(passages), is_doubtful=True) if self._has_values(claim, whole, passages) else Support()

    def _has_values(self, claim: Sentence, source: str, passages: Iterable[Passage]) -> bool:
        """Tell whether the source has the claim's numbers, dates, identifiers, names, addresses and commands."""
        if "values" in self.without:
            return True
        # The question may have a number or a name for the answer to repeat, but never an address.
        stored = " ".join(f"{p.in_context()} {' '.join(link.url for link in p.links)}" for p in passages)
        addresses = " ".join(link.url for passage in passages for link in passage.links if link.url in claim.text)
        source = f"{source} ; {addresses}"
        if not (is_harmless(claim.text, stored) and values.are_stated(_COUNT_OF_SOURCES.sub("", claim.text), source)):
            return False
        typed = one_line(f"{source} ; {stored}".replace("\\\n", " ")).casefold()
        if not all(one_line(literal).casefold() in typed for literal in claim.literals):
            return False
        # Another language capitalises other words, and has its own names for countries and teams.
        if self._may_be_translated(claim.text, stored):
            return True
        names, present = names_in(claim.text, self.models.vocabulary, self.language), set(terms(source, self.language))
        return all(present.issuperset(terms(name, self.language)) for name in names)

    def _may_be_translated(self, claim: str, source: str) -> bool:
        """Tell whether most of a claim's words are new, and it is not just English that rewords English."""
        own = set(terms(claim, self.language))
        if len(own - set(terms(source, self.language))) <= _NEW_SHARE_OF_A_TRANSLATION * len(own):
            return False
        plain = [word for word in re.findall(r"[^\W\d_]+", claim) if not word[0].isupper()]
        english = sum(map(self.models.vocabulary.is_lower_case, plain))
        return self.language != "en" or english < _KNOWN_SHARE_OF_ENGLISH * len(plain)

    def _margin(
        self, claim: Sentence, text: str, new: set[int], evidence: dict[Passage, list[str]], close: str
    ) -> float:
        """Return by how much the log-odds that the text follows from the evidence exceed those that it needs.

        It needs more for each `new` word, which the evidence lacks.
        """
        parts = list(chain(*evidence.values()))
        if self._only_introduces(claim, new):
            return math.inf
        if "wording" not in self.without and _loses_a_denial(text, parts, self.language):
            return -math.inf
        new_words = 0 if "wording" in self.without else len(new)
        needed = min(_MIN_ENTAILMENT_LOGIT + _LOGIT_PER_NEW_WORD * new_words, _MAX_ENTAILMENT_LOGIT)
        if "entailment" in self.without:
            return -needed
        # The model judges best from a few sentences. Some claims need what stands around them, though.
        excerpts = [with_context(p.document.title, p.section, " ".join(own)).strip() for p, own in evidence.items()]
        for premise in dict.fromkeys(("\n".join(excerpts), close)):
            verdict = self.models.entailment.judge(premise, text)
            if verdict.contradicted >= _SURELY_CONTRADICTED:
                break
            if verdict.contradicted < _MAX_CONTRADICTED and (margin := verdict.log_odds - needed) >= 0:
                return margin
        return -math.inf

    def _only_introduces(self, claim: Sentence, new: set[int]) -> bool:
        """Tell whether a claim is a line such as "To order a laptop:", which repeats the question."""
        own = set(terms(claim.text, self.language))
        asked = set(terms(self.question, self.language))
        is_neutral = claim.leads_in and _NEUTRAL_OPENING.match(claim.text) and not has_denial(claim.text)
        return bool(is_neutral) and 2 * len(own & asked) >= len(own) and new <= asked


def _depends_on_context(claim: Sentence, before: Sequence[Sentence], passages: Sequence[Passage]) -> bool:
    """Tell whether a claim says yes or no to the question, or has a "they" that follows another sentence than it did.

    The entailment model sees neither the question nor the sentence before.
    """
    if _YES_OR_NO.match(claim.text):
        return True
    if not (before and claim.refers_back):
        return False
    both = f"{plain_words(before[-1].text)} {plain_words(claim.text)}"
    return not any(both in plain_words(passage.text) for passage in passages)


def _loses_a_denial(claim: str, evidence: Iterable[str], language: str) -> bool:
    """Tell whether the claim affirms what the most similar clause of the evidence denies.

    The model misses this: it takes "contractors, who may not work abroad" to say that they may.
    """
    own = set(terms(claim, language))
    clauses = [clause for sentence in evidence for clause in _BETWEEN_CLAUSES.split(sentence)]
    shared, affirms = max((len(own & set(terms(clause, language))), not has_denial(clause)) for clause in clauses)
    return not affirms and not has_denial(claim) and 2 * shared >= len(own)


def _closest_sentences(wanted: set[int], lines: dict[Passage, list[str]], language: str) -> dict[Passage, list[str]]:
    """Return the few sentences that between them have the most of these terms, by passage and in their order."""
    pool = [(p, part) for p, own in lines.items() for line in own for part in sentences(line, language)]
    held = [set(terms(part, language)) for _, part in pool]
    chosen: list[int] = []
    uncovered = set(wanted)
    while pool and len(chosen) < _EVIDENCE_SENTENCES:
        best = max(range(len(pool)), key=lambda index: (len(held[index] & uncovered), len(held[index] & wanted)))
        if chosen and not held[best] & uncovered:
            break
        chosen.append(best)
        uncovered -= held[best] | set(terms(pool[best][0].in_context(" "), language))
    evidence: dict[Passage, list[str]] = {}
    for index in sorted(chosen):
        evidence.setdefault(pool[index][0], []).append(pool[index][1])
    return evidence
