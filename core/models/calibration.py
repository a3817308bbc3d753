"""The weights and cut-offs that turn one set of models' scores into decisions.

`refdesk calibrate` fits the weights, and `docs/quality.md` says how the built-in ones were fitted.
"""

import json
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.errors import UsageError
from core.models.network import Output
from core.models.probe import Probe
from core.settings.load import describe
from core.settings.schema import ModelSettings

Features = dict[str, float]
"""What is known about a passage, a sentence or a reply, by name."""
BUILT_IN = Path(__file__).with_name("weights.json")
_REMEDY = "Write the file with `refdesk calibrate`, or remove the setting to use the built-in weights."


class Weights(BaseModel):
    """The weight of each feature in three linear models, and a probe for each, as a calibration file holds them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    reranker: str
    """The model whose scores they were fitted to."""
    ranking: Features = Field(min_length=1)
    """Which passage answers."""
    ordinary_passage: float
    """The median of the ranking's weighted sums."""
    sentences: Features = Field(min_length=1)
    """Which sentences to quote."""
    confidence: Features = Field(min_length=1)
    """Whether the reply holds the answer."""
    ranking_probe: Probe = Probe()
    sentence_probe: Probe = Probe()
    confidence_probe: Probe = Probe()
    """Each corrects its model, which is fitted without it and so also serves a reranker that gives no states."""

    def for_reranker(self, name: str) -> "Weights":
        """Return the weights for a reranker. The probes cannot read another one's states, so they are left out."""
        return self if name == self.reranker else self.without_probes().model_copy(update={"reranker": name})

    def without_probes(self) -> "Weights":
        return self.model_copy(update=dict.fromkeys(("ranking_probe", "sentence_probe", "confidence_probe"), Probe()))

    def as_file(self) -> str:
        """Return the text of a calibration file, with a line for each feature and one for all of a probe's weights."""
        text = self.model_dump_json(indent=2)
        return re.sub(r"\[[-+.,e\d\s]+\]", lambda numbers: "".join(numbers[0].split()), text) + "\n"


@dataclass(frozen=True, kw_only=True)
class Calibration:
    weights: Weights
    threshold: float
    """The confidence that an answer needs."""
    unprompted_share: float = 0.4
    """An answer that nobody asked the bot for must also cover this share of the way from the threshold to 1."""
    least_confidence: float = 0.08
    """Below this, not even the closest passages are shown."""
    related_score: float = -6.0
    """From this reranker's score on, a passage is about the question's subject."""
    reading_score: float = -9.5
    """The language model is called if any passage has this reranker's score."""
    reading_range: float = 8.0
    """A small language model reads only passages that score at most this far below the best."""
    version_range: float = 3.0
    """A newer version may score this far below the older one, and still replace it."""
    identifier_bonus: float = 5.0
    """What a sentence gains by holding the identifier that was asked about, or loses by holding another."""

    def confidence(self, features: Features, states: Output | None) -> float:
        """Return how likely it is that a reply holds the answer, from 0 to 1. The states are its best sentence's."""
        [probed] = self.weights.confidence_probe.values([states])
        return (1 + math.tanh((weighted_sum(self.weights.confidence, features) + probed) / 2)) / 2

    def needed_confidence(self, *, unprompted: bool) -> float:
        return self.threshold + (self.unprompted_share * (1 - self.threshold) if unprompted else 0)

    def is_related(self, reranker_score: float) -> bool:
        return reranker_score >= self.related_score


def weighted_sum(weights: Features, features: Features) -> float:
    return sum(weights.get(name, 0) * value for name, value in features.items())


def shares_of(sums: list[float]) -> list[float]:
    """Return the softmax of weighted sums: shares that add up to 1, and grow by a factor of e with each point."""
    top = max(sums, default=0)
    powers = [math.exp(each - top) for each in sums]
    total = sum(powers)
    return [power / total for power in powers]


def calibration_for(chosen: ModelSettings) -> Calibration:
    """Return the calibration that the settings name, or raise a `UsageError` that says what is wrong with its file."""
    if not chosen.calibration:
        return Calibration(weights=built_in_weights(reranker_name(chosen)), threshold=chosen.threshold)
    try:
        weights = read_weights(chosen.calibration)
        _check_fits(weights, chosen)
    except UsageError as error:
        raise UsageError(f"models.calibration: {error} {_REMEDY}") from None
    return Calibration(weights=weights, threshold=chosen.threshold)


def built_in_weights(reranker: str) -> Weights:
    """Return the built-in weights for the reranker of this name."""
    return read_weights(BUILT_IN).for_reranker(reranker)


def read_weights(file: Path) -> Weights:
    """Return the weights in a file, or raise a `UsageError` that says why it holds none."""
    try:
        return _parse(file.read_bytes())
    except OSError as error:
        raise UsageError(f"{file} cannot be read ({error.strerror}).") from None
    except ValidationError as error:
        raise UsageError(f"{file} is not a calibration file ({describe(error).rstrip('.')}).") from None
    except ValueError as error:
        raise UsageError(f"{file} is not valid JSON ({error}).") from None


def reranker_name(chosen: ModelSettings) -> str:
    """Return the name by which a calibration file knows the reranker, on the hub, in a folder or on a server."""
    return Path(chosen.rerank_server.model if chosen.rerank_server else chosen.reranker).name


def _check_fits(weights: Weights, chosen: ModelSettings) -> None:
    """Raise a `UsageError` if the weights are for another reranker, or for a feature that does not exist.

    A feature may be absent, and then has no weight. So a file still works after a release adds one.
    """
    if weights.reranker != (name := reranker_name(chosen)):
        raise UsageError(f"{chosen.calibration} was fitted to the reranker {weights.reranker}, not to {name}.")
    built_in = read_weights(BUILT_IN)
    for model in ("ranking", "sentences", "confidence"):
        if unknown := getattr(weights, model).keys() - getattr(built_in, model).keys():
            raise UsageError(f'{chosen.calibration} has an unknown feature, "{min(unknown)}" under "{model}".')


@lru_cache(maxsize=4)
def _parse(data: bytes) -> Weights:
    return Weights.model_validate(json.loads(data))
