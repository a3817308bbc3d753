"""The two plain directory files: `id,email` and `group,member`."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from core.access import fold, is_address
from core.directory import Directory, Flag, Membership
from core.errors import RefdeskError
from core.text import decode, one_line

_FORMS = (("group", "member"), ("id", "email"))
_STATUSES: dict[str, Flag | None] = {"": None, "active": None, "guest": "guest", "suspended": "suspended"}
_PREFIXES: dict[str, Literal["user", "group"]] = {"user": "user", "group": "group"}
_Row = tuple[str, dict[str, str]]


def read_directory_files(paths: Iterable[Path]) -> Directory:
    return sum(map(_read, paths), Directory())


def _read(path: Path) -> Directory:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise RefdeskError(f"The directory file {path} cannot be read: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RefdeskError(f"The directory file {path} is a workbook. Save it as CSV.")
    lines = io.StringIO(decode(data)).readlines()
    for start, line in enumerate(lines[:20]):
        for separator in ",;\t|":
            header = [re.sub(r"[^a-z]", "", fold(cell)) for cell in line.split(separator)]
            for form in _FORMS:
                if set(form) <= set(header):
                    if repeated := [name for name in (*form, "status") if header.count(name) > 1]:
                        raise RefdeskError(f'{path} has two columns called "{repeated[0]}". Keep one.')
                    rows = _rows(path, lines, start, separator, header)
                    return _memberships(rows) if form == _FORMS[0] else _links(rows)
    raise RefdeskError(f'The directory file {path} needs the header "id,email" or "group,member".')


def _rows(path: Path, lines: list[str], start: int, separator: str, header: list[str]) -> Iterator[_Row]:
    """Each row that says something, with its place for error messages."""
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=separator != "\t")
    try:
        for cells in reader:
            place = f"{path}, line {start + 1 + reader.line_num}"
            row = {name: fold(one_line(cell)) for name, cell in zip(header, cells, strict=False)}
            if any(cell.strip() for cell in cells[len(header) :]):
                raise RefdeskError(
                    f"{place} has more cells than the header. Put quotes around a name with a {separator!r}."
                )
            if any("\n" in cell.strip() for name, cell in zip(header, cells, strict=False) if name in sum(_FORMS, ())):
                raise RefdeskError(f"{place}: a name runs over several lines. Look for a quote that is not closed.")
            if any(row.values()) and not all(re.sub(r"[^a-z]", "", row.get(name, "")) == name for name in header):
                yield place, row
    except csv.Error as error:
        raise RefdeskError(f"{path}, line {start + 1 + reader.line_num} is not valid CSV: {error}.") from None


def _links(rows: Iterable[_Row]) -> Directory:
    links, flags = [], []
    for place, row in rows:
        name, address, status = row.get("id", ""), row.get("email", ""), row.get("status", "")
        if status not in _STATUSES:
            raise RefdeskError(f'{place}: the status "{status}" is not active, guest or suspended.')
        if (address or _STATUSES[status]) and not is_address(address):
            raise RefdeskError(f'{place}: "{address}" is not an email address.')
        if name and address:
            links.append((name, address))
        if flag := _STATUSES[status]:
            flags.append((address, flag))
    return Directory(links=tuple(links), flags=tuple(flags))


def _memberships(rows: Iterable[_Row]) -> Directory:
    groups, memberships = [], []
    for place, row in rows:
        group, member = row.get("group", ""), row.get("member", "")
        if not group:
            raise RefdeskError(f'{place} names no group for the member "{member}". Repeat the group on every row.')
        groups.append(group)
        prefix, _, rest = member.partition(":")
        if prefix in _PREFIXES and rest:
            memberships.append(Membership(group=group, member=rest.strip(), kind=_PREFIXES[prefix]))
        elif member:
            memberships.append(Membership(group=group, member=member))
    return Directory(groups=tuple(dict.fromkeys(groups)), memberships=tuple(memberships))
