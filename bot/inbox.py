"""The inbox: messages wait in PostgreSQL, so that a redelivery is handled once and a crash loses none."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import psycopg
from psycopg.types.json import Jsonb
from psycopg_pool import PoolTimeout

from bot import claims
from bot.admin.commands import command_named
from bot.claims import Claim, ClaimLost
from bot.context import MessageContext, ReadText, retry_in_outage
from bot.conversation import apologize, converse
from bot.metrics import count_message
from bot.platform import File, Kind, Message, Platform, Post, Unavailable
from core.db.database import Database
from core.db.heartbeat import heartbeat
from core.db.queries import Queries
from core.errors import cause_of
from core.language.text import clean
from core.logs import about_question
from core.questions.service import QuestionService
from core.settings.schema import MAX_QUESTION, Settings
from core.tokens.secret import without_secrets

SQL = Queries("bot", "inbox")
# Longer than a replica takes to reconnect once the database is back.
_GRACE = timedelta(seconds=20)
_ANSWER_ATTEMPTS = 2
_MAX_ATTEMPTS = 10
_PLATFORM_OUTAGE = timedelta(hours=2)
# Far more than can search at once, so that in a rush everyone still sees a sign of work.
_THREADS = 16
_POLL_SECONDS = 2
_STUCK_SECONDS = 300
_FINISH_SECONDS = 20
# Enough for a restart or a failover of the database to cost no answer.
_OUTAGE_ATTEMPTS = 4
log = logging.getLogger(__name__)


def report_unrecorded(error: Exception) -> str:
    """Log why a message could not be recorded, and return the notice for its sender."""
    reference = uuid.uuid4().hex[:8]
    log.error("Message %s could not be recorded: %s", reference, cause_of(error))
    return f"Something went wrong on my side. Please try again, or tell an admin (reference {reference})."


@dataclass(eq=False)
class Inbox:
    """One platform's queue of messages, and the threads that handle them."""

    database: Database
    current_settings: Callable[[], Settings]
    platform: Platform
    service_for: Callable[[Settings], QuestionService]
    read_text: ReadText
    _arrived: threading.Semaphore = field(init=False, default_factory=lambda: threading.Semaphore(0))
    # A claim runs out during an outage of the database, although its message is still being handled.
    _in_progress: set[int] = field(init=False, default_factory=set)
    _last_claimed: float = field(init=False, default_factory=time.monotonic)

    def record(self, message: Message) -> None:
        """Store a message, unless it is a redelivery, and wake a thread to handle it."""
        fields = {clean(name): _storable(value) for name, value in message.fields.items()}
        files = [{key: clean(value) for key, value in vars(file).items()} for file in message.files]
        stored = {"text": _storable(message.text), "place": Jsonb(message.place)}
        stored |= {"fields": Jsonb(fields), "files": Jsonb(files)}
        values = vars(message) | stored | {"platform": self.platform.name}
        try:
            self.database.run(SQL["record"], **values)
        except PoolTimeout:
            raise
        except psycopg.OperationalError:
            # The connection broke, perhaps after the message was stored. An apology would then be a second reply.
            self.database.run(SQL["record"], **values)
        self._arrived.release()

    def record_or_apologize(self, message: Message) -> None:
        """Store a message, or if that fails, tell its sender. This is for platforms that may not deliver it again."""
        try:
            self.record(message)
        except Exception as error:
            if not message.kind.is_private and message.kind is not Kind.MENTION:
                raise
            self.platform.reply(message, Post(report_unrecorded(error)))

    def handle_next(self) -> bool:
        """Claim and handle the oldest waiting message, and tell whether there was one.

        One that cannot even be apologized for is claimed again later.
        """
        claimant = uuid.uuid4()
        terms = {"claimant": claimant, "claim": claims.DURATION, "grace": _GRACE, "held": [*self._in_progress]}
        rows = self.database.run(SQL["claim"], platform=self.platform.name, **terms)
        if not rows:
            return False
        # There may be more, as after a restart.
        self._arrived.release()
        [row] = rows
        message = Message(
            key=row.key,
            kind=Kind(row.kind),
            sender=row.sender,
            place=row.place,
            conversation=row.conversation,
            text=row.text,
            files=tuple(File(**file) for file in row.files),
            fields=row.fields,
        )
        settings, claim = self.current_settings(), Claim(self.database, row.id, claimant)
        context = MessageContext(
            database=self.database,
            settings=settings,
            platform=claim.guarding(self.platform),
            questions=self.service_for(settings),
            read_text=self.read_text,
            id=row.id,
            claimant=claimant,
            message=message,
            replied=row.replied,
        )
        self._in_progress.add(row.id)
        self._last_claimed = time.monotonic()
        try:
            with about_question(row.id):
                self._handle(context, claim, row.attempts)
        finally:
            self._in_progress.discard(row.id)
        return True

    def is_moving(self) -> bool:
        """Tell whether messages are being handled, which is so unless every thread has been stuck for minutes."""
        return len(self._in_progress) < _THREADS or time.monotonic() - self._last_claimed < _STUCK_SECONDS

    def _handle(self, context: MessageContext, claim: Claim, attempts: int) -> None:
        """Handle a claimed message, apologize if that fails, and mark it as finished unless it is postponed."""
        start, outcome = time.monotonic(), "failed"
        try:
            with heartbeat(claim.renew, claims.DURATION.seconds / 5):
                if attempts > _MAX_ATTEMPTS:
                    log.error("Message %s is given up: no reply could be posted.", context.id)
                elif (outcome := self._try_conversing(context, attempts)) == "failed" and not context.replied:
                    apologize(context)
                if outcome != "postponed":
                    context.record("finish")
        finally:
            seconds, platform, kind = time.monotonic() - start, self.platform.name, context.message.kind.value
            count_message(platform, kind, outcome, seconds)
            log.info("Message %s (%s, %s): %s after %.2f s.", context.id, platform, kind, outcome, seconds)

    def _try_conversing(self, context: MessageContext, attempts: int) -> str:
        """Run the conversation flow, and return the outcome: "replied", "silent", "postponed", "lost" or "failed"."""
        if attempts > _ANSWER_ATTEMPTS:
            log.error("Message %s failed: the bot stopped, or could not post, each time that it tried.", context.id)
            return "failed"
        try:
            retry_in_outage(_OUTAGE_ATTEMPTS)(converse, context)
        except ClaimLost:
            return "lost"
        except Exception as error:
            log.error("Message %s failed: %s", context.id, cause_of(error))
            # A command that ran again later could undo a newer one.
            can_wait = isinstance(error, Unavailable) and not command_named(context.message)
            waiting = {"id": context.id, "claimant": context.claimant, "timeout": _PLATFORM_OUTAGE}
            if can_wait and self.database.run(SQL["postpone"], **waiting):
                return "postponed"
            return "failed"
        return "replied" if context.replied else "silent"

    @contextmanager
    def handling(self) -> Iterator[None]:
        """Handle messages in background threads. On leaving, wait briefly for those in progress."""
        stopping = threading.Event()

        def work(timeout: float | None) -> None:
            """Handle messages until told to stop, and between them wait for an arrival or for the timeout."""
            while not stopping.is_set():
                try:
                    if self.handle_next():
                        continue
                except Exception as error:
                    log.error("Answering is held up: %s", cause_of(error))
                self._arrived.acquire(timeout=timeout)

        # Two threads also look for what other replicas left, and for syncs that have ended.
        timeouts = [_POLL_SECONDS] * 2 + [None] * (_THREADS - 2)
        threads = [threading.Thread(target=work, args=[timeout], daemon=True) for timeout in timeouts]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopping.set()
            self._arrived.release(_THREADS)
            # What is not finished by then is left to another replica, or to the next start.
            deadline = time.monotonic() + _FINISH_SECONDS
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))


def _storable(text: str) -> str:
    """Return what someone typed as it is stored. Past the limit on a question, only the length still matters."""
    return without_secrets(clean(text))[: 2 * MAX_QUESTION]
