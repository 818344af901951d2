"""First and later starts."""

import os
import socket
import subprocess
import sys

import pytest

from afterwit.domain.errors import SetupError
from afterwit.encoders import load_embedder, load_reranker
from tests.encoders.tiny_bert import TinyBert

START = """
import sys
from pathlib import Path
from afterwit.encoders import load_embedder
assert not {"onnxruntime", "numpy", "tokenizers"} & set(sys.modules)
print(load_embedder(sys.argv[1], Path(sys.argv[2])).embed_query("a b").tolist())
assert not {"onnx", "huggingface_hub", "safetensors"} & set(sys.modules)
"""


def start(model, cache, **variables):
    command = [sys.executable, "-c", START, str(model), str(cache)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | variables)


@pytest.fixture
def hub(monkeypatch):
    """A loopback port in place of the hub. It refuses connections until it listens, and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield port


def test_a_later_start_needs_no_hub_and_no_compiler(embedder, model_cache, hub):
    hub.listen()
    process = start(embedder.name, model_cache)
    process.communicate()
    assert process.returncode == 0
    hub.setblocking(False)
    with pytest.raises(BlockingIOError):
        hub.accept()


def test_onnx_runtime_leaves_no_telemetry_behind(embedder, model_cache, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    process = start(embedder.name, model_cache, HOME=str(tmp_path), XDG_CACHE_HOME=str(tmp_path))
    process.communicate()
    assert process.returncode == 0
    assert not list(tmp_path.iterdir())


def test_the_rerankers_old_spelling_is_not_downloaded_again(reranker, model_cache, hub):
    assert load_reranker("cross-encoder/ms-marco-MiniLM-L-6-v2", model_cache).name == reranker.name


@pytest.mark.parametrize("silent", [False, True], ids=["closed", "silent"])
def test_a_first_start_with_no_network_says_what_to_do(hub, tmp_path, silent):
    if silent:
        hub.listen()
    with pytest.raises(SetupError, match=r"not been downloaded.*127\.0\.0\.1.*cannot be reached.*name a folder"):
        load_embedder("sentence-transformers/all-MiniLM-L6-v2", tmp_path)


def test_processes_that_start_together_share_one_compiled_model(tmp_path):
    folder = TinyBert(tmp_path / "model").folder
    processes = [start(folder, tmp_path / "cache") for _ in range(3)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert len([path for path in (tmp_path / "cache/models").iterdir() if path.is_dir()]) == 1


def test_a_damaged_cache_is_named_and_can_be_rebuilt(tmp_path):
    folder = str(TinyBert(tmp_path / "model").folder)
    expected = load_embedder(folder, tmp_path / "cache").embed_query("a")
    (graph,) = tmp_path.glob("cache/models/*/graph.onnx")
    graph.write_bytes(b"damaged")
    with pytest.raises(SetupError, match=f"{graph.parent.name}.*Delete that folder"):
        load_embedder(folder, tmp_path / "cache")
    # What an interrupted compilation leaves behind.
    graph.parent.rename(graph.parent.with_suffix(".draft"))
    assert load_embedder(folder, tmp_path / "cache").embed_query("a") == pytest.approx(expected)


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "occupied").touch()
    with pytest.raises(SetupError, match="occupied"):
        load_embedder(str(TinyBert(tmp_path / "model").folder), tmp_path / "occupied")
