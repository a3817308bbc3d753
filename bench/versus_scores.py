"""Scoring what Refdesk and Haystack find for the questions of one set."""

import json
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bench import handbook, texts
from bench.clock import table
from bench.peer_process import running_peer
from bench.work import installation_in
from core.access.audience import ANY_EMPLOYEE
from core.documents.document import Document, list_documents
from core.documents.passage import Passage
from core.gate.scope import open_scope
from core.models.model_set import local_models
from core.search.ranking import RERANKED
from refdesk.commands.indexed_set import IndexedSet, indexed_set
from refdesk.evaluation.completeness import completeness_of
from refdesk.evaluation.facts import facts_held, facts_in_reply
from refdesk.evaluation.questions import Trial, search_scores
from refdesk.evaluation.remembering import remembering
from refdesk.evaluation.sets import read_set
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import build_pipeline

Scores = dict[str, list[float]]
_EQUAL_WORDS = 750


@dataclass(frozen=True, kw_only=True)
class Reply:
    """Whether a question was answered, and what the answer was worth."""

    answered: bool
    complete: bool
    misled: bool


def compare_scores(work: Path, folder: Path, precisions: list[str], count: int) -> None:
    """Print the scores of Refdesk and of Haystack on at most so many of a set's questions."""
    given = read_set(folder, {"collection": "en"} if folder.name == "xquad" else {})
    has_facts = any(case.facts for case in given.cases)
    real = Installation(Path("refdesk.toml"), {k: v for k, v in os.environ.items() if not k.startswith("REFDESK_")})
    with indexed_set(real, given, work / folder.name) as indexed:
        trials = texts.sample([trial for trial in indexed.trials if has_facts or trial.gold], count)
        theirs = {each: _search_with_peer(work, folder.name, each, indexed, trials) for each in precisions}
        found, replies = _ask_refdesk(indexed, trials, answers=has_facts)
    columns = {"Refdesk": _passage_scores(trials, found) | _reply_scores(trials, replies)}
    answered = sum(reply.answered for reply in replies)
    for precision, found in theirs.items():
        replies = _best_passages_as_replies(trials, found, answered) if has_facts else []
        columns[f"Haystack, {precision}"] = _passage_scores(trials, found) | _reply_scores(trials, replies)
    rows = [("", "Of", *columns)]
    for name, outcomes in columns["Refdesk"].items():
        rows.append((name, len(outcomes), *(f"{mean(scores[name]):.3f}" for scores in columns.values())))
    table(f"Scores on {folder.name}", rows)


def _ask_refdesk(indexed: IndexedSet, trials: list[Trial], *, answers: bool) -> tuple[list[list[Passage]], list[Reply]]:
    """Return Refdesk's passages for each question and, with `answers`, its reply."""
    models = remembering(local_models(indexed.settings.models))
    pipeline, found, replies = build_pipeline(indexed.database, indexed.settings, models=models), [], []
    for trial in trials:
        question, audience = trial.case.question, trial.audience
        found.append(pipeline.search(question, pipeline.open_index(audience), RERANKED))
        if answers:
            answer = pipeline.answer_openly(question, audience, pipeline.open_index(audience))
            scores = completeness_of(trial.case, answer, answerable=trial.answerable).scores
            complete, misled = scores.get("complete", False), scores.get("misled", False)
            replies.append(Reply(answered=answer.answered, complete=complete, misled=misled))
    return found, replies


def _search_with_peer(
    work: Path, name: str, precision: str, indexed: IndexedSet, trials: list[Trial]
) -> list[list[Passage]]:
    """Return Haystack's passages for each question. A follow-up is joined to the three questions before it.

    Its index and its results are kept apart from Refdesk's, so scoring Refdesk again does not run it.
    """
    with open_scope(indexed.database, indexed.settings, ANY_EMPLOYEE) as scope:
        documents = {document.id: document for document in list_documents(scope)}
    asked = [" ".join([*trial.case.question.earlier[-3:], trial.case.question.text]) for trial in trials]
    folder = work / f"peer-{name}"
    kept = folder / f"{precision}.json"
    hits = json.loads(kept.read_text()) if kept.exists() else {}
    if new := [text for text in asked if text not in hits]:
        with (
            installation_in(folder, handbook.settings_with()) as installation,
            installation.database(),
            running_peer(work, installation, precision) as peer,
        ):
            if not peer.passages():
                place = indexed.settings.sources["open"].export
                peer.index({place / id: document.title for id, document in documents.items()})
            hits |= {text: peer.search(text)[0] for text in new}
        kept.write_text(json.dumps(hits))
    return [[_passage_of(hit, documents) for hit in hits[text]] for text in asked]


def _passage_of(hit: dict, documents: dict[str, Document]) -> Passage:
    return Passage(id=0, document=documents[hit["file"]], section="", text=hit["text"], location="", score=hit["score"])


def _passage_scores(trials: list[Trial], found: list[list[Passage]]) -> Scores:
    """Return the scores of the passages for each question that has an answer.

    Haystack's passages are longer, so a number of passages favours it, and a number of words is even.
    """
    scores = defaultdict(list)
    for trial, passages in zip(trials, found, strict=True):
        if not trial.answerable:
            continue
        own = search_scores(trial, passages)
        if (case := trial.case).facts:
            opening = " ".join(_text_of(passages).split()[:_EQUAL_WORDS])
            own["All facts in 3 passages"] = facts_held(case, _text_of(passages[:3])) == 1
            own["All facts in 10 passages"] = facts_held(case, _text_of(passages[:10])) == 1
            own["All facts in a reply's length"] = facts_in_reply(case, _text_of(passages)) == 1
            own[f"All facts in {_EQUAL_WORDS} words"] = facts_held(case, opening) == 1
            own["Words in 10 passages"] = len(_text_of(passages[:10]).split())
        for name, outcome in own.items():
            scores[name].append(outcome)
    return scores


def _text_of(passages: list[Passage]) -> str:
    """Return the passages as one text. Haystack leaves a heading in the text, so each of Refdesk's gets its own."""
    return "\n".join(f"{passage.section.rpartition(' > ')[2]}\n{passage.text}" for passage in passages)


def _best_passages_as_replies(trials: list[Trial], found: list[list[Passage]], answered: int) -> list[Reply]:
    """Return Haystack's replies without a language model: its best passages, up to the words that count of a reply.

    It has no threshold of its own, so it answers as many questions as Refdesk did: those that it scored highest.
    """
    by_score = sorted(range(len(trials)), key=lambda at: -max((passage.score for passage in found[at]), default=0))
    replies = []
    for at, (trial, passages) in enumerate(zip(trials, found, strict=True)):
        answers = at in by_score[:answered]
        held = facts_in_reply(trial.case, _text_of(passages)) if trial.answerable else 0
        replies.append(Reply(answered=answers, complete=answers and held == 1, misled=answers and not held))
    return replies


def _reply_scores(trials: list[Trial], replies: list[Reply]) -> Scores:
    """Return `complete`, `misled` and `refused`, each over the questions that `refdesk eval` counts for it."""
    if not replies:
        return {}
    pairs = list(zip(trials, replies, strict=True))
    scores = {
        "complete": [reply.complete for trial, reply in pairs if trial.answerable],
        "misled": [reply.misled for reply in replies],
        "refused": [not reply.answered for trial, reply in pairs if not trial.answerable],
    }
    return {name: outcomes for name, outcomes in scores.items() if outcomes}
