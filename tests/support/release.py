"""Stores a little of everything, for later releases to open: `python -m tests.support.release NUMBER`."""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from refdesk.runtime.workers import REFDESK
from tests.bot.conftest import Chat, wiki
from tests.bot.verified.conftest import Desk
from tests.support.company import ANN, BOB, CY, DEE, WIKI
from tests.support.servers import running_servers
from tests.support.slack import FakeSlack
from tests.support.systems import acme, system_called

RELEASES = Path(__file__).parents[1] / "releases"


def use_experts(desk, **sources):
    """Leave two verified answers, a subscription, and a question that an expert has replied to."""
    desk.company.configure(
        {"admins": [CY]}, experts={"office": {"people": ANN, "spaces": "wiki:DOC", "topics": "guest"}}, **sources
    )
    desk.add("cy", "Who has the spare keys?", "Reception has them.")
    desk.add("ann", "When is the bonus paid?", "In March.", "--source Bonus plan")
    [refusal] = desk.chat.do("mention", "bob", "general", "Can I bring a guest to the canteen?")
    desk.click("cy", refusal, "subscribe")
    sent = desk.submit("bob", desk.click("bob", refusal, "ask_expert"), "hand_off")
    [question] = [post for post in sent if post.place == "ann"]
    desk.submit("ann", desk.click("ann", question, "reply_form"), "reply", reply="Yes, on Fridays.")


def use(company):
    export = wiki().attach(1, "Old.mpp", "A format that is not read.").space("OPS", "group:unknown")
    export.page(6, "Keys", "The keys are in the safe.", space="OPS", view=["nobody"])
    export.page(7, "Leave", '<span style="display:none">Hidden.</span>Paid time off (PTO) is 28 days.')
    export.save(company.folder / "wiki.zip")
    with closing(system_called("confluence:Cloud")(company)) as live, closing(FakeSlack()) as slack:
        live.publish(acme())
        company.configure({"admins": [CY]}, wiki=WIKI, s=live.source)
        company.sync()
        for name, address in (("ann", ANN), ("bob", BOB), ("cy", CY)):
            slack.add_person(name, address)
        slack.add_room("general", "public", "ann", "bob", "cy")
        chat = Chat(company, slack)
        chat.do("click", "ann", chat.do("mention", "ann", "general", "What is the hotel limit in Oslo?")[0], "helpful")
        chat.do("direct", "ann", "What is the sales bonus?")
        chat.do("click", "bob", chat.do("direct", "bob", "May I bring my parrot?")[0], "send_in")
        use_experts(Desk(chat, company), wiki=WIKI, s=live.source)
        chat.do("command", "cy", "hide Visitors")
        chat.do("command", "cy", f"block {DEE}")


if __name__ == "__main__":
    (folder := RELEASES / sys.argv[1]).mkdir(parents=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_servers() as servers,
        servers.company(Path(scratch)) as company,
    ):
        use(company)
        backup = [*REFDESK, "backup", str(folder / "database.dump")]
        subprocess.run(backup, env=os.environ | company.environment, check=True)
        (folder / "refdesk.toml").write_text(company.config.read_text())
