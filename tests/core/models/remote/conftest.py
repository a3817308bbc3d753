from contextlib import closing
from dataclasses import replace

import pytest

from core.models.remote import breaker, embedder
from tests.support.model_server import FakeModelServer


@pytest.fixture
def fake(monkeypatch):
    """A model server, with Refdesk's pauses between attempts cut short."""
    monkeypatch.setattr(embedder, "_FOR_SYNC", replace(embedder._FOR_SYNC, first_pause=0.001))
    monkeypatch.setattr(breaker, "_CHECK_SECONDS", 0.05)
    with closing(FakeModelServer()) as server:
        yield server
        breaker.retire_others()
