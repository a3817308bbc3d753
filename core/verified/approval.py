"""Keeping the bot's reply, so that an expert can approve the very words that they saw.

A stored copy would outlive its document, and could be read without the gate. So the text is encrypted with a key
that is made from the passages it drew on. Only someone who can read all of those, unchanged, gets it back.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from core.answer.types import Answer
from core.documents.document import Document
from core.documents.passage import Passage
from core.search.query import Query
from core.search.scoped import ScopedIndex
from core.search.verified import VERIFIED_SOURCE, VerifiedAnswer

_NONCE_BYTES = 12


@dataclass(frozen=True, kw_only=True)
class KeptReply:
    """What is stored of one of the bot's answers."""

    references: Sequence[str] = ()
    """To what it cited. A verified answer's own comes first."""
    passages: Sequence[int] = ()
    sealed: bytes | None = None


@dataclass(frozen=True, kw_only=True)
class OpenedReply:
    """One of the bot's answers, for someone who may read all that it cited."""

    sources: tuple[Document, ...] = ()
    text: str = ""
    """Empty if one of its passages has changed, or the text is no longer kept."""
    verified: VerifiedAnswer | None = None
    """Set if the bot gave a verified answer."""


def seal(answer: Answer) -> bytes | None:
    """Return an answer's text in encrypted form, or None if it drew on no passage."""
    if not answer.passages:
        return None
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _cipher(answer.passages).encrypt(nonce, _plain_text(answer).encode(), None)


def open_reply(index: ScopedIndex, kept: KeptReply) -> OpenedReply | None:
    """Return a kept reply, or None unless all that it cited is in the index."""
    if answers := [each for each in kept.references if each.startswith(f"{VERIFIED_SOURCE}:")]:
        found = [each for each in index.verified(answers) if not index.withheld(each.sources)]
        return OpenedReply(sources=found[0].sources, verified=found[0]) if found else None
    sources = tuple(passage.document for passage in index.by_reference(kept.references))
    if len(sources) < len(kept.references):
        return None
    return OpenedReply(sources=sources, text=_unseal(kept.sealed, index.read(kept.passages)) if kept.sealed else "")


def _unseal(sealed: bytes, passages: Sequence[Passage]) -> str:
    try:
        return _cipher(passages).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None).decode()
    except InvalidTag:
        return ""


def _cipher(passages: Sequence[Passage]) -> AESGCM:
    texts = sorted({(passage.id, passage.text) for passage in passages})
    return AESGCM(hashlib.sha256(json.dumps(texts).encode()).digest())


def _plain_text(answer: Answer) -> str:
    """Return an answer as an expert would type it: with addresses after their labels, and no numbers of sources."""
    text = ""
    for statement in answer.statements:
        paragraphs = []
        for paragraph in statement.with_note:
            pieces = (piece if url in (None, piece) else f"{piece} ({url})" for piece, url in paragraph.pieces())
            paragraphs.append("".join(pieces))
        text += statement.joint + "\n".join(paragraphs)
    return text.strip()


def is_fragment(question: str, language: str) -> bool:
    """Tell whether a question could not stand alone after another, as "and in Lisbon?" cannot."""
    return Query(question, earlier=(question,)).tidied(language).leans_on_thread(language)
