"""Building the question service from its parts. The settings may change, so each question gets a new one."""

from importlib import import_module

from core.access.rules import Access
from core.answer.answerer import Answerer
from core.answer.quoting import QuotingAnswerer
from core.answer.writing import WritingAnswerer
from core.conversation.recognition import classifier_for
from core.db.database import Database
from core.documents.document import Document
from core.llm.connection import connect
from core.llm.ledger import Ledger
from core.models.calibration import calibration_for
from core.models.load import preload
from core.models.model_set import ModelSet, local_models
from core.models.servers import configured_models, warm_up
from core.questions.admission import Admission
from core.questions.pipeline import Pipeline
from core.questions.service import QuestionService
from core.search.retriever import Retriever, Stage, Stages
from core.settings.schema import Settings
from core.verified.answerer import VerifiedAnswerer
from core.verified.matching import Matcher
from core.verified.service import VerifiedService
from core.verified.vectors import QuestionVectors, sharing_last_query


def load_models(settings: Settings) -> None:
    """Load what answering needs, so that the first question does not wait and a missing model is reported early."""
    calibration_for(settings.models)
    preload(settings.models, "embedder", "reranker", "reader")
    classifier_for(settings.models, local_models(settings.models))
    warm_up(settings.models)
    if settings.llm or settings.experts:
        preload(settings.models, "checker")
    if settings.llm:
        connect(settings.llm)
    if any(source.check_access for source in settings.sources.values()):
        import_module("ingest.sources.registry")


def operator_service(database: Database, settings: Settings) -> QuestionService:
    """Return the service for the command line, which is exempt from the pilot and the limits."""
    return QuestionService(database=database, pipeline=build_pipeline(database, settings), admission=None)


def chat_service(database: Database, sync_database: Database, settings: Settings) -> QuestionService:
    """Return the service for chat, the API and MCP. `sync_database` may read the sync's state, for `check_access`."""
    pipeline = build_pipeline(database, settings, sync_database=sync_database)
    return QuestionService(database=database, pipeline=pipeline, admission=Admission(database, settings))


def verified_service(database: Database, sync_database: Database, settings: Settings) -> VerifiedService:
    """Return the service through which experts and admins write verified answers."""
    return chat_service(database, sync_database, settings).verified


def build_pipeline(
    database: Database,
    settings: Settings,
    without: frozenset[Stage] = frozenset(),
    sync_database: Database | None = None,
    models: ModelSet | None = None,
) -> Pipeline:
    """Return the pipeline of search and answering for these settings, with the stages in `without` off."""

    def check_access(document: Document) -> Access:
        # The sources' code is slow to import, and most installations have nothing to check.
        from ingest.sources.registry import access_now

        return access_now(sync_database or database, settings, document)

    models = sharing_last_query(models or configured_models(settings.models))
    return Pipeline(
        database=database,
        settings=settings,
        retriever=Retriever(settings.search, models, Stages(without)),
        answerer=_choose_answerer(database, settings, models),
        verified=VerifiedAnswerer(QuestionVectors(database, settings, models), Matcher(settings, models)),
        check_access=check_access,
    )


def _choose_answerer(database: Database, settings: Settings, models: ModelSet) -> Answerer:
    """Return the answerer that writes if a language model is set up, else the one that quotes."""
    quoting = QuotingAnswerer(settings, models)
    return WritingAnswerer(quoting, settings.llm, Ledger(database)) if settings.llm else quoting
