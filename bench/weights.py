"""Fit the built-in weights on several public sets, and write them to `core/models/weights.json`.

With --leave-out, write nothing: fit without that set's documents, and score its questions.
"""

import argparse
import json
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.models.calibration import BUILT_IN
from core.models.model_set import local_models
from core.settings.schema import ModelSettings
from refdesk.commands.indexed_set import indexed_set
from refdesk.evaluation.fitting import examples_of, fit, with_weights
from refdesk.evaluation.questions import score_questions
from refdesk.evaluation.remembering import remembering
from refdesk.evaluation.sets import read_set, stable_hash
from refdesk.runtime.installation import Installation

QUESTIONS = Path(__file__).with_name("questions")
PULL = 2.0


@dataclass(frozen=True)
class Set:
    weight: float = 1.0
    """How much one of its questions counts. Those not typed at work count less, but a small set of near misses more."""
    where: dict = field(default_factory=dict)
    hide_half: bool = False
    sample: int | None = None
    only_ranking: bool = False
    unanswerable_times: int = 1
    """How many times as much a question without an answer counts."""
    corpus: str | None = None
    """The set whose documents it asks about, if that has another name."""


SETS = {
    "handbook-sourcegraph": Set(),
    "handbook-tts": Set(),
    "techqa": Set(),
    "mtrag-un": Set(3, unanswerable_times=2),
    "xquad": Set(1.5, {"collection": "en"}, hide_half=True),
    "doc2dial": Set(1.5, sample=300, only_ranking=True),
    "public-services": Set(0.5, corpus="doc2dial"),
}


def corpus_of(name):
    return SETS[name].corpus or name


def open_set(stack, name, sets, work):
    """Index a set. Where this project has questions of its own for it, the set's questions stay unseen."""
    own = QUESTIONS / name
    given = read_set(sets / corpus_of(name), SETS[name].where, own if own.exists() else None)
    cases = sorted(given.cases, key=lambda case: stable_hash(case.id))[: SETS[name].sample]
    chosen = replace(given, cases=cases)
    return stack.enter_context(
        indexed_set(Installation.find(None), chosen, work / name, hide_half=SETS[name].hide_half)
    )


def counted(example, within):
    """Return an example with the weight that it has in its set."""
    times = 1 if example.trial.answerable else within.unanswerable_times
    return replace(example, weight=times * within.weight, only_ranking=within.only_ranking)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", type=Path, help=f"a folder that holds {', '.join(n for n in SETS if not SETS[n].corpus)}"
    )
    parser.add_argument("--work", type=Path, required=True, help="where the indexes are kept")
    parser.add_argument("--leave-out", choices=SETS, action="append", default=[])
    options = parser.parse_args()
    models = remembering(local_models(ModelSettings()))
    zero = models.calibration.weights.without_probes().model_copy(
        update={"ranking": {}, "sentences": {}, "confidence": {}}
    )
    with ExitStack() as stack:
        indexed = {name: open_set(stack, name, options.sets, options.work) for name in SETS}
        examples = {}
        for name, each in indexed.items():
            found = examples_of(each.database, each.settings, models, each.trials)
            examples[name] = [counted(example, SETS[name]) for example in found]
        for left_out in options.leave_out or [None]:
            kept = [name for name in SETS if not left_out or corpus_of(name) != corpus_of(left_out)]
            used = [example for name in kept for example in examples[name]]
            weights = fit(used, with_weights(models, zero), PULL)
            if not left_out:
                BUILT_IN.write_text(weights.as_file())
                return
            own, fitted = indexed[left_out], with_weights(models, weights)
            report = score_questions(own.database, own.settings, own.trials, frozenset(), answers=True, models=fitted)
            print(left_out, json.dumps({name: figure.value for name, figure in report.scores.items()}), flush=True)


if __name__ == "__main__":
    main()
