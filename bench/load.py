"""Refdesk as it runs, on a real handbook and with a fake Slack: revocations, a burst, memory, and a second worker."""

import argparse
import itertools
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil

from bench import handbook, texts
from bench.clock import ms, p50, p95, seconds, table
from bench.work import add_common_flags, work_folder
from core.access.audience import Account, Audience
from core.db.database import Database
from core.gate.scope import open_scope
from core.runs import request_runs
from ingest.workers.queues import live_workers
from refdesk.runtime.installation import Installation
from tests.support.company import free_port
from tests.support.slack import SECRET, TOKEN, FakeSlack, deliver

BURST, QUESTIONS, PAGES = 200, 600, 150
PARTS = ("indexing", "burst", "memory", "workers")
_AT_ONCE = 4


@dataclass
class Running:
    """A running `refdesk up`, and the fake Slack that it serves."""

    installation: Installation
    database: Database
    slack: FakeSlack
    port: int
    questions: Iterator[str]
    up: psutil.Process = field(init=False)
    numbers: Iterator[int] = field(default_factory=itertools.count)

    def configure(self, **readers: str) -> None:
        """Rewrite the settings with a source for each name, and its reader."""
        self.installation.config.write_text(handbook.settings_with(f"[slack]\nport = {self.port}\n", **readers))

    def send(self) -> tuple[str, float]:
        """Send a question from someone new. Return their name, and the seconds until the bot acknowledged it."""
        name = f"asker{next(self.numbers)}x{self.port}"
        self.slack.add_person(name, f"{name}@acme.example")
        started = time.perf_counter()
        if (status := deliver(self.port, self.slack.direct(name, next(self.questions)))[0]) != 200:
            raise SystemExit(f"The bot answered {status}.")
        return name, time.perf_counter() - started

    def ask(self) -> None:
        """Send a question, and wait for its answer."""
        name = self.send()[0]
        handbook.wait_until(lambda: self.slack.posts_in(name), 0.005)

    def sees(self, source: str) -> bool:
        """Tell whether the asker may read any document of this source."""
        with open_scope(self.database, self.installation.settings(), Audience(Account(handbook.ASKER))) as scope:
            return bool(scope.read("SELECT id FROM document WHERE source = %(source)s LIMIT 1", source=source))

    def megabytes(self) -> tuple[int, ...]:
        """Return the memory of the bot, the workers, PostgreSQL and Redis, with each shared page counted once."""
        servers = [self.installation.home / name for name in ("postgres/data/postmaster.pid", "redis.pid")]
        postgres, redis = (psutil.Process(int(file.read_text().split()[0])) for file in servers)
        groups = [[self.up], self.up.children(recursive=True), [postgres, *postgres.children()], [redis]]
        return tuple(sum(map(_pss, group)) // 10**6 for group in groups)


def _pss(process: psutil.Process) -> int:
    """Return a process's proportional set size in bytes, or 0 if it has ended."""
    with suppress(psutil.NoSuchProcess):
        return process.memory_full_info().pss
    return 0


@contextmanager
def running(work: Path, sets: Path) -> Iterator[Running]:
    """Sync the handbook, start `refdesk up`, and yield it once it has answered a question."""
    pages = texts.documents(sets, texts.HANDBOOK)
    with handbook.installed(work / "handbook", pages) as (installation, database), closing(FakeSlack()) as slack:
        handbook.run(installation, "sync")
        bot = Running(installation, database, slack, free_port(), itertools.cycle(handbook.questions(sets, QUESTIONS)))
        bot.configure()
        secrets = {"SLACK_BOT_TOKEN": TOKEN, "SLACK_API_URL": slack.url, "SLACK_SIGNING_SECRET": SECRET}
        with handbook.started(installation, "up", **secrets) as process:
            bot.up = psutil.Process(process.pid)
            handbook.wait_until(lambda: any(each.laddr.port == bot.port for each in bot.up.net_connections()))
            handbook.wait_until(lambda: len(live_workers(database)) == 2)
            bot.ask()
            yield bot


def while_indexing(bot: Running) -> None:
    """Measure revocations and answers while a copy of the handbook has its first sync.

    Its readers change while it is stored, and while it is embedded.
    """

    def revoke(source: str) -> float:
        times = []
        for readers in ("everyone", "bob@acme.example", "everyone"):
            bot.configure(**{"handbook": "everyone", source: readers})
            started = time.perf_counter()
            request_runs(bot.database, [source], by="bench")
            handbook.wait_until(lambda: bot.sees(source) == (readers == "everyone"), 0.02)  # noqa: B023
            times.append(time.perf_counter() - started)
        return times[1]

    def left(what: str) -> int:
        return bot.database.run(f"SELECT count(*) FROM {what}")[0].count

    idle, answers = p50(revoke("handbook") for _ in range(5)), [seconds(bot.ask) for _ in range(60)]
    storing, pages = revoke("copy"), left("item WHERE state = 'pending'")
    handbook.wait_until(lambda: not left("item WHERE state = 'pending'"), 0.5)
    embedding = p50(revoke("copy") for _ in range(5))
    slowed, memory, passages = [seconds(bot.ask) for _ in range(60)], bot.megabytes(), left("unembedded")
    bot.configure()
    bot.database.run("DELETE FROM source WHERE name = 'copy'")
    table(
        "From asking for a sync until a revocation is in force",
        [
            ("The workers are", "Seconds", "Times idle", "Left of the first sync afterwards"),
            ("idle", f"{idle:.2f}", 1, ""),
            ("storing text", f"{storing:.2f}", f"{storing / idle:.1f}", f"{pages} pages"),
            ("embedding", f"{embedding:.2f}", f"{embedding / idle:.1f}", f"{passages} passages"),
        ],
    )
    ratios = f"{p50(slowed) / p50(answers):.2f} / {p95(slowed) / p95(answers):.2f}"
    table(
        "From a question in Slack to its answer, p50 / p95",
        [
            ("Idle, ms", "While embedding, ms", "Ratio", "Memory then, MB"),
            (ms(answers), ms(slowed), ratios, sum(memory)),
        ],
    )


def burst(bot: Running) -> None:
    """Send many questions at once, and print how they were acknowledged and answered."""
    started = time.perf_counter()
    with ThreadPoolExecutor(BURST) as senders:
        names, waits = zip(*senders.map(lambda _: bot.send(), range(BURST)), strict=True)
    handbook.wait_until(lambda: not bot.database.run("SELECT id FROM message WHERE finished IS NULL LIMIT 1"), 0.5)
    replies = [bot.slack.texts_in(name) for name in names]
    notices = ("I am too busy", "Something went wrong on my side")
    told = Counter(words for each in replies for words in notices if "".join(each).startswith(words))
    header = ("Slowest acknowledgement, s", "Replied to once", "Told it is busy", "Failed", "All done, s")
    # A long reply comes in several posts, which all differ.
    once, took = sum(0 < len(each) == len(set(each)) for each in replies), time.perf_counter() - started
    figures = (f"{max(waits):.2f}", once, *(told[words] for words in notices), f"{took:.0f}")
    table(f"A burst of {BURST} questions", [header, figures])


def memory(bot: Running) -> None:
    """Print the memory in use over many questions. A page is changed first, so that the worker holds its model."""
    bot.database.run("UPDATE item SET fingerprint = '' WHERE id = (SELECT min(id) FROM item)")
    bot.database.run("DELETE FROM document WHERE id = (SELECT min(id) FROM item)")
    handbook.run(bot.installation, "sync")
    rows, step = [("Questions", "Bot and scheduler", "Workers", "PostgreSQL", "Redis", "All")], QUESTIONS // 10
    with ThreadPoolExecutor(_AT_ONCE) as askers:
        for asked in range(step, QUESTIONS + 1, step):
            list(askers.map(lambda _: bot.ask(), range(step)))
            rows.append((asked, *(parts := bot.megabytes()), sum(parts)))
    table("Memory, MB", rows)


def workers(work: Path, sets: Path) -> None:
    """Measure how fast one worker and two index the handbook.

    Each is held to one core, and so runs its model on one thread. A first sync warms them up.
    """
    pages, times = texts.sample(texts.documents(sets, texts.HANDBOOK), PAGES), []
    with handbook.installed(work / "workers", pages) as (installation, database), ExitStack() as stack:
        stack.enter_context(handbook.started(installation, "scheduler"))

        def sync(passages: float) -> None:
            [run] = request_runs(database, ["handbook"], by="bench")
            done = "SELECT id FROM run WHERE id = %(run)s AND (finished IS NOT NULL OR embedded >= %(passages)s)"
            handbook.wait_until(lambda: database.run(done, run=run, passages=passages), 0.25)

        for core in range(2):
            stack.enter_context(handbook.started(installation, "worker", before=("taskset", "-c", str(core))))
            handbook.wait_until(lambda: live_workers(database).get("indexing") == core + 1)  # noqa: B023
            for passages in (200, float("inf")):
                database.run("DELETE FROM source")
                took = seconds(partial(sync, passages))
            times.append(took)
    one, two = (f"{PAGES / each:.2f}" for each in times)
    table("Documents a second", [("One worker", "Two", "Ratio"), (one, two, f"{times[0] / times[1]:.2f}")])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    add_common_flags(parser)
    flags = parser.parse_args()
    on_the_bot = {"indexing": while_indexing, "burst": burst, "memory": memory}
    with work_folder(flags.work) as work:
        if parts := [on_the_bot[name] for name in flags.parts if name in on_the_bot]:
            with running(work, flags.sets) as bot:
                for part in parts:
                    part(bot)
        if "workers" in flags.parts:
            workers(work, flags.sets)


if __name__ == "__main__":
    main()
