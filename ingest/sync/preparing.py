"""Reading a claimed item, and working out everything that is stored for it."""

import hashlib
import logging
from collections import Counter
from dataclasses import dataclass, replace

from core.db.database import Database
from core.documents.structure import encode
from core.errors import UsageError, trace_of
from core.language.terms import terms, words
from core.language.text import one_line, with_context
from core.settings.schema import Settings
from ingest.connect.connector import LiveSource
from ingest.connect.http import Unavailable
from ingest.connect.source import MAX_TITLE, Source
from ingest.connect.staging import CHANGED
from ingest.extract.layout.inline import visible
from ingest.extract.result import Unreadable
from ingest.extract.sandbox.client import Interrupted, extract_safely
from ingest.passages import context_lines
from ingest.passages.abbreviations import abbreviations
from ingest.passages.chunk import Chunk, chunk
from ingest.sync.claims import Claim
from ingest.sync.retries import Retries

_MAX_ATTEMPTS = 3
log = logging.getLogger(__name__)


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
    digest: bytes
    """The same for documents that have the same words."""
    abbreviations: dict[str, str]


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
        digest=_digest(" ".join(word for passage in passages.values() for word in words(passage.chunk.text, ""))),
        abbreviations=abbreviations("\n".join([title, *(f"{piece.section}\n{piece.text}" for piece in chunks)])),
    )


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
