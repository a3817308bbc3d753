"""Putting a server's rerank scores on the scale of the local reranker.

The weights and cut-offs in `Calibration` expect the local model's logits. Most servers return probabilities, and each
model spreads its scores differently. So both models score the same made-up pairs, and the server's scores are shifted
and stretched to the same mean and spread. The local model can then also stand in at any moment.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy

# For each question: its answer, a near miss, a text on its subject, and one on another. So they span the whole scale.
PAIRS = {
    "How many days of holiday do I get?": (
        "Time off: Full-time employees get 27 days of paid holiday a year, in addition to public holidays.",
        "Time off: Days of holiday that you have not taken by December are carried over until March.",
        "Time off: Book your holiday in the staff portal. Your manager is asked to approve it.",
        "Releases: The build is signed and copied to the staging cluster, where the smoke tests run.",
    ),
    "who do i ask about a broken laptop": (
        "Equipment: If your laptop is broken, ask the IT help desk, who will repair it and lend you another.",
        "Equipment: A broken laptop is wiped before it is recycled, and you are not asked to pay for it.",
        "Equipment: New colleagues choose between two laptops, which are replaced every three years.",
        "Canteen: Soup and a vegetarian dish are served every day. Guests pay at the till.",
    ),
    "Can I expense a taxi to the airport?": (
        "Travel: You can expense a taxi to or from the airport if no train runs at that hour. Keep the receipt.",
        "Travel: Parking at the airport can be expensed for up to five days.",
        "Visitors: The office is twenty minutes from the airport, and there is a taxi rank outside.",
        "Brand: Leave a margin around the logo, and never place it on a photograph.",
    ),
    "vpn keeps dropping, how do i fix it": (
        "Network: If the VPN keeps dropping, update the client and switch its protocol from UDP to TCP.",
        "Network: If the office wifi keeps dropping, forget the network and join it again.",
        "Network: The VPN was introduced last spring, and has gateways in Dublin and Denver.",
        "Hiring: Every candidate meets two interviewers, who write their notes before they confer.",
    ),
}
# Probabilities are rounded to 0 and 1 at the ends, where their logits would be endless.
_LEAST_PROBABILITY = 1e-5
# Cross-encoders' logits stay about within this, so the weights were fitted on nothing beyond it.
_GREATEST_LOGIT = 12.0


@dataclass(frozen=True, kw_only=True)
class Scale:
    """The line that takes a server's logits to the local reranker's."""

    are_probabilities: bool
    slope: float
    offset: float
    agreement: float
    """The correlation of both models' scores on the pairs."""

    def convert(self, score: float) -> float:
        converted = self.slope * (_logit(score) if self.are_probabilities else score) + self.offset
        return min(max(converted, -_GREATEST_LOGIT), _GREATEST_LOGIT)


def fit_scale(remote: Sequence[float], local: Sequence[float]) -> Scale:
    """Return the scale that gives the server's scores of the pairs the mean and spread of the local ones."""
    are_probabilities = all(0 <= score <= 1 for score in remote)
    given = numpy.array([_logit(score) for score in remote] if are_probabilities else remote)
    wanted = numpy.array(local)
    if numpy.ptp(given) == 0:
        return Scale(are_probabilities=are_probabilities, slope=0, offset=0, agreement=0)
    slope = float(wanted.std() / given.std())
    return Scale(
        are_probabilities=are_probabilities,
        slope=slope,
        offset=float(wanted.mean() - slope * given.mean()),
        agreement=float(numpy.corrcoef(given, wanted)[0, 1]),
    )


def _logit(probability: float) -> float:
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))
