"""The process's embedder and reranker, each loaded on first use."""

import threading

from afterwit.domain.encoder_settings import is_remote
from afterwit.domain.settings import Settings
from afterwit.encoders import Embedder, Reranker, load_embedder, load_reranker


class Encoders:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._loading = threading.Lock()
        self._embedder: Embedder | None = None
        self._reranker: Reranker | None = None

    @property
    def embedder(self) -> Embedder:
        if self._embedder is None:
            with self._loading:
                self._embedder = self._embedder or _open_embedder(self._settings)
        return self._embedder

    @property
    def reranker(self) -> Reranker | None:
        if self._reranker is None and self._settings.reranker.lower() != "none":
            with self._loading:
                self._reranker = self._reranker or _open_reranker(self._settings)
        return self._reranker

    def load(self) -> None:
        """Fail at start-up, not on the first request, if a model is missing."""
        self.embedder.embed_query("warm up")
        if self.reranker:
            self.reranker.score("warm up", ["warm up"])


def _open_embedder(settings: Settings) -> Embedder:
    if not is_remote(settings.embedder):
        return load_embedder(settings.embedder, settings.cache)
    from afterwit.encoders.remote import RemoteEmbedder

    return RemoteEmbedder(settings.embedder, settings.embedder_base_url, settings.embedder_api_key)


def _open_reranker(settings: Settings) -> Reranker:
    if not is_remote(settings.reranker):
        return load_reranker(settings.reranker, settings.cache)
    from afterwit.encoders.remote import RemoteReranker

    return RemoteReranker(settings.reranker, settings.reranker_base_url, settings.reranker_api_key)
