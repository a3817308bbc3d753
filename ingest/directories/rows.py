"""The rows of a directory file, as CSV or JSON, with names and values in one spelling."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from core.access import fold, is_address
from core.errors import RefdeskError
from core.text import decode, one_line
from ingest.export import File
from ingest.records import read_records

Form = TypeVar("Form")
_MAX_BYTES = 500_000_000
_TITLE_LINES = 20
# In a file that is typed by hand, the last row may well lack its optional cells.
_TYPED_COLUMNS = 3
_TRUE, _FALSE = ("true", "1", "yes", "y"), ("false", "0", "no", "n")


@dataclass(frozen=True)
class Subject:
    """What the settings say that a file is about."""

    group: str | None
    site: str | None


@dataclass(frozen=True, slots=True)
class Row:
    file: File
    place: str
    cells: dict[str, str]
    """By column name in lower case, with letters and digits only."""
    nested: dict[str, list["Row"]] | None = None

    def get(self, *columns: str) -> str:
        """The first of these cells that is not empty."""
        for column in columns:
            if value := self.cells.get(column):
                if "\n" in value.strip():
                    raise self.error("a name runs over several lines. Look for a quote that is not closed")
                return fold(one_line(value))
        return ""

    def address(self, *columns: str) -> str:
        address = self.get(*columns).removeprefix("mailto:")
        if address and not is_address(address):
            raise self.error(f'"{address}" is not an email address')
        return address

    def flag(self, column: str) -> bool | None:
        if (value := self.get(column)) and value not in (*_TRUE, *_FALSE):
            raise self.error(f'"{value}" in the column {column} is neither true nor false')
        return value in _TRUE if value else None

    def is_closed(self) -> bool:
        """Whether a column that some lists add says that the account cannot be used."""
        blocked = any(self.flag(column) for column in ("suspended", "disabled", "blockcredential", "archived"))
        return blocked or any(self.flag(column) is False for column in ("active", "enabled", "accountenabled"))

    def choice(self, choices: Mapping[str, Form], *columns: str) -> Form:
        if (value := self.get(*columns)) not in choices:
            *first, last = filter(None, choices)
            raise self.error(f'the {columns[0]} "{value}" is not {", ".join(first)} or {last}')
        return choices[value]

    def error(self, problem: str) -> RefdeskError:
        return RefdeskError(f"{self.file}, {self.place}: {problem}.")


def read_rows(file: File, forms: Mapping[tuple[str, ...], Form]) -> tuple[Form | None, list[Row]]:
    """The first form whose columns the file has, and its rows. An empty file has no form."""
    head = file.head()
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RefdeskError(f"The directory file {file} is a workbook. Save it as CSV.")
    if file.size > _MAX_BYTES:
        raise RefdeskError(f"The directory file {file} is larger than the limit of {_MAX_BYTES // 10**6} MB.")
    if re.match(r'\s*(\{|\[\s*[{\]"])', decode(head)):
        rows = [_from_record(file, f"entry {n}", record) for n, record in enumerate(read_records(file), start=1)]
        present = {column for row in rows for column in row.cells}
        found = next((form for columns, form in forms.items() if set(columns) <= present), None)
        if found or not rows:
            return found, rows
    elif not decode(head).strip():
        return None, []
    elif table := read_table(file, forms):
        return table[0], list(table[1])
    raise RefdeskError(
        f'The directory file {file} needs the header "id,email" or "group,member", '
        "or that of a user or member list from Atlassian, Microsoft or Google."
    )


def read_table(file: File, forms: Mapping[tuple[str, ...], Form]) -> tuple[Form, Iterator[Row]] | None:
    """A CSV file with any separator, whose header may stand under a title."""
    lines = io.StringIO(decode(file.head(_MAX_BYTES))).readlines()
    for start, line in enumerate(lines[:_TITLE_LINES]):
        for separator in ",;\t|":
            try:
                header = [_column(cell) for cell in next(_reader([line], separator))]
            except csv.Error:
                continue
            for columns, form in forms.items():
                if set(columns) <= set(header):
                    if repeated := [name for name in header if name and header.count(name) > 1]:
                        raise RefdeskError(f'{file} has two columns called "{repeated[0]}". Keep one.')
                    return form, _rows(file, lines, start, separator, header)
    return None


def _rows(file: File, lines: list[str], start: int, separator: str, header: list[str]) -> Iterator[Row]:
    reader = _reader(lines[start + 1 :], separator)
    try:
        for cells in reader:
            row = Row(file, f"line {start + 1 + reader.line_num}", dict(zip(header, cells, strict=False)))
            if any(cell.strip() for cell in cells[len(header) :]):
                raise row.error(f"it has more cells than the header. Put quotes around a name with a {separator!r}")
            if (
                len(cells) < len(header) > _TYPED_COLUMNS
                and start + 1 + reader.line_num == len(lines)
                and lines[-1][-1] != "\n"
            ):
                raise row.error("the file is cut short. Export it again")
            # Files that were joined end to end repeat their header.
            if any(map(str.strip, cells)) and not all(_column(a) == b for a, b in zip(cells, header, strict=False)):
                yield row
    except csv.Error as error:
        raise RefdeskError(f"{file}, line {start + 1 + reader.line_num} is not valid CSV: {error}.") from None


def _reader(lines: list[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")


def _from_record(file: File, place: str, record: dict[str, Any], depth: int = 0) -> Row:
    cells, nested = {}, {}
    for key, value in record.items():
        values = value.get("results") if isinstance(value, dict) else value
        if isinstance(values, list):
            cells[_column(key)] = ";".join(element for element in values if isinstance(element, str))
            records = [element for element in values if isinstance(element, dict) and not depth]
            nested[_column(key)] = [_from_record(file, place, element, depth + 1) for element in records]
        else:
            cells[_column(key)] = "" if values is None else str(values)
    return Row(file, place, cells, nested)


def _column(name: str) -> str:
    """Google's headers end in a remark such as [Required]."""
    return re.sub(r"\[(required|read only|upload only)\]|[^a-z0-9]", "", fold(name))
