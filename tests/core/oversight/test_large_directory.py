"""What `status` works out for everyone at once, compared with asking the gate about each person in turn."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from core.access.audience import Account
from core.access.directory import Directory, Hint, Membership, User
from core.access.rules import (
    EVERYONE,
    ORGANIZATION,
    Access,
    Clause,
    Grant,
    domain_principal,
    group_principal,
    link_principal,
    user_principal,
)
from core.gate import grants
from core.gate.readers import any_employee, identify
from core.gate.scope import admitted
from core.oversight import readership, status, unresolved
from core.oversight.nesting import Nesting
from core.oversight.principals import describe
from core.oversight.readership import readable_by_anyone
from core.oversight.unresolved import Granted, count_documents
from ingest.sync import directory
from ingest.sync.directory import _stored, store_directory
from ingest.sync.writes import store_accesses
from tests.support.company import FILES

IDS = [f"u{number}" for number in range(10)]
ADDRESSES = [f"p{number}@{'acme' if number % 4 else 'partner'}.example" for number in range(12)]
GROUPS = [f"g{number}" for number in range(12)]
SOURCES = ["a", "b", "retired"]
PAST, FUTURE = datetime(2001, 1, 1, tzinfo=UTC), datetime(2999, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(readership, "_PEOPLE_AT_ONCE", 5)
    monkeypatch.setattr(status, "_PRINCIPALS_AT_ONCE", 5)
    monkeypatch.setattr(unresolved, "_ACCESSES_AT_ONCE", 7)
    monkeypatch.setattr(directory, "_STATEMENTS_A_PART", 4)
    monkeypatch.setattr(grants, "_READERS_AT_ONCE", 1)


def random_directory(rng):
    members = [Membership(group=rng.choice(GROUPS), member=m) for m in rng.choices(IDS + ADDRESSES + GROUPS, k=16)]
    everyone = [Membership(group=rng.choice(GROUPS), member="all", kind="everyone")] * (rng.random() < 0.4)
    return Directory(
        users=tuple(
            User(ids=(id,), address=rng.choice([None, *ADDRESSES]), active=rng.random() < 0.9)
            for id in rng.sample(IDS, 2)
        ),
        links=tuple((name, rng.choice(ADDRESSES)) for name in rng.sample(IDS + IDS + ADDRESSES, 4)),
        flags=((rng.choice(ADDRESSES), rng.choice(["guest", "suspended"])),),
        groups=tuple(rng.sample(GROUPS, 6)),
        memberships=(*members, *everyone),
        hints=(Hint(kind="group", name=rng.choice(GROUPS), label="Sales"),),
    )


def random_access(rng, source):
    principals = [user_principal(source, name) for name in rng.sample(IDS + ADDRESSES, 8)]
    principals += [group_principal(source, name) for name in GROUPS]
    principals += [EVERYONE, domain_principal("acme.example"), link_principal(source)]
    clauses = []
    for number in range(rng.randint(1, 3)):
        named = rng.sample(principals, rng.choice([0, *[1, 2, 3] * 5]))
        grants = frozenset(Grant(principal, rng.choice([None, None, None, PAST, FUTURE])) for principal in named)
        clauses.append(Clause(origin=str(number), grants=grants))
    return Access(tuple(clauses))


def populate(company, rng):
    """Store a random company without a sync, and return each source's accesses by id, with their documents."""
    employees = rng.choice([{}, {"employees": rng.choice(GROUPS)}, {"employees": f"a:{rng.choice(GROUPS)}"}])
    wiki = {"kind": "confluence", "path": "wiki.zip", "everyone": rng.sample(GROUPS, 1)}
    company.configure(employees, a=wiki, b=FILES)
    stored = {}
    with company.database.transaction() as connection:
        connection.execute("DELETE FROM source; DELETE FROM directory; DELETE FROM blocked")
        connection.execute("INSERT INTO blocked VALUES (%(who)s, %(who)s)", {"who": rng.choice(ADDRESSES)})
        for issuer in rng.sample([ORGANIZATION, *SOURCES], 4):
            store_directory(connection, issuer, random_directory(rng))
        for source in SOURCES:
            connection.execute("INSERT INTO source (name, served) VALUES (%s, true)", [source])
            ids = store_accesses(connection, source, [random_access(rng, source) for _ in range(30)])
            stored[source] = {
                ids[each]: (each, rng.randint(1, 6)) for each in sorted(ids, key=lambda a: str(a.to_json()))
            }
            for id, (_, documents) in stored[source].items():
                connection.execute(ADD_DOCUMENTS, {"source": source, "id": id, "documents": documents})
    return stored


