import pytest


@pytest.fixture(autouse=True)
def every_input_is_run(model_outputs, monkeypatch):
    """These tests are about the models themselves, so no output may come from an earlier call."""
    monkeypatch.setattr(model_outputs, "is_on", False)
