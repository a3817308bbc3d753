"""What a process keeps between questions, of the gate's results and of the documents, ends when a right does."""

import random
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from core.access.audience import Account, Audience, Place
from core.access.rules import person_principal
from core.db.database import Database
from core.gate import grants
from core.gate.scope import open_scope
from core.oversight import moderation
from core.search import corpus
from refdesk.cli.operator import operator_entry, scope_of_operator
from tests.support.company import ANN, BOB, CY, DEE, FILES, WIKI, audience_of, wait_for
from tests.support.export import Export

PEOPLE = [ANN, BOB, CY, DEE]
ADD_DOCUMENT = """
WITH listed AS (
    INSERT INTO item (id, source, key, fingerprint, title, access_id, state) OVERRIDING SYSTEM VALUE
    SELECT %(id)s, source, %(id)s, '', '', id, 'stored' FROM access WHERE id = %(access)s
    ON CONFLICT DO NOTHING RETURNING *
)
INSERT INTO document (id, access_id, source, key, fingerprint, title, passages, terms, digest, language)
SELECT id, access_id, source, key, '', '', %(size)s, 7 * %(size)s, '', 'en' FROM listed
"""


def searched(company, who):
    """The titles that a search by this audience covers. They are read outside the scope, past the second lock."""
    with open_scope(company.database, company.settings(), audience_of(who)) as scope:
        ids = corpus.corpus_in(scope).documents.tolist()
    titles = dict(company.database.run("SELECT id, title FROM document"))
    return {titles.get(id, "deleted") for id in ids}


def publish(company, team=("ann", "bob"), view=("group:team",), with_plan=True, **settings):
    export = Export().staff("ann", "bob", "cy").group("team", *team).space("DOC", "anonymous").page(1, "Open")
    (export.page(2, "Plan", view=list(view)) if with_plan else export).save(company.folder / "wiki.zip")
    company.configure(wiki=WIKI | settings)
    assert company.index().error is None


def hide(company, undo):
    scope = scope_of_operator(company.database)
    moderation.hide(company.database, company.settings(), operator_entry("hide"), "wiki:2", undo=undo, scope=scope)


def test_each_revocation_holds_for_the_next_question_and_each_grant_too(company):
    database, both = company.database, {"Open", "Plan"}
    pair = Audience(Account(ANN), Place.PRIVATE_CHANNEL, (Account(BOB),))

    def block(undo):
        moderation.block(database, operator_entry("block"), BOB, undo=undo)

    def pause(undo):
        moderation.pause(database, operator_entry("pause"), undo=undo)

    def age():
        company.configure(wiki=WIKI | {"max_age": "1d"})
        database.run("UPDATE source SET produced = now() - interval '2 days'")

    def restore():
        publish(company)

    ways = {
        "restricted": (lambda: publish(company, view=["ann"]), restore, both, {"Open"}),
        "left the group": (lambda: publish(company, team=["ann"]), restore, both, {"Open"}),
        "deleted": (lambda: publish(company, with_plan=False), restore, {"Open"}, {"Open"}),
        "hidden": (lambda: hide(company, False), lambda: hide(company, True), {"Open"}, {"Open"}),
        "blocked": (lambda: block(False), lambda: block(True), both, set()),
        "paused": (lambda: pause(False), lambda: pause(True), set(), set()),
        "too old": (age, lambda: company.configure(wiki=WIKI), set(), set()),
        "left the settings": (company.configure, lambda: company.configure(wiki=WIKI), set(), set()),
    }
    restore()
    for way, (revoke, grant, anns, bobs) in ways.items():
        assert [searched(company, who) for who in (ANN, BOB, pair)] == [both] * 3, way
        revoke()
        assert [searched(company, who) for who in (ANN, BOB, pair)] == [anns, bobs, bobs], way
        grant()
    assert searched(company, BOB) == both


def test_grant_ends_at_its_expiry_though_nothing_is_written(company):
    publish(company, view=["ann", "bob"])
    [(expiry,)] = company.database.run(
        "UPDATE access_grant SET expires = now() + '2 s' WHERE principal LIKE '%%bob' RETURNING expires"
    )
    verdicts = set()

    def has_expired():
        with open_scope(company.database, company.settings(), audience_of(BOB)) as scope:
            [(now,)] = scope.read("SELECT now()")
            verdicts.add((now >= expiry, len(scope.accesses)))
        return now >= expiry

    wait_for(has_expired)
    assert verdicts == {(False, 2), (True, 1)}
    assert (searched(company, ANN), searched(company, BOB)) == ({"Open", "Plan"}, {"Open"})


def test_running_sync_costs_a_question_only_the_shard_that_changed(company, monkeypatch):
    calls = Counter()
    for module, name in ((grants, "_evaluate"), (corpus, "_read_shard")):
        work = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, name=name, work=work: calls.update([name]) or work(*given))

    def cost():
        calls.clear()
        searched(company, ANN)
        return calls["_evaluate"], calls["_read_shard"]

    publish(company)
    [(access,)] = company.database.run("SELECT min(id) FROM access")
    for id in (5000, 10_000):
        company.database.run(ADD_DOCUMENT, id=id, access=access, size=1)
    assert [cost(), cost()] == [(1, 3), (0, 0)]
    company.index()
    assert cost()[0] == 0
    company.database.run(ADD_DOCUMENT, id=10_001, access=access, size=1)
    assert cost() == (0, 1)


