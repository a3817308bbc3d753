"""Storing prepared items. Several share a transaction, since a statement costs more than a page's rows do."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from core.access.rules import Access
from core.db.database import Connection, Database, copy_rows
from core.db.heartbeat import heartbeat
from core.db.queries import Queries
from core.errors import trace_of
from core.language.terms import terms
from core.language.text import one_line
from core.language.wording import count
from ingest.extract.result import Unreadable
from ingest.sync import segments
from ingest.sync.claims import Claim
from ingest.sync.preparing import PreparedDocument
from ingest.sync.writes import TEXT_VERSIONS, store_accesses, writing

SQL = Queries("ingest.sync", "storing")
Outcomes = Mapping[Claim, PreparedDocument | Unreadable]
_BATCH_SECONDS = 0.5
_FAILED = Access.nobody("the latest sync", "the document's new text could not be indexed, so its old text is hidden")
log = logging.getLogger(__name__)


class Batch:
    """The prepared items of one source that wait to be stored."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[Claim, PreparedDocument | Unreadable]] = []
        self._storing = threading.Lock()
        self.error: Exception | None = None
        """The first reason why an item was not stored. Its claim runs out, and it is tried again."""

    def add(self, claim: Claim, outcome: PreparedDocument | Unreadable) -> None:
        self._waiting.append((claim, outcome))

    def flush(self) -> None:
        """Store all items that were added. Another thread may add more meanwhile."""
        with self._storing:
            taken = [self._waiting.pop(0) for _ in range(len(self._waiting))]
            # A listing can free an item that waits here. Of two claims on it, the later counts.
            latest = {claim.id: (claim, outcome) for claim, outcome in taken}
            try:
                self._store(dict(latest.values()))
            except psycopg.OperationalError as error:
                self.error = self.error or error

    def _store(self, outcomes: Outcomes) -> None:
        """Store items together, or if that fails, each alone. Raise only if the database cannot be reached."""
        try:
            if outcomes:
                store(self._database, outcomes)
        except Exception as error:
            # Without an SQLSTATE, the error did not come from the server.
            if isinstance(error, psycopg.OperationalError) and not error.sqlstate:
                raise
            log.warning("Storing %s failed: %s", count(len(outcomes), "item"), trace_of(error))
            if len(outcomes) == 1:
                self.error = self.error or error
                return
            for claim, outcome in outcomes.items():
                self._store({claim: outcome})


@contextmanager
def batching(database: Database) -> Iterator[Batch]:
    """Yield a batch that is stored twice a second in the background, and at the block's end. Then raise its error."""
    batch = Batch(database)
    try:
        with heartbeat(batch.flush, _BATCH_SECONDS):
            yield batch
    finally:
        batch.flush()
    if batch.error:
        raise batch.error


def store(database: Database, outcomes: Outcomes) -> None:
    """Replace each item's document, or record its failure and hide its old text. All are of one source.

    Nothing happens to an item that has changed since it was claimed, so a late task overwrites nothing newer.
    """
    [source] = {claim.source for claim in outcomes}
    with writing(database, source) as connection:
        settled = _settle(connection, outcomes)
        documents = {}
        for claim, outcome in outcomes.items():
            if (claim.id, claim.fingerprint) not in settled:
                continue
            if isinstance(outcome, PreparedDocument):
                documents[claim.id] = outcome
            else:
                _hide_failed(connection, claim, outcome)
        if documents:
            _replace_documents(connection, source, documents)


def _settle(connection: Connection, outcomes: Outcomes) -> set[tuple[int, str]]:
    """Mark the items as stored or failed, and return the id and fingerprint of those that were still as claimed."""
    rows = []
    for claim, outcome in outcomes.items():
        failure = outcome if isinstance(outcome, Unreadable) else None
        reason, permanent = (failure.reason, failure.permanent) if failure else (None, False)
        rows.append({"id": claim.id, "fingerprint": claim.fingerprint, "reason": reason, "permanent": permanent})
    return set(connection.execute(SQL["settle"], TEXT_VERSIONS | _columns(rows)))


def _hide_failed(connection: Connection, claim: Claim, failure: Unreadable) -> None:
    nobody = store_accesses(connection, claim.source, [_FAILED])[_FAILED]
    item = {"id": claim.id, "fingerprint": claim.fingerprint, "permanent": failure.permanent, "access_id": nobody}
    connection.execute(SQL["hide_failed"], TEXT_VERSIONS | item)


def _replace_documents(connection: Connection, source: str, documents: Mapping[int, PreparedDocument]) -> None:
    """Write the documents' rows, passages, postings and abbreviations. Unchanged passages keep their vectors."""
    rows = [_document_row(id, prepared) for id, prepared in documents.items()]
    revisions = dict(connection.execute(SQL["put_documents"], TEXT_VERSIONS | _columns(rows)).fetchall())
    passages = [row for id, prepared in documents.items() for row in _passage_rows(id, prepared)]
    stored = connection.execute(SQL["put_passages"], _columns(passages) | {"source": source, "ids": [*documents]})
    counts = {(owner, id): documents[owner].passages[digest].terms for id, owner, digest in stored}
    segments.store_documents(connection, revisions, counts)
    if defined := [row for id, prepared in documents.items() for row in _abbreviation_rows(id, prepared)]:
        copy_rows(connection, SQL["copy_abbreviations"], defined)


def _document_row(id: int, prepared: PreparedDocument) -> dict[str, Any]:
    passages = prepared.passages.values()
    return {
        "id": id,
        "title": prepared.title,
        "language": prepared.language,
        "digest": prepared.digest,
        "notes": Jsonb(prepared.notes),
        "passages": len(passages),
        "terms": sum(passage.terms.total() for passage in passages),
        "has_context": any(passage.context for passage in passages),
    }


def _passage_rows(id: int, prepared: PreparedDocument) -> Iterator[dict[str, Any]]:
    for position, (digest, passage) in enumerate(prepared.passages.items(), start=1):
        blocks = passage.chunk.blocks
        yield {
            "document_id": id,
            "position": position,
            "digest": digest,
            "section": passage.chunk.section,
            "text": passage.chunk.text,
            "location": one_line(passage.chunk.location),
            "context": passage.context,
            "structure": passage.structure,
            "first_block": min(blocks),
            "last_block": max(blocks),
        }


def _abbreviation_rows(id: int, prepared: PreparedDocument) -> Iterator[tuple[int, str, str, int, int]]:
    for short, meaning in prepared.abbreviations.items():
        short_terms, meaning_terms = terms(short, prepared.language), terms(meaning, prepared.language)
        if short_terms and meaning_terms:
            yield id, short, meaning, short_terms[0], meaning_terms[0]


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Return the values of these rows as one list for each column, which a query can `unnest`."""
    return {name: [row[name] for row in rows] for name in rows[0]}
