"""Models that remember their results, for a run that puts the same questions several times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from core.models.model_set import ModelSet
from core.models.reranker import Reading, Reranker
from core.models.spans import Span

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Memory(Generic[Result]):
    """A function of a question and some texts, which is called once for each pair."""

    function: Callable[[str, Sequence[str]], list[Result]]
    known: dict[tuple[str, str], Result] = field(default_factory=dict)

    def __call__(self, question: str, texts: Sequence[str]) -> list[Result]:
        if new := [text for text in texts if (question, text) not in self.known]:
            self.known.update(zip([(question, text) for text in new], self.function(question, new), strict=True))
        return [self.known[question, text] for text in texts]


class _Reranker(_Memory[Reading], Reranker):
    def read(self, query: str, texts: Sequence[str]) -> list[Reading]:
        return self(query, texts)


class _SpanExtractor(_Memory[Span]):
    def extract(self, question: str, texts: Sequence[str]) -> list[Span]:
        return self(question, texts)


def remembering(models: ModelSet) -> ModelSet:
    """Return the same models, with a reranker and a span extractor that read each pair of texts only once.

    What they remember takes about 250 kB for each question.
    """
    extractor = _SpanExtractor(models.span_extractor.extract) if models.span_extractor else None
    return replace(models, reranker=_Reranker(models.reranker.read), span_extractor=extractor)
