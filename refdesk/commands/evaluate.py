"""`refdesk eval`: running a question set under several variants of the settings, and printing the scores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from rich.progress import track
from rich.table import Table
from rich.text import Text

from core.answer.check import Test
from core.errors import UsageError
from core.models.load import preload
from core.models.servers import configured_models
from core.search.retriever import Stage
from core.settings.schema import Settings
from refdesk.cli.terminal import err, out, print_json, say
from refdesk.commands.indexed_set import IndexedSet, indexed_set
from refdesk.evaluation.figures import Report
from refdesk.evaluation.questions import Trial, score_questions
from refdesk.evaluation.remembering import remembering
from refdesk.evaluation.scratch import settings_or_defaults
from refdesk.evaluation.sets import Case, Labelled, QuestionSet, read_set, stable_hash
from refdesk.evaluation.support import score_support
from refdesk.runtime.installation import Installation

Row = TypeVar("Row", Case, Labelled)
_ANSWER_STAGES = ("reader", "llm")
_MISSES_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `refdesk eval`."""

    questions: Path | None
    without: list[str]
    stages: bool
    thresholds: list[float]
    search_only: bool
    hide_half: bool
    sample: int | None
    where: list[str]
    work: Path | None
    as_json: bool


@dataclass(frozen=True)
class _Variant:
    """One way to run a set: the settings to use, and the stages to switch off."""

    name: str
    settings: Settings
    without: frozenset[Any]
    same_search: bool = False
    """Whether it searches just as the first variant does, and differs only in how it answers."""


def evaluate(installation: Installation, path: Path, options: Options) -> None:
    """Score the set at this path, and print the reports."""
    if wrong := [condition for condition in options.where if "=" not in condition]:
        raise UsageError(f'--where: "{wrong[0]}" is not KEY=VALUE.')
    found = read_set(path, dict(condition.split("=", 1) for condition in options.where), options.questions)
    if isinstance(found, QuestionSet):
        results = {path.resolve().stem: _score_question_set(installation, found, options)}
    else:
        settings = settings_or_defaults(installation)
        results = {name: _score_labelled_answers(settings, rows, options) for name, rows in found.items()}
    if options.as_json:
        print_json({"sets": results})
    else:
        for name, reports in results.items():
            _show_reports(name, reports)


def _score_question_set(real: Installation, given: QuestionSet, options: Options) -> dict[str, Report]:
    """Index the documents in a scratch installation, and return a report on the questions for each variant."""
    given, settings = replace(given, cases=_sample(given.cases, options)), settings_or_defaults(real)
    stages = list(get_args(Stage))
    if not options.search_only:
        in_use = {"reader": settings.models.reader, "llm": settings.llm}
        stages += [stage for stage in _ANSWER_STAGES if in_use[stage]]
    if unknown := set(options.without) - {*stages, *_ANSWER_STAGES}:
        raise UsageError(f'--without: "{min(unknown)}" is not one of {", ".join(stages)}.')
    with indexed_set(real, given, options.work, hide_half=options.hide_half) as indexed:
        return _score_variants(indexed, _variants(indexed.settings, stages, options), answers=not options.search_only)


def _score_variants(indexed: IndexedSet, variants: list[_Variant], *, answers: bool) -> dict[str, Report]:
    """Ask the questions under each variant, and return the reports by the variant's name.

    Remembered scores make a search seem quicker than it is. So a variant with a search of its own starts with
    a reranker that remembers nothing, and one with the first variant's search reports that one's `search_ms`.
    """
    first = remembering(configured_models(variants[0].settings.models))

    def score(variant: _Variant, trials: Iterable[Trial]) -> Report:
        models = remembering(configured_models(variant.settings.models))
        if variant is variants[0] or variant.same_search:
            models = replace(models, reranker=first.reranker)
        if models.span_extractor:
            models = replace(models, span_extractor=first.span_extractor)
        database, settings = indexed.database, variant.settings
        return score_questions(database, settings, trials, variant.without, answers=answers, models=models)

    reports = _score_each(variants, indexed.trials, score)
    for variant in variants:
        if variant.same_search:
            reports[variant.name].counts["search_ms"] = reports[variants[0].name].counts["search_ms"]
    return reports


