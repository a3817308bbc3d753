"""Try Refdesk against real servers that embed and rerank, on loopback: llama.cpp and Infinity.

It installs each server, has it serve two small models, and then runs `doctor`, a sync and questions, also while the
server is stopped. Any step that goes wrong ends the run.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy
import requests
import tomlkit

from bench import handbook, texts
from bench.clock import table
from bench.environments import python_for
from bench.work import add_common_flags, installation_in, work_folder
from core.models.embedder import LocalEmbedder
from core.models.remote.embedder import TEST_SENTENCE, remote_embedder
from core.models.remote.reranker import RemoteReranker
from core.models.reranker import LocalReranker
from refdesk.runtime.installation import Installation
from refdesk.runtime.workers import REFDESK
from refdesk.services.programs import from_conda_forge
from tests.support.company import free_port

EMBEDDER, RERANKER = "sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"
# llama.cpp gives all tokens one type, so it needs a reranker that tells a question from a text without types.
UNTYPED_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
KEY = "a-key-for-loopback"
PAGES = [
    {"_id": "Canteen.md", "text": "# Canteen\n\nLunch is served at noon. Guests pay at the till."},
    {"_id": "Parking.md", "text": "# Parking\n\nVisitors park on level two."},
    # Few words, but far more tokens than the models take.
    {"_id": "Keys.md", "text": "# Keys\n\n" + " ".join(f"k{number}-x9/q7_{number}z" for number in range(140))},
]
LATE_PAGE = {"_id": "Gym.md", "text": "# Gym\n\nThe gym opens at six."}
LUNCH, UNKNOWN = "When is lunch served?", "How much does lunch cost on Mars?"


@dataclass(frozen=True, kw_only=True)
class Server:
    """An installed server."""

    embedding_url: str
    rerank_url: str
    reranker: str
    commands: dict[int, list]
    """The command that listens on each port."""


def llama_cpp(work: Path) -> Server:
    """Install llama.cpp and convert the models for it. It serves one model in each process."""
    program = from_conda_forge("llama-cpp", ["llama.cpp ==9222 cpu*"], title="llama.cpp") / "llama-server"
    commands = {}
    for name, flags in ((EMBEDDER, ["--embeddings", "--pooling", "mean"]), (UNTYPED_RERANKER, ["--reranking"])):
        if not (file := work / f"{Path(name).name}.gguf").exists():
            convert = [python_for("gguf", work), Path(__file__).with_name("to_gguf.py"), name, file]
            subprocess.run(convert, check=True)
        port = free_port()
        commands[port] = [program, "--model", file, "--host", "127.0.0.1", "--port", port, "--api-key", KEY, *flags]
        commands[port] += ["--threads", 1]
    embedding, rerank = (f"http://127.0.0.1:{port}/v1" for port in commands)
    return Server(embedding_url=embedding, rerank_url=rerank, reranker=UNTYPED_RERANKER, commands=commands)


def infinity(work: Path) -> Server:
    """Install Infinity, which serves both models in one process."""
    port = free_port()
    command = [python_for("infinity", work).with_name("infinity_emb"), "v2", "--host", "127.0.0.1", "--port", port]
    command += ["--model-id", EMBEDDER, "--model-id", RERANKER, "--api-key", KEY]
    command += ["--device", "cpu", "--dtype", "float32", "--no-bettertransformer", "--no-model-warmup"]
    url = f"http://127.0.0.1:{port}"
    return Server(embedding_url=url, rerank_url=url, reranker=RERANKER, commands={port: command})


SERVERS = {"llama.cpp": llama_cpp, "infinity": infinity}


@contextmanager
def serving(commands: dict[int, list], log: Path) -> Iterator[None]:
    """Run the command for each port for the length of the block, which begins once all of them answer."""
    with ExitStack() as stack:
        output = stack.enter_context(log.open("a"))
        options = {"stdout": output, "stderr": output, "cwd": log.parent, "env": os.environ | {"DO_NOT_TRACK": "1"}}
        for port, command in commands.items():
            process = stack.enter_context(subprocess.Popen([*map(str, command)], **options))
            stack.callback(process.terminate)
            while not is_up(port):
                require(process.poll() is None, f"the server runs (see {log})")
                time.sleep(0.2)
        yield


def is_up(port: int) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=30).ok
    return False


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"It is not so that {what}.")


def refdesk(installation: Installation, *arguments: str, lines: str = "") -> subprocess.CompletedProcess:
    command = [*REFDESK, *arguments, "--config", str(installation.config)]
    return subprocess.run(command, env=installation.environment, input=lines, capture_output=True, text=True)


def check_answers(installation: Installation, expected: dict[str, str | None], *, is_down: bool) -> None:
    """Check that each question gets an answer with its words, or with None a refusal, and whether a server failed."""
    lines = "".join(json.dumps({"as": handbook.ASKER, "text": question}) + "\n" for question in expected)
    done = refdesk(installation, "ask", "--batch", "-", lines=lines)
    print(done.stderr, end="")
    for (question, words), line in zip(expected.items(), done.stdout.splitlines(), strict=True):
        reply = json.loads(line)
        require(words in reply["answer"] if words else not reply["answered"], f'"{question}" gets {words or "nothing"}')
    require(("Until it works again" in done.stderr) == is_down, f"the servers count as {'down' if is_down else 'up'}")


def agreement(installation: Installation, sets: Path) -> tuple[str, ...]:
    """Return how close the server's vectors and converted scores are to the local models', on a handbook's text."""
    chosen = installation.settings().models
    pages = texts.sample(texts.documents(sets, texts.HANDBOOK), 20)
    passages = [" ".join(page["text"].split()[:60]) for page in pages]
    embedder, local = remote_embedder(None, chosen, chosen.embedding_server), LocalReranker(chosen)
    cosines = (
        embedder.embed_passages([TEST_SENTENCE, *passages])
        * LocalEmbedder(chosen).embed_passages([TEST_SENTENCE, *passages])
    ).sum(1)
    ours, theirs = [], []
    for at, page in enumerate(pages):
        question, some = f"What should I know about {page['title']}?", [passages[at], passages[at - 1]]
        ours += local.score(question, some)
        theirs += RemoteReranker(chosen.rerank_server, local).score(question, some)
    error = numpy.abs(numpy.subtract(ours, theirs)).mean()
    return f"{cosines[0]:.3f}", f"{cosines[1:].min():.3f}", f"{numpy.corrcoef(ours, theirs)[0, 1]:.3f}", f"{error:.2f}"


