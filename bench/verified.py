"""Score the matching of verified answers beside a handbook, and time it among 10,000 answers.

With --fit, only print the weights and the threshold for core/verified/matching.py, from the tuning part.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

import numpy

from bench import texts
from core.access.audience import Account, Audience
from core.audit.topics import unrelated_distance
from core.language.question import tidy
from core.models.model_set import local_models
from core.search.query import Query
from core.settings.load import parse_settings
from core.verified.draft import Draft
from core.verified.matching import Matcher
from core.verified.store import SQL
from core.verified.vectors import NEAR
from refdesk.cli.operator import operator_entry
from refdesk.commands.indexed_set import indexed_set
from refdesk.evaluation.sets import read_set
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import build_pipeline, verified_service

QUESTIONS = Path(__file__).with_name("questions")
PARTS = ("tuning", "held-out")
NEAR_MISSES_ALLOWED = 0.02
SURELY_ANOTHER = 0.26
MANY = 10_000
FILL = """
WITH added AS (
    INSERT INTO verified_answer (question, rewordings, text, review_days, readers, principals)
    SELECT 'Filler', '{}', 'Filler', 180, '{everyone}', '{everyone}' FROM unnest(%(vectors)b::bytea[])
    RETURNING id
)
INSERT INTO verified_vector
SELECT id, 0, %(model)s, vector
FROM (SELECT id, row_number() OVER () AS place FROM added) AS numbered
JOIN unnest(%(vectors)b::bytea[]) WITH ORDINALITY AS given (vector, place) USING (place)
"""


def read_part(name):
    return list(map(json.loads, (QUESTIONS / "verified" / f"{name}.jsonl").read_text().splitlines()))


def pairs_to_fit(answers, embedder):
    """Yield each question's kind, its text, the number of the answer that it is judged against, and their distance.

    A handbook's question is judged against the nearest answer, which it should not get unless it asks the same.
    """
    unit = unrelated_distance(embedder)
    stored = embedder.embed_queries([tidy(answer["question"], "en") for answer in answers])

    def distances(text):
        return (1 - stored @ embedder.embed_queries([tidy(text, "en")])[0]) / unit

    for number, answer in enumerate(answers):
        for kind in ("rewordings", "near_misses"):
            for text in answer[kind]:
                yield kind, text, number, float(distances(text)[number])
    for name in ("handbook-sourcegraph", "handbook-tts"):
        for question in texts.lines(QUESTIONS / name / "queries.jsonl"):
            if (own := distances(question["text"])).min() > SURELY_ANOTHER:
                yield "handbook", question["text"], int(own.argmin()), float(own.min())


def fit():
    """Fit a logistic regression on the pairs that are near. Cross-validation on the near misses sets the threshold."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    settings = parse_settings('[organization]\ndomains = ["eval.example"]', Path("refdesk.toml"))
    models, answers = local_models(settings.models), read_part("tuning")
    matcher, totals = Matcher(settings, models), Counter()
    rows, kinds, groups = [], [], []
    for kind, text, number, distance in pairs_to_fit(answers, models.embedder_named(settings.models.embedder)):
        totals[kind] += 1
        question, answer = answers[number]["question"], answers[number]["answer"]
        if distance <= NEAR and (features := matcher.features(tidy(text, "en"), question, answer, distance)):
            rows.append(features)
            kinds.append(kind)
            groups.append(number)
    names, rows, kinds = list(rows[0]), numpy.array([list(row.values()) for row in rows]), numpy.array(kinds)
    scaled, fits = (rows - rows.mean(axis=0)) / rows.std(axis=0), kinds == "rewordings"
    scores = cross_val_predict(
        LogisticRegression(), scaled, fits, groups=groups, cv=GroupKFold(10), method="decision_function"
    )
    allowed = int(NEAR_MISSES_ALLOWED * totals["near_misses"])
    threshold = numpy.sort(scores[kinds == "near_misses"])[::-1][allowed - 1 : allowed + 1].mean()
    model = LogisticRegression().fit(scaled, fits)
    weights = model.coef_[0] / rows.std(axis=0)
    print("WEIGHTS =", dict(zip(names, weights.round(3).tolist(), strict=True)))
    print(f"THRESHOLD = {threshold - model.intercept_[0] + weights @ rows.mean(axis=0):.2f}")
    for kind, total in totals.items():
        print(f"# Cross-validated, {(scores[kinds == kind] >= threshold).sum()} of {total} pass: {kind}.")


