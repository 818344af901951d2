"""Here `url`, and so `api` and `hindsight`, is a shared server whose language model is `model`."""

import pytest

from tests.models.scripts import faithful, settings_for
from tests.scripted import ScriptedModel
from tests.support import running, temporary_store


@pytest.fixture(scope="session")
def shared_model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(autouse=True)
def model(shared_model):
    shared_model.script = faithful
    shared_model.requests.clear()
    return shared_model


@pytest.fixture(scope="session")
def url(database, shared_model, tmp_path_factory):
    with (
        temporary_store(database, tmp_path_factory.mktemp("home")) as store,
        running(**store, **settings_for(shared_model), retry_seconds=0.002) as address,
    ):
        yield address
