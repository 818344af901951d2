"""Models in a folder: the compiled graph computes what the checkpoint and its settings describe."""

import shutil

import numpy as np
import pytest

from afterwit.domain.errors import SetupError
from afterwit.encoders import load_embedder, load_reranker
from tests.encoders.tiny_bert import TinyBert, write_json

TEXTS = ["a", "q u i c k", "t h e l a z y d o g s l e e p s", "z z z y"]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my modèle"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "the caché"


def cosine(vector, reference):
    return vector @ reference / np.linalg.norm(reference)


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, lambda states: states.mean(axis=0)),
        ({"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode": "max"}, lambda states: states.max(axis=0)),
    ],
    ids=["mean", "cls", "max"],
)
def test_vectors_match_float_arithmetic_under_the_models_own_pooling(folder, cache, settings, pool):
    bert = TinyBert(folder)
    bert.pool_by(settings)
    vectors = load_embedder(str(folder), cache).embed_passages(TEXTS)
    assert min(cosine(vector, pool(bert.states(text))) for vector, text in zip(vectors, TEXTS, strict=True)) > 0.999


@pytest.mark.parametrize(("labels", "dtype"), [(1, np.float32), (2, np.float16)])
def test_scores_match_float_arithmetic(folder, cache, labels, dtype):
    bert = TinyBert(folder, labels, dtype=dtype)
    logits = np.array([bert.logits("w h o", text) for text in TEXTS])
    expected = logits[:, 0] if labels == 1 else logits[:, 1] - logits[:, 0]
    assert load_reranker(str(folder), cache).score("w h o", TEXTS) == pytest.approx(expected, abs=0.05)


def test_the_models_prompts_length_and_casing_are_honoured(folder, cache):
    bert = TinyBert(folder)
    write_json(folder / "config_sentence_transformers.json", {"prompts": {"query": "q ", "document": "d "}})
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": 5, "do_lower_case": True})
    embedder = load_embedder(str(folder), cache)
    assert cosine(embedder.embed_query("A B C D"), bert.states("q a b").mean(axis=0)) > 0.999
    assert cosine(embedder.embed_passages(["A B C D"])[0], bert.states("d a b").mean(axis=0)) > 0.999


def test_e5_gets_the_prefixes_that_its_files_do_not_mention(tmp_path, cache):
    bert = TinyBert(tmp_path / "e5-tiny")
    vector = load_embedder(str(bert.folder), cache).embed_query("a")
    assert cosine(vector, bert.states("[UNK] [UNK] a").mean(axis=0)) > 0.999


def test_a_models_name_follows_its_content_and_not_its_location(folder, cache, tmp_path):
    TinyBert(folder)
    before = load_embedder(str(folder), cache)
    moved = shutil.copytree(folder, tmp_path / "elsewhere" / folder.name)
    TinyBert(folder, seed=1)
    retrained = load_embedder(str(folder), cache)
    assert load_embedder(str(moved), cache).name == before.name != retrained.name
    assert retrained.embed_query("a") @ before.embed_query("a") < 0.9


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", "[]", "tokenizer.json cannot be read"),
        ("model.safetensors", None, "neither model.safetensors nor an ONNX file"),
        ("model.safetensors", "version https://git-lfs", "model.safetensors cannot be compiled"),
        ("config.json", "{", "config.json is not valid JSON"),
        ("config.json", '{"model_type": "mpnet"}', "'mpnet'.*need an ONNX file"),
        ("modules.json", '[{"type": "models.Dense"}]', "Dense module"),
        ("1_Pooling/config.json", '{"pooling_mode_lasttoken": true}', "pools by lasttoken"),
    ],
)
def test_an_unusable_folder_gets_a_message_that_names_the_cause(folder, cache, file, content, cause):
    TinyBert(folder).pool_by({})
    if content is None:
        (folder / file).unlink()
    else:
        (folder / file).write_text(content)
    with pytest.raises(SetupError, match=cause):
        load_embedder(str(folder), cache)
    assert not [path for path in (cache / "models").iterdir() if path.is_dir()]


def test_swapping_the_two_models_is_explained(tmp_path, cache):
    with pytest.raises(SetupError, match="is a cross-encoder"):
        load_embedder(str(TinyBert(tmp_path / "scores", labels=1).folder), cache)
    with pytest.raises(SetupError, match="is not a cross-encoder"):
        load_reranker(str(TinyBert(tmp_path / "vectors").folder), cache)


@pytest.mark.parametrize("model", ["", "./absent", "/no/such/folder", "--help", "~nobody-at-all/model", "a\0b"])
def test_a_name_that_is_no_model_is_refused(model, cache):
    with pytest.raises(SetupError, match="neither a folder nor a hub name"):
        load_embedder(model, cache)
