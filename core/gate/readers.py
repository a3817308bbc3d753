"""What an account counts as, and which principals it holds right now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from core.access.audience import Account
from core.access.rules import (
    EVERYONE,
    ORGANIZATION,
    domain_principal,
    fold,
    group_principal,
    is_address,
    is_user,
    link_principal,
    name_of,
    person_principal,
    user_principal,
)
from core.db.database import Connection
from core.db.queries import Queries
from core.settings.schema import Settings

SQL = Queries("core.gate", "gate")
_FOLLOWED_APART = 4


@dataclass(frozen=True, kw_only=True)
class Reader:
    """A person as the gate sees them: their standing, and the principals that they hold."""

    address: str | None
    standing: Literal["employee", "guest", "barred"]
    reason: str = ""
    """Why this is no employee."""
    blocked: bool = False
    principals: frozenset[str] = frozenset()
    names: tuple[str, ...] = ()
    """The main address, and those of the account's other names that lead to it."""


def any_employee(connection: Connection, settings: Settings) -> Reader:
    """Return a reader who holds what is organization-wide and nothing else."""
    [held] = _with_inherited(connection, [{*organization_wide(settings), *everyone_groups(settings)}])
    return Reader(address=None, standing="employee", principals=held)


def identify(
    connection: Connection, settings: Settings, accounts: Sequence[Account], *, rights: bool = True
) -> list[Reader]:
    """Return the reader for each account, with every principal that they hold through the directories.

    Employees also hold what is organization-wide, guests only what is granted to them or their groups, and barred
    accounts nothing. Without `rights` it is quicker, and the readers are good only for their names and standing.
    """
    readers = identify_without_groups(connection, settings, accounts)
    required = employees_group(settings)
    if not rights and not required:
        return readers
    starts = [staff_principals(connection, settings), {EVERYONE}, *own_principals(connection, settings, readers)]
    as_staff, open_to_all, *held = _with_inherited(connection, starts)

    identified = []
    for reader, own in zip(readers, held, strict=True):
        if reader.standing != "employee":
            identified.append(replace(reader, principals=own))
        elif required and required not in own and required not in open_to_all:
            reason = f'the person is not in the group "{settings.organization.employees}" (organization.employees)'
            identified.append(replace(reader, standing="guest", reason=reason, principals=own))
        else:
            identified.append(replace(reader, principals=own | as_staff))
    return identified


def identify_without_groups(connection: Connection, settings: Settings, accounts: Sequence[Account]) -> list[Reader]:
    """Return readers who hold nothing yet. `organization.employees` may still make a guest of an employee."""
    people = _names_of_accounts(connection, accounts)
    flags: dict[str, dict[str, str]] = defaultdict(dict)
    asked = {"addresses": [name for names in people for name in names], "issuers": _issuers(settings)}
    for row in connection.execute(SQL["flags"], asked):
        flags[row.address][row.flag] = row.issuer
    blocked = addresses_of(connection, [row.address for row in connection.execute(SQL["blocked"])])

    readers = []
    for account, names in zip(accounts, people, strict=True):
        flagged = {flag: issuer for name in names for flag, issuer in flags[name].items()}
        if not names:
            reason = "the account has no address that belongs to one person"
            readers.append(Reader(address=None, standing="barred", reason=reason))
        elif not blocked.isdisjoint([*names, *map(fold, (account.address or "", *account.aliases))]):
            reason = "an admin has blocked the account"
            readers.append(Reader(address=names[0], standing="barred", reason=reason, blocked=True))
        elif issuer := flagged.get("suspended"):
            reason = f"{_directory_of(issuer)} says that the account is suspended"
            readers.append(Reader(address=names[0], standing="barred", reason=reason))
        elif reason := _why_guest(settings, account, names[0], flagged.get("guest")):
            readers.append(Reader(address=names[0], standing="guest", reason=reason, names=names))
        else:
            readers.append(Reader(address=names[0], standing="employee", names=names))
    return readers


def own_principals(connection: Connection, settings: Settings, readers: Sequence[Reader]) -> list[set[str]]:
    """Return what each reader holds by name alone. A barred reader has no names, and so holds nothing.

    An address also counts as a user's id, but only where the directory knows no user with that id.
    """
    issuers = _issuers(settings)
    as_ids = [{user_principal(issuer, name) for name in reader.names for issuer in issuers} for reader in readers]
    known = known_to_a_directory(connection, [principal for own in as_ids for principal in own])
    return [(own - known).union(map(person_principal, r.names)) for r, own in zip(readers, as_ids, strict=True)]


def staff_principals(connection: Connection, settings: Settings) -> set[str]:
    """Return what each employee holds directly. An `everyone` group counts only while its members are unknown."""
    groups = everyone_groups(settings)
    return {*organization_wide(settings), *groups} - known_to_a_directory(connection, groups)


def holdings_of(connection: Connection, principals: list[str]) -> dict[str, list[str]]:
    """Return what each of these principals holds directly, leaving out those that hold nothing."""
    return dict(connection.execute(SQL["holdings"], {"principals": principals}, binary=True).fetchall())


def known_to_a_directory(connection: Connection, principals: list[str]) -> set[str]:
    """Return those of these principals that a directory has an entry for."""
    rows = connection.execute(SQL["entries"], {"principals": principals}).fetchall() if principals else ()
    return {row.principal for row in rows}


def _issuers(settings: Settings) -> list[str]:
    """Return the names of the directories that count: the organization's, and each source's in the settings."""
    return [ORGANIZATION, *settings.sources]


