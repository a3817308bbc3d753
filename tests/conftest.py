"""The fixtures that all tests share, and the rules that keep `make test-fast` free of servers and models."""

import gc
import os
import sys
from contextlib import closing, nullcontext
from functools import cache, partial
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from hypothesis import settings

from core.models import int8
from core.models.load import preload
from core.tuning import tune_process
from refdesk.cli.app import main
from tests.support.company import Outcome
from tests.support.llm import KEY, FakeLlm
from tests.support.model_outputs import RememberedOutputs
from tests.support.servers import running_servers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# As the `refdesk` command does. The processes that run the tests start later, and inherit the environment.
tune_process()
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# For each mark, the functions that a test may call only if it has that mark.
_GUARDED = {
    "server": ["refdesk.services.daemon.start", "refdesk.services.programs.from_conda_forge"],
    "model": ["core.models.load._load", "ingest.extract.pdf.ocr._engine"],
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark each test that uses the servers, itself or through another fixture, before `-m` selects."""
    for item in items:
        if "servers" in item.fixturenames:
            item.add_marker("server")


def pytest_collection_finish():
    """Spare the garbage collector the million objects of the libraries and the collected tests."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Fail a test that starts a server or loads a model without the mark for it. A server test may do both.

    This is a hook, since a fixture would come too late for the fixtures of a module or a session.
    """
    with pytest.MonkeyPatch.context() as patch:
        for mark, functions in _GUARDED.items():
            if not (item.get_closest_marker("server") or item.get_closest_marker(mark)):
                for function in functions:
                    patch.setattr(function, partial(_fail_without, mark))
        return (yield)


def _fail_without(mark, *arguments, **options):
    pytest.fail(f"This test needs a {mark}, so `make test-fast` must leave it out. Add @pytest.mark.{mark}.")


@pytest.fixture(scope="session", autouse=True)
def clean_environment():
    """Unset Refdesk's variables, so that no test reaches the servers or workspace of the developer's shell."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("REFDESK_", "SLACK_", "TEAMS_"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session", autouse=True)
def model_outputs():
    """Run each exported model once for each input, in this process."""
    remembered = RememberedOutputs(int8.load)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(int8, "load", remembered.load)
        yield remembered


@pytest.fixture(scope="session", autouse=True)
def private_keys():
    """Parse each private key once. That takes 50 ms, and every sign-in to a fake uses the same few keys."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serialization, "load_pem_private_key", cache(serialization.load_pem_private_key))
        yield


@pytest.fixture(scope="session")
def servers():
    with running_servers() as servers:
        yield servers


@pytest.fixture(autouse=True)
def drop_databases(request):
    """Drop a test's databases after it. Those of a module's or the session's fixtures are older, and stay."""
    has_servers = "servers" in request.fixturenames
    with request.getfixturevalue("servers").dropping_new_databases() if has_servers else nullcontext():
        yield


@pytest.fixture
def company(servers, tmp_path):
    with servers.company(tmp_path) as company:
        yield company


@pytest.fixture
def refdesk(company, monkeypatch, capfd):
    """Return a function that runs the `refdesk` command and returns its `Outcome`.

    It runs in this process, where the models are already loaded. Workers are still real processes.
    """
    for name, value in company.environment.items():
        monkeypatch.setenv(name, value)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["refdesk", *arguments])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        return Outcome(ending.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def samples():
    """Return the folder of third-party sample files, or skip the test if it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        reason = "the third-party samples in ../shared are not here"
        # Only the project's own CI is sure to have them, and there a skip would hide their loss.
        (pytest.fail if os.environ.get("REQUIRE_SAMPLES") else pytest.skip)(reason)
    return folder


@pytest.fixture
def llm(company):
    """Run a fake language model on loopback. As in the commands, the local models load before its time runs."""
    preload(company.settings().models, "reranker", "reader", "checker")
    company.environment["REFDESK_LLM_API_KEY"] = KEY
    with closing(FakeLlm()) as model:
        yield model
