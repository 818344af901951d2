"""Turning a memory into what the index stores: an int8 vector, hashed terms and a token count."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from afterwit.domain.memory import Encoding, Memory
from afterwit.encoders import Embedder
from afterwit.text.digest import digest
from afterwit.text.terms import terms
from afterwit.text.tokens import count_tokens

TERM = np.dtype("<u4")
# Context says what a memory is part of ("board meeting"), but a long one would drown the memory's own words.
_CONTEXT_CHARACTERS = 80
_BATCH = 1024


def encode(embedder: Embedder, memories: Sequence[Memory]) -> list[Encoding]:
    encodings = []
    name = embedder_key(embedder)
    for start in range(0, len(memories), _BATCH):
        batch = memories[start : start + _BATCH]
        vectors = quantise(embedder.embed_passages([memory.text for memory in batch]))
        for memory, vector in zip(batch, vectors, strict=True):
            words = terms(memory.text) + terms((memory.context or "")[:_CONTEXT_CHARACTERS])
            tokens = count_tokens(memory.recalled_text)
            encodings.append(Encoding(name, vector.tobytes(), term_keys(words).tobytes(), tokens))
    return encodings


def embedder_key(embedder: Embedder) -> int:
    return digest(embedder.name, embedder.dimensions)


def quantise(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Each vector uses the whole int8 range. Its scale is not kept, since only angles are compared."""
    peak = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    scaled: NDArray[np.int8] = np.rint(vectors * (127 / peak)).astype(np.int8)
    return scaled


def term_keys(words: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(word.encode()) for word in words], TERM)