ADD_DOCUMENTS = """
WITH items AS (
    INSERT INTO item (source, key, fingerprint, title, access_id, state)
    SELECT %(source)s, %(id)s::text || '-' || n, '', '', %(id)s, 'stored'
    FROM generate_series(1, %(documents)s::int) AS n
    RETURNING *
)
INSERT INTO document (id, access_id, source, key, fingerprint, title, passages, terms, digest, language)
SELECT id, access_id, source, key, '', '', 0, 0, '', '' FROM items
"""


def nested_in(principals, pairs):
    found = set(principals)
    while more := {member for member, group in pairs if group in found} - found:
        found |= more
    return found


def test_status_agrees_with_asking_about_each_person(company):
    outcomes = Counter()
    for seed in range(10):
        rng = random.Random(seed)
        stored, settings = populate(company, rng), company.settings()
        with company.database.snapshot() as connection:
            pairs = connection.execute("SELECT holder, held FROM holding WHERE held LIKE 'group:%'").fetchall()
            named = {row[0] for row in connection.execute("SELECT principal FROM access_grant")}
            named |= {row[0] for row in connection.execute("SELECT holder FROM holding")}
            known = [address for address in ADDRESSES if any(each.endswith(f":{address}") for each in named)]
            people = [identify(connection, settings, [Account(address)])[0] for address in known]
            each = [admitted(connection, settings, [one]) for one in [*people, any_employee(connection, settings)]]
            readable = frozenset().union(*each)
            assert readable_by_anyone(connection, settings) == readable, seed
            outcomes["only some people"] += len(readable - each[-1])

            staff = [n for n, one in enumerate(people) if one.standing == "employee"]
            together = admitted(connection, settings, [people[n] for n in staff])
            assert not staff or together == frozenset.intersection(*(each[n] for n in staff)), seed
            described = describe(connection, settings, named)

        for name, source in status.status(company.database, settings).items():
            needed, blocking, unreadable = Counter(), Counter(), 0
            for id, (rule, documents) in stored[name].items():
                blocked = documents if id not in readable and name != "retired" else 0
                unreadable += blocked
                for principal in nested_in({g.principal for c in rule.clauses for g in c.grants}, pairs):
                    needed[principal] += documents
                    blocking[principal] += blocked
            assert source.unreadable == unreadable, seed
            expected = unresolved.unresolved(needed, blocking, described)
            assert (source.unresolved_groups, source.unresolved_users) == expected, seed
            outcomes.update(unreadable=unreadable, groups=len(expected[0]), users=len(expected[1]))
    assert min(outcomes.values()) > 50


def test_groups_nested_twenty_thousand_deep_in_a_loop_are_counted():
    members = Nesting({f"g{number}": [f"g{(number + 1) % 20_000}"] for number in range(20_000)})
    counts = count_documents([Granted(["g7"], 5), Granted(["g19000", "g3"], 2), Granted(["other"], 1)], members)
    assert counts == {"other": 1} | {f"g{number}": 7 for number in range(20_000)}


def test_bits_reach_what_a_plain_walk_reaches_in_random_graphs():
    for seed in range(300):
        rng = random.Random(seed)
        edges = {group: rng.choices(GROUPS + IDS[:2], k=rng.randint(0, 3)) for group in rng.sample(GROUPS, 10)}
        pairs = [(target, group) for group, targets in edges.items() for target in targets]
        starts = rng.sample(GROUPS, 3)
        bits, expected = {start: 1 << number for number, start in enumerate(starts)}, Counter()
        for start, bit in bits.items():
            expected.update(dict.fromkeys(nested_in({start}, pairs), bit))
        Nesting(edges).spread(bits)
        assert bits == expected, seed


def test_large_directory_is_stored_in_parts_and_read_back_whole(company):
    directory = Directory.of([random_directory(random.Random(0))])
    with company.database.transaction() as connection:
        store_directory(connection, "a", directory)
        assert connection.execute("SELECT jsonb_array_length(statements) FROM directory").fetchone()[0] > 5
        assert _stored(connection, "a") == directory
