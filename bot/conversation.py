"""One question, from settling its audience to delivering the reply, on any platform."""

import logging

from bot.platform import Message, Platform
from core.answer import Answer, reply_to
from core.audience import Place
from core.database import Database
from core.errors import trace_of
from core.search import Question
from core.settings import Settings

HELP = (
    "Ask me a question, and I will answer from the company's documents, with sources. "
    "In a channel I use only what every employee may read. In a direct message I search all that you may read."
)
UNIDENTIFIED = (
    "I cannot tell which documents you may read, because your account belongs to another organization "
    "or has no confirmed email address."
)
log = logging.getLogger(__name__)


def converse(database: Database, settings: Settings, platform: Platform, message: Message) -> None:
    if message.text.strip().lower() in ("", "help"):
        platform.reply(message, Answer(refusal=HELP))
        return
    audience = platform.audience(message)
    if audience.place is Place.DIRECT and audience.asker and not audience.asker.address:
        platform.reply(message, Answer(refusal=UNIDENTIFIED))
        return
    reply = reply_to(database, settings, audience, Question(message.text))
    platform.reply(message, reply.open)
    if reply.private:
        try:
            platform.reply_privately(message, reply.private)
        except Exception as error:
            # Saying so in the channel would reveal that there was something to say.
            log.error("A private reply to %s was not delivered: %s", message.asker, trace_of(error))


def apologize(platform: Platform, message: Message, reference: str) -> None:
    notice = f"Something went wrong, and I could not answer. Please try again, or tell an admin ({reference})."
    platform.reply(message, Answer(refusal=notice))
