"""Step 2 of a sync: apply a listing's access, removals and directory together, before anything is indexed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from core.access.rules import Access, user_principal
from core.db.database import Connection, copy_rows
from core.db.queries import Queries
from core.language.text import one_line
from core.models.embedder import VECTORS_VERSION
from core.oversight.hides import inherit_hides
from core.settings.schema import Settings
from ingest.connect.source import MAX_TITLE, Item, Listing
from ingest.sync.directory import store_directory
from ingest.sync.older_exports import record_export
from ingest.sync.writes import TEXT_VERSIONS, store_accesses

SQL = Queries("ingest.sync", "apply")
_VANISHED = Access.nobody("the latest sync", "the document vanished with over half of its source, and is hidden")


@dataclass(frozen=True, kw_only=True)
class Lease:
    """One attempt at listing a run, with the run's options. Only the latest attempt may apply its listing."""

    id: int
    source: str
    attempt: int
    reread: bool
    allow_shrink: bool
    allow_older: bool
    thorough: bool


def apply_listing(connection: Connection, lease: Lease, listing: Listing, settings: Settings) -> None:
    """Bring the source's items, accesses and directory in line with a listing, and queue what needs indexing."""
    run = {"source": lease.source, "run_id": lease.id}
    vectors = {"model": settings.models.vectors_name, "vectors_version": VECTORS_VERSION}
    index_version = _index_version(settings)
    if connection.execute(SQL["index_version"], run).fetchall()[0].recipe != index_version:
        lease = replace(lease, reread=True)
    items = _merge_duplicates(listing.items)
    stored = {row.key: row for row in connection.execute(SQL["stored_items"], run | TEXT_VERSIONS)}

    counts = _put_items(connection, lease, items, stored, live=settings.sources[lease.source].live)
    connection.execute(SQL["update_current_documents"], run)
    _restrict_old_text(connection, lease.source, items, stored)
    removed = _remove_unlisted(connection, lease, items, stored)
    inherit_hides(connection, settings, lease.source)
    _stage_pending(connection, run, items)
    connection.execute(SQL["drop_unused_accesses"], run)
    connection.execute(SQL["queue_outdated_vectors"], run | vectors)
    connection.execute(SQL["release_passages"], run)
    store_directory(connection, lease.source, listing.directory)
    record_export(connection, lease.source, listing)
    summary = {name: counts[name] for name in ("added", "updated", "unchanged")} | {"removed": removed}
    warnings = [one_line(warning) for warning in listing.warnings]
    facts: dict[str, Any] = {"format": listing.format, "produced": listing.produced, "warnings": warnings}
    facts["domains"] = list(settings.organization.domains)
    connection.execute(SQL["record_listing"], run | summary | facts | vectors | {"index_version": index_version})


def _index_version(settings: Settings) -> str:
    """Return the settings that decide what is stored for a document. When they change, every item is read again."""
    context_model = settings.llm.model if settings.llm and settings.llm.context_lines else ""
    return f"{settings.search.language} {context_model}"


def _merge_duplicates(items: Iterable[Item]) -> dict[str, Item]:
    """Return the items by key. To read one that is listed twice, a person must meet both of its accesses."""
    merged: dict[str, Item] = {}
    for item in items:
        first = merged.get(item.key)
        merged[item.key] = replace(first, access=first.access & item.access) if first else item
    return merged


def _put_items(
    connection: Connection, lease: Lease, items: dict[str, Item], stored: dict[str, Any], *, live: bool
) -> Counter[str]:
    """Store new and changed items, mark those to be read as pending, and count the added, updated and unchanged."""
    access_ids = store_accesses(connection, lease.source, (item.access for item in items.values()))
    counts: Counter[str] = Counter()
    changed = []
    for key, item in items.items():
        row = stored.get(key)
        listed = {
            "fingerprint": item.fingerprint,
            "title": one_line(item.title)[:MAX_TITLE] or "Untitled",
            "url": item.url,
            "modified": item.modified,
            "access_id": access_ids[item.access],
            "owners": [user_principal(lease.source, one_line(id)) for id in dict.fromkeys(item.owners) if id],
        }
        if live and row and not lease.reread and row.failed_permanently and row.fingerprint == item.fingerprint:
            # It would be downloaded on every sync, only to fail in the same way.
            connection.execute(SQL["put_failed_item"], listed | {"id": row.id})
            continue
        if not row or not row.text_fingerprint:
            counted_as = "added"
        elif (row.text_fingerprint, row.text_access_id, row.url) == (item.fingerprint, listed["access_id"], item.url):
            counted_as = "unchanged"
        else:
            counted_as = "updated"
        counts[counted_as] += 1
        # An item that is still pending stays so, since an earlier run may have asked for it to be read again.
        is_indexed = row and row.text_fingerprint == item.fingerprint and not row.outdated and row.state != "pending"
        listed["state"] = "stored" if is_indexed and not lease.reread else "pending"
        if listed["state"] == "pending" or any(getattr(row, column) != value for column, value in listed.items()):
            changed.append(listed | {"key": key, "counted_as": counted_as, "source": lease.source, "run_id": lease.id})
    connection.cursor().executemany(SQL["put_item"], changed)
    return counts


def _restrict_old_text(connection: Connection, source: str, items: dict[str, Item], stored: dict[str, Any]) -> None:
    """Make a changed document's old text need both its old and its new access, until the new text is indexed."""
    indexed = [row for row in stored.values() if row.key in items and row.text_fingerprint is not None]
    changed = [row for row in indexed if row.text_fingerprint != items[row.key].fingerprint]
    rows = connection.execute(SQL["definitions"], {"ids": list({row.text_access_id for row in changed})})
    old = {row.id: Access.from_json(row.definition) for row in rows}
    both = {row.id: old[row.text_access_id] & items[row.key].access for row in changed}
    ids = store_accesses(connection, source, both.values())
    connection.execute(SQL["set_text_access"], {"ids": list(both), "access_ids": [ids[a] for a in both.values()]})


def _remove_unlisted(connection: Connection, lease: Lease, items: dict[str, Item], stored: dict[str, Any]) -> int:
    """Delete the items that are no longer listed, and return how many documents went with them.

    If over half of the source is gone, which suggests a wrong export, its documents are hidden instead.
    """
    gone = [row for key, row in stored.items() if key not in items]
    if not lease.allow_shrink:
        gone = [row for row in gone if row.state != "vanished"]
        if 2 * len(gone) > sum(row.state != "vanished" for row in stored.values()):
            nobody = store_accesses(connection, lease.source, [_VANISHED])[_VANISHED]
            indexed = [row.id for row in gone if row.text_fingerprint]
            connection.execute(SQL["hide_items"], {"ids": indexed, "access_id": nobody})
            gone = [row for row in gone if not row.text_fingerprint]
    connection.execute(SQL["delete_items"], {"ids": [row.id for row in gone]})
    return sum(bool(row.text_fingerprint) for row in gone)


def _stage_pending(connection: Connection, run: dict[str, Any], items: dict[str, Item]) -> None:
    """Store what the indexing step needs to read each pending item, since the listing is closed by then."""
    connection.execute(SQL["unstage"], run)
    pending = connection.execute(SQL["pending"], run).fetchall()
    copy_rows(connection, SQL["copy_staged"], ((id, stage()) for id, key in pending if (stage := items[key].stage)))
