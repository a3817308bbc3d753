"""The questions that were asked, and which of them are context for the next."""

import hashlib

from psycopg.types.json import Jsonb

from bot.turn import Turn
from core.answer import Answer
from core.audience import Audience, Place
from core.documents import readable
from core.gate import open_scope
from core.queries import Queries

SQL = Queries("bot", "history")


def record_question(turn: Turn, audience: Audience, answer: Answer) -> None:
    turn.database.run(
        SQL["record"],
        id=turn.id,
        text=turn.text,
        audience=_digest(audience),
        score=answer.score,
        sources=Jsonb([[document.source, document.id] for document in answer.sources]),
    )


def earlier_questions(turn: Turn, audience: Audience) -> tuple[str, ...]:
    """Only those that this same audience saw, and whose sources it may still read. Oldest first."""
    rows = turn.database.run(
        SQL["earlier"], id=turn.id, audience=_digest(audience), threaded="thread" in turn.message.place
    )
    cited = {(source, key) for row in rows for source, key in row.sources}
    if cited:
        with open_scope(turn.database, turn.settings, audience) as scope:
            cited -= readable(scope, cited)
    return tuple(row.text for row in reversed(rows) if cited.isdisjoint(map(tuple, row.sources)))


def open_score(turn: Turn) -> float | None:
    """None for a message that led to no search."""
    rows = turn.database.run(SQL["score"], id=turn.id)
    return float(rows[0].score) if rows else None


def has_asked(turn: Turn) -> bool:
    return bool(turn.database.run(SQL["has_asked"], id=turn.id))


def questions_in_last_minute(turn: Turn) -> int:
    return int(turn.database.run(SQL["recent"], id=turn.id)[0].questions)


def _digest(audience: Audience) -> str:
    """Whoever joins a private place may not see its history, so there the members are part of it."""
    members = sorted(map(repr, audience.members)) if audience.place is Place.PRIVATE_CHANNEL else []
    asker = [repr(audience.asker)] if audience.place in (Place.DIRECT, Place.UNSAFE) else []
    return hashlib.sha256(repr([audience.place.name, *asker, *members]).encode()).hexdigest()[:32]
