"""Published models, loaded by name."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from afterwit.encoders import load_embedder
from benchmarks.encoders import float_vectors

NOTES = [
    "Mira moved to Porto last spring and lives near the river.",
    "The deploy failed because the database password had expired.",
    "Tom is allergic to peanuts.",
    "ok",
    "We adopted a grey kitten, and she has already shredded the curtains, the sofa and most of my patience.",
]
QUESTIONS = ["Where does Mira live?", "Why did the release break?", "What food must Tom avoid?"]
ALLERGY_QUESTIONS = [
    "谁对花生过敏？",
    "ピーナッツアレルギーがあるのは誰ですか",
    "땅콩 알레르기가 있는 사람은 누구입니까?",
    "У кого аллергия на арахис?",
    "من لديه حساسية من الفول السوداني؟",
    "मूंगफली से किसे एलर्जी है?",
]


@pytest.fixture(scope="module")
def multilingual(model_cache):
    return load_embedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", model_cache)


def nearest(embedder, questions):
    vectors = embedder.embed_passages(NOTES)
    return [int(np.argmax(vectors @ embedder.embed_query(question))) for question in questions]


def test_a_question_lands_nearest_its_answer(embedder):
    assert nearest(embedder, QUESTIONS) == [0, 1, 2]


def test_the_reranker_puts_the_answer_first(reranker):
    assert [int(np.argmax(reranker.score(question, NOTES))) for question in QUESTIONS] == [0, 1, 2]


def test_the_reranker_gives_the_logits_of_the_float_model(reranker):
    # From sentence-transformers' CrossEncoder, in float32.
    assert reranker.score(QUESTIONS[0], NOTES) == pytest.approx([7.52, -11.29, -11.27, -9.92, -11.26], abs=0.3)


def test_safetensors_and_onnx_sources_agree_with_float32(embedder, model_cache):
    reference = float_vectors(NOTES)
    for model in (embedder, load_embedder("Xenova/all-MiniLM-L6-v2", model_cache)):
        cosines = (model.embed_passages(NOTES) * reference).sum(axis=1)
        assert cosines.mean() > 0.985
        assert cosines.min() > 0.97


def test_the_multilingual_embedder_finds_english_notes_from_other_languages(multilingual):
    assert set(nearest(multilingual, [*ALLERGY_QUESTIONS, "Wer ist gegen Erdnüsse allergisch?"])) == {2}


@pytest.mark.parametrize("question", [*ALLERGY_QUESTIONS, "ใครแพ้ถั่วลิสง"])
def test_coverage_tells_which_models_can_read_a_script(embedder, reranker, multilingual, question):
    assert max(embedder.coverage(question), reranker.coverage(question)) < 0.1
    assert multilingual.coverage(question) > 0.9


@pytest.mark.parametrize(
    "text", [*NOTES, "getUserById kubectl x86_64 0x3fa9c1 ERR_CONN_RESET", "Where does José live? 🎉", "2024-05-01", ""]
)
def test_english_and_code_are_covered(embedder, text):
    assert embedder.coverage(text) > 0.9


def test_mixed_text_is_partly_covered(embedder):
    assert 0.2 < embedder.coverage("kubernetes 部署失败") < 0.8


def test_no_texts_give_no_rows(embedder, reranker):
    assert embedder.embed_passages([]).shape == (0, embedder.dimensions) == (0, 384)
    assert reranker.score("anything", []).shape == (0,)


def test_any_text_gets_a_unit_vector_and_a_score(embedder, multilingual, reranker):
    draw = random.Random(0)
    noise = ["".join(chr(draw.randrange(top)) for _ in range(20)) for top in (0x80, 0x3000, 0x110000) * 5]
    texts = ["", " \n", "\0", "\ud800", "[SEP] [CLS] </s>", "x" * 10**6, "word " * 10**6, "語" * 10**6, *noise]
    for model in (embedder, multilingual):
        vectors = model.embed_passages(texts)
        assert vectors.dtype == np.float32
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    for text in texts:
        assert np.isfinite(reranker.score(text, [text])).all()
        assert 0 <= embedder.coverage(text) <= 1


def test_a_very_long_query_leaves_room_for_the_text(reranker):
    scores = reranker.score("Where does Mira live? " * 5000, NOTES)
    assert np.argmax(scores) == 0


def test_a_result_does_not_depend_on_the_other_texts_in_the_call(embedder, reranker):
    assert np.array_equal(embedder.embed_passages(NOTES), [embedder.embed_passages([note])[0] for note in NOTES])
    assert np.array_equal(reranker.score("who", NOTES), [reranker.score("who", [note])[0] for note in NOTES])


def test_threads_can_share_the_encoders(embedder, reranker):
    def encode(question):
        return embedder.embed_passages([question, *NOTES]).tolist(), reranker.score(question, NOTES).tolist()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(encode, QUESTIONS * 2)) == [encode(question) for question in QUESTIONS] * 2


def test_a_stalled_bulk_call_holds_up_no_other_call(embedder):
    started, release = threading.Event(), threading.Event()

    class Stalling(str):
        def lstrip(self):
            started.set()
            release.wait()
            return str(self)

    with ThreadPoolExecutor(2) as pool:
        bulk = pool.submit(embedder.embed_passages, [Stalling("slow")] * 16)
        try:
            assert started.wait(60)
            assert pool.submit(nearest, embedder, QUESTIONS).result(60) == [0, 1, 2]
            assert not bulk.done()
        finally:
            release.set()
