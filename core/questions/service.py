"""The life of a question, whoever asks it: admit, settle the audience, answer, audit, reply, then reply in private."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import psycopg
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from core.access.audience import Audience, Place
from core.answer.answerer import Criteria
from core.answer.types import Answer
from core.audit import log as audit
from core.audit.log import Entry, Outcome
from core.conversation.intents import Intent
from core.conversation.types import IntentAnswer
from core.db.database import Database
from core.documents.passage import Passage
from core.errors import TemporaryError
from core.language.small_talk import reply_to_small_talk
from core.language.terms import words
from core.questions import auditing, fetching, history
from core.questions.admission import Admission
from core.questions.intents import IntentMessage, intent_of, without_intents
from core.questions.pipeline import Pipeline
from core.questions.request import Declined, DeclinedError, Request, Responder
from core.search.query import Query
from core.search.ranking import RERANKED
from core.search.scoped import ScopedIndex
from core.verified.service import VerifiedService

# About a minute and a half of waiting, which outlasts a managed database's failover.
_ATTEMPTS = 10
_WAIT = wait_exponential(multiplier=0.25, max=30)
_WORDS_IN_A_QUESTION = 2
_CONFIRMED_AT_ONCE = 10
_TYPE_IT = "Please type your question, with the words of any error."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Question:
    """An admitted request, with its audience settled and its history loaded."""

    request: Request
    audience: Audience
    index: ScopedIndex
    query: Query


@dataclass(frozen=True)
class _OpenReply:
    """What the private answer needs to know about the open one."""

    entry_id: int
    confidence: float


@dataclass(frozen=True, kw_only=True)
class QuestionService:
    """The one way to ask, search or fetch a document: from chat, the API, MCP or the command line."""

    database: Database
    pipeline: Pipeline
    admission: Admission | None
    """None for the command line, where the operator may ask as anyone, at any rate."""

    @property
    def verified(self) -> VerifiedService:
        """The service through which experts and admins write verified answers."""
        pipeline = self.pipeline
        return VerifiedService(
            database=self.database,
            settings=pipeline.settings,
            vectors=pipeline.verified.vectors,
            open_index=pipeline.open_index,
            find_answer=pipeline.verified.answer,
        )

    def ask(self, request: Request, responder: Responder) -> Outcome:
        """Answer a question through the responder, and return the outcome of its open reply."""
        if not request.already_replied and (outcome := self._reply_without_search(request, responder)):
            return outcome
        # Beside a screenshot, "what is this?" is a real question.
        if not request.read_attachments and (intent := request.intent or self.intent_of(request.text)):
            return Outcome.SILENT if request.unprompted else self._converse(request, intent, responder)
        with responder.working():
            if request.read_attachments:
                request = replace(request, attached=request.read_attachments())
                if not request.attached and len(words(request.text, self._language)) < _WORDS_IN_A_QUESTION:
                    if not request.already_replied:
                        responder.reply_to_small_talk(_TYPE_IT)
                    return Outcome.DONE
            question = self._settle(request, responder.audience())
            if request.already_replied:
                outcome, reply = Outcome.DONE, None
            else:
                outcome, reply = self._reply_openly(question, responder)
        # The channel has now seen all that it ever will, so nothing below can show in it, not even as a delay.
        if question.audience.place is not Place.DIRECT:
            self._reply_privately(partial(self._attempt_private_reply, question, reply, responder), responder)
        return outcome

    def intent_of(self, text: str) -> Intent | None:
        """Return what a message such as "tell me more" wants, or None if it is a real question."""
        return None if reply_to_small_talk(text) else intent_of(self.pipeline, text)

    def search(self, request: Request, audience: Audience, limit: int) -> tuple[list[Passage], Outcome]:
        """Return the passages that the audience may read and that best fit the question, and audit that.

        The operator's search skips `check_access`, as it does admission.
        """
        self.admit(request)
        question = self._settle(request, audience)
        with self._auditing_failure(request, audience):
            passages = self.pipeline.search(question.query, question.index, max(limit, RERANKED))
            passages = _first_confirmed(question.index, passages, limit) if self.admission else passages[:limit]
        found = [passage.document for passage in passages]
        entry = self._entry(request, audience, question.index)
        entry = replace(entry, outcome=Outcome.ANSWERED if found else entry.outcome, retrieved=found, shown=found)
        audit.record(self.database, entry)
        return passages, entry.outcome

    def fetch(self, request: Request, source: str, id: str, page: int | None = None) -> fetching.Fetched | None:
        """Return a page of a document that the asker may read, or without a number all of it, and audit that.

        A forbidden and a missing document both give None. One past the hourly cap raises `OverTheCap`.
        """
        # Each such fetch takes calls from the source's quota, which syncs and everyone's questions need.
        is_checked = any(name == source and each.check_access for name, each in self.pipeline.settings.sources.items())
        self.admit(request, counts=is_checked)
        return fetching.fetch(self.pipeline, request, source, id, page)

    def admit(self, request: Request, *, counts: bool = False) -> None:
        """Raise a `DeclinedError` if the request is turned away, and audit that. With `counts`, it is as a question."""
        if self.admission and (reason := self.admission.reason_to_decline(request, counts=counts)):
            self._audit_declined(request, reason)
            raise DeclinedError(reason)

    def _audit_declined(self, request: Request, reason: Declined) -> Outcome:
        entry = auditing.declined_entry(request, reason)
        audit.record(self.database, entry)
        return entry.outcome

    def _reply_without_search(self, request: Request, responder: Responder) -> Outcome | None:
        """Decline the question or reply to small talk, if either is due. Return None if it needs a search."""
        if self.admission and (reason := self.admission.reason_to_decline(request)):
            if request.unprompted:
                return Outcome.SILENT
            outcome = self._audit_declined(request, reason)
            responder.decline(reason)
            return outcome
        if not request.read_attachments and (small_talk := reply_to_small_talk(request.text)):
            responder.reply_to_small_talk(small_talk)
            return Outcome.DONE
        return None

    def _settle(self, request: Request, audience: Audience) -> _Question:
        """Bind the request to its audience's index, and load the history that this audience may see."""
        _check_asker(request, audience)
        request = replace(request, history=without_intents(self.pipeline, request.history))
        index = self.pipeline.open_index(audience)
        return _Question(request, audience, index, history.query_with_history(self.database, request, audience, index))

    def _reply_openly(self, question: _Question, responder: Responder) -> tuple[Outcome, _OpenReply]:
        """Answer from what the whole audience may read. The answer is on record before anyone sees it."""
        request, audience = question.request, question.audience
        with self._auditing_failure(request, audience):
            answer = self.pipeline.answer_openly(
                question.query, audience, question.index, unprompted=request.unprompted
            )
        if request.id is not None:
            history.record_question(self.database, request, audience, answer, self._language)
        silent = _stays_silent(request, answer)
        entry = auditing.with_answer(self._entry(request, audience, question.index), answer, silent=silent)
        entry_id = audit.record(self.database, entry)
        if not silent:
            responder.reply(answer)
        return entry.outcome, _OpenReply(entry_id, answer.confidence)

    def _reply_privately(self, attempt: Callable[[], None], responder: Responder) -> None:
        """Make attempts at the private reply, waiting out a short outage."""
        retrying = Retrying(
            retry=retry_if_exception_type((psycopg.OperationalError, TemporaryError)),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_WAIT,
            before_sleep=lambda _: log.warning("The private reply is held up, and tried again."),
            reraise=True,
        )
        try:
            retrying(attempt)
        except Exception as error:
            responder.private_reply_failed(error)

    def _attempt_private_reply(self, question: _Question, reply: _OpenReply | None, responder: Responder) -> None:
        """Search, audit and deliver. Each attempt searches again, so a right that is withdrawn meanwhile counts."""
        request = question.request
        if not (reply := reply or self._earlier_open_reply(question)):
            return
        criteria = Criteria(unprompted=request.unprompted, to_beat=reply.confidence)
        # A new index has forgotten what the sources confirmed before.
        query = history.query_with_history(
            self.database, request, question.audience, self.pipeline.open_index(question.audience)
        )
        answer = self.pipeline.answer_privately(query, question.audience, question.index.retrieved, criteria)
        if not answer or _stays_silent(request, answer):
            return
        audit.record_private_answer(self.database, reply.entry_id, answer, request.text)
        try:
            responder.reply_privately(answer)
        except Exception:
            audit.record_outcome(self.database, reply.entry_id, Outcome.UNDELIVERED)
            raise
        self._remember_private_reply(request, answer)

    def _remember_private_reply(self, request: Request, answer: Answer) -> None:
        """Store a delivered private reply for its follow-ups. A failure must not have it sent again."""
        try:
            if request.id is not None:
                history.record_private_reply(self.database, request, answer, self._language)
        except psycopg.OperationalError:
            log.warning("The private reply was sent, but could not be kept for follow-ups.")

    def _converse(self, request: Request, intent: Intent, responder: Responder) -> Outcome:
        """Reply to an intent, in the same steps as to a question."""
        with responder.working():
            _check_asker(request, audience := responder.audience())
            message = IntentMessage(self.pipeline, request, audience, intent)
            if request.already_replied:
                # What an attempt that crashed gave in the open is worked out again, unless it was declined.
                entry_id = audit.entry_of(self.database, request.id or 0)
                if entry_id is None or history.open_confidence(self.database, request) is None:
                    return Outcome.DONE
                outcome, answer = Outcome.DONE, message.answer_openly()
            else:
                with self._auditing_failure(request, audience):
                    answer = message.answer_openly()
                outcome, entry_id = self._record_intent(message, answer)
                responder.reply(answer)
        if audience.place is not Place.DIRECT:
            self._reply_privately(partial(self._converse_privately, message, answer, entry_id, responder), responder)
        return outcome

    def _record_intent(self, message: IntentMessage, answer: IntentAnswer) -> tuple[Outcome, int]:
        """Store the message, its vote and its audit entry, and return the entry's outcome and id."""
        request, audience, topic = message.request, message.audience, message.topic
        if request.id is not None:
            follows = topic.question.id if topic.question else None
            history.record_question(self.database, request, audience, answer, self._language, follows)
            if message.intent is Intent.WRONG and (wrong := topic.last_answer):
                private = wrong.private or message.is_answered_in_private
                history.record_vote_down(self.database, request, wrong, private=private)
        entry = self._entry(request, audience)
        # It is no question, so the reports must count it neither as answered nor as a gap.
        outcome = Outcome.DONE if entry.outcome is Outcome.UNANSWERED else entry.outcome
        entry = replace(auditing.with_answer(entry, answer, silent=False), outcome=outcome)
        return outcome, audit.record(self.database, entry)

    def _converse_privately(
        self, message: IntentMessage, open_answer: IntentAnswer, entry_id: int, responder: Responder
    ) -> None:
        """Work out, audit and deliver the private reply to an intent. Each attempt passes the gate anew."""
        if not (answer := message.answer_privately(open_answer)):
            return
        # Recorded as unanswered, so that the entry keeps its outcome and no report shows that there was this reply.
        shown = Answer(related=(*answer.sources, *answer.suggested), retrieved=answer.retrieved)
        audit.record_private_answer(self.database, entry_id, shown, message.request.text)
        responder.reply_privately(answer)
        self._remember_private_reply(message.request, answer)

    def _earlier_open_reply(self, question: _Question) -> _OpenReply | None:
        """Recover what the private answer needs from an attempt that crashed. None if that made no search."""
        confidence = history.open_confidence(self.database, question.request)
        if confidence is None:
            return None
        question.index.search(question.query)
        # An entry is missing only if the question has just been erased.
        return _OpenReply(audit.entry_of(self.database, question.request.id or 0) or 0, confidence)

    @property
    def _language(self) -> str:
        return self.pipeline.settings.search.language

    def _entry(self, request: Request, audience: Audience, index: ScopedIndex | None = None) -> Entry:
        """Return the request's audit entry, as if nothing was found. `index` is the one that was searched."""
        readers = index.readers if index else None
        return auditing.unanswered_entry(self.database, self.pipeline.settings, request, audience, readers)

    @contextmanager
    def _auditing_failure(self, request: Request, audience: Audience) -> Iterator[None]:
        """Audit a failure, unless the request has an id: its caller may retry it, and audits it on giving up."""
        try:
            yield
        except Exception:
            if request.id is None:
                audit.record(self.database, replace(self._entry(request, audience), outcome=Outcome.FAILED))
            raise


def _first_confirmed(index: ScopedIndex, passages: list[Passage], limit: int) -> list[Passage]:
    """Return the first passages that their sources confirm. A source is asked about only a few at once."""
    confirmed: list[Passage] = []
    while passages and (count := min(limit - len(confirmed), _CONFIRMED_AT_ONCE)):
        confirmed += index.confirm(passages[:count])
        passages = passages[count:]
    return confirmed


def _stays_silent(request: Request, answer: Answer) -> bool:
    """Tell whether nobody called the bot, and it has no answer or a colleague has replied meanwhile."""
    return request.unprompted and (not answer.answered or request.is_taken())


def _check_asker(request: Request, audience: Audience) -> None:
    if audience.asker != request.asker:
        raise ValueError("The audience is of another asker than the request.")
