"""Keeping shards of the index in the process while they are current. A shard is a range of ids."""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

Version = TypeVar("Version", bound=Hashable)
Shard = TypeVar("Shard")


class ShardCache(Generic[Version, Shard]):
    """The shards that were last asked for. A version must never stand for other content, in any database."""

    def __init__(self) -> None:
        self._shards: dict[Version, Shard] = {}
        self._lock = threading.Lock()

    def get(self, versions: Iterable[Version], read: Callable[[Version], Shard]) -> list[Shard]:
        """Return the shard of each version, reading those that are not kept, and forget all others."""
        with self._lock:
            kept = self._shards
            self._shards = {version: kept[version] if version in kept else read(version) for version in versions}
            return list(self._shards.values())
