"""Storing what directories state, and the links and memberships that follow from it."""

from pydantic import TypeAdapter

from core.access import ORGANIZATION
from core.database import Connection, Database, copy_rows
from core.directory import Directory, resolve
from core.queries import Queries
from core.settings import Settings
from ingest.directories import read_directory_files

SQL = Queries("ingest", "directory")


def refresh_organization_directory(database: Database, settings: Settings) -> Directory:
    """Applied apart from any export, so that a broken export cannot hold up a leaver's removal."""
    with database.transaction() as connection:
        # Reading under the lock keeps an older copy of the files from landing after a newer one.
        connection.execute(SQL["take_turn"])
        directory = read_directory_files(settings.organization.directory)
        store_directory(connection, ORGANIZATION, directory)
    return directory


def store_directory(connection: Connection, issuer: str, directory: Directory) -> None:
    """The organization's statements hold for every source, so a change in them is resolved for all."""
    codec = TypeAdapter(Directory)
    connection.execute(SQL["take_turn"])
    stated = {"issuer": issuer, "statements": codec.dump_json(directory).decode()}
    if not connection.execute(SQL["store"], stated).fetchall():
        return
    rows = connection.execute(SQL["statements"], {"all": issuer == ORGANIZATION, "issuers": [issuer, ORGANIZATION]})
    directories = {row.issuer: codec.validate_json(row.statements) for row in rows}
    shared = directories.pop(ORGANIZATION, Directory())
    if issuer == ORGANIZATION:
        _rebuild(connection, ORGANIZATION, shared)
    for name, own in directories.items():
        _rebuild(connection, name, shared + own)


def _rebuild(connection: Connection, issuer: str, directory: Directory) -> None:
    resolved = resolve(issuer, directory)
    connection.execute(SQL["clear"], {"issuer": issuer, "warnings": resolved.warnings})
    entries = ((issuer, e.principal, e.name, e.address, e.problem) for e in resolved.entries)
    copy_rows(connection, SQL["copy_entries"], entries)
    copy_rows(connection, SQL["copy_holdings"], ((issuer, *holding) for holding in resolved.holdings))
    hints = ((issuer, principal, hint.label, hint.remedy) for principal, hint in resolved.hints.items())
    copy_rows(connection, SQL["copy_hints"], hints)
    copy_rows(connection, SQL["copy_flags"], ((issuer, *flag) for flag in resolved.flags))
