"""A folder of Markdown, text and HTML files, whose readers are named in the settings."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from core import access
from core.access import Access, Clause, Grant
from core.errors import RefdeskError
from core.settings import SourceSettings
from core.text import one_line
from ingest.blocks import Unreadable
from ingest.extract.formats import MAX_BYTES, SUFFIXES
from ingest.source import Content, Item, Listing


class Folder:
    def __init__(self, name: str, settings: SourceSettings) -> None:
        self._name = name
        self._settings = settings

    @contextmanager
    def list(self) -> Iterator[Listing]:
        readers = self._access()
        items, skipped = [], Counter[str]()
        for key in sorted(filter(self._is_selected, self._walk())):
            suffix = PurePosixPath(key).suffix.lower()
            if (self._settings.path / key).is_symlink():
                skipped["symbolic link"] += 1
            elif key.encode(errors="replace").decode() != key:
                skipped["name that is not UTF-8"] += 1
            elif suffix not in SUFFIXES:
                skipped[one_line(suffix) or "no extension"] += 1
            else:
                items.append(self._item(key, readers))
        kinds = ", ".join(f"{kind} ({count})" for kind, count in skipped.most_common())
        warnings = [f"Only Markdown, text and HTML files are read. Skipped: {kinds}."] if skipped else []
        yield Listing(items=items, produced=datetime.now(UTC), warnings=warnings)

    def read(self, key: str, staged: bytes | None) -> Content | Unreadable:
        data = self._bytes(key)
        if isinstance(data, Unreadable):
            return data
        suffix = PurePosixPath(key).suffix.lower()
        return Content(fingerprint=_fingerprint(data), format=suffix, data=data, self_titled=True)

    def _walk(self) -> Iterator[str]:
        def stop(error: OSError) -> None:
            raise RefdeskError(
                f"The folder {error.filename} cannot be read: {error.strerror}. Check sources.{self._name}.path."
            )

        for folder, folders, files in os.walk(self._settings.path, onerror=stop):
            folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
            for name in files + [name for name in folders if Path(folder, name).is_symlink()]:
                if not name.startswith((".", "~$")):
                    yield Path(folder, name).relative_to(self._settings.path).as_posix()

    def _is_selected(self, key: str) -> bool:
        include, exclude = self._settings.include, self._settings.exclude
        return (not include or _matches(key, include, anywhere=False)) and not _matches(key, exclude, anywhere=True)

    def _item(self, key: str, readers: Access) -> Item:
        data = self._bytes(key)
        try:
            modified = datetime.fromtimestamp((self._settings.path / key).stat().st_mtime, UTC)
        except OSError:
            modified = None
        return Item(
            key=key,
            fingerprint=_fingerprint(data) if isinstance(data, bytes) else "unreadable",
            title=PurePosixPath(key).stem,
            url=self._settings.url and f"{self._settings.url}/{quote(key)}",
            modified=modified,
            access=readers,
        )

    def _bytes(self, key: str) -> bytes | Unreadable:
        path = self._settings.path.resolve() / key
        try:
            if path.resolve() != path or not path.is_file():
                return Unreadable("The file is gone, or is not an ordinary file.")
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            return Unreadable(f"The file cannot be read: {error.strerror}.")
        if len(data) > MAX_BYTES:
            return Unreadable(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB. Split or exclude it.")
        return data

    def _access(self) -> Access:
        origin = f"sources.{self._name}.readers"
        if not self._settings.readers:
            return Access.nobody(origin, 'names no readers. Set it to "everyone", addresses or "group:NAME"')
        grants = frozenset(Grant(self._principal(reader)) for reader in self._settings.readers)
        return Access((Clause(origin=origin, grants=grants),))

    def _principal(self, reader: str) -> str:
        if reader.startswith("group:"):
            return access.group(self._name, reader.removeprefix("group:"))
        return reader if reader == access.EVERYONE else access.user(self._name, reader)


def _matches(key: str, patterns: tuple[str, ...], *, anywhere: bool) -> bool:
    """Whether a pattern names the file or a folder above it, from the top or, with `anywhere`, at any depth."""
    parts = access.fold(key).split("/")
    starts = range(len(parts)) if anywhere else [0]
    paths = ["/".join(parts[start:end]) for start in starts for end in range(start + 1, len(parts) + 1)]
    for pattern in patterns:
        pattern = pattern.replace("\\", "/").removeprefix("./").strip("/")
        spellings = {pattern, pattern.replace("**/", "")}
        if pattern in paths or any(fnmatchcase(path, spelling) for path in paths for spelling in spellings):
            return True
    return False


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
