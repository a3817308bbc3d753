"""A seeded company of any size, written straight into the database.

Its text is real: windows on the public sets, with one word in seven swapped for a nearby one.
Its vectors are synthetic: each mixes the real vectors of its window's topic and of two neighbouring topics,
with noise that varies as real vectors do.
It has 10,000 people, 2,000 nested groups and 20,000 accesses, in 400 spaces that follow the topics.
"""

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy

from bench import texts
from core.access.directory import Directory, Membership, User
from core.access.rules import EVERYONE, Access, Clause, Grant, group_principal, user_principal
from core.db.database import Connection, Database, copy_rows
from core.language.terms import terms
from core.models.embedder import LocalEmbedder
from core.search.segment import plain_postings
from core.settings.schema import Settings
from ingest.sync import segments
from ingest.sync.directory import store_directory
from ingest.sync.writes import store_accesses

SOURCE = "company"
SETTINGS = f'[organization]\ndomains = ["acme.example"]\n[sources.{SOURCE}]\nkind = "folder"\npath = "."\n'
SHARES = (1, 0.3, 0.05, 0.01, 0.001)
ASKERS = 4
PEOPLE, SPACES, TEAMS, ACCESSES, TOPICS = 10_000, 400, 4, 20_000, 3000
PASSAGES_IN_DOCUMENT = 5
_WORDS_OF_A_SET = 700_000
_SHORTEST, _LONGEST = 90, 170
_NEIGHBOURS = 30
# In documents. Their postings fill one segment.
_BATCH = 10_000


def employee(number: int) -> str:
    """Return an employee's address."""
    return f"person{number}@acme.example"


def asker(share: float, number: int) -> str:
    """Return the address of someone who sees this share of the passages.

    They are guests, since every employee sees more than the smallest share.
    """
    return f"sees{share}-{number}@partner.example"


@dataclass(frozen=True)
class Topics:
    """The words of the public sets in a row, and the vectors of evenly spaced windows on them."""

    words: numpy.ndarray
    terms: numpy.ndarray
    """The distinct terms, after a 0."""
    term_of_word: numpy.ndarray
    """For each word, the place of its first term in `terms`, or 0 if it has none."""
    vectors: numpy.ndarray

    @cached_property
    def neighbours(self) -> numpy.ndarray:
        """Return the nearest other topics of each."""
        return numpy.argsort(-self.vectors @ self.vectors.T, axis=1)[:, 1 : _NEIGHBOURS + 1]

    @cached_property
    def spread(self) -> numpy.ndarray:
        """Return the matrix that gives white noise the vectors' covariance."""
        covariance = numpy.cov(self.vectors.T) + 1e-9 * numpy.eye(self.vectors.shape[1])
        return numpy.linalg.cholesky(covariance).astype(numpy.float32)


