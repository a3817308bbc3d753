"""Describing principals to the operator, with what the directory lacks about them."""

from collections.abc import Iterable
from dataclasses import dataclass

from core import access
from core.database import Connection
from core.queries import Queries
from core.readers import everyone_groups
from core.settings import Settings

SQL = Queries("core", "explain")


@dataclass(frozen=True)
class Description:
    name: str
    label: str
    gap: str | None = None
    """Why nobody can hold this principal, and the remedy."""


def describe(connection: Connection, settings: Settings, principals: Iterable[str]) -> dict[str, Description]:
    principals = list(set(principals))
    entries = {row.principal: row for row in connection.execute(SQL["entries"], {"principals": principals})}
    everyone = set(everyone_groups(settings))
    described = {}
    for principal in principals:
        entry = entries.get(principal)
        name = entry.name if entry else access.name_of(principal)
        label, gap = f"user {name}", None
        if principal == access.EVERYONE:
            label = "every employee"
        elif access.is_group(principal):
            label = f"group {name}"
            if not entry and principal in everyone:
                label += " (every employee)"
            elif not entry:
                gap = (
                    f"its members are unknown. Add group,member rows for {name} to a directory file, "
                    "or add it to `everyone` if it holds every employee"
                )
        elif entry and entry.address:
            label += f" ({entry.address})" if entry.address != name else ""
        elif entry or not access.is_address(name):
            gap = entry.problem if entry else f"is not in the directory. Add an id,email row for {name}"
        described[principal] = Description(name, label, gap)
    return described
