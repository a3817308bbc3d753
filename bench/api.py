"""The HTTP API on a real handbook: what HTTP adds to an answer, and what happens to 50 clients at once."""

import argparse
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import requests

from bench import handbook, texts
from bench.clock import ms, p50, seconds, table, timed
from bench.work import add_common_flags, work_folder
from bot.web.calls import SQL
from core.access.audience import Account, Audience
from core.audit.log import API, ASK, Entry
from core.db.database import Database
from core.questions.request import Request
from core.questions.responder import CollectingResponder
from core.tokens import store
from refdesk.cli.operator import operator_entry
from refdesk.commands.questions import reply_to, request_of
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import chat_service, load_models
from tests.support.company import free_port
from tests.support.loopback import get

TARGET = 1.1
_WARM_UP = 3


@contextmanager
def serving(installation: Installation) -> Iterator[str]:
    """Run `refdesk api`, and yield its address once it answers."""
    port = free_port()
    with handbook.started(installation, "api", "--port", str(port)) as process:
        handbook.wait_until(lambda: get(port, "/")[0] or process.poll() is not None, 0.2)
        if process.poll() is not None:
            raise SystemExit((installation.home / "bench.log").read_text())
        yield f"http://127.0.0.1:{port}"


def client_of(database: Database, address: str) -> requests.Session:
    """Return a client with a new token for this person."""
    client = requests.Session()
    client.trust_env = False
    secret = store.add(database, operator_entry("token add"), Account(address), None)[1]
    client.headers["Authorization"] = f"Bearer {secret}"
    return client


def overhead(installation: Installation, database: Database, url: str, questions: list[str]) -> float:
    """Ask each question in every way, and return how many times as long HTTP takes as the command line's call.

    The ways take turns at being first, so that none gains from what another has left in the database's cache.
    """
    settings, account = installation.settings(), Account(handbook.ASKER)
    load_models(settings)

    def as_the_command_line(text: str) -> str:
        return reply_to(database, settings, Audience(account), request_of(ASK, account, text)).open.text

    def with_the_rules_of_chat(text: str) -> str:
        [(id,)] = database.run(SQL["new_id"])
        entry = Entry(action=ASK, via=API, account=handbook.ASKER, message_id=id)
        responder = CollectingResponder(Audience(account))
        chat_service(database, database, settings).ask(Request(entry=entry, asker=account, text=text), responder)
        return responder.collected.open.text

    def over_http(text: str) -> str:
        return client.post(f"{url}/v1/ask", json={"text": text}).json()["answer"]

    ways: dict[str, Callable[[str], str]] = {
        "In the process, as `refdesk ask` does": as_the_command_line,
        "In the process, with admission and the record for votes": with_the_rules_of_chat,
        "Over HTTP": over_http,
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}
    with client_of(database, handbook.ASKER) as client:
        for number, text in enumerate(questions):
            # The two ways in this process share its caches, so only one of them takes each question.
            own = list(ways)[number % 2]
            order = [own, "Over HTTP"][:: 1 if number % 4 < 2 else -1]
            results = {name: timed(partial(ways[name], text)) for name in order}
            if len({answer for _, answer in results.values()}) > 1:
                raise SystemExit(f'The answers to "{text}" differ.')
            if number >= _WARM_UP:
                times[own].append((results[own][0], results["Over HTTP"][0]))
    rows, ratios = [("Compared with", "Questions", "Its ms, p50 / p95", "HTTP's ms, p50 / p95", "Ratio of sums")], []
    for name in list(ways)[:2]:
        own, http = zip(*times[name], strict=True)
        ratios.append(sum(http) / sum(own))
        rows.append((name, len(own), ms(own), ms(http), f"{ratios[-1]:.3f}"))
    table("An answer over HTTP", rows)
    return ratios[0]


def burst(database: Database, url: str, questions: list[str]) -> bool:
    """Have a person for each question ask at the same moment, and tell whether each was answered or told to retry."""
    clients = [client_of(database, f"person{number}@acme.example") for number in range(len(questions))]
    start = threading.Barrier(len(clients))

    def ask(client: requests.Session, text: str) -> tuple[str, float]:
        with client:
            start.wait()
            took, reply = timed(lambda: client.post(f"{url}/v1/ask", json={"text": text}, timeout=120))
        if reply.status_code in (429, 503) and "Retry-After" in reply.headers:
            return "Told to retry", took
        return "Answered" if reply.ok and reply.json()["answer"] else f"Failed with {reply.status_code}", took

    with ThreadPoolExecutor(len(clients)) as pool:
        results = list(pool.map(ask, clients, questions))
    rows = [("Outcome", "Clients", "Median s", "Longest s")]
    for outcome, number in sorted(Counter(outcome for outcome, _ in results).items()):
        times = [took for each, took in results if each == outcome]
        rows.append((outcome, number, f"{p50(times):.2f}", f"{max(times):.2f}"))
    table(f"{len(clients)} clients at once", rows)
    return all(outcome in ("Answered", "Told to retry") for outcome, _ in results)


def measure(work: Path, sets: Path, pages: int, questions: int, clients: int) -> None:
    chosen = texts.sample(texts.documents(sets, texts.HANDBOOK), pages)
    asked = handbook.questions(sets, _WARM_UP + questions + clients)
    with handbook.installed(work / "api", chosen) as (installation, database):
        installation.config.write_text(handbook.settings_with("[chat]\nquestions_per_minute = 100000\n"))
        print(f"Synced {len(chosen)} pages in {seconds(lambda: handbook.run(installation, 'sync')):.0f} s.")
        with serving(installation) as url:
            ratio = overhead(installation, database, url, asked[clients:])
            all_served = burst(database, url, asked[:clients])
    if ratio > TARGET or not all_served:
        raise SystemExit(f"\nMissed: the first ratio must be at most {TARGET}, and no client may fail.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_flags(parser)
    parser.add_argument("--pages", type=int, default=60, help="how many of the handbook's pages to sync")
    parser.add_argument("--questions", type=int, default=120)
    parser.add_argument("--clients", type=int, default=50)
    flags = parser.parse_args()
    with work_folder(flags.work) as folder:
        measure(folder, flags.sets, flags.pages, flags.questions, flags.clients)
