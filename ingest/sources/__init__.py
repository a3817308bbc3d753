"""One module for each kind of source."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

from core.directory import Directory
from core.settings import SourceSettings
from ingest.blocks import Unreadable
from ingest.directories import read_directory_files, rename_groups
from ingest.source import Content, Listing, Source
from ingest.sources.confluence import list_confluence
from ingest.sources.drive import list_drive
from ingest.sources.folder import list_folder
from ingest.sources.sharepoint import list_sharepoint
from ingest.staging import read_staged

EXPORTS: dict[str, Callable[[str, SourceSettings, Directory], AbstractContextManager[Listing]]] = {
    "confluence": list_confluence,
    "drive": list_drive,
    "folder": list_folder,
    "sharepoint": list_sharepoint,
}


@dataclass(frozen=True)
class _Exported:
    name: str
    settings: SourceSettings

    def list(self, known: Directory) -> AbstractContextManager[Listing]:
        return EXPORTS[self.settings.kind](self.name, self.settings, known)

    def read(self, key: str, staged: bytes | None) -> Content | Unreadable:
        return read_staged(staged)


def open_source(name: str, settings: SourceSettings) -> Source:
    return _Exported(name, settings)


@contextmanager
def list_with_directory(name: str, settings: SourceSettings, shared: Directory) -> Iterator[Listing]:
    """The source's listing, with what its own directory files state. `shared` is the organization's directory."""
    own = read_directory_files(settings.directory)
    with open_source(name, settings).list(shared + own) as listing:
        yield replace(listing, directory=listing.directory + rename_groups(own, listing.group_names))
