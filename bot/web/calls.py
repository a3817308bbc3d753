"""A caller's operations, each turned into one request to the question service. No rule of access is decided here."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import psycopg

from bot import feedback
from bot.web import metrics
from bot.web.callers import Caller
from bot.web.errors import WebError, error_for, not_found
from bot.web.lane import Lane
from core.access.audience import Audience
from core.answer.types import Reply
from core.audit import log as audit
from core.audit.log import ASK, FETCH, SEARCH, Entry, Outcome
from core.conversation.types import IntentAnswer
from core.db.database import Database
from core.db.queries import Queries
from core.documents.passage import Passage
from core.language.small_talk import reply_to_small_talk
from core.language.text import clean
from core.logs import about_question
from core.questions.fetching import Fetched
from core.questions.request import Request, Turn
from core.questions.responder import CollectingResponder
from core.questions.service import QuestionService
from core.settings.schema import Settings
from core.tokens.secret import without_secrets

SQL = Queries("bot.web", "calls")
Result = TypeVar("Result")
log = logging.getLogger(__name__)


def _queue() -> Lane:
    """Return the queue of a process. Three threads search at a time, and the others may wait for a language model."""
    return Lane(threads=8, places=32, timeout=15)


def _document_queue() -> Lane:
    """Return the queue for whole documents, so that long ones hold up no answer and only a few are in memory."""
    return Lane(threads=3, places=32, timeout=15)


@dataclass(frozen=True)
class Calls:
    """The operations of the API and MCP. Each waits its turn, and raises only a `WebError`."""

    database: Database
    service_for: Callable[[Settings], QuestionService]
    queue: Lane = field(default_factory=_queue)
    document_queue: Lane = field(default_factory=_document_queue)

    async def ask(self, caller: Caller, via: str, text: str, history: Sequence[Turn] = ()) -> tuple[Reply, int | None]:
        """Return the reply that a direct message would get, and if it is to a real question, the id for votes."""

        def ask(service: QuestionService, request: Request) -> tuple[Reply, int | None]:
            turns = tuple(replace(turn, text=_usable(turn.text)) for turn in history)
            responder = CollectingResponder(Audience(caller.account))
            service.ask(replace(request, history=turns), responder)
            is_question = not (reply_to_small_talk(request.text) or isinstance(responder.collected.open, IntentAnswer))
            return responder.collected, request.id if is_question else None

        return await self._run(caller, via, ASK, text, ask)

    async def search(self, caller: Caller, via: str, text: str, limit: int) -> list[Passage]:
        def search(service: QuestionService, request: Request) -> list[Passage]:
            return service.search(request, Audience(caller.account), limit)[0]

        return await self._run(caller, via, SEARCH, text, search)

    async def fetch(self, caller: Caller, via: str, source: str, id: str, page: int | None = None) -> Fetched:
        """Return a page of a document, or without a number all of it."""

        def fetch(service: QuestionService, request: Request) -> Fetched:
            if not (fetched := service.fetch(request, source, id, page)):
                raise not_found("document")
            if fetched.page > fetched.pages:
                raise WebError(404, "not_found", f"The document's last page is {fetched.pages}.")
            return fetched

        return await self._run(caller, via, FETCH, "", fetch)

    async def vote(self, caller: Caller, via: str, id: int, *, helpful: bool, comment: str, send_in: bool) -> None:
        """Store the caller's vote on an answer to their own question. Another person's is as good as missing."""

        def vote(service: QuestionService, request: Request) -> None:
            service.admit(request)
            asked = self.database.run(feedback.SQL["question"], platform=via, id=id, private=False, key=None)
            if not asked or asked[0].asker != caller.address:
                raise not_found("answer")
            said = {"helpful": helpful, "comment": _usable(comment) or None}
            self.database.run(feedback.SQL["vote"], id=id, private=False, voter=caller.address, **said)
            if send_in:
                self.database.run(feedback.SQL["send_in"], id=asked[0].to_send)

        await self._run(caller, via, "feedback", "", vote)

    async def _run(
        self, caller: Caller, via: str, action: str, text: str, work: Callable[[QuestionService, Request], Result]
    ) -> Result:
        """Do the work on a thread when its turn comes, and count the call."""
        began, outcome = time.monotonic(), "ok"
        who, token = caller.address, caller.credential
        entry = Entry(action=action, via=via, account=who, actor=who, conversation=token, place="direct")
        try:
            queue = self.document_queue if action == FETCH else self.queue
            return await queue.run(partial(self._serve, caller, entry, text, work))
        except Exception as error:
            refusal = error_for(error, caller.settings)
            outcome = refusal.code
            raise refusal from None
        finally:
            metrics.count_call(via, action, outcome, time.monotonic() - began)

    def _serve(
        self, caller: Caller, entry: Entry, text: str, work: Callable[[QuestionService, Request], Result]
    ) -> Result:
        """Give the request its id and do the work. Log how it went, and audit a failure."""
        began, outcome = time.monotonic(), "ok"
        [(id,)] = self.database.run(SQL["new_id"])
        request = Request(entry=replace(entry, message_id=id), asker=caller.account, text=_usable(text))
        with about_question(id):
            try:
                return work(self.service_for(caller.settings), request)
            except Exception as error:
                refusal = error_for(error, caller.settings)
                outcome = refusal.code
                if refusal.status == 500:
                    self._audit_failure(request)
                raise refusal from None
            finally:
                seconds = time.monotonic() - began
                log.info("Request %s (%s, %s): %s after %.2f s.", id, entry.via, entry.action, outcome, seconds)

    def _audit_failure(self, request: Request) -> None:
        failed = replace(request.entry, person=request.entry.actor, text=request.text or None, outcome=Outcome.FAILED)
        with suppress(psycopg.OperationalError):
            audit.record(self.database, failed)


def _usable(text: str) -> str:
    """Return a caller's text as chat would take it in: without control characters or a pasted token."""
    return without_secrets(clean(text)).strip()
