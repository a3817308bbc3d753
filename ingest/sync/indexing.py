"""Step 3 of a sync: extract and chunk pending items, and replace each document in one transaction."""

import hashlib
import logging
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from core.access.rules import Access
from core.db.database import Connection, Database, copy_rows
from core.db.heartbeat import heartbeat
from core.db.queries import Queries
from core.documents.structure import encode
from core.errors import RefdeskError, UsageError, trace_of
from core.language.terms import terms, words
from core.language.text import one_line, with_context
from core.settings.schema import Settings
from ingest.connect.connector import LiveSource
from ingest.connect.http import QuotaSpent, Unavailable
from ingest.connect.source import MAX_TITLE, Source
from ingest.connect.staging import CHANGED
from ingest.extract.layout.inline import visible
from ingest.extract.result import Unreadable
from ingest.extract.sandbox.client import Interrupted, extract_safely
from ingest.passages import context_lines
from ingest.passages.abbreviations import abbreviations
from ingest.passages.chunk import Chunk, chunk
from ingest.sync import segments
from ingest.sync.retries import Retries
from ingest.sync.writes import TEXT_VERSIONS, store_accesses, writing

SQL = Queries("ingest.sync", "indexing")
_CLAIM = timedelta(seconds=30)
_TASK_SECONDS = 1
_MAX_ATTEMPTS = 3
_FAILURES_THAT_MEAN_OUTAGE = 3
_OTHERS_TO_TRY = 10
_FAILED = Access.nobody("the latest sync", "the document's new text could not be indexed, so its old text is hidden")
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A pending item that one worker has taken to index."""

    id: int
    source: str
    key: str
    fingerprint: str
    title: str
    attempts: int
    staged: bytes | None


@dataclass(frozen=True)
class PreparedPassage:
    """A chunk with its context line, the count of each of its terms, and its structure as it is stored."""

    chunk: Chunk
    context: str
    terms: Counter[int]
    structure: str


@dataclass(frozen=True, kw_only=True)
class PreparedDocument:
    """Everything that is stored for a document, worked out before its transaction begins."""

    title: str
    language: str
    notes: tuple[str, ...]
    passages: dict[bytes, PreparedPassage]
    """By the digest of the text that is embedded."""
    abbreviations: dict[str, str]


def index_some(database: Database, settings: Settings, name: str, source: Source) -> None:
    """Index the source's pending items for about a second, so that other sources get their turn.

    One item is stored while the next is read.
    """
    deadline = time.monotonic() + _TASK_SECONDS
    storing: list[Future[None]] = []
    with ThreadPoolExecutor(1, "store") as thread:
        while time.monotonic() < deadline and (claim := claim_item(database, name)):
            with _keep_claimed(database, claim):
                try:
                    outcome = prepare(database, settings, source, claim)
                except (Unavailable, UsageError) as error:
                    wait(storing)
                    _fail_item_or_run(database, settings, source, claim, error)
                    break
                wait(storing)
            # Hand this item over before raising the previous one's error, or that would cost this one an attempt.
            storing.append(thread.submit(_store_keeping_claim, database, claim, outcome))
            if len(storing) > 1:
                storing.pop(0).result()
            # Store a retried item before reading the next, which may be the one that keeps stopping the worker.
            if claim.attempts > 1:
                wait(storing)
    for last in storing:
        last.result()
    segments.merge_small(database)


def _fail_item_or_run(
    database: Database, settings: Settings, source: Source, claim: Claim, error: RefdeskError
) -> None:
    """Decide whether an item that cannot be fetched fails alone, or the whole source is out of reach.

    Other items show which it is. They are drawn at random, since bad files often lie side by side.
    """
    if isinstance(error, (QuotaSpent, UsageError)) or not isinstance(source, LiveSource):
        _fail_run(database, [claim], error)
        return
    unfetched, has_read_another = [claim], False
    with ExitStack() as held:
        for _ in range(_OTHERS_TO_TRY):
            if has_read_another or not (other := claim_item(database, claim.source, at_random=True)):
                break
            held.enter_context(_keep_claimed(database, other))
            try:
                outcome = prepare(database, settings, source, other)
            except (Unavailable, UsageError):
                unfetched.append(other)
                if len(unfetched) == _FAILURES_THAT_MEAN_OUTAGE:
                    _fail_run(database, unfetched, error)
                    return
            else:
                store(database, other, outcome)
                has_read_another = isinstance(outcome, PreparedDocument)
        if not has_read_another and source.is_down():
            _fail_run(database, unfetched, error)
            return
        # Each gets one more try, since a short outage may just have ended.
        for each in unfetched:
            try:
                outcome = prepare(database, settings, source, each)
            except (Unavailable, UsageError) as again:
                outcome = Unreadable(f"The download keeps failing, though the source answers other calls: {again}")
            store(database, each, outcome)


def _fail_run(database: Database, claims: list[Claim], error: RefdeskError) -> None:
    """Record that the source is out of reach, and set its pending items aside for the next run."""
    name = claims[0].source
    with writing(database, name) as connection:
        connection.execute(SQL["fail_run"], {"ids": [each.id for each in claims], "source": name, "error": str(error)})


def _keep_claimed(database: Database, claim: Claim) -> AbstractContextManager[None]:
    """Return a context manager that keeps renewing the claim, so that no other worker takes the item."""
    renew = partial(database.run, SQL["renew"], claim=_CLAIM, id=claim.id, attempts=claim.attempts)
    return heartbeat(renew, _CLAIM.seconds / 6)


def _store_keeping_claim(database: Database, claim: Claim, outcome: PreparedDocument | Unreadable) -> None:
    with _keep_claimed(database, claim):
        store(database, claim, outcome)


def claim_item(database: Database, name: str, *, at_random: bool = False) -> Claim | None:
    """Claim one of the source's pending items, or return None if none is free."""
    query = SQL["claim"].format(order="random()" if at_random else "id")
    rows = database.run(query, source=name, claim=_CLAIM)
    return Claim(**rows[0]._asdict()) if rows else None


