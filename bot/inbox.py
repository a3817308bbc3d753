"""Questions wait in PostgreSQL, so that a redelivery is answered once and a crash loses none."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from psycopg.types.json import Jsonb

from bot.conversation import apologize, converse
from bot.platform import Message, Platform
from core.database import Database
from core.errors import RefdeskError, trace_of
from core.heartbeat import heartbeat
from core.queries import Queries
from core.settings import Settings
from core.text import clean

SQL = Queries("bot", "inbox")
_CLAIM = timedelta(seconds=30)
_ANSWER_ATTEMPTS = 2
_MAX_ATTEMPTS = 10
_THREADS = 3
log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, database: Database, current_settings: Callable[[], Settings], platform: Platform) -> None:
        self._database = database
        self._current_settings = current_settings
        self._platform = platform
        self._arrived = threading.Semaphore(0)

    def record(self, message: Message) -> None:
        self._database.run(
            SQL["record"],
            platform=self._platform.name,
            key=message.key,
            asker=message.asker,
            place=Jsonb(message.place),
            text=clean(message.text),
        )
        self._arrived.release()

    def answer_next(self) -> bool:
        """Whether there was a question. One that cannot even be apologized for is claimed again later."""
        if not (rows := self._database.run(SQL["claim"], platform=self._platform.name, claim=_CLAIM)):
            return False
        [(id, attempts, key, asker, place, text)] = rows
        message = Message(key=key, asker=asker, place=place, text=text)
        with heartbeat(partial(self._database.run, SQL["renew"], id=id, claim=_CLAIM), _CLAIM.seconds / 6):
            if attempts > _MAX_ATTEMPTS:
                log.error("Question %s is given up: no reply could be posted.", id)
            elif attempts > _ANSWER_ATTEMPTS or not self._converse(id, message):
                apologize(self._platform, message, f"question {id}")
        self._database.run(SQL["finish"], id=id)
        return True

    def _converse(self, id: int, message: Message) -> bool:
        try:
            converse(self._database, self._current_settings(), self._platform, message)
        except Exception as error:
            log.error("Question %s failed: %s", id, error if isinstance(error, RefdeskError) else trace_of(error))
            return False
        return True

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Answer in the background. On leaving, the questions in hand are finished first."""
        stopping = threading.Event()

        def work() -> None:
            while not stopping.is_set():
                try:
                    if self.answer_next():
                        continue
                except Exception as error:
                    log.error(
                        "Answering is held up: %s",
                        error if isinstance(error, RefdeskError) else trace_of(error),
                    )
                self._arrived.acquire(timeout=2)

        threads = [threading.Thread(target=work, daemon=True) for _ in range(_THREADS)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopping.set()
            self._arrived.release(_THREADS)
            for thread in threads:
                thread.join(timeout=15)
