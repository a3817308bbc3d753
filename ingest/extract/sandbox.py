"""Where the sync calls the extractors."""

from ingest.blocks import Extraction, Unreadable
from ingest.extract.formats import extract


def extract_safely(format: str, data: bytes) -> Extraction | Unreadable:
    return extract(format, data)