def try_server(name: str, work: Path, sets: Path) -> tuple[str, ...]:
    """Take one server through all steps, and return its row of the table."""
    server, log = SERVERS[name](work), work / f"{name}.log"
    # The prefix makes the vectors the server's own, so that it embeds the questions too.
    models = {
        "embedder": EMBEDDER,
        "embedding_server": {"url": server.embedding_url, "model": EMBEDDER, "query_prefix": " ", "timeout": 120},
        "rerank_server": {"url": server.rerank_url, "model": server.reranker, "timeout": 120},
    }
    folder = work / f"with-{name}"
    handbook.write_pages(folder, PAGES)
    (folder / "files" / LATE_PAGE["_id"]).unlink(missing_ok=True)
    with installation_in(folder, handbook.settings_with(tomlkit.dumps({"models": models}))) as installation:
        installation.environment |= {"REFDESK_EMBEDDING_API_KEY": KEY, "REFDESK_RERANK_API_KEY": KEY}
        with installation.database() as database:
            database.run("DELETE FROM source")
        with serving(server.commands, log):
            require(refdesk(installation, "sync").returncode == 0, "a sync works")
            for check in json.loads(refdesk(installation, "doctor", "--json").stdout)["checks"]:
                if check["name"].startswith("models."):
                    print(check["message"])
                    require(check["status"] != "failed", f"doctor passes {check['name']}")
            check_answers(installation, {LUNCH: "noon", UNKNOWN: None}, is_down=False)
            found = refdesk(installation, "search", "--as", handbook.ASKER, "automobile").stdout
            require("level two" in found, "a page is found by meaning alone")
            row = agreement(installation, sets)
        handbook.write_pages(folder, [LATE_PAGE])
        failed = refdesk(installation, "sync")
        print(failed.stdout + failed.stderr, end="")
        require(failed.returncode == 1, "a sync fails while the server is stopped")
        check_answers(installation, {LUNCH: "noon", "When does the gym open?": "six", UNKNOWN: None}, is_down=True)
        with serving(server.commands, log):
            require(refdesk(installation, "sync").returncode == 0, "the next sync embeds the rest")
    return name, *row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    add_common_flags(parser)
    flags = parser.parse_args()
    with work_folder(flags.work) as work:
        work.mkdir(parents=True, exist_ok=True)
        rows = [try_server(name, work, flags.sets) for name in flags.servers]
    header = ("", "Cosine of the fingerprint", "Lowest cosine", "Correlation of scores", "Their mean difference")
    table("Every step passed. Beside the local embedder and reranker:", [header, *rows])


if __name__ == "__main__":
    main()
