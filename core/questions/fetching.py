"""Handing a person a whole document: through the gate, within the hourly cap, and on record."""

from dataclasses import dataclass, replace

from core.access.audience import Audience
from core.answer.document_text import text_of
from core.audit import log as audit
from core.audit.log import Outcome
from core.db.queries import Queries
from core.documents.document import Document
from core.errors import RefdeskError
from core.questions.pipeline import Pipeline
from core.questions.request import Request
from core.search.whole import Page

SQL = Queries("core.questions", "fetching")


@dataclass(frozen=True, kw_only=True)
class Fetched:
    """One page of a document's text, as Markdown. A page past the last is empty."""

    document: Document
    text: str
    page: int
    pages: int


class OverTheCap(RefdeskError):
    """The person has taken all the documents that they may in an hour."""

    def __init__(self, cap: int, seconds: int) -> None:
        super().__init__(f"One person may take {cap:,} whole documents an hour, and you have taken that many.")
        self.seconds = seconds
        """Until the next may be taken."""


def fetch(pipeline: Pipeline, request: Request, source: str, id: str, page: int | None) -> Fetched | None:
    """Return a page of a document for an admitted request, or None if the document is missing or forbidden."""
    database, person = pipeline.database, request.entry.actor
    entry = replace(request.entry, person=person, audience=[person] if person else [], outcome=Outcome.NOT_FOUND)
    if source not in pipeline.settings.sources or "\0" in id:
        audit.record(database, entry)
        return None
    entry = replace(entry, named=[Document(source=source, id=id, title="", url=None, modified=None)])
    try:
        found = _read_within_cap(pipeline, request, source, id, page)
    except OverTheCap:
        audit.record(database, replace(entry, outcome=Outcome.CAPPED))
        raise
    if not found:
        audit.record(database, entry)
        return None
    audit.record(database, replace(entry, outcome=Outcome.DONE, shown=[found.document]))
    return Fetched(document=found.document, text=text_of(found.blocks), page=found.number, pages=found.pages)


def _read_within_cap(pipeline: Pipeline, request: Request, source: str, id: str, page: int | None) -> Page | None:
    """Count the document and then read it, so that at the cap nothing is looked up. A miss does not stay counted."""
    taken, found = _take(pipeline, request.entry.account, f"{source}:{id}"), None
    try:
        found = pipeline.open_index(Audience(request.asker)).page_of(source, id, page)
    finally:
        if taken and not found:
            pipeline.database.run(SQL["give_back"], id=taken)
    return found


def _take(pipeline: Pipeline, person: str, name: str) -> int | None:
    """Count a document towards the person's cap, and return its row's id. One that is counted already needs none."""
    cap, about = pipeline.settings.api.documents_per_hour, {"person": person, "name": name}
    with pipeline.database.transaction() as connection:
        connection.execute(SQL["lock_person"], about)
        [taken] = connection.execute(SQL["taken"], about)
        if taken.has_this:
            return None
        if taken.documents >= cap:
            raise OverTheCap(cap, taken.seconds)
        return int(connection.execute(SQL["take"], about).fetchall()[0].id)
