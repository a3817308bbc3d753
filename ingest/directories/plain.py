"""The two plain forms: `id,email` and `group,member`."""

from collections.abc import Iterator

from core.directory import Directory, Flag, Membership
from ingest.directories.claims import is_claim, parse_claim, site_group
from ingest.directories.rows import Row, Subject

_STATUSES: dict[str, Flag | None] = {"": None, "active": None, "guest": "guest", "suspended": "suspended"}


def links(rows: list[Row], subject: Subject) -> Iterator[Directory]:
    for row in rows:
        name, address, flag = row.get("id"), row.address("email"), _flag(row)
        if flag and not address:
            raise row.error("it has a status but no email address")
        yield Directory(
            links=((name, address),) if name and address else (),
            flags=((address, flag),) if flag else (),
            memberships=(Membership(group=subject.group, member=address or name, kind="user"),)
            if subject.group
            else (),
        )


def memberships(rows: list[Row], subject: Subject) -> Iterator[Directory]:
    for row in rows:
        group, member = row.get("group"), row.get("member")
        if not group:
            raise row.error(f'it names no group for the member "{member}". Repeat the group on every row')
        group = subject.group or (group if subject.site is None else site_group(subject.site, group))
        flag = _flag(row)
        yield Directory(
            groups=(group,),
            memberships=() if flag == "suspended" else tuple(_member(group, member)),
            flags=((member, flag),) if flag and member else (),
        )


def _flag(row: Row) -> Flag | None:
    return "suspended" if row.is_closed() else row.choice(_STATUSES, "status")


def _member(group: str, member: str) -> Iterator[Membership]:
    prefix, _, rest = member.partition(":")
    if rest and prefix in ("user", "group"):
        yield Membership(group=group, member=rest.strip(), kind="user" if prefix == "user" else "group")
    elif is_claim(member):
        if claim := parse_claim(member):
            yield Membership(group=group, member=claim.name, kind=claim.kind)
    elif member:
        yield Membership(group=group, member=member)