def prepare(database: Database, settings: Settings, source: Source, claim: Claim) -> PreparedDocument | Unreadable:
    """Read an item and cut it into passages, unless a live source's item is waiting out a pause after a failure."""
    if not isinstance(source, LiveSource):
        return _read_and_chunk(database, settings, source, claim)
    retries = Retries(database, claim.source, claim.key, claim.fingerprint)
    if reason := retries.reason_to_wait():
        return Unreadable(reason)
    outcome = _read_and_chunk(database, settings, source, claim)
    if isinstance(outcome, Interrupted):
        retries.record_failure(outcome.reason)
    else:
        retries.forget()
    return outcome


def _read_and_chunk(
    database: Database, settings: Settings, source: Source, claim: Claim
) -> PreparedDocument | Unreadable:
    """Fetch an item, extract its text and cut it into passages, or return why it is unreadable.

    Errors that may concern the whole source, `Unavailable` and `UsageError`, are raised.
    """
    if claim.attempts > _MAX_ATTEMPTS:
        return Unreadable(f"A worker stopped {_MAX_ATTEMPTS} times while reading this item.")
    try:
        content = source.read(claim.key, claim.staged)
        if isinstance(content, Unreadable):
            return content
        if content.fingerprint != claim.fingerprint:
            return CHANGED
        extraction = extract_safely(content.format, content.data)
        if isinstance(extraction, Unreadable):
            return replace(extraction, permanent=not isinstance(extraction, Interrupted))
        own_title = one_line(visible(extraction.title or ""))[:MAX_TITLE] if content.self_titled else ""
        title = own_title or claim.title
        chunks = chunk(title, extraction.blocks, settings.search.language)
    except (Unavailable, UsageError):
        raise
    except RecursionError:
        return Unreadable("The markup is nested too deeply to read.", permanent=True)
    except Exception as error:
        log.error("Reading item %s of %s failed: %s", claim.id, claim.source, trace_of(error))
        return Unreadable(f"Refdesk could not extract the text ({type(error).__name__}).")
    lines = context_lines.for_passages(database, settings.llm, claim.id, title, chunks)
    passages = {}
    for piece, line in zip(chunks, lines, strict=True):
        text = with_context(title, piece.section, piece.text, line or "")
        counted = Counter(terms(text, settings.search.language))
        passages[_digest(text)] = PreparedPassage(piece, line or "", counted, encode(piece.structures))
    return PreparedDocument(
        title=title,
        language=settings.search.language,
        notes=extraction.notes + ((context_lines.MISSING,) if None in lines else ()),
        passages=passages,
        abbreviations=abbreviations("\n".join([title, *(f"{piece.section}\n{piece.text}" for piece in chunks)])),
    )


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def store(database: Database, claim: Claim, outcome: PreparedDocument | Unreadable) -> None:
    """Replace the item's document, or record its failure and hide its old text.

    Nothing happens if the item has changed since it was claimed, so a late task overwrites nothing newer.
    """
    reason = outcome.reason if isinstance(outcome, Unreadable) else None
    settled = TEXT_VERSIONS | {
        "id": claim.id,
        "fingerprint": claim.fingerprint,
        "state": "failed" if reason else "stored",
        "reason": reason,
        "permanent": isinstance(outcome, Unreadable) and outcome.permanent,
    }
    with writing(database, claim.source) as connection:
        if not connection.execute(SQL["settle"], settled).fetchall():
            return
        if isinstance(outcome, PreparedDocument):
            _replace_document(connection, claim, outcome)
        else:
            nobody = store_accesses(connection, claim.source, [_FAILED])[_FAILED]
            connection.execute(SQL["hide_failed"], settled | {"access_id": nobody})


