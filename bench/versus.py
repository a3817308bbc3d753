"""Refdesk beside Haystack (see `bench.peer`): syncing a handbook, searching it, and the quality of what is found."""

import argparse
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil

from bench import handbook, texts
from bench.clock import ms, p50, p95, seconds, table
from bench.peer_process import PRECISIONS, Peer, running_peer
from bench.versus_scores import compare_scores
from bench.work import add_common_flags, work_folder
from core.access.audience import Account, Audience
from core.db.database import Database
from core.search.query import Query
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import build_pipeline, load_models

PARTS = ("times", "start", "scores")
_BLOCK = 20


def first_sync(installation: Installation, database: Database) -> tuple[float, float, float]:
    """Sync, and return the seconds in all, those until all text is stored, and the model's share of CPU time."""
    busy, started, findable, threads = busy_seconds(), time.perf_counter(), 0.0, {}
    process = handbook.start(installation, "sync")
    while process.poll() is None:
        time.sleep(0.5)
        stored = "SELECT true FROM item HAVING bool_and(state <> 'pending')"
        if not findable and database.run(stored):
            findable = time.perf_counter() - started
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children():
                if findable and "indexing" in child.cmdline():
                    # By now the worker's other threads are the model's, and heartbeats that take next to nothing.
                    threads |= {t.id: t.user_time + t.system_time for t in child.threads() if t.id != child.pid}
    if process.returncode:
        raise SystemExit((installation.home / "bench.log").read_text())
    return time.perf_counter() - started, findable, sum(threads.values()) / (busy_seconds() - busy)


def busy_seconds() -> float:
    """Return the CPU seconds that the whole machine has used."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def on_the_handbook(work: Path, flags: argparse.Namespace) -> None:
    """Time a sync and searches of the handbook, or of some of its pages, and a cold start."""
    pages = texts.documents(flags.sets, texts.HANDBOOK)
    pages = texts.sample(pages, flags.pages) if flags.pages else pages
    folder = work / (f"handbook-{flags.pages}" if flags.pages else "handbook")
    with handbook.installed(folder, pages) as (installation, database), ExitStack() as stack:
        load_models(installation.settings())
        if "times" in flags.only:
            peers = {
                f"Haystack, {each}": stack.enter_context(running_peer(work, installation, each)) for each in flags.peers
            }
            titles = {file: page["title"] for file, page in handbook.write_pages(folder, pages).items()}
            syncing(installation, database, peers, titles)
            database.run("VACUUM ANALYZE")
            searching(installation, database, peers, handbook.questions(flags.sets, flags.questions))
            stack.close()
        if "start" in flags.only:
            handbook.run(installation, "sync")
            cold_start(installation)


def syncing(installation: Installation, database: Database, peers: dict[str, Peer], titles: dict[Path, str]) -> None:
    """Compare the first sync of these files, and time Refdesk's later ones."""
    database.run("DELETE FROM source")
    ours, findable, model = first_sync(installation, database)
    unchanged = seconds(partial(handbook.run, installation, "sync"))
    installation.config.write_text(handbook.settings_with(handbook=handbook.ASKER))
    permissions = seconds(partial(handbook.run, installation, "sync"))
    [(passages,)] = database.run("SELECT count(*) FROM passage")

    rows = [("", "Seconds", "Documents a second", "Times Refdesk's seconds", "Passages")]
    rows.append(("Refdesk", f"{ours:.0f}", f"{len(titles) / ours:.2f}", "", passages))
    for name, peer in peers.items():
        theirs = peer.index(titles)
        rows.append((name, f"{theirs:.0f}", f"{len(titles) / theirs:.2f}", f"{theirs / ours:.2f}", peer.passages()))
    table(f"First sync of {len(titles)} pages", rows)
    table(
        "Refdesk's syncs",
        [
            ("", "Seconds", "Share of the first sync"),
            ("The model's CPU time", "", f"{model:.0%}"),
            ("All findable by keyword", f"{findable:.0f}", f"{findable / ours:.1%}"),
            ("Resync, nothing changed", f"{unchanged:.1f}", f"{unchanged / ours:.1%}"),
            ("Resync, permissions only", f"{permissions:.1f}", f"{permissions / ours:.1%}"),
        ],
    )


def searching(installation: Installation, database: Database, peers: dict[str, Peer], questions: list[str]) -> None:
    """Compare the time of the searches.

    They run in alternating blocks, so that all meet the same machine. The first question of each only warms up.
    """
    settings, audience = installation.settings(), Audience(Account(handbook.ASKER))

    def with_refdesk(text: str) -> None:
        pipeline = build_pipeline(database, settings)
        pipeline.search(Query(text), pipeline.open_index(audience), 10)

    timers = {"Refdesk": lambda text: seconds(partial(with_refdesk, text))}
    timers |= {name: lambda text, peer=peer: peer.search(text)[1] for name, peer in peers.items()}
    times = {name: [] for name in timers}
    for first in range(0, len(questions), _BLOCK):
        for name, timer in timers.items():
            timer("How do I book a holiday?")
            times[name] += map(timer, questions[first : first + _BLOCK])
    ours, rows = times["Refdesk"], [("", "Milliseconds", "Times Refdesk's")]
    for name, own in times.items():
        rows.append((name, ms(own), f"{p50(own) / p50(ours):.2f} / {p95(own) / p95(ours):.2f}"))
    table(f"From question to ranked passages, p50 / p95 of {len(questions)}", rows)


def cold_start(installation: Installation) -> None:
    """Compare `refdesk ask`, with its servers stopped, to merely importing sentence_transformers."""

    def ask() -> float:
        installation.stop_services()
        return seconds(partial(handbook.run, installation, "ask", "--as", handbook.ASKER, "How much leave do I get?"))

    importing = partial(subprocess.run, [sys.executable, "-c", "import sentence_transformers"], check=True)
    ours, theirs = zip(*((ask(), seconds(importing)) for _ in range(5)), strict=True)
    table(
        "A cold start, in seconds",
        [("refdesk ask", "import sentence_transformers"), (f"{p50(ours):.1f}", f"{p50(theirs):.1f}")],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--peers", nargs="*", choices=PRECISIONS, default=PRECISIONS, help="Haystack's precisions")
    parser.add_argument("--pages", type=int, help="take the times on only so many of the handbook's pages")
    parser.add_argument("--questions", type=int, default=200, help="the most questions to time, and to score in a set")
    parser.add_argument("--quality", nargs="+", default=[texts.HANDBOOK, "doc2dial", "xquad"], help="the sets to score")
    add_common_flags(parser)
    flags = parser.parse_args()
    with work_folder(flags.work) as work:
        if "times" in flags.only or "start" in flags.only:
            on_the_handbook(work, flags)
        if "scores" in flags.only:
            for name in flags.quality:
                compare_scores(work, flags.sets / name, flags.peers, flags.questions)


if __name__ == "__main__":
    main()
