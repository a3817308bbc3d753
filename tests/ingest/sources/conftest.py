from contextlib import closing
from pathlib import PurePosixPath

import pytest
import tenacity

from ingest.connect import http as api
from tests.support.company import ANN, BOB, CY, DEE
from tests.support.systems import EXPORTS, LIVE, acme, system_called


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr(api, "BACK_OFF", tenacity.wait_none())
    monkeypatch.setattr("urllib3.util.Retry.get_backoff_time", lambda _: 0)


class Held:
    """The company's documents in one system, which is its source "s"."""

    def __init__(self, company, system):
        self.company, self.system, self.world = company, system, acme()
        system.publish(self.world)
        self.configure()

    def configure(self, **keys):
        self.company.configure(s=self.system.source | keys)

    def sync(self, **options):
        self.system.publish(self.world)
        run = self.company.index(**options)
        assert run.error is None
        assert self.company.status("s").failed == []
        return run

    def tick(self, *clocks):
        """A scheduled sync when these clocks are due, and no others."""
        self.system.publish(self.world)
        self.company.database.run(
            "UPDATE clock SET read = now() - interval '9 days' WHERE name = ANY(%(n)s)", n=[*clocks]
        )
        return self.company.index(by="schedule")

    def readers(self):
        return {PurePosixPath(title).stem: who for title, who in self.company.readers(ANN, BOB, CY, DEE).items()}


@pytest.fixture(params=[*EXPORTS, *LIVE])
def held(request, company):
    with closing(system_called(request.param)(company)) as system:
        yield Held(company, system)


@pytest.fixture(params=LIVE)
def live(request, company):
    with closing(system_called(request.param)(company)) as system:
        yield Held(company, system)
