import platformdirs
import pytest

from afterwit.encoders import load_embedder, load_reranker


@pytest.fixture(scope="session")
def model_cache():
    """The user's own cache, so that each model is downloaded once for every test run."""
    return platformdirs.user_cache_path("afterwit")


@pytest.fixture(scope="session")
def embedder(model_cache):
    return load_embedder("sentence-transformers/all-MiniLM-L6-v2", model_cache)


@pytest.fixture(scope="session")
def reranker(model_cache):
    return load_reranker("cross-encoder/ms-marco-MiniLM-L6-v2", model_cache)
