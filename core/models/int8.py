"""Models as int8 ONNX files, which are exported once and kept in the user's cache. They need no PyTorch to run."""

import hashlib
import json
import logging
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import onnxruntime
import platformdirs
from filelock import FileLock
from tokenizers import Encoding, Tokenizer

from core.errors import RefdeskError
from core.models.network import Network, Output, Role
from core.models.threads import model_threads

MODEL, TOKENIZER, FACTS = "model.onnx", "tokenizer.json", "facts.json"
REFUSAL, FAILURE = "refusal.txt", "failure.txt"
_EXPORT_VERSIONS = {"embedder": 5, "reranker": 5, "reader": 4, "checker": 3}
log = logging.getLogger(__name__)


def load(role: Role, name: str) -> Network | None:
    """Return the model as an ONNX network, exporting it first if need be, or None if it cannot be exported here."""
    folder = platformdirs.user_cache_path("refdesk") / "models" / _key(role, name)
    try:
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / "lock"):
                if not folder.exists():
                    _export(role, name, folder)
        if not (folder / REFUSAL).exists():
            return open_folder(folder)
        reason = (folder / REFUSAL).read_text()
    except RefdeskError:
        raise
    except Exception as error:
        reason = f"{folder} cannot be used ({type(error).__name__})"
    log.warning("The model %s runs on PyTorch, which is slower: %s.", name, reason.rstrip("."))
    return None


def open_folder(folder: Path) -> Network:
    """Load an exported model from its folder."""
    options = onnxruntime.SessionOptions()
    # An input on each core is faster than every core on one input.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(folder / MODEL, options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]
    threads = ThreadPoolExecutor(model_threads(), "model")

    # Inputs are quantized together, so in a batch each result would depend on the others.
    def run_one(encoding: Encoding) -> Output:
        fields = {"ids": encoding.ids, "types": encoding.type_ids, "mask": encoding.attention_mask}
        output: Output = session.run(None, {name: numpy.array([fields[name]], numpy.int64) for name in wanted})[0][0]
        return output

    def run(inputs: Sequence[Encoding]) -> list[Output]:
        # With the longest first, the threads finish at nearly the same time.
        longest_first = sorted(range(len(inputs)), key=lambda number: -len(inputs[number]))
        outputs = {number: threads.submit(run_one, inputs[number]) for number in longest_first}
        return [outputs[number].result() for number in range(len(inputs))]

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.encode_special_tokens = True
    return Network(tokenizer=tokenizer, run=run, **json.loads((folder / FACTS).read_text()))


def _key(role: Role, name: str) -> str:
    """Return the name of a model's cache folder. For a model in a local folder, it changes when the files do."""
    files = sorted(Path(name).rglob("*")) if Path(name).is_absolute() else []
    stats = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in files if file.is_file()]
    state = [_EXPORT_VERSIONS[role], role, name, stats]
    return f"{Path(name).name[:60]}-{hashlib.sha256(json.dumps(state).encode()).hexdigest()[:12]}"


def _export(role: Role, name: str, folder: Path) -> None:
    """Export a model in a process of its own. The folder appears only once it is complete."""
    log.info("Preparing the model %s. This happens once.", name)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        made.mkdir()
        command = [sys.executable, "-P", "-m", "core.models.export", role, name, str(made)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if (made / FAILURE).exists():
            raise RefdeskError((made / FAILURE).read_text())
        done.check_returncode()
        made.rename(folder)
