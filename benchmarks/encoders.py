"""Speed of the encoders, and the default embedder's agreement with float32.

python benchmarks/encoders.py [--embedder MODEL] [--reranker MODEL] [--texts FILE]
"""

import argparse
import os
import random
import statistics
import threading
import time
from pathlib import Path

import numpy as np
import platformdirs

from afterwit.encoders import load_embedder, load_reranker

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
FLOAT_REFERENCE = "Xenova/all-MiniLM-L6-v2"
QUERY = "When did Mira start her pottery class?"

SPEAKERS = ["Mira", "Tom", "Ines", "Kofi"]
DEEDS = [
    "I signed up for a pottery class",
    "We finally moved the billing service to the new cluster",
    "My sister drove us up the coast",
    "I had to cancel the dentist again",
    "The kids built a fort in the garden",
    "Our team lost the quiz by one point",
]
TIMES = ["last week", "on Friday", "this morning", "two summers ago", "right after the storm"]
ENDINGS = [".", ", and it went better than I expected.", "!", ", which nobody saw coming.", ". Have you tried that?"]


def chat_turns(count):
    """Seeded turns of one to three sentences."""
    draw = random.Random(0)

    def sentence():
        return f"{draw.choice(DEEDS)} {draw.choice(TIMES)}{draw.choice(ENDINGS)}"

    return [f"{draw.choice(SPEAKERS)}: {' '.join(sentence() for _ in range(draw.randint(1, 3)))}" for _ in range(count)]


def float_vectors(texts):
    """The default embedder's vectors from its published float32 graph, using none of Afterwit's code."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer, Truncation

    session = InferenceSession(hf_hub_download(FLOAT_REFERENCE, "onnx/model.onnx"), providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(hf_hub_download(FLOAT_REFERENCE, "tokenizer.json")).compile()
    vectors = []
    for text in texts:
        tokens = tokenizer.encode(text, padding=None, truncation=Truncation(256))
        feed = {"input_ids": tokens.ids, "token_type_ids": tokens.type_ids, "attention_mask": tokens.attention_mask}
        states = session.run(None, {name: np.array([row], np.int64) for name, row in feed.items()})[0][0]
        vectors.append(states.mean(axis=0))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def median_ms(call, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def query_ms_during_bulk(embedder, texts):
    done = threading.Event()

    def bulk():
        while not done.is_set():
            embedder.embed_passages(texts)

    thread = threading.Thread(target=bulk)
    thread.start()
    try:
        return median_ms(lambda: embedder.embed_query(QUERY), 100)
    finally:
        done.set()
        thread.join()


def idle_cpu_ms():
    start = time.process_time()
    time.sleep(1)
    return (time.process_time() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedder", default=EMBEDDER)
    parser.add_argument("--reranker", default=RERANKER)
    parser.add_argument("--texts", type=Path, help="a text on each line (default: 256 generated chat turns)")
    options = parser.parse_args()
    texts = options.texts.read_text(encoding="utf-8-sig").splitlines() if options.texts else chat_turns(256)
    cache = Path(os.environ.get("AFTERWIT_CACHE") or platformdirs.user_cache_path("afterwit"))

    def load():
        return load_embedder(options.embedder, cache), load_reranker(options.reranker, cache)

    embedder, reranker = load()
    print(f"{len(texts)} texts of {statistics.mean(len(text.split()) for text in texts):.0f} words on average")
    print(f"Load both from the cache     {median_ms(load, 3):8.1f} ms")
    print(f"Embed a query                {median_ms(lambda: embedder.embed_query(QUERY), 200):8.1f} ms")
    print(f"  during a bulk embed        {query_ms_during_bulk(embedder, texts):8.1f} ms")
    for depth in (12, 16):
        elapsed = median_ms(lambda depth=depth: reranker.score(QUERY, texts[:depth]), 20)
        print(f"Rerank {depth} texts              {elapsed:8.1f} ms")
    rate = 1000 * len(texts) / median_ms(lambda: embedder.embed_passages(texts), 3)
    print(f"Embed in bulk                {rate:8.0f} texts a second")
    print(f"CPU in the next idle second  {idle_cpu_ms():8.1f} ms")
    if options.embedder in (EMBEDDER, FLOAT_REFERENCE):
        cosines = (embedder.embed_passages(texts) * float_vectors(texts)).sum(axis=1)
        print(f"Cosine with float32          {cosines.mean():8.4f} mean, {cosines.min():.4f} least")


if __name__ == "__main__":
    main()
