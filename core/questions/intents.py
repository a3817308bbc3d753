"""From a message with an intent to its open and its private reply, with nothing recorded or delivered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from core.access.audience import Audience, Place
from core.answer.types import ANSWERED_IN_PRIVATE
from core.conversation.intents import Intent
from core.conversation.recognition import recognise
from core.conversation.replies import reply_in
from core.conversation.situation import Situation
from core.conversation.thread import Topic
from core.conversation.types import Exchange, IntentAnswer
from core.language.small_talk import reply_to_small_talk
from core.questions import history
from core.questions.pipeline import Pipeline
from core.questions.request import Request
from core.search.query import Query, Turn
from core.search.scoped import ScopedIndex

_TURNS_READ = 40
_INTENTS_REPLAYED = 5


def intent_of(pipeline: Pipeline, text: str) -> Intent | None:
    """Return a message's intent, or None if it is a real question."""
    return recognise(pipeline.settings.models, pipeline.retriever.models, text)


def without_intents(pipeline: Pipeline, turns: Sequence[Turn]) -> tuple[Turn, ...]:
    """Return a caller's history without intents, small talk and their replies, which crowd real questions out."""
    kept, is_intent = [], False
    for turn in turns[-_TURNS_READ:]:
        if turn.role == "user":
            is_intent = bool(reply_to_small_talk(turn.text) or intent_of(pipeline, turn.text))
        if not is_intent:
            kept.append(turn)
    return tuple(kept)


@dataclass(frozen=True)
class IntentMessage:
    """An admitted message with an intent, and its audience."""

    pipeline: Pipeline
    request: Request
    audience: Audience
    intent: Intent

    @cached_property
    def topic(self) -> Topic:
        """Return the topic as the whole audience has seen it."""
        return Topic.last_of(history.exchanges_before(self.pipeline.database, self.request, self.audience))

    @property
    def is_answered_in_private(self) -> bool:
        """Tell whether the channel is only told of a direct message. Outsiders learn no contact's name either."""
        if self.audience.place is Place.DIRECT:
            return False
        is_unsafe = self.audience.place is Place.UNSAFE or any(member.outsider for member in self.audience.members)
        return is_unsafe or self.pipeline.settings.organization.channel_answers == "private"

    def answer_openly(self) -> IntentAnswer:
        """Reply from what the whole audience saw and may read. No private reply has any effect on this."""
        if self.is_answered_in_private:
            return IntentAnswer(intent=self.intent, lead=ANSWERED_IN_PRIVATE)
        return self._answer(self.audience, self.topic)

    def answer_privately(self, open_answer: IntentAnswer) -> IntentAnswer | None:
        """Return a reply from all that the asker saw and may read, if that adds to the open one."""
        exchanges = history.exchanges_before(self.pipeline.database, self.request, self.audience, privately=True)
        topic = Topic.last_of(exchanges)
        if self.is_answered_in_private:
            return self._answer(Audience(self.audience.asker), topic)
        is_about_library = self.intent in (Intent.ABILITIES, Intent.CHANGES)
        follows_private_reply = not is_about_library and any(each.private for each in topic.exchanges)
        if _has_documents(open_answer) and not follows_private_reply:
            return None
        answer = self._answer(Audience(self.audience.asker), topic)
        return answer if _has_documents(answer) and answer.text != open_answer.text else None

    def _answer(self, audience: Audience, topic: Topic) -> IntentAnswer:
        index = self.pipeline.open_index(audience)
        if self.request.history and self.intent not in (Intent.ABILITIES, Intent.CHANGES):
            topic = self._replayed(audience, index)
        return self._reply(self.intent, self.request.text, topic, audience, index)

    def _replayed(self, audience: Audience, index: ScopedIndex) -> Topic:
        """Return the topic of a history that is only text, by answering its last question and what followed again."""
        texts = [turn.text for turn in self.request.history[-_TURNS_READ:] if turn.role == "user"]
        texts = [text for text in texts if not reply_to_small_talk(text)]
        asked = Topic.last_of([Exchange(text=text, intent=intent_of(self.pipeline, text)) for text in texts])
        replayed: list[Exchange] = []
        for each in (*asked.exchanges[:1], *asked.exchanges[1:][-_INTENTS_REPLAYED:]):
            if each.intent:
                reply = self._reply(each.intent, each.text, Topic(replayed, asked.before), audience, index)
                replayed.append(Exchange.of(each.text, reply, self.pipeline.settings.search.language))
            else:
                query = Query(each.text, tuple(before.text for before in asked.before if not before.intent))
                answer = self.pipeline.answer_openly(query, audience, index)
                replayed.append(Exchange.of(each.text, answer, self.pipeline.settings.search.language))
        return replace(asked, exchanges=replayed)

    def _reply(self, intent: Intent, text: str, topic: Topic, audience: Audience, index: ScopedIndex) -> IntentAnswer:
        situation = Situation(
            intent=intent,
            text=text,
            topic=topic,
            index=index,
            in_channel=audience.place is not Place.DIRECT,
            settings=self.pipeline.settings,
            models=self.pipeline.retriever.models,
        )
        return reply_in(situation)


def _has_documents(answer: IntentAnswer) -> bool:
    return bool(answer.sources or answer.suggested)