def read_topics(sets: Path, settings: Settings, cache: Path) -> Topics:
    """Return the topics of the public sets. Their vectors are embedded once, and kept in `cache`."""
    words = []
    for corpus in sorted(sets.glob("*/corpus.jsonl")):
        english = (d["text"] for d in texts.lines(corpus) if texts.is_english(d))
        words += [word for word in " ".join(english).split() if word.isascii() and len(word) < 30][:_WORDS_OF_A_SET]
    term_of = {word: (terms(word, "en") or [0])[0] for word in set(words)}
    if not cache.exists():
        stride = len(words) // TOPICS
        middles = [" ".join(words[at : at + _SHORTEST]) for at in range(stride // 2, len(words), stride)][:TOPICS]
        numpy.save(cache, LocalEmbedder(settings.models).embed_passages(middles))
    place_of = {term: place for place, term in enumerate([0, *sorted(set(term_of.values()) - {0})])}
    places = numpy.array([place_of[term_of[word]] for word in words], numpy.int32)
    # Equal words are one object, which keeps joining them within the processor's cache.
    return Topics(numpy.array([*map(sys.intern, words)], object), numpy.array([*place_of]), places, numpy.load(cache))


def generate(database: Database, settings: Settings, topics: Topics, passages: int) -> None:
    """Write a company with this many passages into an empty database. Its vectors are left as after an upgrade."""
    rng = numpy.random.default_rng(0)
    model, count = settings.models.embedder, passages // PASSAGES_IN_DOCUMENT
    sizes = 1 / (numpy.arange(SPACES) + 20)
    sizes = rng.permutation(sizes / sizes.sum())
    space_of_access = numpy.concatenate([numpy.arange(SPACES), rng.choice(SPACES, ACCESSES - SPACES, p=sizes)])
    # Each access has a document. Most of the others have only their space's permissions.
    drawn = numpy.where(rng.random(count) < 0.7, rng.choice(SPACES, count, p=sizes), rng.integers(ACCESSES, size=count))
    access_of = rng.permutation(numpy.concatenate([numpy.arange(ACCESSES), drawn])[:count])
    space_of = space_of_access[access_of]
    own_topic = ((space_of + rng.random(count)) * TOPICS / SPACES).astype(int)
    topic_of = numpy.where(rng.random(count) < 0.8, own_topic, rng.integers(TOPICS, size=count))
    directory, members = _directory(rng, numpy.bincount(space_of, minlength=SPACES) / count)
    accesses = [_access(rng, number, space, members[space]) for number, space in enumerate(space_of_access)]

    with database.transaction() as connection:
        connection.execute("INSERT INTO source (name, served, model) VALUES (%s, true, %s)", [SOURCE, model])
        store_directory(connection, SOURCE, directory)
        ids = store_accesses(connection, SOURCE, accesses)
        items = ((SOURCE, n, "", f"Page {n}", ids[accesses[a]], "stored") for n, a in enumerate(access_of, start=1))
        copy_rows(connection, "COPY item (source, key, fingerprint, title, access_id, state) FROM STDIN", items)
        later = _drop_checks(connection)
        lengths = _write_passages(connection, rng, topics, topic_of, model)
        connection.execute(
            """INSERT INTO document (id, access_id, source, key, fingerprint, title, digest, language, passages, terms)
            SELECT id, access_id, source, key, '', title, int8send(id), 'en', %s, terms
            FROM item JOIN unnest(%s::integer[]) WITH ORDINALITY AS sized (terms, id) USING (id) ORDER BY id""",
            [PASSAGES_IN_DOCUMENT, lengths],
        )
        for statement in later:
            connection.execute(statement)
        connection.execute("INSERT INTO vector_backlog SELECT max(id) FROM passage")
    database.run("VACUUM ANALYZE")


def _teams(space: int) -> list[str]:
    """Return the names of a space's teams."""
    return [f"team{space}-{team}" for team in range(TEAMS)]


def _directory(rng: numpy.random.Generator, shares: numpy.ndarray) -> tuple[Directory, list[list[str]]]:
    """Return the company's directory and each space's members, given each space's share of the documents.

    Teams nest in pairs inside their space's group, and one pair is a loop.
    """
    nested = [("team0-1", "team0-0")]
    for space in range(SPACES):
        a, b, c, d = _teams(space)
        nested += [(f"space{space}", a), (a, b), (f"space{space}", c), (c, d)]
    joined, members = [], [[] for _ in range(SPACES)]
    for number in range(PEOPLE):
        for space in rng.choice(SPACES, 8, replace=False):
            joined.append((_teams(space)[rng.integers(TEAMS)], employee(number)))
            members[space].append(employee(number))
    for share in SHARES:
        for number in range(ASKERS):
            left = share + 1e-9
            for space in rng.permutation(SPACES):
                if shares[space] <= left:
                    left -= shares[space]
                    joined += [(team, asker(share, number)) for team in _teams(space)]
    rows = [Membership(group=group, member=member, kind="group") for group, member in nested]
    rows += [Membership(group=group, member=member, kind="user") for group, member in joined]
    users = tuple(User(ids=(address,), address=address) for address in sorted({member for _, member in joined}))
    return Directory(users=users, groups=tuple({row.group: None for row in rows}), memberships=tuple(rows)), members


def _access(rng: numpy.random.Generator, number: int, space: int, members: list[str]) -> Access:
    """Return a space's access, with random restrictions unless `number` is that of the space itself.

    One space in ten is organization-wide. A restriction names a team and a few people.
    """
    viewers = [group_principal(SOURCE, f"space{space}"), *([EVERYONE] if space % 10 == 0 else [])]
    clauses = [Clause(origin=f"space {space}", grants=frozenset(map(Grant, viewers)))]
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3, 4]) if number >= SPACES else 0):
        named = [user_principal(SOURCE, members[at]) for at in rng.integers(len(members), size=rng.integers(1, 6))]
        named.append(group_principal(SOURCE, _teams(space)[rng.integers(TEAMS)]))
        clauses.append(Clause(origin=f"restriction {number}", grants=frozenset(map(Grant, named))))
    return Access(tuple(clauses))


def _drop_checks(connection: Connection) -> list[str]:
    """Drop the foreign keys and triggers that slow a bulk load, and return the statements that put them back."""
    keys = connection.execute(
        """SELECT conrelid::regclass::text AS owner, conname, pg_get_constraintdef(oid) AS definition FROM pg_constraint
        WHERE contype = 'f' AND conrelid::regclass::text IN ('passage', 'embedding')"""
    ).fetchall()
    for owner, name, _ in keys:
        connection.execute(f"ALTER TABLE {owner} DROP CONSTRAINT {name}")
    connection.execute("ALTER TABLE embedding DISABLE TRIGGER USER")
    restored = [f"ALTER TABLE {owner} ADD CONSTRAINT {name} {definition} NOT VALID" for owner, name, definition in keys]
    return [*restored, "ALTER TABLE embedding ENABLE TRIGGER USER"]


