import numpy
import pytest

from core.search.codes import Codes, candidates, encode


def unit(vectors):
    return (vectors / numpy.linalg.norm(vectors, axis=-1, keepdims=True)).astype(numpy.float32)


def shards_of(vectors, size):
    """Passage n is in document n."""
    parts = numpy.split(numpy.arange(len(vectors)), range(size, len(vectors), size))
    return [Codes.from_bytes(encode(ids, ids, vectors[ids]).to_bytes()) for ids in parts]


@pytest.mark.parametrize("dimensions", [100, 384, 1024])
@pytest.mark.parametrize("share", [1, 0.3, 0.1])
def test_candidates_are_in_scope_and_hold_the_nearest(dimensions, share):
    """As with real embedders, all vectors lean one way, vary in few directions, and have an outsize dimension."""
    rng = numpy.random.default_rng(0)
    drawn = rng.normal(size=(6021, 20)) @ rng.normal(size=(20, dimensions)) + 8 * rng.normal(size=dimensions)
    drawn[:, 0] *= 5
    questions, vectors = numpy.split(unit(drawn + 2 * rng.normal(size=drawn.shape)), [20])
    # Sorted, each shard has a mean of its own. The last has one vector.
    vectors = vectors[numpy.argsort(vectors[:, 1])]
    in_scope = numpy.append(rng.random(len(vectors)) < share, False)
    shards, found = shards_of(vectors, 1000), 0
    for question in questions:
        suggested = candidates(shards, in_scope, int(in_scope.sum()), question, 10, 80)
        assert len(set(suggested)) == 80 and in_scope[suggested].all()
        found += len(set(numpy.argsort(-numpy.where(in_scope[:-1], vectors @ question, -2))[:10]) & set(suggested))
    assert found >= 0.98 * 10 * len(questions)


def test_copies_of_one_text_give_no_more_candidates_than_were_asked_for_and_crowd_out_no_better_one():
    vectors = unit(numpy.ones((3000, 64)))
    vectors[2500] = question = unit(numpy.arange(64.0) - 20)
    suggested = candidates(shards_of(vectors, 1000), numpy.ones(3001, bool), 3000, question, 2, 16)
    assert len(suggested) == 16 and 2500 in suggested


def test_documents_past_the_end_of_the_scope_are_outside_it():
    vectors = unit(numpy.random.default_rng(0).normal(size=(10, 8)))
    scopes = ([False, True, False], [False])
    assert [candidates(shards_of(vectors, 4), numpy.array(each), sum(each), vectors[9], 1, 8) for each in scopes] == [
        [1],
        [],
    ]
