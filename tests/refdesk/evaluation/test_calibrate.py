import json

import pytest

from core.access.audience import ANY_EMPLOYEE
from core.errors import UsageError
from core.models.calibration import BUILT_IN
from refdesk.commands.calibrate import Options, calibrate, split, verdict
from refdesk.evaluation.figures import share
from refdesk.evaluation.questions import Trial
from refdesk.evaluation.sets import read_set
from refdesk.runtime.installation import Installation
from tests.support.company import ANN

THINGS = ["laptop", "monitor", "phone", "chair", "desk", "headset", "badge", "locker", "bicycle", "camera"]
PAGES = {
    thing: f"# The {thing}\n\nA {thing} is replaced after {21 + place} months. Room {101 + place} repairs a {thing}."
    for place, thing in enumerate(THINGS)
}
ANSWERABLE = [
    row
    for place, thing in enumerate(THINGS)
    for row in (f"When is a {thing} replaced?,{21 + place} months", f"Who repairs a {thing}?,Room {101 + place}")
]
# These leave a doubt about the page, without which the ranking would have nothing to learn.
ANSWERABLE[::5] = [f"What is replaced after {21 + place} months?,{THINGS[place]}" for place in (0, 2, 5, 7)]
UNANSWERABLE = [f"What colour is the {thing}?," for thing in THINGS]


def table(folder, rows):
    (file := folder / "questions.csv").write_text("\n".join(["question,facts", *rows]))
    return file


def test_written_file_is_what_ask_then_uses(company, refdesk):
    company.library(PAGES)
    file, questions = company.folder / "ours.json", str(table(company.folder, ANSWERABLE + UNANSWERABLE))
    printed = refdesk("calibrate", questions, "--output", str(file), "--json").json
    assert list(printed) == ["file", "fitted_on", "held_out", "before", "after"]
    assert (printed["file"], printed["fitted_on"], printed["held_out"]) == (str(file), 20, 10)
    assert [printed["after"][name]["of"] for name in ("complete", "refused")] == [6, 4]
    fitted, built_in = json.loads(file.read_text()), json.loads(BUILT_IN.read_text())
    assert [fitted[model] != built_in[model] for model in ("ranking", "sentences", "confidence")] == [True] * 3

    def confidence():
        return company.ask(ANN, "When is a laptop replaced?").confidence

    def ask():
        return refdesk("ask", "--as", ANN, "--json", "When is a laptop replaced?")

    before = confidence()
    company.library(PAGES, models={"calibration": "ours.json"})
    assert confidence() != before
    assert (ask().json["answered"], "21 months" in ask().json["answer"]) == (True, True)
    file.write_text(json.dumps(fitted | {"confidence": {"bias": -9}}))
    assert ask().json["answered"] is False

    file.write_text(json.dumps(fitted | {"reranker": "other"}))
    assert ((outcome := ask()).code, "fitted to the reranker other" in outcome.err) == (2, True)
    [check] = [check for check in refdesk("doctor", "--json").json["checks"] if check["name"] == "models"]
    assert (check["status"], "refdesk calibrate" in check["message"]) == ("failed", True)


@pytest.mark.parametrize(
    ("rows", "output", "message"),
    [
        (ANSWERABLE + UNANSWERABLE[1:], "new.json", "at least 30 different questions, and .* has 29"),
        (ANSWERABLE[:5] * 4 + UNANSWERABLE, "new.json", "at least 30 different questions, and .* has 15"),
        (ANSWERABLE + [f"{row}red" for row in UNANSWERABLE], "new.json", "the documents do not answer, and .* has 0"),
        ([row.split(",")[0] + "," for row in ANSWERABLE + UNANSWERABLE], "new.json", "with an answer .* has 0"),
        (ANSWERABLE + UNANSWERABLE, "absent/new.json", "a folder that exists"),
        (ANSWERABLE + UNANSWERABLE, "questions.csv", "exists and is not a calibration file"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_indexed(tmp_path, rows, output, message):
    (config := tmp_path / "refdesk.toml").write_text('[organization]\ndomains = ["acme.example"]')
    options = Options(questions=None, output=tmp_path / output, work=None, as_json=False)
    with pytest.raises(UsageError, match=message):
        calibrate(Installation(config, {}), table(tmp_path, rows), options)


def test_a_third_of_each_kind_is_held_out_and_no_question_is_on_both_sides(tmp_path):
    rows = [*ANSWERABLE, *UNANSWERABLE[:4]]
    cases = read_set(table(tmp_path, rows + [row.lower() for row in rows]), {}, None).cases
    fitted_on, held_out = split([Trial(case=case, audience=ANY_EMPLOYEE, gold=frozenset()) for case in cases])
    assert [sum(trial.answerable is kind for trial in held_out) for kind in (True, False)] == [12, 4]
    asked = [{trial.case.question.text.lower() for trial in part} for part in (fitted_on, held_out)]
    assert (len(fitted_on), asked[0] & asked[1]) == (32, set())


def test_only_a_clear_change_is_called_better_or_worse():
    low, near, high = (share([True] * count + [False] * (100 - count)) for count in (20, 22, 60))
    before = {"complete": low, "misled": low, "refused": low}
    assert verdict(before, {"complete": high, "misled": high, "refused": near}) == "Better: complete. Worse: misled."
    assert "could be chance" in verdict(before, dict.fromkeys(before, near))
