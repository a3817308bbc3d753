"""The settings file. `docs/settings.md` describes each key."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from core.errors import UsageError
from core.settings.api import ApiSettings, OidcSettings
from core.settings.model_servers import EmbeddingServer, RerankServer
from core.settings.sources import SourceSettings
from core.settings.values import (
    Address,
    Channel,
    DirectoryFiles,
    Domain,
    Interval,
    Language,
    Model,
    OneOrMany,
    Phrase,
    Port,
    Readers,
    Server,
    SettingsPath,
    SourceName,
    Space,
    Table,
    Topic,
    resolve_path,
)

MAX_QUESTION = 2000
_MULTILINGUAL = {
    "embedder": "ibm-granite/granite-embedding-107m-multilingual",
    "reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "reader": "",
    "checker": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
}


class Organization(Table):
    domains: Annotated[tuple[Domain, ...], OneOrMany, Field(min_length=1)]
    """Accounts with an address at one of these are employees."""
    admins: Annotated[tuple[Address, ...], OneOrMany] = ()
    """Who may run admin commands in chat. This gives no right to read."""
    employees: Annotated[str, Field(pattern=r"\S")] | None = None
    """A group that employees must also be in: one from `directory`, or `SOURCE:GROUP`."""
    channel_answers: Literal["audience", "org_wide", "private"] = "audience"
    """What is [answered in channels](security.md#who-may-see-an-answer): `"audience"`, `"org_wide"` or `"private"`."""
    directory: DirectoryFiles = ()
    """[Directory files](directory.md) that hold for every source."""


class ModelSettings(Table):
    embedder: Model = "ibm-granite/granite-embedding-small-english-r2"
    """A sentence-transformers model. See [changing it](answers.md#changing-the-embedder)."""
    reranker: Model = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """A cross-encoder."""
    reader: str = "deepset/tinyroberta-squad2"
    """Finds the answer's words in a passage. `""` for none."""
    checker: Model = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    """An entailment model for [written answers](language-model.md#the-check) and
    [verified answers](experts.md#when-an-answer-fits). Loaded only for those."""
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    """From 0 to 1: how confident Refdesk must be to answer. Below it, it is
    [unsure or refuses](answers.md#sure-unsure-or-nothing). Measure it again for other models."""
    calibration: SettingsPath | None = None
    """A file of weights from [`refdesk calibrate`](evaluation.md#calibrating). Without one, the built-in ones apply."""
    int8: bool = True
    """Without a GPU, export each model once to an ONNX file in your cache folder, and run that. All but the checker
    are cut to 8 bits."""
    embedding_server: EmbeddingServer | None = None
    """A table for a [server that embeds](model-servers.md) in place of `embedder`."""
    rerank_server: RerankServer | None = None
    """A table for a [server that reranks](model-servers.md) in place of `reranker`."""

    @property
    def vectors_name(self) -> str:
        """Return the name under which the passages' vectors are stored."""
        return self.embedding_server.vectors_name(self.embedder) if self.embedding_server else self.embedder

    @model_validator(mode="before")
    @classmethod
    def _resolve_folders(cls, table: Any, info: ValidationInfo) -> Any:
        """Resolve each model that starts like a path. It is a folder, not a name on the model hub."""
        if not isinstance(table, dict):
            return table
        return {
            key: str(resolve_path(value, info)) if isinstance(value, str) and value.startswith((".", "~")) else value
            for key, value in table.items()
        }


class SearchSettings(Table):
    language: Language = "en"
    """The documents' [language](answers.md#other-languages), as a two-letter code. After a change, the next sync
    reads every document again."""
    glossary: dict[Phrase, Annotated[tuple[Phrase, ...], OneOrMany]] = {}
    """A table from a term to its [other names](answers.md#glossary-and-abbreviations)."""


class LlmSettings(Table):
    provider: Literal["openai", "azure", "anthropic"]
    """`"openai"` for any compatible server, `"azure"` or `"anthropic"`."""
    url: Server
    """The server's address. Anthropic needs none."""
    model: Model
    """The model's name, or Azure's deployment."""
    api_version: str = "2024-10-21"
    """For Azure, unless `url` ends in `/openai/v1`."""
    effort: Literal["none", "low", "medium", "high"] | None = None
    """How long the model may [reason](model-providers.md#reasoning-effort): `"none"`, `"low"`, `"medium"` or
    `"high"`. Without it, hosted reasoning models get `"low"`."""
    daily_tokens: Annotated[int, Field(ge=1)] | None = None
    """A [cap](model-providers.md#the-daily-cap) on each day's tokens, after which answers are quotations."""
    timeout: Annotated[float, Field(gt=0, le=600)] = 30
    """Seconds for one answer, over all of its calls. Then it is quoted."""
    window: Annotated[int, Field(ge=1024)] = 4096
    """The model's context, in tokens. Passages that do not fit are left out."""
    passages: Annotated[int, Field(ge=1, le=20)] = 16
    """How many of the search's best passages the model is given. The very best come with the text around them."""
    look_ups: Annotated[int, Field(ge=0, le=3)] = 3
    """How many more searches or reads the model may make. It needs a `window` of 12,000 for that."""
    judge: bool = True
    """The model [checks](language-model.md#the-check) the sentences that the local check doubts, in one more call."""
    library_tokens: Annotated[int, Field(ge=0)] = 0
    """If all that an audience may read fits in so many tokens, the model is given [all of
    it](language-model.md#a-small-library) instead of a search's results."""
    rewrite_follow_ups: bool = False
    """The model makes a follow-up stand by itself before the search. This is a second call."""
    context_lines: bool = False
    """At sync time, the model writes a line that says what each passage is about."""
    _key: str = PrivateAttr("")

    @model_validator(mode="before")
    @classmethod
    def _default_url(cls, table: Any) -> Any:
        """Fill in Anthropic's address. For "openai", a default would send documents where nobody chose to."""
        is_anthropic = isinstance(table, dict) and table.get("provider") == "anthropic"
        return {"url": "https://api.anthropic.com"} | table if is_anthropic else table

    def model_post_init(self, context: Any) -> None:
        self._key = context["environment"].get("REFDESK_LLM_API_KEY", "").strip()

    @property
    def key(self) -> str:
        return self._key


class ChatSettings(Table):
    pilot: Readers = ()
    """Addresses, `"group:NAME"` and `"group:SOURCE:NAME"`. If it is set, only these people and the admins get
    answers in chat."""
    contact: Annotated[str, Field(pattern=r"\S", max_length=200)] | None = None
    """Whom the bot tells people to contact, such as `"#it-help"`. Without it, the admins."""
    questions_per_minute: Annotated[int, Field(ge=1)] = 15
    """For each person."""
    question_length: Annotated[int, Field(ge=1, le=MAX_QUESTION)] = 1000
    """In characters, up to 2000."""
    hand_offs_per_day: Annotated[int, Field(ge=1)] = 5
    """How many questions one person may [send to experts](hand-off.md) in 24 hours."""
    remind_after: Annotated[Interval, Field(le=timedelta(days=14))] = timedelta(days=2)
    """When experts are [reminded](hand-off.md#if-nobody-replies) of a question, up to `"14d"`."""


class Area(Table):
    people: Annotated[tuple[Address, ...], OneOrMany, Field(min_length=1)]
    """The experts' addresses. This gives no right to read."""
    channel: Annotated[str, Field(pattern=r"\S", max_length=200)] | None = None
    """The name or id of the channel where they take questions."""
    sources: Annotated[tuple[SourceName, ...], OneOrMany] = ()
    """The sources that the area covers whole."""
    spaces: Annotated[tuple[Space, ...], OneOrMany] = ()
    """Each `SOURCE:NAME`, where the name is a Confluence space's key, a SharePoint site or a folder's path."""
    topics: Annotated[tuple[Topic, ...], OneOrMany] = ()
    """Words or phrases. A question has a topic if it has all of its words, in any form."""

    @model_validator(mode="after")
    def _require_extent(self) -> Self:
        if not (self.sources or self.spaces or self.topics):
            raise ValueError("needs sources, spaces or topics. Those who may verify anything go in organization.admins")
        return self


class SlackSettings(Table):
    host: str = "127.0.0.1"
    """Where the bot listens for [signed HTTP](slack.md#signed-http)."""
    port: Port = 3000
    """Its port."""
    help_channels: Annotated[tuple[Channel, ...], OneOrMany] = ()
    """Channels that are [answered without a mention](slack.md#answering-without-a-mention)."""
    single_sign_on: bool = False
    """Everyone signs in through your identity provider, so a full member's address at `organization.domains`
    [counts even if Slack has not confirmed it](slack.md#single-sign-on)."""


class TeamsSettings(Table):
    host: str = "127.0.0.1"
    """Where the bot listens for Teams."""
    port: Port = 3978
    """Its port."""
    trial: bool = False
    """A [local trial](teams.md#a-local-trial), without credentials."""


class AuditSettings(Table):
    retention: Interval = timedelta(days=365)
    """How long questions, votes and admin actions are kept."""


class MonitoringSettings(Table):
    host: str = "127.0.0.1"
    """Where `/healthz`, `/readyz` and `/metrics` are served. They ask for no password."""
    port: Port | None = None
    """Their port. Without one they are not served."""
    log_format: Literal["text", "json"] = "text"
    """With "json", the bot, the workers and the scheduler log one JSON object a line."""


class Settings(Table):
    organization: Organization
    sources: dict[SourceName, SourceSettings] = {}
    models: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()
    llm: LlmSettings | None = None
    chat: ChatSettings = ChatSettings()
    experts: dict[str, Area] = {}
    slack: SlackSettings = SlackSettings()
    teams: TeamsSettings = TeamsSettings()
    api: ApiSettings = ApiSettings()
    oidc: OidcSettings | None = None
    audit: AuditSettings = AuditSettings()
    monitoring: MonitoringSettings = MonitoringSettings()

    @model_validator(mode="after")
    def _give_live_sources_their_secrets(self, info: ValidationInfo) -> Self:
        assert info.context is not None
        named: dict[str, str] = {}
        for name, source in self.sources.items():
            if source.live:
                prefix = f"REFDESK_SOURCE_{name.upper().replace('-', '_')}_"
                if named.setdefault(prefix, name) != name:
                    raise ValueError(f'"{named[prefix]}" and "{name}" would share the secrets {prefix}*. Rename one')
                source.take_secrets(prefix, info.context["environment"])
        return self

    @model_validator(mode="after")
    def _require_experts_sources(self) -> Self:
        for name, area in self.experts.items():
            for source in (*area.sources, *(space.partition(":")[0] for space in area.spaces)):
                if source not in self.sources:
                    known = ", ".join(self.sources) or "none"
                    raise ValueError(f'experts.{name}: there is no source called "{source}". The sources are: {known}')
        return self

    @model_validator(mode="after")
    def _require_url_for_oidc(self) -> Self:
        if self.oidc and not self.api.url:
            raise ValueError("[oidc] needs api.url, the address at which clients reach Refdesk")
        return self

    @model_validator(mode="before")
    @classmethod
    def _choose_models_by_language(cls, table: Any) -> Any:
        """Default to the multilingual models for any language but English."""
        match table:
            case {"search": {"language": str(language)}} if not language.strip().lower().startswith("en"):
                if isinstance(chosen := table.get("models", {}), dict):
                    return table | {"models": _MULTILINGUAL | chosen}
        return table

    def select(self, names: list[str]) -> list[str]:
        """Return these names of sources, or all of them when none is given. An unknown name is an error."""
        for name in names:
            if name not in self.sources:
                known = ", ".join(self.sources) or "none"
                raise UsageError(f'There is no source called "{name}". The sources are: {known}.')
        return list(dict.fromkeys(names or self.sources))
