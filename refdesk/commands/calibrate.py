"""`refdesk calibrate`: fitting the weights to a company's own questions, and reporting on a held-out third."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import tomlkit
from rich.progress import track
from rich.table import Table
from rich.text import Text

from core.errors import RefdeskError, UsageError
from core.models.calibration import Weights, built_in_weights, calibration_for, read_weights, reranker_name
from core.models.model_set import ModelSet
from core.models.servers import configured_models
from core.settings.schema import ModelSettings
from refdesk.cli.terminal import err, out, print_json, say, warn
from refdesk.commands.indexed_set import IndexedSet, indexed_set
from refdesk.evaluation.figures import Figure, Report
from refdesk.evaluation.fitting import examples_of, fit, with_weights
from refdesk.evaluation.questions import Trial, score_questions
from refdesk.evaluation.remembering import remembering
from refdesk.evaluation.scratch import settings_or_defaults
from refdesk.evaluation.sets import QuestionSet, read_set, stable_hash
from refdesk.runtime.installation import Installation

Row = TypeVar("Row")
_LEAST_QUESTIONS = 30
_LEAST_OF_A_KIND = 3
_ONE_IN = 3
# How strongly the weights are held to the built-in ones. It is fixed, so more questions move them further.
_PULL = 8.0


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `refdesk calibrate`."""

    questions: Path | None
    output: Path
    work: Path | None
    as_json: bool


def calibrate(installation: Installation, path: Path, options: Options) -> None:
    """Fit the weights to the set at this path, write them to a file, and print the held-out scores."""
    given, chosen = _read_questions(path, options.questions), settings_or_defaults(installation).models
    is_in_use = chosen.calibration is not None and chosen.calibration.resolve() == options.output.resolve()
    _check_output(options.output, is_in_use=is_in_use)
    current = _current_weights(chosen)
    with indexed_set(installation, given, options.work) as indexed:
        indexed = replace(indexed, settings=indexed.settings.model_copy(update={"llm": None}))
        _check_both_kinds(path, [trial.answerable for trial in indexed.trials])
        fitted_on, held_out = split(indexed.trials)
        # Starting from an earlier file would pull towards weights that may have seen today's held-out questions.
        start = built_in_weights(reranker_name(chosen))
        models = with_weights(remembering(configured_models(indexed.settings.models)), start)
        examples = list(examples_of(indexed.database, indexed.settings, models, _track(fitted_on, "Ranking")))
        weights = fit(examples, models, _PULL, _track)
        before = _score(indexed, with_weights(models, current), held_out)
        after = _score(indexed, with_weights(models, weights), held_out)
    _write(weights, options.output)
    if options.as_json:
        counts = {"fitted_on": len(fitted_on), "held_out": len(held_out)}
        print_json({"file": str(options.output), **counts, "before": before.scores, "after": after.scores})
        return
    say(f"Fitted on {len(fitted_on):,} questions. On the {len(held_out):,} that were held out:", "bold")
    _show_scores(before, after)
    if is_in_use:
        say(f"The weights are in {options.output}, which the settings already use.")
    else:
        say(f"The weights are in {options.output}. To use them, add this under [models] in the settings:")
        out.print(Text(f"  calibration = {tomlkit.string(str(options.output.absolute())).as_string()}"), soft_wrap=True)


def split(trials: Sequence[Trial]) -> tuple[list[Trial], list[Trial]]:
    """Return the trials to fit on, and those of every third question, to report on.

    Both parts get their share of the unanswerable. A question that is asked twice stays in one part.
    """
    by_question: dict[tuple[str, ...], list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: (trial.answerable, stable_hash(trial.case.question.text))):
        question = trial.case.question
        by_question.setdefault((*question.earlier, question.asked.lower().rstrip("?")), []).append(trial)
    fitted_on: list[Trial] = []
    held_out: list[Trial] = []
    for place, same in enumerate(by_question.values()):
        (fitted_on if place % _ONE_IN else held_out).extend(same)
    return fitted_on, held_out


