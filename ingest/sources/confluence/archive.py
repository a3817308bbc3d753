"""Finding the exports at a path, and opening their files without unpacking them."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO

from core.errors import RefdeskError, first_line

ENTITIES = "entities.xml"
_DESCRIPTOR = "exportDescriptor.properties"
_HOW = "In Confluence, export the space or site as XML."


@dataclass(frozen=True)
class Archive:
    entities: IO[bytes]
    descriptor: dict[str, str]
    saved: datetime


def find_exports(path: Path, setting: str) -> list[Path]:
    """The zips and `entities.xml` files that the path stands for."""
    try:
        if not path.exists():
            raise RefdeskError(f"There is nothing at {path}. Check {setting}.")
        if not path.is_dir():
            return [path]
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        found = [entry for entry in entries if entry.suffix.lower() == ".zip" and entry.is_file()]
        found += [folder / ENTITIES for folder in (path, *entries) if (folder / ENTITIES).exists()]
    except OSError as error:
        raise RefdeskError(f"{error.filename} cannot be read: {error.strerror}. Check {setting}.") from None
    if not found:
        raise RefdeskError(f"{path} holds neither {ENTITIES} nor a zip, so it is no XML export. {_HOW}")
    return found


@contextmanager
def open_export(path: Path) -> Iterator[Archive]:
    """Damage that shows only while reading, such as a wrong checksum, is reported here too."""
    try:
        saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        if path.suffix.lower() == ".xml":
            descriptor = path.with_name(_DESCRIPTOR)
            with path.open("rb") as entities:
                yield Archive(entities, _properties(descriptor.read_bytes() if descriptor.exists() else b""), saved)
            return
        with zipfile.ZipFile(path) as archive:
            name = _entities_in(path, archive)
            beside = name.removesuffix(ENTITIES) + _DESCRIPTOR
            properties = _properties(archive.read(beside) if beside in archive.namelist() else b"")
            with archive.open(name) as entities:
                yield Archive(entities, properties, saved)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise RefdeskError(
            f"{path} is not a complete zip file ({first_line(error)}). Download or export it again."
        ) from None
    except OSError as error:
        raise RefdeskError(f"{path} cannot be read: {error.strerror or first_line(error)}.") from None


def _entities_in(path: Path, archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    found = [name for name in names if PurePosixPath(name).name == ENTITIES]
    if len(found) > 1:
        raise RefdeskError(f"{path} holds several exports. Unpack it, and point the source at the folder.")
    if not found:
        files = {PurePosixPath(name).name for name in names}
        what = f"has no {ENTITIES}, so it is no Confluence XML export"
        if files & {"content.csv.gz", "content.csv"}:
            what = "is a Confluence CSV export, which this release cannot read"
        elif "index.html" in files:
            what = "is an HTML export, which this release cannot read"
        raise RefdeskError(f"{path} {what}. {_HOW}")
    if archive.getinfo(found[0]).flag_bits & 1:
        raise RefdeskError(f"{path} is protected by a password. Unpack it, and point the source at the folder.")
    return found[0]


def _properties(data: bytes) -> dict[str, str]:
    pairs = (line.partition("=") for line in data.decode("latin-1").splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}
