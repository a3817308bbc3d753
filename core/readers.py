"""What an account counts as, and which principals it holds right now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from core import access
from core.audience import Account
from core.database import Connection
from core.queries import Queries
from core.settings import Settings

SQL = Queries("core", "gate")


@dataclass(frozen=True, kw_only=True)
class Reader:
    address: str | None
    standing: Literal["employee", "guest", "barred"]
    reason: str = ""
    """Why this is no employee."""
    principals: frozenset[str] = frozenset()


def any_employee(connection: Connection, settings: Settings) -> Reader:
    """A reader who holds what is organization-wide and nothing else."""
    seeds = [(0, principal, False) for principal in (*organization_wide(settings), *everyone_groups(settings))]
    return Reader(address=None, standing="employee", principals=_held(connection, seeds)[0])


def identify(connection: Connection, settings: Settings, accounts: Sequence[Account]) -> list[Reader]:
    issuers = [access.ORGANIZATION, *settings.sources]
    addresses = _main_addresses(connection, accounts)
    flags: dict[str | None, dict[str, str]] = defaultdict(dict)
    for row in connection.execute(SQL["flags"], {"addresses": addresses, "issuers": issuers}):
        flags[row.address][row.flag] = row.issuer

    staff = len(accounts)
    seeds = [(staff, principal, False) for principal in organization_wide(settings)]
    seeds += [(staff, group, True) for group in everyone_groups(settings)]
    for number, address in enumerate(addresses):
        if address:
            seeds.append((number, access.person(address), False))
            seeds += [(number, access.user(issuer, address), True) for issuer in issuers]
    held = _held(connection, seeds)

    readers = []
    for number, (account, address) in enumerate(zip(accounts, addresses, strict=True)):
        own = held[number]
        if not address:
            reason = "the account has no address that belongs to one person"
            readers.append(Reader(address=None, standing="barred", reason=reason))
        elif issuer := flags[address].get("suspended"):
            reason = f"{_directory_of(issuer)} says that the account is suspended"
            readers.append(Reader(address=address, standing="barred", reason=reason))
        elif reason := _why_guest(settings, account, address, own, flags[address].get("guest")):
            readers.append(Reader(address=address, standing="guest", reason=reason, principals=own))
        else:
            readers.append(Reader(address=address, standing="employee", principals=own | held[staff]))
    return readers


def is_admin(connection: Connection, settings: Settings, account: Account) -> bool:
    """Being an admin gives no right to read anything."""
    [reader] = identify(connection, settings, [account])
    addresses = {reader.address, access.fold(account.address or "")}
    return reader.standing != "barred" and not addresses.isdisjoint(settings.organization.admins)


def employees_group(settings: Settings) -> str | None:
    """The `employees` setting: a group in the organization's directory files, or SOURCE:GROUP."""
    if not (name := settings.organization.employees):
        return None
    source, _, rest = name.partition(":")
    if rest and source in settings.sources:
        return access.group(source, rest)
    return access.group(access.ORGANIZATION, name)


def _why_guest(settings: Settings, account: Account, address: str, held: frozenset[str], flagged_by: str | None) -> str:
    if account.guest:
        return "the chat platform says that the account is a guest"
    if flagged_by:
        return f"{_directory_of(flagged_by)} says that the account is a guest"
    if address.rpartition("@")[2] not in settings.organization.domains:
        return "the address is outside organization.domains"
    if (employees := employees_group(settings)) and employees not in held:
        return f'the person is not in the group "{settings.organization.employees}" (organization.employees)'
    return ""


def _directory_of(issuer: str) -> str:
    return "the organization's directory" if issuer == access.ORGANIZATION else f"the directory of {issuer}"


def organization_wide(settings: Settings) -> list[str]:
    """What every employee holds, whatever the directory says."""
    domains = settings.organization.domains
    sharing = [name for name, source in settings.sources.items() if source.link_shares]
    links = [access.link(name, within) for name in sharing for within in ("", *domains)]
    return [access.EVERYONE, *map(access.domain, domains), *links]


def everyone_groups(settings: Settings) -> list[str]:
    return [access.group(name, group) for name, source in settings.sources.items() for group in source.everyone]


def _main_addresses(connection: Connection, accounts: Sequence[Account]) -> list[str | None]:
    given = [access.fold(account.address or "") for account in accounts]
    given = [address if access.is_address(address) else "" for address in given]
    principals = [access.user(access.ORGANIZATION, address) for address in given]
    linked = dict(connection.execute(SQL["main_addresses"], {"principals": principals}).fetchall())
    return [linked.get(principal, address) or None for principal, address in zip(principals, given, strict=True)]


def _held(connection: Connection, seeds: Iterable[tuple[int, str, bool]]) -> dict[int, frozenset[str]]:
    readers, principals, presumed = map(list, zip(*seeds, strict=True))
    rows = connection.execute(SQL["held"], {"readers": readers, "principals": principals, "presumed": presumed})
    return defaultdict(frozenset, {row.reader: frozenset(row.principals) for row in rows})
