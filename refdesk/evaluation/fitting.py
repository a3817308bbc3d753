"""Fitting the weights of ranking, quotation and confidence to questions whose answers are known."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from core.answer.finding import Finding, find
from core.answer.outline import Piece
from core.answer.types import Answer
from core.db.database import Database
from core.documents.document import Document
from core.documents.passage import Passage
from core.gate.scope import open_scope
from core.models.calibration import Features, Weights, weighted_sum
from core.models.model_set import ModelSet
from core.models.probe import Probe
from core.search.query import Query
from core.search.ranking import RERANKED, Judged, judge
from core.search.retriever import Retrieval, Retriever
from core.settings.schema import Settings
from refdesk.evaluation.facts import facts_held
from refdesk.evaluation.matching import contains, trigrams
from refdesk.evaluation.questions import Trial
from refdesk.evaluation.regression import Choice, Verdict, fit_choices, fit_verdicts, probe_choices, probe_verdicts
from refdesk.evaluation.sets import Case, stable_hash
from refdesk.runtime.wiring import build_pipeline

# A reply that lacks the listed facts often helps all the same, which one to an unanswerable question never does.
_WEIGHT_IF_LACKING = 0.5
# A probe has a thousand weights, so each is held far more strongly than a feature's.
_PROBE_PULL, _CONFIDENCE_PROBE_PULL = 180.0, 600.0
_FOLDS = 3
_SHORT_ANSWER_WORDS = 12
_MAX_EVIDENCE_WORDS = 100
_LONG_QUOTATION_TRIGRAMS = 25


@dataclass(frozen=True, kw_only=True)
class Example:
    """One question, or one part of one, with the passages that the search gave the reranker."""

    database: Database
    settings: Settings
    trial: Trial
    query: Query
    parts: int
    found: Retrieval
    judged: list[Judged]
    weight: float = 1.0
    only_ranking: bool = False
    """Whether it says too little about what a reply should hold to fit anything else."""

    @property
    def fold(self) -> int:
        """Return the number of its group for cross-fitting. Those on one document stay together."""
        case = self.trial.case
        return stable_hash(min((document.title for document in self.trial.gold), default=case.question.text)) % _FOLDS


def examples_of(database: Database, settings: Settings, models: ModelSet, trials: Iterable[Trial]) -> Iterator[Example]:
    """Search for each part of each question, and yield what was found. Only later parts depend on the weights."""
    retriever, language = Retriever(settings.search, models), settings.search.language
    for trial in trials:
        parts = trial.case.question.parts(language)
        before: list[Passage] = []
        for place, query in enumerate(parts):
            with open_scope(database, settings, trial.audience) as scope:
                found = retriever.candidates(scope, query.after(before), RERANKED)
            judged = judge(models.reranker, found.query, found.passages[:RERANKED], language)
            before = retriever.ranked(found, judged).passages
            yield Example(
                database=database,
                settings=settings,
                trial=_for_part(trial, place, len(parts)),
                query=query,
                parts=len(parts),
                found=found,
                judged=judged,
            )


def _for_part(trial: Trial, place: int, parts: int) -> Trial:
    """Return a trial with only the facts that can belong to one part, taking them to be in the parts' order."""
    facts = trial.case.facts
    spare = len(facts) - parts
    return trial if spare < 0 else replace(trial, case=replace(trial.case, facts=facts[place : place + 1 + spare]))


def fit(
    examples: Sequence[Example],
    models: ModelSet,
    pull: float,
    track: Callable[[Sequence[Example], str], Iterable[Example]] = lambda examples, _: examples,
) -> Weights:
    """Fit the three models in turn, each on what those before it choose, and return their weights.

    They start from the weights of `models`, and `pull` says how strongly they are held there. A probe does too well on
    its own examples, so the later models see each example through probes that were fitted without it.
    """
    start = models.calibration.weights
    choices = [(example.fold, choice) for example in examples if (choice := _choice_of_passage(example))]
    ranking = fit_choices([choice for _, choice in choices], start.ranking, pull, wants_all=False)
    *ranking_probes, ranking_probe = _probes(choices, ranking, start.ranking_probe, wants_all=False)
    sums = [weighted_sum(ranking, judged.features) for example in examples for judged in example.judged]
    ordinary = round(statistics.median(sums), 3) if sums else start.ordinary_passage
    weights = start.model_copy(
        update={"ranking": ranking, "ordinary_passage": ordinary, "ranking_probe": ranking_probe}
    )
    by_fold = [weights.model_copy(update={"ranking_probe": each}) for each in ranking_probes]

    def findings(some: Sequence[Example], name: str) -> Iterator[tuple[Example, Finding]]:
        for example in track([each for each in some if not each.only_ranking], name):
            yield example, finding_of(example, with_weights(models, by_fold[example.fold]))

    found = findings([example for example in examples if example.trial.answerable], "Sentences")
    choices = [
        (example.fold, choice) for example, finding in found if (choice := _choice_of_sentence(example, finding))
    ]
    sentences = fit_choices([choice for _, choice in choices], start.sentences, pull, wants_all=True)
    *sentence_probes, sentence_probe = _probes(choices, sentences, start.sentence_probe, wants_all=True)
    for fold, each in enumerate(sentence_probes):
        by_fold[fold] = by_fold[fold].model_copy(update={"sentences": sentences, "sentence_probe": each})

    verdicts = [_verdict(each, finding) for each, finding in findings(examples, "Confidence") if finding.confidence]
    confidence = fit_verdicts(verdicts, start.confidence, pull)
    probes = {
        "sentence_probe": sentence_probe,
        "confidence_probe": probe_verdicts(verdicts, confidence, start.confidence_probe, _CONFIDENCE_PROBE_PULL),
    }
    return weights.model_copy(update={"sentences": sentences, "confidence": confidence, **probes})


