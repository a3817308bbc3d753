"""A company with an admin, Cy, and two experts: Ann for the secret source, and Bob for the topic of parking."""

from contextlib import closing
from dataclasses import dataclass

import pytest
import tomlkit

from core.access.audience import Account
from core.db.database import Database
from core.verified.draft import Draft
from core.verified.reviews import due_reviews
from refdesk.cli.operator import operator_entry
from refdesk.runtime.wiring import verified_service
from tests.support.company import ANN, BOB, CY, DEE, Company

FILES = {
    "Pets": "Dogs are not allowed in the office.",
    "travel/Hotels": "The hotel limit in Rome is 180 euros a night.",
    "secret/Bonus": "The sales bonus is 9 percent.",
}
AREAS = {
    "pay": {"people": ANN, "sources": "secret", "channel": "#pay"},
    "parking": {"people": BOB, "topics": ["car park"]},
}


@dataclass
class Desk:
    company: Company
    without_text: Database
    """The service gets the bot's connections."""

    def configure(self, areas=AREAS, organization=None, **tables):
        settings = tomlkit.parse(self.company.config.read_text()) | tables | {"experts": areas}
        settings["organization"] = dict(settings["organization"]) | (organization or {})
        self.company.config.write_text(tomlkit.dumps(settings))

    @property
    def service(self):
        return verified_service(self.without_text, self.company.database, self.company.settings())

    def add(self, question, text="Ask at reception.", by=CY, **fields):
        return self.do("add", by, Draft(question=question, text=text, **fields))

    def do(self, method, who, *arguments):
        return getattr(self.service, method)(operator_entry(f"verified {method}"), Account(who), *arguments)

    def reviews(self):
        return due_reviews(self.without_text, self.company.settings())

    def given(self, who, question):
        """Return the id of the verified answer in the open reply, or None."""
        verified = self.company.ask(who, question).verified
        return verified and verified.id

    def rewrite(self, name, text):
        self.company.write(f"files/{name}.md", text)
        self.company.sync()


@pytest.fixture
def desk(company):
    company.write("groups.csv", f"group,member\nsales,{ANN}\nsales,{DEE}\n")
    company.library(FILES, organization={"admins": [CY], "directory": ["groups.csv"]})
    with closing(company.database.without_text()) as without_text:
        desk = Desk(company, without_text)
        desk.configure()
        yield desk
