import threading
from contextlib import closing

import pytest

from bot import signs
from tests.support.company import ANN, BOB, CY, GUEST, WIKI
from tests.support.export import Export
from tests.support.slack import FakeSlack
from tests.support.teams import FakeTeams


class Chat:
    """A platform with the bot behind it. Each act is delivered through the real SDK and then handled."""

    def __init__(self, company, fake):
        self.company, self.fake = company, fake
        self.inbox = fake.connect(company)

    def settle(self):
        while self.inbox.handle_next():
            pass
        for thread in threading.enumerate():
            if thread.name == signs.THREAD_NAME:
                thread.join(30)

    def do(self, act, *arguments, **options):
        """Gives the posts that follow."""
        self.last = getattr(self.fake, act)(*arguments, **options)
        return self.deliver(self.last)

    def deliver(self, payload):
        before = len(self.fake.shown)
        assert self.fake.receive(payload) == 200
        self.settle()
        return self.fake.shown[before:]

    def change_subject(self):
        """Let so long pass that, outside threads, the next question is not read as a follow-up."""
        self.company.database.run("UPDATE question SET asked = asked - interval '16 minutes'")

    def configure(self, organization=None, **tables):
        self.company.configure({"admins": [CY]} | (organization or {}), wiki=WIKI, **tables)


def wiki():
    export = Export().staff("ann", "bob", "cy").user("gil", GUEST).space("DOC", "anonymous")
    export.page(1, "Canteen", "</p><h2>Meals</h2><p>Lunch is served at noon.")
    export.page(2, "Bonus plan", "The sales bonus is 9 percent.", view=["ann"])
    export.page(3, "Project Owl", "Project Owl launches on 4 May.", view=["ann", "bob"])
    rows = "<tr><th>City</th><th>Hotel limit per night</th></tr><tr><td>Oslo</td><td>210 euros</td></tr>"
    export.page(4, "Travel", f"</p><table>{rows}<tr><td>Lisbon</td><td>120 euros</td></tr></table><p>")
    return export.space("EXT", "anonymous", "gil").page(5, "Visitors", "The guest wifi is called Lobby.", space="EXT")


def publish(company):
    wiki().save(company.folder / "wiki.zip")
    company.configure({"admins": [CY]}, wiki=WIKI)
    return company


@pytest.fixture
def company(servers, tmp_path):
    with servers.synced_company(tmp_path, publish) as company:
        yield company


@pytest.fixture(params=[FakeSlack, FakeTeams], ids=["slack", "teams"])
def fake(request):
    with closing(request.param()) as fake:
        yield fake


@pytest.fixture
def chat(company, fake):
    for name, address in (("ann", ANN), ("bob", BOB), ("cy", CY)):
        fake.add_person(name, address)
    fake.add_person("gil", GUEST, "guest")
    fake.add_person("eve", ANN, "outsider")
    fake.add_room("general", "public", "ann", "bob", "cy")
    return Chat(company, fake)


@pytest.fixture
def connect(company, fake):
    return lambda: Chat(company, fake)


@pytest.fixture
def export():
    return wiki()


@pytest.fixture
def web(company):
    """The API and MCP. Their libraries are slow to import, so only the tests that use them do."""
    from tests.support.web import replica

    with replica(company) as web:
        web.configure(chat={"questions_per_minute": 999})
        yield web