def _score_labelled_answers(settings: Settings, answers: list[Labelled], options: Options) -> dict[str, Report]:
    """Run the check of written answers on labelled answers, and return a report for each variant."""
    if unknown := set(options.without) - set(get_args(Test)):
        raise UsageError(f'--without: "{min(unknown)}" is not one of {", ".join(get_args(Test))}.')
    if options.thresholds or options.search_only or options.hide_half:
        raise UsageError("--threshold, --search-only and --hide-half are for question sets, not for labelled answers.")
    answers = _sample(answers, options)
    with err.status("Loading the models"):
        preload(settings.models, "checker")
    variants = _variants(settings, get_args(Test), options)
    return _score_each(variants, answers, lambda variant, some: score_support(variant.settings, some, variant.without))


def _sample(rows: list[Row], options: Options) -> list[Row]:
    """Return at most `--sample` rows, in their order and the same ones on every run."""
    if not rows:
        raise UsageError(f"The set has no questions{' that fit --where' if options.where else ''}.")
    chosen = set(sorted((row.id for row in rows), key=stable_hash)[: options.sample])
    return [row for row in rows if row.id in chosen]


def _variants(settings: Settings, stages: Sequence[str], options: Options) -> list[_Variant]:
    """Return the variant that was asked for, then those that `--stages` and `--threshold` compare it with."""

    def variant(name: str, *more: str, **changes: Any) -> _Variant:
        without = frozenset((*options.without, *more))
        chosen = settings.models.model_copy(update=changes | ({"reader": ""} if "reader" in without else {}))
        llm = None if "llm" in without else settings.llm
        same_search = "threshold" in changes or more == ("reader",)
        return _Variant(name, settings.model_copy(update={"models": chosen, "llm": llm}), without, same_search)

    variants = [variant(f"without {', '.join(options.without)}" if options.without else "all stages")]
    if options.stages:
        variants += [variant(f"without {stage}", stage) for stage in stages if stage not in options.without]
    return variants + [variant(f"threshold {threshold:g}", threshold=threshold) for threshold in options.thresholds]


def _score_each(
    variants: list[_Variant], rows: Sequence[Any], score: Callable[[_Variant, Iterable[Any]], Report]
) -> dict[str, Report]:
    """Score the rows under each variant, with a progress bar, and return the reports by the variant's name."""
    reports = {}
    for variant in variants:
        tracked = track(rows, variant.name, console=err, transient=True, disable=not err.is_terminal)
        reports[variant.name] = score(variant, tracked)
    return reports


def _show_reports(name: str, reports: dict[str, Report]) -> None:
    """Print the first report's misses and scores, then a table that compares it with the other reports."""
    label, first = next(iter(reports.items()))
    for miss in first.misses[:_MISSES_SHOWN]:
        say(Text.assemble((miss.question, "bold"), (f"  {miss.id}: {', '.join(miss.failed)}", "dim")))
        say(f"expected: {miss.expected}", indent=2)
        say(f"got: {miss.got}", indent=2)
        if miss.lacking:
            say(f"lacking: {'; '.join(miss.lacking)}", indent=2)
    if len(first.misses) > _MISSES_SHOWN:
        say(f"and {len(first.misses) - _MISSES_SHOWN:,} more misses; --json lists them all", "dim")
    say(f"\n{name}, {label}" if first.misses else f"{name}, {label}", "bold")
    say(", ".join(f"{key.replace('_', ' ')}: {number:,}" for key, number in first.counts.items()), "dim")
    scores = Table("", "score", "95% interval", "of", box=None, pad_edge=False)
    for key, figure in first.scores.items():
        scores.add_row(key, f"{figure.value:.3f}", f"{figure.low:.2f} to {figure.high:.2f}", f"{figure.of:,}")
    out.print(scores)
    if first.types:
        out.line()
        out.print(_table_of_types(first))
    if len(reports) > 1:
        compared = Table("", *(key.replace("_", "\n") for key in first.scores), box=None, pad_edge=False)
        compared.columns[0].no_wrap = True
        for label, report in reports.items():
            values = {key: f"{figure.value:.3f}" for key, figure in report.scores.items()}
            compared.add_row(label, *(values.get(key, "") for key in first.scores))
        out.line()
        out.print(compared)


def _table_of_types(report: Report) -> Table:
    """Return a table of how complete and how long the replies are for each type of question."""
    table = Table("type", "questions", "complete", "95% interval", "reply words", box=None, pad_edge=False)
    for name, figures in report.types.items():
        complete = figures.complete
        table.add_row(
            Text(name),
            f"{figures.questions:,}",
            f"{complete.value:.3f}" if complete else "",
            f"{complete.low:.2f} to {complete.high:.2f}" if complete else "",
            "" if figures.reply_words is None else f"{figures.reply_words:,}",
        )
    return table
