import numpy
import pytest
from scipy.special import expit, softmax

from core.models.probe import Probe
from refdesk.evaluation.regression import Choice, Verdict, fit_choices, fit_verdicts, probe_choices, probe_verdicts

TRUE = {"narrow": 2.0, "wide": -0.1}
START = {"narrow": -1.0, "wide": 0.2}


def draw(random):
    """Return features of unlike scales that are not centred, and their sum under the true weights."""
    features = {"narrow": random.normal(1, 0.5), "wide": random.normal(5, 10)}
    return features, sum(TRUE[name] * value for name, value in features.items())


def choices(count):
    random, drawn = numpy.random.default_rng(1), []
    for _ in range(count):
        candidates, sums = zip(*(draw(random) for _ in range(4)), strict=True)
        drawn.append(Choice(candidates, random.multinomial(1, softmax(sums))))
    return drawn


def verdicts(count):
    random = numpy.random.default_rng(2)
    rows = [draw(random) for _ in range(count)]
    return [Verdict({"bias": 1} | features, random.random() < expit(total - 1.5)) for features, total in rows]


@pytest.mark.parametrize("wants_all", [True, False])
def test_weights_of_a_choice_are_recovered(wants_all):
    assert fit_choices(choices(2000), START, 0.01, wants_all=wants_all) == pytest.approx(TRUE, rel=0.1)


def test_weights_and_bias_of_a_verdict_are_recovered():
    assert fit_verdicts(verdicts(8000), START, 0.01) == pytest.approx(TRUE | {"bias": -1.5}, rel=0.1)


@pytest.mark.parametrize(
    "fit",
    [
        lambda count, pull: fit_choices(choices(count), START, pull, wants_all=False),
        lambda count, pull: fit_verdicts(verdicts(count), START, pull),
    ],
    ids=["choices", "verdicts"],
)
def test_pull_holds_the_weights_until_there_is_enough_data(fit):
    held, few, many, free = (fit(*each)["narrow"] for each in ((50, 1e6), (50, 8), (1000, 8), (1000, 0)))
    assert held == pytest.approx(START["narrow"], abs=0.001)
    assert held + 0.3 < few < many - 0.3
    assert many < free


def test_wanting_all_spreads_the_chance_and_wanting_any_does_not():
    choice = Choice([{"x": 1}, {"x": -1}, {"x": 0}], [1, 1, 0])
    assert fit_choices([choice], {"x": 1}, 0.001, wants_all=True)["x"] == pytest.approx(0, abs=0.01)
    assert fit_choices([choice], {"x": 1}, 0.001, wants_all=False)["x"] > 2


def test_a_row_counts_by_its_weight():
    rows = [Verdict({"bias": 1}, is_right=True, weight=3), Verdict({"bias": 1}, is_right=False)]
    assert expit(fit_verdicts(rows, {}, 0)["bias"]) == pytest.approx(0.75, abs=0.001)


def test_what_the_data_says_nothing_about_keeps_its_weight():
    assert fit_verdicts([], START, 1) == fit_choices([], START, 1, wants_all=True) == START
    rows = [Verdict(each.features | {"never": 0, "always": 1}, each.is_right) for each in verdicts(100)]
    fitted = fit_verdicts(rows, {"never": 0.7, "always": -0.3}, 1)
    assert (fitted["never"], fitted["always"]) == (0.7, -0.3)


def states_of(features):
    """Return hidden states of which only the second tells anything: it is the feature that the weights lack."""
    return numpy.array([3, features["narrow"], features["wide"] % 1], numpy.float32)


def test_probe_of_a_choice_finds_what_the_weights_lack_and_adds_nothing_on_average():
    rows = [Choice(each.candidates, each.labels, 1, [*map(states_of, each.candidates)]) for each in choices(2000)]
    probe = probe_choices(rows, {"wide": TRUE["wide"]}, Probe(), 0.01, wants_all=False)
    assert probe.weights == pytest.approx((0, TRUE["narrow"], 0), abs=0.2)
    assert numpy.mean(probe.values([each for row in rows for each in row.states])) == pytest.approx(0, abs=0.01)


def test_probe_of_a_verdict_goes_on_from_its_start_and_is_held_there():
    rows = [Verdict(each.features, each.is_right, 1, states_of(each.features)) for each in verdicts(8000)]
    weights, start = {"wide": TRUE["wide"], "bias": 0.5}, Probe(bias=9, weights=(0, 1, 0))
    assert probe_verdicts(rows, weights, start, 0.01).weights == pytest.approx((0, TRUE["narrow"], 0), abs=0.2)
    held = probe_verdicts(rows, weights, start, 1e9)
    assert (held.weights, held.bias) == (start.weights, pytest.approx(-1, abs=0.05))


def test_probe_stays_as_it_is_without_states_and_ignores_those_of_another_model():
    start = Probe(bias=1, weights=(1, 2))
    assert probe_verdicts(verdicts(50), TRUE, start, 1) == start
    assert start.values([numpy.ones(2, numpy.float32), numpy.ones(3, numpy.float32), None]) == [4, 0, 0]
