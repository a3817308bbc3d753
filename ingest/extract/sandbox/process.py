"""The extraction process: reads files from its standard input, one at a time, until that closes."""

import gc
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from core.tuning import tune_process
from ingest.extract.dispatch import extract
from ingest.extract.limits import MAX_DEPTH
from ingest.extract.notices import OUT_OF_MEMORY
from ingest.extract.result import Extraction, Unreadable
from ingest.extract.sandbox import wire

Extract = Callable[[str, bytes, Callable[[], None]], Extraction | Unreadable]


def serve(parse: Extract) -> None:
    """Parse each file that arrives on standard input, and write the result to standard output."""
    if len(sys.argv) != 3:
        sys.exit("The extraction process can start. The sync runs it when there is a file to read.")
    seconds, memory = float(sys.argv[1]), int(sys.argv[2])
    _confine(memory)
    tune_process()
    # What has been imported stays, so the garbage collector need not go through it again.
    gc.freeze()
    # What a library prints must not get into the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(message: bytes) -> None:
        replies.write(wire.REPLY.pack(len(message)) + message)
        replies.flush()

    def restart_timeout() -> None:
        # The parent enforces the timeout. This ends a parser that is stuck in C when the parent is gone.
        signal.alarm(int(seconds) + 10)

    def on_scanned_page() -> None:
        restart_timeout()
        reply(b"")

    reply(b"")
    while header := sys.stdin.buffer.read(wire.REQUEST.size):
        format_size, data_size = wire.REQUEST.unpack(header)
        format = sys.stdin.buffer.read(format_size).decode()
        restart_timeout()
        reply(_encoded_result(parse, format, sys.stdin.buffer.read(data_size), on_scanned_page))
        signal.alarm(0)


def _encoded_result(parse: Extract, format: str, data: bytes, on_scanned_page: Callable[[], None]) -> bytes:
    """Parse one file and return the reply to send. Any error becomes an `Unreadable`."""
    try:
        return wire.encode(parse(format, data, on_scanned_page))
    except MemoryError:
        reason = OUT_OF_MEMORY
    except Exception as error:
        # The error's own message may quote the document.
        reason = f"Refdesk could not extract the text ({type(error).__name__}). Save the file again, or exclude it."
    return wire.encode(Unreadable(reason))


def _confine(memory: int) -> None:
    """Limit this process's memory and recursion, forbid core dumps, and make it end with its parent."""
    sys.setrecursionlimit(10 * MAX_DEPTH)
    # A service manager signals every process at once. This one follows its parent, so no file is blamed.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A core dump would hold the document.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The parent watches the memory in use. This stops a sudden rise between two checks, where the system has it.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (2 * memory, 2 * memory))
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """Wait until the parent process is gone, then exit."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    serve(extract)
