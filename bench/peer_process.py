"""Running Haystack (see `bench.peer`) in a process and an environment of its own."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.environments import python_for
from core.models.embedder import LocalEmbedder
from core.models.threads import model_threads
from core.search.ranking import RERANKED
from ingest.passages.chunk import MAX_WORDS
from refdesk.runtime.installation import Installation

PRECISIONS = ("int8", "float32")


class Peer:
    """A running Haystack. The seconds that it reports are its own, without the way between the processes."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process = process

    def index(self, titles: dict[Path, str]) -> float:
        """Replace its index with one of these files, and return the seconds that took."""
        return self._ask(index={str(file): title for file, title in titles.items()})[1]

    def search(self, text: str) -> tuple[list[dict], float]:
        """Return the ranked passages, each with its file's name, its text and its score, and the seconds."""
        return self._ask(search=text)

    def passages(self) -> int:
        return self._ask(count=True)[0]

    def _ask(self, **request: object) -> Any:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SystemExit("Haystack has failed. Its error is above.")
        return json.loads(reply)


@contextmanager
def running_peer(work: Path, installation: Installation, precision: str) -> Iterator[Peer]:
    """Yield Haystack with the installation's models, and its store in the installation's database."""
    chosen = installation.settings().models
    setup = {
        "url": installation.database_url(),
        "precision": precision,
        "embedder": chosen.embedder,
        "reranker": chosen.reranker,
        "dimensions": LocalEmbedder(chosen).embed_queries([""]).shape[1],
        "words": MAX_WORDS,
        "reranked": RERANKED,
        "threads": model_threads(),
        "exports": str(work / "peer-models"),
    }
    command = [python_for("haystack", work), "-m", "bench.peer"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], **pipes) as process:
        print(json.dumps(setup), file=process.stdin, flush=True)
        peer = Peer(process)
        # Its first reply comes when it has started, which then takes no time from what is measured.
        peer.passages()
        yield peer
