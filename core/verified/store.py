"""Writing verified answers. Nothing here checks rights: `service.py` does. Each change is audited with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from core.access.rules import EVERYONE, ORGANIZATION, group_principal, user_principal
from core.audit.log import Entry, Outcome, names_of, record_in
from core.db.database import Connection, Database
from core.db.queries import Queries
from core.documents.document import Document
from core.gate.readers import everyone_groups, known_to_a_directory, named_group
from core.search.verified import document_for
from core.settings.schema import Settings
from core.verified.draft import Draft, DraftError
from core.verified.refusals import NoSuchAnswer

SQL = Queries("core.verified", "store")


@contextmanager
def writing(database: Database) -> Iterator[Connection]:
    """Open a transaction that can write a verified answer's text, also on the bot's connections."""
    with database.transaction() as connection:
        connection.execute(SQL["unmask"])
        yield connection


def save(
    connection: Connection, settings: Settings, action: Entry, draft: Draft, sources: Sequence[Document], id: int | None
) -> int:
    """Store a checked draft as verified now by `action.person`, and return its id.

    It takes the place of the answer with this id, or else of one that is the same in all but its date.
    """
    lists = {"rewordings": [*draft.rewordings], "readers": [*draft.readers]}
    principals = [_principal(connection, settings, reader) for reader in draft.readers]
    fields = vars(draft) | lists | {"id": id, "author": action.person, "principals": principals}
    if id is None:
        connection.execute(SQL["lock_author"], fields)
        same = connection.execute(SQL["same"], fields | {"names": names_of(sources)}).fetchone()
        fields["id"] = id = same.id if same else None
    if not (saved := connection.execute(SQL["add" if id is None else "replace"], fields).fetchone()):
        raise NoSuchAnswer(id or 0)
    connection.execute(SQL["drop_sources_and_vectors"], {"id": saved.id})
    connection.execute(SQL["add_sources"], {"id": saved.id, "names": names_of(sources)})
    connection.execute(SQL["renew"], {"id": saved.id})
    record_in(connection, replace(action, named=[document_for(saved.id), *sources]))
    return int(saved.id)


def renew(database: Database, action: Entry, id: int) -> None:
    """Give an answer its mark back, with the same author, for its sources as they are now."""
    with writing(database) as connection:
        _change(connection, action, "renew", id)


def remove(database: Database, action: Entry, id: int) -> None:
    """Delete an answer for good."""
    with writing(database) as connection:
        _change(connection, action, "remove", id)
        connection.execute(SQL["new_version"])


def set_hidden(database: Database, action: Entry, id: int, *, hidden: bool) -> bool:
    """Hide an answer or serve it again, and tell whether that changed anything."""
    with writing(database) as connection:
        changed = connection.execute(SQL["set_hidden"], {"id": id, "hidden": hidden}).rowcount > 0
        outcome = Outcome.DONE if changed else Outcome.UNCHANGED
        record_in(connection, replace(action, named=[document_for(id)], outcome=outcome))
    return changed


def _change(connection: Connection, action: Entry, query: str, id: int) -> None:
    """Run a query of store.sql on one answer and audit that, or raise if there is no such answer."""
    if not connection.execute(SQL[query], {"id": id}).rowcount:
        raise NoSuchAnswer(id)
    record_in(connection, replace(action, named=[document_for(id)]))


def _principal(connection: Connection, settings: Settings, reader: str) -> str:
    """Return the principal for "everyone", an address or a group.

    A group is the organization's if there is one of that name, and otherwise that of the one source which has it.
    """
    if not reader.startswith("group:"):
        return reader if reader == EVERYONE else user_principal(ORGANIZATION, reader)
    name = reader.removeprefix("group:")
    named, of_sources = named_group(settings, name), [group_principal(source, name) for source in settings.sources]
    known = known_to_a_directory(connection, [named, *of_sources]).union(everyone_groups(settings))
    found = [named] if named in known else [group for group in of_sources if group in known]
    if not found:
        raise DraftError("readers", f'No directory that has been synced has the group "{name}".')
    if len(found) > 1:
        raise DraftError("readers", f'Several sources have a group "{name}". Name one: {" or ".join(found)}.')
    return found[0]
