"""Time a first sync and answers beside those of an earlier commit, on the same handbooks and questions."""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench import handbook, texts
from bench.clock import table
from bench.work import add_common_flags, installation_in, work_folder
from core.db.database import connect
from refdesk.runtime.workers import REFDESK

ROOT = Path(__file__).parents[1]
QUESTIONS = ROOT / "bench/questions/handbook-tts/queries.jsonl"
WARM_UP, LONG_WORDS, TURNS = 5, 300, 3
ALL_TEXT_STORED = "SELECT true FROM item HAVING bool_and(state <> 'pending')"
BYTES_A_PASSAGE = """
SELECT sum(pg_total_relation_size(oid)) / (SELECT count(*) FROM passage) FROM pg_class
WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
"""


def check_out(commit, folder):
    """Write a commit's files into a folder, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


def running_in(installation, code):
    """Return the arguments for `subprocess` with which a command runs the Refdesk in `code`, compiled only once."""
    environment = installation.environment | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
    return {"cwd": installation.config.parent, "env": environment, "text": True}


def first_sync(code, folder, pages, *, to_the_end):
    """Sync the pages into a new index with the Refdesk in `code`, and return what was measured, by name.

    A sync of one other page comes first, which starts the servers and prepares the model.
    """
    shutil.rmtree(folder, ignore_errors=True)
    [warm_up] = handbook.write_pages(folder, [{"_id": "warm-up.md", "text": "Nothing."}])
    with installation_in(folder, handbook.settings_with()) as installation:
        where = running_in(installation, code) | {"stdout": subprocess.DEVNULL}
        subprocess.run([*REFDESK, "sync"], check=True, **where)
        warm_up.unlink()
        handbook.write_pages(folder, pages)
        with connect(installation.database_url()) as connection:
            connection.execute("DELETE FROM source")
            started = time.perf_counter()
            with subprocess.Popen([*REFDESK, "sync"], **where) as sync:
                handbook.wait_until(lambda: sync.poll() is not None or connection.execute(ALL_TEXT_STORED).rowcount)
                findable = time.perf_counter() - started
                if not to_the_end and not sync.poll():
                    sync.terminate()
                    return {f"Seconds until all {len(pages)} pages are found by keyword": findable}
            if sync.returncode:
                raise SystemExit(f"The sync of {code} ended with {sync.returncode}.")
            return {
                f"Documents a second, of {len(pages)}": len(pages) / (time.perf_counter() - started),
                "kB on disk for each passage": float(connection.execute(BYTES_A_PASSAGE).fetchone()[0]) / 1000,
            }


def compare_syncs(versions, work, sets, count):
    """Print the first sync's figures for both versions. If only `count` pages are embedded, all are still indexed.

    Indexing takes seconds, over which the machine's speed varies, so its figure is the median of a few turns.
    """
    pages = texts.documents(sets, texts.HANDBOOK)
    rows = [("", *versions, "Ratio")]
    for chosen, to_the_end in [(pages, False), (texts.sample(pages, count) if count else pages, True)]:
        turns = [
            [first_sync(code, work / "sync", chosen, to_the_end=to_the_end) for code in versions.values()]
            for _ in range(1 if to_the_end else TURNS)
        ]
        for name in turns[0][0]:
            before, now = (statistics.median(each[name] for each in own) for own in zip(*turns, strict=True))
            rows.append((name, f"{before:.2f}", f"{now:.2f}", f"{now / before:.2f}"))
    table("The handbook's first sync", rows)


@contextmanager
def answering(code, folder, pages):
    """Index the pages with the Refdesk in `code`, and yield a function that gives a question's milliseconds."""
    handbook.write_pages(folder, pages)
    with installation_in(folder, handbook.settings_with()) as installation:
        where = running_in(installation, code)
        subprocess.run([*REFDESK, "sync"], check=True, stdout=subprocess.DEVNULL, **where)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*REFDESK, "ask", "--batch", "-"], **pipes, **where) as process:

            def ask(question):
                line = {"as": handbook.ASKER, "text": question["text"], "history": question.get("history", [])}
                print(json.dumps(line), file=process.stdin, flush=True)
                return json.loads(process.stdout.readline())["ms"]

            yield ask


def long_questions(pages, questions):
    """Return each question after as much pasted text as makes 300 words."""
    prose = [[word for word in page["text"].split() if word.isalpha()] for page in pages]
    pasted = [words for words in prose if len(words) >= LONG_WORDS]
    return [
        {"text": f"{' '.join(words[: LONG_WORDS - len(question['text'].split())])}. {question['text']}"}
        for words, question in zip(pasted, questions, strict=False)
    ]


def compare_answers(versions, work, sets, count):
    """Print the median time of an answer for both versions, which get each question in turn, and of a long one."""
    pages = texts.documents(sets, "handbook-tts")
    questions = texts.sample(texts.lines(QUESTIONS), count + WARM_UP)
    with ExitStack() as stack:
        askers = {name: stack.enter_context(answering(code, work / name, pages)) for name, code in versions.items()}
        times = [
            [ask(each) for ask in askers.values() for each in pair]
            for pair in zip(questions, long_questions(pages, questions), strict=True)
        ]
    before, before_long, now, now_long = map(statistics.median, zip(*times[WARM_UP:], strict=True))
    rows = [
        ("", *versions, "Ratio"),
        ("As typed", before, now, f"{now / before:.2f}"),
        (f"With {LONG_WORDS} words", before_long, now_long, f"{now_long / before_long:.2f}"),
        ("Long against short", f"{before_long / before:.2f}", f"{now_long / now:.2f}", ""),
    ]
    table("The median answer, in ms", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_flags(parser)
    parser.add_argument("--commit", default="9ec5d53")
    parser.add_argument("--only", choices=["sync", "answers"])
    parser.add_argument("--pages", type=int, help="sync only so many of the handbook's pages to the end")
    parser.add_argument("--questions", type=int, default=60)
    options = parser.parse_args()
    with work_folder(options.work) as work:
        versions = {options.commit: check_out(options.commit, work / f"code-{options.commit}"), "now": ROOT}
        if options.only != "answers":
            compare_syncs(versions, work, options.sets, options.pages)
        if options.only != "sync":
            compare_answers(versions, work, options.sets, options.questions)


if __name__ == "__main__":
    main()
