"""The user export of Atlassian Administration."""

from collections.abc import Iterator

from core.directory import Directory, Membership
from ingest.directories.rows import Row, Subject

_ACTIVE = dict.fromkeys(("", "active", "invited"), True) | dict.fromkeys(
    ("suspended", "deactivated", "disabled", "inactive", "closed", "for deletion"), False
)


def users(rows: list[Row], subject: Subject) -> Iterator[Directory]:
    # Pivoted, there is a row for each user and group. Otherwise a user's groups share one cell.
    cells = {(row.get("userid"), row.get("groupname")) for row in rows}
    pivoted = len(dict(cells)) < len(cells) or any("groupid" in row.cells for row in rows)
    active = {row.address("email") for row in rows if row.choice(_ACTIVE, "userstatus", "status")}
    for row in rows:
        account, address = row.get("userid"), row.address("email")
        cell = row.get("groupname", "groupnames", "groupmembership", "groups")
        named = [cell, row.get("groupid")] if pivoted else [name.strip() for name in cell.split(",")]
        groups = tuple(filter(None, [*named, subject.group]))
        if not row.choice(_ACTIVE, "userstatus", "status"):
            # Someone who came back has a closed account beside the new one.
            yield Directory(groups=groups, flags=((address, "suspended"),) if address not in active | {""} else ())
        elif account:
            yield Directory(
                links=((account, address),) if address else (),
                groups=groups,
                memberships=tuple(Membership(group=group, member=account, kind="user") for group in groups),
            )
