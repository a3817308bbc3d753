"""Whether an expert's reply may be posted where the question was asked."""

from dataclasses import dataclass

from core.access.audience import Audience, Place
from core.db.database import Database
from core.gate.scope import readers_of
from core.settings.schema import Settings

_READERS = {Place.PUBLIC_CHANNEL: "any employee", Place.PRIVATE_CHANNEL: "the members of a private channel or chat"}


@dataclass(frozen=True)
class ThreadReaders:
    description: str
    """What the expert is told of them. It names no channel and no person."""
    names: list[str]
    """For the audit log."""


def thread_readers(database: Database, settings: Settings, audience: Audience) -> ThreadReaders | None:
    """Return who reads a thread, or None if nothing is answered in the open there.

    That is so under `channel_answers = "private"`, in a shared channel, and in front of anyone who reads nothing.
    """
    if settings.organization.channel_answers == "private" or audience.place not in _READERS:
        return None
    with database.snapshot() as connection:
        readers = readers_of(connection, settings, audience, rights=False)
    if any(reader.standing == "barred" for reader in readers):
        return None
    guests = ", and by guests" if any(reader.standing == "guest" for reader in readers) else ""
    names = dict.fromkeys(reader.address or "any employee" for reader in readers)
    return ThreadReaders(_READERS[audience.place] + guests, list(names))
