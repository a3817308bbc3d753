"""Lists of Entra accounts and of a SharePoint site's users and groups."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from core.access import is_address
from core.directory import Directory, Hint, Membership
from core.text import one_line
from ingest.directories.claims import account, claim_hint, parse_claim, site_group
from ingest.directories.rows import Row, Subject
from ingest.records import parse_time

_SITE_GROUP = "8"


def entra_accounts(rows: list[Row], subject: Subject) -> Iterator[Directory]:
    """The tenant's users, or one group's members."""
    if rows and not subject.group and not is_user_list(rows[0]):
        yield _nameless(rows[0])
    # CLI for Microsoft 365 writes true as 1 and false as an empty cell. PowerShell leaves the whole column empty.
    blank_is_false = any(row.get("accountenabled") == "1" for row in rows)
    closed = [row.is_closed() or (blank_is_false and not row.get("accountenabled")) for row in rows]
    in_use = {row.get("mail", "email") for row, is_closed in zip(rows, closed, strict=True) if not is_closed} - {""}
    for row, is_closed in zip(rows, closed, strict=True):
        id, login = row.get("id", "objectid"), row.get("userprincipalname")
        if is_closed and row.get("mail", "email") in in_use:
            continue
        kind = row.get("objecttype", "odatatype", "membertype", "type").rpartition(".")[2]
        is_group = kind == "group" or row.flag("isgroup")
        if not is_group and kind not in ("", "user", "member", "guest"):
            continue
        if not is_group:
            yield from _entra_user(row, id, login)
            yield Directory(flags=((login or id, "suspended"),) if is_closed else ())
        for group in _groups_of(row, subject) if id or login else ():
            member = Membership(group=group, member=id or login, kind="group" if is_group else "user")
            yield Directory(groups=(group,), memberships=(member,))


def is_user_list(row: Row) -> bool:
    """Lists of members do not say whether an account may sign in."""
    return not row.cells.keys().isdisjoint(("accountenabled", "blockcredential"))


def _entra_user(row: Row, id: str, login: str) -> Iterator[Directory]:
    address = row.get("mail", "email")
    yield account(login, id, address, guest=row.get("usertype") == "guest" or bool(row.flag("isguest")))
    others = re.findall(r"smtp:([^\s,;\"'\]]+)", row.get("proxyaddresses")) if is_address(address) else []
    yield Directory(links=tuple((other, address) for other in others if is_address(other) and other != address))


def _groups_of(row: Row, subject: Subject) -> list[str]:
    """Asked for no role, CLI for Microsoft 365 lists owners among the members. An owner need not be a member."""
    if not subject.group:
        return []
    roles = re.findall(r"[a-z]+", row.get("roles", "role"))
    if not roles:
        return [subject.group]
    members = subject.group.removesuffix("_o")
    return [group for role, group in (("member", members), ("owner", f"{members}_o")) if role in roles]


def site_principals(rows: list[Row], subject: Subject) -> Iterator[Directory]:
    """One site group's members, or all of a site's users or groups, by the numbers that role assignments use."""
    for row in rows:
        number = site_group(subject.site or "", row.get("id"))
        if row.get("principaltype") != _SITE_GROUP:
            yield from _site_user(row, subject.group or number)
            continue
        label = site_group_label(one_line(row.cells.get("title", "")))
        yield Directory(hints=(Hint(kind="group", name=number, label=label),))
        if row.nested and "users" in row.nested:
            yield Directory(groups=(number,))
            for user in row.nested["users"]:
                yield from _site_user(user, number)


def site_group_label(title: str) -> str:
    return "the people on a sharing link" if title.lower().startswith("sharinglinks.") else title


def _site_user(row: Row, group: str) -> Iterator[Directory]:
    yield Directory(groups=(group,))
    expiry = row.get("expiration")
    if not (claim := parse_claim(row.get("loginname"))):
        return
    if expiry and (parse_time(expiry) or datetime.now(UTC)) <= datetime.now(UTC):
        return
    yield Directory(memberships=(Membership(group=group, member=claim.name, kind=claim.kind),))
    yield claim_hint(claim, one_line(row.cells.get("title", "")))
    if claim.kind == "user":
        guest = row.flag("issharebyemailguestuser") or row.flag("isemailauthenticationguestuser")
        yield account(claim.name, address=row.get("email"), guest=bool(guest))


def _nameless(row: Row) -> Directory:
    remedy = f'If it lists one group, write its entry as {{ path = "{row.file.base}", group = "ID" }}.'
    return Directory(warnings=(f"{row.file.base} does not say whose members these are. {remedy}",))
