"""A linear probe: weights on the reranker's hidden states, which say more about a text than its one score does.

The reranker was trained on web searches. A probe adapts it to questions asked at work, and takes no time to run.
"""

from collections.abc import Sequence

import numpy
from pydantic import BaseModel, ConfigDict

from core.models.network import Output


class Probe(BaseModel):
    """A weight for each hidden state of one reranker. The empty probe adds nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    bias: float = 0.0
    weights: tuple[float, ...] = ()

    def values(self, states: Sequence[Output | None]) -> list[float]:
        """Return what to add to each text's weighted sum. That is 0 where the states are missing or of another size."""
        weights = numpy.array(self.weights, numpy.float32)
        return [
            float(weights @ each) + self.bias if each is not None and len(each) == len(weights) else 0.0
            for each in states
        ]
