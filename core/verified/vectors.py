"""Finding the stored questions that are near an asked one.

Each process keeps all their vectors in memory, with no text, so a question that is near none costs one small query.
Every near one is returned, not the nearest few, so answers that the gate then withholds crowd no other out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

import numpy

from core.audit.topics import unrelated_distance
from core.db.database import Connection, Database
from core.language.question import tidy
from core.models.embedder import VECTORS_VERSION, Embedder, Vectors
from core.models.model_set import ModelSet
from core.settings.schema import Settings
from core.verified.store import SQL, writing

NEAR = 0.55
"""The greatest distance at which a stored question is considered. Unrelated questions are 1 apart."""
_EMBEDDED_AGAIN_AT_ONCE = 50
_UNRELATED_DISTANCE: dict[str, float] = {}


class Near(NamedTuple):
    """One wording of a verified answer, and its distance from the asked question."""

    distance: float
    reference: str
    position: int


@dataclass(frozen=True)
class _Stored:
    """The vectors of one model, with the answer and the wording that each row is of."""

    references: list[str]
    positions: list[int]
    vectors: Vectors


@dataclass(frozen=True)
class QuestionVectors:
    database: Database
    settings: Settings
    models: ModelSet

    def near(self, question: str) -> list[Near]:
        """Return the wordings of all verified answers that are near a tidied question, the nearest first."""
        by_model = self._stored()
        if by_model.keys() - {self._model} and self._embed_some_again():
            by_model = self._stored()
        found = []
        for model, stored in by_model.items():
            name = model.rpartition(" ")[0]
            if embedder := name and self.models.embedder_named(name):
                unit = unit_of_distance(name, embedder)
                distances = (1 - stored.vectors @ embedder.embed_queries([question])[0]) / unit
                for row in numpy.flatnonzero(distances <= NEAR):
                    found.append(Near(float(distances[row]), stored.references[row], stored.positions[row]))
        return sorted(found)

    def are_near(self, question: str, other: str) -> bool:
        """Tell whether two questions are near each other. Without an embedder, none are."""
        name, language = self.settings.models.embedder, self.settings.search.language
        if not (embedder := self.models.embedder_named(name)):
            return False
        first, second = embedder.embed_queries([tidy(question, language), tidy(other, language)])
        return bool((1 - first @ second) / unit_of_distance(name, embedder) <= NEAR)

    def put(self, connection: Connection, id: int, wordings: Sequence[str]) -> None:
        """Store the vectors of an answer's wordings. Without an embedder, they are left for a later question."""
        model, vectors = "", [b""] * len(wordings)
        if embedder := self.models.embedder_named(self.settings.models.embedder):
            embedded = embedder.embed_queries([tidy(each, self.settings.search.language) for each in wordings])
            model, vectors = self._model, [vector.astype("<f2").tobytes() for vector in embedded]
        connection.execute(SQL["put_vectors"], {"id": id, "model": model, "vectors": vectors})
        connection.execute(SQL["new_version"])

    @property
    def _model(self) -> str:
        return f"{self.settings.models.embedder} {VECTORS_VERSION}"

    def _stored(self) -> dict[str, _Stored]:
        rows = self.database.run(SQL["version"])
        return _load(self.database, rows[0].version) if rows else {}

    def _embed_some_again(self) -> bool:
        """Move a few answers to the embedder in the settings, and tell whether any moved. The rest use the old one."""
        if not self.models.embedder_named(self.settings.models.embedder):
            return False
        with writing(self.database) as connection:
            asked = {"model": self._model, "limit": _EMBEDDED_AGAIN_AT_ONCE}
            answers = connection.execute(SQL["to_embed_again"], asked).fetchall()
            for answer in answers:
                self.put(connection, answer.id, answer.wordings)
        return bool(answers)


def unit_of_distance(name: str, embedder: Embedder) -> float:
    """Return the cosine distance of unrelated questions for the embedder of this name. It is measured once."""
    if name not in _UNRELATED_DISTANCE:
        _UNRELATED_DISTANCE[name] = unrelated_distance(embedder)
    return _UNRELATED_DISTANCE[name]


@lru_cache(maxsize=1)
def _load(database: Database, version: UUID) -> dict[str, _Stored]:
    """Return the stored vectors by model. They are at least as new as `version`, which is only the cache's key."""
    with database.snapshot() as connection:
        rows = connection.execute(SQL["vectors"], binary=True).fetchall()
    stored = {}
    for model, references, positions, data in rows:
        vectors = numpy.frombuffer(data, "<f2").astype(numpy.float32)
        stored[model] = _Stored(references, positions, vectors.reshape(len(positions), len(vectors) // len(positions)))
    return stored


def sharing_last_query(models: ModelSet) -> ModelSet:
    """Return the same models, with embedders that let the search reuse the vector made for the verified answers."""

    @lru_cache(maxsize=4)
    def embedder_named(name: str) -> Embedder | None:
        embedder = models.embedder_named(name)
        return embedder and _SharingEmbedder(embedder)

    return replace(models, embedder_named=embedder_named)


class _SharingEmbedder:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._last = lru_cache(maxsize=1)(embedder.embed_queries)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        # The matcher embeds several words between the two uses of the question.
        return self._last(tuple(texts)) if len(texts) == 1 else self._embedder.embed_queries(texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embedder.embed_passages(texts)
