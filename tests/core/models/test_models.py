import numpy
import onnx
import platformdirs
import pytest

from core.errors import RefdeskError
from core.models import int8
from core.models.calibration import calibration_for
from core.models.embedder import LocalEmbedder
from core.models.load import preload
from core.models.reranker import LocalReranker
from core.models.spans import LocalSpanExtractor
from core.settings.schema import ModelSettings
from tests.support.company import EMBEDDER

QUESTION = "How long is parental leave?"
TEXTS = ["Parents get 16 weeks of leave.", "Leave your bike in the yard.", "The build runs at night. " * 30]
TOPICS = [
    "The office opens at eight, and visitors sign in at the desk before someone comes down to fetch them.",
    "Meeting rooms are booked in the calendar, and a booking ends if nobody has come after ten minutes.",
    "The kitchen is cleaned every Friday, so take home whatever you keep in the fridge by Thursday night.",
    "Printers are on each floor, and they print only once you hold your badge against the reader.",
]


@pytest.mark.parametrize(("small", "cosine", "logits"), [(True, 0.97, 1.0), (False, 0.9999, 0.01)])
def test_models_agree_with_sentence_transformers(company, small, cosine, logits):
    # Importing it takes seconds, which the fast tests would pay too.
    from sentence_transformers import CrossEncoder, SentenceTransformer

    company.configure(models={"int8": small})
    chosen = company.settings().models
    expected = SentenceTransformer(EMBEDDER).encode(TEXTS, normalize_embeddings=True)
    assert (LocalEmbedder(chosen).embed_passages(TEXTS) * expected).sum(axis=1).min() > cosine
    scores = CrossEncoder(chosen.reranker).predict([(QUESTION, text) for text in TEXTS])
    assert numpy.allclose(LocalReranker(chosen).score(QUESTION, TEXTS), scores, atol=logits)


@pytest.mark.model
def test_default_embedder_keeps_its_results_in_its_own_layout():
    """Only the last two texts lose tokens. The longest reaches beyond the local layers' window, and is cut short."""
    chosen, texts = ModelSettings(), ["", *TEXTS, " ".join(f"Room {n} seats {n % 7}." for n in range(200))]
    expected = LocalEmbedder(ModelSettings(int8=False)).embed_passages(texts)
    cosines = (LocalEmbedder(chosen).embed_passages(texts) * expected).sum(axis=1)
    assert (cosines[:3].min() > 0.997, cosines[3:].min() > 0.97) == (True, True)
    exported = platformdirs.user_cache_path("refdesk") / "models" / int8._key("embedder", chosen.embedder) / int8.MODEL
    assert "MultiHeadAttention" in {node.op_type for node in onnx.load(exported).graph.node}


@pytest.mark.model
@pytest.mark.parametrize("place", range(len(TOPICS)))
def test_default_embedder_keeps_a_fact_wherever_it_stands_in_a_long_passage(place):
    embedder, filler = LocalEmbedder(ModelSettings()), list(TOPICS)
    passages = [" ".join([*filler[:place], fact, *filler[place:]]) for fact in TEXTS[:2]]
    scores = embedder.embed_queries([QUESTION, "Where do I park my bicycle?"]) @ embedder.embed_passages(passages).T
    assert scores.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.model
def test_reranker_gives_the_same_states_in_eight_bits_as_in_a_padded_batch_on_pytorch():
    small, whole = (LocalReranker(ModelSettings(int8=each)).read(QUESTION, TEXTS) for each in (True, False))
    for one, other in zip(small, whole, strict=True):
        assert numpy.corrcoef(one.states, other.states)[0, 1] > 0.99
    assert len(small[0].states) == len(calibration_for(ModelSettings()).weights.ranking_probe.weights)


@pytest.mark.model
@pytest.mark.parametrize("role", ["reranker", "reader"])
def test_default_reranker_and_reader_are_exported_with_fused_attention(role):
    """An export is kept only if it agrees with the original, and the tests above and below check its results."""
    preload(chosen := ModelSettings(), role)
    exported = platformdirs.user_cache_path("refdesk") / "models" / int8._key(role, getattr(chosen, role)) / int8.MODEL
    assert "MultiHeadAttention" in {node.op_type for node in onnx.load(exported).graph.node}


def test_score_does_not_depend_on_what_else_is_scored(company):
    chosen = company.settings().models
    assert LocalReranker(chosen).score(QUESTION, TEXTS)[:1] == LocalReranker(chosen).score(QUESTION, TEXTS[:1])


def test_reader_finds_the_answer_only_where_there_is_one(company):
    there, absent = LocalSpanExtractor(company.settings().models).extract(QUESTION, TEXTS[:2])
    assert (TEXTS[0][there.start : there.end], there.margin > 0 > absent.margin) == ("16 weeks", True)


def test_model_of_the_wrong_kind_is_refused(company):
    company.configure(models={"reader": EMBEDDER, "int8": False})
    with pytest.raises(RefdeskError, match=r"models\.reader.*not trained as a reader"):
        preload(company.settings().models, "reader")
