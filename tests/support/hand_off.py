"""The steps of a hand-off as people take them, on either platform. Each gives the lasting posts that follow."""

from bot.admin.alerts import run_maintenance
from tests.support.company import BOB

PARROT = "May I bring my parrot?"
PETS = {"people": [BOB], "topics": ["parrot"]}


class Desk:
    def __init__(self, chat):
        self.chat, self.fake, self.company = chat, chat.fake, chat.company
        self.platform, self.configure = chat.inbox.platform.name, chat.configure

    def meet(self, *people):
        """Teams can reach only those who have written to the bot."""
        for who in people:
            self.chat.do("direct", who, "hello")

    def do(self, *act, **typed):
        return [post for post in self.chat.do(*act, **typed) if "I sent you a direct message" not in post.text]

    def open(self, who, post, button):
        """Click, and give what the clicker alone then sees: Slack's modal, or else the one post."""
        modals = getattr(self.fake, "modals", {})
        modals.pop(who, None)
        posts = self.do("click", who, post, button)
        [shown] = [modals[who], *posts] if who in modals else posts
        assert shown.place == who
        return shown

    def submission(self, who, form, **typed):
        if form.body.get("type") == "modal":
            self.fake.modals[who] = form
            return self.fake.submit(who, **typed)
        return self.fake.click(who, form, next(iter(self.fake.buttons(form))), **typed)

    def submit(self, who, form, **typed):
        return self.chat.deliver(self.submission(who, form, **typed))

    def preview(self, who, question=PARROT, room=None):
        """Ask, and click "Ask an expert" under the open reply."""
        self.chat.change_subject()
        refusal, *_ = self.do("mention", who, room, question) if room else self.do("direct", who, question)
        self.thread = refusal.thread
        return self.open(who, refusal, "ask_expert")

    def hand_off(self, who, room=None, **typed):
        """Give what the experts get."""
        return [post for post in self.submit(who, self.preview(who, PARROT, room), **typed) if post.place != who]

    def reply(self, who, question, text="Yes, on Fridays.", **typed):
        return self.submit(who, self.open(who, question, "reply_form"), reply=text, **typed)

    def wait(self, days=0):
        """Let days pass, and give what the bot then says by itself."""
        times = ", ".join(
            f"{name} = {name} - make_interval(days => %(days)s)" for name in ("drafted", "sent", "noticed")
        )
        self.company.database.run(f"UPDATE hand_off SET {times}", days=days)
        before = len(self.fake.shown)
        run_maintenance(self.company.database, self.company.settings(), self.platform)
        self.chat.settle()
        return self.fake.shown[before:]