def _replace_document(connection: Connection, claim: Claim, prepared: PreparedDocument) -> None:
    """Write a document's row, passages, postings and abbreviations. Unchanged passages keep their vectors."""
    passages = prepared.passages.values()
    lengths = {digest: passage.terms.total() for digest, passage in prepared.passages.items()}
    document = TEXT_VERSIONS | {
        "id": claim.id,
        "source": claim.source,
        "title": prepared.title,
        "language": prepared.language,
        "digest": _digest(" ".join(word for passage in passages for word in words(passage.chunk.text, ""))),
        "notes": list(prepared.notes),
        "passages": len(lengths),
        "terms": sum(lengths.values()),
        "digests": list(lengths),
        "sections": [passage.chunk.section for passage in passages],
        "locations": [one_line(passage.chunk.location) for passage in passages],
        "texts": [passage.chunk.text for passage in passages],
        "contexts": [passage.context for passage in passages],
        "structures": [passage.structure for passage in passages],
        "first_blocks": [min(passage.chunk.blocks) for passage in passages],
        "last_blocks": [max(passage.chunk.blocks) for passage in passages],
    }
    [(revision, was_there)] = connection.execute(SQL["put_document"], document)
    if was_there:
        connection.execute(SQL["drop_passages"], document)
    stored = connection.execute(SQL["put_passages"], document).fetchall()
    counts = {id: prepared.passages[digest].terms for id, digest in stored}
    segments.store_document(connection, claim.id, revision, counts)
    defined = []
    for short, meaning in prepared.abbreviations.items():
        short_terms, meaning_terms = terms(short, prepared.language), terms(meaning, prepared.language)
        if short_terms and meaning_terms:
            defined.append((claim.id, short, meaning, short_terms[0], meaning_terms[0]))
    if defined:
        copy_rows(connection, SQL["copy_abbreviations"], defined)
