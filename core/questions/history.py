"""The messages that were put to the bot, and which of them are context for the next."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

from psycopg.types.json import Jsonb

from core.access.audience import Account, Audience, Place
from core.answer.types import Answer
from core.audit.log import names_of
from core.conversation.intents import Intent
from core.conversation.thread import query_in_thread
from core.conversation.types import Exchange, Span
from core.db.database import Database
from core.db.queries import Queries
from core.questions.request import Request
from core.search.query import Query, query_after
from core.search.scoped import ScopedIndex
from core.verified.approval import seal

SQL = Queries("core.questions", "history")
# Far more than the questions that count as context, since each "tell me more" is an exchange too.
EXCHANGES_KEPT = 60


def record_question(
    database: Database, request: Request, audience: Audience, answer: Answer, language: str, follows: int | None = None
) -> None:
    """Store a message for its follow-ups and votes. The open answer is kept only by its sources, and sealed.

    `follows` is the id of the real question that an intent is about.
    """
    exchange = Exchange.of(request.text, answer, language)
    database.run(
        SQL["record"],
        id=request.id,
        via=request.entry.via,
        sender=request.entry.account,
        conversation=request.conversation.key if request.conversation else "",
        text=request.text,
        audience=_digest(audience),
        score=answer.confidence,
        passages=[passage.id for passage in answer.passages],
        sources=names_of(answer.drawn_on),
        intent=exchange.intent and exchange.intent.value,
        follows=follows,
    )
    _record_reply(database, request, exchange, answer, private=False)


def record_private_reply(database: Database, request: Request, answer: Answer, language: str) -> None:
    """Store where a private reply came from, for its asker's follow-ups."""
    _record_reply(database, request, Exchange.of(request.text, answer, language), answer, private=True)


def _record_reply(database: Database, request: Request, exchange: Exchange, answer: Answer, *, private: bool) -> None:
    sealed = None if exchange.intent else seal(answer)
    reply = {"documents": [*exchange.documents], "quoted": Jsonb(exchange.quoted), "sealed": sealed}
    database.run(SQL["record_reply"], id=request.id, private=private, **reply)


def record_vote_down(database: Database, request: Request, exchange: Exchange, *, private: bool) -> None:
    """Store the sender's thumbs down on an earlier reply."""
    database.run(SQL["vote_down"], id=exchange.id, private=private, voter=request.entry.account)


def exchanges_before(
    database: Database, request: Request, audience: Audience, *, privately: bool = False
) -> Sequence[Exchange]:
    """Return the earlier exchanges that this same audience saw, oldest first.

    For a reply that only the asker will see, in a direct message or `privately`, their private replies count.
    """
    if not request.conversation:
        return request.exchanges[-EXCHANGES_KEPT:]
    direct = audience.place is Place.DIRECT
    asked = {"id": request.id, "via": request.entry.via, "sender": request.entry.account, "limit": EXCHANGES_KEPT}
    seen_by = {"audience": _digest(audience), "direct": direct, "alone": direct or privately}
    if request.conversation.up_to:
        last, private = request.conversation.up_to
        rows = database.run(SQL["leading_to"], **asked, last=last, private=private)
    else:
        rows = database.run(SQL["earlier"], **asked, **seen_by, **vars(request.conversation))
    exchanges, subject = [], None
    for row in reversed(rows):
        resumes = direct and row.intent == Intent.MORE and row.follows not in (None, subject)
        subject = row.follows or row.id
        exchanges.append(
            Exchange(
                id=row.id,
                text=row.text,
                intent=Intent(row.intent) if row.intent else None,
                documents=tuple(row.documents or ()),
                quoted=tuple(Span(*span) for span in row.quoted or ()),
                answered=bool(row.answered),
                private=bool(row.private),
                resumes=resumes,
            )
        )
    return exchanges


def query_with_history(database: Database, request: Request, audience: Audience, index: ScopedIndex) -> Query:
    """Return the question after the earlier turns that this same audience saw, and whose sources it may still read."""
    # After an empty line, the rest of a message is read as the details of one question.
    text = f"{request.text}\n\n{request.attached}" if request.attached else request.text
    if request.history:
        return query_after(request.history, text)
    return query_in_thread(text, exchanges_before(database, request, audience), index)


def open_confidence(database: Database, request: Request) -> float | None:
    """Return the confidence of the open answer that an earlier attempt gave, or None if it made no search."""
    rows = database.run(SQL["score"], id=request.id)
    return float(rows[0].score) if rows else None


def _digest(audience: Audience) -> str:
    """Return a digest of who sees the conversation. Stored threads depend on it, so it must never change."""
    # Whoever joins a private place may not see its history, so there the members are part of it.
    members = audience.members if audience.place is Place.PRIVATE_CHANNEL else ()
    asker = (audience.asker,) if audience.place in (Place.DIRECT, Place.UNSAFE) else ()
    return _digest_of(audience.place, (*asker, *members))


@lru_cache(maxsize=32)
def _digest_of(place: Place, accounts: tuple[Account | None, ...]) -> str:
    """Return the digest of a place and its people, which is slow to make for thousands."""
    return hashlib.sha256(repr([place.name, *sorted(map(repr, accounts))]).encode()).hexdigest()[:32]
