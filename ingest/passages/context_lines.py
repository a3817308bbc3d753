"""A line from the language model for each passage, which says what it is about. It steers search and is never shown."""

import hashlib
import time
from collections.abc import Sequence

from core.db.database import Database
from core.db.queries import Queries
from core.language.text import one_line
from core.llm import prompts
from core.llm.client import LanguageModel, LlmError, UnusableReplyError, tokens_in
from core.llm.ledger import Ledger, Purpose
from core.settings.schema import LlmSettings
from ingest.passages.chunk import Chunk

SQL = Queries("ingest.passages", "context_lines")
MISSING = "The language model failed, so some passages have no context line. `refdesk sync --full` adds them."
_OPENING = 1500
_MAX_TOKENS = 80
_MAX_LINE = 300
_BACKOFF_SECONDS = 60
_resting_until: dict[str, float] = {}


def for_passages(
    database: Database, llm: LlmSettings | None, item_id: int, title: str, chunks: Sequence[Chunk]
) -> list[str | None]:
    """Return a context line for each passage: "" if the feature is off, and None where the model failed.

    A line is stored, and reused for as long as all that the model saw stays the same.
    """
    if not (llm and llm.context_lines):
        return [""] * len(chunks)
    opening = "\n".join([title, *(piece.text for piece in chunks[:20])])[:_OPENING]
    requests = [_prompt(llm, opening, piece) for piece in chunks]
    digests = [hashlib.sha256(f"{llm.model}\n{request}".encode()).digest()[:16] for request in requests]
    known = dict(database.run(SQL["keep_current_lines"], id=item_id, digests=digests))
    model = LanguageModel(llm, Ledger(database, Purpose.CONTEXT_LINES))
    for digest, request in zip(digests, requests, strict=True):
        if digest not in known and (line := _generate_line(model, request)):
            database.run(SQL["store_line"], id=item_id, digest=digest, text=line)
            known[digest] = line
    return [known.get(digest) for digest in digests]


def _prompt(llm: LlmSettings, opening: str, piece: Chunk) -> str:
    """Return the prompt for one passage, with the document's opening if the model's window has room for it."""
    passage = prompts.tagged("passage", f"{piece.section}\n{piece.text}".strip())
    both = prompts.tagged("document", opening) + passage
    return both if tokens_in(prompts.CONTEXT + both) + _MAX_TOKENS <= llm.window else passage


def _generate_line(model: LanguageModel, request: str) -> str | None:
    """Ask the model for one context line. Return None if it fails, or failed within the last minute.

    Without that pause, a sync would wait out a timeout for each passage.
    """
    if time.monotonic() < _resting_until.get(model.settings.url, 0):
        return None
    try:
        return one_line(model.send(prompts.CONTEXT, [request], _MAX_TOKENS).text)[:_MAX_LINE]
    except UnusableReplyError as error:
        error.warn("The passage is indexed without a context line.")
        return None
    except LlmError as error:
        error.warn("Passages are indexed without context lines for a minute.")
        _resting_until[model.settings.url] = time.monotonic() + _BACKOFF_SECONDS
        return None