def _write_passages(
    connection: Connection, rng: numpy.random.Generator, topics: Topics, topic_of: numpy.ndarray, model: str
) -> list[int]:
    """Write the passages with their postings and vectors, and return each document's number of terms."""
    lengths = []
    for first in range(0, len(topic_of), _BATCH):
        topic = topic_of[first : first + _BATCH].repeat(PASSAGES_IN_DOCUMENT)
        numbers = first * PASSAGES_IN_DOCUMENT + numpy.arange(len(topic))
        ids, documents = numbers + 1, numbers // PASSAGES_IN_DOCUMENT + 1
        places, sizes = _windows(rng, len(topics.words), topic)
        rows = (
            (document, (id - 1) % PASSAGES_IN_DOCUMENT, str(id), "", " ".join(topics.words[window[:size]].tolist()))
            for id, document, window, size in zip(ids.tolist(), documents.tolist(), places, sizes, strict=True)
        )
        copy_rows(connection, "COPY passage (document_id, position, digest, section, text) FROM STDIN", rows)

        found = numpy.where(numpy.arange(_LONGEST) < sizes[:, None], topics.term_of_word[places], 0)
        length = numpy.count_nonzero(found, axis=1)
        lengths += length.reshape(-1, PASSAGES_IN_DOCUMENT).sum(axis=1).tolist()
        row, term, frequency = _counted(found)
        postings = plain_postings(
            term=topics.terms[term], passage=ids[row], document=documents[row], frequency=frequency, length=length[row]
        )
        segments.insert_postings(connection, postings)

        # In its binary form, a halfvec starts with two 16-bit numbers: its dimensions, and 0.
        vectors = numpy.pad(_vectors(rng, topics, topic).astype("f2").view("u2"), [(0, 0), (2, 0)]).astype(">u2")
        vectors[:, 0] = topics.vectors.shape[1]
        columns = [(">i8", ids), (">i4", documents), (f"S{len(model)}", model.encode())]
        columns.append(((">u2", vectors.shape[1]), vectors))
        copy_columns(connection, "embedding (passage_id, document_id, model, vector)", columns)
    return lengths


def _windows(rng: numpy.random.Generator, words: int, topic: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Return for each of these topics a row of positions of words, and how many of them one passage has."""
    stride = words // TOPICS
    places = (topic * stride + rng.integers(stride, size=len(topic)))[:, None] + numpy.arange(_LONGEST)
    swapped = rng.integers(7, size=places.shape, dtype=numpy.uint8) == 0
    places[swapped] += rng.integers(-stride, stride, swapped.sum())
    return places % words, rng.integers(_SHORTEST, _LONGEST, len(topic))


def _counted(rows: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray, numpy.ndarray]:
    """Return parallel arrays of a row's number, a value other than 0 in that row, and how often it is there."""
    ordered = numpy.sort(rows, axis=1)
    starts = numpy.flatnonzero(numpy.diff(ordered, axis=1, prepend=-1))
    values, counts = ordered.ravel()[starts], numpy.diff(starts, append=ordered.size)
    return starts[values != 0] // rows.shape[1], values[values != 0], counts[values != 0]


def _vectors(rng: numpy.random.Generator, topics: Topics, topic: numpy.ndarray) -> numpy.ndarray:
    """Return a vector for each passage. Of its two neighbouring topics, it shares one with its whole document."""
    shared = rng.integers(_NEIGHBOURS, size=len(topic) // PASSAGES_IN_DOCUMENT).repeat(PASSAGES_IN_DOCUMENT)
    mixed = rng.standard_normal((len(topic), len(topics.spread)), numpy.float32) @ (0.5 * topics.spread.T)
    mixed += 0.6 * topics.vectors[topic]
    for neighbour in (shared, rng.integers(_NEIGHBOURS, size=len(topic))):
        mixed += 0.3 * topics.vectors[topics.neighbours[topic, neighbour]]
    return mixed / numpy.linalg.norm(mixed, axis=1, keepdims=True)


def copy_columns(connection: Connection, table: str, columns: list[tuple]) -> None:
    """Copy (type, values) columns of fixed widths into a "table (columns)", in PostgreSQL's binary format."""
    fields = [(">i2", len(columns))]
    for kind, values in columns:
        fields += [(">i4", numpy.dtype(kind).itemsize), (kind, values)]
    rows = numpy.empty(len(columns[0][1]), [(f"f{number}", kind) for number, (kind, _) in enumerate(fields)])
    for number, (_, values) in enumerate(fields):
        rows[f"f{number}"] = values
    with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff")


def read_columns(database: Database, query: str, *kinds: object) -> list[numpy.ndarray]:
    """Return the columns of a query as arrays, given their fixed-width types."""
    fields = [">i2", *(each for kind in kinds for each in (">i4", kind))]
    data = bytearray()
    with (
        database.transaction() as connection,
        connection.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT binary)") as copy,
    ):
        for row in copy:
            data += row
    rows = numpy.frombuffer(memoryview(data)[19:-2], [(f"f{number}", kind) for number, kind in enumerate(fields)])
    return [rows[f"f{number}"] for number in range(2, len(fields), 2)]
