"""Fitting the weights of linear models, each pulled towards the weights that it starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from core.models.calibration import Features, weighted_sum
from core.models.network import Output
from core.models.probe import Probe

Vector = NDArray[numpy.float64]
Loss = Callable[[Vector], tuple[float, Vector]]
"""From the weighted sums of some rows to a loss, and its slope for each row."""
_BIAS = "bias"
# A state that hardly varies in a few examples must not get a huge weight.
_LEAST_SPREAD = 0.05


@dataclass(frozen=True)
class Choice:
    """The candidates for one question, and how right each is, from 0 to 1. At least one is above 0."""

    candidates: Sequence[Features]
    labels: Sequence[float]
    weight: float = 1.0
    states: Sequence[Output | None] = ()
    """The reranker's hidden states for each candidate, or None where it gave none. Only a probe needs them."""


@dataclass(frozen=True)
class Verdict:
    """The features of one reply, and whether it was right."""

    features: Features
    is_right: bool
    weight: float = 1.0
    states: Output | None = None


def fit_choices(choices: Sequence[Choice], start: Features, pull: float, *, wants_all: bool) -> Features:
    """Return the weights under whose softmax the right candidates are likeliest: all of them alike, or any one."""
    rows = [candidate for choice in choices for candidate in choice.candidates]
    return _minimize(rows, _softmax_loss(choices, wants_all=wants_all), start, pull)


def fit_verdicts(verdicts: Sequence[Verdict], start: Features, pull: float) -> Features:
    """Return the weights of a logistic regression on whether replies were right."""
    return _minimize([verdict.features for verdict in verdicts], _logistic_loss(verdicts), start, pull)


def probe_choices(choices: Sequence[Choice], weights: Features, start: Probe, pull: float, *, wants_all: bool) -> Probe:
    """Return the probe that best corrects the choices that these weights make."""
    sums = [weighted_sum(weights, candidate) for choice in choices for candidate in choice.candidates]
    states = [each for choice in choices for each in choice.states]
    return _fit_probe(sums, states, _softmax_loss(choices, wants_all=wants_all), start, pull)


def probe_verdicts(verdicts: Sequence[Verdict], weights: Features, start: Probe, pull: float) -> Probe:
    """Return the probe that best corrects the confidence that these weights give."""
    sums = [weighted_sum(weights, verdict.features) for verdict in verdicts]
    return _fit_probe(sums, [verdict.states for verdict in verdicts], _logistic_loss(verdicts), start, pull)


def _softmax_loss(choices: Sequence[Choice], *, wants_all: bool) -> Loss:
    """Return the loss of the choices' candidates, in their order."""
    labels = numpy.array([label for choice in choices for label in choice.labels], float)
    groups = numpy.repeat(numpy.arange(len(choices)), [len(choice.labels) for choice in choices])
    weights = numpy.array([choice.weight for choice in choices])

    def loss(sums: Vector) -> tuple[float, Vector]:
        top = numpy.full(len(choices), -numpy.inf)
        numpy.maximum.at(top, groups, sums)
        powers = numpy.exp(sums - top[groups]) + 1e-300
        shares = powers / numpy.bincount(groups, powers)[groups]
        wanted = labels if wants_all else labels * shares
        totals = numpy.bincount(groups, wanted)
        wanted = wanted / totals[groups]
        value = -(weights[groups] * wanted) @ numpy.log(shares) if wants_all else -weights @ numpy.log(totals)
        return float(value), weights[groups] * (shares - wanted)

    return loss


def _logistic_loss(verdicts: Sequence[Verdict]) -> Loss:
    """Return the loss of the verdicts, in their order."""
    labels = numpy.array([verdict.is_right for verdict in verdicts], float)
    weights = numpy.array([verdict.weight for verdict in verdicts])

    def loss(sums: Vector) -> tuple[float, Vector]:
        return float(weights @ (numpy.logaddexp(0, sums) - labels * sums)), weights * (expit(sums) - labels)

    return loss


def _minimize(rows: Sequence[Features], loss: Loss, start: Features, pull: float) -> Features:
    """Return the weights that minimize a loss of the rows' weighted sums, plus `pull` times their squared move.

    A move is measured in standard deviations of its feature, so that all features are held back alike.
    """
    if not rows:
        return start
    names = list(rows[0])
    table = numpy.array([[row[name] for name in names] for row in rows], float)
    initial = numpy.array([start.get(name, 0) for name in names], float)
    spread = numpy.where(table.std(axis=0) > 0, table.std(axis=0), 1)
    # With a bias, the other features are centred, so that moving one does not also shift all sums.
    centre = table.mean(axis=0) * [name != _BIAS for name in names] if _BIAS in names else numpy.zeros(len(names))
    scaled = (table - centre) / spread

    def objective(move: Vector) -> tuple[float, Vector]:
        value, slopes = loss(table @ initial + scaled @ move)
        return value + pull * float(move @ move), scaled.T @ slopes + 2 * pull * move

    move = minimize(objective, numpy.zeros(len(names)), jac=True, method="L-BFGS-B").x / spread
    fitted = dict(zip(names, initial + move, strict=True))
    if _BIAS in fitted:
        fitted[_BIAS] -= move @ centre
    return {name: round(float(weight), 3) for name, weight in fitted.items()}


def _fit_probe(sums: Sequence[float], states: Sequence[Output | None], loss: Loss, start: Probe, pull: float) -> Probe:
    """Return the probe whose values, added to the sums, minimize the loss plus `pull` times its squared move.

    It adds nothing on average, so the sums are still about right where there are no states.
    """
    if not (rows := [row for row, each in enumerate(states) if each is not None]):
        return start
    table = numpy.array([states[row] for row in rows], numpy.float32)
    centre, spread = table.mean(axis=0), numpy.maximum(table.std(axis=0), _LEAST_SPREAD)
    table -= centre
    table /= spread
    known = numpy.array(start.weights) if len(start.weights) == len(centre) else numpy.zeros(len(centre))
    initial = numpy.array(sums, float)
    initial[rows] += table @ (known * spread).astype(numpy.float32)

    def objective(move: Vector) -> tuple[float, Vector]:
        moved = initial.copy()
        moved[rows] += table @ move.astype(numpy.float32)
        value, slopes = loss(moved)
        return value + pull * float(move @ move), slopes[rows].astype(numpy.float32) @ table + 2 * pull * move

    move = minimize(objective, numpy.zeros(len(centre)), jac=True, method="L-BFGS-B", tol=1e-6).x / spread
    fitted = (known + move).round(4)
    return Probe(bias=round(-float(fitted @ centre), 4), weights=tuple(fitted.tolist()))
