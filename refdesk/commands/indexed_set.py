"""Indexing a question set's documents in a scratch installation, for the commands that ask its questions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from core.db.database import Database
from core.errors import RefdeskError, UsageError
from core.oversight.status import status
from core.runs import request_runs
from core.settings.schema import Settings
from ingest.sync.retiring import retire_sources
from refdesk.cli.loading import load_models
from refdesk.cli.terminal import name_item, warn
from refdesk.commands.sync import wait_for_runs
from refdesk.evaluation.questions import Trial, trials_of
from refdesk.evaluation.scratch import file_of, scratch_installation, settings_or_defaults
from refdesk.evaluation.servers import requiring_servers
from refdesk.evaluation.sets import Case, QuestionSet
from refdesk.runtime.installation import Installation


@dataclass(frozen=True)
class IndexedSet:
    """A set's questions, with the scratch database and the settings to ask them with."""

    database: Database
    settings: Settings
    trials: list[Trial]


@contextmanager
def indexed_set(
    real: Installation, given: QuestionSet, work: Path | None, *, hide_half: bool = False
) -> Iterator[IndexedSet]:
    """Index the set's documents in a scratch installation, load the models, and yield the set ready to be asked.

    The scratch servers stop at the end. The index is kept only if `work` names a folder for it.
    """
    cases = given.cases
    if isinstance(given.corpus, list):
        cases = _with_file_names(cases, {document.id for document in given.corpus})
    elif hide_half:
        raise UsageError("--hide-half needs a set with a corpus.jsonl.")
    if given.corpus is None and not settings_or_defaults(real).sources:
        raise UsageError(
            f'There are no documents: no folder "documents" beside the set, and no source in {real.config}.'
        )
    with scratch_installation(real, given.corpus, work, hide_half=hide_half) as scratch:
        settings = scratch.settings()
        with scratch.database() as database:
            _sync(scratch, database, settings)
            trials = trials_of(database, settings, cases)
            load_models(settings)
            with requiring_servers(settings.models):
                yield IndexedSet(database, settings, trials)


def _sync(scratch: Installation, database: Database, settings: Settings) -> None:
    """Bring the scratch index up to date, and warn of each document that could not be read."""
    retire_sources(database, settings, delete=True)
    ids = request_runs(database, list(settings.sources), by="eval", allow_shrink=True)
    if errors := [run.error for run in wait_for_runs(scratch, database, ids) if run.error]:
        raise RefdeskError(errors[0])
    for source in status(database, settings).values():
        for failure in source.failed:
            warn(f"{name_item(failure.id, failure.title)}: {failure.reason}")


def _with_file_names(cases: list[Case], corpus: set[str]) -> list[Case]:
    """Return the cases with each document id replaced by the name of its file in the scratch folder."""
    for case in cases:
        if missing := case.documents - corpus:
            raise UsageError(f'Question "{case.id}" names the document "{min(missing)}", which is not in the corpus.')
    return [replace(case, documents=frozenset(map(file_of, case.documents))) for case in cases]
