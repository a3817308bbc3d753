"""Reading what a process keeps of the index, so that the first question does not wait for that."""

from core.access.audience import ANY_EMPLOYEE
from core.db.database import Database
from core.gate.scope import open_scope
from core.search.corpus import corpus_in
from core.search.postings import KeywordIndex
from core.search.vectors import read_codes
from core.settings.schema import Settings


def load_index(database: Database, settings: Settings) -> None:
    """Read the documents' sizes, the segments' headers and the vectors' codes."""
    with open_scope(database, settings, ANY_EMPLOYEE) as scope:
        KeywordIndex(corpus_in(scope))
        read_codes(scope)
