"""The kinds of value that settings take, and what is said when one is wrong."""

import difflib
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from core.access.rules import EVERYONE, fold, is_address
from core.language.text import one_line

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def resolve_path(value: Any, info: ValidationInfo) -> Path:
    """Return a path from the settings, taken as relative to the settings file."""
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ValueError("must be a path in quotes, with / between folders")
    assert info.context is not None
    return Path(info.context["folder"], Path(value).expanduser())


def _address(value: str) -> str:
    if not is_address(address := fold(value)):
        raise ValueError(f'"{value}" is not an email address')
    return address


def _domain(value: str) -> str:
    domain = fold(value).removeprefix("@")
    if not is_address(f"someone@{domain}") or re.search(r"[/*]", domain):
        raise ValueError(f'"{value}" is not a domain such as "acme.example"')
    return domain


def _reader(value: str) -> str:
    """Validate one entry of a list of readers: "everyone", an address or a group."""
    reader = fold(value)
    if reader != EVERYONE and not is_address(reader) and not re.match(r"group:.*\S", reader):
        raise ValueError(f'"{value}" is not "everyone", an email address or "group:NAME"')
    return reader


def _url(value: str) -> str:
    """Validate a source's address, and return it without a final slash."""
    if not re.fullmatch(r"https?://[^\s<>|@?#/]+(/[^<>|?#]*)?", value.strip(), re.IGNORECASE):
        raise ValueError('must be an address such as "https://acme.atlassian.net/wiki"')
    if re.search(r"/:[a-z]:/", value):
        raise ValueError("is a sharing link, which would hand out access. Use the library's own address")
    return value.strip().rstrip("/").replace(" ", "%20")


def _interval(value: Any) -> timedelta:
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,5})\s*([smhd])\s*", str(value).lower())):
        raise ValueError(f'"{value}" is not an interval such as "30m", "1h" or "1d"')
    return timedelta(seconds=int(match[1]) * _SECONDS[match[2]])


def _source_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}", value):
        raise ValueError("a source's name may hold only letters, digits, - and _")
    return value


def _language(value: str) -> str:
    if not (match := re.fullmatch(r"([a-z]{2})([-_]\w+)?", value.strip().lower())):
        raise ValueError(f'"{value}" is not a two-letter language code such as "en" or "de"')
    return match[1]


def _server(value: str) -> str:
    """Validate a model server's address, and return its base."""
    if not re.fullmatch(r"https?://[^\s<>|@?#/]+(/[^\s<>|?#]*)?", value.strip(), re.IGNORECASE):
        raise ValueError('must be an address such as "http://localhost:11434/v1", with no password or query')
    return value.strip().rstrip("/").removesuffix("/chat/completions")


def _channel(value: str) -> str:
    if not re.fullmatch(r"[^\s#]+", channel := fold(value).removeprefix("#")):
        raise ValueError(f'"{value}" is not a channel\'s name or id')
    return channel


def _space(value: str) -> str:
    if not re.fullmatch(r"[^:]+:.*[^\s/].*", value):
        raise ValueError(f'"{value}" is not a source and a space, such as "wiki:HR"')
    return value.strip()


def _topic(value: str) -> str:
    if re.search(r"[,;]", value):
        raise ValueError(f'"{value}" looks like several topics. Write each by itself, as in ["leave", "dental"]')
    return value


Domain = Annotated[str, AfterValidator(_domain)]
Url = Annotated[str, AfterValidator(_url)]
Server = Annotated[str, AfterValidator(_server)]
Interval = Annotated[timedelta, BeforeValidator(_interval)]
SourceName = Annotated[str, AfterValidator(_source_name)]
Language = Annotated[str, AfterValidator(_language)]
Channel = Annotated[str, AfterValidator(_channel)]
Space = Annotated[str, AfterValidator(_space)]
Port = Annotated[int, Field(ge=1, le=65535)]
Model = Annotated[str, Field(pattern=r"\S")]
Phrase = Annotated[str, Field(pattern=r"\w", max_length=200), AfterValidator(one_line)]
Topic = Annotated[Phrase, AfterValidator(_topic)]
Address = Annotated[str, AfterValidator(_address)]
SettingsPath = Annotated[Path, BeforeValidator(resolve_path)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)
Names = Annotated[tuple[Annotated[str, AfterValidator(fold)], ...], OneOrMany]
Readers = Annotated[tuple[Annotated[str, AfterValidator(_reader)], ...], OneOrMany]
Name = Annotated[str, Field(pattern=r"\S", coerce_numbers_to_str=True), AfterValidator(fold)]


class Table(BaseModel):
    """A table of the settings file. It is immutable, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise ValueError("must be a table")
        for key in sorted(table.keys() - cls.model_fields.keys()):
            known = sorted(cls.model_fields)
            if nearest := difflib.get_close_matches(key.lower(), known, n=1):
                raise ValueError(f'unknown key "{key}". Did you mean "{nearest[0]}"?')
            raise ValueError(f'unknown key "{key}". The keys here are {", ".join(known)}')
        return table


class DirectoryFile(Table):
    path: SettingsPath
    group: Name | None = None
    """For a list of members that does not say whose they are."""
    site: Name | None = None


_PathOrTable = BeforeValidator(lambda value: {"path": value} if isinstance(value, str) else value)
DirectoryFiles = Annotated[tuple[Annotated[DirectoryFile, _PathOrTable], ...], OneOrMany]
