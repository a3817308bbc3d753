"""The settings file. `docs/settings.md` describes each key."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from core import access
from core.errors import UsageError
from core.text import decode, one_line

READERS_MISPLACED = '"readers" is only for folders and Confluence HTML. This export carries its own permissions'
MAX_QUESTION = 2000
_MULTILINGUAL = {
    "embedder": "ibm-granite/granite-embedding-107m-multilingual",
    "reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "reader": "",
    "checker": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "threshold": 0.6,
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise ValueError("must be a path in quotes, with / between folders")
    assert info.context is not None
    return Path(info.context["folder"], Path(value).expanduser())


def _address(value: str) -> str:
    if not access.is_address(address := access.fold(value)):
        raise ValueError(f'"{value}" is not an email address')
    return address


def _domain(value: str) -> str:
    domain = access.fold(value).removeprefix("@")
    if not access.is_address(f"someone@{domain}") or re.search(r"[/*]", domain):
        raise ValueError(f'"{value}" is not a domain such as "acme.example"')
    return domain


def _reader(value: str) -> str:
    reader = access.fold(value)
    if reader != access.EVERYONE and not access.is_address(reader) and not re.match(r"group:.*\S", reader):
        raise ValueError(f'"{value}" is not "everyone", an email address or "group:NAME"')
    return reader


def _url(value: str) -> str:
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
    if not re.fullmatch(r"https?://[^\s<>|@?#/]+(/[^\s<>|?#]*)?", value.strip(), re.IGNORECASE):
        raise ValueError('must be an address such as "http://localhost:11434/v1", with no password or query')
    return value.strip().rstrip("/").removesuffix("/chat/completions")


def _channel(value: str) -> str:
    if not re.fullmatch(r"[^\s#]+", channel := access.fold(value).removeprefix("#")):
        raise ValueError(f'"{value}" is not a channel\'s name or id')
    return channel


Port = Annotated[int, Field(ge=1, le=65535)]
Model = Annotated[str, Field(pattern=r"\S")]
Phrase = Annotated[str, Field(pattern=r"\w", max_length=200), AfterValidator(one_line)]
Address = Annotated[str, AfterValidator(_address)]
SettingsPath = Annotated[Path, BeforeValidator(_path)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | dict) else value)
Names = Annotated[tuple[Annotated[str, AfterValidator(access.fold)], ...], OneOrMany]
Readers = Annotated[tuple[Annotated[str, AfterValidator(_reader)], ...], OneOrMany]
Name = Annotated[str, Field(pattern=r"\S", coerce_numbers_to_str=True), AfterValidator(access.fold)]


class _Table(BaseModel):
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


class DirectoryFile(_Table):
    path: SettingsPath
    group: Name | None = None
    """For a list of members that does not say whose they are."""
    site: Name | None = None


_PathOrTable = BeforeValidator(lambda value: {"path": value} if isinstance(value, str) else value)
DirectoryFiles = Annotated[tuple[Annotated[DirectoryFile, _PathOrTable], ...], OneOrMany]


class Organization(_Table):
    domains: Annotated[tuple[Annotated[str, AfterValidator(_domain)], ...], OneOrMany, Field(min_length=1)]
    admins: Annotated[tuple[Address, ...], OneOrMany] = ()
    employees: Annotated[str, Field(pattern=r"\S")] | None = None
    channel_answers: Literal["audience", "org_wide", "private"] = "audience"
    directory: DirectoryFiles = ()


class SourceSettings(_Table):
    kind: Literal["confluence", "sharepoint", "drive", "folder"]
    path: SettingsPath
    url: Annotated[str, AfterValidator(_url)] | None = None
    everyone: Names = ()
    directory: DirectoryFiles = ()
    include: Names = ()
    exclude: Names = ()
    every: Annotated[timedelta, BeforeValidator(_interval)] | None = None
    readers: Readers = ()
    space_readers: dict[Name, Readers] = {}
    link_shares: bool = False

    @model_validator(mode="after")
    def _refuse_keys_of_other_kinds(self) -> Self:
        given = self.model_fields_set
        if "readers" in given and self.kind not in ("folder", "confluence"):
            raise ValueError(READERS_MISPLACED)
        if "space_readers" in given and self.kind != "confluence":
            raise ValueError('"space_readers" is only for Confluence')
        if "link_shares" in given and self.kind not in ("sharepoint", "drive"):
            raise ValueError('"link_shares" is only for SharePoint and Drive')
        return self


class ModelSettings(_Table):
    embedder: Model = "ibm-granite/granite-embedding-small-english-r2"
    reranker: Model = "cross-encoder/ms-marco-MiniLM-L6-v2"
    reader: str = "deepset/tinyroberta-squad2"
    """Empty for none."""
    checker: Model = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.4
    int8: bool = True

    @model_validator(mode="before")
    @classmethod
    def _resolve_folders(cls, table: Any, info: ValidationInfo) -> Any:
        """A model that starts like a path is a folder, not a name on the model hub."""
        if not isinstance(table, dict):
            return table
        return {
            key: str(_path(value, info)) if isinstance(value, str) and value[:1] in (".", "~") else value
            for key, value in table.items()
        }


class SearchSettings(_Table):
    language: Annotated[str, AfterValidator(_language)] = "en"
    glossary: dict[Phrase, Annotated[tuple[Phrase, ...], OneOrMany]] = {}


class LlmSettings(_Table):
    provider: Literal["openai", "azure", "anthropic"]
    url: Annotated[str, AfterValidator(_server)]
    model: Model
    api_version: str = "2024-10-21"
    timeout: Annotated[float, Field(gt=0, le=600)] = 20
    window: Annotated[int, Field(ge=1024)] = 4096
    passages: Annotated[int, Field(ge=1, le=10)] = 4
    rewrite_follow_ups: bool = False
    context_lines: bool = False
    _key: str = PrivateAttr("")

    @model_validator(mode="before")
    @classmethod
    def _default_url(cls, table: Any) -> Any:
        """Only Anthropic has one address. For "openai", a default would send documents where nobody chose to."""
        is_anthropic = isinstance(table, dict) and table.get("provider") == "anthropic"
        return {"url": "https://api.anthropic.com"} | table if is_anthropic else table

    def model_post_init(self, context: Any) -> None:
        self._key = context["environment"].get("REFDESK_LLM_API_KEY", "").strip()

    @property
    def key(self) -> str:
        return self._key


class ChatSettings(_Table):
    pilot: Readers = ()
    contact: Annotated[str, Field(pattern=r"\S", max_length=200)] | None = None
    questions_per_minute: Annotated[int, Field(ge=1)] = 15
    question_length: Annotated[int, Field(ge=1, le=MAX_QUESTION)] = 1000


class SlackSettings(_Table):
    host: str = "127.0.0.1"
    port: Port = 3000
    help_channels: Annotated[tuple[Annotated[str, AfterValidator(_channel)], ...], OneOrMany] = ()


class TeamsSettings(_Table):
    host: str = "127.0.0.1"
    port: Port = 3978
    trial: bool = False


class Settings(_Table):
    organization: Organization
    sources: dict[Annotated[str, AfterValidator(_source_name)], SourceSettings] = {}
    models: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()
    llm: LlmSettings | None = None
    chat: ChatSettings = ChatSettings()
    slack: SlackSettings = SlackSettings()
    teams: TeamsSettings = TeamsSettings()

    @model_validator(mode="before")
    @classmethod
    def _choose_models_by_language(cls, table: Any) -> Any:
        match table:
            case {"search": {"language": str(language)}} if not language.strip().lower().startswith("en"):
                if isinstance(chosen := table.get("models", {}), dict):
                    return table | {"models": _MULTILINGUAL | chosen}
        return table

    def select(self, names: list[str]) -> list[str]:
        """The sources with these names, or all of them when no name is given."""
        for name in names:
            if name not in self.sources:
                known = ", ".join(self.sources) or "none"
                raise UsageError(f'There is no source called "{name}". The sources are: {known}.')
        return list(dict.fromkeys(names or self.sources))


def load_settings(file: Path, environment: Mapping[str, str] | None = None) -> Settings:
    try:
        return parse_settings(decode(file.read_bytes()), file, environment)
    except FileNotFoundError:
        raise UsageError(
            f"There is no settings file at {file}. Write one with `refdesk init`, name another with "
            "--config, or try `refdesk demo`."
        ) from None
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}.") from None


def parse_settings(text: str, file: Path, environment: Mapping[str, str] | None = None) -> Settings:
    context = {"folder": file.absolute().parent, "environment": environment or {}}
    try:
        return Settings.model_validate(tomllib.loads(text), context=context)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{file} is not valid TOML: {error}. Text needs straight quotes, and paths need / not \\."
        ) from None
    except ValidationError as error:
        raise UsageError(f"{file}: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    """The first thing that is wrong, with the key where it is."""
    problem = error.errors()[0]
    key = ".".join(part for part in problem["loc"] if isinstance(part, str) and part != "[key]")
    message = "is missing" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("string_pattern_mismatch", "string_too_short", "too_short"):
        message = "is empty"
    message = re.sub(r"^(Input|Tuple|String) ", "", message).replace("tuple", "list")
    return f"{key}{': ' if key else ''}{message}{'' if message.endswith('?') else '.'}"
