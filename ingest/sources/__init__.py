"""One module for each kind of source."""

from collections.abc import Callable

from core.settings import SourceSettings
from ingest.source import Source
from ingest.sources.confluence import ConfluenceExport
from ingest.sources.folder import Folder

KINDS: dict[str, Callable[[str, SourceSettings], Source]] = {
    "confluence": ConfluenceExport,
    "folder": Folder,
}


def open_source(name: str, settings: SourceSettings) -> Source:
    return KINDS[settings.kind](name, settings)
