"""Cy is the admin. Ann is the expert for the space DOC, and Dee for the topic of parking. Bob is neither."""

from contextlib import closing
from copy import copy

import pytest

from bot.verified.flow import queue_messages
from tests.support.company import ANN, BOB, CY, DEE, GUEST

EXPERTS = {"office": {"people": ANN, "spaces": "wiki:DOC"}, "parking": {"people": DEE, "topics": ["car park"]}}


class Desk:
    """What experts do in a chat, in the same way on both platforms."""

    def __init__(self, chat, company):
        self.chat, self.fake, self.company = chat, chat.fake, company

    def say(self, who, text):
        [post] = self.chat.do("direct", who, text)
        return post

    def ask(self, who, text):
        self.chat.change_subject()
        return self.say(who, text)

    def add(self, who, question, answer, flags="--readers everyone"):
        saved = self.say(who, f"verified add --question {question} --answer {answer} {flags}")
        assert saved.text.startswith("I saved"), saved.text
        return saved

    def click(self, who, post, button):
        """Gives what follows: a post, or Slack's modal."""
        posts = self.chat.do("click", who, post, button)
        [shown] = posts or [self.fake.modals[who]]
        return shown

    def submit(self, who, form, button, **typed):
        if form.body.get("type") == "modal":
            return self.chat.do("submit", who, **typed)
        return self.chat.do("click", who, form, button, **typed)

    def save(self, who, form, **typed):
        [post] = self.submit(who, form, "verified_save", **typed)
        return post

    def wait(self):
        """Gives what the bot says by itself."""
        before = len(self.fake.shown)
        queue_messages(self.chat.company.database, self.company.settings(), self.chat.inbox.platform.name)
        self.chat.settle()
        return self.fake.shown[before:]

    def stored(self):
        return self.company.database.run("SELECT id, text, author, verified FROM verified_answer ORDER BY id")

    def publish(self, export):
        export.save(self.company.folder / "wiki.zip")
        self.company.sync(allow_shrink=True)


@pytest.fixture
def chat_on(company):
    """Gives a function that connects a bot, whose connections see text only in a scope, as a real one's do."""
    from tests.bot.conftest import Chat

    with closing(company.database.without_text()) as without_text:

        def connect(fake):
            for name, address in (("ann", ANN), ("bob", BOB), ("cy", CY), ("dee", DEE)):
                fake.add_person(name, address)
            fake.add_person("gil", GUEST, "guest")
            fake.add_room("general", "public", "ann", "bob", "cy", "dee")
            bot = copy(company)
            bot.database = without_text
            chat = Chat(bot, fake)
            chat.configure(experts=EXPERTS, chat={"questions_per_minute": 999})
            return Desk(chat, company)

        yield connect


@pytest.fixture
def desk(chat_on, fake):
    return chat_on(fake)
