"""The checks that turn a question away before any search."""

from dataclasses import dataclass

from core.audit.log import API, ASK, MCP, SEARCH
from core.db.database import Database
from core.db.queries import Queries
from core.gate.readers import Reader, identify, is_in_pilot
from core.gate.scope import is_paused
from core.language.small_talk import reply_to_small_talk
from core.questions.request import Declined, Request
from core.settings.schema import Settings

SQL = Queries("core.questions", "admission")


@dataclass(frozen=True)
class Admission:
    """Turns a question away early, with a reason. The gate does not depend on it to keep a barred person out."""

    database: Database
    settings: Settings

    def reason_to_decline(self, request: Request, *, counts: bool = False) -> Declined | None:
        """Return why the request is turned away, or None.

        A question or a search counts towards the rate limit, and with `counts` so does any other request.
        """
        with self.database.snapshot() as connection:
            [reader] = identify(connection, self.settings, [request.asker])
            paused = is_paused(connection)
        if request.asker.outsider or reader.standing == "barred":
            return _why_barred(request, reader)
        if paused:
            return Declined.PAUSED
        if not is_in_pilot(self.settings, request.asker, reader):
            return Declined.NOT_IN_PILOT
        if len(request.text) > self.settings.chat.question_length:
            return Declined.TOO_LONG
        # Answering everything would never shorten a long queue.
        if request.backlogged:
            return Declined.BUSY
        if (counts or _counts_as_a_question(request)) and not self._is_within_rate_limit(request):
            return Declined.TOO_MANY
        return None

    def _is_within_rate_limit(self, request: Request) -> bool:
        """Tell whether the sender may ask another question this minute, and if so count this one."""
        # One token opens both the API and MCP, so they share a limit.
        via = API if request.entry.via == MCP else request.entry.via
        asked = {"id": request.id, "via": via, "sender": request.entry.account}
        limit = {"received": request.received, "limit": self.settings.chat.questions_per_minute}
        with self.database.transaction() as connection:
            connection.execute(SQL["lock_sender"], asked)
            return bool(connection.execute(SQL["admit"], asked | limit).fetchall())


def _counts_as_a_question(request: Request) -> bool:
    """Tell whether the request needs a search. Small talk, a vote and a whole document need none."""
    if request.entry.action == ASK:
        return bool(request.read_attachments) or not reply_to_small_talk(request.text)
    return request.entry.action == SEARCH


def _why_barred(request: Request, reader: Reader) -> Declined:
    if request.asker.outsider:
        return Declined.OUTSIDER
    if reader.blocked:
        return Declined.BLOCKED
    if reader.address:
        return Declined.SUSPENDED
    return Declined.AMBIGUOUS_ACCOUNT if request.asker.address else Declined.NO_ADDRESS