def score(indexed, part):
    """Store a part's answers, and ask its rewordings and near misses, and the handbook's own questions."""
    database, admin = indexed.database, Account(f"admin@{indexed.settings.organization.domains[0]}")
    organization = indexed.settings.organization.model_copy(update={"admins": (admin.address,)})
    settings = indexed.settings.model_copy(update={"organization": organization})
    database.run("DELETE FROM verified_answer")
    service, pipeline = verified_service(database, database, settings), build_pipeline(database, settings)
    for answer in read_part(part):
        draft = Draft(question=answer["question"], text=answer["answer"], readers=("everyone",))
        service.add(operator_entry("verified add"), admin, draft)

    def given(text):
        reply = pipeline.verified.answer(Query(text), pipeline.open_index(Audience(admin)))
        return reply and reply.verified.question

    asked = {
        "rewordings": [(text, each["question"]) for each in read_part(part) for text in each["rewordings"]],
        "near misses": [(text, None) for each in read_part(part) for text in each["near_misses"]],
        "the handbook's questions": [(trial.case.question.text, None) for trial in indexed.trials],
    }
    for kind, questions in asked.items():
        started = time.process_time()
        wrong = [(text, got) for text, wanted in questions if (got := given(text)) != wanted]
        each = 1000 * (time.process_time() - started) / len(questions)
        share = len(wrong) / len(questions)
        print(f"{kind}: {len(wrong)} of {len(questions)} wrong ({share:.1%}), {each:.0f} ms of CPU each", flush=True)
        for text, got in wrong:
            print(f"    {text} -> {got}")
    return pipeline, Audience(admin)


def time_among_many(database, pipeline, audience, questions):
    """Time the matching before and after filling up with answers, of which a tenth are near one stored question."""
    vectors = pipeline.verified.vectors
    crowded = tidy(database.run("SELECT question FROM verified_answer ORDER BY id LIMIT 1")[0].question, "en")
    far = [text for text in questions if not vectors.near(tidy(text, "en"))]
    print(f"{len(far)} of the handbook's {len(questions)} questions are near no verified answer")

    def show_times(label):
        for kind, asked in (("near none", far[:20]), ("a stored question", [crowded] * 20)):
            cpu, wall = [], []
            for text in asked:
                # Another question in between, so that no vector is reused.
                vectors.near(far[-1])
                started = time.process_time(), time.perf_counter()
                pipeline.verified.answer(Query(text), pipeline.open_index(audience))
                cpu.append(1000 * (time.process_time() - started[0]))
                wall.append(1000 * (time.perf_counter() - started[1]))
            print(f"{label}, {kind}: median {statistics.median(wall):.0f} ms, {statistics.median(cpu):.0f} ms of CPU")

    show_times("before")
    [(model, size)] = database.run("SELECT DISTINCT model, length(vector) / 2 FROM verified_vector")
    filler = numpy.random.default_rng(0).normal(size=(MANY, size)) / size**0.5
    filler[: MANY // 10] += 2 * vectors.models.embedder_named(pipeline.settings.models.embedder).embed_queries(
        [crowded]
    )
    units = (filler / numpy.linalg.norm(filler, axis=1, keepdims=True)).astype("<f2")
    database.run(FILL, model=model, vectors=[vector.tobytes() for vector in units])
    database.run(SQL["new_version"])
    started = time.process_time()
    near = len(vectors.near(crowded))
    print(f"loading the vectors after a change: {1000 * (time.process_time() - started):.0f} ms of CPU")
    show_times(f"with {MANY} more, {near} of them near")
    database.run("DELETE FROM verified_answer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("handbook", type=Path, nargs="?", help="a folder with the corpus.jsonl of handbook-tts")
    parser.add_argument("--work", type=Path, help="where the index is kept")
    parser.add_argument("--part", choices=PARTS, default="held-out")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    if options.fit:
        return fit()
    if not options.handbook:
        parser.error("name the handbook's folder, or pass --fit")
    given = read_set(options.handbook, {}, QUESTIONS / "handbook-tts-held-out")
    with indexed_set(Installation.find(None), given, options.work) as indexed:
        pipeline, audience = score(indexed, options.part)
        return time_among_many(
            indexed.database, pipeline, audience, [trial.case.question.text for trial in indexed.trials]
        )


if __name__ == "__main__":
    main()
