"""Scores with their 95% intervals, and the report that holds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import NDArray
from scipy import stats

_RESAMPLES = 2000


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float
    of: int


@dataclass(frozen=True, kw_only=True)
class Miss:
    id: str
    question: str
    failed: tuple[str, ...]
    """The scores that it lowered."""
    expected: str
    got: str


@dataclass(frozen=True, kw_only=True)
class Report:
    scores: dict[str, Figure]
    counts: dict[str, int]
    misses: list[Miss]


def share(outcomes: Sequence[float]) -> Figure:
    """With Wilson's interval, which stays honest near 0 and 1 and for few questions."""
    test = stats.binomtest(int(sum(outcomes)), len(outcomes))
    return _rounded(test.statistic, *test.proportion_ci(method="wilson"), of=len(outcomes))


def resampled(rows: Sequence[Any], statistic: Callable[[NDArray[Any]], Any] = numpy.mean) -> Figure:
    """With the interval of a seeded bootstrap over the rows."""
    table, generator = numpy.array(rows), numpy.random.default_rng(0)
    draws = [statistic(generator.choice(table, len(table))) for _ in range(_RESAMPLES)]
    return _rounded(statistic(table), *numpy.percentile(draws, [2.5, 97.5]), of=len(table))


def _rounded(*bounds: float, of: int) -> Figure:
    value, low, high = (round(float(bound), 3) for bound in bounds)
    return Figure(value, low, high, of)