def test_revocation_does_not_wait_for_another_writer_of_the_same_shard(company):
    publish(company)
    [(access,)] = company.database.run("SELECT access_id FROM document WHERE title = 'Open'")
    assert searched(company, BOB) == {"Open", "Plan"}
    with company.database.transaction() as indexing:
        indexing.execute(ADD_DOCUMENT, {"id": 100, "access": access, "size": 1})
        indexing.execute("INSERT INTO access_grant VALUES ('someone', %s, 0, 1)", [access])
        with company.database.transaction() as revoking:
            revoking.execute("SET LOCAL lock_timeout = '2s'")
            revoking.execute("DELETE FROM item WHERE title = 'Plan'")
            revoking.execute("DELETE FROM access_grant WHERE access_id <> %s", [access])
        assert searched(company, BOB) == {"Open"}
    assert searched(company, BOB) == {"Open", ""}
    company.database.run("UPDATE document SET terms = 1")
    assert company.database.run("SELECT count(*) FROM stamp WHERE of_table = 'document'") == [(1,)]


def write_something(rng, connection):
    """Make one random change, by hand and so also in ways that no sync does."""
    given = {
        "id": rng.choice([1, 2, 4095, 4096, 4097, 9000, 9001, 2**31 - 1]),
        "access": rng.randint(1, 4),
        "who": person_principal(rng.choice(PEOPLE)),
        "size": rng.randint(0, 9),
        "expires": rng.choice([None, None, "2020-01-01", "infinity"]),
    }
    statements = {
        ADD_DOCUMENT: 12,
        "UPDATE document SET access_id = %(access)s WHERE id = %(id)s": 6,
        "UPDATE document SET passages = %(size)s WHERE access_id = %(access)s": 3,
        "DELETE FROM item WHERE id = %(id)s": 3,
        "INSERT INTO access_grant VALUES (%(who)s, %(access)s, 0, 1, %(expires)s)": 18,
        "UPDATE access_grant SET expires = %(expires)s WHERE principal = %(who)s": 3,
        "DELETE FROM access_grant WHERE principal = %(who)s AND access_id = %(access)s": 6,
    }
    connection.execute(rng.choices([*statements], [*statements.values()])[0], given)


def by_the_rule(database, people):
    """The accesses and documents of an audience, worked out afresh with none of the product's code."""
    live = database.run("SELECT principal, access_id FROM access_grant WHERE coalesce(expires > now(), true)")
    accesses = set.intersection(*({id for name, id in live if name == person_principal(who)} for who in people))
    rows = database.run("SELECT id, passages, terms FROM document WHERE access_id = ANY(%(ids)s)", ids=[*accesses])
    return accesses, sorted(row.id for row in rows), sum(row.passages for row in rows), sum(row.terms for row in rows)


def found_in(scope):
    found = corpus.corpus_in(scope)
    return scope.accesses, found.documents.tolist(), found.passages, found.terms


@pytest.mark.parametrize("seed", range(2))
def test_kept_results_equal_fresh_ones_in_two_copies_of_a_database_and_in_old_snapshots(company, servers, seed):
    rng = random.Random(seed)
    company.configure(files=FILES)
    settings, url = company.settings(), company.environment["REFDESK_DATABASE_URL"]
    company.database.run("INSERT INTO source (name, served) VALUES ('files', true)")
    company.database.run(
        "INSERT INTO access (source, digest, definition) SELECT 'files', int4send(generate_series(1, 4)), '[]'"
    )
    with company.database.transaction() as connection:
        for _ in range(25):
            write_something(rng, connection)
    name = company.database.name
    company.database.close()
    audiences = [[ANN], [BOB], [ANN, BOB], PEOPLE]
    outcomes = set()

    with closing(Database(servers.new_database(name))) as copy, closing(Database(url)) as original:
        for _ in range(60):
            database, people = rng.choice([original, copy]), rng.choice(audiences)
            audience = Audience(Account(people[0]), Place.PRIVATE_CHANNEL, tuple(map(Account, people[1:])))
            before = by_the_rule(database, people)
            with ExitStack() as stack:
                earlier = stack.enter_context(open_scope(database, settings, audience))
                with database.transaction() as connection, connection.transaction(force_rollback=rng.random() < 0.1):
                    write_something(rng, connection)
                later = stack.enter_context(open_scope(database, settings, audience))
                after = by_the_rule(database, people)
                assert [found_in(scope) for scope in (later, earlier, later)] == [after, before, after]
            outcomes |= {("gained", set(after[1]) > set(before[1])), ("lost", set(after[1]) < set(before[1]))}
        assert outcomes >= {("gained", True), ("lost", True)}

        for table, part in (("document", 1), ("access_grant", 0)):
            original.run("INSERT INTO access_grant VALUES (%(who)s, 1, 0, 1)", who=person_principal(ANN))
            original.run(ADD_DOCUMENT, id=7 + part, access=1, size=1)
            for is_there in (True, False):
                with open_scope(original, settings, audience_of(ANN)) as scope:
                    assert bool(found_in(scope)[part]) == is_there
                original.run(f"TRUNCATE {table} CASCADE")
