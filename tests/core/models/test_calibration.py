import json

import pytest

from core.errors import UsageError
from core.models.calibration import BUILT_IN, calibration_for
from core.settings.schema import ModelSettings

WEIGHTS = json.loads(BUILT_IN.read_text())


def weights_in(file, **models):
    return calibration_for(ModelSettings(**models).model_copy(update={"calibration": file})).weights


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_is_read_as_editors_save_it_and_again_when_it_changes(tmp_path, encoding):
    file = tmp_path / "ours.json"
    for bias in (1.5, -2):
        file.write_text(json.dumps(WEIGHTS | {"confidence": {"bias": bias}}, indent=2), encoding, newline="\r\n")
        assert weights_in(file).confidence == {"bias": bias}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read (No such file"),
        ("", "is not valid JSON"),
        (json.dumps(WEIGHTS)[:-1], "is not valid JSON"),
        ("[]", "is not a calibration file"),
        ("{}", "reranker: is missing"),
        (json.dumps(WEIGHTS | {"ranking": {}}), "ranking: is empty"),
        (json.dumps(WEIGHTS | {"ranking": {"length": "0,3"}}), "ranking.length: should be a valid number"),
        (json.dumps(WEIGHTS | {"ranking": {"length": float("nan")}}), "ranking.length: should be a finite number"),
        (json.dumps(WEIGHTS | {"ranking": {"lenght": 1}}), 'unknown feature, "lenght" under "ranking"'),
        (json.dumps(WEIGHTS | {"sentences": {"bias": 1}}), 'unknown feature, "bias" under "sentences"'),
        (json.dumps(WEIGHTS | {"confidence": {"luck": 1}}), 'unknown feature, "luck" under "confidence"'),
        (json.dumps(WEIGHTS | {"reranker": "other"}), f"fitted to the reranker other, not to {WEIGHTS['reranker']}"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_file_is_named_with_the_cause_and_the_remedy(tmp_path, content, cause):
    file = tmp_path / "ours.json"
    if content is not None:
        file.write_text(content)
    with pytest.raises(UsageError) as raised:
        weights_in(file)
    for part in (f"models.calibration: {file}", cause, "refdesk calibrate"):
        assert part in str(raised.value)


def test_built_in_weights_serve_any_reranker_and_a_file_serves_a_copy_of_its_own():
    assert weights_in(None, reranker="acme/other").ranking == WEIGHTS["ranking"]
    assert weights_in(BUILT_IN, reranker=f"/models/{WEIGHTS['reranker']}").ranking == WEIGHTS["ranking"]


def test_probes_serve_only_the_reranker_that_they_were_fitted_to():
    own, other = weights_in(None), weights_in(None, reranker="acme/other")
    for name in ("ranking_probe", "sentence_probe", "confidence_probe"):
        assert (any(getattr(own, name).weights), getattr(other, name).weights) == (True, ())


def test_file_is_short_and_holds_all_of_the_weights(tmp_path):
    (file := tmp_path / "ours.json").write_text(text := weights_in(None).as_file())
    assert (weights_in(file), len(text.splitlines()) < 150) == (weights_in(None), True)
