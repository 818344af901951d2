"""Giving memories vectors from the configured embedder. Each row names its embedder, so there is no other state."""

from collections.abc import Iterator
from contextlib import suppress

from afterwit.domain.bank import Bank
from afterwit.domain.errors import NotFound
from afterwit.encoders import Embedder
from afterwit.index.encoding import embedder_key, quantise
from afterwit.store import banks, memories, upkeep
from afterwit.store.database import Store


def waiting(store: Store, embedder: Embedder) -> upkeep.Counts:
    with store.transaction() as connection:
        return upkeep.foreign_vectors(connection, embedder_key(embedder))


def re_embed(store: Store, embedder: Embedder, batch_size: int) -> Iterator[int]:
    """Yields the size of each batch once it is committed."""
    for key in waiting(store, embedder):
        if bank := banks.by_key(store, key):
            with suppress(NotFound):
                yield from _batches(store, bank, embedder, batch_size)


def _batches(store: Store, bank: Bank, embedder: Embedder, size: int) -> Iterator[int]:
    key, after = embedder_key(embedder), 0
    while True:
        with store.read(bank) as db:
            texts = {each.number: each.text for each in upkeep.to_re_embed(db, key, after, size)}
        if not texts:
            return
        vectors = dict(zip(texts, quantise(embedder.embed_passages(list(texts.values()))), strict=True))
        with store.write(bank) as db:
            # The lock was not held while embedding, so a memory may have been edited or deleted.
            same = [number for number, each in memories.by_number(db, texts).items() if each.text == texts[number]]
            upkeep.save_vectors(db, key, [(number, vectors[number].tobytes()) for number in same])
        after = max(texts)
        yield len(same)
