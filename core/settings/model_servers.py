"""The settings of the servers that embed and rerank on other machines."""

import hashlib
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PrivateAttr

from core.settings.values import Model, Server, Table

ON_SERVER = "server:"
"""The start of the name under which vectors are stored that no local model can make."""


class ModelServer(Table):
    table: ClassVar[str]
    key_variable: ClassVar[str]
    path: ClassVar[str]

    url: Server
    """The API's address, such as `"http://gpu.acme.example:8000/v1"`."""
    model: Model
    """The model's name on that server."""
    timeout: Annotated[float, Field(gt=0, le=120)] = 5
    """Seconds that a question waits for one call, with its retries. Then the server counts as
    [down](model-servers.md#when-a-server-is-down)."""
    batch: Annotated[int, Field(ge=1, le=512)] = 32
    """The most texts in one request."""
    _key: str = PrivateAttr("")

    def model_post_init(self, context: Any) -> None:
        self._key = context["environment"].get(self.key_variable, "").strip()

    @property
    def key(self) -> str:
        return self._key

    @property
    def endpoint(self) -> str:
        """Return the address that requests go to. `url` may name it whole."""
        return self.url.removesuffix(self.path) + self.path


class EmbeddingServer(ModelServer):
    table = "models.embedding_server"
    key_variable = "REFDESK_EMBEDDING_API_KEY"
    path = "/embeddings"

    query_prefix: str = ""
    """What the model wants in front of a question, such as `"query: "`."""
    document_prefix: str = ""
    """What it wants in front of a passage, such as `"passage: "`."""
    dimensions: Annotated[int, Field(ge=1, le=16000)] | None = None
    """Ask for vectors of this length, from a model that can shorten them."""

    def vectors_name(self, local_embedder: str) -> str:
        """Return the name under which this server's vectors are stored. It changes whenever they would."""
        if self.model == local_embedder and not (self.query_prefix or self.document_prefix or self.dimensions):
            return local_embedder
        variant = hashlib.sha256(f"{self.dimensions} {self.document_prefix}".encode()).hexdigest()[:8]
        return f"{ON_SERVER}{self.model}:{variant}"


class RerankServer(ModelServer):
    table = "models.rerank_server"
    key_variable = "REFDESK_RERANK_API_KEY"
    path = "/rerank"

    api: Literal["cohere", "tei"] = "cohere"
    """`"tei"` for Text Embeddings Inference. The others follow Cohere's API."""
