"""From what exports and directory files state to who is linked to which id and belongs to which group."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from core import access

Flag = Literal["guest", "suspended"]


@dataclass(frozen=True, kw_only=True)
class User:
    """One account in a source. Every id names it; the first is the one shown to the operator."""

    ids: tuple[str, ...]
    address: str | None = None
    active: bool = True


@dataclass(frozen=True, kw_only=True)
class Membership:
    group: str
    member: str
    kind: Literal["user", "group"] | None = None
    """Plain files do not say which the member is."""


@dataclass(frozen=True, kw_only=True)
class Directory:
    """Statements as they were read, with every name folded."""

    users: tuple[User, ...] = ()
    links: tuple[tuple[str, str], ...] = ()
    """(id, address) rows that the operator supplied."""
    flags: tuple[tuple[str, Flag], ...] = ()
    groups: tuple[str, ...] = ()
    """The groups whose members are known, be there none."""
    memberships: tuple[Membership, ...] = ()

    def __add__(self, other: "Directory") -> "Directory":
        return Directory(
            users=self.users + other.users,
            links=self.links + other.links,
            flags=self.flags + other.flags,
            groups=self.groups + other.groups,
            memberships=self.memberships + other.memberships,
        )


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A user or group that the directory knows. A user is linked to an address or has a problem."""

    principal: str
    name: str
    address: str | None = None
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class Resolved:
    entries: list[Entry]
    holdings: set[tuple[str, str]]
    """(holder, held): whoever holds the first principal holds the second."""
    flags: set[tuple[str, Flag]]
    warnings: list[str]


def resolve(issuer: str, directory: Directory) -> Resolved:
    """Link ids to people and members to groups. Whatever is ambiguous links to no one."""
    claims = _Claims(directory)
    users = {name: claims.entry(issuer, name) for name in claims.names()}
    holdings = {(access.person(e.address), e.principal) for e in users.values() if e.address}
    groups = set(directory.groups)
    warnings = []
    for row in directory.memberships:
        if row.kind is None and row.member in groups and row.member in users:
            warnings.append(
                f'"{row.member}" in the group "{row.group}" is both a user and a group, so it counts as '
                f"neither. Write user:{row.member} or group:{row.member} in the directory file."
            )
        elif row.kind == "group" or (row.kind is None and row.member in groups):
            holdings.add((access.group(issuer, row.member), access.group(issuer, row.group)))
        elif row.kind == "user" or row.member in users or access.is_address(row.member):
            holdings.add((access.user(issuer, row.member), access.group(issuer, row.group)))
        else:
            # Nobody holds this group, unless the settings say that it holds every employee.
            holdings.add((access.group(issuer, row.member), access.group(issuer, row.group)))
    return Resolved(
        entries=[*users.values(), *(Entry(principal=access.group(issuer, g), name=g) for g in groups)],
        holdings=holdings,
        flags=claims.flags(),
        warnings=sorted(set(warnings)),
    )


class _Claims:
    """Which people claim which id, once their other addresses are followed to the main one."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._links: dict[str, set[str]] = defaultdict(set)
        for name, address in directory.links:
            self._links[name].add(address)
        self._users: dict[str, list[User]] = defaultdict(list)
        for user in directory.users:
            for name in set(user.ids):
                self._users[name].append(user)
        self._people = {address for user in directory.users for address in self._of_user(user)}

    def names(self) -> set[str]:
        return {*self._links, *self._users}

    def entry(self, issuer: str, name: str) -> Entry:
        users = self._users.get(name, [])
        claims = [self._of_user(user) for user in users] or [self._main(self._links[name])]
        people = set().union(*claims)
        if name in self._people:
            people.add(name)
        shown = users[0].ids[0] if users else name
        address = problem = None
        if len(people) > 1:
            problem = f"is claimed by {' and '.join(sorted(people))}, so it links to neither. Keep one claim"
        elif not all(claims):
            problem = f"has no address. Add an id,email row for {shown} to a directory file"
        elif users and not any(user.active for user in users):
            problem = "is deactivated"
        else:
            [address] = people
        return Entry(principal=access.user(issuer, name), name=shown, address=address, problem=problem)

    def flags(self) -> set[tuple[str, Flag]]:
        """Flags follow every claim, disputed or not, since they only take rights away."""
        flags = {(main, flag) for a, flag in self._directory.flags for main in self._main({a}) | {a}}
        active = {a for user in self._directory.users if user.active for a in self._of_user(user)}
        return flags | {(address, "suspended") for address in self._people - active}

    def _of_user(self, user: User) -> set[str]:
        addresses = {address for name in user.ids for address in self._links.get(name, ())}
        return self._main(addresses | {user.address} if user.address else addresses)

    def _main(self, addresses: set[str]) -> set[str]:
        """Where these addresses lead. A loop of aliases leads to all of its addresses."""
        seen, waiting = set(), list(addresses)
        while waiting:
            if (address := waiting.pop()) not in seen:
                seen.add(address)
                waiting += self._links.get(address, ())
        return {a for a in seen if a in self._links.get(a, {a})} or seen
