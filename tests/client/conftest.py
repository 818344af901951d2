import pytest

from afterwit import Afterwit


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Afterwit(tmp_path_factory.mktemp("embedded")) as memory:
        yield memory


@pytest.fixture
def memory(url):
    with Afterwit(url) as memory:
        yield memory