def _read_questions(path: Path, questions: Path | None) -> QuestionSet:
    """Return the set, or raise a `UsageError` if it is clear before indexing that it will not do."""
    given = read_set(path, {}, questions)
    if not isinstance(given, QuestionSet):
        raise UsageError(f"{path} holds labelled answers. Calibrating needs questions.")
    if (count := len({case.question for case in given.cases})) < _LEAST_QUESTIONS:
        raise UsageError(f"Calibrating needs at least {_LEAST_QUESTIONS} different questions, and {path} has {count}.")
    # Whether an asker may read a named document is known only after indexing.
    if not any(case.documents for case in given.cases):
        _check_both_kinds(path, [case.answerable for case in given.cases])
    return given


def _check_both_kinds(path: Path, answerable: Sequence[bool]) -> None:
    """Raise a `UsageError` unless there are some questions to answer and some to refuse."""
    if (count := answerable.count(True)) < _LEAST_OF_A_KIND:
        raise UsageError(
            f"Calibrating needs at least {_LEAST_OF_A_KIND} questions with an answer that the asker may read, "
            f"and {path} has {count}. Give them facts, an answer or a document."
        )
    if (count := answerable.count(False)) < _LEAST_OF_A_KIND:
        raise UsageError(
            f"Calibrating needs at least {_LEAST_OF_A_KIND} questions that the documents do not answer, "
            f"and {path} has {count}. Add some with no facts, answer or document."
        )


def _check_output(file: Path, *, is_in_use: bool) -> None:
    """Raise a `UsageError` if the weights cannot go to this file, or would replace something else there."""
    if file.is_dir() or not os.access(file.resolve().parent, os.W_OK) or not file.resolve().parent.is_dir():
        raise UsageError(f"--output: {file} must name a file in a folder that exists and can be written to.")
    if file.exists() and not is_in_use:
        try:
            read_weights(file)
        except UsageError:
            raise UsageError(f"--output: {file} exists and is not a calibration file. Name another.") from None


def _current_weights(chosen: ModelSettings) -> Weights:
    """Return the weights that the settings name, or the built-in ones if those cannot be used."""
    try:
        return calibration_for(chosen).weights
    except UsageError:
        warn(f'models.calibration: {chosen.calibration} cannot be used yet, so "before" shows the built-in weights.')
        return built_in_weights(reranker_name(chosen))


def _write(weights: Weights, file: Path) -> None:
    """Replace the file in one step, since a running bot reads it for each question."""
    target = file.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.write_text(weights.as_file(), encoding="utf-8")
        partial.replace(target)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise RefdeskError(f"{file} cannot be written ({error.strerror}).") from None


def _score(indexed: IndexedSet, models: ModelSet, trials: Sequence[Trial]) -> Report:
    tracked = _track(trials, "Held-out questions")
    return score_questions(indexed.database, indexed.settings, tracked, frozenset(), answers=True, models=models)


def _track(rows: Sequence[Row], name: str) -> Iterable[Row]:
    return track(rows, name, console=err, transient=True, disable=not err.is_terminal)


def _show_scores(before: Report, after: Report) -> None:
    """Print the held-out scores under the old and the new weights, and which of them clearly changed."""
    table = Table("", "before", "after", "95% interval of after", "of", box=None, pad_edge=False)
    for name, new in after.scores.items():
        interval = f"{new.low:.2f} to {new.high:.2f}"
        table.add_row(name, f"{before.scores[name].value:.3f}", f"{new.value:.3f}", interval, f"{new.of:,}")
    out.print(table)
    out.line()
    say(verdict(before.scores, after.scores))


def verdict(before: Mapping[str, Figure], after: Mapping[str, Figure]) -> str:
    """Return the sentences that name each score whose old value lies outside the interval of its new one."""
    changed: dict[str, list[str]] = {"Better": [], "Worse": []}
    for name, new in after.items():
        if not new.low <= (old := before[name].value) <= new.high:
            is_better = new.value < old if name == "misled" else new.value > old
            changed["Better" if is_better else "Worse"].append(name)
    said = " ".join(f"{how}: {', '.join(names)}." for how, names in changed.items() if names)
    return said or "Every difference could be chance. More questions would show whether the new weights are better."
