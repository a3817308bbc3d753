"""The kinds of source, each with the code that lists its exports or reads its API. Add a new kind here."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pkgutil import resolve_name

from core.access.directory import Directory
from core.access.rules import Access
from core.db.database import Database
from core.documents.document import Document
from core.settings.schema import Settings
from core.settings.sources import SourceSettings
from ingest.connect.connector import PROBE_TIMEOUT, Connector, LiveSource, translate_validation_errors
from ingest.connect.http import call_timeout
from ingest.connect.source import Content, Listing, Source
from ingest.connect.staging import read_staged
from ingest.connect.state import SyncState
from ingest.directories.files import read_directory_files, rename_groups
from ingest.extract.result import Unreadable

# By name, so that a vendor's parsers and sign-in library are loaded only where they are used.
EXPORTS = {
    "confluence": "ingest.sources.confluence.exports:list_confluence",
    "drive": "ingest.sources.drive.exports:list_drive",
    "folder": "ingest.sources.folder:list_folder",
    "sharepoint": "ingest.sources.sharepoint.exports:list_sharepoint",
}
APIS = {
    "confluence": "ingest.sources.confluence.live.connector:ConfluenceApi",
    "drive": "ingest.sources.drive.live.connector:DriveApi",
    "sharepoint": "ingest.sources.sharepoint.live.connector:SharePointApi",
}
_connectors: dict[str, tuple[SourceSettings, Connector]] = {}


@dataclass(frozen=True)
class Exported:
    """A `Source` that reads an export or a folder on disk."""

    name: str
    settings: SourceSettings

    def list(self, known: Directory) -> AbstractContextManager[Listing]:
        list_export: Callable[..., AbstractContextManager[Listing]] = resolve_name(EXPORTS[self.settings.kind])
        return list_export(self.name, self.settings, known)

    def read(self, key: str, staged: bytes | None) -> Content | Unreadable:
        return read_staged(staged)


def open_source(name: str, settings: SourceSettings, sync_state: SyncState) -> Source:
    """Return the source that the settings describe, live or exported."""
    return LiveSource(connector_of(name, settings), sync_state) if settings.live else Exported(name, settings)


def connector_of(name: str, settings: SourceSettings) -> Connector:
    """Return a live source's connector. It is kept, with its tokens and connections, until the settings change."""
    if name not in _connectors or _connectors[name][0] != settings:
        _connectors[name] = settings, resolve_name(APIS[settings.kind])(name, settings)
    return _connectors[name][1]


@contextmanager
def list_with_directory(source: Source, settings: SourceSettings, shared: Directory) -> Iterator[Listing]:
    """List a source, adding what its own directory files state. `shared` is the organization's directory."""
    own = read_directory_files(settings.directory)
    with source.list(shared + own) as listing:
        yield replace(listing, directory=_with_files(listing, own), export_directory=listing.directory)


def read_live_directory(name: str, settings: SourceSettings, shared: Directory, sync_state: SyncState) -> Directory:
    """Read a live source's users and groups again, and add what its own directory files state."""
    own = read_directory_files(settings.directory)
    with translate_validation_errors():
        return _with_files(connector_of(name, settings).list_people(shared + own, sync_state), own)


def _with_files(listing: Listing, own: Directory) -> Directory:
    """Return the listing's directory plus that of the source's files, with groups named as the source names them."""
    return listing.directory + rename_groups(own, listing.group_names)


def access_now(database: Database, settings: Settings, document: Document) -> Access:
    """Ask a document's live source who may read it at this moment."""
    source = settings.sources[document.source]
    with call_timeout(source.check_timeout), translate_validation_errors():
        return connector_of(document.source, source).access_now(document.id, SyncState(database, document.source))


def probe(name: str, settings: SourceSettings) -> None:
    """Raise a `RefdeskError` unless a live source answers, and grants what a sync needs."""
    with call_timeout(PROBE_TIMEOUT), translate_validation_errors():
        connector_of(name, settings).probe()