def _probes(choices: Sequence[tuple[int, Choice]], weights: Features, start: Probe, *, wants_all: bool) -> list[Probe]:
    """Return for each fold a probe that is fitted on the choices of the others, and last one that is fitted on all."""
    probes = []
    for left_out in (*range(_FOLDS), None):
        used = [choice for fold, choice in choices if fold != left_out]
        probes.append(probe_choices(used, weights, start, _PROBE_PULL, wants_all=wants_all))
    return probes


def with_weights(models: ModelSet, weights: Weights) -> ModelSet:
    """Return the same models under other weights."""
    return replace(models, calibration=replace(models.calibration, weights=weights))


def finding_of(example: Example, models: ModelSet) -> Finding:
    """Return what Refdesk would quote for an example."""
    retrieval = Retriever(example.settings.search, models).ranked(example.found, example.judged)
    index = build_pipeline(example.database, example.settings, models=models).open_index(example.trial.audience)
    return find(models, example.query, retrieval, index, example.settings.search.language, example.parts)


def _choice_of_passage(example: Example) -> Choice | None:
    """Return an example's passages, each labelled by how much of the answer it holds, or None if none holds any."""
    held = [_held(example.trial, _with_addresses(each.passage), each.passage.document) for each in example.judged]
    if not any(held):
        return None
    labels, states = [(share / max(held)) ** 2 for share in held], [each.states for each in example.judged]
    return Choice([each.features for each in example.judged], labels, example.weight, states)


def _choice_of_sentence(example: Example, finding: Finding) -> Choice | None:
    """Return the pieces that were weighed, each labelled by whether it is needed, or None if none is."""
    if _marks_whole_passages(example.trial.case):
        return None
    weighed = [(each, at) for each in finding.evidence for at in each.features]
    labels = [float(_is_needed(example.trial, each.pieces[at])) for each, at in weighed]
    features, states = [each.features[at] for each, at in weighed], [each.states.get(at) for each, at in weighed]
    return Choice(features, labels, example.weight, states) if any(labels) else None


def _verdict(example: Example, finding: Finding) -> Verdict:
    """Return a finding's features, and whether its excerpts hold any of the answer."""
    if not example.trial.answerable:
        return Verdict(finding.features, False, example.weight, finding.states)
    statements = [excerpt.statement() for excerpt in finding.excerpts]
    is_right = any(_held(example.trial, Answer(statements=(each,)).text, each.document) for each in statements)
    return Verdict(finding.features, is_right, example.weight * (1 if is_right else _WEIGHT_IF_LACKING), finding.states)


def _held(trial: Trial, text: str, document: Document) -> float:
    """Return how much of the answer a text holds, by the best that the question says of it.

    That is its facts, else its short answers, else its evidence, else only its documents.
    """
    case = trial.case
    if not trial.answerable:
        return 0
    if case.facts:
        return facts_held(case, text)
    if trial.gold and document not in trial.gold:
        return 0
    if any(contains(text, answer) for answer in case.answers):
        return 1
    if _short_answers(case) and any(contains(each, case.answers[0]) for each in case.evidence or case.answers):
        return 0
    wanted = [each for each in map(trigrams, case.evidence) if each]
    if wanted and not _marks_whole_passages(case):
        seen = trigrams(text)
        return any(len(each & seen) >= min(len(each) / 2, _LONG_QUOTATION_TRIGRAMS) for each in wanted)
    return bool(trial.gold)


def _is_needed(trial: Trial, piece: Piece) -> bool:
    """Tell whether a piece of one of the question's documents holds a fact, an answer, or some of the evidence."""
    case = trial.case
    if trial.gold and piece.passage.document not in trial.gold:
        return False
    if case.facts:
        return facts_held(case, " ".join([piece.text, *(anchor.address for anchor in piece.anchors)])) > 0
    if short := _short_answers(case):
        return any(contains(piece.text, answer) for answer in short)
    own = trigrams(piece.text)
    return any(2 * len(own & each) >= min(len(own), len(each)) > 0 for each in map(trigrams, case.evidence))


def _marks_whole_passages(case: Case) -> bool:
    """Tell whether a question's evidence is so long that it does not say which sentences matter."""
    is_long = any(len(each.split()) > _MAX_EVIDENCE_WORDS for each in case.evidence)
    return is_long and not case.has_facts and not _short_answers(case)


def _short_answers(case: Case) -> list[str]:
    """Return the answers that a document can be expected to hold word for word."""
    return [answer for answer in case.answers if len(answer.split()) <= _SHORT_ANSWER_WORDS]


def _with_addresses(passage: Passage) -> str:
    return " ".join([passage.section, passage.text, *(link.url for link in passage.links)])
