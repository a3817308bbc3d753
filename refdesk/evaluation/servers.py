"""Making sure that scores and weights are those of the model servers, and not of what stands in for them."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import RefdeskError
from core.models.remote.breaker import Breaker, breaker_of
from core.settings.schema import ModelSettings


@contextmanager
def requiring_servers(chosen: ModelSettings) -> Iterator[None]:
    """Raise a `RefdeskError` if a model server is down before the block, or was at any time during it."""
    breakers = [breaker_of(server) for server in (chosen.embedding_server, chosen.rerank_server) if server]
    outages = [breaker.outages for breaker in breakers]
    for breaker in breakers:
        if breaker.is_down:
            raise _spoilt_by(breaker)
    yield
    for breaker, before in zip(breakers, outages, strict=True):
        if breaker.outages > before:
            raise _spoilt_by(breaker)


def _spoilt_by(breaker: Breaker) -> RefdeskError:
    return RefdeskError(f"{breaker.last_error} Results without it would mislead, so there are none.")
