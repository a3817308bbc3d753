"""The readers that the settings name, for content that comes without permissions."""

from core import access
from core.access import Access, Clause, Grant


def named_readers(source: str, key: str, readers: tuple[str, ...]) -> Access:
    origin = f"sources.{source}.{key}"
    if not readers:
        return Access.nobody(origin, 'names no readers. Set it to "everyone", addresses or "group:NAME"')
    return Access((Clause(origin=origin, grants=frozenset(Grant(_principal(source, reader)) for reader in readers)),))


def _principal(source: str, reader: str) -> str:
    if reader.startswith("group:"):
        return access.group(source, reader.removeprefix("group:"))
    return reader if reader == access.EVERYONE else access.user(source, reader)