def addresses_of(connection: Connection, addresses: list[str]) -> set[str]:
    """Return these addresses, and all others of the same people.

    It trusts every directory, so it must never be used to give a right.
    """
    rows = connection.execute(SQL["addresses_of"], {"addresses": addresses}) if addresses else ()
    return {row.address for row in rows}


def is_admin(settings: Settings, account: Account, reader: Reader) -> bool:
    """Tell whether the reader is in `organization.admins` and no guest on the platform. That gives no right to read."""
    return not account.guest and not set(reader.names).isdisjoint(settings.organization.admins)


def is_in_pilot(settings: Settings, account: Account, reader: Reader) -> bool:
    """Tell whether this is an admin, or `chat.pilot` is empty or names them by address, by group or as "everyone"."""
    if is_admin(settings, account, reader):
        return True
    pilot = settings.chat.pilot
    groups = {named_group(settings, name.removeprefix("group:")) for name in pilot if name.startswith("group:")}
    everyone = EVERYONE in pilot and reader.standing == "employee"
    return not pilot or everyone or not set(reader.names).isdisjoint(pilot) or not groups.isdisjoint(reader.principals)


def employees_group(settings: Settings) -> str | None:
    """Return the principal of the group that `organization.employees` names, if it is set."""
    return named_group(settings, name) if (name := settings.organization.employees) else None


def named_group(settings: Settings, name: str) -> str:
    """Return the principal of a group that the settings name: SOURCE:GROUP, or one of the organization's."""
    source, _, rest = name.partition(":")
    for known in settings.sources if rest else ():
        if fold(known) == fold(source):
            return group_principal(known, rest)
    return group_principal(ORGANIZATION, name)


def _why_guest(settings: Settings, account: Account, address: str, flagged_by: str | None) -> str:
    """Return why the account counts as a guest, or "" if it does not."""
    if account.guest:
        return "the chat platform says that the account is a guest"
    if flagged_by:
        return f"{_directory_of(flagged_by)} says that the account is a guest"
    if address.rpartition("@")[2] not in settings.organization.domains:
        return "the address is outside organization.domains"
    return ""


def _directory_of(issuer: str) -> str:
    """Return what a message calls this issuer's directory."""
    return "the organization's directory" if issuer == ORGANIZATION else f"the directory of {issuer}"


def organization_wide(settings: Settings) -> list[str]:
    """Return the principals that every employee holds, whatever the directory says."""
    domains = settings.organization.domains
    sharing = [name for name, source in settings.sources.items() if source.link_shares]
    links = [link_principal(name, within) for name in sharing for within in ("", *domains)]
    return [EVERYONE, *map(domain_principal, domains), *links]


def everyone_groups(settings: Settings) -> list[str]:
    """Return the principals of the groups that the settings say hold every employee."""
    return [group_principal(name, group) for name, source in settings.sources.items() for group in source.everyone]


def _names_of_accounts(connection: Connection, accounts: Sequence[Account]) -> list[tuple[str, ...]]:
    """Return each account's main address, followed by its other names.

    An account whose names do not lead to exactly one person gets none at all.
    """
    given = []
    for account in accounts:
        address = fold(account.address or "")
        names = (address, *account.aliases) if is_address(address) else account.aliases
        given.append([user_principal(ORGANIZATION, name) for name in names])
    rows = connection.execute(SQL["entries"], {"principals": [each for own in given for each in own]})
    linked = dict(rows.fetchall())
    people = []
    for principals in given:
        # The main address is None for a name that the directory knows, but links to nobody.
        mains = {linked.get(principal, "") for principal in principals} - {""}
        if not mains and principals and is_address(name_of(principals[0])):
            mains = {name_of(principals[0])}
        # An address that the directory does not tie to this person may be someone else's. An object id cannot be.
        others = [name_of(each) for each in principals if linked.get(each) or not is_address(name_of(each))]
        people.append(tuple(dict.fromkeys((*mains, *others))) if len(mains) == 1 and None not in mains else ())
    return people


def _with_inherited(connection: Connection, starts: Sequence[set[str]]) -> list[frozenset[str]]:
    """Return every principal that each of these sets of principals leads to, with the set itself."""
    if len(starts) > _FOLLOWED_APART:
        return _inherited_by_many(connection, starts)
    numbers = [number for number, own in enumerate(starts) for _ in own]
    asked = {"numbers": numbers, "principals": [principal for own in starts for principal in own]}
    reached = dict(connection.execute(SQL["inherited"], asked, binary=True).fetchall())
    return [frozenset(reached.get(number, ())) for number in range(len(starts))]


def _inherited_by_many(connection: Connection, starts: Sequence[set[str]]) -> list[frozenset[str]]:
    """Do what `_with_inherited` does for a channel's members, following each group that they share only once."""
    # Groups may nest and loop, so both walks visit a principal only once.
    holdings: dict[str, list[str]] = {}
    new: set[str] = set().union(*starts)
    while new:
        found = holdings_of(connection, list(new))
        holdings |= {principal: found.get(principal, []) for principal in new}
        new = set().union(*found.values()) - holdings.keys()

    @cache
    def leads_to(principal: str) -> frozenset[str]:
        reached = new = {principal}
        while new := set().union(*(holdings[each] for each in new)) - reached:
            reached |= new
        return frozenset(reached)

    # Readers share their groups, but not the person and the users that lead to those.
    def reached_from(own: set[str]) -> frozenset[str]:
        direct = {each for principal in own for each in holdings[principal]}
        users = set(filter(is_user, direct))
        shared = (direct - users).union(*(holdings[user] for user in users))
        return frozenset(own).union(users, *map(leads_to, shared))

    return [reached_from(own) for own in starts]
